//! The daemon's side. The system answers for the process that asks, so no client can ask in its place.

use std::time::Duration;

use glassledger_macos::grants::{self, Permission};
use glassledger_schemas::reply::Permissions;
use tokio::task::spawn_blocking;

/// A request may return only when the user has answered its prompt.
const PROMPTING: Duration = Duration::from_secs(2);

/// What the system allows this process, after asking the user for `wanted`. `None` where it has no such grants.
pub(crate) async fn measure(wanted: Option<Permission>) -> Option<Permissions> {
    let system = glassledger_macos::this_system()?;
    if let Some(wanted) = wanted {
        let system = system.clone();
        let _ = tokio::time::timeout(PROMPTING, spawn_blocking(move || system.request(wanted))).await;
    }
    spawn_blocking(move || grants::measure(&*system)).await.ok()
}
