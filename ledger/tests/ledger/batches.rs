//! Logs that are longer than the 2,048 events which verification takes at a time.

use std::sync::{Arc, Mutex};

use glassledger_ledger::{Checks, verify_store};

use crate::forge::{Forge, secret};
use crate::{check, details, filled, noise, note, spoil, with_blob};

const ROTATIONS: [usize; 4] = [900, 2047, 2048, 4095];

/// Continues a log to `size`. The events at `forged` are signed by the wrong key and are otherwise sound.
fn forge(forged: &[usize], from: &Forge, size: usize) -> Forge {
    let mut forge = from.clone();
    for seq in from.leaves.len()..size {
        let epoch = ROTATIONS.iter().filter(|at| **at < seq).count() as u8;
        let (current, next) = (secret(epoch + 1), secret(epoch + 2));
        if ROTATIONS.contains(&seq) {
            forge.rotate(&current, &next, &next);
        } else if forged.contains(&seq) {
            forge.signer = secret(epoch);
            forge.notes(1).signer = current;
        } else {
            forge.notes(1);
        }
    }
    forge
}

#[test]
fn a_wrong_signature_is_found_whether_or_not_its_key_was_known_in_time() {
    let mut sound = Forge::new(1);
    for seq in [1, 901, 2046, 2049, 4094, 4096, 6144] {
        sound = forge(&[], &sound, seq);
        let bundle = forge(&[seq, seq + 5], &sound, seq + 10).bundle();
        assert_eq!(check(&bundle, &Checks::new()).failure.unwrap().first_bad_seq, Some(seq as u64));
    }
}

#[test]
fn the_first_of_two_faults_is_named_whichever_batches_they_lie_in() {
    let (bundle, quick) = (forge(&[], &Forge::new(1), 4200).bundle(), Checks::new().quick(true));
    let report = check(&bundle, &quick);
    assert_eq!((report.failure, report.size), (None, 4200));
    for (first, second) in [(5, 2046), (2046, 2049), (2047, 2048), (2048, 4096), (7, 4199), (4095, 4096), (4096, 4199)]
    {
        let mut lines = Vec::from_iter(bundle.lines());
        let edited = lines[first + 1].replace("kind", "Kind");
        (lines[first + 1], lines[second + 1]) = (&edited, "not a line");
        let report = check(&lines.join("\n"), &quick);
        assert_eq!((report.failure.unwrap().first_bad_seq, report.size), (Some(first as u64), first as u64));
    }
    for size in [2047, 2048, 4096] {
        let mut lines = Vec::from_iter(bundle.lines());
        lines.drain(size + 1..=4200);
        assert_eq!(check(&lines.join("\n"), &quick).failure.unwrap().first_bad_seq, Some(size as u64));
    }
}

#[test]
fn a_long_store_verifies_with_progress_and_its_first_fault_is_named() {
    let (folder, ledger) = filled(2046);
    ledger.rotate_key(details()).wait().unwrap();
    ledger.append((2048..4200).map(note).collect()).wait().unwrap();
    ledger.rotate_key(details()).wait().unwrap();
    drop(ledger);
    let told = Arc::new(Mutex::new(Vec::new()));
    let tell = told.clone();
    let checks = Checks::new().on_progress(move |done, total| tell.lock().unwrap().push((done, total)));
    assert_eq!(verify_store(folder.path(), &checks).unwrap().failure, None);
    let told = told.lock().unwrap();
    assert!(told.len() > 2 && told.is_sorted() && told.last() == Some(&(4201, Some(4201))), "{told:?}");

    for seq in [4096, 2048, 2046] {
        spoil(folder.path(), format!("entry number {seq}\"").as_bytes());
        let report = verify_store(folder.path(), &Checks::new().quick(true)).unwrap();
        assert_eq!(report.failure.unwrap().first_bad_seq, Some(seq));
    }
}

#[test]
fn a_damaged_blob_does_not_hide_an_earlier_loss_in_a_store() {
    let (folder, ledger) = filled(0);
    let blobs = [noise(1, 64), noise(2, 64)];
    ledger.append(vec![with_blob(&blobs[0]), with_blob(&blobs[1]), note(3)]).wait().unwrap();
    drop(ledger);
    let first_bad = |folder| verify_store(folder, &Checks::new()).unwrap().failure.unwrap().first_bad_seq;
    let damaged = crate::copy(folder.path());
    spoil(damaged.path(), &blobs[1]);
    assert_eq!(first_bad(damaged.path()), Some(2));

    let database = redb::Database::open(folder.path().join("ledger.redb")).unwrap();
    let transaction = database.begin_write().unwrap();
    let address = glassledger_ledger::Digest::of(&blobs[0]);
    transaction.open_table(glassledger_migrations::v1::BLOBS).unwrap().remove(address.as_bytes()).unwrap();
    transaction.commit().unwrap();
    drop(database);
    spoil(folder.path(), &blobs[1]);
    assert_eq!(first_bad(folder.path()), Some(1));
}
