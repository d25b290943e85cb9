//! `log show`.

use std::time::Duration;

use clap::Args;
use glassledger_engine::{Filter, ledger_event};
use glassledger_ledger::{self as ledger, Event, SignedHead, Snapshot};
use glassledger_schemas::Error;
use glassledger_schemas::reply::{LedgerEvent, LedgerEvents};

use super::{filter, listing, read};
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
    let (first, head) = read(|log| Ok((page(log, &filter, from, limit as usize)?, log.head()?)))?;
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

fn page(log: &Snapshot, filter: &Filter, from: Option<u64>, limit: usize) -> Result<LedgerEvents, ledger::Error> {
    let chosen =
        log.events(from.unwrap_or(0)..).filter(|event| event.as_ref().map_or(true, |event| filter.matches(event)));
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
            Ok((page(log, filter, Some(from), MOST as usize)?, log.head()?))
        })?;
    }
}
