use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use glassledger_ledger::{Checks, Error, Ledger, Snapshot, verify_store};
use redb::TableDefinition;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{copy, files, filled, noise, note, with_blob};

/// Opens a folder that must be refused, and checks that neither the writer nor a reader changed it.
fn refusal(folder: &Path) -> Error {
    let before = files(folder);
    let error = Ledger::open(folder).unwrap_err();
    if !matches!(error, Error::MissingKey) {
        assert!(Snapshot::open(folder).is_err());
        assert!(!verify_store(folder, &Checks::new()).is_ok_and(|report| report.ok()));
    }
    assert!(before == files(folder), "the files changed");
    error
}

fn verified_size(folder: &Path) -> u64 {
    let report = verify_store(folder, &Checks::new()).unwrap();
    assert_eq!(report.failure, None);
    report.size
}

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
    let store = folder.path().join("ledger.redb");
    let mut bytes = fs::read(&store).unwrap();
    while let Some(at) = bytes.windows(14).position(|window| window == b"entry number 4") {
        bytes[at] = b'E';
    }
    fs::write(store, bytes).unwrap();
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

/// A file size limit stands in for the disk. It binds a whole process, so the test runs itself again in a child.
#[test]
fn appends_resume_when_a_full_disk_is_freed() {
    const CHILD: &str = "LEDGER_TEST_FULL_DISK";
    if env::var_os(CHILD).is_none() {
        let mut child = Command::new("sh");
        child.args(["-c", r#"trap '' XFSZ; exec "$0" "$@""#]).arg(env::current_exe().unwrap());
        let output = child.arg("appends_resume_when_a_full_disk_is_freed").env(CHILD, "1").output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("1 passed"), "{printed}");
        return;
    }
    let (folder, ledger) = filled(3);
    let free = getrlimit(Resource::Fsize);
    for (round, limit) in [(0, 1 << 20), (1, 0)] {
        setrlimit(Resource::Fsize, Rlimit { current: Some(limit), ..free }).unwrap();
        for _ in 0..2 {
            assert!(matches!(ledger.append(vec![with_blob(&noise(2, 4 << 20))]).wait(), Err(Error::Io(_))));
        }
        assert!(matches!(Ledger::open(folder.path()), Err(Error::Locked)));
        setrlimit(Resource::Fsize, free).unwrap();
        assert_eq!(ledger.append(vec![note(4)]).wait().unwrap()[0].seq(), 4 + round);
    }
    assert_eq!(verified_size(folder.path()), 6);
}
