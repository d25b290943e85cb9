//! The commands that read the journal. None needs a page.

use glassledger_ledger::{self as ledger, Checks, Receipt, Snapshot};
use glassledger_schemas::command::{self, LedgerOp};
use glassledger_schemas::id::{PRIVATE_SESSION, is_operation_id, timestamp};
use glassledger_schemas::reply::{Evidence, LedgerEvent, LedgerEvents, LedgerHead, LedgerVerified};
use glassledger_schemas::{Code, Command, Error, Reply, limits};

use super::evidence::Operation;
use super::failure::{Fault, ledger_error};
use super::labels::{DECISION, Labels};
use super::views::{EVERY_SESSION, Index, Term};
use super::{Inner, receipt, report, upkeep};

pub(super) fn answer(inner: &Inner, command: &Command, session: &str) -> Result<Reply, Error> {
    let absent = |code, id: Option<&str>| {
        let is_decided = |id| inner.read(|log, index| is_decided(log, index, id)).unwrap_or_default();
        match id {
            Some(id) if is_decided(id) => Error::new(code, format!("the evidence of operation {id} was erased"))
                .with_remedy("Repeat the step. The verdict itself is kept: see gp_ledger with this operationId."),
            Some(id) => Error::new(code, format!("the ledger holds no finished operation {id}")),
            None => Error::new(code, format!("session {session} has no action or assertion yet")),
        }
    };
    let operation = |id: Option<&str>| {
        let id = checked_id(id)?;
        inner.read(|log, index| find(log, index, id, session))?.ok_or_else(|| absent(Code::NoEvidence, id))
    };
    match command {
        Command::Diagnose(diagnose) => {
            let id = checked_id(diagnose.operation_id.as_deref())?;
            let diagnosed = inner.read(|log, index| {
                find(log, index, id, session)?.map(|operation| operation.diagnose(log, index)).transpose()
            })?;
            Ok(Reply::Diagnosed(Box::new(diagnosed.ok_or_else(|| absent(Code::NoOperation, id))?)))
        }
        Command::LastEvidence(last) => {
            let Operation { pack, place, .. } = operation(last.operation_id.as_deref())?;
            Ok(Reply::Evidence(Box::new(Evidence { evidence_pack: pack, ledger: place })))
        }
        Command::ExportEvidence(export) => {
            let (found, operation_id) = (operation(Some(&export.operation_id))?, Some(export.operation_id.clone()));
            let receipt = receipt::armour(&prove(inner, &command::Ledger { operation_id, ..Default::default() })?);
            report::one(&found, export.format.unwrap_or_default(), Some(receipt)).map(Reply::Report)
        }
        Command::RecentReports(recent) => {
            let limit = checked_limit(recent.limit.unwrap_or(5), limits::RECENT_REPORTS)?;
            let operations: Vec<_> = inner.read(|log, index| {
                let ids = latest(log, index, session, limit)?;
                ids.iter().rev().filter_map(|id| Operation::find(log, index, id).transpose()).collect()
            })?;
            if operations.is_empty() {
                return Err(absent(Code::NoEvidence, None));
            }
            report::recent(&operations, recent.format.unwrap_or_default()).map(Reply::Report)
        }
        Command::Ledger(request) => read_ledger(inner, request),
        _ => Err(Error::new(Code::Internal, "the journal cannot answer this command")),
    }
}

/// The ids of a session's last finished operations, newest first.
fn latest(log: &Snapshot, index: &Index, session: &str, limit: usize) -> Result<Vec<String>, Fault> {
    let mut ids = Vec::new();
    for seq in index.seqs(Term::Ending(session))?.rev().take(limit) {
        let id = log.event(seq?)?.and_then(|event| Labels::of(&event)?.operation());
        ids.push(id.ok_or_else(|| Fault::Stale("an ending leads to no operation".into()))?);
    }
    // A client such as iterate-harness connects afresh to ask about work that was done over another connection.
    if ids.is_empty() && session.starts_with(PRIVATE_SESSION) {
        latest(log, index, EVERY_SESSION, limit)
    } else {
        Ok(ids)
    }
}

fn find(log: &Snapshot, index: &Index, id: Option<&str>, session: &str) -> Result<Option<Operation>, Fault> {
    match id {
        Some(id) => Operation::find(log, index, id),
        None => latest(log, index, session, 1)?.first().map_or(Ok(None), |id| Operation::find(log, index, id)),
    }
}

fn is_decided(log: &Snapshot, index: &Index, id: &str) -> Result<bool, Fault> {
    let events = index.steps(id)?.into_iter().map(|seq| log.event(seq)).collect::<Result<Vec<_>, _>>()?;
    Ok(events.iter().flatten().filter_map(Labels::of).any(|labels| labels.kind == DECISION))
}

fn prove(inner: &Inner, request: &command::Ledger) -> Result<Receipt, Error> {
    let id = checked_id(request.operation_id.as_deref())?;
    inner.read(|log, index| {
        let steps = id.map(|id| index.steps(id)).transpose()?.unwrap_or_default();
        Ok(receipt::prove(log, steps, request)?)
    })?
}

pub(super) fn checked_id(id: Option<&str>) -> Result<Option<&str>, Error> {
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
    let implied = match () {
        () if request.since.is_some() || request.until.is_some() => LedgerOp::Prove,
        () if selects => LedgerOp::Events,
        () => LedgerOp::Head,
    };
    match request.op.unwrap_or(implied) {
        LedgerOp::Prove => {
            let members = serde_json::from_str(&prove(inner, request)?.to_string());
            members.map(Reply::Receipt).map_err(|error| Error::new(Code::Internal, error.to_string()))
        }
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
            let since = request.since.as_deref().map(str::parse).transpose();
            let since = since.map_err(|error| Error::new(Code::BadParams, format!("`since` is {error}")))?;
            let checks = since.into_iter().fold(Checks::new().key(key), Checks::since);
            let verified = ledger_verified(&ledger::verify_store(inner.home.path(), &checks).map_err(coded)?);
            Ok(Reply::LedgerVerified(if verified.ok { verified.with(upkeep::check(inner)?) } else { verified }))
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
    let (key, current_key) = (log.key()?.to_string(), log.current_key()?.1.to_string());
    Ok(LedgerHead { size: log.size(), key, current_key, head: log.head()?.to_string() })
}

/// The outcome of a verification as the doors show it.
pub fn ledger_verified(report: &ledger::Report) -> LedgerVerified {
    LedgerVerified {
        ok: report.ok(),
        size: report.size,
        first_bad_seq: report.failure.as_ref().and_then(|failure| failure.first_bad_seq),
        reason: report.failure.as_ref().map(|failure| failure.reason.clone()),
        projections: None,
    }
}
