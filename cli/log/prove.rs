//! `log prove`.

use std::path::PathBuf;

use clap::Args;
use glassledger_engine::{Home, offline};
use glassledger_ledger::Receipt;
use glassledger_schemas::command::{Ledger, LedgerOp};
use glassledger_schemas::{Code, Command, Error};
use serde_json::json;

use super::{ask_running, files, filter};
use crate::terminal;

#[derive(Args)]
pub(crate) struct Prove {
    /// The operation's id, from the reply of an action or an assertion.
    #[arg(value_name = "ID", required_unless_present = "since", value_parser = filter::operation)]
    operation: Option<String>,
    /// Prove that the ledger extends this head: a file from `log head`.
    #[arg(long, value_name = "HEAD_FILE")]
    since: Option<PathBuf>,
    /// Prove against this head instead of the newest.
    #[arg(long, value_name = "HEAD_FILE")]
    until: Option<PathBuf>,
    /// The file to write.
    #[arg(short, long, value_name = "FILE", default_value = files::STREAM)]
    output: PathBuf,
}

pub(super) fn run(options: &Prove, json: bool) -> Result<(), Error> {
    let note = |file: &Option<PathBuf>| {
        file.as_deref().map(|file| files::read_head(file).map(|head| head.to_string())).transpose()
    };
    let (home, operation_id) = (Home::locate()?, options.operation.clone());
    let (since, until) = (note(&options.since)?, note(&options.until)?);
    let request = Ledger { op: Some(LedgerOp::Prove), operation_id, since, until, ..Ledger::default() };
    // A daemon has the index, and so answers at once.
    let receipt = match ask_running(&home, Command::Ledger(request.clone()))? {
        Some(reply) => {
            reply.body_json().parse::<Receipt>().map_err(|error| Error::new(Code::Internal, error.to_string()))
        }
        None => offline::prove(&home, &request),
    }?;
    let (events, size) = (receipt.events().count(), receipt.head().size());
    match files::write(&home, &options.output, |out| Ok(writeln!(out, "{receipt}")?))?.1 {
        None => Ok(()),
        Some(path) if json => {
            terminal::json(&json!({ "file": path.to_string_lossy(), "events": events, "size": size }))
        }
        Some(_) => terminal::lines([format!(
            "Wrote the receipt to {}; `glassledger log verify` checks it",
            options.output.display()
        )]),
    }
}
