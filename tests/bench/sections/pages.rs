//! The dashboard's pages, whose time should not grow with the ledger. Each is timed from connecting to the last byte.

use super::Effort;
use crate::ledger::Filled;
use crate::race::{in_turns, timed};
use crate::report::{Table, grouped};
use crate::support::http::get;

const SHORT: u64 = 1000;
const SLOWDOWN: f64 = 2.0;

/// A name, a path in which `ID` and `SEQ` stand for places all over the ledger, and something that the page shows.
const PAGES: [(&str, &str, &str); 8] = [
    ("Overview", "", "press button"),
    ("Timeline", "timeline", "act.result"),
    ("Timeline, from a cursor", "timeline?cursor=SEQ", "act.result"),
    ("Timeline, by outcome", "timeline?outcome=pass", "act.result"),
    ("Timeline, by a session that has no event", "timeline?session=absent", "No event matches"),
    ("Operation", "operations/ID", "Count "),
    ("Session", "sessions/default", "press button"),
    ("Integrity", "integrity", "Offline verifier"),
];

pub(super) fn measure(effort: &Effort) -> Table {
    let (at_short, at_long) = (grouped(SHORT), grouped(effort.events));
    let mut table = Table::new(format!("Dashboard pages at {at_long} events against {at_short} (medians)"));
    let (short, long) = (&Filled::with(SHORT), effort.large_ledger());
    let [short_link, long_link] = [short, long].map(|filled| filled.rig.dashboard(&[]));
    for (name, path, shown) in PAGES {
        let sample = |filled: &Filled, link: &str, round: u64| {
            let seq = 100 + round * 7919 % (filled.operations * 2);
            let path = path.replace("ID", &filled.operation(round + 3000)).replace("SEQ", &seq.to_string());
            let (ms, page) = timed(|| get(&format!("{link}{path}")).text());
            assert!(page.contains(shown), "{path}: {page}");
            ms
        };
        let [short_ms, long_ms] = in_turns(
            effort.rounds.unwrap_or(51),
            [&mut |round| sample(short, &short_link, round), &mut |round| sample(long, &long_link, round)],
        );
        table.target(&format!("{name}: {long_ms:.2} ms against {short_ms:.2} ms"), long_ms / short_ms, SLOWDOWN, "x");
    }
    long.rig.stop();
    table
}
