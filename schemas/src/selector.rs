//! How a caller names an element.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Names an element. Every given field must match.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Selector {
    /// ARIA role, such as button, link, textbox, checkbox.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// The exact accessible name, or the text of an unnamed element.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The element's id or data-testid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identifier: Option<String>,
    /// A ref from the observed tree.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// A CSS selector.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub css: Option<String>,
    /// A selector for an ancestor.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "selector_or_ref")]
    #[schemars(with = "Option<serde_json::Map<String, serde_json::Value>>")]
    pub within: Option<Box<Selector>>,
    /// Which match to take, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nth: Option<u32>,
}

impl Selector {
    /// The selector of one node, by its ref.
    pub fn by_ref(reference: impl Into<String>) -> Self {
        Self { reference: Some(reference.into()), ..Self::default() }
    }
}

/// Reads a selector, or a bare string as a ref.
pub(crate) fn selector_or_ref<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: From<Selector>,
{
    let selector = match Option::<serde_json::Value>::deserialize(deserializer)? {
        None => return Ok(None),
        Some(serde_json::Value::String(reference)) => Selector::by_ref(reference),
        Some(value) => serde_json::from_value(value).map_err(serde::de::Error::custom)?,
    };
    Ok(Some(selector.into()))
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            self.role.clone(),
            self.title.as_ref().map(|title| format!("\"{title}\"")),
            self.identifier.as_ref().map(|identifier| format!("#{identifier}")),
            self.reference.as_ref().map(|reference| format!("ref {reference}")),
            self.css.as_ref().map(|css| format!("css `{css}`")),
            self.nth.map(|nth| format!("nth {nth}")),
            self.within.as_ref().map(|within| format!("within {within}")),
        ];
        f.write_str(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }
}
