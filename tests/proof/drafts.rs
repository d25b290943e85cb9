//! `recipe from-session`.

use serde_json::{Value, json};

use super::App;
use crate::support::{Mcp, named, nodes};

const SHOP: &str = r#"<table>
<tr aria-label="Tea"><td><button onclick="pick('tea')">Buy</button>
<tr aria-label="Jam"><td><button onclick="pick('jam')">Buy</button></table>
<label>Password <input type="password"></label> <button>Dead</button>
<label>Size <select><option>Small<option>Large</select></label> <output></output>
<script>document.querySelector('select').id = 'r' + Math.random();
function pick(what) { if (confirm('Sure?')) document.querySelector('output').value = what }</script>"#;

/// The ref of the last element with this role.
fn last(client: &mut Mcp, role: &str, title: Option<&str>) -> Value {
    let tree = client.call("gp_observe", json!({})).json();
    let found =
        nodes(&tree).into_iter().rfind(|node| node["role"] == role && title.is_none_or(|it| node["title"] == it));
    json!({"ref": found.unwrap()["ref"]})
}

#[test]
fn what_an_agent_did_by_ref_runs_again_in_a_fresh_page() {
    let mut app = App::new();
    app.url = app.site.add_at("/shop", SHOP);
    let mut client = app.mcp();
    client.call("gp_attach", json!({"url": app.url})).json();
    let (buy, size) = (last(&mut client, "button", Some("Buy")), last(&mut client, "combobox", None));
    let status = last(&mut client, "status", None);
    for (tool, arguments) in [
        ("gp_act", json!({"selector": named("button", "Dead"), "action": "press"})),
        (
            "gp_act",
            json!({"selector": {"title": "Password", "role": "textbox"}, "action": "type", "text": "hunter-two"}),
        ),
        ("gp_act", json!({"selector": size, "action": "select", "value": "Large"})),
        ("gp_wait", json!({"for": {"timeout": 1}})),
        ("gp_act", json!({"selector": buy, "action": "press"})),
        ("gp_dialog", json!({"action": "accept"})),
        ("gp_assert_element", json!({"selector": status, "property": "text", "expected": "tea", "timeoutMs": 0})),
        ("gp_assert_element", json!({"selector": status, "property": "text", "expected": "jam"})),
    ] {
        client.call(tool, arguments).json();
    }
    assert!(client.close());

    let drafted = app.cli(&["recipe", "from-session", "shop.json"]);
    assert!(drafted.stderr.contains("GLASSLEDGER_SECRET_PASSWORD") && drafted.stderr.contains("Dead"), "{drafted:?}");
    let text = app.read("shop.json");
    let steps = text.parse::<Value>().unwrap()["steps"].take();
    let selectors: Vec<_> = steps.as_array().unwrap().iter().map(|step| step["params"]["selector"].clone()).collect();
    let buy_jam = json!({"role": "button", "title": "Buy", "within": named("row", "Jam")});
    assert_eq!(
        selectors,
        [named("textbox", "Password"), named("combobox", "Size"), buy_jam, json!({"role": "status"})]
    );
    assert!(!text.contains("hunter") && steps[2]["params"]["timeoutMs"] == 30_000);

    app.env.push(("GLASSLEDGER_SECRET_PASSWORD", "hunter-two".into()));
    assert_eq!(app.run("shop.json")["citable"], true);
    app.site.add_at("/shop", &SHOP.replace("pick('jam')", "pick('tea')"));
    assert_eq!(app.run("shop.json")["outcome"], "fail");
    assert_eq!((app.cli(&["recipe", "from-session", "shop.json"]).status, app.read("shop.json")), (2, text));
}

#[test]
fn a_session_that_did_nothing_gives_no_recipe() {
    let app = App::new();
    app.printed(&["attach", &app.url]);
    assert_eq!(app.json(&["recipe", "from-session", "new.json"]).1["code"], "GP_E_NO_OPERATION");
    assert!(!app.folder.join("new.json").exists());
}
