//! An app's notifications, as changes to the elements that have been read.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use glassledger_native::feed::Feed;
use glassledger_native::seam::{Id, ROOT};
use glassledger_surface::driver::HANG;

use super::link::Link;
use crate::lock;
use crate::pump::{Pump, TURN};
use crate::system::{AxError, Node};

/// How soon after a person's input a switch of apps is put down to it.
const SWITCHING: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Meaning {
    /// The element's own facts or children.
    Changed,
    /// It came or went, which changes its parent too.
    Moved,
    /// So does whatever had the focus before.
    Focused,
    /// The app came to the front or left it.
    Switched,
}

const MEANINGS: &[(Meaning, &[&str])] = &[
    (
        Meaning::Changed,
        &[
            "AXValueChanged",
            "AXTitleChanged",
            "AXElementBusyChanged",
            "AXExpandedChanged",
            "AXLayoutChanged",
            "AXLoadComplete",
            "AXRowCountChanged",
            "AXSelectedChildrenChanged",
            "AXSelectedRowsChanged",
            "AXSelectedCellsChanged",
        ],
    ),
    (
        Meaning::Moved,
        &[
            "AXCreated",
            "AXUIElementDestroyed",
            "AXWindowCreated",
            "AXSheetCreated",
            "AXDrawerCreated",
            "AXWindowMiniaturized",
            "AXWindowDeminiaturized",
            "AXMenuOpened",
            "AXMenuClosed",
            "AXRowExpanded",
            "AXRowCollapsed",
        ],
    ),
    (Meaning::Focused, &["AXFocusedUIElementChanged", "AXFocusedWindowChanged"]),
    (
        Meaning::Switched,
        &["AXApplicationActivated", "AXApplicationDeactivated", "AXApplicationHidden", "AXApplicationShown"],
    ),
];

pub(super) fn start(link: Arc<Link>, feed: Arc<Feed>) -> io::Result<Result<Pump, AxError>> {
    Pump::start("ax-observer", move || {
        let (observer, mut subscribed) = (link.system.observer(link.pid)?, Err(AxError::NOTIFICATION_UNSUPPORTED));
        for name in MEANINGS.iter().flat_map(|(_, names)| *names) {
            match observer.subscribe(name, HANG) {
                Ok(()) => subscribed = Ok(()),
                Err(error @ (AxError::CANNOT_COMPLETE | AxError::API_DISABLED)) => return Err(error),
                Err(_) => {}
            }
        }
        subscribed?;
        let mut listener = Listener { link, feed, focused: Vec::new() };
        Ok(move || observer.wait(TURN).into_iter().for_each(|(node, name)| listener.hear(node, name)))
    })
}

struct Listener {
    link: Arc<Link>,
    feed: Arc<Feed>,
    /// What each notification of the focus named last.
    focused: Vec<(String, Id)>,
}

impl Listener {
    fn hear(&mut self, node: Node, name: String) {
        let Some((meaning, _)) = MEANINGS.iter().find(|(_, names)| names.contains(&&*name)) else { return };
        let id_of = |node: &Node| lock(&self.link.registry).id(node);
        let id = id_of(&node);
        let other = match meaning {
            Meaning::Changed => None,
            Meaning::Moved => match id {
                Some(id) => Some(lock(&self.link.registry).seat(id).0),
                None if name == "AXUIElementDestroyed" => None,
                None => Some(super::lineage(node).find_map(|above| id_of(&above)).unwrap_or(ROOT)),
            },
            Meaning::Focused => {
                let earlier = self.focused.extract_if(.., |(kind, _)| *kind == name).last();
                self.focused.extend(id.map(|id| (name, id)));
                earlier.map(|(_, id)| id)
            }
            Meaning::Switched => {
                // A click on another app repaints this one's windows, so it did not only go elsewhere.
                if self.feed.presses_since(Instant::now() - SWITCHING).is_ok_and(|presses| !presses.is_empty()) {
                    self.feed.pressed(false);
                }
                None
            }
        };
        id.into_iter().chain(other).for_each(|id| self.feed.changed(id));
    }
}
