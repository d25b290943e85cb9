//! Pages of events. The index narrows a search to one list and one period; the filter decides.

use std::ops::Range;

use glassledger_ledger::Snapshot;
use glassledger_schemas::Error;

use super::{Archive, Listed};
use crate::record::failure::Fault;
use crate::record::filter::Filter;
use crate::record::views::{Index, Term};

/// Events that one call reads before it gives up and says where to go on.
const SEARCHED: usize = 50_000;

#[derive(Debug, Default)]
pub struct Found {
    pub events: Vec<Listed>,
    /// The cursor for the next call, unless the log has been searched to its end.
    pub resume: Option<u64>,
    pub size: u64,
}

type Seqs = Box<dyn DoubleEndedIterator<Item = Result<u64, Fault>>>;

impl Archive {
    /// Up to `limit` matching events below seq `cursor`, newest first.
    pub fn preceding(&self, filter: &Filter, cursor: Option<u64>, limit: usize) -> Result<Found, Error> {
        self.look(|log, index| {
            let found =
                collect(log, candidates(log, index, filter, 0..cursor.unwrap_or(u64::MAX))?.rev(), filter, limit)?;
            Ok(Found { resume: found.resume.map(|unread| unread + 1), ..found })
        })
    }

    /// Up to `limit` matching events from seq `from` on, oldest first.
    pub fn following(&self, filter: &Filter, from: u64, limit: usize) -> Result<Found, Error> {
        self.look(|log, index| collect(log, candidates(log, index, filter, from..u64::MAX)?, filter, limit))
    }

    pub fn event(&self, seq: u64) -> Result<Option<Listed>, Error> {
        self.look(|log, _| Ok(log.event(seq)?.as_ref().map(Listed::from)))
    }

    /// The latest attachments, newest first.
    pub fn attachments(&self, limit: usize) -> Result<Vec<Listed>, Error> {
        Ok(self.preceding(&Filter { kind: Some("attach".into()), ..Filter::default() }, None, limit)?.events)
    }

    /// Every kind that the log holds.
    pub fn kinds(&self) -> Result<Vec<String>, Error> {
        self.look(|_, index| index.kinds())
    }
}

fn candidates(log: &Snapshot, index: &Index, filter: &Filter, asked: Range<u64>) -> Result<Seqs, Fault> {
    let during = match (filter.after_ms, filter.before_ms) {
        (None, None) => 0..log.size(),
        (after, before) => index.during(after.unwrap_or(i64::MIN), before.unwrap_or(i64::MAX))?,
    };
    let start = asked.start.max(during.start);
    let within = start..asked.end.min(during.end).max(start);
    if let Some(outcome) = filter.outcome.filter(|_| filter.operation_id.is_none()) {
        // Only decisions are listed by outcome. Each follows the result that it was made from.
        let decisions = index.seqs_within(Term::Outcome(outcome), start..within.end.saturating_add(1))?;
        let pairs = decisions
            .flat_map(|seq| seq.map_or_else(|fault| vec![Err(fault)], |seq| vec![Ok(seq.saturating_sub(1)), Ok(seq)]));
        return Ok(Box::new(pairs.filter(move |seq| seq.as_ref().map_or(true, |seq| within.contains(seq)))));
    }
    // The name of a family of kinds, or of a folder, matches more than its own list.
    let kinds = if filter.kind.is_some() { index.kinds()? } else { Vec::new() };
    let is_family =
        |kind: &str| kinds.iter().any(|other| other.split_once('.').is_some_and(|(family, _)| family == kind));
    let term = (filter.operation_id.as_deref().map(Term::Operation))
        .or(filter.session.as_deref().map(Term::Session))
        .or(filter.kind.as_deref().filter(|kind| !is_family(kind)).map(Term::Kind))
        .or(filter.project.as_deref().filter(|project| !project.ends_with('/')).map(Term::Project));
    Ok(match term {
        Some(term) => Box::new(index.seqs_within(term, within)?),
        None => Box::new(within.map(Ok)),
    })
}

/// `resume` is the first candidate that was not taken or ruled out.
fn collect(
    log: &Snapshot,
    seqs: impl Iterator<Item = Result<u64, Fault>>,
    filter: &Filter,
    limit: usize,
) -> Result<Found, Fault> {
    let mut found = Found { size: log.size(), ..Found::default() };
    for (read, seq) in seqs.enumerate() {
        let seq = seq?;
        if read == SEARCHED || found.events.len() == limit {
            found.resume = Some(seq);
            break;
        }
        found.events.extend(log.event(seq)?.filter(|event| filter.matches(event)).as_ref().map(Listed::from));
    }
    Ok(found)
}
