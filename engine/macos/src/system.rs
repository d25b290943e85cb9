//! What is asked of macOS, as plain data. Each method is one call to the system, and may block.

use std::any::Any;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use glassledger_schemas::reply::Grant;
use glassledger_surface::geometry::Rect;

use crate::grants::Permission;

pub trait System: Send + Sync {
    fn grant(&self, permission: Permission) -> Grant;
    /// Shows the system's prompt, which also lists this program in System Settings.
    fn request(&self, permission: Permission);
    fn session(&self) -> Session;
    /// `None` once it has ended, even if nobody has collected its status.
    fn process(&self, pid: u32) -> Option<Process>;

    fn application(&self, pid: u32) -> Node;
    /// The element that stands for the whole desktop.
    fn system_wide(&self) -> Node;
    fn node_at(&self, x: f64, y: f64, timeout: Duration) -> Result<Node, AxError>;
    fn observer(&self, pid: u32) -> Result<Box<dyn Observer>, AxError>;

    /// Every program's windows, or only those that show, from front to back. `None` without a window server.
    fn windows(&self, only_showing: bool) -> Option<Vec<Listed>>;
    fn displays(&self) -> Vec<Display>;
    /// One window by itself, at this size in pixels. It may never return.
    fn capture(&self, window: u32, width: u32, height: u32) -> Result<Captured, String>;

    fn pointer(&self) -> Option<(f64, f64)>;
    /// What a key types in the present layout, without modifiers.
    fn character(&self, code: u16) -> Option<char>;
    /// A [`Tap`] hears the event with this `tag`.
    fn post(&self, event: &Event, tag: i64) -> Result<(), String>;
    fn tap(&self) -> Option<Box<dyn Tap>>;
    /// Whether some program has asked that no tap hear keys.
    fn is_input_secure(&self) -> bool;
}

/// An element of some app's accessibility tree.
pub trait Object: Any + Send + Sync {
    /// Two handles on one element are equal, and hash alike.
    fn equals(&self, other: &dyn Object) -> bool;
    fn hash_code(&self) -> usize;
    fn pid(&self) -> Option<u32>;
    /// One answer for each name, from one message.
    fn attributes(&self, names: &[&str], timeout: Duration) -> Result<Vec<Answer>, AxError>;
    fn attribute_names(&self, timeout: Duration) -> Result<Vec<String>, AxError>;
    fn is_settable(&self, name: &str, timeout: Duration) -> Result<bool, AxError>;
    fn set(&self, name: &str, value: &Value, timeout: Duration) -> Result<(), AxError>;
    fn actions(&self, timeout: Duration) -> Result<Vec<String>, AxError>;
    fn perform(&self, action: &str, timeout: Duration) -> Result<(), AxError>;
}

/// One app's notifications. It works only on the thread that made it.
pub trait Observer {
    fn subscribe(&self, notification: &str, timeout: Duration) -> Result<(), AxError>;
    /// Returns when something has come, or after `patience`.
    fn wait(&self, patience: Duration) -> Vec<(Node, String)>;
}

/// Hears keys, buttons and wheels on their way to any program. It works only on the thread that made it.
pub trait Tap {
    /// Returns when something has come, or after `patience`.
    fn wait(&self, patience: Duration) -> Vec<Tapped>;
    fn is_enabled(&self) -> bool;
    fn enable(&self);
}

#[derive(Clone)]
pub struct Node(pub Arc<dyn Object>);

impl Node {
    /// One attribute.
    pub(crate) fn get(&self, name: &str, timeout: Duration) -> Answer {
        self.attributes(&[name], timeout)?.pop().unwrap_or(Err(AxError::FAILURE))
    }
}

impl Deref for Node {
    type Target = dyn Object;

    fn deref(&self) -> &dyn Object {
        &*self.0
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.equals(&*other.0)
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.hash_code());
    }
}

pub type Answer = Result<Value, AxError>;

#[derive(Clone, PartialEq)]
pub enum Value {
    Text(String),
    Number(f64),
    Flag(bool),
    /// Seconds since 1970.
    Date(f64),
    /// A point or a size.
    Pair(f64, f64),
    Node(Node),
    Nodes(Vec<Node>),
    /// Of a type that nothing here reads.
    Other,
}

/// An `AXError` other than success.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AxError(pub i32);

impl AxError {
    pub const FAILURE: Self = Self(-25200);
    pub const INVALID_ELEMENT: Self = Self(-25202);
    pub const CANNOT_COMPLETE: Self = Self(-25204);
    pub const ATTRIBUTE_UNSUPPORTED: Self = Self(-25205);
    pub const ACTION_UNSUPPORTED: Self = Self(-25206);
    pub const NOTIFICATION_UNSUPPORTED: Self = Self(-25207);
    pub const NOT_IMPLEMENTED: Self = Self(-25208);
    pub const API_DISABLED: Self = Self(-25211);
    pub const NO_VALUE: Self = Self(-25212);

    /// Only these say that there is no such thing. Any other says nothing about it.
    pub(crate) fn means_absent(self) -> bool {
        matches!(self, Self::ATTRIBUTE_UNSUPPORTED | Self::NO_VALUE | Self::NOT_IMPLEMENTED)
    }
}

impl std::fmt::Display for AxError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "accessibility error {}", self.0)
    }
}

/// The login session that this process is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Session {
    Active,
    Locked,
    /// Another user has the screen.
    SwitchedOut,
    /// It has no desktop, as under ssh.
    Missing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Process {
    /// Tells it from a later process with the same pid.
    pub started: Duration,
    /// `None` if the file has been deleted, as by a rebuild.
    pub program: Option<PathBuf>,
}

/// A window as the window server lists it.
#[derive(Debug, Clone, PartialEq)]
pub struct Listed {
    pub id: u32,
    pub pid: u32,
    pub owner: String,
    pub frame: Rect,
    pub layer: i32,
    pub alpha: f64,
    pub is_showing: bool,
    /// Its app lets it be captured.
    pub is_shared: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Display {
    pub frame: Rect,
    /// Pixels for each point.
    pub density: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Captured {
    /// The process that owned the window, and the window's size in points, as it was captured.
    pub owner: Option<u32>,
    pub points: (f64, f64),
    pub width: usize,
    pub height: usize,
    pub rgba: Vec<u8>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    Pointer {
        at: (f64, f64),
        /// How far it has come. Some views follow a drag by this alone.
        by: (i64, i64),
        motion: Motion,
        secondary: bool,
        clicks: u8,
    },
    /// In points, toward the left and the top.
    Wheel { at: (f64, f64), left: i32, up: i32 },
    /// `flags` are `CGEventFlags`. `text` takes the place of what the layout would type.
    Key { code: u16, down: bool, flags: u64, text: Option<char> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    Move,
    Down,
    Drag,
    Up,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tapped {
    /// `target` is the process that it goes to, or 0.
    Input { tag: i64, target: u32 },
    /// The system has turned the tap off.
    Disabled,
}
