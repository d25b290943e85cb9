//! The reply of a layout audit.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LedgerRef;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Audited {
    pub verdict: AuditVerdict,
    pub findings: Vec<Finding>,
    pub coverage: AuditCoverage,
    pub rule_counts: BTreeMap<String, u64>,
    pub min_hit_target_pt: f64,
    pub overlap_scan_truncated: bool,
    pub window_known: bool,
    pub complete: bool,
    pub stop_reason: Option<String>,
    pub capture_depth: u32,
    pub latency_ms: u64,
    pub ledger: LedgerRef,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum AuditVerdict {
    Pass,
    Advisory,
    Blocking,
    /// Too little could be measured.
    Insufficient,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Severity {
    Advisory,
    Blocking,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    /// Child indices from the root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub element_path: Option<String>,
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub detail: String,
    pub measured: BTreeMap<String, f64>,
}

/// How many nodes have a box, have none, and could not be asked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuditCoverage {
    pub total: usize,
    pub measured: usize,
    pub absent: usize,
    pub unread: usize,
    pub ratio: f64,
}

display_as_wire_name!(AuditVerdict, Severity);
