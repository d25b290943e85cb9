//! One durable append through the library, against the disk's own sync and against the ledger's length.

use std::fs::File;
use std::os::unix::fs::FileExt;

use glassledger_ledger::Ledger;

use super::Effort;
use crate::ledger::Filled;
use crate::ledger::events::{self, STEPS};
use crate::race::{in_turns, timed};
use crate::report::{Table, grouped};

const SHORT: u64 = 1000;
const SYNCS: f64 = 2.5;
const ALLOWANCE_MS: f64 = 1.0;
const SLOWDOWN: f64 = 1.2;

pub(super) fn measure(effort: &Effort) -> Table {
    let rounds = effort.rounds.unwrap_or(200);
    let mut table = Table::new(format!("One durable append (median of {rounds} operations, each of {STEPS} appends)"));
    let (short, long) = (Filled::with(SHORT), effort.large_ledger());
    let [growing, fixed] = ["growing", "fixed"].map(|name| File::create(short.beside(name)).unwrap());
    let [growing_ms, fixed_ms, short_ms, long_ms] = {
        let [short_ledger, long_ledger] = [&short, long].map(|filled| Ledger::open(&filled.rig.home).unwrap());
        in_turns(
            rounds,
            [
                &mut |round| write(&growing, round, |file| file.metadata().unwrap().len()),
                &mut |round| write(&fixed, round, |_| 0),
                &mut |round| append(&short_ledger, short.operations + round),
                &mut |round| append(&long_ledger, long.operations + round),
            ],
        )
    };
    long.project();

    let (at_short, at_long) = (grouped(SHORT), grouped(effort.events));
    let bytes: usize = events::bodies(long.operations).iter().map(String::len).sum();
    table.figure("Mean body", bytes as f64 / STEPS as f64, "bytes");
    table.figure("Raw write and fsync, at the end of a file", growing_ms, "ms");
    table.figure("Raw write and fsync, in place", fixed_ms, "ms");
    let limit = SYNCS * growing_ms.min(fixed_ms) + ALLOWANCE_MS;
    for (size, ms) in [(&at_short, short_ms), (&at_long, long_ms)] {
        table.target(
            &format!("At {size} events, against {SYNCS} of the quicker fsync + {ALLOWANCE_MS} ms"),
            ms,
            limit,
            "ms",
        );
    }
    table.target(&format!("At {at_long} / at {at_short}"), long_ms / short_ms, SLOWDOWN, "x");
    table
}

/// The mean over one operation, so that the append with a blob counts although it is never the median one.
fn append(ledger: &Ledger, operation: u64) -> f64 {
    let (drafts, first) = (events::drafts(operation), ledger.size());
    let (ms, seqs) = timed(|| drafts.map(|draft| ledger.append(vec![draft]).wait().unwrap()[0].seq()));
    assert!(seqs.into_iter().eq(first..first + STEPS), "the appends after {first} landed at {seqs:?}");
    ms / STEPS as f64
}

fn write(file: &File, operation: u64, offset: fn(&File) -> u64) -> f64 {
    let bodies = events::bodies(operation);
    let (ms, ()) = timed(|| {
        for body in &bodies {
            file.write_all_at(body.as_bytes(), offset(file)).unwrap();
            file.sync_all().unwrap();
        }
    });
    ms / STEPS as f64
}
