//! Waiting for a page, and asking after its probes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::selector::Selector;

/// Wait until the page reaches a state. Running out of time is `matched: false`, not an error. Actions already wait
/// for their own work; this is for what comes later or unasked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Wait {
    /// Exactly one field.
    #[serde(rename = "for")]
    pub condition: Condition,
    /// Default 10000.
    pub timeout_ms: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// CSS, or a selector object, that is to be visible.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "selector_or_css")]
    #[schemars(with = "Option<String>")]
    pub selector: Option<Selector>,
    /// Text that is to be in the page.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// A path, a part of the URL, or a glob.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The page has loaded, and its Astro islands are hydrated.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hydration: Option<bool>,
    /// Milliseconds to sleep.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<u64>,
}

fn selector_or_css<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Selector>, D::Error> {
    match Option::<serde_json::Value>::deserialize(deserializer)? {
        Some(serde_json::Value::String(css)) => Ok(Some(Selector { css: Some(css), ..Selector::default() })),
        other => other.map(serde_json::from_value).transpose().map_err(serde::de::Error::custom),
    }
}

/// List the page's probes. A page that sets `window.glassledgerProbe = {name, state()}` has its state checked against
/// its view on each action.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProbeStatus {}
