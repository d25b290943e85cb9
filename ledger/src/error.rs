//! What can go wrong, and the fence that keeps redb's panics inside the crate.

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why the ledger could not be opened, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another writer has the folder.
    #[error("another process is writing to this ledger")]
    Locked,
    /// The folder holds no store, no key and no head.
    #[error("there is no ledger in this folder")]
    Absent,
    /// A later release wrote the store, whose layout has this number.
    #[error("the store has layout {0}, which only a newer release can read")]
    NewerLayout(u32),
    /// The key file is gone, or does not hold the key that signs this log.
    #[error("ledger.key is missing or does not hold this ledger's signing key")]
    MissingKey,
    /// The store lacks, or contradicts, history that was acknowledged.
    #[error("the store was rolled back or replaced: {0}")]
    Diverged(String),
    /// A file does not hold what the ledger wrote.
    #[error("the ledger is damaged: {0}")]
    Damaged(String),
    /// The caller's event, key, head or digest is not well formed.
    #[error("{0}")]
    Invalid(String),
    /// The ledger was closed.
    #[error("the ledger is closed")]
    Closed,
    /// The operating system refused a read or a write.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// The same error again, for each of the callers that shared a failed commit.
    pub(crate) fn duplicate(&self) -> Self {
        match self {
            Self::Locked => Self::Locked,
            Self::Absent => Self::Absent,
            Self::NewerLayout(number) => Self::NewerLayout(*number),
            Self::MissingKey => Self::MissingKey,
            Self::Diverged(reason) => Self::Diverged(reason.clone()),
            Self::Damaged(reason) => Self::Damaged(reason.clone()),
            Self::Invalid(reason) => Self::Invalid(reason.clone()),
            Self::Closed => Self::Closed,
            Self::Io(error) => Self::Io(io::Error::new(error.kind(), error.to_string())),
        }
    }
}

/// Converts redb's errors without `From`, which would make redb's version part of the public interface.
pub(crate) trait Stored<T> {
    fn stored(self) -> Result<T>;
}

impl<T, E: Into<redb::Error>> Stored<T> for std::result::Result<T, E> {
    fn stored(self) -> Result<T> {
        use io::ErrorKind::{InvalidData, UnexpectedEof};
        self.map_err(|error| match error.into() {
            redb::Error::DatabaseAlreadyOpen | redb::Error::LockProtocolMismatch => Error::Locked,
            redb::Error::DatabaseClosed => Error::Closed,
            redb::Error::PreviousIo => Error::Io(io::Error::other("an earlier write to the store failed")),
            redb::Error::Io(error) if !matches!(error.kind(), InvalidData | UnexpectedEof) => Error::Io(error),
            other => Error::Damaged(format!("ledger.redb cannot be read ({other})")),
        })
    }
}

thread_local! {
    static CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, and returns `None` in silence if it panics.
///
/// For programs that keep projections in redb files of their own, which can be damaged like the store. Whatever
/// `work` was changing must be thrown away after a panic.
pub fn contain_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    static HOOK: Once = Once::new();
    // Changing the hook while unwinding would abort the process.
    if !std::thread::panicking() {
        HOOK.call_once(|| {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if !CONTAINED.get() {
                    previous(info);
                }
            }));
        });
    }
    let outer = CONTAINED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    CONTAINED.set(outer);
    outcome.ok()
}

/// Runs work on the store, reporting a panic as damage.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    contain_panics(work).unwrap_or_else(|| Err(Error::Damaged("ledger.redb has a malformed page".into())))
}
