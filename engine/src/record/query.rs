//! The commands that read the journal. None needs a page.

use glassledger_ledger::{self as ledger, Checks, Snapshot};
use glassledger_schemas::command::{self, LedgerOp};
use glassledger_schemas::id::{is_operation_id, timestamp};
use glassledger_schemas::reply::{Evidence, LedgerEvent, LedgerEvents, LedgerHead, LedgerVerified};
use glassledger_schemas::{Code, Command, Error, Reply, limits};

use super::evidence::Operation;
use super::failure::{Fault, ledger_error};
use super::views::{EVERY_SESSION, Index};
use super::{Inner, report};

/// How the name of an MCP connection's private session starts.
const PRIVATE_SESSION: &str = "mcp-";

pub(super) fn answer(inner: &Inner, command: &Command, session: &str) -> Result<Reply, Error> {
    let operation = |id: Option<&str>| {
        let id = checked_id(id)?;
        let found = inner.read(|log, index| find(log, index, id, session))?;
        found.ok_or_else(|| missing(Code::NoEvidence, id, session))
    };
    match command {
        Command::Diagnose(diagnose) => {
            let id = checked_id(diagnose.operation_id.as_deref())?;
            let diagnosed = inner.read(|log, index| {
                find(log, index, id, session)?.map(|operation| operation.diagnose(log, index)).transpose()
            })?;
            Ok(Reply::Diagnosed(Box::new(diagnosed.ok_or_else(|| missing(Code::NoOperation, id, session))?)))
        }
        Command::LastEvidence(last) => {
            let Operation { pack, place, .. } = operation(last.operation_id.as_deref())?;
            Ok(Reply::Evidence(Box::new(Evidence { evidence_pack: pack, ledger: place })))
        }
        Command::ExportEvidence(export) => {
            report::one(&operation(Some(&export.operation_id))?, export.format.unwrap_or_default()).map(Reply::Report)
        }
        Command::RecentReports(recent) => {
            let limit = checked_limit(recent.limit.unwrap_or(5), limits::RECENT_REPORTS)?;
            let operations: Vec<_> = inner.read(|log, index| {
                let ids = latest(index, session, limit)?;
                ids.iter().rev().filter_map(|id| Operation::find(log, index, id).transpose()).collect()
            })?;
            if operations.is_empty() {
                return Err(missing(Code::NoEvidence, None, session));
            }
            report::recent(&operations, recent.format.unwrap_or_default()).map(Reply::Report)
        }
        Command::Ledger(request) => read_ledger(inner, request),
        _ => Err(Error::new(Code::Internal, "the journal cannot answer this command")),
    }
}

/// A client such as iterate-harness connects afresh to ask about work that was done over another connection.
fn latest(index: &Index, session: &str, limit: usize) -> Result<Vec<String>, Fault> {
    let own = index.latest(session, limit)?;
    if own.is_empty() && session.starts_with(PRIVATE_SESSION) { index.latest(EVERY_SESSION, limit) } else { Ok(own) }
}

fn find(log: &Snapshot, index: &Index, id: Option<&str>, session: &str) -> Result<Option<Operation>, Fault> {
    match id {
        Some(id) => Operation::find(log, index, id),
        None => latest(index, session, 1)?.first().map_or(Ok(None), |id| Operation::find(log, index, id)),
    }
}

fn missing(code: Code, id: Option<&str>, session: &str) -> Error {
    match id {
        Some(id) => Error::new(code, format!("the ledger holds no finished operation {id}")),
        None => Error::new(code, format!("session {session} has no action or assertion yet")),
    }
}

fn checked_id(id: Option<&str>) -> Result<Option<&str>, Error> {
    if id.is_some_and(|id| !is_operation_id(id)) {
        return Err(Error::new(Code::BadParams, "operationId is not op_ followed by 26 capitals and digits")
            .with_remedy("Pass the operationId of an earlier reply, unchanged."));
    }
    Ok(id)
}

fn checked_limit(limit: u32, most: u32) -> Result<usize, Error> {
    if !(1..=most).contains(&limit) {
        return Err(Error::new(Code::BadParams, format!("limit is {limit}, and must be from 1 to {most}")));
    }
    Ok(limit as usize)
}

fn read_ledger(inner: &Inner, request: &command::Ledger) -> Result<Reply, Error> {
    let coded = |error| ledger_error(&inner.home, &error);
    let selects = request.from.is_some() || request.limit.is_some() || request.operation_id.is_some();
    match request.op.unwrap_or(if selects { LedgerOp::Events } else { LedgerOp::Head }) {
        LedgerOp::Events => {
            let limit = checked_limit(request.limit.unwrap_or(20), limits::LEDGER_EVENTS)?;
            let id = checked_id(request.operation_id.as_deref())?;
            let page = inner.read(|log, index| match (id, request.from) {
                (Some(id), from) => {
                    let steps = index.steps(id)?.into_iter().filter(|seq| *seq >= from.unwrap_or(0));
                    page(log, steps, limit)
                }
                (None, Some(from)) => page(log, from..log.size(), limit),
                (None, None) => {
                    let mut newest = page(log, (0..log.size()).rev(), limit)?;
                    newest.events.reverse();
                    Ok(LedgerEvents { next: None, ..newest })
                }
            });
            page.map(Reply::LedgerEvents)
        }
        LedgerOp::Verify => {
            let key = inner.ledger.snapshot().and_then(|log| log.key()).map_err(coded)?;
            let report = ledger::verify_store(inner.home.path(), &Checks::new().key(key)).map_err(coded)?;
            Ok(Reply::LedgerVerified(ledger_verified(&report)))
        }
        _ => inner.ledger.snapshot().and_then(|log| ledger_head(&log)).map(Reply::LedgerHead).map_err(coded),
    }
}

/// Reads `seqs` until the limit on events or on bytes is reached. The first event is given whatever its size.
fn page(log: &Snapshot, seqs: impl Iterator<Item = u64>, limit: usize) -> Result<LedgerEvents, Fault> {
    let (mut page, mut bytes) = (LedgerEvents { size: log.size(), ..LedgerEvents::default() }, 0);
    for seq in seqs {
        let Some(event) = log.event(seq)? else { break };
        bytes += event.body().map_or(0, str::len);
        if page.events.len() == limit || (bytes > limits::LEDGER_BYTES && !page.events.is_empty()) {
            page.next = Some(seq);
            break;
        }
        page.events.push(ledger_event(&event));
    }
    Ok(page)
}

/// An event as the doors show it.
pub fn ledger_event(event: &ledger::Event) -> LedgerEvent {
    // A body that nests too deeply to parse is shown as text, as leaving it out would say that it was erased.
    let body = event.body().map(|body| serde_json::from_str(body).unwrap_or_else(|_| body.into()));
    LedgerEvent { seq: event.seq(), id: event.id().to_string(), time: timestamp(event.time_ms()), body }
}

/// A log's size, key and signed head as the doors show them.
pub fn ledger_head(log: &Snapshot) -> Result<LedgerHead, ledger::Error> {
    Ok(LedgerHead { size: log.size(), key: log.key()?.to_string(), head: log.head()?.to_string() })
}

/// The outcome of a verification as the doors show it.
pub fn ledger_verified(report: &ledger::Report) -> LedgerVerified {
    LedgerVerified {
        ok: report.ok(),
        size: report.size,
        first_bad_seq: report.failure.as_ref().and_then(|failure| failure.first_bad_seq),
        reason: report.failure.as_ref().map(|failure| failure.reason.clone()),
    }
}
