//! Verifying a store.

use std::path::Path;

use super::chain::Chain;
use super::examine::{BATCH, BATCH_BYTES, Examiner, pipeline};
use super::{Checks, Failure, Report, Step, Stop, conclude, fail};
use crate::error::{Error, Result, guarded};
use crate::snapshot::Snapshot;
use crate::store::{self, Folder, Reading};

/// Verifies the ledger in `folder`, beside any running writer: every page of the store, the log in it, the stored
/// tree, and that it extends the head kept outside. An error means that no verdict could be reached.
pub fn verify_store(folder: impl AsRef<Path>, checks: &Checks) -> Result<Report> {
    let folder = Folder::new(folder.as_ref())?;
    let mut chain = None;
    let mut attempt = |reading| {
        let (snapshot, outside) = judged(None, store::open_reader(&folder, reading))?;
        let chain = chain.insert(Chain::new(judged(None, snapshot.key())?, checks, Some(snapshot.size())));
        walk(&snapshot, chain)?;
        let missing_from = outside.as_ref().and_then(|head| (head.size() > snapshot.size()).then(|| snapshot.size()));
        judged(missing_from, guarded(|| snapshot.check(&outside)))
    };
    let mut outcome = attempt(Reading::Checked);
    // A page's checksum cannot say which event suffered, but the chain often can.
    if matches!(&outcome, Err(Stop::Failed(Failure { first_bad_seq: None, .. })))
        && let located @ Err(Stop::Failed(Failure { first_bad_seq: Some(_), .. })) = attempt(Reading::Damaged)
    {
        outcome = located;
    }
    conclude(chain.map(|chain| chain.report()), outcome)
}

/// Damage met while reading a store is a verdict on it; any other error is not.
fn judged<T>(seq: impl Into<Option<u64>>, read: Result<T>) -> Step<T> {
    match read {
        Ok(value) => Ok(value),
        Err(error @ (Error::Damaged(_) | Error::Diverged(_))) => fail(seq, error.to_string()),
        Err(error) => Err(Stop::Unable(error)),
    }
}

fn walk(snapshot: &Snapshot, chain: &mut Chain<'_>) -> Step {
    let (mut events, mut nodes) = (snapshot.stored_events(), snapshot.nodes());
    let read = || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH
            && bytes < BATCH_BYTES
            && let Some(event) = events.next()
        {
            bytes += event.as_ref().ok().and_then(|event| event.body()).map_or(0, str::len);
            batch.push(event);
        }
        Ok(batch)
    };
    let examine = |examiner: &Examiner, event: Result<_>| event.map(|event| examiner.examine(event));
    pipeline(chain, read, examine, |chain, examined| {
        let seq = chain.size();
        for node in chain.event(&judged(seq, examined)?, false)? {
            if judged(seq, nodes.next().transpose())? != Some(node) {
                return fail(seq, format!("the stored tree differs from the events at event {seq}"));
            }
        }
        Ok(())
    })?;

    let mut awaited = chain.awaited_blobs().into_iter();
    let read = || Ok(awaited.by_ref().take(BATCH).collect());
    let examine = |_: &Examiner, address| (address, snapshot.blob(&address).map(|raw| raw.is_some()));
    pipeline(chain, read, examine, |chain, (address, found)| match found {
        Ok(true) => chain.blob(&address),
        Ok(false) => Ok(()),
        Err(error @ Error::Damaged(_)) => chain.spoiled_blob(&address, error.to_string()),
        Err(error) => Err(Stop::Unable(error)),
    })?;

    chain.finish(&judged(None, snapshot.head())?)?;
    if judged(None, snapshot.keys())? != chain.keys() {
        return fail(None, "the store's list of keys differs from the rotations in the log");
    }
    Ok(())
}
