//! The layout audit of a session's interface.

use std::time::Instant;

use glassledger_schemas::command::AuditUi;
use glassledger_schemas::event::What;
use glassledger_schemas::reply::Audited;
use glassledger_schemas::{Error, Reply};
use glassledger_surface::audit::{judge, walk};

use super::Context;
use crate::arguments;
use crate::session::Turn;

const LEAST_TARGET_PT: f64 = 44.0;

pub(crate) async fn audit(context: &Context, turn: &mut Turn, asked: &AuditUi) -> Result<Reply, Error> {
    let least = arguments::within("minHitTargetPt", asked.min_hit_target_pt.unwrap_or(LEAST_TARGET_PT), 1.0..=400.0)?;
    let capture_depth = arguments::depth(asked.max_depth)?;
    let (session, started) = (turn.attached()?, Instant::now());
    let tree = session.driver.read().await?;
    let (nodes, has_deeper) = walk(&tree, capture_depth);
    let references: Vec<_> = nodes.iter().map(|(_, node)| node.reference.as_str()).collect();
    let geometry = session.driver.layout(&references).await?;
    let too_deep = has_deeper.then(|| format!("there are nodes below level {capture_depth}"));
    let audited = judge(&nodes, &geometry, least, tree.gaps.first().cloned().or(too_deep));
    let what = What::Audit { url: tree.url, verdict: audited.verdict, rule_counts: audited.rule_counts.clone() };
    let (ledger, latency_ms) = (context.record(what).await?, started.elapsed().as_millis() as u64);
    Ok(Reply::Audited(Box::new(Audited { capture_depth, latency_ms, ledger, ..audited })))
}
