//! From no daemon, no browser and no state folder to the first observation.

use super::Effort;
use crate::ours::Ours;
use crate::pages;
use crate::race::{median, timed};
use crate::report::Table;
use crate::support::Rig;

pub(super) fn measure(effort: &Effort) -> Table {
    let rounds = effort.rounds.unwrap_or(7);
    let mut table = Table::new(format!("Cold start (median of {rounds})"));
    table.figure("Starting `glassledger mcp` to the first observation", median((0..rounds).map(|_| start())), "ms");
    table
}

fn start() -> f64 {
    let rig = Rig::new();
    let url = rig.site.add(&pages::counter());
    let (connect_ms, mut ours) = timed(|| Ours::connect(rig));
    connect_ms + timed(|| ours.attach_and_observe(&url)).0
}
