//! A copy of the app's elements: read level by level, and kept current by the app's notices.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant};

use glassledger_schemas::limits::TREE_NODES;
use glassledger_surface::driver::Fault;

use crate::seam::{Access, Element, Id, ROOT, Reading};

/// How long one read may go on.
const BUDGET: Duration = Duration::from_secs(15);

#[derive(Clone, Default)]
pub(crate) struct Mirror {
    /// Those that the app shows.
    pub(crate) elements: HashMap<Id, Element>,
    /// Also for the hidden children of those. An element that two claim belongs to the first.
    pub(crate) parents: HashMap<Id, Id>,
    pub(crate) gaps: BTreeMap<Id, String>,
    stale: HashSet<Id>,
    pub(crate) walked: Option<Instant>,
}

impl Mirror {
    /// Reads everything afresh. Toolkits leave many changes unannounced, so a verdict rests on this.
    pub(crate) async fn walk(&mut self, access: &dyn Access) -> Result<(), Fault> {
        let mut fresh = Self { walked: Some(Instant::now()), ..Self::default() };
        fresh.descend(access, vec![ROOT], true).await?;
        access.keep_only(&|id| id == ROOT || fresh.parents.contains_key(&id) || self.parents.contains_key(&id));
        *self = fresh;
        Ok(())
    }

    pub(crate) fn outdate(&mut self, id: Id) {
        if id == ROOT || self.parents.contains_key(&id) {
            self.stale.insert(id);
        }
    }

    /// Reads again what was announced to have changed, and whatever is new below it.
    pub(crate) async fn refresh(&mut self, access: &dyn Access) -> Result<(), Fault> {
        let stale = self.stale.iter().copied().collect();
        self.descend(access, stale, false).await?;
        self.stale.clear();
        Ok(())
    }

    async fn descend(&mut self, access: &dyn Access, mut level: Vec<Id>, is_walk: bool) -> Result<(), Fault> {
        let began = Instant::now();
        while let Some(&first) = level.first() {
            if self.elements.len() + level.len() > TREE_NODES || began.elapsed() > BUDGET {
                let limit = format!("the app has more than {TREE_NODES} elements, or takes over {BUDGET:?} to read");
                self.gaps.insert(first, limit);
                break;
            }
            let readings = access.read(&level, is_walk).await?;
            let read = std::mem::take(&mut level);
            for (id, reading) in read.into_iter().zip(readings) {
                if id == ROOT || self.parents.contains_key(&id) {
                    self.take_in(id, reading, &mut level);
                }
            }
        }
        Ok(())
    }

    fn take_in(&mut self, id: Id, reading: Reading, unread: &mut Vec<Id>) {
        self.gaps.remove(&id);
        let earlier = self.elements.remove(&id).map(|element| element.children).unwrap_or_default();
        let mut kept = HashSet::new();
        match reading {
            Reading::Element(mut element) => {
                element.children.retain(|child| {
                    let is_new = *child != ROOT && !self.parents.contains_key(child);
                    if is_new {
                        self.parents.insert(*child, id);
                        unread.push(*child);
                    }
                    self.parents.get(child) == Some(&id) && kept.insert(*child)
                });
                self.elements.insert(id, element);
            }
            Reading::Failed(reason) => drop(self.gaps.insert(id, reason)),
            Reading::Hidden | Reading::Gone => {}
        }
        let mut dropped: Vec<_> = earlier.into_iter().filter(|child| !kept.contains(child)).collect();
        while let Some(id) = dropped.pop() {
            self.parents.remove(&id);
            self.gaps.remove(&id);
            dropped.extend(self.elements.remove(&id).into_iter().flat_map(|element| element.children));
        }
    }

    /// The element itself and then each above it, up to its window.
    pub(crate) fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |id| self.parents.get(id).copied()).take_while(|id| *id != ROOT)
    }

    /// From its window down to the element.
    pub(crate) fn path(&self, id: Id) -> Vec<Id> {
        let mut path: Vec<_> = self.lineage(id).collect();
        path.reverse();
        path
    }

    /// The shown elements below `id`, in order.
    pub(crate) fn below(&self, id: Id) -> impl Iterator<Item = (Id, &Element)> {
        let children =
            |id| self.elements.get(&id).into_iter().flat_map(|it: &Element| it.children.iter().rev().copied());
        let mut stack: Vec<_> = children(id).collect();
        std::iter::from_fn(move || {
            loop {
                let id = stack.pop()?;
                if let Some(element) = self.elements.get(&id) {
                    stack.extend(children(id));
                    return Some((id, element));
                }
            }
        })
    }

    pub(crate) fn role(&self, id: Id) -> &str {
        self.elements.get(&id).map_or("", |element| &element.facts.role)
    }

    pub(crate) fn takes_text(&self, id: Id) -> bool {
        matches!(self.role(id), "textbox" | "searchbox" | "spinbutton")
    }

    pub(crate) fn is_list(&self, id: Id) -> bool {
        matches!(self.role(id), "table" | "tree" | "treegrid" | "list" | "listbox")
    }

    /// The innermost element that has the keyboard's focus.
    pub(crate) fn focused(&self) -> Option<Id> {
        self.below(ROOT).filter(|(_, element)| element.facts.focused).last().map(|(id, _)| id)
    }

    /// The window or sheet that takes all input, if there is one.
    pub(crate) fn modal(&self) -> Option<Id> {
        self.below(ROOT).filter(|(_, element)| element.modal).last().map(|(id, _)| id)
    }

    /// The window that says it has the keyboard.
    pub(crate) fn active(&self) -> Option<Id> {
        self.elements.get(&ROOT)?.children.iter().copied().find(|id| self.elements.get(id).is_some_and(|it| it.active))
    }

    /// The window that keys go to.
    pub(crate) fn front(&self) -> Option<Id> {
        let top = self.elements.get(&ROOT)?.children.iter().copied();
        let windows = top.filter(|id| matches!(self.role(*id), "window" | "dialog" | "alertdialog"));
        let modal = self.modal().and_then(|id| self.lineage(id).last());
        modal.or_else(|| windows.max_by_key(|id| self.elements[id].active))
    }

    /// All that an element and those below it say.
    pub(crate) fn text(&self, id: Id) -> String {
        self.text_of(id, |_| true)
    }

    /// The same, of those below it that count.
    pub(crate) fn text_of(&self, id: Id, counts: impl Fn(Id) -> bool) -> String {
        let mut words: Vec<&str> = Vec::new();
        for element in self.elements.get(&id).into_iter().chain(self.below(id).filter(|it| counts(it.0)).map(|it| it.1))
        {
            let said = element.facts.value.as_deref().or(element.facts.title.as_deref());
            words.extend(said.filter(|said| !said.is_empty() && words.last() != Some(said)));
        }
        words.join(" ")
    }
}
