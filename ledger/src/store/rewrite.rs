//! Taking bodies and blobs out of a store.
//!
//! redb leaves a removed value's bytes in the file. To be rid of them, everything else is copied to a new file.

use glassledger_migrations::v1::{BLOBS, EVENTS, KEYS, NODES};
use redb::{Key, ReadTransaction, ReadableTable, TableDefinition, Value, WriteTransaction};

use crate::erasure::Erased;
use crate::error::{Error, Result, Stored};
use crate::event::{Digest, SIGNED_BYTES};

pub(crate) fn remove_in_place(transaction: &WriteTransaction, plan: &Erased) -> Result<()> {
    let mut events = transaction.open_table(EVENTS).stored()?;
    for &seq in &plan.seqs {
        let row = events.get(seq).stored()?.map(|row| row.value().to_vec());
        events.insert(seq, signed_part(seq, &row.unwrap_or_default())?).stored()?;
    }
    let mut blobs = transaction.open_table(BLOBS).stored()?;
    plan.blobs.iter().try_for_each(|address| blobs.remove(&address.0).stored().map(drop))
}

/// Fills an empty store. What `plan` lists is never written to it.
pub(crate) fn copy_without(from: &ReadTransaction, to: &WriteTransaction, plan: &Erased) -> Result<()> {
    let mut events = to.open_table(EVENTS).stored()?;
    for row in from.open_table(EVENTS).stored()?.iter().stored()? {
        let (seq, row) = row.stored()?;
        let (seq, row) = (seq.value(), row.value());
        events
            .insert(seq, if plan.seqs.binary_search(&seq).is_ok() { signed_part(seq, row)? } else { row })
            .stored()?;
    }
    copy(from, to, BLOBS, |address| plan.blobs.binary_search(&Digest(**address)).is_err())?;
    copy(from, to, NODES, |_| true)?;
    copy(from, to, KEYS, |_| true)
}

fn copy<K: Key + 'static, V: Value + 'static>(
    from: &ReadTransaction,
    to: &WriteTransaction,
    table: TableDefinition<'_, K, V>,
    keep: impl Fn(&K::SelfType<'_>) -> bool,
) -> Result<()> {
    let mut copied = to.open_table(table).stored()?;
    for row in from.open_table(table).stored()?.iter().stored()? {
        let (key, value) = row.stored()?;
        if keep(&key.value()) {
            copied.insert(key.value(), value.value()).stored()?;
        }
    }
    Ok(())
}

fn signed_part(seq: u64, row: &[u8]) -> Result<&[u8]> {
    row.get(..SIGNED_BYTES).ok_or_else(|| Error::Damaged(format!("event {seq} is missing or malformed")))
}
