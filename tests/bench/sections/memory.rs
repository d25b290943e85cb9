//! The daemon's memory over a long session on the small page.

use super::Effort;
use crate::ours::Ours;
use crate::race::Contender;
use crate::report::Table;
use crate::{pages, resident};

const LIMIT_MB: f64 = 60.0;
/// The growth over the second half that still counts as flat. Caches fill during the first.
const FLAT: f64 = 1.05;

pub(super) fn measure(effort: &Effort) -> Table {
    let mut table = Table::new("Daemon resident on the small page");
    let mut ours = Ours::open(&pages::counter());
    let mut done = 0;
    let [_, halfway, end] = [0, effort.actions / 2, effort.actions].map(|actions| {
        while done < actions {
            done += 1;
            pages::assert_count("Glassledger", &ours.click(), done);
        }
        let megabytes = resident::of(ours.daemon_pid());
        table.target(&format!("After {actions} actions"), megabytes, LIMIT_MB, "MB");
        megabytes
    });
    table.target("Growth over the second half", end / halfway, FLAT, "x");
    table
}
