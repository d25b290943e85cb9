//! The one-file verifier, opened from the disk.

use serde_json::json;

use super::forge::Forge;
use super::harness::shows;
use super::{report, vector};
use crate::support::{Mcp, Rig, named};

#[track_caller]
fn expect(client: &mut Mcp, texts: &[&str]) {
    for text in texts {
        assert!(shows(client, text), "no {text:?} in {}", client.call("gp_observe", json!({})).text);
    }
}

#[test]
fn it_checks_bundles_receipts_and_reports_from_a_file() {
    let rig = Rig::new();
    let saved = |name, text: &str| rig.dir().join(rig.save(name, text));
    let page = saved("verifier.html", glassledger_web::offline_verifier());
    let mut client = rig.mcp();
    client.call("gp_attach", json!({"url": format!("file://{}", page.display())})).json();
    let choose = |client: &mut Mcp, name, text: &str| {
        let button = named("button", "Choose a file");
        client.call("gp_act", json!({"selector": button, "action": "upload", "files": [saved(name, text)]})).json();
    };
    let press = |client: &mut Mcp, id: &str| {
        client.call("gp_act", json!({"selector": {"identifier": id}, "action": "press"})).json();
    };
    let fill = |client: &mut Mcp, id: &str, text: &str| {
        client.call("gp_act", json!({"selector": {"identifier": id}, "action": "type", "text": text})).json();
        expect(client, &["Not checked with these settings"]);
        press(client, "check");
    };

    choose(&mut client, "good", &vector("/bundle"));
    expect(&mut client, &["Consistent, but unpinned", "exactly 7 events", "Every event's own signature is valid"]);
    fill(&mut client, "key", "no key");
    expect(&mut client, &["Could not check"]);
    fill(&mut client, "key", &vector("/keys/0/verifierKey"));
    expect(&mut client, &["This bundle is intact"]);
    choose(&mut client, "edited", &vector("/bundle").replacen("hello", "hullo", 1));
    expect(&mut client, &["Broken at event 1"]);
    choose(&mut client, "receipt", &vector("/receipt"));
    expect(&mut client, &["This receipt is intact", "Event 5, 2023-11-14", "That this is the whole story"]);
    choose(&mut client, "report", &report());
    expect(&mut client, &["Receipt consistent, but text not compared"]);
    choose(&mut client, "partial", &Forge::new().notes(2).blank(2, true).bundle(&[]));
    expect(&mut client, &["Not checked: a partial bundle"]);
    press(&mut client, "partial");
    press(&mut client, "check");
    expect(&mut client, &["Consistent, but partial"]);
    fill(&mut client, "since", &Forge::new().notes(3).head());
    expect(&mut client, &["Does not extend the earlier head"]);
}

#[test]
fn its_policy_stops_a_request() {
    let rig = Rig::new();
    let image = format!("<img src='{}/image'><p>Loaded</main>", rig.site.origin());
    let page = glassledger_web::offline_verifier().replacen("</main>", &image, 1);
    let mut client = rig.mcp();
    client.call("gp_attach", json!({"url": rig.site.serve("/verifier.html", 200, &[], &page)})).json();
    expect(&mut client, &["Loaded"]);
    assert_eq!(rig.site.hits("/image"), 0);
}
