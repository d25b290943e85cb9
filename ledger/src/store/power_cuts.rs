//! The real writer, with the power cut at every sync: the log is as it was before the step under way, or after it.

use std::fs;
use std::path::Path;

use rayon::prelude::*;
use serde_json::json;

use super::tap::{self, Cut};
use crate::{Checks, Details, Digest, Draft, Erasure, Ledger, Snapshot, verify_store};

/// Of 256 unsynced sectors, how many reach the disk.
const SURVIVALS: [u16; 5] = [0, 256, 128, 230, 30];

/// All that a reader can learn from a log, but for its blobs' content.
#[derive(Debug, Clone, PartialEq)]
struct State {
    events: Vec<(Digest, bool)>,
    blobs: Vec<Digest>,
}

impl State {
    fn of(log: &Snapshot) -> Self {
        let events = log.events(..).map(Result::unwrap).map(|event| (event.id(), event.body().is_some())).collect();
        Self { events, blobs: log.blobs().map(|blob| blob.unwrap().0).collect() }
    }
}

fn noise(seed: &str) -> blake3::OutputReader {
    blake3::Hasher::new().update(seed.as_bytes()).finalize_xof()
}

fn blob(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    noise(&length.to_string()).fill(&mut bytes);
    bytes
}

fn append(ledger: &Ledger, lengths: &[usize]) {
    let draft = |bytes: Vec<u8>| {
        Draft::new(json!({ "kind": "file", "blobs": [Digest::of(&bytes).to_string()] }).to_string()).with_blob(bytes)
    };
    ledger.append(lengths.iter().copied().map(blob).map(draft).collect()).wait().unwrap();
}

fn erase(ledger: &Ledger, seq: u64, length: usize, in_place: bool) {
    let erasure = Erasure::default().events([seq]).blobs([Digest::of(&blob(length))]).in_place(in_place);
    assert_eq!(ledger.erase(erasure).wait().unwrap().blobs.len(), 1);
}

/// Each cut of a workload, with the states that it may end in. Before the first there is no ledger.
fn record(folder: &Path) -> Vec<(Cut, Option<State>, State)> {
    let (mut cuts, mut before) = (Vec::new(), None);
    let mut step = |after: State| {
        cuts.extend(tap::take(folder).into_iter().map(|cut| (cut, before.clone(), after.clone())));
        // What was acknowledged must survive a cut that follows at once.
        cuts.last_mut().unwrap().1 = Some(after.clone());
        before = Some(after);
    };
    let steps: [&dyn Fn(&Ledger); 9] = [
        &|_| {},
        &|ledger| append(ledger, &[10]),
        &|ledger| append(ledger, &Vec::from_iter(100..130)),
        &|ledger| _ = ledger.rotate_key(Details::new()).wait().unwrap(),
        &|ledger| append(ledger, &[1_200_000]),
        &|ledger| erase(ledger, 2, 1_200_000, true),
        &|ledger| erase(ledger, 3, 101, false),
        &|ledger| append(ledger, &[101, 5000]),
        &|ledger| _ = ledger.rotate_key(Details::new()).wait().unwrap(),
    ];
    tap::watch(folder);
    let ledger = Ledger::open(folder).unwrap();
    for work in steps {
        work(&ledger);
        step(State::of(&ledger.snapshot().unwrap()));
    }
    drop(ledger);
    let ledger = Ledger::open(folder).unwrap();
    append(&ledger, &[11]);
    step(State::of(&ledger.snapshot().unwrap()));
    cuts
}

#[test]
fn no_power_cut_loses_an_acknowledged_write_or_leaves_half_of_one() {
    let folder = tempfile::tempdir().unwrap();
    let cuts = record(folder.path());
    assert!(cuts.len() > 50, "the tap saw only {} syncs", cuts.len());
    cuts.par_iter().enumerate().for_each(|(number, (cut, before, after))| {
        let mut tried = Vec::new();
        for survival in SURVIVALS {
            let case = format!("cut {number}, survival {survival}");
            let mut dice = noise(&case);
            let mut survives = || {
                let mut roll = [0];
                dice.fill(&mut roll);
                u16::from(roll[0]) < survival
            };
            let files = Vec::from_iter(cut.iter().map(|(name, image)| (name, image.bytes(&mut survives))));
            if tried.contains(&files) {
                continue;
            }
            let left = tempfile::tempdir().unwrap();
            files.iter().for_each(|(name, bytes)| fs::write(left.path().join(name), bytes).unwrap());
            tried.push(files);

            let ledger = Ledger::open(left.path()).unwrap_or_else(|error| panic!("{case}: {error}"));
            let found = State::of(&ledger.snapshot().unwrap());
            let is_before = before.as_ref().map_or(found.events.len() == 1, |before| found == *before);
            assert!(is_before || found == *after, "{case}: {found:?}");
            append(&ledger, &[12]);
            assert_eq!(verify_store(left.path(), &Checks::new()).unwrap().failure, None, "{case}");
        }
    });
}
