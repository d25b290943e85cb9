//! The part of a tree that one observation shows: filtered, limited in depth, and cut to a page.

use std::fmt::Write;
use std::sync::Arc;

use glassledger_schemas::command::{Observe, TreeFormat};
use glassledger_schemas::limits::OBSERVE_BYTES;
use glassledger_schemas::reply::{Facts, Observed, TreeNode};
use glassledger_schemas::{Code, Error};

use crate::selector::{canonical_role, has_role};
use crate::text::cut;
use crate::tree::{Node, digest, fields};

/// UTF-16 units shown of one value. An assertion compares all of it.
const VALUE_UNITS: usize = 2000;
/// Bytes kept free for the rest of the reply.
const ENVELOPE_BYTES: usize = 1500;

/// The observation of `forest` that `request` asks for. The caller applies `within` and fills in the rest.
pub fn observe(forest: &[Arc<Node>], request: &Observe) -> Result<Observed, Error> {
    let forest = outermost_matches(forest, request);
    let mut rows = Vec::new();
    let mut unexpanded = 0;
    flatten(&forest, 0, request.max_depth.map_or(usize::MAX, |depth| depth as usize), &mut rows, &mut unexpanded);
    let start = match &request.cursor {
        None => 0,
        Some(cursor) => rows.iter().position(|(_, node)| node.reference == *cursor).ok_or_else(|| {
            Error::new(Code::StaleRef, "the cursor's element is not in this view of the page any more")
                .with_remedy("Observe again without a cursor, and keep the other arguments the same from page to page.")
        })?,
    };

    let outline = request.format == Some(TreeFormat::Outline);
    let mut page = Vec::new();
    let mut bytes = ENVELOPE_BYTES;
    for (depth, node) in &rows[start..] {
        let value = node.facts.value.as_deref().map(|value| cut(value, VALUE_UNITS));
        let facts = Facts { value, ..node.facts.clone() };
        let shown = TreeNode { reference: node.reference.clone(), facts, children: Vec::new() };
        let encoded = if outline { serde_json::to_vec(&line(*depth, &shown)) } else { serde_json::to_vec(&shown) };
        bytes += encoded.map_or(0, |encoded| encoded.len() + 1);
        if bytes > OBSERVE_BYTES && !page.is_empty() {
            break;
        }
        page.push((*depth, shown));
    }

    let cursor = rows.get(start + page.len()).map(|(_, node)| node.reference.clone());
    Ok(Observed {
        outline: outline.then(|| page.iter().map(|(depth, node)| line(*depth, node)).collect()),
        ax_tree: (!outline).then(|| nest(page)),
        node_count: forest.iter().map(|node| node.size() as u64).sum(),
        digest: digest(&forest),
        truncated: cursor.is_some(),
        cursor,
        unexpanded_at_depth_limit: request.max_depth.map(|_| unexpanded),
        ..Observed::default()
    })
}

fn outermost_matches(forest: &[Arc<Node>], request: &Observe) -> Vec<Arc<Node>> {
    let role = request.role.as_deref().map(canonical_role);
    let find = request.find.as_deref().map(str::to_lowercase);
    let says = |node: &Node, find: &str| {
        let Facts { title, value, identifier, test_id, .. } = &node.facts;
        [title, value, identifier, test_id].into_iter().flatten().any(|text| text.to_lowercase().contains(find))
    };
    let mut kept = Vec::new();
    let mut stack: Vec<_> = forest.iter().rev().collect();
    while let Some(node) = stack.pop() {
        // A window's title often holds the word sought, and a match on it would bring the whole page.
        let found = |find| node.facts.role != "document" && says(node, find);
        if role.as_deref().is_none_or(|role| has_role(node, role)) && find.as_deref().is_none_or(found) {
            kept.push(node.clone());
        } else {
            stack.extend(node.children.iter().rev());
        }
    }
    kept
}

fn flatten<'a>(
    nodes: &'a [Arc<Node>],
    depth: usize,
    limit: usize,
    rows: &mut Vec<(usize, &'a Node)>,
    hidden: &mut u64,
) {
    for node in nodes {
        rows.push((depth, node));
        if depth < limit {
            flatten(&node.children, depth + 1, limit, rows, hidden);
        } else if !node.children.is_empty() {
            *hidden += 1;
        }
    }
}

/// Rebuilds a forest from rows in document order. A row whose parent was on an earlier page becomes a root.
fn nest(rows: Vec<(usize, TreeNode)>) -> Vec<TreeNode> {
    let mut later: Vec<(usize, TreeNode)> = Vec::new();
    for (depth, mut node) in rows.into_iter().rev() {
        while let Some((_, child)) = later.pop_if(|(child_depth, _)| *child_depth > depth) {
            node.children.push(child);
        }
        later.push((depth, node));
    }
    later.into_iter().rev().map(|(_, node)| node).collect()
}

fn line(depth: usize, node: &TreeNode) -> String {
    let mut line = "  ".repeat(depth);
    for (name, value) in fields(&node.facts) {
        let _ = match (name, value) {
            (_, None) => Ok(()),
            ("role", Some(role)) => write!(line, "{role}"),
            ("title", Some(title)) => write!(line, " {}", serde_json::Value::from(title)),
            ("identifier", Some(identifier)) => write!(line, " #{}", identifier.escape_debug()),
            ("value", Some(value)) => write!(line, " value={}", serde_json::Value::from(value)),
            ("checked" | "pressed" | "expanded", Some("false")) => write!(line, " {name}=false"),
            (_, Some("false")) => Ok(()),
            (_, Some(_)) => write!(line, " {name}"),
        };
    }
    let focused = if node.facts.focused { " focused" } else { "" };
    format!("{line}{focused} [ref={}]\n", node.reference)
}
