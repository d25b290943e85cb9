//! Ids for the system's handles. Each read gives a new handle, which is only equal to the earlier ones.

use std::collections::HashMap;

use glassledger_native::seam::{Id, ROOT};

use crate::system::Node;

/// Set in the id of the stand-in for what could not be read of an element.
const GAP: Id = 1 << 63;

pub(super) struct Registry {
    ids: HashMap<Node, Id>,
    entries: HashMap<Id, Entry>,
    gaps: HashMap<Id, String>,
    last: Id,
}

struct Entry {
    node: Node,
    parent: Id,
    seat: Seat,
}

/// What an element's parent says about it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Seat {
    #[default]
    Plain,
    FirstInMenuBar,
    /// It shows only while its parent, an item of the menu bar, is selected.
    UnderMenuBar,
}

impl Registry {
    pub(super) fn new(app: Node) -> Self {
        let root = Entry { node: app.clone(), parent: ROOT, seat: Seat::Plain };
        Self { ids: [(app, ROOT)].into(), entries: [(ROOT, root)].into(), gaps: HashMap::new(), last: ROOT }
    }

    pub(super) fn enter(&mut self, node: Node, parent: Id, seat: Seat) -> Id {
        let id = *self.ids.entry(node.clone()).or_insert_with(|| {
            self.last += 1;
            self.last
        });
        if id != ROOT {
            self.entries.insert(id, Entry { node, parent, seat });
        }
        id
    }

    /// An id that reads as this failure.
    pub(super) fn enter_gap(&mut self, of: Id, reason: String) -> Id {
        self.gaps.insert(of | GAP, reason);
        of | GAP
    }

    pub(super) fn gap(&self, id: Id) -> Option<String> {
        self.gaps.get(&id).cloned()
    }

    pub(super) fn id(&self, node: &Node) -> Option<Id> {
        self.ids.get(node).copied()
    }

    pub(super) fn node(&self, id: Id) -> Option<Node> {
        self.entries.get(&id).map(|entry| entry.node.clone())
    }

    pub(super) fn seat(&self, id: Id) -> (Id, Seat) {
        self.entries.get(&id).map_or((ROOT, Seat::Plain), |entry| (entry.parent, entry.seat))
    }

    /// An app may give a later element a handle that equals this one's. That element then gets a new id.
    pub(super) fn forget(&mut self, id: Id) {
        if id != ROOT
            && let Some(entry) = self.entries.remove(&id)
        {
            self.ids.remove(&entry.node);
        }
    }

    pub(super) fn keep_only(&mut self, alive: &dyn Fn(Id) -> bool) {
        self.entries.retain(|id, _| *id == ROOT || alive(*id));
        self.ids.retain(|_, id| self.entries.contains_key(id));
        self.gaps.retain(|id, _| alive(*id));
    }
}
