//! Choosing events by what they say.

use glassledger_ledger::Event;
use glassledger_schemas::pack::Outcome;

use super::labels::Labels;

/// An event matches if it meets every condition that is given. An erased one can meet only those on time.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Filter {
    pub session: Option<String>,
    /// As [`project_of`] gives it. A folder includes those inside it.
    pub project: Option<String>,
    /// A kind, or the part of one before its dot.
    pub kind: Option<String>,
    pub outcome: Option<Outcome>,
    pub operation_id: Option<String>,
    /// At or after this time.
    pub after_ms: Option<i64>,
    pub before_ms: Option<i64>,
    /// Anywhere in the body, in any case.
    pub text: Option<String>,
}

impl Filter {
    pub fn matches(&self, event: &Event) -> bool {
        let Self { session, project, kind, outcome, operation_id, after_ms, before_ms, text } = self;
        let (time, body) = (event.time_ms(), event.body().unwrap_or_default());
        let is_possible = after_ms.is_none_or(|after| time >= after)
            && before_ms.is_none_or(|before| time < before)
            // Searching is much quicker than parsing.
            && operation_id.as_ref().is_none_or(|id| body.contains(id))
            && text.as_ref().is_none_or(|text| body.to_lowercase().contains(&json_spelling(text).to_lowercase()));
        if !is_possible || [session, project, kind, operation_id].iter().all(|it| it.is_none()) && outcome.is_none() {
            return is_possible;
        }
        Labels::of(event).is_some_and(|labels| {
            let family = labels.kind.split('.').next();
            session.as_ref().is_none_or(|session| *session == labels.session)
                && project
                    .as_ref()
                    .is_none_or(|project| labels.project.as_ref().is_some_and(|own| is_within(own, project)))
                && kind.as_deref().is_none_or(|kind| kind == labels.kind || Some(kind) == family)
                && (operation_id.is_none() || *operation_id == labels.operation())
                && (outcome.is_none() || *outcome == labels.outcome())
        })
    }
}

/// Only a folder ends with a slash.
fn is_within(own: &str, project: &str) -> bool {
    own == project || (project.ends_with('/') && own.starts_with(project))
}

/// `text` as it stands inside a JSON string.
pub(super) fn json_spelling(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// The project that a page belongs to: the origin of a web address, or the folder of a file. An app is its own.
pub fn project_of(url: &str) -> Option<String> {
    let url = url::Url::parse(url).ok()?;
    match url.scheme() {
        "http" | "https" => Some(url.origin().ascii_serialization()),
        "file" => Some(url.join(".").ok()?.into()),
        "app" => Some(url.into()),
        _ => None,
    }
}
