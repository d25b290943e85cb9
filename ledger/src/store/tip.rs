//! The end of the log: what a writer must know to add the next event.

use std::time::{SystemTime, UNIX_EPOCH};

use ed25519_dalek::SigningKey;
use glassledger_migrations::v1::{EVENTS, HEAD, KEYS, NODES};
use redb::WriteTransaction;

use crate::error::{Result, Stored};
use crate::event::{Content, Digest, Event, Header, Receipt, random};
use crate::note::{SignedHead, VerifierKey};
use crate::snapshot::Snapshot;
use crate::tree::Frontier;

/// Appending moves a tip before its transaction commits, so after any failure it must be loaded again.
pub(crate) struct Tip {
    key: VerifierKey,
    secret: SigningKey,
    key_epoch: u32,
    prev: Digest,
    tree: Frontier,
}

impl Tip {
    /// The tip of a log that has no event yet. Records its key.
    pub(super) fn first(transaction: &WriteTransaction, key: VerifierKey, secret: SigningKey) -> Result<Self> {
        transaction.open_table(KEYS).stored()?.insert(0, key.to_string().as_str()).stored()?;
        Ok(Self { key, secret, key_epoch: 0, prev: Digest([0; 32]), tree: Frontier::default() })
    }

    pub(super) fn load(snapshot: &Snapshot, secret: impl Fn(&VerifierKey) -> Result<SigningKey>) -> Result<Self> {
        let (key_epoch, key) = snapshot.current_key()?;
        let (prev, tree) = (snapshot.last_event()?.id(), snapshot.frontier(snapshot.size())?);
        Ok(Self { secret: secret(&key)?, key, key_epoch, prev, tree })
    }

    pub(crate) fn head(&self) -> SignedHead {
        SignedHead::sign(&self.tree, &self.key, &self.secret)
    }

    /// Writes the events, their tree nodes and the head that covers them.
    pub(crate) fn append(
        &mut self,
        transaction: &WriteTransaction,
        bodies: impl IntoIterator<Item = String>,
    ) -> Result<(Vec<Receipt>, SignedHead)> {
        let mut events = transaction.open_table(EVENTS).stored()?;
        let mut nodes = transaction.open_table(NODES).stored()?;
        let mut receipts = Vec::new();
        for body in bodies {
            let (seq, content) = (self.tree.size(), Content { salt: random()?, body });
            let header = Header {
                log_id: self.key.log_id,
                seq,
                time_ms: now_ms(),
                key_epoch: self.key_epoch,
                prev: self.prev,
                commit: content.commit(),
            };
            let event = Event::sign(header, content, &self.secret);
            events.insert(seq, event.to_row().as_slice()).stored()?;
            for (number, hash) in self.tree.push(event.leaf()) {
                nodes.insert(number, &hash).stored()?;
            }
            self.prev = event.id();
            receipts.push(Receipt { seq, id: self.prev });
        }
        let head = self.head();
        transaction.open_table(HEAD).stored()?.insert((), head.to_string().as_str()).stored()?;
        Ok((receipts, head))
    }
}

fn now_ms() -> i64 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_millis() as i64,
        Err(before) => -(before.duration().as_millis() as i64),
    }
}
