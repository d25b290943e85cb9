//! The registry of projects, as its events leave it.

use std::collections::BTreeSet;

use glassledger_schemas::Error;
use glassledger_schemas::event::What;
use glassledger_schemas::reply::Project;

use super::{Archive, Listed, Step};
use crate::record::labels::{PROJECT_REMOVED, PROJECT_SET};
use crate::record::views::Term;

impl Archive {
    /// In the order in which they were registered.
    pub fn projects(&self) -> Result<Vec<Project>, Error> {
        self.look(|log, index| {
            let seqs = index.seqs(Term::Kind(PROJECT_SET))?.chain(index.seqs(Term::Kind(PROJECT_REMOVED))?);
            let mut projects = Vec::<Project>::new();
            for seq in seqs.collect::<Result<BTreeSet<_>, _>>()? {
                let Some(Step { event, .. }) = Step::at(log, seq)? else { continue };
                let known = projects.iter().position(|project| Some(&project.project_id) == event.project_id.as_ref());
                match (event.what, known) {
                    (What::ProjectSet { entry }, Some(place)) => projects[place] = *entry,
                    (What::ProjectSet { entry }, None) => projects.push(*entry),
                    (_, Some(place)) => drop(projects.remove(place)),
                    (_, None) => {}
                }
            }
            Ok(projects)
        })
    }

    /// A project's newest decision.
    pub fn last_verdict(&self, project_id: &str) -> Result<Option<Listed>, Error> {
        self.look(|log, index| {
            let event = index.last(Term::Owner(project_id))?.map(|seq| log.event(seq)).transpose()?.flatten();
            Ok(event.as_ref().map(Listed::from))
        })
    }
}
