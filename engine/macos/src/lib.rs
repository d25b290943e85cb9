//! The driver's platform for macOS, and the app bundle that holds its permissions.
//!
//! Only `native` calls the system. Every decision is made above [`system::System`], and is tested on any platform.

mod bundle;
mod crash;
mod desktop;
pub mod grants;
pub mod install;
#[cfg(target_os = "macos")]
#[allow(unsafe_code, reason = "the system's interfaces are C functions")]
mod native;
mod pump;
mod sample;
mod screen;
mod strokes;
pub mod system;
mod tree;
mod watch;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use self::desktop::Mac;

/// This Mac's desktop. Nothing is asked of the system until it is used.
#[cfg(target_os = "macos")]
pub fn desktop() -> Arc<dyn glassledger_native::seam::Desktop> {
    let reports = std::env::home_dir().unwrap_or_default().join("Library/Logs/DiagnosticReports");
    Arc::new(Mac::new(Arc::new(native::Native), reports))
}

/// The running system, if it is macOS.
pub fn this_system() -> Option<Arc<dyn system::System>> {
    #[cfg(target_os = "macos")]
    return Some(Arc::new(native::Native));
    #[cfg(not(target_os = "macos"))]
    None
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
