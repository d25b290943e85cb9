//! A signed, hash-chained event log on redb.
