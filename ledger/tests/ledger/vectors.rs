//! The published known answers. `UPDATE_VECTORS=1` writes them; no value of version 1 may ever change.

use std::{env, fs};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glassledger_ledger::{Checks, Receipt, verify_receipt};
use serde_json::{Value, json};

use crate::forge::{Forge, LOG_ID, consistency, inclusion, root, secret, spell, verifier_key};
use crate::{check, repository};

const FILE: &str = "schemas/vectors/ledger-v1.json";
const BLOBS: [&[u8]; 2] = [b"a blob that stays", b"a blob that is erased"];

fn published() -> Value {
    serde_json::from_str(&fs::read_to_string(repository(FILE)).unwrap()).unwrap()
}

/// Works everything out without the crate.
fn computed() -> Value {
    let (old, new) = (secret(1), secret(2));
    let [kept, gone] = BLOBS.map(|raw| blake3::hash(raw).to_string());
    let mut log = Forge::new(1);
    log.event(json!({ "kind": "note", "text": "Zo\u{eb} said \"hello\"" }));
    let early = log.event(json!({ "kind": "file", "blobs": [kept] })).clone();
    let unrotated = log.event(json!({ "kind": "file", "blobs": [gone] })).clone();
    log.rotate(&old, &new, &new).notes(1);
    log.event(json!({ "kind": "log.erase", "seqs": [3], "blobs": [gone], "actor": "ada", "reason": "an example" }));
    log.blank(3);
    let without_blob = log.bundle();
    log.blob(BLOBS[0]);
    let mut receipt = log.receipt(&[4], &[1, 5]);
    receipt["since"] = log.since(&early);

    let bad_bundle = |name: &str, first_bad_seq: Option<u64>, change: &dyn Fn(&mut Forge)| {
        let mut changed = log.clone();
        change(&mut changed);
        json!({ "name": name, "firstBadSeq": first_bad_seq, "bundle": changed.bundle() })
    };
    let bad_receipt = |name: &str, first_bad_seq: Option<u64>, change: &dyn Fn(&mut Value)| {
        let mut changed = receipt.clone();
        change(&mut changed);
        json!({ "name": name, "firstBadSeq": first_bad_seq, "receipt": spell(&changed) })
    };
    let unproven = unrotated.clone().rotate(&old, &new, &old).blob(BLOBS[0]).blob(BLOBS[1]).bundle();
    let (leaves, size) = (&log.leaves, log.leaves.len());
    json!({
        "logId": hex::encode(LOG_ID),
        "keys": Value::from_iter([&old, &new].map(|key| json!({
            "seed": hex::encode(key.to_bytes()),
            "public": hex::encode(key.verifying_key()),
            "verifierKey": verifier_key(key),
        }))),
        "blobs": Value::from_iter(BLOBS.map(|raw| json!({
            "data": STANDARD.encode(raw),
            "address": blake3::hash(raw).to_string(),
        }))),
        "events": log.workings,
        "roots": Value::from_iter((1..=size).map(|size| json!({
            "size": size,
            "root": STANDARD.encode(root(&leaves[..size])),
        }))),
        "inclusionProofs": Value::from_iter((0..size).map(|seq| json!({
            "seq": seq, "size": size, "proof": inclusion(seq, leaves),
        }))),
        "consistencyProofs": Value::from_iter((1..=size).map(|old| json!({
            "oldSize": old, "size": size, "proof": consistency(old, leaves),
        }))),
        "earlierHead": early.head(),
        "head": log.head(),
        "bundle": log.bundle(),
        "receipt": spell(&receipt),
        "invalid": [
            bad_bundle("an edited body", Some(1), &|log| log.lines[2]["body"] = r#"{"kind":"note"}"#.into()),
            bad_bundle("another event's signature", Some(2), &|log| log.lines[3]["sig"] = log.lines[2]["sig"].clone()),
            bad_bundle("a dropped event", Some(2), &|log| drop(log.lines.remove(3))),
            bad_bundle("a body gone without an erasure", Some(5), &|log| _ = log.blank(5)),
            bad_bundle("a head signed by the retired key", None, &|log| log.signer = secret(1)),
            { "name": "a blob gone without an erasure", "firstBadSeq": 2, "bundle": without_blob },
            { "name": "a rotation that the new key did not sign", "firstBadSeq": 4, "bundle": unproven },
            bad_receipt("a short inclusion proof", Some(5), &|it| drop(it["events"][1]["proof"].as_array_mut().unwrap().pop())),
            bad_receipt("a rotation left out", Some(5), &|it| it["rotations"] = json!([])),
            bad_receipt("a reversed consistency proof", None, &|it| it["since"]["proof"].as_array_mut().unwrap().reverse()),
        ],
    })
}

#[test]
fn a_second_implementation_computes_the_published_vectors() {
    if env::var_os("UPDATE_VECTORS").is_some() {
        fs::write(repository(FILE), format!("{:#}\n", computed())).unwrap();
    }
    assert!(published() == computed(), "{FILE} differs from what the format gives");
}

#[test]
fn the_crate_reaches_the_published_verdicts() {
    let vectors = published();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let receipt: Receipt = text(&vectors["receipt"]).parse().unwrap();
    assert_eq!((receipt.to_string(), receipt.head().to_string()), (text(&vectors["receipt"]), text(&vectors["head"])));
    let ids = Vec::from_iter(receipt.events().map(|event| event.id().to_string()));
    assert_eq!(ids, [1, 5].map(|seq| text(&vectors["events"][seq]["id"])));
    for key in vectors["keys"].as_array().unwrap() {
        let checks = Checks::new().key(text(&key["verifierKey"]).parse().unwrap());
        let checks = checks.since(text(&vectors["earlierHead"]).parse().unwrap());
        let report = check(&text(&vectors["bundle"]), &checks);
        assert_eq!((report.failure, report.size, report.erased), (None, 7, 1));
        assert_eq!(verify_receipt(&receipt, &checks).failure, None);
    }
    for case in vectors["invalid"].as_array().unwrap() {
        let report = match case["bundle"].as_str() {
            Some(bundle) => check(bundle, &Checks::new()),
            None => verify_receipt(&text(&case["receipt"]).parse().unwrap(), &Checks::new()),
        };
        assert_eq!(report.failure.unwrap().first_bad_seq, case["firstBadSeq"].as_u64(), "{}", case["name"]);
    }
}
