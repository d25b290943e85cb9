//! What a platform provides. Walking, settling and telling causes apart are done once, above this.
//!
//! Places are in the screen's own units, from its top left: pixels on X11, points on macOS.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use glassledger_schemas::Error;
use glassledger_schemas::reply::{AppRow, Facts};
use glassledger_surface::driver::Fault;
use glassledger_surface::geometry::Rect;
use glassledger_surface::keys::Chord;
pub use glassledger_surface::pixels::Raster;

use crate::feed::Feed;

/// A process's environment, or the part of it that says which desktop it is on.
pub type Variables = BTreeMap<String, String>;

/// Names one element for as long as it lives, and never another.
pub type Id = u64;

/// The app itself, whose children are its windows and its menu bar.
pub const ROOT: Id = 0;

/// One operating system's desktop.
#[async_trait]
pub trait Desktop: Send + Sync {
    /// The apps that can be attached to. A missing bus or permission is an error, and never an empty list.
    async fn apps(&self, variables: &Variables) -> Result<Vec<AppRow>, Error>;
    /// Opens the channels to a process. `GP_E_APP_NOT_FOUND` says that it is not, or not yet, an app of this desktop.
    async fn connect(&self, pid: u32, variables: &Variables, feed: Arc<Feed>) -> Result<Channels, Error>;
    /// Starts a display that nobody sees, for a program with these variables.
    async fn stage(&self, variables: &Variables) -> Result<Box<dyn Stage>, Error>;
    /// The file to run for `program`, having changed `variables` so that the program exposes its tree.
    fn prepare(&self, program: PathBuf, variables: &mut Variables) -> Result<PathBuf, Error>;
    /// What the system recorded of the crash of this process, which was still running at `alive_at`. The first line
    /// says why it ended.
    async fn crash_report(&self, pid: u32, alive_at: SystemTime) -> Option<Vec<String>>;
    /// The frames of a hung process's main thread, innermost first, if the system has a tool of its own for that.
    async fn sample(&self, pid: u32) -> Option<Vec<String>>;
}

/// A private display. Dropping it ends it too, without waiting.
#[async_trait]
pub trait Stage: Send + Sync {
    /// Puts a program's variables onto this display.
    fn apply(&self, variables: &mut Variables);
    /// Returns once its processes and files are gone.
    async fn close(&self);
}

/// The ways to one app. Dropping them lets the app go.
pub struct Channels {
    pub app: AppRow,
    pub access: Arc<dyn Access>,
    pub screen: Arc<dyn Screen>,
}

/// An app's accessibility interface.
///
/// A call that the app leaves unanswered for `HANG` is `Fault::Hung`, and one to an app that has gone is
/// `Fault::Died`. A `path` runs from a child of [`ROOT`] down to the element that is meant.
#[async_trait]
pub trait Access: Send + Sync {
    /// Returns once the app has handled what was sent to it before.
    async fn ping(&self) -> Result<(), Fault>;
    /// One reading for each id, in order. A walk of the whole tree starts with [`ROOT`] and has `is_walk` throughout,
    /// so it may be served from what was fetched in bulk as it started.
    async fn read(&self, ids: &[Id], is_walk: bool) -> Result<Vec<Reading>, Fault>;
    /// Says which elements a whole walk found. What is held for any other may be released.
    fn keep_only(&self, alive: &(dyn Fn(Id) -> bool + Sync));
    /// Where each element is on the screen, or `None` if it has no place.
    async fn frames(&self, paths: &[Vec<Id>]) -> Result<Vec<Option<Rect>>, Fault>;
    /// Whether the element can do this by name, and if so how long its toolkit waits before it calls the handler.
    async fn offers(&self, id: Id, deed: &Deed) -> Result<Option<Duration>, Fault>;
    /// Asks once for a deed that is offered, and says whether the app took it. A handler that runs a dialog or a menu
    /// before it returns is no hang.
    async fn invoke(&self, id: Id, deed: &Deed) -> Result<bool, Fault>;
    /// Scrolls the element into view, as far as the platform can.
    async fn reveal(&self, path: &[Id]) -> Result<(), Fault>;
    /// Brings the element's window to the front and gives that window the keyboard.
    async fn raise(&self, path: &[Id]) -> Result<(), Fault>;
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    Element(Element),
    /// It exists, and is not part of what the app shows: a closed menu, a page behind a tab.
    Hidden,
    Gone,
    /// Why it could not be read. The tree then has a gap.
    Failed(String),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Element {
    /// Not masked. The role is ARIA's: `generic` for a mere container, and `text` for a label, whose words are its
    /// `value`.
    pub facts: Facts,
    pub children: Vec<Id>,
    /// It shows only what lies within its own frame, as a scrolling area does.
    pub clips: bool,
    /// A window or sheet that keeps input from the rest of the app.
    pub modal: bool,
    /// The window that has the keyboard, or would have if the app were in front.
    pub active: bool,
}

/// What an element may be able to do by name.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Deed {
    Press,
    Increment,
    Decrement,
    ShowMenu,
    Confirm,
    Cancel,
    Pick,
    Focus,
    SetText(String),
}

/// The app's windows on the screen, and the pointer and keyboard. Every call may block. An `Err` says why the
/// platform cannot do this, such as a missing permission.
pub trait Screen: Send + Sync {
    /// Those that are showing, from back to front, with menus and without tooltips.
    fn windows(&self) -> Result<Vec<Window>, String>;
    /// Pixels of a capture for each unit of the screen.
    fn density(&self) -> f64;
    /// The window's own content, whatever covers it, at that density.
    fn capture(&self, window: &Window) -> Result<Raster, String>;
    /// The name of another program's window that a click at this point would reach.
    fn cover(&self, x: f64, y: f64) -> Result<Option<String>, String>;
    /// Where the pointer is, if that can be asked.
    fn pointer(&self) -> Option<(f64, f64)> {
        None
    }
    /// Whether keys would reach the app.
    fn has_keyboard(&self) -> Result<bool, String>;
    /// Sends input as a person's devices do. It must not reach the [`Feed`] as foreign. No strokes only asks whether
    /// it could.
    fn send(&self, strokes: &[Stroke]) -> Result<(), String>;
    /// The chord that selects all of a field's text.
    fn select_all(&self) -> Chord;
}

#[derive(Debug, Clone, PartialEq)]
pub struct Window {
    pub id: u64,
    pub frame: Rect,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Stroke {
    /// A drag, if a button is down.
    Move {
        x: f64,
        y: f64,
    },
    /// `count` is 2 for the second click of a double click.
    Button {
        secondary: bool,
        down: bool,
        count: u8,
    },
    /// Notches to the right and down.
    Wheel {
        across: i32,
        down: i32,
    },
    Key(Chord),
    /// Printable characters of any script.
    Text(String),
}
