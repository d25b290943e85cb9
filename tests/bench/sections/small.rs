//! A click on a small page, against the peers, and on two pages that are harder for us.

use super::Effort;
use crate::ours::Ours;
use crate::pages;
use crate::peers::{AgentBrowser, DevTools, Playwright};
use crate::race::{fastest, race};
use crate::report::Table;

/// Of the time of the faster peer that waits for the page to settle.
const TARGET: f64 = 0.5;

pub(super) fn measure(effort: &Effort) -> Table {
    let (rounds, page) = (effort.rounds.unwrap_or(31), pages::counter());
    let standings = race(
        rounds,
        [
            ("Glassledger", &mut Ours::open(&page)),
            ("Glassledger, mouse moving", &mut Ours::open(&pages::two_buttons()).alternating_with(pages::FAR_BUTTON)),
            ("Glassledger, clock running", &mut Ours::open(&pages::clock())),
            ("Playwright MCP", &mut Playwright::open(&page)),
            ("Chrome DevTools MCP", &mut DevTools::open(&page)),
            ("agent-browser", &mut AgentBrowser::open(&page)),
        ],
    );
    let mut table = Table::new(format!("Small page, click to verdict (median of {rounds}; peers on the plain page)"));
    standings.iter().for_each(|standing| table.standing(standing));
    let [plain, moving, clock, playwright, devtools, agent_browser] = &standings;
    for ours in [plain, moving, clock] {
        table.ratio(ours, fastest([playwright, devtools]), Some(TARGET));
    }
    table.ratio(plain, agent_browser, None);
    table
}
