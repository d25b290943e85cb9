//! The evidence pack: one operation's measurements, in GlassPane's closed shape.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::command::{Action, Property, Scalar};

/// The version of packs that hold only what GlassPane can express.
pub const GLASSPANE_VERSION: &str = "glasspane.evidence/0.1";
/// The same shape, with more actions and properties, and with `signals.act` optional.
pub const GLASSLEDGER_VERSION: &str = "glassledger.evidence/1";

/// How the `path` of a run's diagnosis starts. The recipe's name follows.
pub const RUN_PATH: &str = "run -> ";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Pack {
    pub schema_version: String,
    pub operation_id: String,
    pub created_at: String,
    pub attribution: Attribution,
    pub circuit_breaker: CircuitBreaker,
    pub signals: Signals,
    pub assertion: Option<Assertion>,
    pub diagnosis: Option<Diagnosis>,
}

impl Pack {
    /// The outcome that the pack stands for, by the rule that iterate-harness applies to it.
    pub fn outcome(&self) -> Outcome {
        let measured = match (&self.assertion, self.diagnosis.as_ref().map(|diagnosis| diagnosis.class)) {
            _ if self.circuit_breaker.level >= 3 => Outcome::Blocked,
            (Some(assertion), _) if assertion.passed => Outcome::Pass,
            (Some(_), _) => Outcome::Fail,
            (None, None | Some(Class::Inconclusive)) => Outcome::Inconclusive,
            (None, Some(Class::NoAnomaly)) => Outcome::Pass,
            (None, Some(_)) => Outcome::Fail,
        };
        let doubtful = self.attribution.contaminated || self.attribution.level == Level::Weak;
        if measured == Outcome::Pass && doubtful { Outcome::Inconclusive } else { measured }
    }

    /// The narrowest schema version that can hold these parts.
    pub fn version_for(signals: &Signals, assertion: Option<&Assertion>) -> &'static str {
        let fits = signals.act.as_ref().is_some_and(|act| act.action.is_glasspane())
            && assertion.is_none_or(|assertion| assertion.property.is_glasspane());
        if fits { GLASSPANE_VERSION } else { GLASSLEDGER_VERSION }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Pass,
    Fail,
    Blocked,
    Inconclusive,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Class {
    /// The measuring channel broke.
    T0,
    /// The target died.
    T1,
    /// The target does not answer.
    T2,
    /// Nothing happened and no handler ran.
    T3,
    /// A handler ran without effect, or failed.
    T4,
    /// The app's state moved and its view did not.
    T5,
    /// The tree changed and nothing was drawn.
    T6,
    /// The view moved and the app's state did not.
    T7,
    /// The handler ran late.
    T8,
    /// Resources are trending up.
    T9,
    #[serde(rename = "NO_ANOMALY")]
    NoAnomaly,
    #[serde(rename = "INCONCLUSIVE")]
    Inconclusive,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Attribution {
    pub level: Level,
    pub contaminated: bool,
}

/// How surely the measured effects belong to the action.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    /// No other input arrived.
    Soft,
    /// No other input arrived, and the app's own handler ran.
    Strong,
    /// Something else may have acted.
    Weak,
}

/// 0: every channel measured. 1: one is missing. 2: the action failed. 3: the channel is down.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CircuitBreaker {
    pub level: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// A signal that was not measured is left out.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Signals {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub act: Option<ActSignal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ax_event: Option<AxEvent>,
    pub handler_probe: Option<HandlerProbe>,
    pub state_diff: Option<StateDiff>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pixel_diff: Option<PixelDiff>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub responsiveness: Option<Responsiveness>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub crash: Option<Crash>,
}

/// The element that a selector resolved to.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    pub role: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub identifier: Option<String>,
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.role)?;
        self.title.iter().try_for_each(|title| write!(f, " \"{title}\""))?;
        self.identifier.iter().try_for_each(|identifier| write!(f, " #{identifier}"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActSignal {
    pub selector: Target,
    pub action: Action,
    pub act_confirmed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AxEvent {
    pub tree_digest_before: String,
    pub tree_digest_after: String,
    pub node_count: u64,
    /// Whether the action changed the tree. The digests also differ when the page changes by itself.
    pub ax_changed: bool,
    pub latency_ms: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandlerProbe {
    pub probe_version: String,
    pub hit_count: u64,
    pub handlers: Vec<SourceLine>,
    pub late_count: u64,
}

/// A place in the app's source. Lines count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

impl std::fmt::Display for SourceLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StateDiff {
    /// `z1-macro`, `z2-mirror` or `z3-kvc`.
    pub source: String,
    pub changed: bool,
    pub entries: Vec<StateEntry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StateEntry {
    pub key: String,
    pub before: String,
    pub after: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PixelDiff {
    pub changed_pixel_ratio: f64,
    pub bounds: Option<Bounds>,
    pub window_id: u64,
}

/// A box in image pixels, from the top left.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Bounds {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Responsiveness {
    pub responsive: bool,
    pub ping_ms: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Crash {
    pub process_alive_before: bool,
    pub process_alive_after: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Assertion {
    /// Always `element_property`.
    pub kind: String,
    pub selector: Target,
    pub property: Property,
    pub expected: Scalar,
    pub actual: Scalar,
    pub passed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub class: Class,
    pub report: Report,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// The stages that were measured.
    pub path: String,
    /// What was found, in one sentence.
    pub anomaly: String,
    /// The measurements that say so.
    pub evidence: String,
    /// What to look at next.
    pub next: String,
}

display_as_wire_name!(Outcome, Class, Level);
