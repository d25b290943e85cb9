//! All that is kept of one action while it is measured.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use glassledger_surface::driver::{Entry, Fault, Input};
use glassledger_surface::geometry::Rect;
use glassledger_surface::tree::Tree;

use crate::aim::{Plan, Point, Route};
use crate::mirror::Mirror;
use crate::motion::Motion;
use crate::probe::{Link, Window};
use crate::seam::Id;
use crate::unrest::Phase;
use crate::view::Shot;

pub(crate) struct Action {
    pub(crate) input: Input,
    pub(crate) plan: Plan,
    /// The app just before the input.
    pub(crate) mirror: Mirror,
    pub(crate) tree: Tree,
    pub(crate) shot: Result<Shot, String>,
    /// Where the target and the focus were then, on the screen.
    pub(crate) target_box: Option<Rect>,
    pub(crate) focus_box: Option<Rect>,
    pub(crate) written: Option<u64>,
    /// The app had been watched at rest for long enough.
    pub(crate) is_rested: bool,
    pub(crate) probe: Option<(Arc<Link>, Window)>,
    /// From when on foreign input counts.
    pub(crate) guarded: Instant,
    /// The count of all sessions' inputs, with this one.
    pub(crate) inputs: u64,
    pub(crate) sent: Instant,
    /// When the app can have called the handler.
    pub(crate) due: Instant,
    pub(crate) pointer: Option<Point>,
    pub(crate) is_delivered: bool,
    pub(crate) entry: Option<Entry>,
    pub(crate) spoilers: Vec<String>,
    pub(crate) phase: Phase,
    /// When each element that differs now was first seen to.
    pub(crate) phases: HashMap<Id, Phase>,
    /// Those of them that are clocks.
    pub(crate) clocks: HashSet<Id>,
    pub(crate) noticed: HashSet<Id>,
    /// When the focus was first seen elsewhere.
    pub(crate) focus_phase: Option<Phase>,
    pub(crate) film: Film,
    pub(crate) ping: Option<Duration>,
    pub(crate) fault: Option<Fault>,
}

/// Where the picture moved before the input, promptly after it, and later.
pub(crate) struct Film {
    pub(crate) rest: Motion,
    pub(crate) prompt: Motion,
    pub(crate) later: Motion,
    /// The windows that came up promptly.
    pub(crate) opened: HashSet<u64>,
    pub(crate) last: Option<Shot>,
    pub(crate) last_at: Instant,
}

impl Action {
    pub(crate) fn uses_devices(&self) -> bool {
        matches!(self.plan.route, Route::Pointer(..) | Route::Keys(_))
    }
}
