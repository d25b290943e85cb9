//! Events as typed steps, for what is built from them: recipes and anchors.

use glassledger_ledger::Snapshot;
use glassledger_schemas::event::What;
use glassledger_schemas::id::timestamp;
use glassledger_schemas::{Error, Event, LedgerRef};

use super::Archive;
use crate::record::failure::Fault;
use crate::record::labels::DECISION;
use crate::record::views::{EVERY_SESSION, Term};

#[derive(Clone)]
pub(crate) struct Step {
    pub(crate) event: Event,
    pub(crate) ledger: LedgerRef,
    pub(crate) time: String,
}

impl Step {
    /// `None` if it was erased, or is of a kind that this release does not know.
    pub(super) fn at(log: &Snapshot, seq: u64) -> Result<Option<Self>, Fault> {
        Ok(log.event(seq)?.and_then(|stored| {
            let ledger = LedgerRef { seq, id: stored.id().to_string() };
            Some(Self { event: serde_json::from_str(stored.body()?).ok()?, ledger, time: timestamp(stored.time_ms()) })
        }))
    }
}

/// Whose decisions are meant.
pub(crate) enum Scope {
    /// By its id.
    Root(String),
    Project(String),
    Machine,
}

impl Archive {
    /// The newest first.
    pub(crate) fn decisions(&self, scope: &Scope, most: usize) -> Result<Vec<Step>, Error> {
        let term = match scope {
            Scope::Root(root) => Term::Root(root),
            Scope::Project(project_id) => Term::Owner(project_id),
            Scope::Machine => Term::Kind(DECISION),
        };
        self.look(|log, index| {
            index
                .seqs(term)?
                .rev()
                .take(most)
                .filter_map(|seq| seq.and_then(|seq| Step::at(log, seq)).transpose())
                .collect()
        })
    }

    /// The session in which an operation ended last: about this source folder, or else anywhere.
    pub(crate) fn busiest(&self, root: Option<&str>) -> Result<Option<String>, Error> {
        self.look(|log, index| {
            let last = index.last(root.map_or(Term::Ending(EVERY_SESSION), Term::Root))?;
            Ok(last.map(|seq| Step::at(log, seq)).transpose()?.flatten().map(|step| step.event.session))
        })
    }

    /// A session's events from its last attach or goto on, in order. Empty if that is more than `most` events back.
    pub(crate) fn since_load(&self, session: &str, most: usize) -> Result<Vec<Event>, Error> {
        self.look(|log, index| {
            let mut events = Vec::new();
            for seq in index.seqs(Term::Session(session))?.rev().take(most) {
                events.extend(Step::at(log, seq?)?.map(|step| step.event));
                if events.last().is_some_and(|event| matches!(event.what, What::Attach { .. } | What::Goto { .. })) {
                    events.reverse();
                    return Ok(events);
                }
            }
            Ok(Vec::new())
        })
    }
}
