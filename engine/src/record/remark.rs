//! Notes and countersignatures.

use glassledger_ledger::SignedHead;
use glassledger_schemas::command::{Countersign, Note};
use glassledger_schemas::event::{Actor, What};
use glassledger_schemas::limits::NOTE_UNITS;
use glassledger_schemas::{Code, Error, Event};

use super::{Inner, evidence, query};

/// It joins the operation's session and project, so that an export of either includes it.
pub(super) fn note(inner: &Inner, Note { operation_id, text }: Note, actor: Actor) -> Result<Event, Error> {
    query::checked_id(Some(&operation_id))?;
    if text.trim().is_empty() || text.encode_utf16().count() > NOTE_UNITS {
        return Err(Error::new(Code::BadParams, format!("a note must have from 1 to {NOTE_UNITS} characters")));
    }
    let first = inner
        .read(|log, index| index.steps(&operation_id)?.first().map(|seq| evidence::load(log, *seq)).transpose())?;
    let Some(Event { session, project, project_id, .. }) = first.and_then(|stored| stored.event) else {
        return Err(Error::new(Code::NoOperation, format!("the ledger holds no operation {operation_id}")));
    };
    Ok(Event { project, project_id, ..Event::new(What::Note { operation_id, text }, &session, actor) })
}

pub(super) fn countersign(inner: &Inner, Countersign { head, key }: Countersign, actor: Actor) -> Result<Event, Error> {
    let refusal = |reason: String| {
        Error::new(Code::BadParams, reason)
            .with_remedy("Verify the ledger again, and countersign the head that verified.")
    };
    let head: SignedHead = head.parse().map_err(|error| refusal(format!("`head` is {error}")))?;
    if !head.is_countersigned_by(&key) {
        return Err(refusal("the head bears no valid signature of that key".into()));
    }
    inner.read(|log, _| Ok(log.extends(&head)))?.map_err(|_| refusal("the head is not one of this ledger's".into()))?;
    Ok(Event::new(What::Countersign { size: head.size(), head: head.to_string(), key }, "", actor))
}
