//! `log show`.

use std::time::Duration;

use clap::Args;
use glassledger_engine::{Filter, Home, Shortlist, ledger_event, offline};
use glassledger_ledger::{self as ledger, Event, SignedHead, Snapshot};
use glassledger_schemas::command::Ledger;
use glassledger_schemas::limits::LEDGER_EVENTS;
use glassledger_schemas::reply::{LedgerEvent, LedgerEvents};
use glassledger_schemas::{Command, Error, Reply};

use super::{ask_running, filter, listing, read};
use crate::terminal;

const POLL: Duration = Duration::from_millis(200);
const MOST: u64 = 10_000;

#[derive(Args)]
pub(crate) struct Show {
    /// The first seq to list. Default: the newest events.
    #[arg(long, value_name = "SEQ")]
    from: Option<u64>,
    /// How many events to list, at most 10000.
    #[arg(long, value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=MOST))]
    limit: u64,
    /// Go on to list each new event until interrupted. With --json, each event is a line.
    #[arg(short, long)]
    follow: bool,
    #[command(flatten)]
    filter: filter::Flags,
}

pub(super) fn run(
    Show { from, limit, follow, filter }: Show,
    session: Option<String>,
    json: bool,
) -> Result<(), Error> {
    let filter = filter.into_filter(session);
    let (home, operation) = (Home::locate()?, filter.operation_id.as_deref());
    let told = operation.and_then(|id| ask_index(&home, id));
    let (first, head) = read(|log| {
        let shortlist = told.or_else(|| operation.map(|id| offline::shortlist(&home, log, id))).unwrap_or_default();
        Ok((page(log, shortlist, &filter, from, limit as usize)?, log.head()?))
    })?;
    match first.next {
        _ if follow => follow_from(first, head, from.unwrap_or(0), &filter, json),
        _ if json => terminal::json(&first),
        _ if first.events.is_empty() => terminal::lines([format!("None of the {} events matches.", first.size)]),
        next => {
            let more = next.map(|next| format!("There are more: pass --from {next}"));
            terminal::lines(first.events.iter().map(listing::line).chain(more))
        }
    }
}

/// While a daemon runs, only it can read the index. If it cannot answer, the files still can.
fn ask_index(home: &Home, operation: &str) -> Option<Shortlist> {
    let request = Ledger { operation_id: Some(operation.to_owned()), limit: Some(LEDGER_EVENTS), ..Ledger::default() };
    let Reply::LedgerEvents(told) = ask_running(home, Command::Ledger(request)).ok()?? else { return None };
    Some(Shortlist::new(told.events.iter().map(|event| event.seq).collect(), told.next.unwrap_or(told.size)))
}

fn page(
    log: &Snapshot,
    shortlist: Shortlist,
    filter: &Filter,
    from: Option<u64>,
    limit: usize,
) -> Result<LedgerEvents, ledger::Error> {
    let chosen = shortlist
        .events(log, from.unwrap_or(0))
        .filter(|event| event.as_ref().map_or(true, |event| filter.matches(event)));
    let mut events = match from {
        Some(_) => chosen.take(limit + 1).collect::<Result<Vec<_>, _>>(),
        None => chosen.rev().take(limit).collect(),
    }?;
    events.sort_by_key(Event::seq);
    let next = events.get(limit).map(Event::seq);
    Ok(LedgerEvents { size: log.size(), events: events.iter().take(limit).map(ledger_event).collect(), next })
}

/// The store is opened afresh for each look: an erasure replaces its file, and a held snapshot makes it grow.
fn follow_from(
    mut shown: LedgerEvents,
    mut head: SignedHead,
    floor: u64,
    filter: &Filter,
    json: bool,
) -> Result<(), Error> {
    let print =
        |event: &LedgerEvent| if json { terminal::json(event) } else { terminal::lines([listing::line(event)]) };
    loop {
        shown.events.iter().try_for_each(print)?;
        if terminal::reader_leaves_within(if shown.next.is_some() { Duration::ZERO } else { POLL }) {
            return Ok(());
        }
        let from = shown.next.unwrap_or(shown.size).max(floor);
        (shown, head) = read(|log| {
            log.extends(&head)?;
            Ok((page(log, Shortlist::default(), filter, Some(from), MOST as usize)?, log.head()?))
        })?;
    }
}
