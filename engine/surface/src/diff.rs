//! The difference between two trees.
//!
//! Children are paired by ref first and by likeness after, so a view that is rebuilt to the same content has no
//! difference, and one rebuilt with new text has a change of that text alone.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;
use std::sync::Arc;

use glassledger_schemas::measure::{Change, ChangeOp};

use crate::text::cut;
use crate::tree::{Node, Tree, fields};

/// UTF-16 units of each text in a [`Change`].
const SHOWN_UNITS: usize = 160;

/// One difference, with the nodes that it concerns.
#[derive(Debug, Clone)]
pub struct Difference {
    pub op: ChangeOp,
    /// The node as it is now, or as it was if it was removed.
    pub node: Arc<Node>,
    /// The ref that `node`, and its parent, had in the earlier tree. An added node has only the parent's.
    pub earlier: Option<String>,
    pub earlier_parent: String,
    /// The ref of the parent in the later tree.
    pub parent: String,
    pub field: Option<FieldChange>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FieldChange {
    pub name: &'static str,
    pub before: String,
    pub after: String,
}

impl Difference {
    /// The form that replies and events hold.
    pub fn to_change(&self) -> Change {
        let gist = |op| (self.op == op).then(|| self.node.gist(SHOWN_UNITS)).filter(|text| !text.is_empty());
        let (before, after) = match &self.field {
            Some(field) => {
                let (before, after) = from_first_difference(&field.before, &field.after);
                (Some(before), Some(after))
            }
            None => (gist(ChangeOp::Removed), gist(ChangeOp::Added)),
        };
        Change {
            op: self.op,
            reference: self.node.reference.clone(),
            role: self.node.facts.role.clone(),
            title: self.node.facts.title.as_deref().map(|title| cut(title, SHOWN_UNITS)),
            field: self.field.as_ref().map(|field| field.name.to_owned()),
            before,
            after,
        }
    }

    /// Whether this is a change to what a user enters or chooses in a form.
    pub fn is_entry(&self) -> bool {
        let entered = |name| matches!(name, "checked" | "selected") || (name == "value" && self.node.has_input_value());
        self.field.as_ref().is_some_and(|field| entered(field.name))
    }

    /// Whether this is the coming or going of a box that says nothing, such as a ripple or a portal's root.
    pub fn is_hollow(&self) -> bool {
        let hollow = |node: &Arc<Node>| node.facts.role == "generic" && node.label().is_none();
        self.field.is_none() && hollow(&self.node) && self.node.descendants().all(hollow)
    }
}

/// Two long texts, cut so that where they differ is in view.
fn from_first_difference(before: &str, after: &str) -> (String, String) {
    let shared = before.chars().zip(after.chars()).take_while(|(one, other)| one == other).count();
    let shown = |text: &str| match shared {
        shared if shared < SHOWN_UNITS * 3 / 4 => cut(text, SHOWN_UNITS),
        shared => cut(&['…'].into_iter().chain(text.chars().skip(shared - 30)).collect::<String>(), SHOWN_UNITS),
    };
    (shown(before), shown(after))
}

/// Everything that differs, in document order. An added or removed subtree is one difference.
pub fn diff(before: &Tree, after: &Tree) -> Vec<Difference> {
    let mut found = Vec::new();
    compare_children(&before.root, &after.root, &mut found);
    found
}

/// The move of the keyboard's focus, if it moved to a node.
pub fn focus_move(before: &Tree, after: &Tree) -> Option<Difference> {
    let node = after.focused()?;
    let moved = before.focused().is_none_or(|earlier| earlier.reference != node.reference);
    moved.then(|| Difference {
        op: ChangeOp::Changed,
        node: node.clone(),
        earlier: Some(node.reference.clone()),
        earlier_parent: String::new(),
        parent: String::new(),
        field: Some(FieldChange { name: "focused", before: "false".into(), after: "true".into() }),
    })
}

fn compare_children(old_parent: &Node, new_parent: &Node, found: &mut Vec<Difference>) {
    if old_parent.content() == new_parent.content() {
        return;
    }
    let (old, new) = (&old_parent.children, &new_parent.children);
    let pairs = Pairs::between(old, new);
    let in_order = longest_rising_run(&pairs.partner);
    let difference = |op, node: &Arc<Node>, earlier: Option<&Arc<Node>>, field| Difference {
        op,
        node: node.clone(),
        earlier: earlier.map(|earlier| earlier.reference.clone()),
        earlier_parent: old_parent.reference.clone(),
        parent: new_parent.reference.clone(),
        field,
    };
    for (index, node) in new.iter().enumerate() {
        let Some(earlier) = pairs.partner[index].map(|at| &old[at]) else {
            found.push(difference(ChangeOp::Added, node, None, None));
            continue;
        };
        if !in_order[index] {
            found.push(difference(ChangeOp::Moved, node, Some(earlier), None));
        }
        if earlier.content() != node.content() {
            let changes = field_changes(earlier, node).into_iter();
            found.extend(changes.map(|field| difference(ChangeOp::Changed, node, Some(earlier), Some(field))));
            compare_children(earlier, node, found);
        }
    }
    let removed = old.iter().zip(&pairs.taken).filter(|(_, taken)| !**taken);
    found.extend(removed.map(|(node, _)| difference(ChangeOp::Removed, node, Some(node), None)));
}

fn field_changes(old: &Node, new: &Node) -> Vec<FieldChange> {
    let change = |name, before: Option<&str>, after: Option<&str>| FieldChange {
        name,
        before: before.unwrap_or_default().to_owned(),
        after: after.unwrap_or_default().to_owned(),
    };
    let mut changes: Vec<_> = std::iter::zip(fields(&old.facts), fields(&new.facts))
        .filter(|(before, after)| before != after)
        .map(|((name, before), (_, after))| change(name, before, after))
        .collect();
    if changes.is_empty() && old.concealed != new.concealed {
        let (name, masked) =
            if new.facts.value.is_some() { ("value", &new.facts.value) } else { ("title", &new.facts.title) };
        changes.push(change(name, masked.as_deref(), masked.as_deref()));
    }
    changes
}

/// Which old child each new child continues.
struct Pairs {
    partner: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairs {
    fn between(old: &[Arc<Node>], new: &[Arc<Node>]) -> Self {
        let mut pairs = Self { partner: vec![None; new.len()], taken: vec![false; old.len()] };
        for (index, _) in old.iter().zip(new).enumerate().filter(|(_, (one, other))| one.reference == other.reference) {
            pairs.partner[index] = Some(index);
            pairs.taken[index] = true;
        }
        pairs.pair_by(|at| &old[at].reference, |at| &new[at].reference);
        pairs.pair_by(|at| old[at].content(), |at| new[at].content());
        fn name(node: &Node) -> (&str, &Option<String>, &Option<String>) {
            (&node.facts.role, &node.facts.identifier, &node.facts.title)
        }
        // What is left pairs only within one gap between paired siblings: a feed that drops its last row and gains a
        // first has a removal and an addition, not a changed row.
        let old_gaps = gaps(pairs.taken.iter().enumerate().map(|(at, taken)| taken.then_some(at)));
        let new_gaps = gaps(pairs.partner.iter().copied());
        pairs.pair_by(|at| (old_gaps[at], name(&old[at])), |at| (new_gaps[at], name(&new[at])));
        pairs.pair_by(
            |at| (old_gaps[at], &old[at].facts.role, &old[at].facts.identifier),
            |at| (new_gaps[at], &new[at].facts.role, &new[at].facts.identifier),
        );
        pairs
    }

    fn pair_by<K: Eq + Hash>(&mut self, old_key: impl Fn(usize) -> K, new_key: impl Fn(usize) -> K) {
        let mut free: HashMap<K, VecDeque<usize>> = HashMap::new();
        for at in (0..self.taken.len()).filter(|at| !self.taken[*at]) {
            free.entry(old_key(at)).or_default().push_back(at);
        }
        for (at, partner) in self.partner.iter_mut().enumerate().filter(|(_, partner)| partner.is_none()) {
            *partner = free.get_mut(&new_key(at)).and_then(VecDeque::pop_front);
            if let Some(old) = *partner {
                self.taken[old] = true;
            }
        }
    }
}

/// For each position, the old index of the nearest paired sibling at or before it.
fn gaps(paired: impl Iterator<Item = Option<usize>>) -> Vec<Option<usize>> {
    let mut last = None;
    let carry = |at: Option<usize>| {
        last = at.or(last);
        last
    };
    paired.map(carry).collect()
}

/// Marks the largest set of children that kept their order. The others moved.
fn longest_rising_run(partner: &[Option<usize>]) -> Vec<bool> {
    let mut tails: Vec<usize> = Vec::new();
    let mut previous = vec![None; partner.len()];
    for (index, old) in partner.iter().enumerate().filter(|(_, old)| old.is_some()) {
        let length = tails.partition_point(|tail| partner[*tail] < *old);
        previous[index] = length.checked_sub(1).map(|at| tails[at]);
        match tails.get_mut(length) {
            Some(tail) => *tail = index,
            None => tails.push(index),
        }
    }
    let mut kept = vec![false; partner.len()];
    for index in std::iter::successors(tails.last().copied(), |index| previous[*index]) {
        kept[index] = true;
    }
    kept
}
