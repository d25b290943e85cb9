//! Everything that the ledger holds of one operation or one session.

use std::collections::BTreeSet;

use glassledger_ledger::Snapshot;
use glassledger_schemas::event::{ActResult, Decision, Intent, RunResult, What, Wireframe};
use glassledger_schemas::pack::{Outcome, Pack, RUN_PATH};
use glassledger_schemas::reply::{Diagnosed, TreeNode};
use glassledger_schemas::{Code, Error, Event};
use glassledger_surface::pixels::Image;
use serde::Deserialize;

use super::{Archive, Listed};
use crate::record::evidence::Operation;
use crate::record::failure::Fault;
use crate::record::labels::DECISION;
use crate::record::query::checked_id;
use crate::record::views::{EVERY_SESSION, Term};

/// A session's events that are searched for its last tree.
const SEARCHED: usize = 200;

#[derive(Default)]
pub struct Dossier {
    pub title: String,
    /// Absent while the operation runs.
    pub outcome: Option<Outcome>,
    /// Absent then too, and after an erasure.
    pub diagnosed: Option<Diagnosed>,
    pub url: Option<String>,
    pub intent: Option<Intent>,
    pub result: Option<ActResult>,
    pub run: Option<RunResult>,
    /// The verdict as the gate and the decision log see it.
    pub decision: Option<Decision>,
    /// For an assertion, the action before it.
    pub after: Option<String>,
    /// The addresses of the screenshots before and after, if both are still kept.
    pub images: Option<(String, String)>,
    pub wireframe: Option<Wireframe>,
    pub notes: Vec<(Listed, String)>,
    pub steps: Vec<Listed>,
}

/// An operation as a row in a list.
pub struct Finished {
    pub id: String,
    pub outcome: Outcome,
    pub title: String,
    pub reason: String,
    /// The first error that its work raised after the verdict.
    pub late_error: Option<String>,
    pub session: String,
    pub time: String,
}

#[derive(Default)]
pub struct LastTree {
    /// The event that recorded it.
    pub read: Option<Listed>,
    /// Empty if none is on record.
    pub windows: Vec<TreeNode>,
}

impl Archive {
    pub fn dossier(&self, id: &str) -> Result<Dossier, Error> {
        checked_id(Some(id))?;
        let found = self.look(|log, index| {
            let diagnosed =
                Operation::find(log, index, id)?.map(|operation| operation.diagnose(log, index)).transpose()?;
            let mut dossier = Dossier { diagnosed, ..Dossier::default() };
            for seq in index.steps(id)? {
                log.event(seq)?.into_iter().for_each(|event| dossier.add(Listed::from(&event)));
            }
            if let Some(ActResult { before, after, .. }) = &dossier.result {
                let is_kept =
                    blob(log, before.image.as_deref())?.is_some() && blob(log, after.image.as_deref())?.is_some();
                dossier.images = before.image.clone().zip(after.image.clone()).filter(|_| is_kept);
                dossier.wireframe =
                    blob(log, after.wireframe.as_deref())?.and_then(|json| serde_json::from_slice(&json).ok());
            }
            Ok(dossier)
        })?;
        if found.steps.is_empty() {
            return Err(Error::new(Code::NoEvidence, format!("the ledger holds no operation {id}"))
                .with_remedy("Choose one from the timeline."));
        }
        let intended = found.intent.as_ref().map(|intent| format!("{} {}", intent.action, intent.target));
        let title = found.diagnosed.as_ref().map(|diagnosed| title(&diagnosed.evidence_pack)).or(intended);
        let outcome = found.diagnosed.as_ref().map(|diagnosed| diagnosed.outcome).or(found.outcome);
        Ok(Dossier { title: title.unwrap_or_else(|| id.to_owned()), outcome, ..found })
    }

    /// The operations that ended last, in one session or in any, newest first. In any, erased ones are listed too.
    pub fn latest(&self, session: Option<&str>, limit: usize) -> Result<Vec<Finished>, Error> {
        self.look(|log, index| {
            let endings = index.seqs(Term::Ending(session.unwrap_or(EVERY_SESSION)))?.rev().take(limit);
            let decisions = index.seqs(Term::Kind(DECISION))?.rev().take(if session.is_none() { limit } else { 0 });
            let mut latest = Vec::<Finished>::new();
            for seq in endings.chain(decisions).collect::<Result<BTreeSet<_>, _>>()?.into_iter().rev() {
                let Some(Listed { operation_id: Some(id), session, time, outcome, .. }) =
                    log.event(seq)?.as_ref().map(Listed::from)
                else {
                    continue;
                };
                if latest.len() == limit || latest.iter().any(|listed| listed.id == id) {
                    continue;
                }
                let (outcome, title, reason, late_error) = match (Operation::find(log, index, &id)?, outcome) {
                    (Some(Operation { pack, late_errors, .. }), _) => {
                        (pack.outcome(), title(&pack), reason(&pack), late_errors.first().map(ToString::to_string))
                    }
                    (None, Some(outcome)) => {
                        (outcome, "Evidence removed".into(), "only its signed verdict is here".into(), None)
                    }
                    (None, None) => continue,
                };
                latest.push(Finished { id, outcome, title, reason, late_error, session, time });
            }
            Ok(latest)
        })
    }

    /// The last tree of the session's last page. `None` if the ledger knows no such session.
    pub fn last_tree(&self, session: &str) -> Result<Option<LastTree>, Error> {
        self.look(|log, index| {
            let mut seqs = index.seqs(Term::Session(session))?.rev().take(SEARCHED).peekable();
            let unread = seqs.peek().map(|_| LastTree::default());
            for seq in seqs {
                let Some(event) = log.event(seq?)?.as_ref().map(Listed::from) else { continue };
                let address = match step(&event) {
                    Some(What::Attach { .. } | What::Goto { .. }) => break,
                    Some(What::Observe { tree, .. }) => Some(tree),
                    Some(What::Result(result)) if result.after.tree.is_some() => result.after.tree,
                    _ => continue,
                };
                let windows = blob(log, address.as_deref())?.and_then(|json| serde_json::from_slice(&json).ok());
                return Ok(Some(LastTree { read: Some(event), windows: windows.unwrap_or_default() }));
            }
            Ok(unread)
        })
    }

    /// A kept screenshot, as a PNG.
    pub fn image(&self, address: &str) -> Result<Vec<u8>, Error> {
        let png = self.look(|log, _| blob(log, Some(address)))?.filter(|bytes| bytes.starts_with(b"\x89PNG"));
        png.ok_or_else(|| Error::new(Code::NotFound, "no such image is kept"))
    }

    /// A PNG that marks where two kept screenshots differ.
    pub fn difference(&self, before: &str, after: &str) -> Result<Vec<u8>, Error> {
        let marked = Image::from_png(self.image(before)?).difference(&Image::from_png(self.image(after)?));
        marked
            .map(|image| image.png().to_vec())
            .ok_or_else(|| Error::new(Code::NotFound, "these images cannot be compared"))
    }
}

impl Dossier {
    fn add(&mut self, event: Listed) {
        match step(&event) {
            Some(What::Intent(intent)) => (self.url, self.intent) = (Some(intent.url.clone()), Some(*intent)),
            Some(What::Result(result)) => self.result = self.result.take().or(Some(*result)),
            Some(What::Assert { url, after, .. }) => (self.url, self.after) = (Some(url), after),
            Some(What::Run(run)) => (self.url, self.run) = (Some(run.url.clone()), Some(*run)),
            Some(What::Decision(decision)) if self.decision.is_none() => {
                (self.outcome, self.decision) = (Some(decision.outcome), Some(decision));
            }
            Some(What::Note { text, .. }) => self.notes.push((event.clone(), text)),
            _ => {}
        }
        self.steps.push(event);
    }
}

fn step(event: &Listed) -> Option<What> {
    Some(Event::deserialize(event.body.as_ref()?).ok()?.what)
}

fn title(pack: &Pack) -> String {
    if let Some(name) = recipe_name(pack) {
        return format!("run recipe \"{name}\"");
    }
    let asserted = pack.assertion.as_ref().map(|made| format!("assert {} of {}", made.property, made.selector));
    let acted = || pack.signals.act.as_ref().map(|act| format!("{} {}", act.action, act.selector));
    asserted.or_else(acted).unwrap_or_else(|| pack.operation_id.clone())
}

fn reason(pack: &Pack) -> String {
    let compared = || pack.assertion.as_ref().map(|made| format!("expected {}, actual {}", made.expected, made.actual));
    pack.diagnosis.as_ref().map(|found| found.report.anomaly.clone()).or_else(compared).unwrap_or_default()
}

fn recipe_name(pack: &Pack) -> Option<&str> {
    pack.diagnosis.as_ref()?.report.path.strip_prefix(RUN_PATH)
}

pub(super) fn blob(log: &Snapshot, address: Option<&str>) -> Result<Option<Vec<u8>>, Fault> {
    Ok(address.and_then(|address| address.parse().ok()).map(|address| log.blob(&address)).transpose()?.flatten())
}
