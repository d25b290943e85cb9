//! `anchors`.

use serde_json::json;

use super::{App, WORKING};

#[test]
fn anchors_list_the_verdicts_and_cover_the_plan_first() {
    let app = App::new();
    assert!(app.printed(&["anchors"]).contains("No verdict is on record"));
    app.write(".iterate/run-plan.json", "\u{feff}{\"dimensions\": [{\"id\": \"ui-ux\"}, {\"id\": \"security\"}]}\r\n");
    app.printed(&["attach", &app.url]);
    let press = |dimension| app.printed(&["act", "press", "--identifier", "add", "--dimension", dimension]);
    press("a11y");
    press("logic");
    app.check("9");
    press("ui-ux");
    let passed = app.json(&["assert", "enabled", "true", "--identifier", "add"]).1;

    let text = app.printed(&["anchors"]);
    let decision = app.json(&["anchors"]).1["operations"][4]["ledger"].take();
    let (id, event) = (passed["operationId"].as_str().unwrap(), decision["id"].as_str().unwrap());
    assert!(
        text.contains(&format!("{id} pass assert enabled [ui-ux] proof seq {} event {event}", decision["seq"])),
        "{text}"
    );
    let coverage =
        "Coverage: ui-ux proven, security unchecked, a11y unasserted (unplanned), logic failing (unplanned)\n";
    assert!(text.ends_with(coverage) && text.matches("] proof").count() == 1, "{text}");
    assert_eq!(app.mcp().call("gp_ledger", json!({"op": "anchors"})).json()["text"], text.trim_end());

    app.write("app.js", &format!("{WORKING} // Edited."));
    let text = app.printed(&["anchors", "--limit", "1"]);
    assert!(text.lines().count() == 3 && text.contains("] stale") && text.contains("ui-ux stale"), "{text}");
    app.write(".iterate/run-plan.json", "{");
    assert!(app.printed(&["anchors"]).contains("was not read"));
}
