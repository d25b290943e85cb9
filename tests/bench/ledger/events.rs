//! The events of a press on a counter, as the daemon writes them but for the pack's optional signals.

use glassledger_ledger::{Digest, Draft};
use serde_json::{Value, json};
use ulid::Ulid;

/// Events in one operation: its intent, its result and its decision.
pub(crate) const STEPS: u64 = 3;
const FIRST_MS: u64 = 1_767_225_600_000;
const ORIGIN: &str = "http://localhost:3000";
const NEXT: &str = "The action had an effect. Assert the state that you expect, to prove that it is the right one.";
const PATH: &str = "act.press -> input -> causes -> settle -> tree-diff -> pixel-diff";

pub(crate) fn operation_id(number: u64) -> String {
    let entropy = u128::from_be_bytes(*Digest::of(&number.to_be_bytes()).as_bytes().first_chunk().unwrap());
    format!("op_{}", Ulid::from_parts(FIRST_MS + number * 250, entropy))
}

/// The result brings a small tree that no other operation has.
pub(crate) fn drafts(number: u64) -> [Draft; STEPS as usize] {
    let [intent, result, decision] = bodies(number).map(Draft::new);
    [intent, result.with_blob(tree(number).into_bytes()), decision]
}

pub(crate) fn bodies(number: u64) -> [String; STEPS as usize] {
    let (id, tree) = (operation_id(number), Digest::of(tree(number).as_bytes()).to_string());
    let (before, after) = (format!("Count {number}"), format!("Count {}", number + 1));
    let (button, change) = (json!({"role": "button", "title": "Add one"}), format!("{before:?} -> {after:?}"));
    let intent = json!({
        "kind": "act.intent", "operationId": id, "url": format!("{ORIGIN}/counter"),
        "action": "press", "selector": button, "target": button,
    });
    let result = json!({
        "kind": "act.result", "before": {"tree": tree}, "after": {"tree": tree}, "blobs": [tree],
        "changeCount": 1, "effects": {}, "pending": [],
        "changes": [{"op": "changed", "ref": "r2", "role": "paragraph", "field": "value", "before": before, "after": after}],
        "pack": {
            "schemaVersion": "glasspane.evidence/0.1", "operationId": id, "createdAt": "2026-01-01T00:00:00.000Z",
            "attribution": {"level": "strong", "contaminated": false}, "circuitBreaker": {"level": 0},
            "signals": {"act": {"action": "press", "selector": button, "actConfirmed": true}},
            "diagnosis": {
                "class": "NO_ANOMALY",
                "report": {"anomaly": change, "evidence": change, "next": NEXT, "path": PATH},
            },
        },
    });
    let decision = json!({
        "kind": "decision", "operationId": id, "action": "press", "outcome": "pass", "class": "NO_ANOMALY", "citable": false,
    });
    [intent, result, decision].map(body)
}

fn body(mut step: Value) -> String {
    step["session"] = "default".into();
    step["project"] = ORIGIN.into();
    step["actor"] = json!({"door": "mcp", "client": "coding-agent", "user": "developer"});
    step.to_string()
}

fn tree(number: u64) -> String {
    let node = |role, title: &str| json!({"role": role, "title": title, "enabled": true, "children": []});
    let count = format!("Count {}", number + 1);
    let children = [node("heading", "Counter"), node("button", "Add one"), node("paragraph", &count)];
    json!({"role": "document", "title": "Counter", "children": children}).to_string()
}
