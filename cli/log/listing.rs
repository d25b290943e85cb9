//! An event as one line for a person. Page text is left as it is, and is escaped when the line is printed.

use glassledger_engine::archive::summary;
use glassledger_schemas::reply::LedgerEvent;

pub(super) fn line(event: &LedgerEvent) -> String {
    let field = |name| event.body.as_ref().and_then(|body| body[name].as_str());
    let (kind, session) = (field("kind").unwrap_or("(erased)"), field("session").unwrap_or_default());
    let outcome = field("outcome").map(|outcome| format!("{outcome} ")).unwrap_or_default();
    let detail = event.body.as_ref().map(summary).unwrap_or_default();
    format!("{:>6}  {}  {kind:<11}  {session}  {outcome}{detail}", event.seq, event.time).trim_end().to_owned()
}
