//! Projects, as they are stored and shown.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::LedgerRef;

/// An app, named by exactly one of `url`, `bundleId` and `pid`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Project {
    pub project_id: String,
    pub display_name: String,
    pub created_at: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundle_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pid: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recipe_config_path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calibration_assets_path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence_storage_path: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expect_requests: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub safe_requests: Vec<String>,
    /// In replies: the file that holds this project's verdicts alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision_log: Option<String>,
    /// In the reply to `project_set`: always false.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requires_daemon_restart: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Projects {
    pub projects: Vec<Project>,
    /// How many are not listed, because the caller is inside the root of this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub others: Option<usize>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OneProject {
    pub project: Project,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ledger: Option<LedgerRef>,
}
