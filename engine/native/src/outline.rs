//! From the mirror to the tree that every driver gives: masked, and without boxes that say nothing.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use glassledger_schemas::limits::{NAME_UNITS, TEXT_UNITS, TREE_DEPTH};
use glassledger_schemas::reply::Facts;
use glassledger_surface::secrets::{MASK, Secrets};
use glassledger_surface::text::{cut, squeeze};
use glassledger_surface::tree::{Node, Tree};

use crate::mirror::Mirror;
use crate::seam::{Id, ROOT};

/// Levels of elements that are followed, with those that the tree leaves out.
const RAW_DEPTH: usize = 256;
/// Roles that are named by the text inside them, if they have no name.
const NAMED_BY_CONTENT: [&str; 9] =
    ["button", "checkbox", "link", "menuitem", "menuitemcheckbox", "menuitemradio", "option", "radio", "tab"];

pub(crate) struct Outline<'a> {
    pub(crate) mirror: &'a Mirror,
    pub(crate) secrets: &'a Secrets,
    /// What each ref of this attachment starts with.
    pub(crate) prefix: &'a str,
}

impl Outline<'_> {
    pub(crate) fn tree(&self, url: &str) -> Tree {
        let mut gaps: Vec<_> = self.mirror.gaps.values().take(5).map(|gap| self.secrets.mask(gap)).collect();
        let mut is_cut = false;
        let windows = self.children(ROOT, (0, 0), &mut is_cut);
        gaps.extend(is_cut.then(|| format!("there are elements below level {TREE_DEPTH}")));
        gaps.dedup();
        Tree { root: Node::new(format!("{}{ROOT}", self.prefix), Facts::default(), windows), url: url.to_owned(), gaps }
    }

    /// Not masked.
    pub(crate) fn facts(&self, id: Id) -> Option<Facts> {
        let mut facts = self.mirror.elements.get(&id)?.facts.clone();
        if facts.title.is_none() && NAMED_BY_CONTENT.contains(&facts.role.as_str()) {
            let is_popup = |below: Id| matches!(self.mirror.role(below), "menu" | "dialog");
            let is_own = |below: Id| !self.mirror.lineage(below).take_while(|above| *above != id).any(is_popup);
            facts.title = Some(self.mirror.text_of(id, is_own));
        }
        facts.title = facts.title.map(|title| squeeze(&title)).filter(|title| !title.is_empty());
        // A scrolling area stays in the tree, so that it can be scrolled.
        if facts.role == "generic" && self.mirror.elements[&id].clips {
            facts.role = "group".into();
        }
        if facts.role == "text" {
            facts.value = facts.value.map(|text| squeeze(&text)).filter(|text| !text.is_empty());
        }
        Some(facts)
    }

    fn children(&self, id: Id, (depth, raw_depth): (usize, usize), is_cut: &mut bool) -> Vec<Arc<Node>> {
        let mut nodes = Vec::new();
        for &child in self.mirror.elements.get(&id).into_iter().flat_map(|element| &element.children) {
            let Some(facts) = self.facts(child) else { continue };
            if depth >= TREE_DEPTH || raw_depth >= RAW_DEPTH {
                *is_cut = true;
                break;
            }
            let is_silent = facts.title.is_none() && facts.value.is_none() && facts.identifier.is_none();
            if is_silent && matches!(facts.role.as_str(), "generic" | "text") {
                nodes.extend(self.children(child, (depth, raw_depth + 1), is_cut));
                continue;
            }
            let (facts, concealed) = self.masked(facts);
            let mut below = self.children(child, (depth + 1, raw_depth + 1), is_cut);
            below.retain(|node| {
                node.facts.role != "text" || node.label() != facts.title.as_deref() || node.label().is_none()
            });
            // A bar that is not revealed keeps its place, and shows nothing.
            if facts.role == "alert" && below.is_empty() && self.mirror.below(child).next().is_some() {
                continue;
            }
            nodes.push(Node::concealing(format!("{}{child}", self.prefix), facts, below, concealed));
        }
        nodes
    }

    fn masked(&self, plain: Facts) -> (Facts, u64) {
        let shown = |text: &Option<String>, units| text.as_deref().map(|text| cut(&self.secrets.mask(text), units));
        let value = match &plain.value {
            Some(text) if plain.protected && !text.is_empty() => Some(MASK.to_owned()),
            value => shown(value, TEXT_UNITS),
        };
        let (title, identifier) = (shown(&plain.title, NAME_UNITS), shown(&plain.identifier, NAME_UNITS));
        let mut hasher = DefaultHasher::new();
        let concealed = (title != plain.title || value != plain.value).then(|| {
            (&plain.title, &plain.value).hash(&mut hasher);
            hasher.finish()
        });
        (Facts { title, identifier, value, ..plain }, concealed.unwrap_or_default())
    }
}
