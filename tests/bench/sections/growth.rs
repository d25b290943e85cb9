//! Commands whose time should not grow with the ledger. Each is timed from the start of its process to its end.

use serde_json::Value;

use super::Effort;
use crate::ledger::Filled;
use crate::ledger::events::STEPS;
use crate::race::{in_turns, timed};
use crate::report::{Table, grouped};
use crate::support::process::Signal;

const SHORT: u64 = 10_000;
const SLOWDOWN: f64 = 2.0;

pub(super) fn measure(effort: &Effort) -> Table {
    let (at_short, at_long) = (grouped(SHORT), grouped(effort.events));
    let mut table = Table::new(format!("At {at_long} events against {at_short} (medians)"));
    let (short, long) = (&Filled::with(SHORT), effort.large_ledger());
    let mut compare = |what: &str, rounds: u32, sample: fn(&Filled, u64) -> f64| {
        let [short_ms, long_ms] = in_turns(
            effort.rounds.unwrap_or(rounds),
            [&mut |round| sample(short, round), &mut |round| sample(long, round)],
        );
        table.figure(&format!("{what}, at {at_short}"), short_ms, "ms");
        table.figure(&format!("The same at {at_long}"), long_ms, "ms");
        table.target("Their ratio", long_ms / short_ms, SLOWDOWN, "x");
    };
    compare("`daemon start` after `kill -9`", 11, restart);
    compare("`evidence ID`", 51, look_up);
    compare("`log show --operation ID`", 51, list);
    compare("`log prove ID`", 51, prove);
    short.rig.stop();
    long.rig.stop();
    compare("`log show --operation ID` with no daemon running", 51, list);
    compare("`log prove ID` with no daemon running", 51, prove);
    table
}

/// The daemon is killed with an event acknowledged, and its index not yet synced.
fn restart(filled: &Filled, _: u64) -> f64 {
    let before = filled.size();
    let (_, refusal) = filled.rig.json(&["act", "press", "--title", "Nothing is attached"]);
    filled.rig.signal_daemon(Signal::KILL);
    let (ms, _) = timed(|| filled.reply(&["daemon", "start"]));
    assert_eq!(filled.reply(&["ledger"])["size"], before + 1, "the ledger lacks {refusal}");
    ms
}

/// Each command asks for operations of its own, so that none finds its pages in the daemon's cache.
fn look_up(filled: &Filled, round: u64) -> f64 {
    let id = filled.operation(round);
    let (ms, reply) = timed(|| filled.reply(&["evidence", &id]));
    assert_eq!(reply["evidencePack"]["operationId"], id, "{reply}");
    ms
}

fn list(filled: &Filled, round: u64) -> f64 {
    let id = filled.operation(round + 1000);
    let (ms, reply) = timed(|| filled.reply(&["log", "show", "--operation", &id]));
    assert_steps(&reply, &id);
    ms
}

fn prove(filled: &Filled, round: u64) -> f64 {
    let id = filled.operation(round + 2000);
    let (ms, receipt) = timed(|| filled.rig.printed(&["log", "prove", &id]));
    assert_steps(&filled.reply(&["log", "verify", filled.rig.save("receipt.json", &receipt)]), &id);
    ms
}

fn assert_steps(reply: &Value, id: &str) {
    let events = reply["events"].as_array().unwrap();
    assert!(events.len() as u64 == STEPS && events.iter().all(|event| event.to_string().contains(id)), "{reply}");
}
