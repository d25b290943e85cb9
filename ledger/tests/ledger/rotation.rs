use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use glassledger_ledger::{Checks, Error, Ledger, verify_store};
use serde_json::json;

use crate::{body, check, copy, details, export, files, filled, holds, note, refusal, verified_size};

fn secrets(folder: &Path) -> String {
    fs::read_to_string(folder.join("ledger.key")).unwrap()
}

#[test]
fn the_old_secret_is_gone_and_the_new_one_is_private() {
    let (folder, ledger) = filled(1);
    let old = secrets(folder.path());
    ledger.rotate_key(details()).wait().unwrap();
    assert!(!holds(folder.path(), old.trim().as_bytes()) && !holds(folder.path(), &hex::decode(old.trim()).unwrap()));
    assert_eq!(secrets(folder.path()).lines().count(), 1);
    assert_eq!(fs::metadata(folder.path().join("ledger.key")).unwrap().permissions().mode() & 0o077, 0);
    drop(ledger);
    fs::write(folder.path().join("ledger.key"), old).unwrap();
    assert!(matches!(refusal(folder.path()), Error::MissingKey));
}

#[test]
fn old_pins_and_heads_hold_across_rotations_and_restarts() {
    let (folder, _) = filled(1);
    let mut checks = Vec::new();
    for round in 0..3 {
        let ledger = Ledger::open(folder.path()).unwrap();
        let before = ledger.snapshot().unwrap();
        checks.push(Checks::new().key(before.key().unwrap()).since(before.head().unwrap()));
        let (first, rotation, last) =
            (ledger.append(vec![note(1)]), ledger.rotate_key(details()), ledger.append(vec![note(2)]));
        let (position, key) = rotation.wait().unwrap();
        let seqs = [first.wait().unwrap()[0].seq(), position.seq(), last.wait().unwrap()[0].seq()];
        assert_eq!(seqs, [2, 3, 4].map(|seq| seq + 3 * round));
        checks.push(Checks::new().key(key).quick(true));
    }
    let bundle = export(&Ledger::open(folder.path()).unwrap().snapshot().unwrap());
    for checks in checks {
        assert_eq!(
            (verify_store(folder.path(), &checks).unwrap().failure, check(&bundle, &checks).failure),
            (None, None)
        );
    }
}

#[test]
fn details_are_recorded_but_cannot_replace_the_ledgers_members() {
    let (folder, ledger) = filled(0);
    let mut given = details();
    given.extend(["kind", "key", "proof", "blobs"].map(|name| (name.to_owned(), json!("mine"))));
    let (_, key) = ledger.rotate_key(given.clone()).wait().unwrap();
    let event = body(&ledger.snapshot().unwrap(), 1);
    assert_eq!([&event["kind"], &event["key"], &event["actor"]], ["log.rotate", &key.to_string(), "ada"]);

    let before = secrets(folder.path());
    given.insert("reason".into(), "x".repeat(200_000).into());
    assert!(matches!(ledger.rotate_key(given).wait(), Err(Error::Invalid(_))));
    assert_eq!(secrets(folder.path()), before);
    ledger.append(vec![note(2)]).wait().unwrap();
    assert_eq!(verified_size(folder.path()), 3);
}

#[test]
fn a_crash_at_any_step_leaves_a_log_that_goes_on() {
    let (folder, ledger) = filled(1);
    let before = copy(folder.path());
    ledger.rotate_key(details()).wait().unwrap();
    let (old, new) = (secrets(before.path()), secrets(folder.path()));
    let (both, before, after) = (format!("{old}{new}"), before.path(), folder.path());
    for (store, head, key, staged) in [
        (before, before, &old, Some(&both[..70])),
        (before, before, &old, Some(&both[..])),
        (before, before, &both, None),
        (after, before, &both, None),
        (after, after, &both, Some("")),
        (after, after, &both, Some(&new[..])),
    ] {
        let crashed = copy(store);
        fs::copy(head.join("ledger.head"), crashed.path().join("ledger.head")).unwrap();
        fs::write(crashed.path().join("ledger.key"), key).unwrap();
        staged.inspect(|staged| fs::write(crashed.path().join("ledger.key.new"), staged).unwrap());

        let ledger = Ledger::open(crashed.path()).unwrap();
        assert_eq!(holds(crashed.path(), old.trim().as_bytes()), store == before);
        ledger.rotate_key(details()).wait().unwrap();
        assert!(![&old, &new].iter().any(|secret| holds(crashed.path(), secret.trim().as_bytes())));
        assert_eq!(files(crashed.path()).len(), 4);
        assert_eq!(verified_size(crashed.path()), if store == before { 3 } else { 4 });
    }
}
