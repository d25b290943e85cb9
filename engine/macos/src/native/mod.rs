//! [`System`] on macOS itself. Nothing here decides anything, since nothing here can be tested elsewhere.

mod capture;
mod element;
mod events;
mod observer;
mod process;
mod values;
mod windows;

use std::time::Duration;

use accessibility_sys::{AXIsProcessTrusted, AXIsProcessTrustedWithOptions, kAXTrustedCheckOptionPrompt};
use core_foundation::base::TCFType;
use core_foundation::boolean::CFBoolean;
use core_foundation::dictionary::CFDictionary;
use core_foundation::runloop::{CFRunLoop, CFRunLoopRunResult, CFRunLoopSource, kCFRunLoopDefaultMode};
use core_foundation::string::CFString;
use core_graphics::access::ScreenCaptureAccess;
use glassledger_schemas::reply::Grant;

use self::element::Element;
use crate::grants::Permission;
use crate::system::{AxError, Captured, Display, Event, Listed, Node, Observer, Process, Session, System, Tap};

/// `kIOHIDRequestTypeListenEvent`.
const LISTEN: u32 = 1;

// SAFETY: as IOKit/hidsystem/IOHIDLib.h declares them. They take and return plain values.
#[link(name = "IOKit", kind = "framework")]
unsafe extern "C" {
    safe fn IOHIDCheckAccess(request: u32) -> u32;
    safe fn IOHIDRequestAccess(request: u32) -> bool;
}

// SAFETY: as HIToolbox/CarbonEventsCore.h declares it. It takes nothing and returns a `Boolean`.
#[link(name = "Carbon", kind = "framework")]
unsafe extern "C" {
    safe fn IsSecureEventInputEnabled() -> u8;
}

pub(crate) struct Native;

impl System for Native {
    fn grant(&self, permission: Permission) -> Grant {
        // The first two do not tell a refusal from never having been asked.
        let known = |is_granted| if is_granted { Grant::Granted } else { Grant::Denied };
        match permission {
            // SAFETY: it takes nothing.
            Permission::Accessibility => known(unsafe { AXIsProcessTrusted() }),
            Permission::ScreenRecording => known(ScreenCaptureAccess.preflight()),
            Permission::InputMonitoring => match IOHIDCheckAccess(LISTEN) {
                0 => Grant::Granted,
                1 => Grant::Denied,
                _ => Grant::NotDetermined,
            },
        }
    }

    fn request(&self, permission: Permission) {
        match permission {
            // SAFETY: the key is a constant of the framework, and the dictionary outlives the call.
            Permission::Accessibility => unsafe {
                let prompt = CFString::wrap_under_get_rule(kAXTrustedCheckOptionPrompt);
                let options = CFDictionary::from_CFType_pairs(&[(prompt, CFBoolean::true_value())]);
                AXIsProcessTrustedWithOptions(options.as_concrete_TypeRef())
            },
            Permission::ScreenRecording => ScreenCaptureAccess.request(),
            Permission::InputMonitoring => IOHIDRequestAccess(LISTEN),
        };
    }

    fn session(&self) -> Session {
        windows::session()
    }

    fn process(&self, pid: u32) -> Option<Process> {
        process::describe(pid.try_into().ok()?)
    }

    fn application(&self, pid: u32) -> Node {
        Element::application(pid).into()
    }

    fn system_wide(&self) -> Node {
        Element::system_wide().into()
    }

    fn node_at(&self, x: f64, y: f64, timeout: Duration) -> Result<Node, AxError> {
        Element::system_wide().at(x, y, timeout)
    }

    fn observer(&self, pid: u32) -> Result<Box<dyn Observer>, AxError> {
        Ok(Box::new(observer::AppObserver::new(pid)?))
    }

    fn windows(&self, only_showing: bool) -> Option<Vec<Listed>> {
        windows::list(only_showing)
    }

    fn displays(&self) -> Vec<Display> {
        windows::displays()
    }

    fn capture(&self, window: u32, width: u32, height: u32) -> Result<Captured, String> {
        capture::window(window, width, height).map_err(|error| format!("ScreenCaptureKit failed: {error}"))
    }

    fn pointer(&self) -> Option<(f64, f64)> {
        events::pointer()
    }

    fn character(&self, code: u16) -> Option<char> {
        events::character(code)
    }

    fn post(&self, event: &Event, tag: i64) -> Result<(), String> {
        events::post(event, tag).map_err(|()| "the system would not make an input event".into())
    }

    fn tap(&self) -> Option<Box<dyn Tap>> {
        Some(Box::new(events::EventTap::new()?))
    }

    fn is_input_secure(&self) -> bool {
        IsSecureEventInputEnabled() != 0
    }
}

/// A source on the calling thread's run loop, until this is dropped.
struct Scheduled(CFRunLoopSource);

impl Scheduled {
    fn new(source: CFRunLoopSource) -> Self {
        // SAFETY: the mode is a constant of the framework.
        CFRunLoop::get_current().add_source(&source, unsafe { kCFRunLoopDefaultMode });
        Self(source)
    }

    /// Runs the loop until a callback has run, or for `patience`.
    fn run(&self, patience: Duration) {
        // SAFETY: the mode is a constant of the framework.
        let ended = CFRunLoop::run_in_mode(unsafe { kCFRunLoopDefaultMode }, patience, true);
        // The loop returns at once when its source has died with the app.
        if ended == CFRunLoopRunResult::Finished {
            std::thread::sleep(patience);
        }
    }
}

impl Drop for Scheduled {
    fn drop(&mut self) {
        // SAFETY: the mode is a constant of the framework.
        CFRunLoop::get_current().remove_source(&self.0, unsafe { kCFRunLoopDefaultMode });
    }
}
