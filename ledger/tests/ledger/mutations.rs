//! No change of one byte passes, unless all that it does is to respell a line ending.

use glassledger_ledger::{Checks, Claim, Digest, SignedHead, Snapshot, verify_bundle};
use rayon::prelude::*;
use tempfile::TempDir;

use crate::{check, details, erasure, export, filled, noise, proves, with_blob};

/// A short log with a blob, an erased body and blob, and a rotation; and its head from before those two.
fn eventful() -> (TempDir, Snapshot, SignedHead) {
    let (folder, ledger) = filled(0);
    ledger.append(vec![with_blob(b"kept"), with_blob(b"gone")]).wait().unwrap();
    let early = ledger.snapshot().unwrap().head().unwrap();
    ledger.rotate_key(details()).wait().unwrap();
    ledger.erase(erasure().events([2]).blobs([Digest::of(b"gone")])).wait().unwrap();
    let log = Snapshot::open(folder.path()).unwrap();
    (folder, log, early)
}

/// Replaces each byte by its neighbour, its other case and a seeded value, and deletes it.
fn assert_every_change_is_caught(text: &str, passes: impl Fn(&[u8]) -> bool + Sync) {
    assert!(passes(text.as_bytes()));
    let words =
        |text: &str| Vec::from_iter(text.replace("\\n", " ").replace("\\r", " ").split_whitespace().map(String::from));
    noise(3, text.len()).into_par_iter().enumerate().for_each(|(at, seeded)| {
        for change in [Some(1), Some(0x20), Some(seeded.max(2)), None] {
            let mut changed = text.as_bytes().to_vec();
            match change {
                Some(bits) => changed[at] ^= bits,
                None => drop(changed.remove(at)),
            }
            if passes(&changed) {
                assert_eq!(words(&String::from_utf8_lossy(&changed)), words(text), "byte {at}, {change:?}");
            }
        }
    });
}

#[test]
fn in_a_bundle() {
    // Every check that is left out here could only catch more.
    let lenient = Checks::new().quick(true).allow_partial(true);
    assert_every_change_is_caught(&export(&eventful().1), |bundle| verify_bundle(bundle, &lenient).unwrap().ok());
}

#[test]
fn in_a_receipt() {
    let (_folder, log, early) = eventful();
    let receipt = log.prove(&Claim::events([4]).since(early)).unwrap().to_string();
    assert_every_change_is_caught(&receipt, |text| str::from_utf8(text).is_ok_and(|text| proves(text, &Checks::new())));
}

#[test]
fn in_a_head_or_a_key() {
    let (_folder, log, early) = eventful();
    let bundle = export(&log);
    let passes = |checks: Option<Checks>| checks.is_some_and(|checks| check(&bundle, &checks.quick(true)).ok());
    for head in [early, log.head().unwrap()] {
        assert_every_change_is_caught(&head.to_string(), |text| {
            passes(String::from_utf8_lossy(text).parse().ok().map(|head| Checks::new().since(head)))
        });
    }
    assert_every_change_is_caught(&log.key().unwrap().to_string(), |text| {
        passes(String::from_utf8_lossy(text).parse().ok().map(|key| Checks::new().key(key)))
    });
}
