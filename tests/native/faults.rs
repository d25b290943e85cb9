//! Verdicts on an app that has no probe.

use serde_json::json;

use super::{Agent, rig};
use crate::support::named;

#[test]
fn each_fault_gets_its_verdict_and_the_working_twin_passes() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    // The first click also gives the window the keyboard, which repaints all of it.
    app.act(json!({"selector": {"role": "canvas"}, "action": "press"}), "fail T3");
    app.button("Add", "pass").says("Count 1").says(r#""attribution":"soft""#);
    let signals = app.pack()["signals"].take();
    assert!(
        signals["handlerProbe"].is_null() && signals["stateDiff"].is_null(),
        "nothing is claimed of handlers: {signals}"
    );
    assert!(signals["pixelDiff"]["windowId"].as_u64() > Some(0) && signals["responsiveness"]["responsive"] == true);
    app.button("Dead", "fail T3");
    app.press("checkbox", "Fickle", "fail T3");
    app.button("Raise", "fail T4").says("KeyError: 'seeded'").says("faults.py");
    app.button("Undrawn", "fail T6");
    app.button("Draw", "pass").says("repainted");
    app.button("Draw", "fail T3");
    app.button("Copy", "inconclusive").says("the clipboard");
    app.button("Slow", "inconclusive|pass").says("Finished");
}

#[test]
fn a_crash_gives_its_signal_and_last_words_and_a_hang_its_stack() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    app.button("Crash", "fail T1").says("SIGSEGV").says("last words");
    assert_eq!(app.pack()["signals"]["crash"], json!({"processAliveBefore": true, "processAliveAfter": false}));
    app.button("Add", "GP_E_TARGET_LOST").says("SIGSEGV").says("restart");
    app.call("gp_session", json!({"op": "restart"})).json();
    app.button("Hang", "fail T2").says("sleep").says("g_signal_emit");
    app.call("gp_diagnose", json!({})).says("stack: ");
    app.call("gp_observe", json!({})).says("GP_E_AX_UNAVAILABLE");
    app.call("gp_session", json!({"op": "restart"})).json();
    app.button("Add", "pass");
}

#[test]
fn what_the_app_does_by_itself_is_no_effect_and_hides_none() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &["restless"]);
    app.button("Dead", "fail T3|inconclusive");
    app.button("Add", "pass").says("Count 1").omits("Time").omits("News");
    app.button("Idle", "fail T3|inconclusive");
    app.press("checkbox", "Fickle", "fail|inconclusive");
    app.act(json!({"selector": {"role": "canvas"}, "action": "press"}), "fail T3|inconclusive");
}

#[test]
fn a_spinner_and_a_clock_that_an_earlier_action_started_do_not_make_a_dead_button_pass() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &["spinning"]);
    app.button("Dead", "fail T3");
    app.button("Tick", "pass");
    for _ in 0..4 {
        app.button("Dead", "fail T3|inconclusive");
    }
}

#[test]
fn typing_is_read_back_and_secrets_stay_out_of_the_record() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    app.type_into("Name", "Zoë ✓ 日本 aB!", "pass").says("Zoë ✓ 日本 aB!");
    app.type_into("Name", "Zoë ✓ 日本 aB!", "inconclusive").says("already");
    app.act(json!({"selector": named("textbox", "Name"), "action": "type", "text": "Ada", "submit": true}), "pass")
        .says("Hello Ada");
    app.type_into("Name", "", "pass");
    app.type_into("Short", "abcdef", "inconclusive").says(r#"holds \"abc\""#);
    app.type_into("Deaf", "abc", "fail T4");
    app.type_into("Fixed", "abc", "GP_E_DISABLED");
    app.act(json!({"selector": named("button", "Add"), "action": "type", "text": "a"}), "GP_E_ACT_FAILED");
    app.type_into("Password", "correct horse", "pass").omits("horse");
    let secret = json!({"selector": named("textbox", "Name"), "action": "type", "text": "open sesame", "secret": true, "submit": true});
    app.act(secret, "pass").says("Hello [masked]").omits("sesame");
    app.act(json!({"action": "key", "key": "Tab"}), "pass").says("focused");
    app.act(json!({"action": "key", "key": "F9"}), "fail T3");
    rig.printed(&["log", "export", "all.jsonl"]);
    let record = std::fs::read_to_string(rig.folder.join("all.jsonl")).unwrap();
    assert!(record.contains("Hello Ada") && !record.contains("horse") && !record.contains("sesame"));
}

#[test]
fn a_modal_dialog_is_an_effect_and_keeps_input_from_what_is_behind_it() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    app.button("Ask", "pass").says("Sure?");
    app.button("Add", "GP_E_OCCLUDED").says("alertdialog");
    app.button("Yes", "pass").says("Agreed");
    app.button("Ask", "pass");
    app.act(json!({"action": "cancel"}), "pass").says("Declined");
    assert!(app.shows("Count 0"), "the refused press must not have landed");
}

#[test]
fn a_control_without_an_action_is_scrolled_to_and_clicked() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    app.press("text", "Row 25", "pass").says("Chose 25").omits("scrollbar");
    app.press("text", "Row 25", "fail T3");
    app.act(json!({"selector": {"role": "group"}, "action": "scroll", "to": "top"}), "pass").says("scrollbar");
    app.press("text", "Row 1", "pass").says("Chose 1");
    app.call("gp_goto", json!({"url": "http://127.0.0.1/"})).says("GP_E_BAD_PARAMS").says("web pages");
    app.act(json!({"selector": {"css": "button"}, "action": "press"}), "GP_E_BAD_PARAMS");
    let audit = app.call("gp_audit_ui", json!({"minHitTargetPt": 1})).json();
    assert_eq!(audit["verdict"], "pass", "{audit}");
    assert!(app.call("gp_audit_ui", json!({})).json()["ruleCounts"]["smallHitTarget"].as_u64() > Some(10));
}

#[test]
fn repeating_a_leaking_action_is_t9() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    let is_found = (0..30).any(|_| app.button("Leak", "pass|fail T9").json()["class"] == "T9");
    assert!(is_found && app.pack()["circuitBreaker"]["reason"].as_str().unwrap().starts_with("degradation|"));
}

#[test]
fn a_change_that_a_short_timer_takes_back_fails_or_is_recorded_as_late() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    app.act(json!({"selector": named("button", "Regret"), "action": "press", "settleMs": 3000}), "fail T3");
    // On a slow machine even the usual verdict comes after the timer.
    let acted = app.button("Regret", "pass|fail T3").json();
    app.button("Add", "pass");
    let diagnosed = app.call("gp_diagnose", json!({"operationId": acted["operationId"]})).json();
    assert_eq!(diagnosed["lateErrors"].to_string().contains("taken back"), acted["outcome"] == "pass", "{diagnosed}");
    app.button("Add", "pass");
    app.call("gp_session", json!({"op": "close"})).json();
    app.call("gp_diagnose", json!({})).omits("lateErrors");
}

#[test]
fn leaving_one_control_is_not_the_effect_of_hovering_over_another() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    // Its highlight fades in so gently that no two captures in a row may differ.
    app.act(json!({"selector": named("button", "Dead"), "action": "hover"}), "pass|inconclusive");
    app.act(json!({"selector": named("text", "Beat"), "action": "hover"}), "fail T3");
}
