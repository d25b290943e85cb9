//! Retention: erasing the trees, images and artifacts that are too old, or too many.

use std::collections::BTreeMap;

use glassledger_ledger::Digest;
use glassledger_schemas::command::Retention;
use glassledger_schemas::event::{Actor, What};
use glassledger_schemas::id::now_ms;
use glassledger_schemas::reply::Retained;
use glassledger_schemas::{Error, Event, LedgerRef};

use super::files::Artifact;
use crate::record::failure::Fault;
use crate::record::labels::RETENTION;
use crate::record::views::Term;
use crate::record::{Entry, Inner, evidence};

#[derive(Default)]
struct Due {
    blobs: Vec<Digest>,
    artifacts: Vec<Artifact>,
    bytes: u64,
    kept_bytes: u64,
    /// How many events were read to decide.
    size: u64,
}

enum Item {
    Blob(Digest),
    Artifact(Artifact),
}

pub(super) fn retain(
    inner: &Inner,
    policy: Option<Retention>,
    actor: &Actor,
    dry_run: bool,
) -> Result<Retained, Error> {
    let (dry_run, standing) = (dry_run || policy.is_none(), standing(inner)?);
    let policy = policy.unwrap_or(standing);
    let due = due(inner, policy).map_err(|fault| fault.into_error(&inner.home))?;
    let (blobs, artifacts, Due { bytes, kept_bytes, .. }) = (due.blobs.len() as u64, due.artifacts.len() as u64, &due);
    let retained = Retained { policy, dry_run, blobs, artifacts, bytes: *bytes, kept_bytes: *kept_bytes, ledger: None };
    if dry_run {
        return Ok(retained);
    }
    if policy != standing {
        let event = Event::new(What::Retention(policy), "", actor.clone());
        inner.append(vec![Entry { event, blobs: Vec::new() }.into_draft()?])?;
    }
    Ok(Retained { ledger: remove(inner, due, actor, false)?, ..retained })
}

/// Sessions may be at work, so this does not rewrite the store.
pub(super) fn apply_standing(inner: &Inner) -> Result<(), Error> {
    let policy = standing(inner)?;
    if policy == Retention::default() {
        return Ok(());
    }
    let due = due(inner, policy).map_err(|fault| fault.into_error(&inner.home))?;
    remove(inner, due, &Actor::daemon(), true).map(drop)
}

fn standing(inner: &Inner) -> Result<Retention, Error> {
    inner.read(|log, index| {
        let last = index.seqs(Term::Kind(RETENTION))?.next_back().transpose()?;
        Ok(match last.map(|seq| evidence::load(log, seq)).transpose()?.and_then(|stored| stored.event) {
            Some(Event { what: What::Retention(policy), .. }) => policy,
            _ => Retention::default(),
        })
    })
}

fn due(inner: &Inner, policy: Retention) -> Result<Due, Fault> {
    let log = inner.ledger.snapshot()?;
    // A blob that only erased events listed keeps the oldest possible use.
    let unused = |(address, bytes)| (address, ((i64::MIN, 0), bytes));
    let mut blobs = log.blobs().map(|stored| stored.map(unused)).collect::<Result<BTreeMap<_, _>, _>>()?;
    let mut latest = i64::MIN;
    for event in log.events(..) {
        let event = event?;
        // A clock that stepped back must not make anything look older than what came before it.
        latest = latest.max(event.time_ms());
        for address in event.blobs() {
            blobs.entry(address).and_modify(|(used, _)| *used = (latest, event.seq()));
        }
    }
    let artifacts =
        Artifact::all(&inner.home)?.into_iter().map(|file| ((file.modified_ms, 0), file.bytes, Item::Artifact(file)));
    let mut items: Vec<_> =
        blobs.into_iter().map(|(address, (used, bytes))| (used, bytes, Item::Blob(address))).chain(artifacts).collect();
    items.sort_by_key(|(used, ..)| *used);

    let oldest_kept = policy.max_age_ms.map_or(i64::MIN, |age| now_ms().saturating_sub_unsigned(age));
    let mut due = Due { kept_bytes: items.iter().map(|(_, bytes, _)| bytes).sum(), size: log.size(), ..Due::default() };
    for ((used_ms, _), bytes, item) in items {
        if used_ms >= oldest_kept && policy.max_bytes.is_none_or(|most| due.kept_bytes <= most) {
            break;
        }
        (due.bytes, due.kept_bytes) = (due.bytes + bytes, due.kept_bytes - bytes);
        match item {
            Item::Blob(address) => due.blobs.push(address),
            Item::Artifact(file) => due.artifacts.push(file),
        }
    }
    Ok(due)
}

fn remove(inner: &Inner, due: Due, actor: &Actor, in_place: bool) -> Result<Option<LedgerRef>, Error> {
    if due.blobs.is_empty() && due.artifacts.is_empty() {
        return Ok(None);
    }
    let details = super::details(actor, Some("retention"))?;
    inner.with_views(|views| {
        let place = super::carry_out(inner, &details, &due.artifacts, |erasure| {
            erasure.blobs(due.blobs).sparing_blobs_from(due.size).in_place(in_place)
        })?;
        views.catch_up(&inner.ledger).map(|_| place)
    })
}
