//! Launching, restarting, restoring and cleaning up.

use std::path::PathBuf;

use serde_json::json;

use super::{Agent, FAULTS, PYTHON, rig};
use crate::support::process::{self, Signal};
use crate::support::{Rig, Run, wait_until};

/// Launches through a script, and returns the private display's folder.
fn launch_through_script(rig: &Rig) -> (Agent, PathBuf) {
    let script = format!("env > variables; {PYTHON} '{FAULTS}'; true");
    let app = Agent::launch(rig, &["sh", "-c", &script]);
    let variables = std::fs::read_to_string(rig.folder.join("variables")).unwrap();
    assert!(variables.contains("OWN_VARIABLE=kept") && !variables.contains("GLASSLEDGER_SECRET_"));
    (app, variables.lines().find_map(|line| line.strip_prefix("XDG_RUNTIME_DIR=")).unwrap().into())
}

/// Every process that was started for the display in `folder`.
fn processes_of(folder: &std::path::Path) -> Vec<u64> {
    let mark = format!("XDG_RUNTIME_DIR={}\0", folder.display());
    let has_mark = |pid: &u64| {
        std::fs::read(format!("/proc/{pid}/environ")).is_ok_and(|all| String::from_utf8_lossy(&all).contains(&mark))
    };
    process::running().into_iter().map(|(pid, _)| pid).filter(has_mark).collect()
}

#[test]
fn a_private_display_leaves_nothing_behind_however_its_session_ends() {
    let mut rig = rig();
    rig.env.extend([("OWN_VARIABLE", "kept".into()), ("GLASSLEDGER_SECRET_KEY", "withheld".into())]);
    for ending in ["close", "stop", "kill"] {
        let (mut app, folder) = launch_through_script(&rig);
        assert!(
            processes_of(&folder).len() >= 6 && processes_of(&folder).contains(&app.pid),
            "a server, two buses, a registry, a shell and the app"
        );
        match ending {
            "close" => drop(app.call("gp_session", json!({"op": "close"})).json()),
            "stop" => rig.stop(),
            _ => rig.signal_daemon(Signal::KILL),
        }
        assert!(ending == "kill" || (!process::is_running(app.pid) && !folder.exists()), "{ending} returned too early");
        wait_until("all of it is gone", || processes_of(&folder).is_empty() && !folder.exists());
    }
}

#[test]
fn a_program_that_cannot_be_driven_is_refused_with_the_reason_and_the_session_keeps_its_app() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    let empty =
        "import gi; gi.require_version('Gtk', '3.0'); from gi.repository import Gtk; Gtk.Window().show(); Gtk.main()";
    for (command, code, reason) in [
        (&["no-such-program"][..], "GP_E_LAUNCH", "no program"),
        (
            &["sh", "-c", "echo no config >&2; exit 3"],
            "GP_E_LAUNCH",
            "status 3 before it showed a window; its standard error ends: no config",
        ),
        (&["sleep", "600"], "GP_E_LAUNCH", "no accessible window"),
        (&[PYTHON, "-c", empty], "GP_E_AX_UNAVAILABLE", "no window with anything in it"),
    ] {
        let patience = if command[0] == "sleep" { "300" } else { "6000" };
        let run = rig.cli(&[&["launch", "-s", "app", "--headless", "--timeout-ms", patience, "--"], command].concat());
        assert!(run.status == 2 && run.stderr.starts_with(code) && run.stderr.contains(reason), "{run:?}");
    }
    let unseen = rig.cli(&["launch", "-s", "app", "--", "kcalc"]);
    assert!(unseen.stderr.starts_with("GP_E_NO_DESKTOP") && unseen.stderr.contains("--headless"), "{unseen:?}");
    let lacking = Run::of(rig.command(&["launch", "--headless", "--", "/bin/true"]).env("PATH", rig.dir()));
    assert!(lacking.stderr.starts_with("GP_E_NO_DESKTOP: Xvfb"), "{lacking:?}");
    app.button("Add", "pass");
    let tools = app.client.request("tools/list", json!({})).to_string();
    assert!(tools.contains("restart") && !tools.contains("gp_launch"), "no tool names a program");
}

#[test]
fn restore_relaunches_and_replays() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    app.button("Add", "pass");
    app.type_into("Name", "Ada", "pass");
    let asked = json!({"snapshotId": app.call("gp_snapshot", json!({})).json()["snapshotId"]});
    app.button("Add", "pass");
    let mode = |mode: &str| json!({"snapshotId": asked["snapshotId"], "mode": mode});
    app.call("gp_restore", mode("compare")).says(r#""consistent":false"#).says("Count 2");
    app.call("gp_restore", mode("rollback_full")).says("GP_E_RESTORE_UNSUPPORTED");
    app.call("gp_restore", asked.clone()).says(r#""consistent":true"#).says(r#""confirmed":2"#);
    assert!(!process::is_running(app.pid) && app.shows("Count 1"));

    let mut other = Agent::faults(&rig, &["spinning"]);
    other.call("gp_restore", asked).says("GP_E_RESTORE_UNSUPPORTED").says("does not have the program");
    assert!(process::is_running(other.pid));
}

#[test]
fn only_a_restart_after_the_edit_opens_the_gate() {
    let mut rig = rig();
    rig.folder = rig.dir().canonicalize().unwrap().join("app");
    std::fs::create_dir(&rig.folder).unwrap();
    let source = |title: &str| {
        format!(
            "import gi; gi.require_version('Gtk', '3.0'); from gi.repository import Gtk\nw = Gtk.Window(); w.add(Gtk.Label(label='{title}')); w.show_all(); Gtk.main()"
        )
    };
    rig.save("app.py", &source("Broken"));
    rig.printed(&["project", "set", "App", "--bundle-id", "app.py", "--root", "."]);
    let mut app = Agent::launch(&rig, &[PYTHON, "app.py"]);
    let gate = || rig.json(&["gate"]).1["allowed"] == true;
    let asserted = |session| rig.json(&["assert", "exists", "true", "--role", "text", "-s", session]).1;

    rig.save("app.py", &source("Mended"));
    assert!(asserted("app")["warnings"].to_string().contains("since this app was started") && !gate());
    rig.printed(&["attach", "--pid", &app.pid.to_string()]);
    assert!(asserted("default")["passed"] == true && !gate(), "attaching anew does not make it the new code");

    rig.save("app.py", "raise SystemExit('does not build')");
    app.call("gp_session", json!({"op": "restart"})).says("GP_E_LAUNCH").says("does not build");
    rig.save("app.py", &source("Mended"));
    app.call("gp_session", json!({"op": "restart"})).says("projectId");
    assert!(asserted("app")["passed"] == true && gate() && app.shows("Mended"));
    rig.cli(&["session", "restart"]).stderr.contains("launch").then_some(()).expect("only a launched program restarts");
    assert_eq!(rig.json(&["log", "verify"]).0, 0);
}

#[test]
fn a_drafted_recipe_runs_on_a_fresh_start_of_the_program() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &[]);
    app.button("Add", "pass");
    app.act(json!({"action": "key", "key": "Tab"}), "pass");
    assert!(app.shows("Count 1"));
    rig.printed(&["recipe", "from-session", "-s", "app", "counts.json"]);
    let (status, ran) = rig.json(&["run", "-s", "app", "counts.json"]);
    assert!(status == 0 && ran["total"] == 3 && !process::is_running(app.pid), "{ran}");
}
