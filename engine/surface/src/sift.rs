//! Telling the action's changes to the tree from everything else.

use std::collections::{HashMap, HashSet};

use glassledger_schemas::measure::ChangeOp;

use crate::diff::Difference;
use crate::driver::{Activity, Origin, Suspect, Trace};
use crate::geometry::Rect;

/// The differences between two trees, sorted by cause. Those that are plainly not the action's are dropped.
#[derive(Debug, Clone, Default)]
pub struct Sifted(Vec<Item>);

#[derive(Debug, Clone)]
struct Item {
    difference: Difference,
    standing: Standing,
    visible_box: Option<Rect>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Standing {
    Effect,
    /// An effect, unless the move of the focus explains it.
    UnlessFocus,
    /// An effect, unless it goes on changing by itself.
    UnlessRestless,
    /// Doubtful, unless it goes on changing by itself.
    Stray,
    Doubtful,
}

/// The nodes whose causes [`Sifted::new`] needs, one for each difference.
pub fn suspects(differences: &[Difference]) -> Vec<Suspect<'_>> {
    differences
        .iter()
        .map(|difference| Suspect { reference: &difference.node.reference, structural: difference.field.is_none() })
        .collect()
}

impl Sifted {
    pub fn new(differences: Vec<Difference>, traces: &[Trace], activity: &Activity) -> Self {
        let handled = activity.own_handler || !activity.delegates.is_empty();
        let items = differences.into_iter().zip(traces).filter_map(|(difference, trace)| {
            let standing = match trace.origin {
                _ if difference.is_hollow() => return None,
                // Loading a page again empties its fields, whatever the action did.
                _ if activity.reloaded && difference.is_entry() => return None,
                Origin::Reload => Standing::Doubtful,
                Origin::Action => Standing::Effect,
                Origin::Indirect => Standing::UnlessFocus,
                Origin::Contested => Standing::UnlessRestless,
                Origin::Unknown if handled && activity.relayed => Standing::Effect,
                Origin::Unknown if handled => Standing::Stray,
                Origin::Coincident => Standing::Stray,
                Origin::Loop if activity.own_handler => Standing::Stray,
                Origin::Unknown | Origin::Loop | Origin::Other => return None,
            };
            let visible_box = trace.visible_box.filter(|_| difference.op != ChangeOp::Removed);
            Some(Item { difference, standing, visible_box })
        });
        Self(items.collect())
    }

    /// Drops what only takes back `approach`, the changes of hovering or focusing: a tooltip that the press dismisses.
    pub fn discount_approach(&mut self, approach: &[Difference]) {
        let earlier: HashMap<_, _> = approach
            .iter()
            .map(|one| ((&one.node.reference, one.field.as_ref().map(|field| field.name)), one))
            .collect();
        self.0.retain(|Item { difference, .. }| {
            let reference = difference.earlier.as_ref().unwrap_or(&difference.node.reference);
            let undone = earlier.get(&(reference, difference.field.as_ref().map(|field| field.name))).is_some_and(
                |first| match (&first.field, &difference.field) {
                    (Some(first), Some(second)) => first.before == second.after,
                    _ => matches!(
                        (first.op, difference.op),
                        (ChangeOp::Added, ChangeOp::Removed) | (ChangeOp::Removed, ChangeOp::Added)
                    ),
                },
            );
            !undone
        });
    }

    /// Adds a difference that is known to be the action's and need not be drawn.
    pub fn add_effect(&mut self, difference: Difference) {
        self.0.push(Item { difference, standing: Standing::Effect, visible_box: None });
    }

    /// Whether the action itself wrote to something in the tree that nothing else writes to.
    pub fn is_certain(&self) -> bool {
        self.has(Standing::Effect)
    }

    /// Whether the action wrote to something that also changes without it.
    pub fn is_contested(&self) -> bool {
        self.has(Standing::Doubtful)
    }

    /// Whether some difference could be the work of a `:focus` rule.
    pub fn depends_on_focus(&self) -> bool {
        self.has(Standing::UnlessFocus)
    }

    /// Keeps the indirect differences that remain in `unfocused`, a diff taken with the focus put back.
    pub fn discount_focus(&mut self, unfocused: &[Difference]) {
        let remaining: HashSet<_> = unfocused.iter().map(|difference| &difference.node.reference).collect();
        self.0.retain(|item| {
            item.standing != Standing::UnlessFocus || remaining.contains(&item.difference.node.reference)
        });
    }

    /// Whether watching the app at rest could change the verdict, or the changes that it lists.
    pub fn needs_control(&self) -> bool {
        self.has(Standing::UnlessRestless)
            || (self.has(Standing::Stray) && !self.is_certain() && !self.depends_on_focus())
    }

    /// Takes account of `idle`, what changed while nothing was done.
    pub fn discount_restless(&mut self, idle: &[Difference]) {
        let nodes: HashSet<_> = idle.iter().filter_map(|difference| difference.earlier.as_ref()).collect();
        let lists: HashSet<_> = idle.iter().filter(|one| one.field.is_none()).map(|one| &one.earlier_parent).collect();
        self.0.retain_mut(|item| {
            let Difference { node, parent, field, .. } = &item.difference;
            let restless = nodes.contains(&node.reference) || (field.is_none() && lists.contains(parent));
            if restless && item.standing == Standing::UnlessRestless {
                item.standing = Standing::Doubtful;
            }
            !(restless && item.standing == Standing::Stray)
        });
    }

    /// The action's changes.
    pub fn effects(&self) -> impl Iterator<Item = &Difference> {
        self.counted().map(|item| &item.difference)
    }

    /// Where the action's changes should have been drawn.
    pub fn visible_boxes(&self) -> Vec<Rect> {
        self.counted().filter_map(|item| item.visible_box).collect()
    }

    /// Changes that may or may not be the action's.
    pub fn doubtful(&self) -> impl Iterator<Item = &Difference> {
        self.0.iter().filter(|item| item.is_doubtful()).map(|item| &item.difference)
    }

    fn counted(&self) -> impl Iterator<Item = &Item> {
        self.0.iter().filter(|item| !item.is_doubtful())
    }

    fn has(&self, standing: Standing) -> bool {
        self.0.iter().any(|item| item.standing == standing)
    }
}

impl Item {
    fn is_doubtful(&self) -> bool {
        matches!(self.standing, Standing::Stray | Standing::Doubtful)
    }
}
