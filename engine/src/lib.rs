//! The bus behind every door: it queues commands by session, drives the interface, and records each step.

mod bus;
mod home;
mod operation;
mod record;
mod session;
mod vault;

pub use bus::Engine;
pub use home::Home;
pub use record::{
    CarriedReceipt, Filter, OpenError, Shortlist, archive, blob_address, ledger_error, ledger_event, ledger_head,
    ledger_verified, offline, project_of,
};
