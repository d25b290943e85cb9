use glassledger_ledger::{Checks, Digest, Event, Ledger};

use crate::{check, details, erasure, export, filled, note, with_blob};

fn export_where(ledger: &Ledger, keep: impl FnMut(&Event) -> bool) -> (String, u64) {
    let mut bundle = Vec::new();
    let exported = ledger.snapshot().unwrap().export_where(&mut bundle, keep).unwrap();
    assert_eq!(exported.size, ledger.size());
    (String::from_utf8(bundle).unwrap(), exported.withheld)
}

#[test]
fn declined_events_lose_their_bodies_and_blobs_and_the_rest_verifies() {
    let (_folder, ledger) = filled(2);
    ledger.append(vec![with_blob(b"private"), with_blob(b"shared"), with_blob(b"shared")]).wait().unwrap();
    ledger.rotate_key(details()).wait().unwrap();
    ledger.erase(erasure().events([2])).wait().unwrap();
    ledger.append(vec![note(8)]).wait().unwrap();
    let mut asked = Vec::new();
    let (bundle, withheld) = export_where(&ledger, |event| {
        asked.push(event.seq());
        event.seq() >= 5
    });
    assert_eq!((asked, withheld), (vec![1, 3, 4, 5, 8], 3));
    assert!(!bundle.contains("entry number 1") && !bundle.contains(&Digest::of(b"private").to_string()));
    assert_eq!((bundle.matches("\"salt\"").count(), bundle.matches("\"data\"").count()), (5, 1));

    let log = ledger.snapshot().unwrap();
    let pinned = Checks::new().key(log.key().unwrap()).since(log.head().unwrap());
    assert_eq!(check(&bundle, &pinned).failure.unwrap().first_bad_seq, Some(1));
    let report = check(&bundle, &pinned.allow_partial(true));
    assert_eq!((report.failure, report.size, report.withheld, report.erased), (None, 9, 3, 1));

    assert_eq!(export_where(&ledger, |_| true), (export(&log), 0));
    assert!(check(&export_where(&ledger, |_| false).0, &Checks::new().allow_partial(true)).ok());
}

#[test]
fn withholding_the_ledgers_own_events_hides_neither_a_rotation_nor_a_loss() {
    let (_folder, ledger) = filled(1);
    ledger.erase(erasure().events([1])).wait().unwrap();
    ledger.rotate_key(details()).wait().unwrap();
    let bundle = export(&ledger.snapshot().unwrap());
    for (seq, first_bad_seq) in [(2, Some(1)), (3, None)] {
        let mut lines = Vec::from_iter(bundle.lines().map(str::to_owned));
        lines[seq + 1] = format!("{},\"withheld\":true}}", lines[seq + 1].split(",\"salt\"").next().unwrap());
        let report = check(&lines.join("\n"), &Checks::new().allow_partial(true));
        assert_eq!((report.withheld, report.failure.unwrap().first_bad_seq), (1, first_bad_seq));
    }
}
