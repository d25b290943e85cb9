//! The one tree model that every driver fills.
//!
//! Nodes are immutable and shared between reads, and each carries a hash of its subtree, so comparing two reads costs
//! in proportion to what changed.

use std::sync::Arc;

use glassledger_schemas::limits::NAME_UNITS;
use glassledger_schemas::pack::Target;
use glassledger_schemas::reply::{Facts, TreeNode};
use serde::Serialize;

use crate::text::cut;

/// One read of an interface.
#[derive(Debug, Clone)]
pub struct Tree {
    /// A nameless node that holds one child per window.
    pub root: Arc<Node>,
    pub url: String,
    /// Parts of the interface that could not be read. Absence is never claimed from a tree that has any.
    pub gaps: Vec<String>,
}

impl Tree {
    /// The windows as JSON, in the shape that an observation has.
    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(&self.root.children).unwrap_or_default()
    }

    /// Whether nothing at all, not even a ref or the focus, has changed between two reads.
    pub fn is_same_read(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.root.children, &other.root.children);
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(one, other)| Arc::ptr_eq(one, other))
    }

    /// The tree that [`Self::to_json`] wrote.
    pub fn from_json(json: &[u8], url: String) -> Option<Self> {
        fn build(TreeNode { reference, facts, children }: TreeNode) -> Arc<Node> {
            Node::new(reference, facts, children.into_iter().map(build).collect())
        }
        let root = build(TreeNode { children: serde_json::from_slice(json).ok()?, ..TreeNode::default() });
        Some(Self { root, url, gaps: Vec::new() })
    }

    /// What a stored copy would hold of it, down to `depth` levels below each window.
    #[must_use]
    pub fn pruned(&self, depth: u32) -> Self {
        fn prune(node: &Node, levels: u32) -> Arc<Node> {
            let children = node.children.iter().filter(|_| levels > 0).map(|child| prune(child, levels - 1));
            Node::new(node.reference.clone(), node.facts.clone(), children.collect())
        }
        Self { root: prune(&self.root, depth.saturating_add(1)), ..self.clone() }
    }

    /// The number of nodes, without the root.
    pub fn count(&self) -> usize {
        self.root.size - 1
    }

    /// The node with this ref.
    pub fn find(&self, reference: &str) -> Option<&Arc<Node>> {
        self.root.descendants().find(|node| node.reference == reference)
    }

    /// The node that has the keyboard's focus.
    pub fn focused(&self) -> Option<&Arc<Node>> {
        let mut node = &self.root;
        while let Some(child) = node.children.iter().find(|child| child.holds_focus) {
            node = child;
        }
        node.facts.focused.then_some(node)
    }
}

/// An element or a run of text.
#[derive(Debug, Serialize)]
pub struct Node {
    #[serde(rename = "ref")]
    pub reference: String,
    #[serde(flatten)]
    pub facts: Facts,
    pub children: Vec<Arc<Node>>,
    #[serde(skip)]
    hash: [u8; 16],
    #[serde(skip)]
    pub(crate) concealed: u64,
    #[serde(skip)]
    concealed_below: u64,
    #[serde(skip)]
    size: usize,
    #[serde(skip)]
    holds_focus: bool,
}

impl Node {
    pub fn new(reference: String, facts: Facts, children: Vec<Arc<Self>>) -> Arc<Self> {
        Self::concealing(reference, facts, children, 0)
    }

    /// A node whose facts were masked. `concealed` stands for the hidden text, so that a change to it shows in a
    /// diff. It stays out of the digest, from which a short secret could be guessed.
    pub fn concealing(reference: String, facts: Facts, children: Vec<Arc<Self>>, concealed: u64) -> Arc<Self> {
        let mut content = Vec::with_capacity(64 + 16 * children.len());
        for value in fields(&facts).iter().map(|(_, value)| value) {
            content.extend(value.map_or(u32::MAX, |text| text.len() as u32).to_be_bytes());
            content.extend(value.unwrap_or_default().as_bytes());
        }
        content.extend(children.iter().flat_map(|child| child.hash));
        Arc::new(Self {
            hash: short_hash(&content),
            concealed,
            concealed_below: children.iter().fold(concealed, |sum, child| sum.wrapping_add(child.concealed_below)),
            size: 1 + children.iter().map(|child| child.size).sum::<usize>(),
            holds_focus: facts.focused || children.iter().any(|child| child.holds_focus),
            reference,
            facts,
            children,
        })
    }

    /// Equal for subtrees that show the same, whatever their refs and wherever the focus is.
    pub fn content(&self) -> ([u8; 16], u64) {
        (self.hash, self.concealed_below)
    }

    /// Everything below this node, in document order.
    pub fn descendants(&self) -> impl Iterator<Item = &Arc<Self>> {
        let mut stack = vec![self.children.iter()];
        std::iter::from_fn(move || {
            loop {
                if let Some(node) = stack.last_mut()?.next() {
                    stack.push(node.children.iter());
                    return Some(node);
                }
                stack.pop();
            }
        })
    }

    /// The title, or else the text of an element that has no name and takes no input.
    pub fn label(&self) -> Option<&str> {
        self.facts.title.as_deref().or(self.facts.value.as_deref().filter(|_| !self.has_input_value()))
    }

    /// Whether `value` is something that a user sets.
    pub fn has_input_value(&self) -> bool {
        takes_value(&self.facts.role)
    }

    /// The start of what this subtree says, for a person to recognise it by.
    pub fn gist(&self, units: usize) -> String {
        let mut words: Vec<&str> = Vec::new();
        let mut length = 0;
        let below = self.descendants().flat_map(|node| [&node.facts.title, &node.facts.value]);
        for text in [&self.facts.value].into_iter().chain(below).flatten().filter(|text| !text.is_empty()) {
            if words.last() != Some(&text.as_str()) {
                words.push(text);
                length += text.len();
            }
            if length > 4 * units {
                break;
            }
        }
        cut(&words.join(" "), units)
    }

    /// How an evidence pack names this node.
    pub fn target(&self) -> Target {
        Target {
            role: self.facts.role.clone(),
            title: self.label().filter(|label| !label.is_empty()).map(|label| cut(label, NAME_UNITS)),
            identifier: self.facts.identifier.clone(),
        }
    }

    /// How a message names this node.
    pub fn describe(&self) -> String {
        let target = self.target();
        let title = target.title.as_deref().map(|title| cut(title, 80));
        format!("{} (ref {})", Target { title, ..target }, self.reference)
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }
}

/// 32 hex digits over the roles, titles, identifiers, values, states and shape of a forest. Refs and focus are left out.
pub fn digest<'a>(forest: impl IntoIterator<Item = &'a Arc<Node>>) -> String {
    let hashes: Vec<u8> = forest.into_iter().flat_map(|node| node.hash).collect();
    format!("{:032x}", u128::from_be_bytes(short_hash(&hashes)))
}

pub(crate) fn takes_value(role: &str) -> bool {
    matches!(role, "textbox" | "searchbox" | "combobox" | "spinbutton" | "slider")
}

fn short_hash(bytes: &[u8]) -> [u8; 16] {
    let hash = blake3::hash(bytes);
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// Each fact that digests and diffs cover, as text.
pub(crate) fn fields(facts: &Facts) -> [(&'static str, Option<&str>); 16] {
    let word = |flag: bool| if flag { "true" } else { "false" };
    [
        ("role", Some(facts.role.as_str())),
        ("title", facts.title.as_deref()),
        ("identifier", facts.identifier.as_deref()),
        ("value", facts.value.as_deref()),
        ("checked", facts.checked.map(word)),
        ("pressed", facts.pressed.map(word)),
        ("expanded", facts.expanded.map(word)),
        ("selected", facts.selected.map(word)),
        ("mixed", Some(word(facts.mixed))),
        ("current", Some(word(facts.current))),
        ("disabled", Some(word(facts.disabled))),
        ("readonly", Some(word(facts.readonly))),
        ("required", Some(word(facts.required))),
        ("invalid", Some(word(facts.invalid))),
        ("busy", Some(word(facts.busy))),
        ("protected", Some(word(facts.protected))),
    ]
}
