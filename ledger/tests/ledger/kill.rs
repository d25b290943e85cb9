//! `kill -9` of a writer, at seeded moments of a stream of appends, rotations and erasures.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, thread};

use glassledger_ledger::{Digest, Draft, Ledger, Position, Snapshot};
use serde_json::json;

use crate::{details, erasure, holds, noise, verified_size, with_blob};

const FOLDER: &str = "LEDGER_TEST_KILL_FOLDER";
const STEPS: [&str; 5] = ["open", "append", "rotate", "erase in place", "erase"];

fn secret(seq: u64) -> String {
    format!("secret of {seq}.")
}

/// Writes until it is killed, and tells the parent each step before it starts and each event once it is acknowledged.
fn write_for_ever(folder: &str) -> ! {
    let say = |line: String| io::stdout().write_all(format!("\n{line}\n").as_bytes()).unwrap();
    let acknowledge = |at: &Position| say(format!("acknowledged {} {}", at.seq(), at.id()));
    say("open".into());
    let ledger = Ledger::open(folder).unwrap();
    loop {
        say("append".into());
        let seq = ledger.size();
        let (typed, blob) = (json!({ "kind": "typed", "text": secret(seq) }), noise(seq, 20_000));
        ledger
            .append(vec![Draft::new(typed.to_string()), with_blob(&blob)])
            .wait()
            .unwrap()
            .iter()
            .for_each(acknowledge);
        say("rotate".into());
        acknowledge(&ledger.rotate_key(details()).wait().unwrap().0);
        say("erase in place".into());
        acknowledge(&ledger.erase(erasure().blobs([Digest::of(&blob)]).in_place(true)).wait().unwrap().records[0]);
        say("erase".into());
        acknowledge(&ledger.erase(erasure().events([seq])).wait().unwrap().records[0]);
        say(format!("erased {seq}"));
    }
}

#[test]
fn a_killed_writer_loses_nothing_that_it_acknowledged() {
    if let Ok(folder) = env::var(FOLDER) {
        write_for_ever(&folder);
    }
    let (folder, mut told) = (tempfile::tempdir().unwrap(), Vec::<String>::new());
    drop(Ledger::open(folder.path()).unwrap());
    let key = Snapshot::open(folder.path()).unwrap().key().unwrap();
    for (round, dice) in noise(11, 60).chunks(2).enumerate() {
        let mut child = Command::new(env::current_exe().unwrap());
        child.arg("a_killed_writer_loses_nothing_that_it_acknowledged").env(FOLDER, folder.path());
        let mut child = child.stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        told.extend(lines.by_ref().take_while(|line| line != STEPS[round % STEPS.len()]));
        thread::sleep(Duration::from_micros(u64::from(dice[0]) << (dice[1] % 8)));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(9), "the writer ended by itself in round {round}");
        told.extend(lines);

        // Half the time the next writer is the first to meet the crashed store.
        let copy = crate::copy(folder.path());
        let left = if round % 2 == 0 { folder.path() } else { copy.path() };
        verified_size(left);
        let log = Snapshot::open(left).unwrap();
        assert_eq!(log.key().unwrap(), key);
        for line in &told {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["acknowledged", seq, id] => {
                    assert_eq!(log.event(seq.parse().unwrap()).unwrap().unwrap().id().to_string(), id);
                }
                ["erased", seq] => assert!(!holds(left, secret(seq.parse().unwrap()).as_bytes())),
                _ => {}
            }
        }
    }
    // Reaching each of the five steps once takes nine events, however soon the kills come.
    assert!(Ledger::open(folder.path()).unwrap().size() > 6 * 9);
}
