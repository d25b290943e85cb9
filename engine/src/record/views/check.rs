//! Comparing the projections with a replay of the ledger, in one pass and constant memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Take};
use std::path::Path;

use glassledger_ledger::{Snapshot, contain_panics};
use glassledger_schemas::reply::{ProjectionState, Projections};
use redb::{ReadableDatabase, ReadableTable};
use tempfile::NamedTempFile;

use super::decisions;
use super::index::{Cursor, Index, OpenIntents, POSTINGS, VERSION};
use super::replay::Replay;
use super::tally::Tally;
use super::witness::{self, Witness};
use crate::record::failure::Fault;
use crate::record::labels::{DECISION, Labels};

/// Each decision log by its name.
type Logs = Vec<(String, Take<File>)>;

/// The projections as they were at one moment. Any snapshot of the ledger that is taken later covers them.
pub(in crate::record) struct Sample {
    index: Result<Option<Index>, Fault>,
    decisions: Logs,
    last_decision: Option<Witness>,
    /// The copy of the views that `index` reads.
    _copy: Option<(redb::Database, NamedTempFile)>,
}

impl Sample {
    pub(super) fn new(index: Result<Option<Index>, Fault>, folder: &Path) -> Result<Self, Fault> {
        let mut decisions = Logs::new();
        for name in super::files(folder).into_iter().filter(|name| name != super::FILE) {
            let Some(file) = found(File::open(folder.join(&name)))? else { continue };
            let length = file.metadata()?.len();
            decisions.push((name, file.take(length)));
        }
        Ok(Self { index, decisions, last_decision: Witness::of_decisions(folder), _copy: None })
    }

    /// For a folder that no daemon has. Opening the views would change them and lock a daemon out, so they are copied.
    pub(in crate::record) fn of_files(folder: &Path) -> Result<Self, Fault> {
        let Some(mut views) = found(File::open(folder.join(super::FILE)))? else { return Self::new(Ok(None), folder) };
        let mut copy = NamedTempFile::new()?;
        io::copy(&mut views, copy.as_file_mut())?;
        let opened = contain_panics(|| {
            let database = super::open(copy.path())?;
            Ok((Index(database.begin_read()?), database))
        });
        match opened.unwrap_or_else(|| Err(super::malformed())) {
            Ok((index, database)) => Ok(Self { _copy: Some((database, copy)), ..Self::new(Ok(Some(index)), folder)? }),
            Err(fault) => Self::new(Err(fault), folder),
        }
    }

    pub(in crate::record) fn check(self, log: &Snapshot) -> Result<Projections, Fault> {
        let compared = contain_panics(move || {
            let Self { index, decisions, last_decision, _copy } = self;
            let indexed = index.as_ref().ok().and_then(|index| Witness::of_index(index.as_ref()?));
            for witness in last_decision.into_iter().chain(indexed) {
                if let Some(reason) = witness.objection(log)? {
                    return Ok(Projections { remedy: Some(witness::REMEDY.into()), ..differs(reason) });
                }
            }
            compare(log, index?.as_ref(), decisions)
        });
        match compared.unwrap_or_else(|| Err(super::malformed())) {
            Err(Fault::Stale(reason)) => Ok(differs(format!("views.redb cannot be read: {reason}"))),
            other => other,
        }
    }
}

fn compare(log: &Snapshot, index: Option<&Index>, decisions: Logs) -> Result<Projections, Fault> {
    let cursor = index.map(Index::cursor).transpose()?.flatten().filter(|cursor| cursor.version == VERSION);
    let (index, cursor) = (index.filter(|_| cursor.is_some()), cursor.unwrap_or_default());
    let replay = |(name, file): (String, _)| (name.clone(), Replay::new(name, Some(file)));
    let mut replays: BTreeMap<_, _> = decisions.into_iter().map(replay).collect();
    // Two sets of rows are equal if the sums of their hashes are. The key is random, so no file can aim at a sum.
    let (hasher, mut sum) = (RandomState::new(), 0_u64);
    let (mut open_intents, mut owners) = (OpenIntents::default(), BTreeSet::new());
    let (mut tally, mut erased_since) = (Tally::default(), false);
    // The comparison counts only for a log that verifies, so its bodies need not be hashed again.
    for event in log.stored_events() {
        let event = event?;
        let (labels, seq, is_projected) = (Labels::of(&event), event.seq(), event.seq() < cursor.size);
        if is_projected {
            tally.add(&event, labels.as_ref());
        }
        let Some(labels) = labels else { continue };
        if is_projected {
            let keys = open_intents.advance(seq, &labels);
            sum = keys.iter().fold(sum, |sum, key| sum.wrapping_add(hasher.hash_one((key.as_str(), seq))));
        }
        erased_since |= !is_projected && labels.erases_bodies();
        let owner = labels.log_owner();
        owners.extend(owner.filter(|_| is_projected).map(str::to_owned));
        for name in [None].into_iter().chain(owner.map(Some)).filter(|_| labels.kind == DECISION).map(decisions::name) {
            let replay = replays.entry(name).or_insert_with_key(|name| Replay::new(name.clone(), None));
            if let Some(reason) = replay.decision(&event, is_projected)? {
                return Ok(differs(reason));
            }
        }
    }
    if let Some(reason) = replays.values_mut().find_map(|replay| replay.surplus().transpose()).transpose()? {
        return Ok(differs(reason));
    }
    let at_cursor =
        |owner: Option<&str>| replays.get(&decisions::name(owner)).map(|it| it.at_cursor.clone()).unwrap_or_default();
    let projects =
        owners.into_iter().map(|owner| (at_cursor(Some(&owner)), owner)).map(|(at, owner)| (owner, at)).collect();
    let lacking = replays.get(decisions::FILE).map_or(0, |replay| replay.lacking);
    // Views from before an erasure list events that a replay can no longer read. They are dropped on next use.
    if let Some(index) = index.filter(|_| !erased_since) {
        for row in index.0.open_table(POSTINGS)?.iter()? {
            sum = sum.wrapping_sub(hasher.hash_one(row?.0.value()));
        }
        if sum != 0
            || !tally.is_all_of(index)?
            || cursor != (Cursor { open_intents, decisions: at_cursor(None), projects, ..cursor.clone() })
        {
            return Ok(differs("the index in views.redb is not what the ledger gives"));
        }
    }
    Ok(match log.size().saturating_sub(cursor.size) {
        0 => Projections { state: ProjectionState::Current, reason: None, remedy: None },
        events => Projections {
            state: ProjectionState::Behind,
            reason: Some(format!("events not yet indexed: {events}; verdicts not yet in decisions.jsonl: {lacking}")),
            remedy: Some("The next daemon catches up, or run `glassledger log rebuild`.".into()),
        },
    })
}

fn differs(reason: impl Into<String>) -> Projections {
    let remedy = "The signed events verify. `glassledger log rebuild` writes that file again from them.";
    Projections { state: ProjectionState::Differs, reason: Some(reason.into()), remedy: Some(remedy.into()) }
}

fn found(opened: io::Result<File>) -> io::Result<Option<File>> {
    match opened {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
