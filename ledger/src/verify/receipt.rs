//! Verifying a receipt.

use super::chain::require;
use super::{Checks, Failure, Report, Step, Stop, fail};
use crate::event::{Outline, ROTATE};
use crate::note::{SignedHead, VerifierKey};
use crate::receipt::{Included, Receipt};
use crate::{own, proof};

/// Verifies every signature and proof of a receipt. The report's size is that of the receipt's head.
///
/// It shows that the events are in that log. It cannot show that no other event bears on the same matter.
pub fn verify_receipt(receipt: &Receipt, checks: &Checks) -> Report {
    let failure = check(receipt, checks).err().map(|stop| match stop {
        Stop::Failed(failure) => failure,
        Stop::Unable(error) => Failure { first_bad_seq: None, reason: error.to_string() },
    });
    Report { size: receipt.head.size(), key: Some(receipt.key.clone()), failure, ..Report::default() }
}

fn check(Receipt { key, rotations, events, since, head }: &Receipt, checks: &Checks) -> Step {
    if events.is_empty() && since.is_none() {
        return fail(None, "the receipt holds no event and no earlier head");
    }
    if [rotations, events].iter().any(|list| !list.is_sorted_by(|a, b| a.event.seq() < b.event.seq())) {
        return fail(None, "the receipt's events are out of order");
    }
    let mut keys = vec![key.clone()];
    for (epoch, rotation) in rotations.iter().enumerate() {
        let (seq, body) = (rotation.event.seq(), rotation.event.body().unwrap_or_default());
        let next = admit(rotation, epoch, &keys, head).and_then(|outline| {
            require(outline.kind == ROTATE, "it is listed as a rotation, and is none")?;
            Ok(own::successor(&keys[epoch], seq, body)?)
        });
        keys.push(placed(seq, next)?);
    }
    for included in events {
        let seq = included.event.seq();
        let epoch = rotations.partition_point(|rotation| rotation.event.seq() < seq);
        placed(seq, admit(included, epoch, &keys, head))?;
    }
    if !head.is_signed_by(&keys[rotations.len()]) {
        return fail(None, "the head was not signed by the key in force");
    }
    if checks.key.as_ref().is_some_and(|pin| !keys.contains(pin)) {
        return fail(None, "the log was not signed by the pinned key");
    }
    let is_ours = |earlier: &SignedHead| keys.iter().any(|key| earlier.is_signed_by(key));
    if let Some((earlier, hashes)) = since {
        if !is_ours(earlier) {
            return fail(None, "the receipt's earlier head was not signed by this log's key");
        }
        if !proof::is_consistent(earlier.tree(), head.tree(), hashes) {
            return fail(None, "the head does not extend the receipt's earlier head");
        }
    }
    let mut proven = since.iter().map(|(earlier, _)| earlier).chain([head]);
    match &checks.since {
        Some(given) if !is_ours(given) => fail(None, "the earlier head was not signed by this log's key"),
        Some(given) if !proven.any(|head| head.tree() == given.tree()) => {
            fail(None, "the receipt holds no proof for the earlier head")
        }
        _ => Ok(()),
    }
}

fn admit(
    Included { event, proof }: &Included,
    epoch: usize,
    keys: &[VerifierKey],
    head: &SignedHead,
) -> Result<Outline, String> {
    require(event.header.log_id == keys[epoch].log_id, "it belongs to another log")?;
    require(event.header.key_epoch as usize == epoch, "it names a key that is not in force")?;
    require(event.body_matches(), "its body is not the one that was signed")?;
    require(event.is_signed_by(&keys[epoch]), "its signature is not valid")?;
    require(proof::is_included(&event.leaf(), event.seq(), head.tree(), proof), "its proof does not lead to the head")?;
    Outline::of(event.body().unwrap_or_default())
}

fn placed<T>(seq: u64, outcome: Result<T, String>) -> Step<T> {
    outcome.or_else(|fault| fail(seq, format!("event {seq}: {fault}")))
}
