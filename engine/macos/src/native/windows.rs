//! What the window server says of the session, the displays and the windows.

use core_foundation::base::{CFType, CFTypeRef, TCFType};
use core_foundation::dictionary::CFDictionary;
use core_foundation::string::CFString;
use core_graphics::display::CGDisplay;
use core_graphics::geometry::CGRect;
use core_graphics::window::{
    copy_window_info, kCGNullWindowID, kCGWindowListExcludeDesktopElements, kCGWindowListOptionAll,
    kCGWindowListOptionOnScreenOnly,
};
use glassledger_surface::geometry::Rect;

use super::values;
use crate::system::{Display, Listed, Session, Value};

// SAFETY: as CoreGraphics/CGSession.h declares it. It takes nothing.
#[link(name = "CoreGraphics", kind = "framework")]
unsafe extern "C" {
    safe fn CGSessionCopyCurrentDictionary() -> CFTypeRef;
}

/// A dictionary from the system.
struct Entries(CFDictionary);

impl Entries {
    fn object(&self, key: &str) -> Option<CFType> {
        let key = CFString::new(key);
        // SAFETY: the system's dictionaries hold Core Foundation objects, and this one is retained while it is held.
        self.0.find(key.as_CFTypeRef()).map(|value| unsafe { CFType::wrap_under_get_rule(*value) })
    }

    fn number(&self, key: &str) -> Option<f64> {
        match values::answer(&self.object(key)?) {
            Ok(Value::Number(number)) => Some(number),
            Ok(Value::Flag(flag)) => Some(u8::from(flag).into()),
            _ => None,
        }
    }
}

pub(super) fn session() -> Session {
    // SAFETY: it returns null outside a desktop session, and otherwise a reference of ours.
    let entries = unsafe { values::owned(CGSessionCopyCurrentDictionary()) };
    match entries.and_then(CFType::downcast_into).map(Entries) {
        None => Session::Missing,
        Some(entries) if entries.number("kCGSSessionOnConsoleKey") == Some(0.0) => Session::SwitchedOut,
        Some(entries) if entries.number("CGSSessionScreenIsLocked") == Some(1.0) => Session::Locked,
        Some(_) => Session::Active,
    }
}

pub(super) fn list(only_showing: bool) -> Option<Vec<Listed>> {
    let which = if only_showing { kCGWindowListOptionOnScreenOnly } else { kCGWindowListOptionAll };
    let all = copy_window_info(which | kCGWindowListExcludeDesktopElements, kCGNullWindowID)?;
    // SAFETY: the array came from the system.
    let all = unsafe { values::items(&all) };
    Some(all.into_iter().filter_map(|window| listed(&Entries(window.downcast_into()?))).collect())
}

/// Each of these keys is a constant whose text is its own name.
fn listed(window: &Entries) -> Option<Listed> {
    let owner = window.object("kCGWindowOwnerName").and_then(CFType::downcast_into);
    Some(Listed {
        id: window.number("kCGWindowNumber")? as u32,
        pid: window.number("kCGWindowOwnerPID")? as u32,
        owner: owner.map(|owner| values::text(&owner)).unwrap_or_default(),
        frame: rect(CGRect::from_dict_representation(&window.object("kCGWindowBounds")?.downcast_into()?)?),
        layer: window.number("kCGWindowLayer")? as i32,
        alpha: window.number("kCGWindowAlpha")?,
        is_showing: window.number("kCGWindowIsOnscreen") == Some(1.0),
        is_shared: window.number("kCGWindowSharingState") != Some(0.0),
    })
}

pub(super) fn displays() -> Vec<Display> {
    let describe = |display: CGDisplay| Display {
        frame: rect(display.bounds()),
        density: display.display_mode().map_or(1.0, |mode| mode.pixel_width() as f64 / mode.width().max(1) as f64),
    };
    CGDisplay::active_displays().unwrap_or_default().into_iter().map(CGDisplay::new).map(describe).collect()
}

fn rect(CGRect { origin, size }: CGRect) -> Rect {
    Rect { left: origin.x, top: origin.y, right: origin.x + size.width, bottom: origin.y + size.height }
}
