//! `glassledger permissions`, and what the daemon says of its own grants.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::support::Rig;

fn exchange(rig: &Rig, socket: &str, call: &Value) -> Value {
    let mut stream = UnixStream::connect(rig.home.join(socket)).unwrap();
    writeln!(stream, "{call}").unwrap();
    BufReader::new(stream).lines().next().unwrap().unwrap().parse().unwrap()
}

#[test]
#[cfg(not(target_os = "macos"))]
fn no_grant_is_needed_and_nothing_is_written() {
    let mut rig = Rig::new();
    let user = rig.dir().join("user");
    rig.env.push(("HOME", user.display().to_string()));
    for command in [&["permissions"][..], &["permissions", "--check"], &["permissions", "--uninstall"]] {
        assert!(rig.printed(command).starts_with("No grant is needed"));
        assert_eq!(rig.json(command), (0, json!({"needed": false, "ready": true})));
    }
    assert!(!user.exists() && !rig.home.exists());
}

#[test]
fn checking_and_uninstalling_exclude_each_other() {
    let (status, error) = Rig::new().json(&["permissions", "--check", "--uninstall"]);
    assert_eq!((status, &error["code"]), (2, &json!("GP_E_BAD_PARAMS")));
}

#[test]
fn the_daemon_reports_grants_only_on_macos() {
    let rig = Rig::new();
    rig.printed(&["daemon", "start"]);
    let hello = exchange(&rig, "engine.sock", &json!({"id": 1, "method": "hello"}))["result"].take();
    let told = exchange(&rig, "daemon.sock", &json!({"id": 1, "message": {"permissions": null}}))["message"].take();
    assert_eq!(hello["engine"], "glasspaned");
    if cfg!(target_os = "macos") {
        assert_eq!(hello["permissions"].as_object().unwrap().len(), 4);
        assert_eq!(told["permissions"], json!({"identity": hello["identity"], "permissions": hello["permissions"]}));
    } else {
        assert_eq!((hello.get("identity"), hello.get("permissions")), (None, None));
        assert_eq!(told, json!({"permissions": null}));
    }
}
