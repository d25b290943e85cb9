//! The end of the log: what a writer must know to add the next event.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use ed25519_dalek::SigningKey;
use glassledger_migrations::v1::{EVENTS, HEAD, KEYS, NODES};
use redb::WriteTransaction;

use crate::error::{Error, Result, Stored};
use crate::event::{Content, Digest, Event, Header, Position, random};
use crate::note::{SignedHead, VerifierKey};
use crate::snapshot::Snapshot;
use crate::tree::Frontier;

/// Gives the milliseconds since 1970 UTC.
pub(crate) type Clock = Arc<dyn Fn() -> i64 + Send + Sync>;

pub(crate) fn system_clock() -> Clock {
    Arc::new(|| match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_millis() as i64,
        Err(before) => -(before.duration().as_millis() as i64),
    })
}

/// Appending moves a tip before its transaction commits, so after any failure it must be loaded again.
pub(crate) struct Tip {
    key: VerifierKey,
    secret: SigningKey,
    key_epoch: u32,
    prev: Digest,
    tree: Frontier,
    clock: Clock,
}

impl Tip {
    /// The tip of a log that has no event yet. Records its key.
    pub(super) fn first(
        transaction: &WriteTransaction,
        key: VerifierKey,
        secret: SigningKey,
        clock: Clock,
    ) -> Result<Self> {
        let tip = Self { key, secret, key_epoch: 0, prev: Digest([0; 32]), tree: Frontier::default(), clock };
        tip.record_key(transaction).map(|()| tip)
    }

    pub(super) fn load(
        snapshot: &Snapshot,
        secret: impl Fn(&VerifierKey) -> Result<SigningKey>,
        clock: Clock,
    ) -> Result<Self> {
        let (key_epoch, key) = snapshot.current_key()?;
        let (prev, tree) = (snapshot.last_event()?.id(), snapshot.frontier(snapshot.size())?);
        Ok(Self { secret: secret(&key)?, key, key_epoch, prev, tree, clock })
    }

    pub(crate) fn key(&self) -> &VerifierKey {
        &self.key
    }

    pub(crate) fn secret(&self) -> &SigningKey {
        &self.secret
    }

    pub(crate) fn size(&self) -> u64 {
        self.tree.size()
    }

    pub(crate) fn head(&self) -> SignedHead {
        SignedHead::sign(&self.tree, &self.key, &self.secret)
    }

    /// Writes the events and their tree nodes. [`Tip::seal`] must follow in the same transaction.
    pub(crate) fn append(
        &mut self,
        transaction: &WriteTransaction,
        bodies: impl IntoIterator<Item = String>,
    ) -> Result<Vec<Position>> {
        let mut events = transaction.open_table(EVENTS).stored()?;
        let mut nodes = transaction.open_table(NODES).stored()?;
        let mut positions = Vec::new();
        for body in bodies {
            let (seq, content) = (self.tree.size(), Content { salt: random()?, body });
            let header = Header {
                log_id: self.key.log_id,
                seq,
                time_ms: (self.clock)(),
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
            positions.push(Position { seq, id: self.prev });
        }
        Ok(positions)
    }

    /// Appends a rotation under the old key, and puts the new one in force.
    pub(crate) fn rotate(
        &mut self,
        transaction: &WriteTransaction,
        body: String,
        key: VerifierKey,
        secret: SigningKey,
    ) -> Result<Position> {
        let position = self.append(transaction, [body])?.pop().ok_or(Error::Closed)?;
        (self.key, self.secret, self.key_epoch) = (key, secret, self.key_epoch + 1);
        self.record_key(transaction).map(|()| position)
    }

    /// Writes the head that covers every event.
    pub(crate) fn seal(&self, transaction: &WriteTransaction) -> Result<SignedHead> {
        let head = self.head();
        transaction.open_table(HEAD).stored()?.insert((), head.to_string().as_str()).stored()?;
        Ok(head)
    }

    fn record_key(&self, transaction: &WriteTransaction) -> Result<()> {
        transaction.open_table(KEYS).stored()?.insert(self.key_epoch, self.key.to_string().as_str()).stored().map(drop)
    }
}
