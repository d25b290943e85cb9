//! The one thing that a door needs from the rest of the program.

use crate::{Error, Reply, Request};

/// Carries out commands: the engine itself, or a connection to the daemon that holds it.
pub trait Bus: Send + Sync + 'static {
    /// Runs one command, at most once. Commands keep their order within a session.
    fn execute(&self, request: Request) -> impl Future<Output = Result<Reply, Error>> + Send;
}
