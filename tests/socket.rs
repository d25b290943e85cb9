//! GlassPane's engine socket.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::process::{self, Signal};
use crate::support::{Rig, SETTINGS, named, wait_until};

struct Client(BufReader<UnixStream>);

impl Client {
    fn at(path: &Path) -> Self {
        Self(BufReader::new(UnixStream::connect(path).unwrap()))
    }

    fn exchange(&mut self, line: &str) -> Value {
        writeln!(self.0.get_mut(), "{line}").unwrap();
        self.0.by_ref().lines().next().unwrap().unwrap().parse().unwrap()
    }

    #[track_caller]
    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut reply = self.exchange(&json!({"id": 7, "method": method, "params": params}).to_string());
        assert!(reply["id"] == 7 && reply.get("error").is_none(), "{reply}");
        reply["result"].take()
    }

    fn total(&mut self) -> Value {
        let asked = json!({"selector": {"identifier": "total"}, "property": "text", "expected": "", "timeoutMs": 0});
        self.call("assert_element", asked)["actual"].take()
    }
}

fn started() -> (Rig, Client) {
    let rig = Rig::new();
    rig.printed(&["daemon", "start"]);
    let client = Client::at(&rig.home.join("engine.sock"));
    (rig, client)
}

#[test]
fn every_method_answers_and_clients_do_not_hold_each_other_up() {
    let (rig, mut first) = started();
    let connect = || Client::at(&rig.home.join("engine.sock"));
    let (mut stalled, mut second, url) = (connect(), connect(), rig.site.add(SETTINGS));
    write!(stalled.0.get_mut(), "{{\"id\":").unwrap();
    second.call("attach", json!({"url": url}));

    let (hello, mut saved) = (first.call("hello", Value::Null), Value::Null);
    assert_eq!((&hello["protocolVersion"], &hello["pid"]), (&json!("0"), &rig.daemon()["pid"]));
    let calls = [
        ("attach", json!({"url": url}), "appName"),
        ("act", json!({"selector": named("AXButton", "Add one"), "action": "press"}), "operationId"),
        ("observe", json!({}), "axTree"),
        (
            "assert_element",
            json!({"selector": {"role": "heading"}, "property": "role", "expected": "heading"}),
            "passed",
        ),
        ("diagnose", json!({}), "class"),
        ("last_evidence", json!({}), "evidencePack"),
        ("snapshot", json!({}), "snapshotId"),
        ("restore", Value::Null, "consistent"),
        ("audit_ui", json!({}), "verdict"),
        ("capture_view", json!({"scale": 0.2}), "pngBase64"),
        ("probe_status", json!({}), "probes"),
    ];
    assert_eq!(hello["capabilities"], json!(calls.each_ref().map(|(method, ..)| method)));
    for (method, params, key) in calls {
        let params = if method == "restore" { json!({"snapshotId": saved["snapshotId"]}) } else { params };
        saved = first.call(method, params);
        assert!(saved.get(key).is_some(), "{method}: {saved}");
    }
    assert_eq!([first.total(), second.total()], ["1", "0"]);

    // The last attachment outlives its connection.
    drop(first);
    assert_eq!(connect().total(), "1");
    let pid = hello["pid"].as_u64().unwrap();
    assert_eq!(second.call("shutdown", Value::Null), json!({"bye": true}));
    wait_until("the daemon has ended", || !process::is_running(pid));
    assert!(!rig.home.join("engine.sock").exists());
}

#[test]
fn a_bad_frame_is_answered_and_the_connection_stays() {
    let (_rig, mut client) = started();
    let long = format!(r#"{{"id":1,"method":"{}"}}"#, "x".repeat(4 << 20));
    for (line, id, code) in [
        ("[]", json!(null), "BAD_REQUEST"),
        (r#"{"id":3.0,"method":"hello"}"#, json!(null), "BAD_REQUEST"),
        (r#"{"id":-1,"method":"hello"}"#, json!(null), "BAD_REQUEST"),
        (&long, json!(null), "PAYLOAD_TOO_LARGE"),
        ("\r\n{\"id\":1}\r", json!(1), "METHOD_NOT_FOUND"),
        (r#"{"id":2,"method":"project_list"}"#, json!(2), "METHOD_NOT_FOUND"),
        (r#"{"id":3,"method":"observe","params":{"dimension":"ui"}}"#, json!(3), "BAD_PARAMS"),
        (r#"{"id":4,"method":"observe"}"#, json!(4), "NOT_ATTACHED"),
    ] {
        let reply = client.exchange(line);
        assert_eq!((&reply["id"], &reply["error"]["code"]), (&id, &json!(format!("GP_E_{code}"))), "{line:.80}");
        assert!(reply["error"]["remedy"].is_string());
    }
}

#[test]
fn the_variable_moves_it_and_only_a_dead_socket_is_replaced() {
    let mut rig = Rig::new();
    let path = rig.dir().join("run/gp.sock");
    rig.env.push(("GLASSPANE_ENGINE_SOCK", path.to_str().unwrap().into()));
    for _ in 0..2 {
        rig.printed(&["daemon", "start"]);
        assert_eq!(Client::at(&path).call("hello", Value::Null)["pid"], rig.daemon()["pid"]);
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        rig.signal_daemon(Signal::KILL);
    }
    fs::remove_file(&path).unwrap();
    let theirs = UnixListener::bind(&path).unwrap();
    assert!(rig.printed(&["daemon", "start"]).contains("home/engine.sock"));
    rig.stop();
    assert!(UnixStream::connect(&path).is_ok() && theirs.accept().is_ok());
}
