//! `log export` and `log verify` on the large ledger: their speed and their peak memory.

use std::fs;
use std::time::Duration;

use super::Effort;
use crate::ledger::python::{self, Watched};
use crate::ledger::{Filled, raw};
use crate::race::{in_turns, rate};
use crate::report::{Table, grouped};

const SHARE_OF_RAW: f64 = 0.8;
const TIMES_ITERATE_HARNESS: f64 = 15.0;
const SLICE: Duration = Duration::from_millis(500);
const RAW_SLICE: Duration = Duration::from_millis(150);
const LIMIT_MB: f64 = 150.0;
/// iterate-harness keeps every entry in memory, so it is quickest on a short log: this gives 10,000 lines.
const PEER_EVENTS: u64 = 30_000;

pub(super) fn measure(effort: &Effort) -> Table {
    let mut table = Table::new(format!("Exporting and verifying {} events", grouped(effort.events)));
    let (large, peer) = (effort.large_ledger(), Filled::with(PEER_EVENTS));
    let (size, bundle) = (large.size(), large.beside("bundle.jsonl"));
    let bundle = bundle.to_str().unwrap();
    let verify = |arguments: &[&str]| large.rig.command(&[&["log", "verify"], arguments].concat());
    let verified_rate = |Watched { ms, reply, .. }: &Watched| {
        let is_whole = reply["subject"] == "bundle" || reply["projections"]["state"] == "current";
        assert!(reply["ok"] == true && reply["size"] == size && is_whole, "{reply}");
        rate(size, *ms)
    };

    let export = python::watch(&large.rig.command(&["log", "export", bundle]));
    assert_eq!(export.reply["size"], size, "{}", export.reply);
    table.figure("`log export`", rate(size, export.ms), "a second");
    table.target("Its peak memory", export.peak_mb, LIMIT_MB, "MB");

    for (subject, arguments) in [("a bundle", &[bundle][..]), ("the store, with its projections", &[])] {
        // A machine's speed drifts during so long a command, so the raw loop takes turns with it.
        let mut raw = vec![raw::verifying_rate(RAW_SLICE)];
        let run = python::watch_in_slices(&verify(arguments), SLICE, || raw.push(raw::verifying_rate(RAW_SLICE)));
        let (raw, ours) = (raw.iter().sum::<f64>() / raw.len() as f64, verified_rate(&run));
        table.figure("Raw `verify_strict` on all cores", raw, "a second");
        table.figure(&format!("`log verify` of {subject}"), ours, "a second");
        table.floor("Its share of the raw rate", ours / raw, SHARE_OF_RAW, "x");
        table.target("Its peak memory", run.peak_mb, LIMIT_MB, "MB");
    }

    let decisions = peer.rig.home.join("decisions.jsonl");
    let [theirs, ours] = in_turns(
        effort.rounds.unwrap_or(3),
        [&mut |_| python::iterate_harness_rate(&decisions, peer.operations), &mut |_| {
            verified_rate(&python::watch(&verify(&["--quick", bundle])))
        }],
    );
    table.figure("iterate-harness, lines of a `decisions.jsonl` that Glassledger wrote", theirs, "a second");
    table.figure("`log verify --quick` of a bundle", ours, "a second");
    table.floor("`--quick` / iterate-harness", ours / theirs, TIMES_ITERATE_HARNESS, "x");
    fs::remove_file(bundle).unwrap();
    table
}
