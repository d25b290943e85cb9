//! An event as one line for a person. Page text is left as it is, and is escaped when the line is printed.

use glassledger_schemas::Event;
use glassledger_schemas::event::What;
use glassledger_schemas::reply::LedgerEvent;
use serde::Deserialize;
use serde_json::Value;

use super::units;

/// Characters of detail on a line. `--json` has the rest.
const DETAIL_CHARS: usize = 160;

pub(super) fn line(event: &LedgerEvent) -> String {
    let field = |name| event.body.as_ref().and_then(|body| body[name].as_str());
    let (kind, session) = (field("kind").unwrap_or("(erased)"), field("session").unwrap_or_default());
    let known = event.body.as_ref().and_then(|body| Event::deserialize(body).ok());
    let mut detail =
        known.map(|known| detail(known.what)).or_else(|| event.body.as_ref().map(own_detail)).unwrap_or_default();
    if let Some((cut, _)) = detail.char_indices().nth(DETAIL_CHARS) {
        detail.replace_range(cut.., "…");
    }
    format!("{:>6}  {}  {kind:<11}  {session}  {detail}", event.seq, event.time).trim_end().to_owned()
}

fn detail(what: What) -> String {
    match what {
        What::Attach { url, .. } | What::Goto { url, .. } | What::Capture { url, .. } => url,
        What::Observe { url, node_count, .. } => format!("{url}, {node_count} nodes"),
        What::Resize { viewport, .. } => format!("{}x{}", viewport.width, viewport.height),
        What::Detach { reason, .. } => reason,
        What::Intent(intent) => format!("{} {}", intent.action, intent.target),
        What::Result(result) => {
            result.pack.diagnosis.map(|found| format!("{}: {}", found.class, found.report.anomaly)).unwrap_or_default()
        }
        What::Indeterminate { operation_id, .. } => format!("{operation_id} may or may not have been sent"),
        What::Late { operation_id, error, .. } => format!("{operation_id} raised {error}"),
        What::Assert { pack, .. } => pack.assertion.map_or_else(String::new, |made| {
            format!("{} of {}: expected {}, actual {}", made.property, made.selector, made.expected, made.actual)
        }),
        What::Dialog { action, dialog, .. } => format!("{action} {} \"{}\"", dialog.kind, dialog.message),
        What::Wait { matched, .. } => if matched { "reached" } else { "not reached" }.to_owned(),
        What::LoginSaved { name, .. } | What::SecretSet { name, .. } | What::Removed { name, .. } => name,
        What::Refusal { command, error, .. } => format!("{command}: {}: {}", error.code, error.message),
        What::Decision(decision) => format!("{} {}", decision.outcome, decision.operation_id),
        What::Retention(policy) => {
            let limits =
                policy.max_age_ms.map(units::show_age).into_iter().chain(policy.max_bytes.map(units::show_bytes));
            limits.reduce(|age, size| format!("{age}, {size}")).unwrap_or_else(|| "off".to_owned())
        }
        _ => String::new(),
    }
}

/// For the ledger's own events.
fn own_detail(body: &Value) -> String {
    let lists = [("seqs", "events"), ("blobs", "blobs"), ("artifacts", "artifacts")].into_iter();
    let counts = lists.filter_map(|(name, label)| Some(format!("{label}: {}", body[name].as_array()?.len())));
    let texts = ["reason", "fault", "key"].into_iter().filter_map(|name| body[name].as_str().map(str::to_owned));
    counts.chain(texts).collect::<Vec<_>>().join("; ")
}
