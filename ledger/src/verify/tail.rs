//! Verifying only what a log has gained since a head up to which it verified.

use crate::error::{Result, guarded};
use crate::event::{ERASE, Outline, ROTATE};
use crate::note::SignedHead;
use crate::snapshot::Snapshot;

/// Whether `log` extends `verified`, and each later event has its link, signature, body and blobs. It reads no
/// earlier event but the last.
///
/// False is no verdict: a new key or an erased body also gives it. [`verify_store`](crate::verify_store) then decides.
pub fn verify_tail(log: &Snapshot, verified: &SignedHead) -> bool {
    guarded(|| is_sound(log, verified)).unwrap_or_default()
}

fn is_sound(log: &Snapshot, verified: &SignedHead) -> Result<bool> {
    log.check([verified])?;
    let ((epoch, key), from) = (log.current_key()?, verified.size());
    let (mut tree, last) = (log.frontier(from)?, log.stored_event(from.saturating_sub(1))?);
    // The key that signs now must be the one that signed what was verified.
    if !verified.is_signed_by(&key) {
        return Ok(false);
    }
    let mut prev = last.id();
    for event in log.events(from..) {
        let event = event?;
        let Some(Ok(outline)) = event.body().map(Outline::of) else { return Ok(false) };
        let header = &event.header;
        let is_chained = header.prev == prev && header.log_id == key.log_id && header.key_epoch == epoch;
        if !is_chained || outline.kind == ROTATE || !event.is_signed_by(&key) {
            return Ok(false);
        }
        for address in outline.blobs.iter().filter(|_| outline.kind != ERASE) {
            if log.blob(address)?.is_none() {
                return Ok(false);
            }
        }
        tree.push(event.leaf());
        prev = event.id();
    }
    Ok(tree.root() == log.head()?.root)
}
