//! The one thing that a door needs from the rest of the program.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::pack::Outcome;
use crate::{Error, Reply, Request};

/// Carries out commands: the engine itself, or a connection to the daemon that holds it.
pub trait Bus: Send + Sync + 'static {
    /// Runs one command, at most once. Commands keep their order within a session.
    fn execute(&self, request: Request) -> impl Future<Output = Result<Reply, Error>> + Send {
        self.watch(request, Arc::new(drop))
    }

    /// As `execute`, and tells `watcher` of each step that a recipe or a restore finishes.
    fn watch(&self, request: Request, watcher: Watcher) -> impl Future<Output = Result<Reply, Error>> + Send;
}

/// Must not block.
pub type Watcher = Arc<dyn Fn(Progress) + Send + Sync>;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub outcome: Outcome,
    pub title: String,
}
