//! Apps on a desktop that a person shares: finding them, other windows, other input, and Wayland.

use serde_json::json;

use super::desk::Desk;
use super::{Agent, FAULTS, GTK4, PYTHON, rig};
use crate::support::process::{self, Signal};
use crate::support::{named, wait_until};

#[test]
fn apps_are_listed_and_found_by_pid_name_or_desktop_id_on_the_callers_display() {
    let mut rig = rig();
    // The daemon starts before there is a desktop, and has none of its own.
    let refused = rig.cli(&["session", "apps"]);
    assert!(refused.status == 2 && refused.stderr.starts_with("GP_E_NO_DESKTOP"), "{refused:?}");
    let mut desk = Desk::x11(&mut rig);
    let pid = desk.start(&rig, "kcalc", &[]);
    let (mut app, attached) = Agent::attach(&rig, &json!({"pid": pid}));
    assert!(attached["bundleId"] == "org.kde.kcalc" && attached.get("unmeasured").is_none(), "{attached}");
    let listed = app.call("gp_session", json!({"op": "apps"})).json();
    assert_eq!(listed["apps"], json!([{"pid": pid, "appName": "kcalc", "bundleId": "org.kde.kcalc"}]));
    for name in ["KCalc", "org.kde.kcalc", "org.kde.kcalc.desktop"] {
        assert_eq!(rig.mcp().call("gp_attach", json!({"bundleId": name})).json()["pid"], pid);
    }
    app.call("gp_attach", json!({"bundleId": "gedit"})).says("GP_E_APP_NOT_FOUND").says("kcalc");
    app.call("gp_attach", json!({"pid": std::process::id()})).says("GP_E_APP_NOT_FOUND");
    app.call("gp_attach", json!({"pid": pid, "bundleId": "kcalc"})).says("GP_E_BAD_PARAMS");
    app.button("7", "pass");
    let snapshot = app.call("gp_snapshot", json!({})).says("not launched").json();
    app.call("gp_restore", json!({"snapshotId": snapshot["snapshotId"]})).says("GP_E_RESTORE_UNSUPPORTED");

    let second = desk.start(&rig, "kcalc", &[]);
    wait_until("both are listed", || rig.printed(&["session", "apps"]).lines().count() == 2);
    app.call("gp_attach", json!({"bundleId": "kcalc"})).says("GP_E_AMBIGUOUS").says(&second.to_string());
    app.call("gp_session", json!({"op": "close"})).json();
    assert!(process::is_running(pid.into()), "an app that was only attached to is left running");
}

#[test]
fn a_covered_window_is_measured_and_a_click_never_lands_in_what_covers_it() {
    let mut rig = rig();
    let mut desk = Desk::x11(&mut rig);
    desk.start(&rig, "openbox", &["--sm-disable"]);
    let pid = desk.start(&rig, PYTHON, &[FAULTS]);
    let (mut app, _) = Agent::attach(&rig, &json!({"pid": pid}));
    app.press("text", "Row 2", "pass").says("Chose 2");
    app.type_into("Name", "Ada", "pass");

    let cover = "import gi; gi.require_version('Gtk', '3.0'); from gi.repository import Gtk\n\
        w = Gtk.Window(type=Gtk.WindowType.POPUP, title='Cover'); w.set_default_size(1400, 1000); w.add(b := Gtk.Button())\n\
        b.connect('clicked', lambda _: open('clicked', 'w')); w.show_all(); Gtk.main()";
    desk.start(&rig, PYTHON, &["-c", cover]);
    desk.window(&rig, "--name", "Cover");
    app.button("Draw", "pass").says("repainted");
    app.button("Dead", "fail T3");
    app.press("text", "Row 3", "GP_E_OCCLUDED").says("Cover");
    assert!(!rig.folder.join("clicked").exists());

    process::signal(pid.into(), Signal::KILL);
    app.button("Add", "GP_E_TARGET_LOST");
}

#[test]
fn a_persons_input_contaminates_unless_it_goes_to_another_app() {
    let mut rig = rig();
    let mut desk = Desk::x11(&mut rig);
    let other = desk.start(&rig, "kcalc", &[]);
    Agent::attach(&rig, &json!({"pid": other}));
    let window = desk.window(&rig, "--class", "kcalc");
    desk.xdotool(&rig, &format!("windowmove {window} 1000 600"));
    let pid = desk.start(&rig, PYTHON, &[FAULTS]);
    let (mut app, _) = Agent::attach(&rig, &json!({"pid": pid}));
    app.type_into("Name", "ours", "pass").says("no other input");

    let typist = desk.start(&rig, "xdotool", &["key", "--repeat", "9000", "--repeat-delay", "40", "F9"]);
    let add = |degrade: bool| json!({"selector": named("button", "Add"), "action": "press", "degrade": degrade});
    app.act(add(true), "inconclusive").says(r#""attribution":"weak""#).says("other input arrived");
    app.act(add(false), "GP_E_BUSY_INPUT");
    assert!(app.shows("Count 1"));

    desk.xdotool(&rig, &format!("windowfocus {window}"));
    std::thread::sleep(std::time::Duration::from_millis(600));
    app.act(add(false), "pass").says("Count 2");
    app.type_into("Name", "theirs", "GP_E_BUSY_INPUT");
    process::signal(typist.into(), Signal::TERM);
}

#[test]
fn a_dialog_that_an_agent_left_open_still_takes_a_persons_keys() {
    let mut rig = rig();
    let mut desk = Desk::x11(&mut rig);
    desk.start(&rig, "openbox", &["--sm-disable"]);
    let target = json!({"pid": desk.start(&rig, PYTHON, &[FAULTS])});
    for ending in ["it stays attached", "it closes the session", "the daemon stops"] {
        let (mut app, _) = Agent::attach(&rig, &target);
        app.act(json!({"selector": named("button", "Ask"), "action": "press", "degrade": true}), "pass|inconclusive")
            .says("Sure?");
        match ending {
            "it closes the session" => drop(app.call("gp_session", json!({"op": "close"}))),
            "the daemon stops" => rig.stop(),
            _ => {}
        }
        desk.xdotool(&rig, "sleep 0.5 key Escape");
        let gone =
            json!({"selector": {"title": "Sure?"}, "property": "exists", "expected": false, "timeoutMs": 10_000});
        assert_eq!(Agent::attach(&rig, &target).0.call("gp_assert_element", gone).json()["passed"], true, "{ending}");
    }
}

#[test]
fn on_wayland_the_tree_and_actions_work_and_the_rest_is_marked_unmeasured() {
    let mut rig = rig();
    let mut desk = Desk::wayland(&mut rig);
    let pid = desk.start(&rig, PYTHON, &[FAULTS]);
    let (mut app, attached) = Agent::attach(&rig, &json!({"pid": pid}));
    assert!(
        attached["unmeasured"].as_array().unwrap().len() == 3 && attached.to_string().contains("Wayland"),
        "{attached}"
    );
    let acted = app.button("Add", "inconclusive").says("Count 1").says(r#""contaminationMonitored":false"#).json();
    assert!(acted.get("pixels").is_none() && acted.get("pixelChanged").is_none() && acted["attribution"] == "weak");
    assert_eq!(
        app.pack()["circuitBreaker"],
        json!({"level": 1, "reason": "pixel-capture-failed; input-contamination-not-monitored"})
    );
    app.type_into("Name", "Ada", "inconclusive").says("Ada");
    app.press("text", "Row 1", "GP_E_ACT_FAILED").says("Wayland");
    app.call("gp_capture_view", json!({})).says("GP_E_AX_UNAVAILABLE").says("Wayland");

    rig.env.extend([("GLASSLEDGER_UNATTENDED", "1".into()), ("GSK_RENDERER", "cairo".into())]);
    rig.printed(&["launch", "-s", "app", "--", PYTHON, GTK4]);
    app.button("Go", "inconclusive").says("Finished").says("declared unattended");
    let asked = json!({"selector": {"title": "Finished"}, "property": "exists", "expected": true});
    assert_eq!(app.call("gp_assert_element", asked).json()["outcome"], "pass");
}
