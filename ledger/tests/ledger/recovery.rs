use std::fs;
use std::path::Path;

use glassledger_ledger::{Digest, Error, Ledger, Snapshot, recover};
use redb::TableDefinition;
use serde_json::Value;
use tempfile::TempDir;

use crate::{body, copy, details, erasure, files, filled, note, refusal, spoil, verified_size};

const COMPANIONS: &[&str] = &["decisions.jsonl", "never-written"];

fn remove(folder: &Path, names: &[&str]) {
    names.iter().for_each(|name| fs::remove_file(folder.join(name)).unwrap());
}

/// A copy of one ledger for each way of being unusable.
fn broken() -> Vec<(&'static str, TempDir)> {
    let (folder, ledger) = filled(60);
    let old = fs::read(folder.path().join("ledger.redb")).unwrap();
    ledger.append(vec![note(61)]).wait().unwrap();
    fs::write(folder.path().join("decisions.jsonl"), "{}\n").unwrap();
    let crashed = copy(folder.path());
    drop(ledger);
    spoil(crashed.path(), b"entry number 4\"");
    let case = |name, harm: &dyn Fn(&Path)| {
        let copy = copy(folder.path());
        harm(copy.path());
        (name, copy)
    };
    vec![
        case("emptied", &|at| fs::write(at.join("ledger.redb"), "").unwrap()),
        case("truncated", &|at| fs::write(at.join("ledger.redb"), &old[..5000]).unwrap()),
        case("rolled back", &|at| fs::write(at.join("ledger.redb"), &old).unwrap()),
        case("no store", &|at| remove(at, &["ledger.redb"])),
        case("only a key", &|at| remove(at, &["ledger.redb", "ledger.head"])),
        case("only a head", &|at| remove(at, &["ledger.redb", "ledger.key"])),
        case("only a store", &|at| remove(at, &["ledger.head", "ledger.key"])),
        case("garbled head", &|at| fs::write(at.join("ledger.head"), "what").unwrap()),
        case("no key", &|at| remove(at, &["ledger.key"])),
        case("wrong key", &|at| fs::write(at.join("ledger.key"), "07".repeat(32)).unwrap()),
        case("edited", &|at| spoil(at, b"entry number 4\"")),
        ("edited after a crash", crashed),
    ]
}

#[test]
fn the_old_files_are_kept_and_cited_by_a_new_log() {
    for (case, folder) in broken() {
        let mut old = files(folder.path());
        old.remove("ledger.lock");
        let recovered = recover(folder.path(), COMPANIONS, &details()).unwrap();
        assert!(!folder.path().join("decisions.jsonl").exists(), "{case}");

        let ledger = Ledger::open(folder.path()).unwrap();
        ledger.append(vec![note(2)]).wait().unwrap();
        ledger.rotate_key(details()).wait().unwrap();
        assert!(matches!(ledger.erase(erasure().events([1])).wait(), Err(Error::Invalid(_))));
        assert_eq!(verified_size(folder.path()), 4, "{case}");
        assert!(files(&recovered.kept) == old, "{case}: the kept files differ");

        let log = ledger.snapshot().unwrap();
        let event = body(&log, 1);
        assert_eq!(log.key().unwrap(), recovered.key);
        assert_eq!([&event["kind"], &event["fault"], &event["actor"]], ["log.recover", &recovered.fault, "ada"]);
        assert_eq!(folder.path().join(event["kept"].as_str().unwrap()), recovered.kept);
        let head = old.get("ledger.head").filter(|_| case != "garbled head");
        assert_eq!(event["oldHead"].as_str().map(str::as_bytes), head.map(Vec::as_slice), "{case}");
        if ["rolled back", "no key", "edited"].contains(&case) {
            assert_eq!(event["oldKey"].as_str().unwrap()[..76], event["oldHead"].as_str().unwrap()[..76]);
        }
        old.remove("ledger.key");
        let cited = old.iter().map(|(name, bytes)| (name.clone(), Digest::of(bytes).to_string()));
        assert_eq!(event["files"], Value::from_iter(cited), "{case}");
    }
}

#[test]
fn a_healthy_absent_busy_or_newer_ledger_is_refused_untouched() {
    let refused = |folder: &Path| {
        let before = (files(folder), fs::read_dir(folder).unwrap().count());
        let error = recover(folder, COMPANIONS, &details()).unwrap_err();
        assert!(before == (files(folder), fs::read_dir(folder).unwrap().count()), "the folder changed");
        error
    };
    let empty = tempfile::tempdir().unwrap();
    assert!(matches!(recover(empty.path().join("nowhere"), &[], &details()), Err(Error::Absent)));
    assert!(matches!(refused(empty.path()), Error::Absent) && fs::read_dir(empty.path()).unwrap().count() == 0);

    let (folder, ledger) = filled(2);
    assert!(matches!(refused(folder.path()), Error::Locked));
    drop(ledger);
    assert!(matches!(refused(folder.path()), Error::Invalid(_)));

    let database = redb::Database::open(folder.path().join("ledger.redb")).unwrap();
    let transaction = database.begin_write().unwrap();
    transaction.open_table(TableDefinition::<(), u32>::new("layout")).unwrap().insert((), 2).unwrap();
    transaction.commit().unwrap();
    drop(database);
    assert!(matches!(refused(folder.path()), Error::NewerLayout(2)));
}

/// The kept files are second names of the live ones, so they would hold on to whatever is erased later.
#[test]
fn a_recovery_that_cannot_start_a_new_log_keeps_nothing() {
    let (folder, _) = filled(60);
    spoil(folder.path(), b"entry number 4\"");
    let (before, mut too_long) = (files(folder.path()), details());
    too_long.insert("reason".into(), "x".repeat(200_000).into());
    assert!(matches!(recover(folder.path(), &[], &too_long), Err(Error::Invalid(_))));
    assert!(before == files(folder.path()), "the files changed");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), before.len());
}

/// A folder in the place of a companion cannot be removed, which stops a recovery just after the store was replaced.
#[test]
fn a_recovery_that_stops_after_replacing_the_store_is_refused_and_can_be_repeated() {
    for (case, folder) in broken() {
        fs::create_dir(folder.path().join("obstacle")).unwrap();
        assert!(matches!(recover(folder.path(), &["obstacle", "decisions.jsonl"], &details()), Err(Error::Io(_))));
        refusal(folder.path());
        for name in ["decisions.jsonl", "ledger.head"] {
            let _ = fs::remove_file(folder.path().join(name));
            refusal(folder.path());
        }

        let last = copy(folder.path());
        remove(last.path(), &["ledger.key"]);
        assert_eq!(body(&Ledger::open(last.path()).unwrap().snapshot().unwrap(), 1)["kind"], "log.recover", "{case}");

        // The second recovery keeps the store of the first, which cites the old files.
        let again = recover(folder.path(), COMPANIONS, &details()).unwrap();
        let first = body(&Snapshot::open(&again.kept).unwrap(), 1);
        assert!(folder.path().join(first["kept"].as_str().unwrap()).join("decisions.jsonl").is_file(), "{case}");
        assert_eq!(verified_size(folder.path()), 2, "{case}");
    }
}

#[test]
fn a_staged_log_does_not_replace_a_refused_one() {
    let (staged, _) = filled(1);
    for (case, folder) in broken().into_iter().filter(|(case, _)| !case.starts_with("edited")) {
        for name in ["ledger.key", "ledger.redb"] {
            fs::copy(staged.path().join(name), folder.path().join(format!("{name}.new"))).unwrap();
            refusal(folder.path());
        }
        let recovered = recover(folder.path(), COMPANIONS, &details()).unwrap();
        assert_eq!(Ledger::open(folder.path()).unwrap().snapshot().unwrap().key().unwrap(), recovered.key, "{case}");
    }
}
