//! Ledgers of a chosen size, and what they are compared with.

pub(crate) mod events;
pub(crate) mod python;
pub(crate) mod raw;

use std::path::PathBuf;

use glassledger_ledger::{Ledger, Snapshot};
use serde_json::Value;
use tempfile::TempDir;

use self::events::STEPS;
use crate::support::Rig;

/// Operations in one commit while a ledger is filled.
const BATCH: u64 = 10_000;

/// A folder beside the build, since the system's temporary one may be in memory, where a sync costs nothing.
pub(crate) fn folder_on_disk() -> TempDir {
    TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// A state folder whose ledger holds operations from number 0 on. No daemon runs on it between sections.
pub(crate) struct Filled {
    pub(crate) rig: Rig,
    /// How many operations it was filled with. Sections may append later ones.
    pub(crate) operations: u64,
    folder: TempDir,
}

impl Filled {
    /// Holds about this many events, all of them projected.
    pub(crate) fn with(events: u64) -> Self {
        let (mut rig, folder, operations) = (Rig::new(), folder_on_disk(), events / STEPS);
        rig.home = folder.path().join("home");
        let ledger = Ledger::open(&rig.home).unwrap();
        for first in (0..operations).step_by(BATCH as usize) {
            let batch = first..operations.min(first + BATCH);
            ledger.append(batch.flat_map(events::drafts).collect()).wait().unwrap();
        }
        drop(ledger);
        let filled = Self { rig, operations, folder };
        filled.project();
        filled
    }

    /// Has a daemon bring the index and the decision log up to date.
    pub(crate) fn project(&self) {
        self.rig.printed(&["daemon", "start"]);
        self.rig.stop();
    }

    pub(crate) fn size(&self) -> u64 {
        Snapshot::open(&self.rig.home).unwrap().size()
    }

    /// A path outside the state folder, on the same disk.
    pub(crate) fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The id of an operation. Successive rounds land far apart, all over the ledger.
    pub(crate) fn operation(&self, round: u64) -> String {
        let golden_ratio = (5_f64.sqrt() - 1.0) / 2.0;
        events::operation_id((((round + 1) as f64 * golden_ratio).fract() * self.operations as f64) as u64)
    }

    /// The reply of a command that must succeed.
    #[track_caller]
    pub(crate) fn reply(&self, arguments: &[&str]) -> Value {
        let (status, reply) = self.rig.json(arguments);
        assert_eq!(status, 0, "{arguments:?}: {reply}");
        reply
    }
}
