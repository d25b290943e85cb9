//! Commands for a person at a terminal, who stores what an agent may use and never see. No tool offers them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Opens a visible browser for a person to sign in.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BeginLogin {
    pub url: String,
    /// The variables that name the person's display. The daemon may have been started without them.
    pub display: BTreeMap<String, String>,
}

/// Changes or lists the stored logins and secrets.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub enum Vault {
    /// Saves the session's cookies and storage.
    SaveLogin {
        name: String,
    },
    /// With an `origin`, the secret is typed only into fields of that origin.
    SetSecret {
        name: String,
        value: String,
        origin: Option<String>,
    },
    Remove {
        kind: Stored,
        name: String,
    },
    List {
        kind: Stored,
    },
}

impl std::fmt::Debug for Vault {
    /// Shows nothing, since one variant holds a secret.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Vault").finish_non_exhaustive()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Stored {
    Login,
    Secret,
}

display_as_wire_name!(Stored);
