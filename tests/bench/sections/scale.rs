//! How time and memory grow from 5,000 controls to 50,000.

use super::Effort;
use crate::ours::Ours;
use crate::race::{race, timed};
use crate::report::Table;
use crate::{pages, resident};

const FEW: u32 = 5000;
const MANY: u32 = 50_000;

pub(super) fn measure(effort: &Effort) -> Table {
    let rounds = effort.rounds.unwrap_or(7);
    let mut table = Table::new(format!("Growth with the page (one attach; median of {rounds} actions)"));
    for ((what, few, unit), (_, many, _)) in costs(FEW, rounds).into_iter().zip(costs(MANY, rounds)) {
        table.figure(&format!("{what}, {FEW} controls"), few, unit);
        table.figure(&format!("{what}, {MANY} controls"), many, unit);
        table.target(&format!("{what}, growth"), many / few, f64::from(MANY / FEW), "x");
    }
    table
}

fn costs(controls: u32, rounds: u32) -> [(&'static str, f64, &'static str); 4] {
    // The browser starts on a small page: its fixed cost would flatter the ratio.
    let mut ours = Ours::open(&pages::counter());
    let url = ours.rig.site.add(&pages::controls(controls));
    let (attach_ms, nodes) = timed(|| ours.attach_and_observe(&url));
    assert!(nodes >= u64::from(controls), "only {nodes} nodes were read of {controls} controls");
    let [action] = race(rounds, [("Glassledger", &mut ours)]);
    [
        ("Attach and first observation", attach_ms, "ms"),
        ("One action", action.median_ms, "ms"),
        ("Daemon resident", resident::of(ours.daemon_pid()), "MB"),
        ("Renderer resident", resident::of_renderer(ours.daemon_pid()), "MB"),
    ]
}
