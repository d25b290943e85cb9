//! What can be done with a state folder while no daemon has it.

use glassledger_ledger::{self as ledger, Receipt, Recovered, Snapshot};
use glassledger_schemas::event::Actor;
use glassledger_schemas::reply::Projections;
use glassledger_schemas::{Code, Error, command};

use super::failure::{Fault, ledger_error};
use super::filter::Filter;
use super::shortlist::Shortlist;
use super::views::{self, Sample};
use super::{query, receipt, upkeep};
use crate::home::Home;

/// Compares the projections with a replay of the ledger. Changes nothing.
pub fn check_projections(home: &Home) -> Result<Projections, Error> {
    let check = || Sample::of_files(home.path())?.check(&Snapshot::open(home.path())?);
    check().map_err(|fault: Fault| fault.into_error(home))
}

/// The events that may be this operation's. Without an index that can be read, that is all of them.
pub fn shortlist(home: &Home, log: &Snapshot, operation_id: &str) -> Shortlist {
    views::shortlist(home.path(), log, operation_id).unwrap_or_default()
}

/// Makes a receipt without the secret key.
pub fn prove(home: &Home, request: &command::Ledger) -> Result<Receipt, Error> {
    let operation_id = query::checked_id(request.operation_id.as_deref())?.map(str::to_owned);
    let filter = Filter { operation_id, ..Filter::default() };
    let prove = || {
        let (log, mut steps) = (Snapshot::open(home.path())?, Vec::new());
        for event in filter.operation_id.iter().flat_map(|id| shortlist(home, &log, id).events(&log, 0)) {
            let event = event?;
            steps.extend(filter.matches(&event).then(|| event.seq()));
        }
        receipt::prove(&log, steps, request)
    };
    prove().map_err(|error| ledger_error(home, &error))?
}

/// Sets a refused ledger aside with its projections, and starts a new one that cites it.
pub fn recover(home: &Home, actor: &Actor, reason: Option<&str>) -> Result<Recovered, Error> {
    let files = views::files(home.path());
    let files: Vec<_> = files.iter().map(String::as_str).collect();
    ledger::recover(home.path(), &files, &upkeep::details(actor, reason)?).map_err(|error| match error {
        ledger::Error::Invalid(reason) => Error::new(Code::BadParams, reason).with_remedy(
            "Go on using it. If `glassledger log verify` objects to a projection, run `glassledger log rebuild`.",
        ),
        ledger::Error::Locked => {
            ledger_error(home, &error).with_remedy("Run `glassledger daemon stop`, then this command again.")
        }
        other => ledger_error(home, &other),
    })
}
