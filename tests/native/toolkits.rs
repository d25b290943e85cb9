//! The same loop in GTK 3, GTK 4 and Qt.

use serde_json::{Value, json};

use super::{Agent, GTK4, PYTHON, QT, rig};
use crate::support::{named, nodes};

fn nth(role: &str, nth: u32, action: &str) -> Value {
    json!({"selector": {"role": role, "nth": nth}, "action": action})
}

fn with(mut act: Value, name: &str, value: &str) -> Value {
    act[name] = value.into();
    act
}

#[test]
fn gtk_3_controls_work_beside_the_widget_factorys_animations() {
    let rig = rig();
    let mut app = Agent::launch(&rig, &["gtk3-widget-factory"]);
    let observed = app.call("gp_observe", json!({"role": "check box"})).json();
    let boxes: Vec<_> = nodes(&observed)
        .into_iter()
        .map(|node| (node["ref"].clone(), node["disabled"] == true, node["mixed"] == true))
        .collect();
    assert_eq!(boxes.len(), 6, "those of closed menus and other pages are left out: {observed}");
    for (reference, is_disabled, _) in boxes.iter().filter(|(_, is_disabled, is_mixed)| *is_disabled || !is_mixed) {
        app.act(
            json!({"selector": {"ref": reference}, "action": "press"}),
            if *is_disabled { "GP_E_DISABLED" } else { "pass" },
        );
    }
    app.act(with(nth("combobox", 2, "select"), "value", "Right"), "pass").says("Right");
    app.act(with(nth("combobox", 2, "select"), "value", "Up"), "GP_E_ACT_FAILED").says("Middle");
    app.act(nth("spinbutton", 0, "increment"), "pass").says("51");
    app.act(nth("slider", 0, "decrement"), "pass").says("49");
    app.press("cell", "Otto", "pass").says("selected");
    app.act(
        json!({"selector": {"role": "text", "title": "label", "nth": 0}, "action": "press"}),
        "fail T3|inconclusive",
    );
    app.press("radio", "Page 2", "pass");
    app.act(json!({"selector": {"ref": boxes[5].0}, "action": "press"}), "GP_E_STALE_REF|GP_E_ACT_FAILED");
    app.press("menuitem", "Edit", "pass").says("Paste");
    app.press("radio", "Page 1", "GP_E_OCCLUDED");
    app.act(json!({"action": "cancel"}), "pass");
    app.press("radio", "Page 1", "pass");
    app.act(json!({"selector": {"ref": boxes[5].0}, "action": "press"}), "pass");
}

#[test]
fn gtk_4_controls_menus_and_dialogs_work() {
    let rig = rig();
    let mut app = Agent::launch(&rig, &[PYTHON, GTK4]);
    app.call("gp_observe", json!({})).says("[masked]").omits("sesame");
    app.button("Dead", "fail T3");
    app.button("Go", "pass").says("Finished");
    app.button("Locked", "GP_E_DISABLED");
    app.press("checkbox", "Agree", "pass").says("checked");
    app.type_into("Name", "Ada", "pass");
    app.act(with(nth("combobox", 0, "select"), "value", "Blue"), "pass").says("Blue");
    app.act(json!({"selector": {"role": "button", "title": "More", "nth": 0}, "action": "press"}), "pass").says("Wave");
    app.press("menuitem", "Wave", "pass").says("Waved");
    app.button("Ask", "pass").says("Sure?");
    app.button("Go", "GP_E_OCCLUDED");
    app.button("OK", "pass");
    app.act(json!({"selector": named("textbox", "Name"), "action": "showMenu"}), "pass");
}

#[test]
fn a_page_behind_a_tab_of_the_gtk_4_widget_factory_is_not_in_the_tree() {
    let rig = rig();
    let mut app = Agent::launch(&rig, &["gtk4-widget-factory"]);
    app.act(json!({"selector": {"role": "checkbox", "nth": 1}, "action": "press", "settleMs": 15_000}), "pass");
    for (page, has_news) in [("Page 2", true), ("Page 1", false)] {
        app.act(json!({"selector": named("tab", page), "action": "press", "settleMs": 15_000}), "pass|inconclusive");
        let asked =
            json!({"selector": named("tab", "News"), "property": "exists", "expected": has_news, "timeoutMs": 15_000});
        app.call("gp_assert_element", asked).says(r#""passed":true"#);
    }
}

#[test]
fn qt_buttons_menus_and_dialogs_work() {
    let rig = rig();
    let mut app = Agent::launch(&rig, &["kcalc"]);
    app.button("7", "pass");
    app.act(json!({"action": "key", "key": "+"}), "fail T3|pass");
    app.act(json!({"selector": named("AXButton", "2"), "action": "press"}), "pass");
    app.button("=", "pass").says(r#""after":"9""#);
    app.press("menuitem", "Settings", "pass").says("Science Mode");
    app.button("7", "GP_E_OCCLUDED");
    app.press("menuitem", "Configure KCalc...", "pass|inconclusive");
    app.call("gp_wait", json!({"for": {"text": "Group digits"}})).says(r#""matched":true"#);
    app.act(nth("spinbutton", 0, "increment"), "pass").says(r#""after":"13""#);
    app.press("checkbox", "Group digits", "pass");
    app.press("option", "Colors", "pass");
    app.button("Cancel", "pass");
}

#[test]
fn qt_lists_tabs_passwords_and_modal_dialogs_are_as_a_person_finds_them() {
    let rig = rig();
    let mut app = Agent::launch(&rig, &[PYTHON, QT]);
    app.type_into("Password", "correct horse", "pass").omits("horse");
    let is_empty =
        json!({"selector": named("textbox", "Password"), "property": "value", "expected": "", "timeoutMs": 0});
    app.call("gp_assert_element", is_empty).says(r#""passed":false"#);
    app.act(with(nth("combobox", 0, "select"), "value", "Root"), "GP_E_ACT_FAILED").says("Apple").omits("Small");
    app.act(with(nth("combobox", 0, "select"), "value", "Plum"), "pass");
    app.act(with(nth("combobox", 1, "select"), "value", "Large"), "pass");
    app.press("cell", "Root", "pass").says("Chose Root");
    for row in ["Row 60", "Row 3"] {
        app.press("cell", row, "pass").says(&format!("Chose {row}"));
    }
    app.act(json!({"selector": named("button", "Dead"), "action": "doublePress"}), "fail T3|inconclusive");
    app.press("tab", "Locked", "fail T3|inconclusive");
    app.press("tab", "Second", "pass").says("selected");
    app.press("menuitem", "File", "pass");
    app.press("menuitem", "Save", "pass").says("Saved");
    app.button("Ask", "pass");
    app.button("Go", "GP_E_OCCLUDED");
    app.button("No", "pass");
    app.button("Go", "pass");
}

#[test]
fn gtk_3_rows_under_the_headers_revealed_passwords_and_hidden_bars_are_as_a_person_finds_them() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &["lists"]);
    assert!(!app.shows("Information"));
    for row in ["Item 40", "Item 2", "Item 0", "Item 59"] {
        app.press("cell", row, "pass").says(&format!("Chose {row}"));
    }
    let unticked = json!({"selector": {"role": "cell", "nth": 1}, "property": "checked", "expected": false});
    app.call("gp_assert_element", unticked).says(r#""passed":true"#);
    app.type_into("Password", "correct horse", "pass");
    app.button("Reveal", "pass");
    app.act(json!({"selector": named("textbox", "Password"), "action": "key", "key": "Backspace"}), "pass")
        .omits("correct");
    app.call("gp_observe", json!({})).omits("correct");
}

#[test]
fn a_qt_editor_takes_typed_and_long_text() {
    let rig = rig();
    let mut app = Agent::launch(&rig, &["featherpad"]);
    app.act(with(nth("textbox", 0, "type"), "text", "One line"), "pass").says("One line");
    app.act(with(nth("textbox", 0, "type"), "text", "Two\nlines"), "pass").says(r"Two\nlines");
}

#[test]
fn the_native_demo_drives_a_calculator_and_fails_without_one() {
    let mut rig = rig();
    let (status, report) = rig.json(&["demo", "--native"]);
    assert!(
        status == 0 && report["steps"].as_array().unwrap().len() == 10 && report.to_string().contains("42"),
        "{report}"
    );
    assert!(!rig.home.exists(), "it keeps out of the user's ledger");
    rig.env.push(("PATH", rig.dir().display().to_string()));
    let run = rig.cli(&["demo", "--native"]);
    assert!(run.status == 1 && run.stdout.contains("install kcalc"), "{run:?}");
}
