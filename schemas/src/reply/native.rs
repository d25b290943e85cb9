//! Replies about native apps.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A running app that can be attached to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AppRow {
    pub pid: u32,
    pub app_name: String,
    /// Its bundle id on macOS, and its desktop id on Linux.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundle_id: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Apps {
    pub apps: Vec<AppRow>,
}

/// What the system allows the daemon's own process. Linux has no such grants.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Permissions {
    pub identity: Identity,
    /// By `accessibility`, `screenRecording`, `inputMonitoring` and `developerTools`.
    pub permissions: BTreeMap<String, Grant>,
}

/// Whom the system holds the grants for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    pub binary_path: String,
    pub has_bundle_identity: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundle_identifier: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundle_path: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Grant {
    Granted,
    Denied,
    NotDetermined,
    Unverifiable,
}

display_as_wire_name!(Grant);
