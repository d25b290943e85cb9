//! The commands that write the large ledger, or its projections, all over again. They have no target.

use super::Effort;
use crate::race::timed;
use crate::report::{Table, grouped};

pub(super) fn measure(effort: &Effort) -> Table {
    let mut table = Table::new(format!("Upkeep of {} events (one run each)", grouped(effort.events)));
    let large = effort.large_ledger();
    let (size, id) = (large.size(), large.operation(0));
    table.figure("`ledger.redb`", large.rig.home.join("ledger.redb").metadata().unwrap().len() as f64 / 1e6, "MB");
    large.reply(&["daemon", "start"]);

    let (ms, rebuilt) = timed(|| large.reply(&["log", "rebuild"]));
    assert_eq!(rebuilt["size"], size, "{rebuilt}");
    table.figure("`log rebuild`", ms / 1000.0, "s");

    let (ms, erased) = timed(|| large.reply(&["log", "erase", "--operation", &id, "--yes"]));
    table.figure("`log erase` of one operation", ms / 1000.0, "s");
    large.rig.stop();
    let verdict = large.reply(&["log", "verify", "--quick"]);
    assert!(verdict["size"] == size + 1 && verdict["erased"] == 2, "{erased} left {verdict}");
    table
}
