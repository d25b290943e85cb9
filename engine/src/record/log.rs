//! The log under a journal: this machine's own, or a copy of someone else's.

use glassledger_ledger::{Error, Ledger, Replica, Snapshot};

pub(super) enum Log {
    Own(Ledger),
    Foreign(Replica),
}

impl Log {
    pub(super) fn snapshot(&self) -> Result<Snapshot, Error> {
        match self {
            Self::Own(ledger) => ledger.snapshot(),
            Self::Foreign(replica) => replica.snapshot(),
        }
    }

    pub(super) fn writer(&self) -> Result<&Ledger, Error> {
        match self {
            Self::Own(ledger) => Ok(ledger),
            Self::Foreign(_) => Err(Error::Invalid("a ledger from a file can only be read".into())),
        }
    }
}
