//! The driver for native apps, above the [`seam`] that each platform fills.

pub mod feed;
pub mod seam;
