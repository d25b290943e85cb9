//! Selectors that name the same element after a reload, which a ref does not.

use std::sync::Arc;

use glassledger_schemas::Selector;
use glassledger_schemas::limits::NAME_UNITS;

use crate::secrets::MASK;
use crate::selector::filter;
use crate::tree::{Node, Tree};

/// Whether any part of it is a ref.
pub fn holds_ref(selector: &Selector) -> bool {
    selector.reference.is_some() || selector.within.as_deref().is_some_and(holds_ref)
}

/// A selector that matches `node` alone: by a name of its own, else by one within an ancestor, else by its position.
pub fn selector_for(tree: &Tree, node: &Arc<Node>) -> Selector {
    if let Some(own) = unique(&tree.root, node) {
        return own;
    }
    let ancestors = ancestors(&tree.root, node);
    let mut anchors = ancestors.iter().filter_map(|ancestor| Some((ancestor, unique(&tree.root, ancestor)?)));
    let nearest = anchors.next();
    let within = |anchor: &Selector| Some(Box::new(anchor.clone()));
    if let Some((ancestor, anchor)) = &nearest
        && let Some(own) = unique(ancestor, node)
    {
        return Selector { within: within(anchor), ..own };
    }
    let kind = Selector { role: Some(node.facts.role.clone()), title: name(node), ..Selector::default() };
    let scope = nearest.as_ref().map_or(&tree.root, |(ancestor, _)| *ancestor);
    let nth = filter(scope.descendants(), &kind).iter().position(|other| other.reference == node.reference);
    Selector { nth: nth.map(|nth| nth as u32), within: nearest.and_then(|(_, anchor)| within(&anchor)), ..kind }
}

/// From the parent outward, without the document, whose title says nothing of where a node is.
fn ancestors(root: &Arc<Node>, node: &Node) -> Vec<Arc<Node>> {
    fn find(from: &Arc<Node>, node: &Node) -> Option<Vec<Arc<Node>>> {
        if from.reference == node.reference {
            return Some(Vec::new());
        }
        let mut path = from.children.iter().find_map(|child| find(child, node))?;
        path.push(from.clone());
        Some(path)
    }
    let mut path = find(root, node).unwrap_or_default();
    path.truncate(path.len().saturating_sub(2));
    path
}

fn unique(scope: &Node, node: &Node) -> Option<Selector> {
    let role = Some(node.facts.role.clone());
    let identifiers = [&node.facts.test_id, &node.facts.identifier].into_iter().flatten();
    let by_identifier = identifiers
        .filter(|identifier| is_usable(identifier) && !is_generated(identifier))
        .map(|identifier| Selector { role: role.clone(), identifier: Some(identifier.clone()), ..Selector::default() });
    let by_title = |title| Selector { role: role.clone(), title, ..Selector::default() };
    // Any page soon has a second of these.
    let is_common = matches!(node.facts.role.as_str(), "generic" | "text" | "paragraph");
    let by_role = (name(node).is_none() && !is_common).then(|| by_title(None));
    // An element's own text is what an assertion compares, so it comes last.
    let by_text = node.label().filter(|label| is_usable(label)).map(|label| by_title(Some(label.to_owned())));
    let mut candidates = by_identifier.chain(name(node).map(|name| by_title(Some(name)))).chain(by_role).chain(by_text);
    candidates.find(|selector| match filter(scope.descendants(), selector).as_slice() {
        [only] => only.reference == node.reference,
        _ => false,
    })
}

fn name(node: &Node) -> Option<String> {
    node.facts.title.clone().filter(|title| is_usable(title))
}

fn is_usable(text: &str) -> bool {
    !text.is_empty() && text.encode_utf16().count() < NAME_UNITS && !text.contains(MASK)
}

/// Frameworks number their ids, and the numbers change with each build or load.
fn is_generated(identifier: &str) -> bool {
    identifier.contains(|c: char| c.is_ascii_digit() || matches!(c, ':' | '«'))
        || identifier.to_ascii_lowercase().contains("_r_")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn lasting(body: Value, reference: &str) -> Value {
        let windows = json!([{"ref": "top", "role": "document", "title": "Shop", "children": body}]);
        let tree = Tree::from_json(windows.to_string().as_bytes(), String::new()).unwrap();
        json!(selector_for(&tree, tree.find(reference).unwrap()))
    }

    #[test]
    fn an_identifier_is_preferred_unless_a_framework_made_it() {
        let button = |identifier| json!([{"ref": "a", "role": "button", "title": "Save", "identifier": identifier}]);
        assert_eq!(lasting(button("save"), "a"), json!({"role": "button", "identifier": "save"}));
        for made in [":r1:", "mui-204", "radix-_r_a_", "«rb»"] {
            assert_eq!(lasting(button(made), "a"), json!({"role": "button", "title": "Save"}));
        }
    }

    #[test]
    fn twins_are_told_apart_by_an_ancestor_before_their_position() {
        let delete = |reference| json!({"ref": reference, "role": "button", "title": "Delete"});
        let row = |title, inner| json!({"ref": title, "role": "row", "title": title, "children": [inner]});
        assert_eq!(
            lasting(json!([row("Tea", delete("a")), row("Jam", delete("b"))]), "b"),
            json!({"role": "button", "title": "Delete", "within": {"role": "row", "title": "Jam"}})
        );
        assert_eq!(
            lasting(json!([delete("a"), delete("b")]), "b"),
            json!({"role": "button", "title": "Delete", "nth": 1})
        );
    }

    #[test]
    fn a_status_is_not_named_by_the_text_that_it_shows() {
        assert_eq!(lasting(json!([{"ref": "a", "role": "status", "value": "3"}]), "a"), json!({"role": "status"}));
    }
}
