//! The flags that choose events.

use clap::Args;
use glassledger_engine::{Filter, project_of};
use glassledger_schemas::id::is_operation_id;
use glassledger_schemas::pack::Outcome;
use glassledger_schemas::units;

#[derive(Args)]
#[command(next_help_heading = "Filters (-s is one too)")]
pub(crate) struct Flags {
    /// Only this project's: any address on its origin, or its folder.
    #[arg(long, value_name = "URL|FOLDER", value_parser = project)]
    project: Option<String>,
    /// Only from this time on: 2026-03-01, 2026-03-01T09:30 (both UTC), a time with an offset, or an age such as 2h.
    #[arg(long, value_name = "TIME", value_parser = units::time_ms)]
    after: Option<i64>,
    /// Only before this time.
    #[arg(long, value_name = "TIME", value_parser = units::time_ms)]
    before: Option<i64>,
    /// Only this kind, such as assert or act.result; act matches every act.*.
    #[arg(long)]
    kind: Option<String>,
    /// Only results, assertions and decisions with this outcome: pass, fail, inconclusive or blocked.
    #[arg(long, value_parser = outcome)]
    outcome: Option<Outcome>,
    /// Only this operation's.
    #[arg(long, value_name = "ID", value_parser = operation)]
    operation: Option<String>,
    /// Only events whose body holds this text, in any case.
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
}

impl Flags {
    pub(super) fn into_filter(self, session: Option<String>) -> Filter {
        let mut filter = Filter::default();
        (filter.session, filter.project, filter.kind) = (session, self.project, self.kind);
        (filter.after_ms, filter.before_ms) = (self.after, self.before);
        (filter.outcome, filter.operation_id, filter.text) = (self.outcome, self.operation, self.text);
        filter
    }
}

fn project(text: &str) -> Result<String, &'static str> {
    let local = std::fs::canonicalize(text).ok().and_then(|path| {
        if path.is_dir() { url::Url::from_directory_path(path) } else { url::Url::from_file_path(path) }.ok()
    });
    let bare_host =
        || (!text.contains("://") && !text.starts_with(['/', '.'])).then(|| project_of(&format!("http://{text}")));
    (project_of(text).or_else(|| project_of(local?.as_str())).or_else(|| bare_host()?))
        .ok_or("expected an address such as http://localhost:3000, or a folder that exists")
}

fn outcome(text: &str) -> Result<Outcome, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "expected pass, fail, inconclusive or blocked")
}

pub(super) fn operation(text: &str) -> Result<String, &'static str> {
    is_operation_id(text).then(|| text.to_owned()).ok_or("expected op_ followed by 26 capitals and digits")
}
