//! The probe socket: the Python probe in a GTK app, and the wire itself.

use std::io::{Read, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use super::{Agent, rig};
use crate::support::wait_until;

#[test]
fn a_probe_earns_strong_attribution_and_tells_the_classes_apart() {
    let rig = rig();
    let mut app = Agent::faults(&rig, &["probe"]);
    let status = app.call("gp_probe_status", json!({})).json();
    assert!(status["attachedHasProbe"] == true && status["probeListener"] == "live", "{status}");
    assert_eq!(
        (&status["probes"][0]["pid"], &status["probes"][0]["capabilities"]),
        (&app.pid.into(), &json!(["z1", "z2", "checkpoint"]))
    );

    app.button("Add", "pass").says(r#""attribution":"strong""#).says("faults.py");
    let signals = app.pack()["signals"].take();
    assert_eq!(
        signals["stateDiff"],
        json!({"source": "z2-mirror", "changed": true, "entries": [{"key": "count", "before": "0", "after": "1"}]})
    );
    assert_eq!(signals["handlerProbe"]["hitCount"], 1);
    app.button("Dead", "fail T3").says("no handler ran");
    app.button("Idle", "fail T4").says("ran and changed nothing");
    app.button("Unrendered", "fail T5").says("count went from 1 to 2");
    app.button("Unstored", "fail T7");
    app.button("Queued", "fail T8");
    assert_eq!(app.pack()["signals"]["handlerProbe"]["lateCount"], 1);
    app.button("Deferred", "pass").says("Count 3");
}

#[test]
fn rollback_full_has_the_probe_rewrite_the_state_and_checks_it() {
    let rig = rig();
    for (options, is_consistent) in [(&["probe"][..], true), (&["probe", "forgetful"], false)] {
        let mut app = Agent::faults(&rig, options);
        app.button("Add", "pass");
        let asked =
            json!({"snapshotId": app.call("gp_snapshot", json!({})).json()["snapshotId"], "mode": "rollback_full"});
        app.button("Add", "pass");
        let restored = app.call("gp_restore", asked.clone()).json();
        assert!(restored["consistent"] == is_consistent && restored["executionSurface"] == "gp-probe", "{restored}");
        assert_eq!((&restored["domains"], app.shows("Count 1")), (&json!(["state"]), is_consistent));
        assert_eq!(
            app.call("gp_probe_status", json!({})).json()["probes"][0]["pid"],
            app.pid,
            "it is the same process"
        );

        app.call("gp_session", json!({"op": "restart"})).json();
        app.call("gp_restore", asked).says("GP_E_RESTORE_UNSUPPORTED").says("holds no checkpoint");
    }
}

#[test]
fn a_probe_speaks_only_for_its_own_process_and_bad_frames_are_skipped() {
    let mut rig = rig();
    let named = rig.dir().join("own.sock");
    rig.env.push(("GLASSPANE_PROBE_SOCK", named.display().to_string()));
    rig.home = rig.dir().join("h".repeat(120));
    let status = || rig.json(&["probes"]).1;
    let hello =
        |pid: u32| json!({"t": "hello", "pid": pid, "appName": "Swift", "probeVersion": "1.0", "droppedEvents": 3});

    let mut liar = UnixStream::connect(status()["probeSocket"].as_str().unwrap()).unwrap();
    writeln!(liar, "{}", hello(1)).unwrap();
    assert_eq!(liar.read(&mut [0]).unwrap(), 0, "it is cut off");
    wait_until("the refusal is listed", || status()["disconnections"] == 1);
    assert!(
        status()["probes"] == json!([])
            && status()["recentDisconnections"][0]["disconnectReason"].to_string().contains("pid")
    );

    let mut honest = UnixStream::connect(&named).unwrap();
    let state = |source| json!({"t": "state", "key": "k", "before": "1", "after": "2", "source": source});
    let frames = [
        hello(std::process::id()),
        json!({"t": "handler"}),
        json!([]),
        "x".repeat(5 << 20).into(),
        state("z9"),
        state("z3-kvc"),
    ];
    frames.iter().for_each(|frame: &Value| write!(honest, "{frame}\r\nnot json\n").unwrap());
    wait_until("the last frame has arrived", || status()["probes"][0]["eventsSeen"] == 1);
    let row = status()["probes"][0].take();
    assert_eq!(
        (&row["droppedEvents"], &row["stateFramesUnmappedSource"], &row["connected"]),
        (&3.into(), &1.into(), &true.into())
    );
}
