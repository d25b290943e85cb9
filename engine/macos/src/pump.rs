//! A thread that waits on one of the system's sources, which deliver only to the run loop of the thread that made them.

use std::io;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;
use std::time::Duration;

/// The longest wait before a pump looks up, to check its source and whether it is still wanted.
pub(crate) const TURN: Duration = Duration::from_millis(50);

/// Dropping it ends the thread within a turn.
pub(crate) struct Pump {
    _wanted: Arc<()>,
}

impl Pump {
    /// Returns once `open` has, on the new thread. What that gives is then called over and over.
    pub(crate) fn start<Turn: FnMut(), Failure: Send + 'static>(
        name: &str,
        open: impl FnOnce() -> Result<Turn, Failure> + Send + 'static,
    ) -> io::Result<Result<Self, Failure>> {
        let (wanted, (tell, opened)) = (Arc::new(()), sync_channel(1));
        let owner = Arc::downgrade(&wanted);
        std::thread::Builder::new().name(name.into()).spawn(move || match open() {
            Ok(mut turn) => {
                let _ = tell.send(Ok(()));
                while owner.strong_count() > 0 {
                    turn();
                }
            }
            Err(failure) => drop(tell.send(Err(failure))),
        })?;
        Ok(opened.recv().map_err(io::Error::other)?.map(|()| Self { _wanted: wanted }))
    }
}
