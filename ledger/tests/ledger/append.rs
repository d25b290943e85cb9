use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::{fs, thread};

use glassledger_ledger::{Checks, Digest, Draft, Error, Ledger, MAX_BODY_BYTES, Snapshot, verify_store};

use crate::{check, export, filled, noise, note, with_blob};

#[test]
fn events_come_back_byte_for_byte_after_a_restart() {
    let (folder, ledger) = filled(0);
    let body = "{ \"z\": 1.50,\n \"kind\": \"Zo\u{eb} \\u674e\u{2028}\" }";
    let receipt = ledger.append(vec![Draft::new(body)]).wait().unwrap()[0];
    drop(ledger);

    let snapshot = Ledger::open(folder.path()).and_then(|_| Snapshot::open(folder.path())).unwrap();
    let event = snapshot.event(receipt.seq()).unwrap().unwrap();
    assert_eq!((event.seq(), event.id(), event.body()), (1, receipt.id(), Some(body)));
    assert!(snapshot.event(2).unwrap().is_none());
    assert!(check(&export(&snapshot), &Checks::new()).ok());
}

#[test]
fn the_tree_carries_on_from_every_size() {
    let folder = tempfile::tempdir().unwrap();
    for size in 2..=18 {
        Ledger::open(folder.path()).unwrap().append(vec![note(size)]).wait().unwrap();
    }
    let report = verify_store(folder.path(), &Checks::new()).unwrap();
    assert_eq!((report.failure, report.size), (None, 18));
}

#[test]
fn ranges_are_cut_to_the_log() {
    let (_folder, ledger) = filled(5);
    let snapshot = ledger.snapshot().unwrap();
    ledger.append(vec![note(6)]).wait().unwrap();
    assert_eq!(snapshot.events(4..=u64::MAX).map(|event| event.unwrap().seq()).collect::<Vec<_>>(), [4, 5]);
    assert_eq!(snapshot.events(..2).rev().map(|event| event.unwrap().seq()).collect::<Vec<_>>(), [1, 0]);
    assert_eq!(snapshot.events(9..).count(), 0);
}

#[test]
fn a_receipt_follows_the_outside_head() {
    let (folder, ledger) = filled(11);
    let head = fs::read_to_string(folder.path().join("ledger.head")).unwrap();
    assert_eq!(head, ledger.snapshot().unwrap().head().unwrap().to_string());
    assert_eq!(head.lines().nth(1), Some("12"));
}

#[test]
fn the_key_and_the_store_are_private() {
    let (folder, _ledger) = filled(0);
    for name in ["ledger.key", "ledger.redb"] {
        assert_eq!(fs::metadata(folder.path().join(name)).unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}

#[test]
fn a_shared_blob_is_kept_once() {
    let (_folder, ledger) = filled(0);
    let blobs = [b"tree ".repeat(5000), noise(1, 5000), Vec::new()];
    for _ in 0..2 {
        ledger.append(blobs.iter().map(|blob| with_blob(blob)).collect()).wait().unwrap();
    }
    let snapshot = ledger.snapshot().unwrap();
    for blob in &blobs {
        assert_eq!(snapshot.blob(&Digest::of(blob)).unwrap().as_ref(), Some(blob));
    }
    assert_eq!(snapshot.blob(&Digest::of(b"other")).unwrap(), None);
    let bundle = export(&snapshot);
    assert_eq!(bundle.lines().filter(|line| line.starts_with("{\"blob\"")).count(), 3);
    assert!(check(&bundle, &Checks::new()).ok());
}

#[test]
fn one_bad_draft_refuses_its_whole_append() {
    let (_folder, ledger) = filled(0);
    let padded = |length: usize| Draft::new(format!("{{\"kind\":\"{}\"}}", "x".repeat(length - 11)));
    for bad in [
        Draft::new("not json"),
        Draft::new(r#"["note"]"#),
        Draft::new(r#"{"kind":7}"#),
        Draft::new(r#"{"kind":"log.erase","seqs":[1]}"#),
        Draft::new(r#"{"kind":"log\u002erotate"}"#),
        Draft::new(r#"{"kind":"note","kind":"log.erase"}"#),
        Draft::new(format!(r#"{{"kind":"note","blobs":["{}"]}}"#, Digest::of(b"absent"))),
        note(0).with_blob(&b"unlisted"[..]),
        padded(MAX_BODY_BYTES + 1),
    ] {
        assert!(matches!(ledger.append(vec![note(1), bad]).wait(), Err(Error::Invalid(_))));
    }
    assert_eq!(ledger.append(vec![padded(MAX_BODY_BYTES)]).wait().unwrap()[0].seq(), 1);
}

#[test]
fn concurrent_appends_stay_whole_and_get_their_own_receipts() {
    let (folder, ledger) = filled(0);
    let body = |writer, part| format!(r#"{{"kind":"part","writer":{writer},"part":{part}}}"#);
    let appends: Vec<_> =
        (0..64).map(|writer| ledger.append((0..3).map(|part| Draft::new(body(writer, part))).collect())).collect();
    for (writer, append) in (0..).zip(appends) {
        let positions = append.wait().unwrap();
        let snapshot = ledger.snapshot().unwrap();
        for (part, receipt) in (0..).zip(&positions) {
            let event = snapshot.event(positions[0].seq() + part).unwrap().unwrap();
            assert_eq!((event.id(), event.body()), (receipt.id(), Some(body(writer, part).as_str())));
        }
    }
    let report = verify_store(folder.path(), &Checks::new()).unwrap();
    assert_eq!((report.failure, report.size), (None, 193));
}

#[test]
fn ten_openers_elect_one_writer() {
    let folder = tempfile::tempdir().unwrap();
    let outcomes: Vec<_> = thread::scope(|scope| {
        let openers: Vec<_> = (0..10).map(|_| scope.spawn(|| Ledger::open(folder.path()))).collect();
        openers.into_iter().map(|opener| opener.join().unwrap()).collect()
    });
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 1);
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome, Err(Error::Locked))).count(), 9);
}

#[test]
fn closing_commits_the_queue_and_frees_the_folder() {
    let (folder, ledger) = filled(0);
    let (queued, _reading) = (ledger.append(vec![note(1)]), ledger.snapshot().unwrap());
    ledger.close();
    assert_eq!(queued.wait().unwrap()[0].seq(), 1);
    assert!(matches!(ledger.append(vec![note(2)]).wait(), Err(Error::Closed)));
    assert!(matches!(ledger.snapshot(), Err(Error::Closed)));
    assert_eq!(Ledger::open(folder.path()).unwrap().size(), 2);
}

#[tokio::test]
async fn a_follower_sees_every_event_once() {
    let (_folder, ledger) = filled(0);
    let ledger = Arc::new(ledger);
    let writer = ledger.clone();
    tokio::spawn(async move {
        for number in 1..20 {
            writer.append(vec![note(number)]).await.unwrap();
        }
    });
    let mut seen = Vec::new();
    while seen.len() < 20 {
        let snapshot = ledger.follow(seen.len() as u64).await.unwrap();
        seen.extend(snapshot.events(seen.len() as u64..).map(|event| event.unwrap().seq()));
    }
    assert_eq!(seen, (0..20).collect::<Vec<_>>());
    ledger.close();
    assert!(matches!(ledger.follow(20).await, Err(Error::Closed)));
}
