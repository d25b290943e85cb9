//! Starting a native program.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Starts a program and attaches to it. No tool offers this: only a person's command line names a program.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Launch {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// Its working folder.
    pub folder: String,
    /// Its whole environment.
    pub variables: BTreeMap<String, String>,
    /// On a private display.
    pub headless: bool,
    pub keep_images: bool,
    /// How long it may take to show a window.
    pub timeout_ms: Option<u64>,
}

impl std::fmt::Debug for Launch {
    /// Leaves the variables out.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Launch").field("command", &self.command).finish_non_exhaustive()
    }
}
