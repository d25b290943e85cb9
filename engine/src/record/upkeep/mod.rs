//! Looking after the ledger: its key, what it must forget, and its projections.

mod erase;
mod files;
mod retention;
mod search;

use std::sync::{MutexGuard, PoisonError};

use glassledger_ledger::{Details, Erasure, Position};
use glassledger_schemas::command::Upkeep;
use glassledger_schemas::event::Actor;
use glassledger_schemas::limits::NAME_UNITS;
use glassledger_schemas::reply::{Projections, Rebuilt, Rotated};
use glassledger_schemas::{Code, Error, LedgerRef, Reply};
use serde_json::json;

use self::files::Artifact;
use super::Inner;
use super::failure::{Fault, ledger_error};

/// Artifacts that one erasure event names.
const ARTIFACTS_PER_EVENT: usize = 1000;

pub(super) fn run(inner: &Inner, command: &Upkeep, actor: &Actor) -> Result<Reply, Error> {
    let _alone = alone(inner);
    match command {
        Upkeep::RotateKey { reason } => {
            let details = details(actor, reason.as_deref())?;
            let rotation = inner.ledger.writer().and_then(|ledger| ledger.rotate_key(details).wait());
            let (position, key) = rotation.map_err(|error| ledger_error(&inner.home, &error))?;
            inner.catch_up()?;
            Ok(Reply::Rotated(Rotated { key: key.to_string(), ledger: place(position) }))
        }
        Upkeep::Erase { target, reason, dry_run } => {
            erase::erase(inner, target, actor, reason.as_deref(), *dry_run).map(Reply::Erased)
        }
        Upkeep::Retain { policy, dry_run } => retention::retain(inner, *policy, actor, *dry_run).map(Reply::Retained),
        Upkeep::Rebuild {} => inner.with_views(|views| {
            let (size, decisions) = views.rebuild(&inner.ledger)?;
            Ok(Reply::Rebuilt(Rebuilt { size, decisions }))
        }),
        Upkeep::CheckProjections {} => compare(inner).map(Reply::Projections),
        _ => Err(Error::new(Code::BadParams, "this version does not know that operation")),
    }
}

/// Applies the retention that is in force, if anything is due under it.
pub(super) fn tend(inner: &Inner) -> Result<(), Error> {
    let _alone = alone(inner);
    retention::apply_standing(inner)
}

/// Compares the projections with a replay.
pub(super) fn check(inner: &Inner) -> Result<Projections, Error> {
    let _alone = alone(inner);
    compare(inner)
}

fn compare(inner: &Inner) -> Result<Projections, Error> {
    let (sample, log) = inner.with_views(|views| Ok((views.sample()?, inner.ledger.snapshot()?)))?;
    sample.check(&log).map_err(|fault| fault.into_error(&inner.home))
}

/// An erasure replaces the store, which would break the long reads of any other upkeep.
fn alone(inner: &Inner) -> MutexGuard<'_, ()> {
    inner.upkeep.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What one of the ledger's own events says of who asked, and why.
pub(super) fn details(actor: &Actor, reason: Option<&str>) -> Result<Details, Error> {
    if reason.is_some_and(|reason| reason.encode_utf16().count() > NAME_UNITS) {
        return Err(Error::new(Code::BadParams, format!("the reason is longer than {NAME_UNITS} characters")));
    }
    Ok([("actor".to_owned(), json!(actor))]
        .into_iter()
        .chain(reason.map(|it| ("reason".to_owned(), it.into())))
        .collect())
}

fn place(position: Position) -> LedgerRef {
    LedgerRef { seq: position.seq(), id: position.id().to_string() }
}

/// Records the erasure that `build` makes of `details`, with the hashes of `artifacts`, and only then deletes those.
fn carry_out(
    inner: &Inner,
    details: &Details,
    artifacts: &[Artifact],
    build: impl FnOnce(Erasure) -> Erasure,
) -> Result<Option<LedgerRef>, Fault> {
    let naming = |artifacts: &[Artifact]| {
        let mut details = details.clone();
        if !artifacts.is_empty() {
            details.insert("artifacts".into(), artifacts.iter().map(Artifact::digest).collect::<Result<_, _>>()?);
        }
        Ok::<_, Fault>(Erasure::new(details))
    };
    let mut batches = artifacts.chunks(ARTIFACTS_PER_EVENT);
    let erased = inner.ledger.writer()?.erase(build(naming(batches.next().unwrap_or_default())?)).wait()?;
    for batch in batches {
        inner.ledger.writer()?.erase(naming(batch)?.in_place(true)).wait()?;
    }
    artifacts.iter().try_for_each(Artifact::delete)?;
    Ok(erased.records.first().copied().map(place))
}
