//! Anchors: the few facts that an agent needs again after its context was compacted. They hold no page text.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glassledger_schemas::event::{Decision, What};
use glassledger_schemas::limits::LEDGER_EVENTS;
use glassledger_schemas::pack::Outcome;
use glassledger_schemas::reply::{Anchor, Anchors, Coverage, CoverageState};
use glassledger_schemas::{Error, LedgerRef, Reply};
use serde::Deserialize;

use crate::operation::Context;
use crate::project::place;
use crate::record::archive::{Scope, Step};
use crate::source::root_id;
use crate::{arguments, text_file};

const OPERATIONS: u32 = 8;
/// The newest decisions that coverage is counted from.
const COUNTED: usize = 2000;
/// Dimensions that are listed.
const DIMENSIONS: usize = 64;

struct Verdict {
    decision: Decision,
    dimension: Option<String>,
    ledger: LedgerRef,
}

pub(crate) async fn list(context: &Context, limit: Option<u32>) -> Result<Reply, Error> {
    let limit = arguments::within("limit", limit.unwrap_or(OPERATIONS), 1..=LEDGER_EVENTS)? as usize;
    let (folder, own) = (context.source_folder(), place::around(&context.projects, context.caller.folder.as_deref()));
    let scope = match (own.filter(|own| own.url.is_some()), &folder) {
        (Some(own), _) => Scope::Project(own.project_id.clone()),
        (None, Some(folder)) => Scope::Root(root_id(folder)),
        (None, None) => Scope::Machine,
    };
    let (steps, head) =
        context.journal.look(move |archive| Ok((archive.decisions(&scope, COUNTED)?, archive.head()?))).await?;
    let verdicts: Vec<_> = steps.into_iter().filter_map(verdict).collect();
    let source = match &folder {
        // A source that cannot be hashed equals none that was.
        Some(folder) => Some(context.sources.hash(folder).await.unwrap_or_default()),
        None => None,
    };
    let (planned, trouble) =
        planned(context, folder.as_deref()).map_or_else(|reason| (Vec::new(), Some(reason)), |it| (it, None));
    let others: BTreeSet<_> =
        verdicts.iter().filter_map(|it| it.dimension.as_ref()).filter(|it| !planned.contains(it)).collect();
    let dimensions =
        planned.iter().map(|it| (it, true)).chain(others.into_iter().map(|it| (it, false))).take(DIMENSIONS);
    let coverage: Vec<_> =
        dimensions.map(|(name, planned)| cover(name, planned, &verdicts, source.as_deref())).collect();
    let mut latest: Vec<_> = verdicts.iter().filter(|it| it.decision.part_of.is_none()).take(limit).collect();
    latest.reverse();

    let mut lines =
        vec![format!("Glassledger anchors at {} events. Only a line marked proof may be cited as a fix.", head.size)];
    lines.extend(latest.iter().map(|verdict| line(verdict, source.as_deref())));
    lines.extend(latest.is_empty().then(|| "No verdict is on record here.".to_owned()));
    let states: Vec<_> = coverage
        .iter()
        .map(|it| {
            format!(
                "{} {}{}",
                it.dimension,
                it.state,
                if it.planned || planned.is_empty() { "" } else { " (unplanned)" }
            )
        })
        .collect();
    lines.extend((!states.is_empty()).then(|| format!("Coverage: {}", states.join(", "))));
    lines.extend(trouble);
    let anchor = |it: &&Verdict| Anchor {
        operation_id: it.decision.operation_id.clone(),
        outcome: it.decision.outcome,
        ledger: it.ledger.clone(),
    };
    Ok(Reply::Anchors(Anchors { text: lines.join("\n"), operations: latest.iter().map(anchor).collect(), coverage }))
}

fn verdict(Step { event, ledger, .. }: Step) -> Option<Verdict> {
    let What::Decision(decision) = event.what else { return None };
    Some(Verdict { decision, dimension: event.dimension, ledger })
}

fn line(Verdict { decision, dimension, ledger }: &Verdict, source: Option<&str>) -> String {
    let what = match (decision.property, decision.action) {
        (Some(property), _) => format!("assert {property}"),
        (None, Some(action)) => format!("act {action}"),
        (None, None) => "recipe".to_owned(),
    };
    let standing = match decision.citable {
        true if source.is_none() || source == decision.source.as_deref() => " proof",
        true => " stale",
        false => "",
    };
    let dimension = dimension.as_ref().map(|dimension| format!(" [{dimension}]")).unwrap_or_default();
    format!(
        "{} {} {what}{dimension}{standing} seq {} event {}",
        decision.operation_id, decision.outcome, ledger.seq, ledger.id
    )
}

/// `verdicts` are the newest first.
fn cover(dimension: &str, planned: bool, verdicts: &[Verdict], source: Option<&str>) -> Coverage {
    let own: Vec<_> =
        verdicts.iter().filter(|it| it.dimension.as_deref() == Some(dimension)).map(|it| &it.decision).collect();
    let assertions = || own.iter().filter(|decision| decision.property.is_some());
    // A run's assertions share its check, and only those of its newest run count.
    let is_newest = |decision: &&&Decision| {
        let newest = assertions().find(|other| other.check == decision.check);
        newest.is_some_and(|it| {
            it.operation_id == decision.operation_id || (it.part_of.is_some() && it.part_of == decision.part_of)
        })
    };
    let current: Vec<_> =
        assertions().filter(|it| source.is_none() || it.source.as_deref() == source).filter(is_newest).collect();
    let state = match own.first() {
        None => CoverageState::Unchecked,
        Some(newest) if current.iter().chain([&newest]).any(|it| it.outcome != Outcome::Pass) => CoverageState::Failing,
        Some(_) if !current.is_empty() => CoverageState::Proven,
        Some(_) if assertions().next().is_some() => CoverageState::Stale,
        Some(_) => CoverageState::Unasserted,
    };
    Coverage { dimension: dimension.to_owned(), planned, state, verdicts: own.len() as u64 }
}

/// The dimensions of iterate-harness's run plan, in its order. The error is a line for the reader.
fn planned(context: &Context, root: Option<&Path>) -> Result<Vec<String>, String> {
    #[derive(Deserialize)]
    struct Plan {
        dimensions: Vec<Planned>,
    }
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Planned {
        Described { id: String },
        Bare(String),
    }
    let folder = context.caller.folder.as_deref().map(Path::new);
    let named = context
        .caller
        .run_plan
        .as_ref()
        .map(|path| folder.map_or_else(|| PathBuf::from(path), |folder| folder.join(path)));
    let mut usual = folder.into_iter().chain(root).map(|folder| folder.join(".iterate/run-plan.json"));
    let Some(path) = named.or_else(|| usual.find(|path| path.exists())) else { return Ok(Vec::new()) };
    let unread = |reason: &str| format!("The run plan {} was not read: {reason}.", path.display());
    let text = text_file::read(&context.home, &path).map_err(|reason| unread(&reason))?;
    let plan: Plan = serde_json::from_str(&text).map_err(|_| unread("it is no JSON object with `dimensions`"))?;
    let ids = plan.dimensions.into_iter().map(|(Planned::Described { id } | Planned::Bare(id))| id);
    ids.map(|id| arguments::dimension(Some(&id)).map(|()| id).map_err(|_| unread("an id is not kebab-case"))).collect()
}
