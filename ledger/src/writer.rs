//! The one thread that writes. It commits whatever is queued, so a lone append never waits and a crowd shares a sync.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, PoisonError, RwLock};

use ed25519_dalek::SigningKey;
use glassledger_migrations::v1::BLOBS;
use redb::{Database, ReadableDatabase, ReadableTable, WriteTransaction};
use tokio::sync::{oneshot, watch};

use crate::blob;
use crate::erasure::{Erased, Erasure};
use crate::error::{Error, Result, Stored, contain_panics, guarded};
use crate::event::{Digest, Draft, Position, random};
use crate::note::{SignedHead, VerifierKey};
use crate::own::{self, Details};
use crate::snapshot::Snapshot;
use crate::store::{self, Clock, Folder, Lock, Tip, rewrite};

/// Bounds how long the first append of a group waits for the others to be signed.
const MAX_GROUP: usize = 1024;

pub(crate) type Reply<T> = oneshot::Sender<Result<T>>;

pub(crate) enum Request {
    Append(Vec<Draft>, Reply<Vec<Position>>),
    Rotate(Details, Reply<(Position, VerifierKey)>),
    Erase(Erasure, Reply<Erased>),
    /// Try the disk again, if the store could not be opened after a failed write.
    Reopen(Reply<()>),
}

/// The open store, or why there is none. Only the writer replaces it.
pub(crate) struct Shared(RwLock<Result<Database>>);

impl Shared {
    pub(crate) fn snapshot(&self) -> Result<Snapshot> {
        self.with(|database| Snapshot::of(database.begin_read().stored()?))
    }

    fn with<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        let database = self.0.read().unwrap_or_else(PoisonError::into_inner);
        guarded(|| work(database.as_ref().map_err(Error::duplicate)?))
    }

    /// Closes the store, then puts `next` in its place. Readers wait for both.
    fn replace(&self, next: impl FnOnce() -> Result<Database>) {
        let mut database = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let closing = std::mem::replace(&mut *database, Err(Error::Closed));
        contain_panics(|| drop(closing));
        *database = next();
    }
}

pub(crate) struct Writer {
    folder: Folder,
    clock: Clock,
    shared: Arc<Shared>,
    /// Absent while the store cannot be opened.
    tip: Option<Tip>,
    /// The newest durable head. A reopened store must extend it, whatever happened to the files meanwhile.
    head: SignedHead,
    store_identity: Option<(u64, u64)>,
    size: watch::Sender<u64>,
    _lock: Lock,
}

impl Writer {
    pub(crate) fn open(folder: Folder, clock: Clock) -> Result<(Self, Arc<Shared>, watch::Receiver<u64>)> {
        let lock = folder.elect()?;
        let (database, tip) = store::open_writer(&folder, None, &clock)?;
        let (shared, head) = (Arc::new(Shared(RwLock::new(Ok(database)))), tip.head());
        let (size, sizes) = watch::channel(head.size());
        let (store_identity, tip) = (folder.store_identity(), Some(tip));
        Ok((
            Self { folder, clock, shared: shared.clone(), tip, head, store_identity, size, _lock: lock },
            shared,
            sizes,
        ))
    }

    /// Serves requests until the queue is closed and empty. A caller that stopped waiting is still served.
    pub(crate) fn run(mut self, queue: &Receiver<Request>) {
        while let Ok(first) = queue.recv() {
            let mut group = Vec::new();
            for request in std::iter::once(first).chain(queue.try_iter()).take(MAX_GROUP) {
                if !matches!(request, Request::Append(..)) {
                    self.append(std::mem::take(&mut group));
                }
                match request {
                    Request::Append(drafts, reply) => group.push((drafts, reply)),
                    Request::Rotate(details, reply) => drop(reply.send(self.rotate(&details))),
                    Request::Erase(erasure, reply) => drop(reply.send(self.erase(&erasure))),
                    Request::Reopen(reply) => {
                        self.ensure_open();
                        let _ = reply.send(Ok(()));
                    }
                }
            }
            self.append(group);
        }
        self.shared.replace(|| Err(Error::Closed));
    }

    fn append(&mut self, group: Vec<(Vec<Draft>, Reply<Vec<Position>>)>) {
        let (mut bodies, mut blobs, mut waiting) = (Vec::new(), Vec::new(), Vec::new());
        for (drafts, reply) in group {
            match drafts.iter().map(Draft::admit).collect::<Result<Vec<_>>>() {
                Ok(attached) => {
                    waiting.push((drafts.len(), reply));
                    blobs.extend(attached.into_iter().flatten());
                    bodies.extend(drafts.into_iter().map(|draft| draft.body));
                }
                Err(error) => drop(reply.send(Err(error))),
            }
        }
        let committed = if bodies.is_empty() {
            Ok(Vec::new())
        } else {
            self.commit(|transaction, tip| {
                store_blobs(transaction, &blobs)?;
                tip.append(transaction, bodies)
            })
        };
        let mut outcome = committed.map(Vec::into_iter);
        for (count, reply) in waiting {
            let positions = outcome.as_mut().map(|positions| positions.take(count).collect());
            let _ = reply.send(positions.map_err(|error| error.duplicate()));
        }
    }

    /// The key file holds both secrets while the event is committed, so either outcome of a crash can go on.
    fn rotate(&mut self, details: &Details) -> Result<(Position, VerifierKey)> {
        let (secret, folder) = (SigningKey::from_bytes(&random()?), self.folder.clone());
        let rotated = self.commit(|transaction, tip| {
            let (body, key) = own::rotation(tip.key(), tip.size(), &secret, details)?;
            folder.replace_keys(&[tip.secret().clone(), secret.clone()])?;
            Ok((tip.rotate(transaction, body, key.clone(), secret.clone())?, key))
        })?;
        self.folder.replace_keys(&[secret])?;
        Ok(rotated)
    }

    fn erase(&mut self, erasure: &Erasure) -> Result<Erased> {
        self.ensure_open();
        let plan = erasure.plan(&self.shared.snapshot()?)?;
        let bodies = own::erasures(&plan.seqs, &plan.blobs, &erasure.details)?;
        let records = if erasure.in_place {
            self.commit(|transaction, tip| {
                rewrite::remove_in_place(transaction, &plan)?;
                tip.append(transaction, bodies)
            })
        } else {
            self.rewrite(&plan, bodies)
        }?;
        Ok(Erased { records, ..plan })
    }

    /// The new file holds the erasure and its record, so the rename makes both happen at once.
    fn rewrite(&mut self, plan: &Erased, bodies: Vec<String>) -> Result<Vec<Position>> {
        let staged = self.shared.with(|database| {
            let (old, tip) = (database.begin_read().stored()?, self.tip.as_mut().ok_or(Error::Closed)?);
            store::stage(&self.folder, |transaction| {
                rewrite::copy_without(&old, transaction, plan)?;
                let records = tip.append(transaction, bodies)?;
                tip.seal(transaction).map(|_| records)
            })
        });
        let published = staged.and_then(|records| {
            let _gate = self.folder.gate()?;
            self.folder.publish_store().map(|()| records)
        });
        if published.is_err() {
            self.folder.discard_staged_store();
        }
        self.reopen();
        self.shared.with(|_| published)
    }

    /// Runs `work` in one durable transaction, then moves the head outside the store.
    fn commit<T>(&mut self, work: impl FnOnce(&WriteTransaction, &mut Tip) -> Result<T>) -> Result<T> {
        self.ensure_open();
        let committed = self.shared.with(|database| {
            let tip = self.tip.as_mut().ok_or(Error::Closed)?;
            let transaction = store::begin(database)?;
            let done = work(&transaction, tip)?;
            let head = tip.seal(&transaction)?;
            transaction.commit().stored()?;
            Ok((done, head))
        });
        match committed {
            Ok((done, head)) => {
                let written = self.folder.write_head(&head);
                self.advance(head);
                written.map(|_| done)
            }
            Err(error) => {
                // After one I/O error redb fails every call, reads too, until the file is opened again.
                if self.tip.is_some() {
                    self.reopen();
                }
                Err(error)
            }
        }
    }

    /// A store that was deleted or swapped under the writer would swallow events that nobody can read again.
    fn ensure_open(&mut self) {
        if self.tip.is_none() || self.folder.store_identity() != self.store_identity {
            self.reopen();
        }
    }

    fn reopen(&mut self) {
        self.tip = None;
        self.shared.replace(|| {
            let (database, tip) = store::open_writer(&self.folder, Some(&self.head), &self.clock)?;
            self.tip = Some(tip);
            Ok(database)
        });
        if let Some(tip) = &self.tip {
            self.store_identity = self.folder.store_identity();
            self.advance(tip.head());
        }
    }

    fn advance(&mut self, head: SignedHead) {
        self.size.send_replace(head.size());
        self.head = head;
    }
}

fn store_blobs(transaction: &WriteTransaction, blobs: &[(Digest, Arc<[u8]>)]) -> Result<()> {
    if blobs.is_empty() {
        return Ok(());
    }
    let mut table = transaction.open_table(BLOBS).stored()?;
    for (address, raw) in blobs {
        if table.get(&address.0).stored()?.is_none() {
            table.insert(&address.0, blob::pack(raw).as_slice()).stored()?;
        }
    }
    Ok(())
}
