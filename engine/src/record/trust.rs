//! Verifying the ledger for the gate: in full once, and from then on only what is new.
//!
//! The head up to which it verified is kept across a restart only if no file has changed while no daemon ran.

use std::fs;
use std::path::Path;
use std::sync::PoisonError;

use glassledger_ledger::{self as ledger, Checks, Claim, SignedHead, Snapshot};
use glassledger_schemas::reply::ProjectionState;
use glassledger_schemas::{Code, Error};
use serde::{Deserialize, Serialize};

use super::failure::ledger_error;
use super::{Inner, upkeep, views};
use crate::stamp::{Stamp, stamp_of};

const FILE: &str = "verified.json";

#[derive(Serialize, Deserialize)]
struct Memo {
    head: String,
    files: Vec<Option<Stamp>>,
}

fn stamps(folder: &Path) -> Vec<Option<Stamp>> {
    let names = views::files(folder).into_iter().chain(["ledger.redb".to_owned()]);
    names.map(|name| stamp_of(&folder.join(name))).collect()
}

/// Call it before anything is opened.
pub(super) fn recall(folder: &Path) -> Option<SignedHead> {
    let memo: Memo = serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()?;
    memo.head.parse().ok().filter(|_| memo.files == stamps(folder))
}

/// Call it after everything is closed. A failure only costs the next gate a full verification.
pub(super) fn remember(folder: &Path, head: &SignedHead) {
    let memo = Memo { head: head.to_string(), files: stamps(folder) };
    let _ = fs::write(folder.join(FILE), serde_json::to_vec(&memo).unwrap_or_default());
}

/// An error with the code `Ledger` unless the ledger verifies, and the events at `relied_on` are in it.
pub(super) fn verify(inner: &Inner, relied_on: Vec<u64>) -> Result<(), Error> {
    let coded = |error| ledger_error(&inner.home, &error);
    let mut verified = inner.verified.lock().unwrap_or_else(PoisonError::into_inner);
    if inner.with_views(|views| Ok(views.take_touched()))? {
        *verified = None;
    }
    let (log, earlier) = (inner.ledger.snapshot().map_err(coded)?, verified.take());
    let head = log.head().map_err(coded)?;
    if !(earlier.as_ref().is_some_and(|earlier| ledger::verify_tail(&log, earlier)) && includes(&log, relied_on)) {
        let checks = Checks::new().key(log.key().map_err(coded)?).since(head.clone());
        drop(log);
        if let Some(failure) = ledger::verify_store(inner.home.path(), &checks).map_err(coded)?.failure {
            return Err(coded(ledger::Error::Damaged(failure.reason)));
        }
        let projections = upkeep::check(inner)?;
        if projections.state == ProjectionState::Differs {
            let error = Error::new(Code::Ledger, projections.reason.unwrap_or_default());
            return Err(error.with_remedy(projections.remedy.unwrap_or_default()));
        }
    }
    *verified = Some(head);
    Ok(())
}

fn includes(log: &Snapshot, seqs: Vec<u64>) -> bool {
    seqs.is_empty() || log.prove(&Claim::events(seqs)).is_ok_and(|it| ledger::verify_receipt(&it, &Checks::new()).ok())
}
