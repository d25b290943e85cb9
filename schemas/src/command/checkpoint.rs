//! Saving the state of an interface, and going back to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Act;

/// Save a checkpoint: the URL, cookies and storage of the last load, and the steps since.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Snapshot {
    /// Levels to compare. Default: all.
    pub max_depth: Option<u32>,
}

/// Return to a checkpoint in a fresh page, replay its steps and compare the tree. If not `consistent`, see
/// `differences`. Stops before a step that wrote to a server.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Restore {
    pub snapshot_id: String,
    /// Actions to run instead: from the present page, or with restore_snapshot from the checkpoint's load.
    #[schemars(with = "Option<Vec<serde_json::Map<String, serde_json::Value>>>")]
    pub steps: Option<Vec<Act>>,
    /// compare never acts.
    pub mode: Option<RestoreMode>,
    /// Also replay steps that sent a request other than GET.
    pub allow_writes: Option<bool>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RestoreMode {
    Compare,
    #[default]
    Ffwd,
    RestoreSnapshot,
    RollbackFull,
}

display_as_wire_name!(RestoreMode);
