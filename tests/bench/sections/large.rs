//! A click on a page of 5,000 controls, against the peers.

use super::Effort;
use crate::ours::Ours;
use crate::pages;
use crate::peers::{AgentBrowser, DevTools, Playwright};
use crate::race::{fastest, race};
use crate::report::Table;

/// Of the time of the fastest peer.
const TARGET: f64 = 0.2;

pub(super) fn measure(effort: &Effort) -> Table {
    let (rounds, page) = (effort.rounds.unwrap_or(11), pages::controls(5000));
    let standings = race(
        rounds,
        [
            ("Glassledger", &mut Ours::open(&page)),
            ("Playwright MCP", &mut Playwright::open(&page)),
            ("Playwright MCP, settling off", &mut Playwright::open_without_settling(&page)),
            ("Chrome DevTools MCP", &mut DevTools::open(&page)),
            ("agent-browser", &mut AgentBrowser::open(&page)),
        ],
    );
    let mut table = Table::new(format!("5,000 controls, click to verdict (median of {rounds})"));
    standings.iter().for_each(|standing| table.standing(standing));
    let [ours, peers @ ..] = &standings;
    table.ratio(ours, fastest(peers), Some(TARGET));
    table
}
