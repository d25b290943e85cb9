//! Replies about the ledger.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LedgerRef;
use crate::command::Retention;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LedgerHead {
    pub size: u64,
    /// The first C2SP verifier key.
    pub key: String,
    /// The one that signs now, which differs after a rotation.
    pub current_key: String,
    /// The signed note.
    pub head: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LedgerEvents {
    pub size: u64,
    pub events: Vec<LedgerEvent>,
    /// The seq to ask for next, if the reply stops early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub next: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LedgerEvent {
    pub seq: u64,
    pub id: String,
    pub time: String,
    /// Absent if erased.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<serde_json::Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LedgerVerified {
    pub ok: bool,
    pub size: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_bad_seq: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// For a store whose chain verifies.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub projections: Option<Projections>,
}

impl LedgerVerified {
    /// Adds the check of the projections. One that differs fails the whole.
    #[must_use]
    pub fn with(self, projections: Projections) -> Self {
        let differs = projections.state == ProjectionState::Differs;
        let reason = self.reason.or_else(|| projections.reason.clone().filter(|_| differs));
        Self { ok: self.ok && !differs, reason, projections: Some(projections), ..self }
    }
}

/// How the index and the decision log compare with a replay of the ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Projections {
    pub state: ProjectionState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ProjectionState {
    Current,
    /// Right as far as they go, as after a crash. The daemon catches them up before it uses them.
    Behind,
    Differs,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rotated {
    /// The verifier key that signs from now on.
    pub key: String,
    pub ledger: LedgerRef,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Erased {
    /// Nothing was changed: the rest says what would be.
    pub dry_run: bool,
    /// The events that lost their bodies.
    pub seqs: Vec<u64>,
    /// How many trees and images were removed.
    pub blobs: u64,
    pub artifacts: u64,
    /// The sessions that were closed, because their pages would have recorded the text again.
    pub sessions: Vec<String>,
    /// The places in the state folder that still hold the text.
    pub remaining: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<LedgerRef>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Retained {
    pub policy: Retention,
    /// Nothing was changed: the rest says what would be.
    pub dry_run: bool,
    /// How many trees and images were removed.
    pub blobs: u64,
    pub artifacts: u64,
    /// The stored size of what was removed, and of what stays.
    pub bytes: u64,
    pub kept_bytes: u64,
    /// The erasure, if anything was due.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<LedgerRef>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rebuilt {
    /// How many events were replayed.
    pub size: u64,
    /// How many lines the decision log has.
    pub decisions: u64,
}
