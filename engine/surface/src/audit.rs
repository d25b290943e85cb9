//! The layout audit: rules on the size and place of controls.

use std::collections::BTreeMap;
use std::sync::Arc;

use glassledger_schemas::LedgerRef;
use glassledger_schemas::reply::{AuditCoverage, AuditVerdict, Audited, Finding, Severity};

use crate::driver::{Geometry, Placed};
use crate::geometry::Rect;
use crate::text::cut;
use crate::tree::{Node, Tree};

/// Targets that are compared in pairs.
const OVERLAP_TARGETS: usize = 300;
/// Findings listed of each rule.
const LISTED: usize = 5;
/// The share of nodes that must be measured for any verdict but `blocking`.
const ENOUGH: f64 = 0.8;
/// Layout is computed in fractions of a point.
const SLACK: f64 = 0.5;
const MENU_ROLES: [&str; 3] = ["menuitem", "menuitemcheckbox", "menuitemradio"];
const CONTROL_ROLES: [&str; 11] = [
    "button",
    "checkbox",
    "combobox",
    "link",
    "radio",
    "searchbox",
    "slider",
    "spinbutton",
    "switch",
    "tab",
    "textbox",
];

/// A node, with its child indices from the root.
pub type Walked = (String, Arc<Node>);

/// The nodes down to `depth` levels below each window, in document order, and whether any lie deeper.
pub fn walk(tree: &Tree, depth: u32) -> (Vec<Walked>, bool) {
    let (mut walked, mut has_deeper) = (Vec::new(), false);
    let below = |path: &str, node: &Node, level: u32| {
        let children = node.children.iter().enumerate().rev();
        children.map(|(index, child)| (format!("{path}{index}"), child.clone(), level)).collect::<Vec<_>>()
    };
    let mut waiting = below("", &tree.root, 0);
    while let Some((path, node, level)) = waiting.pop() {
        if level < depth {
            waiting.extend(below(&format!("{path}/"), &node, level + 1));
        } else {
            has_deeper |= !node.children.is_empty();
        }
        walked.push((path, node));
    }
    (walked, has_deeper)
}

/// Judges `nodes` by the geometry of each. `stop_reason` says why they are not the whole interface.
pub fn judge(nodes: &[Walked], geometry: &[Geometry], least: f64, stop_reason: Option<String>) -> Audited {
    let count = |wanted: fn(&Geometry) -> bool| geometry.iter().filter(|it| wanted(it)).count();
    let (measured, absent) = (count(|it| matches!(it, Geometry::Measured(_))), count(|it| *it == Geometry::Absent));
    let (total, unread) = (nodes.len(), nodes.len() - measured - absent);
    let ratio = measured as f64 / total.max(1) as f64;
    let placed = nodes.iter().zip(geometry).filter_map(|(walked, geometry)| match geometry {
        Geometry::Measured(placed) => Some((walked, placed)),
        _ => None,
    });
    let window_known = placed.clone().any(|(_, placed)| placed.window.is_some());
    let controls: Vec<_> = placed.filter(|((_, node), _)| is_interactive(node)).collect();
    let targets: Vec<_> = controls.iter().copied().filter(|(_, placed)| area(placed.frame) > 0.0).collect();
    let is_truncated = targets.len() > OVERLAP_TARGETS;

    let mut found = Vec::new();
    found.extend((unread > 0).then(|| general("geometryUnread", format!("{unread} nodes could not be measured"), &[])));
    for rule in [zero_sized, small, outside, clipped] {
        found.extend(controls.iter().filter_map(|(walked, placed)| rule(walked, placed, least)));
    }
    if total > 0 && !nodes.iter().any(|(_, node)| is_interactive(node)) {
        let figures = [("nodeCount", total as f64), ("walkComplete", f64::from(stop_reason.is_none()))];
        found.push(general("noInteractiveElements", "nothing here has the role of a control".into(), &figures));
    }
    found.extend(overlaps(&targets[..targets.len().min(OVERLAP_TARGETS)]));
    found.extend(
        (!window_known).then(|| general("windowBoundsUnavailable", "no window's bounds are known".into(), &[])),
    );
    found.extend(
        stop_reason
            .clone()
            .map(|reason| general("geometryScanIncomplete", reason, &[("nodesCollected", total as f64)])),
    );
    if is_truncated {
        let detail = format!("only the first {OVERLAP_TARGETS} controls were checked for overlaps");
        found.push(general("overlapScanTruncated", detail, &[("interactiveMeasured", targets.len() as f64)]));
    }

    let verdict = match () {
        () if found.iter().any(|finding| finding.severity == Severity::Blocking) => AuditVerdict::Blocking,
        () if ratio < ENOUGH => AuditVerdict::Insufficient,
        () if found.is_empty() => AuditVerdict::Pass,
        () => AuditVerdict::Advisory,
    };
    let (findings, rule_counts) = aggregate(found);
    Audited {
        verdict,
        findings,
        coverage: AuditCoverage { total, measured, absent, unread, ratio },
        rule_counts,
        min_hit_target_pt: least,
        overlap_scan_truncated: is_truncated,
        window_known,
        complete: stop_reason.is_none(),
        stop_reason,
        capture_depth: 0,
        latency_ms: 0,
        ledger: LedgerRef::default(),
    }
}

fn is_interactive(node: &Node) -> bool {
    CONTROL_ROLES.iter().chain(&MENU_ROLES).any(|role| *role == node.facts.role)
}

fn size(Rect { left, top, right, bottom }: Rect) -> (f64, f64) {
    ((right - left).max(0.0), (bottom - top).max(0.0))
}

fn area(frame: Rect) -> f64 {
    size(frame).0 * size(frame).1
}

fn holds_centre(window: Rect, frame: Rect) -> bool {
    (window.left..=window.right).contains(&frame.left.midpoint(frame.right))
        && (window.top..=window.bottom).contains(&frame.top.midpoint(frame.bottom))
}

fn zero_sized(walked: &Walked, placed: &Placed, _: f64) -> Option<Finding> {
    let (width, height) = size(placed.frame);
    let severity = if placed.window.is_some() { Severity::Blocking } else { Severity::Advisory };
    (width * height <= 0.0 && !MENU_ROLES.contains(&walked.1.facts.role.as_str())).then(|| Finding {
        severity,
        ..about(walked, "zeroSizedInteractive", "has no area to press", &[("width", width), ("height", height)])
    })
}

fn small(walked: &Walked, placed: &Placed, least: f64) -> Option<Finding> {
    let (width, height) = size(placed.frame);
    (width * height > 0.0 && width.min(height) < least).then(|| {
        let detail = format!("is {width:.0} by {height:.0} points, under {least}");
        about(walked, "smallHitTarget", &detail, &[("width", width), ("height", height), ("minPt", least)])
    })
}

fn outside(walked: &Walked, &Placed { frame, window, .. }: &Placed, _: f64) -> Option<Finding> {
    let (width, height) = size(frame);
    let figures = [("x", frame.left), ("y", frame.top), ("width", width), ("height", height)];
    (width * height > 0.0 && !holds_centre(window?, frame)).then(|| Finding {
        severity: Severity::Blocking,
        ..about(walked, "outsideWindow", "has its centre where no scrolling brings it into view", &figures)
    })
}

fn clipped(walked: &Walked, &Placed { frame, window, .. }: &Placed, _: f64) -> Option<Finding> {
    let (window, (width, height)) = (window?, size(frame));
    let visible = area(frame.meet(window)?) / area(frame);
    (holds_centre(window, frame) && frame.meet(window.grown(SLACK)) != Some(frame)).then(|| {
        let detail = format!("is cut off: {:.0}% of it can be seen", visible * 100.0);
        about(walked, "clippedByWindow", &detail, &[("visibleRatio", visible), ("width", width), ("height", height)])
    })
}

fn overlaps(targets: &[(&Walked, &Placed)]) -> Vec<Finding> {
    let parent = |(path, _): &Walked| path.rsplit_once('/').map(|(parent, _)| parent.to_owned());
    let pairs =
        targets.iter().enumerate().flat_map(|(at, one)| targets[at + 1..].iter().map(move |other| (one, other)));
    pairs
        .filter(|((_, one), (_, other))| one.layer == other.layer)
        .filter_map(|((one, here), (other, there))| {
            let ratio = area(here.frame.meet(there.frame)?) / area(here.frame).min(area(there.frame));
            // The segments of one control share its box on some platforms.
            let are_segments = one.1.facts.role == other.1.facts.role && parent(one) == parent(other);
            let detail = || format!("overlaps {}", other.1.describe());
            (ratio > 0.5 && !are_segments)
                .then(|| about(one, "overlappingInteractiveTargets", &detail(), &[("overlapRatio", ratio)]))
        })
        .collect()
}

fn aggregate(mut findings: Vec<Finding>) -> (Vec<Finding>, BTreeMap<String, u64>) {
    let mut counts = BTreeMap::<String, u64>::new();
    findings.retain(|finding| {
        let count = counts.entry(finding.rule.clone()).or_default();
        *count += 1;
        *count <= LISTED as u64
    });
    let crowded = counts.iter().filter(|(_, count)| **count > LISTED as u64);
    let crowded: Vec<_> = crowded.map(|(rule, count)| (rule.as_str(), *count as f64)).collect();
    if !crowded.is_empty() {
        findings.push(general(
            "findingsAggregated",
            format!("only {LISTED} findings of each rule are listed"),
            &crowded,
        ));
    }
    (findings, counts)
}

fn general(rule: &str, detail: String, figures: &[(&str, f64)]) -> Finding {
    Finding {
        rule: rule.to_owned(),
        severity: Severity::Advisory,
        element_path: None,
        reference: None,
        role: None,
        title: None,
        detail,
        measured: figures.iter().map(|(name, value)| ((*name).to_owned(), (value * 1000.0).round() / 1000.0)).collect(),
    }
}

fn about((path, node): &Walked, rule: &str, detail: &str, figures: &[(&str, f64)]) -> Finding {
    Finding {
        element_path: Some(path.clone()),
        reference: Some(node.reference.clone()),
        role: Some(node.facts.role.clone()),
        title: node.label().map(|label| cut(label, 80)),
        ..general(rule, format!("{} {detail}", node.describe()), figures)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Audits buttons with these geometries.
    fn audit(geometry: &[Geometry]) -> (AuditVerdict, Vec<String>) {
        let buttons: Vec<_> = geometry.iter().map(|_| json!({"ref": "r", "role": "button"})).collect();
        let tree = Tree::from_json(json!(buttons).to_string().as_bytes(), String::new()).unwrap();
        let audited = judge(&walk(&tree, 9).0, geometry, 44.0, None);
        (audited.verdict, audited.findings.into_iter().map(|finding| finding.rule).collect())
    }

    fn square(side: f64, window: Option<Rect>) -> Geometry {
        let frame = Rect { right: side, bottom: side, ..Rect::default() };
        Geometry::Measured(Placed { frame, window, layer: String::new() })
    }

    #[test]
    fn what_was_not_measured_never_passes() {
        let sound = square(50.0, Some(Rect { right: 500.0, bottom: 500.0, ..Rect::default() }));
        assert_eq!(audit(std::slice::from_ref(&sound)), (AuditVerdict::Pass, vec![]));
        assert_eq!(audit(&[]).0, AuditVerdict::Insufficient);
        assert_eq!(audit(&[sound.clone(), Geometry::Absent]).0, AuditVerdict::Insufficient);
        assert_eq!(audit(&[sound, Geometry::Unread]), (AuditVerdict::Insufficient, vec!["geometryUnread".into()]));
    }

    #[test]
    fn without_a_window_a_zero_size_only_advises() {
        let rules = vec!["zeroSizedInteractive".into(), "windowBoundsUnavailable".into()];
        assert_eq!(audit(&[square(0.0, None)]), (AuditVerdict::Advisory, rules));
    }
}
