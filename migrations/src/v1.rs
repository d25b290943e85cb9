//! Layout 1. Integers inside values are big-endian.

use redb::{TableDefinition, WriteTransaction};

/// Seq to `header[117] | signature[64] | salt[32] | body`. An erased event ends after its signature.
pub const EVENTS: TableDefinition<u64, &[u8]> = TableDefinition::new("events");

/// The root of every complete subtree, leaves included, numbered in the order in which appends complete them.
pub const NODES: TableDefinition<u64, &[u8; 32]> = TableDefinition::new("nodes");

/// BLAKE3 of a blob's raw bytes to `codec u8 | raw length u32 | data`.
pub const BLOBS: TableDefinition<&[u8; 32], &[u8]> = TableDefinition::new("blobs");

/// Key epoch to its verifier key. Secret keys never enter the store.
pub const KEYS: TableDefinition<u32, &str> = TableDefinition::new("keys");

/// One row: the signed head that covers every event, so that a reader needs no secret key to export.
pub const HEAD: TableDefinition<(), &str> = TableDefinition::new("head");

/// The codec byte of a blob that is kept as it is.
pub const CODEC_RAW: u8 = 0;

/// The codec byte of a blob that is kept as one LZ4 block.
pub const CODEC_LZ4: u8 = 1;

pub(crate) fn create(transaction: &WriteTransaction) -> Result<(), redb::Error> {
    transaction.open_table(EVENTS)?;
    transaction.open_table(NODES)?;
    transaction.open_table(BLOBS)?;
    transaction.open_table(KEYS)?;
    transaction.open_table(HEAD)?;
    Ok(())
}
