//! The registry of projects.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// List the projects. A caller inside a project's root gets only that one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProjectList {
    /// List the others too.
    pub all: Option<bool>,
}

/// Register an app by url, bundleId or pid, with its own decision log. With projectId, change the given fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ProjectSet {
    pub display_name: String,
    pub project_id: Option<String>,
    pub url: Option<String>,
    pub bundle_id: Option<String>,
    pub pid: Option<u32>,
    /// The source folder. Paths are absolute.
    pub root: Option<String>,
    /// The recipe that gates a fix.
    pub recipe_config_path: Option<String>,
    pub calibration_assets_path: Option<String>,
    pub evidence_storage_path: Option<String>,
    /// Parts of URLs of requests that may fail.
    pub expect_requests: Option<Vec<String>>,
    /// Requests that a restore may repeat, as "POST /api/search" or "/log/*".
    pub safe_requests: Option<Vec<String>>,
    /// Names of fields to empty.
    pub clear: Option<Vec<String>>,
}

/// Read one project.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ProjectGet {
    pub project_id: String,
}

/// Takes a project off the list. No tool offers this: an agent must not remove what it is judged by.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ProjectRemove {
    pub project_id: String,
}
