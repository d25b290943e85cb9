//! Posting and hearing `CGEvent`s.

use std::ffi::{c_ulong, c_void};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use core_foundation::base::TCFType;
use core_foundation::mach_port::CFMachPortRef;
use core_graphics::event::{
    CGEvent, CGEventFlags, CGEventTap, CGEventTapLocation, CGEventTapOptions, CGEventTapPlacement, CGEventType as Type,
    CGMouseButton, CallbackResult, EventField, ScrollEventUnit,
};
use core_graphics::event_source::{CGEventSource, CGEventSourceStateID};
use core_graphics::geometry::CGPoint;
use foreign_types::ForeignType;

use super::Scheduled;
use crate::system::{Event, Motion, Tap, Tapped};

/// All but plain movement of the pointer.
const WATCHED: [Type; 13] = [
    Type::KeyDown,
    Type::KeyUp,
    Type::FlagsChanged,
    Type::ScrollWheel,
    Type::LeftMouseDown,
    Type::LeftMouseUp,
    Type::LeftMouseDragged,
    Type::RightMouseDown,
    Type::RightMouseUp,
    Type::RightMouseDragged,
    Type::OtherMouseDown,
    Type::OtherMouseUp,
    Type::OtherMouseDragged,
];

// SAFETY: as CoreGraphics/CGEvent.h declares them.
#[link(name = "CoreGraphics", kind = "framework")]
unsafe extern "C" {
    fn CGEventTapIsEnabled(tap: CFMachPortRef) -> bool;
    fn CGEventKeyboardGetUnicodeString(event: *mut c_void, room: c_ulong, length: *mut c_ulong, units: *mut u16);
}

/// The state that apps ask for the buttons that are down. Each event's modifiers are set outright, so none that a
/// person holds gets into ours.
fn source() -> Result<CGEventSource, ()> {
    CGEventSource::new(CGEventSourceStateID::HIDSystemState)
}

pub(super) fn pointer() -> Option<(f64, f64)> {
    let at = CGEventSource::new(CGEventSourceStateID::CombinedSessionState).and_then(CGEvent::new).ok()?.location();
    Some((at.x, at.y))
}

/// From an event that is never posted. The Text Input Sources functions would need the main thread.
pub(super) fn character(code: u16) -> Option<char> {
    // In a state of its own no modifier is down.
    let event =
        CGEvent::new_keyboard_event(CGEventSource::new(CGEventSourceStateID::Private).ok()?, code, true).ok()?;
    let (mut units, mut length) = ([0u16; 4], 0);
    // SAFETY: the event is live, and the buffer has the room that is stated.
    unsafe { CGEventKeyboardGetUnicodeString(event.as_ptr().cast(), 4, &mut length, units.as_mut_ptr()) };
    char::from_u32(units[0].into()).filter(|_| length == 1)
}

pub(super) fn post(event: &Event, tag: i64) -> Result<(), ()> {
    let made = match *event {
        Event::Pointer { at: (x, y), by, motion, secondary, clicks } => {
            let kind = match (motion, secondary) {
                (Motion::Move, _) => Type::MouseMoved,
                (Motion::Down, false) => Type::LeftMouseDown,
                (Motion::Drag, false) => Type::LeftMouseDragged,
                (Motion::Up, false) => Type::LeftMouseUp,
                (Motion::Down, true) => Type::RightMouseDown,
                (Motion::Drag, true) => Type::RightMouseDragged,
                (Motion::Up, true) => Type::RightMouseUp,
            };
            let button = if secondary { CGMouseButton::Right } else { CGMouseButton::Left };
            let made = CGEvent::new_mouse_event(source()?, kind, CGPoint::new(x, y), button)?;
            made.set_integer_value_field(EventField::MOUSE_EVENT_CLICK_STATE, clicks.into());
            made.set_integer_value_field(EventField::MOUSE_EVENT_DELTA_X, by.0);
            made.set_integer_value_field(EventField::MOUSE_EVENT_DELTA_Y, by.1);
            made.set_flags(CGEventFlags::empty());
            made
        }
        Event::Wheel { at: (x, y), left, up } => {
            let made = CGEvent::new_scroll_event(source()?, ScrollEventUnit::PIXEL, 2, up, left, 0)?;
            made.set_flags(CGEventFlags::empty());
            made.set_location(CGPoint::new(x, y));
            made
        }
        Event::Key { code, down, flags, text } => {
            let made = CGEvent::new_keyboard_event(source()?, code, down)?;
            made.set_flags(CGEventFlags::from_bits_truncate(flags));
            if let Some(text) = text {
                made.set_string(text.encode_utf8(&mut [0; 4]));
            }
            made
        }
    };
    made.set_integer_value_field(EventField::EVENT_SOURCE_USER_DATA, tag);
    made.post(CGEventTapLocation::HID);
    Ok(())
}

pub(super) struct EventTap {
    /// First, so that it leaves the run loop before the callback is freed.
    source: Scheduled,
    tap: CGEventTap<'static>,
    heard: Receiver<Tapped>,
}

impl EventTap {
    pub(super) fn new() -> Option<Self> {
        let (tell, heard) = channel();
        // Only at this place has an event been given its target.
        let (place, order) = (CGEventTapLocation::AnnotatedSession, CGEventTapPlacement::HeadInsertEventTap);
        let tap =
            CGEventTap::new(place, order, CGEventTapOptions::ListenOnly, WATCHED.into(), move |_, kind, event| {
                let _ = tell.send(match kind {
                    Type::TapDisabledByTimeout | Type::TapDisabledByUserInput => Tapped::Disabled,
                    _ => Tapped::Input {
                        tag: event.get_integer_value_field(EventField::EVENT_SOURCE_USER_DATA),
                        target: event
                            .get_integer_value_field(EventField::EVENT_TARGET_UNIX_PROCESS_ID)
                            .try_into()
                            .unwrap_or(0),
                    },
                });
                CallbackResult::Keep
            })
            .ok()?;
        let source = Scheduled::new(tap.mach_port().create_runloop_source(0).ok()?);
        tap.enable();
        Some(Self { source, tap, heard })
    }
}

impl Tap for EventTap {
    fn wait(&self, patience: Duration) -> Vec<Tapped> {
        self.source.run(patience);
        self.heard.try_iter().collect()
    }

    fn is_enabled(&self) -> bool {
        // SAFETY: the port is a tap's, and lives as long as `self`.
        unsafe { CGEventTapIsEnabled(self.tap.mach_port().as_concrete_TypeRef()) }
    }

    fn enable(&self) {
        self.tap.enable();
    }
}
