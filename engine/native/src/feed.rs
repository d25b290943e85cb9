//! What a platform reports unasked, from any thread: changes to elements, and input that we did not send.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::seam::Id;

/// Notices of one element that lie closer together than this are one change.
const ONE_CHANGE: Duration = Duration::from_millis(50);
/// Changes that are kept for each element between two collections.
const KEPT: usize = 64;
/// Elements whose changes are kept between two collections. Reading the whole tree finds the rest.
const ELEMENTS: usize = 20_000;

#[derive(Default)]
pub struct Feed(Mutex<Heard>);

#[derive(Default)]
struct Heard {
    changes: HashMap<Id, Vec<Instant>>,
    presses: Vec<Press>,
    /// Since when input has been watched without a break, or why it is not.
    watch: Option<Result<Instant, String>>,
    copied: Option<Instant>,
}

/// A key, button or wheel of somebody else's.
#[derive(Debug, Clone, Copy)]
pub struct Press {
    pub at: Instant,
    /// It is known to have gone to another program.
    pub elsewhere: bool,
}

impl Feed {
    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The element's facts, or its list of children, may have changed. A mere move or a move of the caret is not that.
    pub fn changed(&self, id: Id) {
        let (mut heard, now) = (self.heard(), Instant::now());
        if heard.changes.len() < ELEMENTS || heard.changes.contains_key(&id) {
            let times = heard.changes.entry(id).or_default();
            if times.last().is_none_or(|last| now - *last >= ONE_CHANGE) {
                times.truncate(KEPT - 1);
                times.push(now);
            }
        }
    }

    /// `elsewhere` is true only if it is known to have gone to another program.
    pub fn pressed(&self, elsewhere: bool) {
        let presses = &mut self.heard().presses;
        // Much typing in another program must not push out a press in this one.
        presses.retain(|press| press.elsewhere != elsewhere);
        presses.push(Press { at: Instant::now(), elsewhere });
    }

    /// Input is watched from now on, or is not, for this reason. Say so again after any break in the watch.
    pub fn watching(&self, state: Result<(), String>) {
        self.heard().watch = Some(state.map(|()| Instant::now()));
    }

    /// The app put something on the clipboard.
    pub fn copied(&self) {
        self.heard().copied = Some(Instant::now());
    }

    /// When each element changed, since this was last asked.
    pub fn take_changes(&self) -> HashMap<Id, Vec<Instant>> {
        std::mem::take(&mut self.heard().changes)
    }

    /// The last press of each kind since `start`, or why that is not known.
    pub fn presses_since(&self, start: Instant) -> Result<Vec<Press>, String> {
        let heard = self.heard();
        match &heard.watch {
            Some(Ok(since)) if *since <= start => {
                Ok(heard.presses.iter().filter(|it| it.at >= start).copied().collect())
            }
            Some(Ok(_)) => Err("the watch on input broke off for a moment".into()),
            Some(Err(reason)) => Err(reason.clone()),
            None => Err("input is not watched".into()),
        }
    }

    pub fn has_copied_since(&self, start: Instant) -> bool {
        self.heard().copied.is_some_and(|at| at >= start)
    }
}
