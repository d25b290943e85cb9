//! Commands that read the ledger, and those with which its owner looks after it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::units;

/// Read the signed ledger that records every step: its head and key, its events, a check of the whole chain, a
/// receipt that proves one operation offline, or anchors: what is proven so far, to keep across a compaction.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Ledger {
    /// Default head.
    pub op: Option<LedgerOp>,
    /// For events: the first seq. Default: the newest events.
    pub from: Option<u64>,
    /// For events and anchors: 1 to 100.
    pub limit: Option<u32>,
    /// For events and prove: only this operation's.
    pub operation_id: Option<String>,
    /// For prove and verify: an earlier signed head that the ledger must extend.
    pub since: Option<String>,
    /// For prove: the signed head to prove against. Default: the newest.
    pub until: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum LedgerOp {
    #[default]
    Head,
    Events,
    Verify,
    Prove,
    Anchors,
}

/// Looks after the ledger. No tool offers this: an agent must not erase what it is judged by.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub enum Upkeep {
    RotateKey {
        reason: Option<String>,
    },
    Erase {
        target: Erasable,
        reason: Option<String>,
        dry_run: bool,
    },
    /// Sets the retention and applies it. Without `policy`, reports the one in force and what is due under it.
    Retain {
        policy: Option<Retention>,
        dry_run: bool,
    },
    /// Drops the projections and replays the ledger.
    Rebuild {},
    /// Compares the projections with a replay, and changes nothing.
    CheckProjections {},
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Erasable {
    /// These events, with their trees and images.
    Events(Vec<u64>),
    /// This operation's events, with their trees and images.
    Operation(String),
    /// Whatever holds this text.
    Text(String),
}

impl std::fmt::Debug for Erasable {
    /// Shows nothing, since one variant holds a secret.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Erasable").finish_non_exhaustive()
    }
}

/// How long, and how much of, the trees, images and artifacts are kept. Events are kept for ever.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Retention {
    /// Counted from the last use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_age_ms: Option<u64>,
    /// For all of them together. The longest unused go first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<u64>,
}

impl std::fmt::Display for Retention {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let age = self.max_age_ms.map(|age| format!("for {} after their last use", units::show_age(age)));
        let size = self.max_bytes.map(|size| format!("up to {} in all", units::show_bytes(size)));
        let limits = age.into_iter().chain(size).reduce(|age, size| format!("{age}, and {size}"));
        write!(f, "trees, images and artifacts stay {}", limits.as_deref().unwrap_or("for ever"))
    }
}
