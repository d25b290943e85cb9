//! The decision logs of a state folder: which await a sync, and whether something else has written to one.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use super::decisions::{self, DecisionLog};
use crate::stamp::{Stamp, stamp_of};

/// A project's id, or none for the machine's log.
type Owner = Option<String>;

pub(super) struct Logs {
    folder: PathBuf,
    unsynced: BTreeSet<Owner>,
    /// Each as it was last left.
    stamps: BTreeMap<Owner, Option<Stamp>>,
    is_touched: bool,
}

impl Logs {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), unsynced: BTreeSet::new(), stamps: BTreeMap::new(), is_touched: false }
    }

    pub(super) fn is_unseen(&self, project_id: &str) -> bool {
        !self.stamps.contains_key(&Some(project_id.to_owned()))
    }

    pub(super) fn write<T>(&mut self, owner: Option<&str>, work: impl FnOnce(&DecisionLog) -> T) -> T {
        let owner = owner.map(str::to_owned);
        self.is_touched |= self.has_changed(&owner);
        let done = work(&DecisionLog::new(&self.folder, owner.as_deref()));
        self.stamps.insert(owner.clone(), self.stamp(&owner));
        self.unsynced.insert(owner);
        done
    }

    pub(super) fn sync(&mut self) -> io::Result<()> {
        self.unsynced.iter().try_for_each(|owner| DecisionLog::new(&self.folder, owner.as_deref()).sync())?;
        self.unsynced.clear();
        Ok(())
    }

    /// Whether something else has written to a log since this was last asked.
    pub(super) fn take_touched(&mut self) -> bool {
        let changed: Vec<_> = self.stamps.keys().filter(|owner| self.has_changed(owner)).cloned().collect();
        changed.iter().for_each(|owner| self.write(owner.as_deref(), |_| ()));
        std::mem::take(&mut self.is_touched)
    }

    fn has_changed(&self, owner: &Owner) -> bool {
        self.stamps.get(owner).is_some_and(|left| *left != self.stamp(owner))
    }

    fn stamp(&self, owner: &Owner) -> Option<Stamp> {
        stamp_of(&self.folder.join(decisions::name(owner.as_deref())))
    }
}
