//! A person driving a page from the dashboard.

use serde_json::json;

use super::Browser;
use crate::support::{Rig, SETTINGS, named};

#[test]
fn a_person_attaches_acts_asserts_and_adds_a_note() {
    let rig = Rig::new();
    let mut browser = Browser::at(&format!("{}sessions", rig.dashboard(&[])));
    browser.fill("[name=url]", "javascript://x").press("button", "Attach").sees("GP_E_");
    browser
        .fill("[name=url]", rig.site.add(SETTINGS).trim_start_matches("http://"))
        .press("button", "Attach")
        .sees("Session dashboard");
    browser.press("button", "Act").sees("Choose an element in the tree first");

    browser
        .press("radio", "textbox Name")
        .act(json!({"selector": {"css": "[name=action]"}, "action": "select", "value": "type"}));
    browser.fill("[name=text]", "Ada").press("button", "Act").sees("type textbox \"Name\"");
    browser
        .fill("[name=expected]", "Ada")
        .act(json!({"selector": {"css": "[name=property]"}, "action": "select", "value": "value"}));
    browser.press("button", "Assert").sees("value is \"Ada\"");
    browser
        .act(json!({"selector": named("link", "value is \"Ada\""), "action": "press"}))
        .sees("The interface was in the expected state");
    browser.fill("textarea", "Seen by a person").press("button", "Add the note").sees("Signed as event");

    let events = rig.json(&["log", "show", "-s", "dashboard", "--from", "2"]).1["events"].take();
    let steps = events
        .as_array()
        .unwrap()
        .iter()
        .map(|event| &event["body"])
        .filter(|body| body["actor"]["door"] == "dashboard");
    let kinds: Vec<_> = steps.map(|body| body["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["attach", "observe", "act.intent", "act.result", "decision", "assert", "decision", "note"]);
}
