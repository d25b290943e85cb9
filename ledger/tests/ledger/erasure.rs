use std::fs;
use std::path::Path;

use glassledger_ledger::{Checks, Claim, Digest, Draft, Error, Ledger, Snapshot, verify_store};
use serde_json::json;

use crate::{
    body, check, copy, details, erasure, export, files, filled, holds, noise, note, proves, verified_size, with_blob,
};

/// Verifies the store and its bundle, and returns how many bodies both count as erased.
#[track_caller]
fn erased(folder: &Path) -> u64 {
    let store = verify_store(folder, &Checks::new()).unwrap();
    let bundle = check(&export(&Snapshot::open(folder).unwrap()), &Checks::new());
    assert_eq!((store.failure, bundle.failure, store.erased), (None, None, bundle.erased));
    store.erased
}

fn has_blob(ledger: &Ledger, raw: &[u8]) -> bool {
    ledger.snapshot().unwrap().blob(&Digest::of(raw)).unwrap().is_some()
}

#[test]
fn erased_bytes_are_in_no_file() {
    let (folder, ledger) = filled(20);
    // LZ4 spells the first occurrence out, so the secret shows in the compressed blob too.
    let (raw, compressed) = (noise(1, 9000), [noise(2, 40), vec![b' '; 9000]].concat());
    let drafts = vec![Draft::new(r#"{"kind":"typed","text":"hunter2"}"#), with_blob(&raw), with_blob(&compressed)];
    ledger.append(drafts).wait().unwrap();
    for number in 24..30 {
        ledger.append(vec![note(number)]).wait().unwrap();
    }
    let before = ledger.snapshot().unwrap();
    assert!(before.blobs().any(|blob| blob.unwrap().1 < 200));
    let line: serde_json::Value = serde_json::from_str(export(&before).lines().nth(22).unwrap()).unwrap();
    let salt = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, line["salt"].as_str().unwrap()).unwrap();
    let (head, receipt) = (before.head().unwrap(), before.prove(&Claim::events([20])).unwrap().to_string());
    let secrets = [b"hunter2", &salt[..], &raw[..32], &raw[8968..], &compressed[..32]];
    assert!(secrets.iter().all(|secret| holds(folder.path(), secret)));

    let done =
        ledger.erase(erasure().events([21]).blobs([&raw, &compressed].map(|raw| Digest::of(raw)))).wait().unwrap();
    assert!(!secrets.iter().any(|secret| holds(folder.path(), secret)));
    assert_eq!((&done.seqs[..], done.blobs.len(), done.records[0].seq()), (&[21][..], 2, 30));
    assert_eq!((erased(folder.path()), ledger.size(), files(folder.path()).len()), (1, 31, 4));
    let after = ledger.snapshot().unwrap();
    assert_eq!(fs::read_to_string(folder.path().join("ledger.head")).unwrap(), after.head().unwrap().to_string());
    let blobs = Vec::from_iter(done.blobs.iter().map(Digest::to_string));
    let record = json!({ "kind": "log.erase", "seqs": [21], "blobs": blobs, "actor": "ada", "reason": "a test" });
    assert_eq!(body(&after, 30), record);
    assert_eq!(after.prove(&Claim::events([20]).until(head.clone())).unwrap().to_string(), receipt);
    assert!(proves(
        &after.prove(&Claim::events([30]).since(head.clone())).unwrap().to_string(),
        &Checks::new().since(head)
    ));
}

#[test]
fn a_rewrite_removes_what_an_erasure_in_place_left() {
    let (folder, ledger) = filled(3);
    ledger.append(vec![with_blob(b"a private tree")]).wait().unwrap();
    let wanted = erasure().events([2]).blobs([Digest::of(b"a private tree")]);
    let inode = || std::os::unix::fs::MetadataExt::ino(&fs::metadata(folder.path().join("ledger.redb")).unwrap());
    let before = inode();
    assert_eq!(ledger.erase(wanted.clone().in_place(true)).wait().unwrap().seqs, [2]);
    assert_eq!((erased(folder.path()), inode()), (1, before));
    assert!(
        !has_blob(&ledger, b"a private tree") && ledger.snapshot().unwrap().event(2).unwrap().unwrap().body().is_none()
    );

    let again = ledger.erase(wanted).wait().unwrap();
    assert_eq!((again.seqs.len(), again.blobs.len(), again.records.len()), (0, 0, 1));
    assert!(!holds(folder.path(), b"entry number 2") && !holds(folder.path(), b"a private tree"));
    assert_eq!(erased(folder.path()), 1);
}

#[test]
fn a_shared_blob_goes_for_all_and_returns_when_listed_again() {
    for in_place in [false, true] {
        let (folder, ledger) = filled(0);
        let erase = |erasure: glassledger_ledger::Erasure| ledger.erase(erasure.in_place(in_place)).wait().unwrap();
        ledger.append(vec![with_blob(b"shared"), with_blob(b"shared"), with_blob(b"other")]).wait().unwrap();
        erase(erasure().events([1]));
        assert!(erased(folder.path()) == 1 && has_blob(&ledger, b"shared"));
        erase(erasure().blobs([Digest::of(b"shared")]));
        assert!(erased(folder.path()) == 1 && !has_blob(&ledger, b"shared") && has_blob(&ledger, b"other"));

        let seq = ledger.append(vec![with_blob(b"shared")]).wait().unwrap()[0].seq();
        assert!(erased(folder.path()) == 1 && has_blob(&ledger, b"shared"));
        let without = export(&ledger.snapshot().unwrap());
        let without = Vec::from_iter(without.lines().filter(|line| !line.contains("c2hhcmVk"))).join("\n");
        assert_eq!(check(&without, &Checks::new()).failure.unwrap().first_bad_seq, Some(seq));

        // A blob can still be erased once no body lists it.
        erase(erasure().events([2, seq]));
        assert_eq!(erase(erasure().blobs([Digest::of(b"shared")])).blobs.len(), 1);
        assert_eq!(erased(folder.path()), 3);
    }
}

#[test]
fn a_blob_that_a_queued_append_lists_is_spared() {
    let (folder, ledger) = filled(0);
    ledger.append(vec![with_blob(b"reused"), with_blob(b"stale")]).wait().unwrap();
    let chosen = erasure().blobs([Digest::of(b"reused"), Digest::of(b"stale")]).sparing_blobs_from(ledger.size());
    let _queued = ledger.append(vec![with_blob(b"reused")]);
    assert_eq!(ledger.erase(chosen).wait().unwrap().blobs, [Digest::of(b"stale")]);
    assert!(erased(folder.path()) == 0 && has_blob(&ledger, b"reused"));
}

#[test]
fn more_than_one_record_can_list_is_erased_at_once() {
    const COUNT: u64 = 10_001;
    let (folder, ledger) = filled(0);
    ledger.append((1..=COUNT).map(|number| with_blob(&number.to_be_bytes())).collect()).wait().unwrap();
    let mut longest = details();
    longest.insert("reason".into(), "x".repeat(131_000).into());
    let addresses = (1..=COUNT).map(|number| Digest::of(&number.to_be_bytes()));
    let done =
        ledger.erase(glassledger_ledger::Erasure::new(longest).events(1..=COUNT).blobs(addresses)).wait().unwrap();
    assert_eq!((done.seqs.len(), done.blobs.len(), done.records.len()), (10_001, 10_001, 2));
    let log = ledger.snapshot().unwrap();
    let listed = |name: &str| done.records.iter().map(|at| body(&log, at.seq())[name].as_array().unwrap().len()).sum();
    assert_eq!((listed("seqs"), listed("blobs"), log.blobs().count()), (10_001_usize, 10_001_usize, 0));
    let report = verify_store(folder.path(), &Checks::new().quick(true)).unwrap();
    assert_eq!((report.failure, report.erased), (None, COUNT));
}

#[test]
fn the_ledgers_own_and_unknown_events_are_refused() {
    let (folder, ledger) = filled(1);
    ledger.rotate_key(details()).wait().unwrap();
    ledger.erase(erasure()).wait().unwrap();
    let before = files(folder.path());
    for (seq, in_place) in [0, 2, 3, 4, u64::MAX].into_iter().flat_map(|seq| [(seq, false), (seq, true)]) {
        assert!(matches!(ledger.erase(erasure().events([1, seq]).in_place(in_place)).wait(), Err(Error::Invalid(_))));
    }
    assert!(before == files(folder.path()), "the files changed");
}

#[test]
fn appends_queued_around_an_erasure_keep_their_places() {
    let (folder, ledger) = filled(0);
    let queue = |seqs: std::ops::Range<u64>| Vec::from_iter(seqs.map(|seq| (seq, ledger.append(vec![note(seq)]))));
    let (earlier, erasing, later) = (queue(1..20), ledger.erase(erasure().events([19])), queue(21..40));
    assert_eq!(erasing.wait().unwrap().records[0].seq(), 20);
    let acknowledged = Vec::from_iter(earlier.into_iter().chain(later).map(|(seq, it)| (seq, it.wait().unwrap()[0])));
    let log = Snapshot::open(folder.path()).unwrap();
    for (seq, position) in acknowledged {
        let event = log.event(seq).unwrap().unwrap();
        assert_eq!((event.id(), event.body().is_none()), (position.id(), seq == 19));
    }
    assert_eq!(erased(folder.path()), 1);
}

#[test]
fn a_reader_of_the_old_file_finishes_and_the_old_file_cannot_come_back() {
    let (folder, ledger) = filled(3);
    let (reader, old) = (Snapshot::open(folder.path()).unwrap(), copy(folder.path()));
    ledger.erase(erasure().events([1])).wait().unwrap();
    assert!(check(&export(&reader), &Checks::new()).ok());
    drop(ledger);
    fs::copy(old.path().join("ledger.redb"), folder.path().join("ledger.redb")).unwrap();
    assert!(matches!(crate::refusal(folder.path()), Error::Diverged(_)));
}

#[test]
fn the_copy_of_an_interrupted_erasure_is_removed() {
    let (folder, _) = filled(3);
    fs::copy(folder.path().join("ledger.redb"), folder.path().join("ledger.redb.new")).unwrap();
    let _ledger = Ledger::open(folder.path()).unwrap();
    assert_eq!((files(folder.path()).len(), verified_size(folder.path())), (4, 4));
}

#[test]
fn a_verifier_beside_erasures_and_rotations_raises_no_false_alarm() {
    let (folder, ledger) = filled(20);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for seq in 1..=20 {
                ledger.erase(erasure().events([seq]).in_place(seq % 4 == 0)).wait().unwrap();
                ledger.rotate_key(details()).wait().unwrap();
            }
        });
        while !writer.is_finished() {
            let acknowledged = ledger.size();
            assert!(verified_size(folder.path()) >= acknowledged);
        }
    });
    assert_eq!(erased(folder.path()), 20);
}
