//! What an action did, in more detail than an evidence pack can hold.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::pack::SourceLine;

/// One difference between two trees.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub op: ChangeOp,
    #[serde(rename = "ref")]
    pub reference: String,
    pub role: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The field's old value, or the text of a removed subtree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// The field's new value, or the text of an added subtree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ChangeOp {
    Added,
    Removed,
    Changed,
    Moved,
}

display_as_wire_name!(ChangeOp);

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.role)?;
        self.title.iter().try_for_each(|title| write!(f, " \"{title}\""))?;
        let (before, after) = (self.before.as_deref().unwrap_or(""), self.after.as_deref().unwrap_or(""));
        match (&self.field, self.after.as_ref().or(self.before.as_ref())) {
            (Some(field), _) => write!(f, " {field}: \"{before}\" -> \"{after}\""),
            (None, Some(text)) => write!(f, " {}: \"{text}\"", self.op),
            (None, None) => write!(f, " {}", self.op),
        }
    }
}

/// What the action caused besides changes to the tree and the pixels.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Effects {
    /// The app's own handlers that ran.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub handlers: Vec<SourceLine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<NetworkRequest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<PageError>,
    /// What the action passed to `console.error`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub console: Vec<String>,
    /// The new URL, if it changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialog: Option<OpenDialog>,
    /// Windows that opened.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub windows: Vec<OpenWindow>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub file_chooser: bool,
    /// Names of files that began to download.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub downloads: Vec<String>,
    /// Writes that leave no mark on the view: storage, cookies, the clipboard, sockets.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<String>,
    /// What scrolled, and by how much.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scrolled: Vec<String>,
    /// How a native app ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit: Option<String>,
    /// What a launched program wrote to standard error meanwhile, or the end of that if it died.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stderr: Vec<String>,
    /// Where a native app hung or crashed, innermost frame first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NetworkRequest {
    pub method: String,
    pub url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why no answer came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The caller said that this request may fail or stay open.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub expected: bool,
}

impl NetworkRequest {
    /// Whether the request counts against the action.
    pub fn failed(&self) -> bool {
        !self.expected && (self.error.is_some() || self.status.is_some_and(|status| status >= 400))
    }
}

impl std::fmt::Display for NetworkRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.method, self.url)?;
        self.status.iter().try_for_each(|status| write!(f, " -> {status}"))?;
        self.error.iter().try_for_each(|error| write!(f, " -> {error}"))
    }
}

/// An uncaught exception or rejection.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PageError {
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<SourceLine>,
}

impl std::fmt::Display for PageError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)?;
        self.at.iter().try_for_each(|at| write!(f, " (at {at})"))
    }
}

/// An `alert`, `confirm`, `prompt` or `beforeunload` that awaits an answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OpenDialog {
    #[serde(rename = "type")]
    pub kind: String,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OpenWindow {
    pub url: String,
}
