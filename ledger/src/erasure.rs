//! What to erase, and what was.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::event::{Digest, Outline, Position, RESERVED};
use crate::own::Details;
use crate::snapshot::Snapshot;

/// Bodies and blobs to remove. Headers and signatures stay, so the chain and every proof still hold.
#[derive(Debug, Clone, Default)]
pub struct Erasure {
    seqs: BTreeSet<u64>,
    blobs: BTreeSet<Digest>,
    spare_from: Option<u64>,
    pub(crate) in_place: bool,
    pub(crate) details: Details,
}

/// What an erasure removed. Whatever was gone already is not listed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Erased {
    /// The events that lost their bodies.
    pub seqs: Vec<u64>,
    /// The blobs that are gone, for every event that listed them.
    pub blobs: Vec<Digest>,
    /// The `log.erase` events that record it.
    pub records: Vec<Position>,
}

impl Erasure {
    /// An erasure of nothing yet, to be recorded with `details`.
    pub fn new(details: Details) -> Self {
        Self { details, ..Self::default() }
    }

    /// Removes the bodies of these events, but not the blobs that they list.
    #[must_use]
    pub fn events(mut self, seqs: impl IntoIterator<Item = u64>) -> Self {
        self.seqs.extend(seqs);
        self
    }

    /// Removes these blobs.
    #[must_use]
    pub fn blobs(mut self, addresses: impl IntoIterator<Item = Digest>) -> Self {
        self.blobs.extend(addresses);
        self
    }

    /// Keeps any of the blobs that an event at or after `seq` lists, such as one appended since they were chosen.
    #[must_use]
    pub fn sparing_blobs_from(self, seq: u64) -> Self {
        Self { spare_from: Some(seq), ..self }
    }

    /// Frees the space for reuse without rewriting the store. That is quick, but the bytes may linger in the file.
    #[must_use]
    pub fn in_place(self, in_place: bool) -> Self {
        Self { in_place, ..self }
    }

    /// What there is to remove from `log`.
    pub(crate) fn plan(&self, log: &Snapshot) -> Result<Erased> {
        let mut plan = Erased::default();
        for &seq in &self.seqs {
            let event = log.event(seq)?.ok_or_else(|| Error::Invalid(format!("there is no event {seq}")))?;
            match event.body().map(Outline::of) {
                Some(Ok(Outline { kind, .. })) if kind.starts_with(RESERVED) => {
                    return Err(Error::Invalid(format!("event {seq} is a {kind}, which cannot be erased")));
                }
                Some(_) => plan.seqs.push(seq),
                None => {}
            }
        }
        let mut blobs = self.blobs.clone();
        for event in log.events(self.spare_from.unwrap_or(log.size())..) {
            event?.blobs().iter().for_each(|address| _ = blobs.remove(address));
        }
        for address in blobs {
            plan.blobs.extend(log.has_blob(&address)?.then_some(address));
        }
        Ok(plan)
    }
}
