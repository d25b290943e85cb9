//! Numbered store layouts of the Glassledger ledger.
//!
//! A layout is the set of redb tables in `ledger.redb` and the encoding of their values. It can change between
//! releases, unlike the signed bytes inside it. Every layout keeps its number in the same place, so any release can
//! tell that a store is too new for it before touching anything.

use redb::{ReadTransaction, ReadableTable, TableDefinition, TableError, WriteTransaction};

pub mod v1;

/// The layout that this release writes.
pub const CURRENT: u32 = 1;

/// One row holding the layout's number. No layout may change this table.
const LAYOUT: TableDefinition<(), u32> = TableDefinition::new("layout");

/// Why a store's layout cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A later release wrote the store.
    #[error("the store has layout {0}, and this release reads up to layout {CURRENT}")]
    Newer(u32),
    /// The file is a redb database, but not a ledger.
    #[error("the store names no layout")]
    Unmarked,
    /// The store could not be read or written.
    #[error(transparent)]
    Storage(#[from] redb::Error),
}

/// Gives an empty database the current layout.
pub fn initialise(transaction: &WriteTransaction) -> Result<(), redb::Error> {
    transaction.open_table(LAYOUT)?.insert((), CURRENT)?;
    v1::create(transaction)
}

/// Returns the number of the store's layout, if this release can read it.
pub fn check(transaction: &ReadTransaction) -> Result<u32, Error> {
    let table = match transaction.open_table(LAYOUT) {
        Ok(table) => table,
        Err(TableError::Storage(error)) => return Err(Error::Storage(error.into())),
        Err(_) => return Err(Error::Unmarked),
    };
    match table.get(()).map_err(redb::Error::from)?.map(|number| number.value()) {
        None | Some(0) => Err(Error::Unmarked),
        Some(number) if number > CURRENT => Err(Error::Newer(number)),
        Some(number) => Ok(number),
    }
}
