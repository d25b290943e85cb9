//! What people add to the record without touching a page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Add a signed note to an operation, for whoever reads the ledger. It changes no verdict.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Note {
    pub operation_id: String,
    pub text: String,
}

/// Records an auditor's signature on one of this ledger's heads.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Countersign {
    /// The signed head, with the auditor's signature line added.
    pub head: String,
    /// The auditor's C2SP verifier key.
    pub key: String,
}
