//! Appending a decision, whose time should not grow with the decision log. It is timed as a whole assertion over MCP.

use std::fs;

use serde_json::json;

use super::Effort;
use crate::ledger::events::STEPS;
use crate::ledger::{Filled, python};
use crate::race::{in_turns, timed};
use crate::report::{Table, grouped};
use crate::support::Mcp;

const SLOWDOWN: f64 = 1.2;

pub(super) fn measure(effort: &Effort) -> Table {
    let rounds = effort.rounds.unwrap_or(51);
    let mut table = Table::new(format!("An assertion, with its line in the decision log (median of {rounds})"));
    let [short, middle] = [100, 1000].map(|lines| Filled::with(lines * STEPS));
    let ledgers = [&short, &middle, effort.large_ledger()];
    for filled in [&short, &middle] {
        let copy = filled.beside("copy.jsonl");
        fs::copy(filled.rig.home.join("decisions.jsonl"), &copy).unwrap();
        let what = format!("iterate-harness's own append, at {} lines", grouped(filled.operations));
        table.figure(&what, python::iterate_harness_append_ms(&copy), "ms");
    }

    let before = ledgers.map(lines);
    let [mut first, mut second, mut third] = ledgers.map(|filled| filled.rig.open("<h1>Ready</h1>"));
    let medians =
        in_turns(rounds, [&mut |_| check(&mut first), &mut |_| check(&mut second), &mut |_| check(&mut third)]);
    assert_eq!(ledgers.map(lines), before.map(|count| count + u64::from(rounds)));
    for (count, ms) in before.into_iter().zip(medians) {
        table.figure(&format!("At {} lines", grouped(count)), ms, "ms");
    }
    table.target("The longest / the shortest", medians[2] / medians[0], SLOWDOWN, "x");
    ledgers[2].rig.stop();
    table
}

fn lines(filled: &Filled) -> u64 {
    fs::read_to_string(filled.rig.home.join("decisions.jsonl")).unwrap().lines().count() as u64
}

fn check(client: &mut Mcp) -> f64 {
    let asked = json!({"selector": {"role": "heading"}, "property": "text", "expected": "Ready"});
    let (ms, reply) = timed(|| client.call("gp_assert_element", asked));
    assert_eq!(reply.json()["passed"], true);
    ms
}
