//! Many threads appending at once, against the cost of signing and against SQLite, which signs and hashes nothing.

use std::sync::Barrier;
use std::time::Duration;
use std::{fs, thread};

use glassledger_ledger::{Checks, Ledger, verify_store};

use super::Effort;
use crate::ledger::events::{self, STEPS};
use crate::ledger::{folder_on_disk, python, raw};
use crate::race::{in_turns, rate, timed};
use crate::report::Table;

const WRITERS: u64 = 256;
const OPERATIONS_EACH: u64 = 25;
const SHARE_OF_SIGNING: f64 = 0.25;

pub(super) fn measure(effort: &Effort) -> Table {
    let rounds = effort.rounds.unwrap_or(5);
    let mut table = Table::new(format!("{WRITERS} concurrent writers (median of {rounds})"));
    let [signing, ours, single, grouped] = in_turns(
        rounds,
        [
            &mut |_| raw::signing_rate(Duration::from_millis(500)),
            &mut |_| crowd(),
            &mut |_| sqlite(WRITERS, 1),
            &mut |_| sqlite(WRITERS * OPERATIONS_EACH, WRITERS),
        ],
    );
    table.figure("Raw Ed25519 signatures on one core", signing, "a second");
    table.figure("Glassledger, signed durable events", ours, "a second");
    table.figure("SQLite (WAL, `synchronous=FULL`), unsigned, a commit for each row", single, "a second");
    table.figure(&format!("The same, a commit for each {WRITERS} rows"), grouped, "a second");
    table.floor("Glassledger / raw signatures", ours / signing, SHARE_OF_SIGNING, "x");
    table
}

/// Each writer waits until its event is durable before it sends the next.
fn crowd() -> f64 {
    let folder = folder_on_disk();
    let (ledger, start) = (Ledger::open(folder.path()).unwrap(), Barrier::new(WRITERS as usize + 1));
    let (ms, ()) = thread::scope(|scope| {
        let spawn = |writer| {
            let operations = (0..OPERATIONS_EACH).map(|turn| turn * WRITERS + writer);
            let (drafts, ledger, start) = (operations.flat_map(events::drafts).collect::<Vec<_>>(), &ledger, &start);
            scope.spawn(move || {
                start.wait();
                for draft in drafts {
                    ledger.append(vec![draft]).wait().unwrap();
                }
            })
        };
        let threads: Vec<_> = (0..WRITERS).map(spawn).collect();
        timed(|| {
            start.wait();
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        })
    });
    let (appended, report) = (WRITERS * OPERATIONS_EACH * STEPS, verify_store(folder.path(), &Checks::new()).unwrap());
    assert!(report.ok() && report.size == appended + 1, "{report:?}");
    rate(appended, ms)
}

fn sqlite(operations: u64, rows_per_commit: u64) -> f64 {
    let folder = folder_on_disk();
    let bodies = folder.path().join("bodies.jsonl");
    fs::write(&bodies, (0..operations).flat_map(events::bodies).collect::<Vec<_>>().join("\n")).unwrap();
    python::sqlite_rate(&folder.path().join("events.db"), &bodies, rows_per_commit)
}
