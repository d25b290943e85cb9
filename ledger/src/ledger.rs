//! The handle through which a process appends.

use std::fmt;
use std::path::Path;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, JoinHandle, Thread};

use tokio::sync::{oneshot, watch};

use crate::erasure::{Erased, Erasure};
use crate::error::{Error, Result};
use crate::event::{Draft, Position};
use crate::note::VerifierKey;
use crate::own::Details;
use crate::snapshot::Snapshot;
use crate::store::{Clock, Folder, system_clock};
use crate::writer::{Reply, Request, Shared, Writer};

/// The one writer of a ledger folder. Share it between threads and tasks; it needs no particular async runtime.
pub struct Ledger {
    shared: Arc<Shared>,
    size: watch::Receiver<u64>,
    queue: Mutex<Option<mpsc::Sender<Request>>>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Ledger {
    /// Opens the ledger in `folder`, or creates one if the folder has no store, no key and no head.
    ///
    /// Fails with [`Error::Locked`] while another writer has the folder. A store that is damaged, rolled back, too
    /// new or without its key is refused, and no file of the ledger is changed.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::start(Folder::new(folder.as_ref())?, system_clock())
    }

    /// As [`Ledger::open`], with event times from `clock`, in milliseconds since 1970 UTC.
    pub fn open_with_clock(folder: impl AsRef<Path>, clock: impl Fn() -> i64 + Send + Sync + 'static) -> Result<Self> {
        Self::start(Folder::new(folder.as_ref())?, Arc::new(clock))
    }

    pub(crate) fn start(folder: Folder, clock: Clock) -> Result<Self> {
        let (writer, shared, size) = Writer::open(folder, clock)?;
        let (queue, requests) = mpsc::channel();
        let thread = thread::Builder::new().name("ledger".into()).spawn(move || writer.run(&requests))?;
        Ok(Self { shared, size, queue: Mutex::new(Some(queue)), thread: Mutex::new(Some(thread)) })
    }

    /// Queues `drafts` to be appended side by side, all or none. It does not block.
    ///
    /// Positions arrive once the events are on disk and the head beside the store covers them. After
    /// [`Error::Invalid`] nothing was written. After an I/O error the events may or may not be in the log, and the
    /// next append tries the disk again. Dropping the returned value does not cancel the append.
    pub fn append(&self, drafts: Vec<Draft>) -> Pending<Vec<Position>> {
        self.submit(|reply| Request::Append(drafts, reply))
    }

    /// Hands the log over to a new key, which is returned, and deletes the old secret. A pin on the old key still holds.
    pub fn rotate_key(&self, details: Details) -> Pending<(Position, VerifierKey)> {
        self.submit(|reply| Request::Rotate(details, reply))
    }

    /// Removes bodies and blobs, and records that in the same step, even if nothing was left to remove.
    ///
    /// Unless it is [in place](Erasure::in_place) it copies the whole store. Appends wait for that, and snapshots
    /// taken from this handle before it may fail afterwards.
    pub fn erase(&self, erasure: Erasure) -> Pending<Erased> {
        self.submit(|reply| Request::Erase(erasure, reply))
    }

    fn submit<T>(&self, request: impl FnOnce(Reply<T>) -> Request) -> Pending<T> {
        let (reply, outcome) = oneshot::channel();
        if let Some(queue) = &*self.queue.lock().unwrap_or_else(PoisonError::into_inner) {
            // A request that cannot be sent is dropped, which its caller sees as `Closed`.
            let _ = queue.send(request(reply));
        }
        Pending(outcome)
    }

    /// How many events are durable.
    pub fn size(&self) -> u64 {
        *self.size.borrow()
    }

    /// The log as it is now, with every event whose append has ended.
    pub fn snapshot(&self) -> Result<Snapshot> {
        match self.shared.snapshot() {
            Err(Error::Io(_)) => self.submit(Request::Reopen).wait().and_then(|()| self.shared.snapshot()),
            other => other,
        }
    }

    /// Waits until there is an event at seq `cursor`, and returns a snapshot that holds it.
    ///
    /// To follow the log, read `events(cursor..)`, move the cursor to the snapshot's size, and call this again.
    /// Nothing is buffered for a follower, so a slow one neither misses an event nor holds the writer up.
    pub async fn follow(&self, cursor: u64) -> Result<Snapshot> {
        self.size.clone().wait_for(|size| *size > cursor).await.map_err(|_| Error::Closed)?;
        self.snapshot()
    }

    /// Commits what is queued and releases the folder. Later calls fail with [`Error::Closed`]. Dropping does the same.
    pub fn close(&self) {
        let mut thread = self.thread.lock().unwrap_or_else(PoisonError::into_inner);
        self.queue.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(thread) = thread.take() {
            let _ = thread.join();
        }
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        self.close();
    }
}

impl fmt::Debug for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ledger").field("size", &self.size()).finish_non_exhaustive()
    }
}

/// A write under way. Await it, or call [`Pending::wait`].
#[derive(Debug)]
#[must_use = "only the result says whether the events were recorded"]
pub struct Pending<T>(oneshot::Receiver<Result<T>>);

impl<T> Pending<T> {
    /// Blocks this thread until the write has ended.
    pub fn wait(self) -> Result<T> {
        struct Unpark(Thread);
        impl Wake for Unpark {
            fn wake(self: Arc<Self>) {
                self.0.unpark();
            }
        }
        let waker = Waker::from(Arc::new(Unpark(thread::current())));
        // Inside a tokio task a spent budget would otherwise keep the channel pending for ever.
        let mut pending = std::pin::pin!(tokio::task::unconstrained(self));
        loop {
            match pending.as_mut().poll(&mut Context::from_waker(&waker)) {
                Poll::Ready(outcome) => return outcome,
                Poll::Pending => thread::park(),
            }
        }
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(context).map(|reply| reply.unwrap_or(Err(Error::Closed)))
    }
}
