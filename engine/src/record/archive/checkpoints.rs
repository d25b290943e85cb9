//! Checkpoints, and the restores of each.

use glassledger_ledger::Snapshot;
use glassledger_schemas::Error;
use glassledger_schemas::event::{Approval, Checkpoint, What};
use glassledger_surface::tree::Tree;

use super::dossier::blob;
use super::{Archive, Step};
use crate::record::failure::Fault;
use crate::record::views::{Index, Term};

/// Restores that are listed of one checkpoint.
const RESTORES: usize = 5;

pub struct SavedState {
    pub checkpoint: Checkpoint,
    pub seq: u64,
    pub time: String,
    pub session: String,
    /// The latest, newest first, each with its seq and time.
    pub restores: Vec<(u64, String, Approval)>,
}

impl Archive {
    /// The newest first.
    pub fn checkpoints(&self, most: usize) -> Result<Vec<SavedState>, Error> {
        self.look(|log, index| {
            let seqs = index.seqs(Term::Kind("snapshot"))?.rev().take(most);
            seqs.filter_map(|seq| seq.and_then(|seq| saved(log, index, seq)).transpose()).collect()
        })
    }

    /// A checkpoint, and its tree if that is still kept.
    pub(crate) fn checkpoint(&self, id: &str) -> Result<Option<(Checkpoint, Option<Tree>)>, Error> {
        self.look(|log, index| {
            let first = index.seqs(Term::Snapshot(id))?.next().transpose()?;
            let Some(What::Snapshot(it)) =
                first.map(|seq| Step::at(log, seq)).transpose()?.flatten().map(|it| it.event.what)
            else {
                return Ok(None);
            };
            let tree = blob(log, Some(&it.tree))?.and_then(|json| Tree::from_json(&json, it.url.clone()));
            Ok(Some((*it, tree)))
        })
    }
}

fn saved(log: &Snapshot, index: &Index, seq: u64) -> Result<Option<SavedState>, Fault> {
    let Some(Step { event, time, .. }) = Step::at(log, seq)? else { return Ok(None) };
    let What::Snapshot(checkpoint) = event.what else { return Ok(None) };
    let mut restores = Vec::new();
    for seq in index.seqs(Term::Snapshot(&checkpoint.snapshot_id))?.rev().take(RESTORES) {
        if let Some(Step { event, time, ledger }) = Step::at(log, seq?)?
            && let What::Approval(approval) = event.what
        {
            restores.push((ledger.seq, time, *approval));
        }
    }
    Ok(Some(SavedState { checkpoint: *checkpoint, seq, time, session: event.session, restores }))
}
