//! A file size limit stands in for a full disk. It binds a whole process, so each test runs itself again in a child.

use std::env;
use std::process::Command;

use glassledger_ledger::{Error, Ledger};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{details, erasure, files, filled, holds, noise, note, verified_size, with_blob};

/// In the parent, runs `test` in a child and returns false.
fn is_child(test: &str) -> bool {
    const CHILD: &str = "LEDGER_TEST_FULL_DISK";
    if env::var_os(CHILD).is_some() {
        return true;
    }
    let mut child = Command::new("sh");
    child.args(["-c", r#"trap '' XFSZ; exec "$0" "$@""#]).arg(env::current_exe().unwrap());
    let output = child.arg(test).env(CHILD, "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains(" 1 passed"), "{printed}");
    false
}

fn limited<T>(bytes: u64, work: impl FnOnce() -> T) -> T {
    let free = getrlimit(Resource::Fsize);
    setrlimit(Resource::Fsize, Rlimit { current: Some(bytes), ..free }).unwrap();
    let outcome = work();
    setrlimit(Resource::Fsize, free).unwrap();
    outcome
}

#[test]
fn appends_resume_when_the_disk_is_freed() {
    if !is_child("appends_resume_when_the_disk_is_freed") {
        return;
    }
    let (folder, ledger) = filled(3);
    for (round, limit) in [(0, 1 << 20), (1, 0)] {
        limited(limit, || {
            for _ in 0..2 {
                assert!(matches!(ledger.append(vec![with_blob(&noise(2, 4 << 20))]).wait(), Err(Error::Io(_))));
            }
            assert!(matches!(Ledger::open(folder.path()), Err(Error::Locked)));
        });
        assert_eq!(ledger.append(vec![note(4)]).wait().unwrap()[0].seq(), 4 + round);
    }
    assert_eq!(verified_size(folder.path()), 6);
}

#[test]
fn a_failed_erasure_erases_nothing_and_can_be_repeated() {
    if !is_child("a_failed_erasure_erases_nothing_and_can_be_repeated") {
        return;
    }
    for (limit, in_place) in [(0, false), (5000, false), (2 << 20, false), (0, true), (5000, true)] {
        let (folder, ledger) = filled(2);
        ledger.append(vec![with_blob(&noise(1, 3 << 20))]).wait().unwrap();
        let failed = limited(limit, || ledger.erase(erasure().events([1]).in_place(in_place)).wait());
        assert!(matches!(failed, Err(Error::Io(_))), "{limit}: {failed:?}");
        assert_eq!((files(folder.path()).len(), verified_size(folder.path())), (4, 4));

        assert_eq!(ledger.erase(erasure().events([1])).wait().unwrap().seqs, [1]);
        assert!(!holds(folder.path(), b"entry number 1"));
        assert_eq!(verified_size(folder.path()), 5);
    }
}

#[test]
fn a_failed_rotation_keeps_the_key_and_can_be_repeated() {
    if !is_child("a_failed_rotation_keeps_the_key_and_can_be_repeated") {
        return;
    }
    // No secret fits, one of two fits, and both fit but no page of the store.
    for limit in [0, 70, 400] {
        let (folder, ledger) = filled(2);
        let failed = limited(limit, || ledger.rotate_key(details()).wait());
        assert!(matches!(failed, Err(Error::Io(_))), "{limit}: {failed:?}");
        assert_eq!(Ledger::open(crate::copy(folder.path()).path()).unwrap().size(), 3);

        assert_eq!(ledger.append(vec![note(3)]).wait().unwrap()[0].seq(), 3);
        ledger.rotate_key(details()).wait().unwrap();
        assert_eq!((files(folder.path())["ledger.key"].len(), files(folder.path()).len()), (65, 4));
        assert_eq!(verified_size(folder.path()), 5);
    }
}

#[test]
fn reads_resume_without_a_write_when_the_disk_is_freed() {
    if !is_child("reads_resume_without_a_write_when_the_disk_is_freed") {
        return;
    }
    let (_folder, ledger) = filled(2);
    assert!(limited(0, || ledger.append(vec![note(3)]).wait()).is_err());
    assert_eq!(ledger.snapshot().unwrap().size(), 3);
}
