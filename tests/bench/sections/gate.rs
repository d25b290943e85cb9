//! The gate, whose time should not grow with the ledger once it has verified it. It is timed as a whole process.

use std::fs;

use super::Effort;
use crate::ledger::Filled;
use crate::race::{in_turns, timed};
use crate::report::{Table, grouped};
use crate::support::Run;

const SHORT: u64 = 1000;
const SLOWDOWN: f64 = 2.0;
const FILES: u32 = 200;

pub(super) fn measure(effort: &Effort) -> Table {
    let (at_short, at_long) = (grouped(SHORT), grouped(effort.events));
    let mut table = Table::new(format!("The gate on {FILES} source files, at {at_long} events against {at_short}"));
    let (short, long) = (&Filled::with(SHORT), effort.large_ledger());
    for (filled, size) in [(short, &at_short), (long, &at_long)] {
        let rig = &filled.rig;
        assert_eq!(Run::of(&mut rig.program("git", &["init", "--quiet"])).status, 0);
        for number in 0..FILES {
            rig.save(&format!("{number}.js"), &"// A line of source.\n".repeat(200));
        }
        rig.printed(&["attach", &rig.site.add("<h1>Ready</h1>")]);
        table.figure(&format!("The first time, which verifies all {size}"), after_a_check(filled), "ms");
    }
    let mut compare = |what: &str, rounds: u32, sample: fn(&Filled) -> f64| {
        let [short_ms, long_ms] =
            in_turns(effort.rounds.unwrap_or(rounds), [&mut |_| sample(short), &mut |_| sample(long)]);
        table.target(&format!("{what}: {long_ms:.1} ms against {short_ms:.1} ms"), long_ms / short_ms, SLOWDOWN, "x");
    };
    compare("After a new assertion", 51, after_a_check);
    compare("Starting the daemon, after `daemon stop`", 11, |filled| {
        filled.rig.stop();
        ask(filled)
    });
    long.rig.stop();
    fs::remove_dir_all(long.rig.folder.join(".git")).unwrap();
    table
}

fn after_a_check(filled: &Filled) -> f64 {
    filled.reply(&["assert", "text", "Ready", "--role", "heading"]);
    ask(filled)
}

fn ask(filled: &Filled) -> f64 {
    let (ms, reply) = timed(|| filled.reply(&["gate"]));
    assert_eq!(reply["allowed"], true);
    ms
}
