//! The driver for native apps, above the [`seam`] that each platform fills.
//!
//! A native app does not say why it changed. So it is watched at rest before an action, and only what changes promptly
//! after the input, and had been still, is put down to that input.

mod action;
mod aftermath;
mod aim;
mod app;
mod apps;
mod driver;
mod entry;
pub mod feed;
mod input;
mod mirror;
mod motion;
mod outline;
pub mod probe;
pub mod process;
mod report;
mod reveal;
pub mod seam;
mod settle;
mod unrest;
mod view;

pub use self::app::{App, LateError};
pub use self::apps::{Apps, Launched, answers_to};

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
