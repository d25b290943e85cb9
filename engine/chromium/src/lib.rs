//! The driver for web pages: a real Chromium over its DevTools pipe.
//!
//! Each session is a browser context. An agent, injected into every document before the page's own scripts, reads the
//! tree and follows causes; this side sends trusted input and follows requests, navigations and errors.

mod agent;
mod aim;
mod assets;
mod browser;
mod connection;
mod events;
mod frames;
mod gesture;
mod keys;
mod late;
mod launch;
mod layout;
mod login;
mod mirror;
mod navigate;
mod page;
mod probe;
mod read;
mod report;
mod settle;
mod sources;
mod state;
mod trace;
mod watch;
mod writes;

pub use browser::{Browsers, LateError, Options};
pub use navigate::parse_url;
