use glassledger_ledger::{Snapshot, verify_tail};

use crate::{copy, filled, note, spoil, with_blob};

#[test]
fn only_what_follows_the_verified_head_is_read() {
    let (folder, ledger) = filled(5);
    let verified = ledger.snapshot().unwrap().head().unwrap();
    ledger.append(vec![note(6), with_blob(b"a picture"), note(8), note(9)]).wait().unwrap();
    drop(ledger);
    let is_sound_without = |text: &str| {
        let damaged = copy(folder.path());
        spoil(damaged.path(), text.as_bytes());
        verify_tail(&Snapshot::open(damaged.path()).unwrap(), &verified)
    };
    assert!(is_sound_without("entry number 2"));
    assert!(!is_sound_without("entry number 6") && !is_sound_without("a picture"));
}

#[test]
fn a_head_of_another_history_is_not_extended() {
    let ((folder, ledger), (_other_folder, other)) = (filled(3), filled(3));
    let (fork, early) = (copy(folder.path()), ledger.snapshot().unwrap());
    let fork = glassledger_ledger::Ledger::open(fork.path()).unwrap();
    ledger.append(vec![note(4), note(5)]).wait().unwrap();
    fork.append(vec![note(40)]).wait().unwrap();
    let (log, head) = (ledger.snapshot().unwrap(), |of: &Snapshot| of.head().unwrap());
    assert!(verify_tail(&log, &head(&early)) && verify_tail(&log, &head(&log)));
    assert!(!verify_tail(&early, &head(&log)));
    for stranger in [&fork, &other] {
        assert!(!verify_tail(&log, &head(&stranger.snapshot().unwrap())));
    }
}
