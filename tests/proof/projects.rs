//! The registry of projects.

use std::fs;

use serde_json::json;

use super::{App, lines};
use crate::support::{Rig, named};

#[test]
fn a_change_holds_at_once_and_is_rebuilt_from_the_ledger() {
    let app = App::new();
    let (mut client, project) = (app.mcp(), app.register());
    let (id, log) = (project["projectId"].as_str().unwrap(), project["decisionLog"].as_str().unwrap());
    app.write("app.js", "add.onclick = () => { total.value++; fetch('/api?status=401') }");
    assert_eq!(client.call("gp_attach", json!({"projectId": id})).json()["url"], app.url);
    let add = json!({"selector": named("button", "Add one"), "action": "press"});
    assert_eq!(client.call("gp_act", add.clone()).json()["outcome"], "inconclusive");

    let change = json!({"projectId": id, "displayName": "Tally", "recipeConfigPath": null, "expectRequests": ["/api"]});
    let changed = client.call("gp_project_set", change).json()["project"].take();
    assert_eq!((&changed["root"], changed.get("recipeConfigPath")), (&project["root"], None));
    assert_eq!(client.call("gp_act", add).json()["outcome"], "pass");

    let (listed, written) = (app.json(&["project", "list"]).1, fs::read(log).unwrap());
    assert_eq!(lines(log).len(), 2);
    app.stop();
    [log.into(), app.home.join("views.redb")].iter().for_each(|path| fs::remove_file(path).unwrap());
    assert_eq!((app.json(&["project", "list"]).1, fs::read(log).unwrap()), (listed, written));

    app.printed(&["project", "remove", id]);
    assert_eq!(app.mcp().call("gp_project_get", json!({"projectId": id})).code(), Some("GP_E_NOT_FOUND"));
    app.printed(&["log", "verify"]);
    assert_eq!(lines(log).len(), 2);
}

#[test]
fn a_caller_inside_a_root_sees_that_project_alone() {
    let mut app = App::new();
    app.register();
    app.printed(&["project", "set", "Other", "--bundle-id", "test.example.other"]);
    let count = |app: &App, flags: &[&str]| {
        app.json(&[&["project", "list"], flags].concat()).1["projects"].as_array().unwrap().len()
    };
    app.write("src/deep/file", "");
    app.folder.push("src/deep");
    assert_eq!((count(&app, &[]), count(&app, &["--all"])), (1, 2));
    app.folder = app.dir().to_owned();
    assert_eq!(count(&app, &[]), 2);
}

#[test]
fn a_wrong_project_is_refused_and_changes_nothing() {
    let rig = Rig::new();
    let (mut client, url) = (rig.mcp(), rig.site.origin());
    let first = json!({"displayName": "First", "url": url, "root": rig.dir()});
    let id = client.call("gp_project_set", first.clone()).json()["project"]["projectId"].take();
    let before = client.call("gp_project_list", json!({"all": true})).json();
    for wrong in [
        first,
        json!({"displayName": "No app"}),
        json!({"displayName": "", "pid": 1}),
        json!({"displayName": "Two apps", "projectId": id, "pid": 1}),
        json!({"displayName": "Relative", "pid": 1, "recipeConfigPath": "recipe.json"}),
        json!({"displayName": "Beside the key", "pid": 1, "recipeConfigPath": rig.home.join("ledger.key")}),
        json!({"displayName": "No folder", "pid": 1, "root": rig.dir().join("absent")}),
        json!({"displayName": "Password", "url": url.replace("//", "//me:hunter-two@")}),
    ] {
        assert_eq!(client.call("gp_project_set", wrong.clone()).code(), Some("GP_E_BAD_PARAMS"), "{wrong}");
    }
    let elsewhere = json!({"projectId": id, "url": rig.site.other_origin()});
    assert_eq!(client.call("gp_attach", elsewhere).code(), Some("GP_E_BAD_PARAMS"));
    assert_eq!(client.call("gp_project_list", json!({"all": true})).json(), before);

    let codes = (1..=128)
        .map(|pid| client.call("gp_project_set", json!({"displayName": "More", "pid": pid})).code().map(str::to_owned));
    assert_eq!(codes.flatten().collect::<Vec<_>>(), ["GP_E_PROJECT_LIMIT"]);
}
