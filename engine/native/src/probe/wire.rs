//! What a probe sends, in GlassPane's format: one JSON object a line, typed by `t`.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Deserialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// What a probe may report of its own losses.
pub(super) const COUNTERS: [&str; 6] = [
    "droppedEvents",
    "droppedWrites",
    "rejectedKeys",
    "droppedInboundFrames",
    "droppedInboundLines",
    "durationOverflowCount",
];
pub(super) const SOURCES: [&str; 3] = ["z1-macro", "z2-mirror", "z3-kvc"];

pub(super) type Domains = BTreeMap<String, BTreeMap<String, String>>;

#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "t", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Frame {
    Hello {
        pid: u32,
        app_name: String,
        probe_version: String,
        bundle_id: Option<String>,
        capabilities: Option<Vec<String>>,
        #[serde(flatten)]
        others: BTreeMap<String, Value>,
    },
    Handler {
        file: String,
        line: u32,
        duration_ns: Option<Value>,
    },
    State {
        key: String,
        before: String,
        after: String,
        source: String,
    },
    Checkpoint {
        #[serde(rename = "ref")]
        reference: String,
        domains: Option<Domains>,
        digest: Option<String>,
        error: Option<String>,
    },
    Result {
        ok: bool,
        post_state_digest: Option<String>,
        error: Option<String>,
    },
    HandlerDurationOverflow {},
}

/// The digest of a checkpoint in the format `gpz1-json-v1`, which has no short escapes for backspace and form feed.
pub(super) fn digest(domains: &Domains) -> String {
    fn quoted(text: &str) -> String {
        let mut out = String::from('"');
        for character in text.chars() {
            match character {
                '"' | '\\' => out.extend(['\\', character]),
                '\n' => out.push_str("\\n"),
                '\r' => out.push_str("\\r"),
                '\t' => out.push_str("\\t"),
                '\0'..' ' => drop(write!(out, "\\u{:04x}", u32::from(character))),
                _ => out.push(character),
            }
        }
        out + "\""
    }
    fn object<T>(fields: &BTreeMap<String, T>, value: impl Fn(&T) -> String) -> String {
        let fields: Vec<_> = fields.iter().map(|(key, field)| format!("{}:{}", quoted(key), value(field))).collect();
        format!("{{{}}}", fields.join(","))
    }
    hex::encode(Sha256::digest(object(domains, |domain| object(domain, |value| quoted(value)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_is_of_sorted_compact_json_with_long_escapes() {
        let domains = serde_json::from_str(r#"{"b": {}, "a": {"k": "é/\b\f\n\""}}"#).unwrap();
        assert_eq!(digest(&domains), hex::encode(Sha256::digest(r#"{"a":{"k":"é/\u0008\u000c\n\""},"b":{}}"#)));
    }
}
