//! `views.redb`: the indexes that find an operation in the log, and the projections' cursors.
//!
//! The file holds positions and ids, never page text, and may be deleted at any time. Its commits are not synced.
//! A checkpoint now and then bounds how much of the log has to be read again after a crash.

use std::fs::{self, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use glassledger_ledger::{Ledger, Snapshot, contain_panics};
use redb::{Database, Durability, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction};
use serde::{Deserialize, Serialize};

use super::decisions::{DecisionLog, Written};
use super::failure::Fault;

const FILE: &str = "views.redb";
const CACHE_BYTES: usize = 2 << 20;
/// Raise it when the tables change meaning, and every older file is rebuilt.
const VERSION: u32 = 1;
/// Events between checkpoints.
const CHECKPOINT_EVENTS: u64 = 512;

/// One row: a [`Cursor`] as JSON.
const CURSOR: TableDefinition<(), &str> = TableDefinition::new("cursor");
/// Operation id and seq, for every event that names an operation.
const STEPS: TableDefinition<(&str, u64), ()> = TableDefinition::new("steps");
/// Session and seq to operation id, for every event that ends an operation.
const TRAILS: TableDefinition<(&str, u64), &str> = TableDefinition::new("trails");
/// Operation id to the seq of its intent, until something ends it.
const OPEN_INTENTS: TableDefinition<&str, u64> = TableDefinition::new("open_intents");
/// The seq of every decision.
const DECISIONS: TableDefinition<u64, ()> = TableDefinition::new("decisions");

/// The trail of all sessions together. No session has an empty name.
pub(super) const EVERY_SESSION: &str = "";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Cursor {
    version: u32,
    /// How many events are indexed, and the id of the last, which ties the file to one history.
    size: u64,
    last_id: String,
    decisions: Written,
}

/// What the index needs of a body. It also reads the kinds that a later release may add.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Labels {
    kind: String,
    #[serde(default)]
    session: String,
    operation_id: Option<String>,
    pack: Option<PackLabel>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackLabel {
    operation_id: String,
}

pub(super) struct Progress {
    pub(super) checkpoint_due: bool,
}

pub(super) struct Views {
    path: PathBuf,
    decisions: DecisionLog,
    /// Opened on first use, and again after any fault.
    database: Option<Database>,
    since_checkpoint: u64,
}

impl Views {
    pub(super) fn new(folder: &Path) -> Self {
        Self { path: folder.join(FILE), decisions: DecisionLog::new(folder), database: None, since_checkpoint: 0 }
    }

    /// Brings the indexes and the decision log up to the end of the ledger.
    pub(super) fn catch_up(&mut self, ledger: &Ledger) -> Result<Progress, Fault> {
        self.read(ledger, |_, _| Ok(()))?;
        Ok(Progress { checkpoint_due: self.since_checkpoint >= CHECKPOINT_EVENTS })
    }

    /// Catches up and runs `query`. After a fault it opens the file again, and then, if that is stale, rebuilds it.
    pub(super) fn read<T>(
        &mut self,
        ledger: &Ledger,
        query: impl Fn(&Snapshot, &Index) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let log = ledger.snapshot()?;
        let mut outcome = self.attempt(&log, &query);
        if matches!(outcome, Err(Fault::Io(_) | Fault::Stale(_))) {
            self.shut();
            outcome = self.attempt(&log, &query);
        }
        if matches!(outcome, Err(Fault::Stale(_))) {
            self.shut();
            fs::remove_file(&self.path).or_else(|e| if e.kind() == ErrorKind::NotFound { Ok(()) } else { Err(e) })?;
            outcome = self.attempt(&log, &query);
        }
        outcome
    }

    /// Makes the present state the one that a crash returns to. A failure only lengthens the next catch-up.
    pub(super) fn checkpoint(&mut self) {
        let Some(database) = self.database.as_ref().filter(|_| self.since_checkpoint > 0) else { return };
        let saved = contain_panics(|| -> Result<(), Fault> {
            // The cursor vouches for the decision log, so the log has to reach the disk first.
            self.decisions.sync()?;
            let mut transaction = database.begin_write()?;
            transaction.set_quick_repair(true);
            Ok(transaction.commit()?)
        });
        self.since_checkpoint = 0;
        if !matches!(saved, Some(Ok(()))) {
            self.shut();
        }
    }

    fn attempt<T>(
        &mut self,
        log: &Snapshot,
        query: impl Fn(&Snapshot, &Index) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let outcome = contain_panics(|| {
            let database = match &mut self.database {
                Some(database) => database,
                absent => absent.insert(open(&self.path)?),
            };
            self.since_checkpoint += project(database, log, &self.decisions)?;
            query(log, &Index(database.begin_read()?))
        });
        outcome.unwrap_or_else(|| Err(Fault::Stale("a page is malformed".into())))
    }

    fn shut(&mut self) {
        contain_panics(|| self.database.take().map(drop));
    }
}

impl Drop for Views {
    fn drop(&mut self) {
        self.shut();
    }
}

fn open(path: &Path) -> Result<Database, Fault> {
    OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path)?;
    Ok(Database::builder().set_cache_size(CACHE_BYTES).create(path)?)
}

/// Returns how many events were new.
fn project(database: &Database, log: &Snapshot, decisions: &DecisionLog) -> Result<u64, Fault> {
    let id_before = |size: u64| -> Result<_, Fault> {
        Ok(log.event(size.wrapping_sub(1))?.map(|event| event.id().to_string()).unwrap_or_default())
    };
    let mut transaction = database.begin_write()?;
    transaction.set_durability(Durability::None)?;
    let stored = transaction.open_table(CURSOR)?.get(())?.map(|json| serde_json::from_str::<Cursor>(json.value()).ok());
    let old = match stored {
        None => Cursor::default(),
        Some(Some(old)) if old.version == VERSION && old.size <= log.size() && old.last_id == id_before(old.size)? => {
            old
        }
        Some(_) => return Err(Fault::Stale("they were built from another history or by another release".into())),
    };
    index(&transaction, log, old.size)?;

    let resumed = decisions.resume(&old.decisions)?;
    let from = if resumed == old.decisions { old.size } else { 0 };
    let written = {
        let table = transaction.open_table(DECISIONS)?;
        let events = table
            .range(from..)?
            .map(|row| log.event(row?.0.value())?.ok_or_else(|| Fault::Stale("a decision lies beyond the log".into())));
        decisions.extend(resumed, events)?
    };

    let new = Cursor { version: VERSION, size: log.size(), last_id: id_before(log.size())?, decisions: written };
    if new == old {
        transaction.abort()?;
    } else {
        let json = serde_json::to_string(&new).map_err(std::io::Error::from)?;
        transaction.open_table(CURSOR)?.insert((), json.as_str())?;
        transaction.commit()?;
    }
    Ok(new.size - old.size)
}

fn index(transaction: &WriteTransaction, log: &Snapshot, from: u64) -> Result<(), Fault> {
    let (mut steps, mut trails) = (transaction.open_table(STEPS)?, transaction.open_table(TRAILS)?);
    let (mut open, mut decisions) = (transaction.open_table(OPEN_INTENTS)?, transaction.open_table(DECISIONS)?);
    for event in log.events(from..) {
        let event = event?;
        let Some(Ok(labels)) = event.body().map(serde_json::from_str::<Labels>) else { continue };
        let Some(operation) = labels.pack.map(|pack| pack.operation_id).or(labels.operation_id) else { continue };
        let (seq, operation) = (event.seq(), operation.as_str());
        steps.insert((operation, seq), ())?;
        let ends = match labels.kind.as_str() {
            "act.intent" => open.insert(operation, seq).map(|_| false)?,
            "act.result" | "assert" => open.remove(operation).map(|_| true)?,
            "act.indeterminate" | "refusal" => open.remove(operation)?.is_some(),
            "decision" => decisions.insert(seq, ()).map(|_| false)?,
            _ => false,
        };
        if ends {
            trails.insert((labels.session.as_str(), seq), operation)?;
            trails.insert((EVERY_SESSION, seq), operation)?;
        }
    }
    Ok(())
}

/// The indexes at one moment.
pub(super) struct Index(ReadTransaction);

impl Index {
    /// The seqs of an operation's events, in order.
    pub(super) fn steps(&self, operation: &str) -> Result<Vec<u64>, Fault> {
        let table = self.0.open_table(STEPS)?;
        table.range((operation, 0)..=(operation, u64::MAX))?.map(|row| Ok(row?.0.value().1)).collect()
    }

    /// The ids of a session's last finished operations, newest first.
    pub(super) fn latest(&self, session: &str, limit: usize) -> Result<Vec<String>, Fault> {
        let table = self.0.open_table(TRAILS)?;
        let rows = table.range((session, 0)..=(session, u64::MAX))?;
        rows.rev().take(limit).map(|row| Ok(row?.1.value().to_owned())).collect()
    }

    /// The seqs of the intents that nothing has ended, in order.
    pub(super) fn open_intents(&self) -> Result<Vec<u64>, Fault> {
        let table = self.0.open_table(OPEN_INTENTS)?;
        let mut seqs = table.iter()?.map(|row| Ok(row?.1.value())).collect::<Result<Vec<_>, Fault>>()?;
        seqs.sort_unstable();
        Ok(seqs)
    }
}
