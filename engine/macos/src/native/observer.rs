//! An `AXObserver` on the calling thread's run loop.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;
use std::time::Duration;

use accessibility_sys::{
    AXObserverAddNotification, AXObserverCreate, AXObserverGetRunLoopSource, AXObserverRef, AXUIElementRef,
};
use core_foundation::base::{CFType, TCFType};
use core_foundation::runloop::CFRunLoopSource;
use core_foundation::string::{CFString, CFStringRef};

use super::element::{Element, checked};
use super::{Scheduled, values};
use crate::system::{AxError, Node, Observer};

thread_local! {
    /// A thread has one observer, so the callback needs no pointer that could outlive its target.
    static HEARD: RefCell<Vec<(Node, String)>> = const { RefCell::new(Vec::new()) };
}

pub(super) struct AppObserver {
    /// First, so that it leaves the run loop before the observer is released.
    source: Scheduled,
    observer: CFType,
    app: Element,
}

impl AppObserver {
    pub(super) fn new(pid: u32) -> Result<Self, AxError> {
        let mut raw = ptr::null_mut();
        // SAFETY: on success `raw` is a reference of ours, and a live observer has a source, which is retained here.
        let (observer, source) = unsafe {
            checked(AXObserverCreate(pid.cast_signed(), hear, &mut raw))?;
            let observer = values::owned(raw.cast()).ok_or(AxError::FAILURE)?;
            (observer, CFRunLoopSource::wrap_under_get_rule(AXObserverGetRunLoopSource(raw)))
        };
        Ok(Self { source: Scheduled::new(source), observer, app: Element::application(pid) })
    }
}

unsafe extern "C" fn hear(_: AXObserverRef, element: AXUIElementRef, name: CFStringRef, _: *mut c_void) {
    if element.is_null() || name.is_null() {
        return;
    }
    // SAFETY: the system lends both for the length of this call, and both are retained here.
    let (element, name) = unsafe { (CFType::wrap_under_get_rule(element.cast()), CFString::wrap_under_get_rule(name)) };
    HEARD.with_borrow_mut(|heard| heard.extend(values::node(&element).map(|node| (node, values::text(&name)))));
}

impl Observer for AppObserver {
    fn subscribe(&self, notification: &str, timeout: Duration) -> Result<(), AxError> {
        let (observer, name) = (self.observer.as_CFTypeRef() as AXObserverRef, CFString::new(notification));
        let app = self.app.within(timeout)?;
        // SAFETY: all three outlive the call, and the callback reads no context.
        checked(unsafe { AXObserverAddNotification(observer, app, name.as_concrete_TypeRef(), ptr::null_mut()) })
    }

    fn wait(&self, patience: Duration) -> Vec<(Node, String)> {
        self.source.run(patience);
        HEARD.take()
    }
}
