//! Serves the verifier's modules under the dashboard's policy, and runs cases through them in the browser.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Mcp, Rig};

const POLICY: (&str, &str) = ("content-security-policy", "default-src 'none'; script-src 'self'; connect-src 'self'");

/// `request` is for the worker, and `wanted` holds members of its answer.
pub(crate) fn case(name: impl Into<String>, request: Value, wanted: Value) -> Value {
    json!({"name": name.into(), "request": request, "wanted": wanted})
}

/// Fails unless every case comes out as wanted.
#[track_caller]
pub(crate) fn run(rig: &Rig, client: &mut Mcp, cases: &[Value]) {
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/web/assets/verifier")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            let name = format!("/verifier/{}", path.file_name().unwrap().display());
            rig.site.serve(&name, 200, &[POLICY], &fs::read_to_string(path).unwrap());
        }
    }
    rig.site.serve("/harness.js", 200, &[], include_str!("harness.js"));
    rig.site.serve("/cases.json", 200, &[], &serde_json::to_string(cases).unwrap());
    let page = "<!doctype html><title>Harness</title><body><script type=module src=/harness.js></script>";
    client.call("gp_attach", json!({"url": rig.site.serve("/harness", 200, &[POLICY], page)})).json();
    let finished = shows(client, "Finished:");
    let shown = client.call("gp_observe", json!({})).text;
    assert!(finished && shown.contains(&format!("Finished: {} as expected.", cases.len())), "{shown}");
}

/// Waits for the text to appear.
pub(crate) fn shows(client: &mut Mcp, text: &str) -> bool {
    client.call("gp_wait", json!({"for": {"text": text}, "timeoutMs": 80_000})).json()["matched"] == true
}
