//! Narrowing a search of the log with what an index knows.

use glassledger_ledger::{self as ledger, Event, Snapshot};

/// The events that are worth reading. The default is all of them.
#[derive(Debug, Default)]
pub struct Shortlist {
    seqs: Vec<u64>,
    covered: u64,
}

impl Shortlist {
    /// Of the first `covered` events only `seqs`, which are in order, and then every later one.
    pub fn new(seqs: Vec<u64>, covered: u64) -> Self {
        Self { seqs, covered }
    }

    /// Those from seq `from` on, in order.
    pub fn events(self, log: &Snapshot, from: u64) -> impl DoubleEndedIterator<Item = Result<Event, ledger::Error>> {
        let listed = self.seqs.into_iter().filter(move |seq| (from..self.covered).contains(seq));
        listed.filter_map(|seq| log.event(seq).transpose()).chain(log.events(from.max(self.covered)..))
    }
}
