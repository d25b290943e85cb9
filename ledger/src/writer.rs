//! The one thread that writes. It commits whatever is queued, so a lone append never waits and a crowd shares a sync.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, PoisonError, RwLock};

use glassledger_migrations::v1::BLOBS;
use redb::{Database, ReadableDatabase, ReadableTable};
use tokio::sync::{oneshot, watch};

use crate::blob;
use crate::error::{Error, Result, Stored, contain_panics, guarded};
use crate::event::{Digest, Draft, Receipt};
use crate::note::SignedHead;
use crate::snapshot::Snapshot;
use crate::store::{self, Folder, Lock, Tip};

/// Bounds how long the first append of a group waits for the others to be signed.
const MAX_GROUP: usize = 1024;

pub(crate) type Reply = oneshot::Sender<Result<Vec<Receipt>>>;

pub(crate) struct Request {
    pub(crate) drafts: Vec<Draft>,
    pub(crate) reply: Reply,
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
    pub(crate) fn open(folder: Folder) -> Result<(Self, Arc<Shared>, watch::Receiver<u64>)> {
        let lock = folder.elect()?;
        let (database, tip) = store::open_writer(&folder, None)?;
        let (shared, head) = (Arc::new(Shared(RwLock::new(Ok(database)))), tip.head());
        let (size, sizes) = watch::channel(head.size());
        let store_identity = folder.store_identity();
        let writer = Self { folder, shared: shared.clone(), tip: Some(tip), head, store_identity, size, _lock: lock };
        Ok((writer, shared, sizes))
    }

    /// Serves requests until the queue is closed and empty.
    pub(crate) fn run(mut self, queue: &Receiver<Request>) {
        while let Ok(first) = queue.recv() {
            self.serve(std::iter::once(first).chain(queue.try_iter()).take(MAX_GROUP));
        }
        self.shared.replace(|| Err(Error::Closed));
    }

    fn serve(&mut self, requests: impl Iterator<Item = Request>) {
        let (mut bodies, mut blobs, mut waiting) = (Vec::new(), Vec::new(), Vec::new());
        for Request { drafts, reply } in requests {
            match drafts.iter().map(Draft::admit).collect::<Result<Vec<_>>>() {
                Ok(attached) => {
                    waiting.push((drafts.len(), reply));
                    blobs.extend(attached.into_iter().flatten());
                    bodies.extend(drafts.into_iter().map(|draft| draft.body));
                }
                Err(error) => drop(reply.send(Err(error))),
            }
        }
        let mut outcome =
            if bodies.is_empty() { Ok(Vec::new()) } else { self.commit(bodies, &blobs) }.map(Vec::into_iter);
        for (count, reply) in waiting {
            let receipts = outcome.as_mut().map(|receipts| receipts.take(count).collect());
            // A caller that stopped waiting still has its events recorded.
            let _ = reply.send(receipts.map_err(|error| error.duplicate()));
        }
    }

    fn commit(&mut self, bodies: Vec<String>, blobs: &[(Digest, Arc<[u8]>)]) -> Result<Vec<Receipt>> {
        // A store that was deleted or swapped under the writer would swallow events that nobody can read again.
        if self.tip.is_none() || self.folder.store_identity() != self.store_identity {
            self.reopen();
        }
        let committed = self.shared.with(|database| {
            let tip = self.tip.as_mut().ok_or(Error::Closed)?;
            let transaction = store::begin(database)?;
            if !blobs.is_empty() {
                let mut table = transaction.open_table(BLOBS).stored()?;
                for (address, raw) in blobs {
                    if table.get(&address.0).stored()?.is_none() {
                        table.insert(&address.0, blob::pack(raw).as_slice()).stored()?;
                    }
                }
            }
            let appended = tip.append(&transaction, bodies)?;
            transaction.commit().stored()?;
            Ok(appended)
        });
        match committed {
            Ok((receipts, head)) => {
                let written = self.folder.write_head(&head);
                self.advance(head);
                written.map(|_| receipts)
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

    fn reopen(&mut self) {
        self.tip = None;
        self.shared.replace(|| {
            let (database, tip) = store::open_writer(&self.folder, Some(&self.head))?;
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
