use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fs, thread};

use glassledger_ledger::{Checks, Details, Error, Ledger, Snapshot, verify_store};
use redb::TableDefinition;

use crate::{copy, files, filled, noise, note, refusal, verified_size};

#[test]
fn an_emptied_truncated_or_deleted_store_is_refused() {
    let (folder, ledger) = filled(40);
    drop(ledger);
    let store = folder.path().join("ledger.redb");
    let whole = fs::read(&store).unwrap();
    for length in [0, 7, 400, 4096, whole.len() / 2] {
        fs::write(&store, &whole[..length]).unwrap();
        assert!(matches!(refusal(folder.path()), Error::Damaged(_)), "cut to {length}");
    }
    fs::remove_file(store).unwrap();
    assert!(matches!(refusal(folder.path()), Error::Damaged(_)));
}

#[test]
fn a_rolled_back_forked_or_foreign_store_is_refused() {
    let (folder, ledger) = filled(2);
    let (crashed, fork) = (copy(folder.path()), copy(folder.path()));
    ledger.append(vec![note(3)]).wait().unwrap();
    drop(ledger);
    Ledger::open(fork.path()).unwrap().append(vec![note(30), note(40)]).wait().unwrap();
    let (foreign, _) = filled(9);
    for other in [&crashed, &fork, &foreign] {
        fs::copy(other.path().join("ledger.redb"), folder.path().join("ledger.redb")).unwrap();
        assert!(matches!(refusal(folder.path()), Error::Diverged(_)));
    }
}

#[test]
fn a_store_ahead_of_its_head_is_accepted_and_a_garbled_head_is_not() {
    let (folder, ledger) = filled(2);
    let head = folder.path().join("ledger.head");
    let old = fs::read(&head).unwrap();
    ledger.append(vec![note(3)]).wait().unwrap();
    drop(ledger);
    let new = fs::read(&head).unwrap();
    fs::write(&head, &old).unwrap();
    assert_eq!(Ledger::open(folder.path()).unwrap().size(), 4);
    assert_eq!(fs::read(&head).unwrap(), new);
    fs::write(&head, &old[..50]).unwrap();
    assert!(matches!(refusal(folder.path()), Error::Damaged(_)));
}

#[test]
fn a_missing_or_wrong_key_stops_the_writer_but_not_readers() {
    let (folder, _) = filled(2);
    let key = folder.path().join("ledger.key");
    fs::write(&key, "07".repeat(32)).unwrap();
    assert!(matches!(refusal(folder.path()), Error::MissingKey));
    fs::remove_file(key).unwrap();
    assert!(matches!(refusal(folder.path()), Error::MissingKey));
    assert_eq!(verified_size(folder.path()), 3);
}

#[test]
fn a_newer_layout_is_refused_untouched() {
    let (folder, _) = filled(1);
    let database = redb::Database::open(folder.path().join("ledger.redb")).unwrap();
    let transaction = database.begin_write().unwrap();
    transaction.open_table(TableDefinition::<(), u32>::new("layout")).unwrap().insert((), 2).unwrap();
    transaction.commit().unwrap();
    let crashed = copy(folder.path());
    drop(database);
    for folder in [folder, crashed] {
        assert!(matches!(refusal(folder.path()), Error::NewerLayout(2)));
    }
}

#[test]
fn a_crash_during_creation_leaves_a_usable_folder() {
    let early = tempfile::tempdir().unwrap();
    fs::write(early.path().join("ledger.key.new"), "0a").unwrap();
    fs::write(early.path().join("ledger.redb.new"), "half a store").unwrap();
    assert!(matches!(Snapshot::open(early.path()), Err(Error::Absent)));
    assert_eq!(Ledger::open(early.path()).unwrap().size(), 1);

    let (late, _) = filled(0);
    let key = Snapshot::open(late.path()).unwrap().key().unwrap();
    fs::rename(late.path().join("ledger.key"), late.path().join("ledger.key.new")).unwrap();
    fs::remove_file(late.path().join("ledger.head")).unwrap();
    assert_eq!(Ledger::open(late.path()).unwrap().snapshot().unwrap().key().unwrap(), key);
    assert_eq!(Vec::from_iter(files(late.path()).keys()), ["ledger.head", "ledger.key", "ledger.lock", "ledger.redb"]);
}

#[test]
fn readers_of_a_crashed_store_do_not_hinder_a_starting_writer() {
    let (folder, _running) = filled(5);
    for _ in 0..8 {
        let crashed = copy(folder.path());
        thread::scope(|scope| {
            scope.spawn(|| assert!(verified_size(crashed.path()) >= 6));
            let reader = scope.spawn(|| Snapshot::open(crashed.path()).unwrap());
            let ledger = Ledger::open(crashed.path()).unwrap();
            assert_eq!(ledger.append(vec![note(6)]).wait().unwrap()[0].seq(), 6);
            assert!(reader.join().unwrap().events(..).all(|event| event.is_ok()));
        });
    }
}

#[test]
fn a_snapshot_of_a_crashed_store_outlasts_the_next_writer() {
    let (folder, _running) = filled(5);
    let crashed = copy(folder.path());
    let snapshot = Snapshot::open(crashed.path()).unwrap();
    let ledger = Ledger::open(crashed.path()).unwrap();
    for number in 6..30 {
        ledger.append(vec![note(number)]).wait().unwrap();
    }
    assert_eq!(snapshot.events(..).map(Result::unwrap).count(), 6);
}

#[test]
fn a_store_deleted_under_the_writer_takes_no_more_events() {
    let (folder, ledger) = filled(1);
    for name in files(folder.path()).keys() {
        fs::remove_file(folder.path().join(name)).unwrap();
    }
    assert!(matches!(ledger.append(vec![note(2)]).wait(), Err(Error::Absent)));
    assert!(files(folder.path()).is_empty());
}

#[test]
fn an_edited_body_in_the_store_is_located() {
    let (folder, _) = filled(9);
    crate::spoil(folder.path(), b"entry number 4");
    let failure = verify_store(folder.path(), &Checks::new()).unwrap().failure.unwrap();
    assert_eq!(failure.first_bad_seq, Some(4));
    assert!(matches!(Snapshot::open(folder.path()).unwrap().event(4), Err(Error::Damaged(_))));
}

#[test]
fn flipped_bytes_cause_no_panic_and_no_false_verdict() {
    let (folder, ledger) = filled(30);
    let bundle = crate::export(&ledger.snapshot().unwrap());
    drop(ledger);
    let whole = fs::read(folder.path().join("ledger.redb")).unwrap();
    // The start of a page holds its structure, where damage is most likely to upset redb.
    let targets: Vec<_> = (0..whole.len()).filter(|at| at % 4096 < 96 && whole[*at] != 0).collect();
    let mut caught = 0;
    for pick in noise(7, 240).chunks(3) {
        let (damaged, mut bytes) = (copy(folder.path()), whole.clone());
        bytes[targets[usize::from(u16::from_be_bytes([pick[0], pick[1]])) % targets.len()]] ^= 1 << (pick[2] % 8);
        fs::write(damaged.path().join("ledger.redb"), bytes).unwrap();
        if verify_store(damaged.path(), &Checks::new()).is_ok_and(|report| report.ok()) {
            assert_eq!(crate::export(&Snapshot::open(damaged.path()).unwrap()), bundle);
        } else {
            caught += 1;
        }
        if let Ok(positions) = Ledger::open(damaged.path()).and_then(|ledger| ledger.append(vec![note(31)]).wait()) {
            assert_eq!(positions[0].seq(), 31);
        }
    }
    assert!(caught > 0);
}

#[test]
fn a_clock_that_steps_back_is_recorded_as_it_read() {
    const TIMES: [i64; 6] = [2_000_000_000_000, 1_000, 1_000, -5, i64::MIN, i64::MAX];
    let (folder, calls) = (tempfile::tempdir().unwrap(), AtomicUsize::new(0));
    let ledger = Ledger::open_with_clock(folder.path(), move || TIMES[calls.fetch_add(1, Ordering::Relaxed)]).unwrap();
    ledger.append(vec![note(1), note(2)]).wait().unwrap();
    ledger.rotate_key(Details::new()).wait().unwrap();
    ledger.append(vec![note(4), note(5)]).wait().unwrap();
    drop(ledger);
    let ledger = Ledger::open(folder.path()).unwrap();
    ledger.append(vec![note(6)]).wait().unwrap();
    assert_eq!(Vec::from_iter(ledger.snapshot().unwrap().events(..6).map(|event| event.unwrap().time_ms())), TIMES);
    assert_eq!(verified_size(folder.path()), 7);
}

#[test]
fn verifying_a_store_that_crashed_and_is_damaged_leaves_it_as_it_was() {
    let (folder, _running) = filled(60);
    let crashed = copy(folder.path());
    crate::spoil(crashed.path(), b"entry number 4\"");
    let before = files(crashed.path());
    assert_eq!(verify_store(crashed.path(), &Checks::new()).unwrap().failure.unwrap().first_bad_seq, Some(4));
    assert!(before == files(crashed.path()), "the files changed");
}
