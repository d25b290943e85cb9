//! The projections as witnesses. They are written only after their events are durable, so one that knows of an event
//! which the ledger lacks shows that the ledger was rolled back, replaced or deleted.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use glassledger_ledger::{self as ledger, Snapshot};
use serde::Deserialize;

use super::decisions;

pub(in crate::record) const REMEDY: &str = "Put back the newest copy of the ledger's files. To go on without the missing events, move decisions.jsonl and views.redb out of the state folder, and keep them as evidence.";
/// Longer than two lines of the decision log.
pub(super) const TAIL_BYTES: u64 = 4096;

/// An event that a projection was built from.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::record) struct Witness {
    #[serde(skip)]
    file: &'static str,
    seq: u64,
    event_id: String,
}

impl Witness {
    /// The event behind the decision log's last whole line.
    pub(in crate::record) fn of_decisions(folder: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        struct Line {
            payload: Witness,
        }
        let (mut file, mut tail) = (File::open(folder.join(decisions::FILE)).ok()?, Vec::new());
        file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(TAIL_BYTES))).ok()?;
        file.read_to_end(&mut tail).ok()?;
        let Line { payload } = tail.rsplit(|byte| *byte == b'\n').find_map(|line| serde_json::from_slice(line).ok())?;
        Some(Self { file: decisions::FILE, ..payload })
    }

    pub(super) fn of_index(index: &super::Index) -> Option<Self> {
        let cursor = index.cursor().ok()??;
        Some(Self { file: super::FILE, seq: cursor.size.checked_sub(1)?, event_id: cursor.last_id })
    }

    /// What it says against `log`, if anything.
    pub(in crate::record) fn objection(&self, log: &Snapshot) -> Result<Option<String>, ledger::Error> {
        let is_held = log.event(self.seq)?.is_some_and(|event| event.id().to_string() == self.event_id);
        Ok((!is_held).then(|| self.testimony("the ledger was rolled back or replaced")))
    }

    pub(in crate::record) fn testimony(&self, charge: &str) -> String {
        format!("{charge}: {} was built from an event {} that it does not hold", self.file, self.seq)
    }
}
