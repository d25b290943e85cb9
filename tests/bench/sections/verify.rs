//! `log export` and `log verify` on the large ledger: their speed and their peak memory.

use std::fs;
use std::time::Duration;

use super::Effort;
use crate::ledger::python::{self, Watched};
use crate::ledger::{Filled, raw};
use crate::race::{in_turns, median, rate};
use crate::report::{Table, grouped};

const SHARE_OF_RAW: f64 = 0.8;
const TIMES_ITERATE_HARNESS: f64 = 15.0;
const LIMIT_MB: f64 = 150.0;
/// iterate-harness keeps every entry in memory, so it is quickest on a short log: this gives 10,000 lines.
const PEER_EVENTS: u64 = 30_000;

pub(super) fn measure(effort: &Effort) -> Table {
    let mut table = Table::new(format!("Exporting and verifying {} events", grouped(effort.events)));
    let (large, peer) = (effort.large_ledger(), Filled::with(PEER_EVENTS));
    let (size, bundle) = (large.size(), large.beside("bundle.jsonl"));
    let bundle = bundle.to_str().unwrap();
    let run = |arguments: &[&str]| {
        let watched = python::watch(&large.rig.command(arguments));
        assert_eq!(watched.reply["size"], size, "{arguments:?}: {}", watched.reply);
        watched
    };
    let verify = |arguments: &[&str]| {
        let Watched { ms, peak_mb, reply } = run(&[&["log", "verify"], arguments].concat());
        let is_whole = reply["subject"] == "bundle" || reply["projections"]["state"] == "current";
        assert!(reply["ok"] == true && is_whole, "{reply}");
        (rate(size, ms), peak_mb)
    };

    let export = run(&["log", "export", bundle]);
    table.figure("`log export`", rate(size, export.ms), "a second");
    table.target("Its peak memory", export.peak_mb, LIMIT_MB, "MB");

    // One verification is long, so the raw rate is taken just before and just after it.
    let raw_rate = || raw::verifying_rate(Duration::from_secs(2));
    for (subject, arguments) in [("a bundle", &[bundle][..]), ("the store, with its projections", &[])] {
        let (mut raw, mut runs) = (vec![raw_rate()], Vec::new());
        for _ in 0..effort.rounds.unwrap_or(1) {
            runs.push(verify(arguments));
            raw.push(raw_rate());
        }
        let (raw, ours) = (median(raw), median(runs.iter().map(|(rate, _)| *rate)));
        table.figure("Raw `verify_strict` on all cores", raw, "a second");
        table.figure(&format!("`log verify` of {subject}"), ours, "a second");
        table.floor("Its share of the raw rate", ours / raw, SHARE_OF_RAW, "x");
        table.target("Its peak memory", runs.iter().map(|(_, peak)| *peak).fold(0.0, f64::max), LIMIT_MB, "MB");
    }

    let decisions = peer.rig.home.join("decisions.jsonl");
    let [theirs, ours] = in_turns(
        effort.rounds.unwrap_or(3),
        [&mut |_| python::iterate_harness_rate(&decisions, peer.operations), &mut |_| verify(&["--quick", bundle]).0],
    );
    table.figure("iterate-harness, lines of a `decisions.jsonl` that Glassledger wrote", theirs, "a second");
    table.figure("`log verify --quick` of a bundle", ours, "a second");
    table.floor("`--quick` / iterate-harness", ours / theirs, TIMES_ITERATE_HARNESS, "x");
    fs::remove_file(bundle).unwrap();
    table
}
