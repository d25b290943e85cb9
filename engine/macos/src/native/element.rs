//! An `AXUIElement`.

use std::any::Any;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use accessibility_sys::{
    AXUIElementCopyActionNames, AXUIElementCopyAttributeNames, AXUIElementCopyAttributeValue,
    AXUIElementCopyElementAtPosition, AXUIElementCopyMultipleAttributeValues, AXUIElementCreateApplication,
    AXUIElementCreateSystemWide, AXUIElementGetPid, AXUIElementIsAttributeSettable, AXUIElementPerformAction,
    AXUIElementRef, AXUIElementSetAttributeValue, AXUIElementSetMessagingTimeout,
};
use core_foundation::array::{CFArray, CFArrayRef};
use core_foundation::base::{CFHash, CFType, TCFType};
use core_foundation::string::CFString;

use super::values;
use crate::system::{Answer, AxError, Node, Object, Value};

pub(super) struct Element(CFType);

// SAFETY: an element is a token for an object in another process. Its count of references is atomic, and the calls
// that take it are messages, which are not tied to a thread.
unsafe impl Send for Element {}
// SAFETY: as above. All that changes in it is its timeout, and either of two racing timeouts is valid.
unsafe impl Sync for Element {}

pub(super) fn checked(code: i32) -> Result<(), AxError> {
    if code == 0 { Ok(()) } else { Err(AxError(code)) }
}

impl Element {
    /// # Safety
    /// `object` is an `AXUIElement`.
    pub(super) unsafe fn new(object: CFType) -> Self {
        Self(object)
    }

    pub(super) fn application(pid: u32) -> Self {
        // SAFETY: it returns an element of ours for any pid, without asking that process.
        Self(unsafe { CFType::wrap_under_create_rule(AXUIElementCreateApplication(pid.cast_signed()).cast()) })
    }

    pub(super) fn system_wide() -> Self {
        // SAFETY: it takes nothing, and returns an element of ours.
        Self(unsafe { CFType::wrap_under_create_rule(AXUIElementCreateSystemWide().cast()) })
    }

    fn raw(&self) -> AXUIElementRef {
        self.0.as_CFTypeRef() as AXUIElementRef
    }

    /// The element, ready for one message. Neither its children nor an equal element inherit the timeout.
    pub(super) fn within(&self, timeout: Duration) -> Result<AXUIElementRef, AxError> {
        // SAFETY: the element lives as long as `self`.
        checked(unsafe { AXUIElementSetMessagingTimeout(self.raw(), timeout.as_secs_f32()) }).map(|()| self.raw())
    }

    pub(super) fn at(&self, x: f64, y: f64, timeout: Duration) -> Result<Node, AxError> {
        let (element, mut found) = (self.within(timeout)?, ptr::null_mut());
        // SAFETY: the element is live, and on success `found` is a reference of ours.
        let found = unsafe {
            checked(AXUIElementCopyElementAtPosition(element, x as f32, y as f32, &mut found))?;
            values::owned(found.cast())
        };
        found.as_ref().and_then(values::node).ok_or(AxError::NO_VALUE)
    }

    fn names(
        &self,
        copy: unsafe extern "C" fn(AXUIElementRef, *mut CFArrayRef) -> i32,
        timeout: Duration,
    ) -> Result<Vec<String>, AxError> {
        let (element, mut array) = (self.within(timeout)?, ptr::null());
        // SAFETY: the element is live, and on success both functions that are passed here give an array of ours.
        let names = unsafe { checked(copy(element, &mut array)).and_then(|()| list(array)) }?;
        Ok(names.iter().filter_map(CFType::downcast).map(|name| values::text(&name)).collect())
    }

    fn attribute(&self, name: &CFString, timeout: Duration) -> Answer {
        let (element, mut value) = (self.within(timeout)?, ptr::null());
        // SAFETY: the element and the name are live, and on success `value` is a reference of ours.
        let value = unsafe {
            checked(AXUIElementCopyAttributeValue(element, name.as_concrete_TypeRef(), &mut value))?;
            values::owned(value)
        };
        values::answer(&value.ok_or(AxError::NO_VALUE)?)
    }
}

/// # Safety
/// `array` is null, or an array from the system of which the caller owns a reference.
unsafe fn list(array: CFArrayRef) -> Result<Vec<CFType>, AxError> {
    // SAFETY: the caller vouches for the array.
    unsafe { values::owned(array.cast()).and_then(CFType::downcast_into).map(|array| values::items(&array)) }
        .ok_or(AxError::FAILURE)
}

impl From<Element> for Node {
    fn from(element: Element) -> Self {
        Self(Arc::new(element))
    }
}

impl Object for Element {
    fn equals(&self, other: &dyn Object) -> bool {
        // This is `CFEqual`.
        (other as &dyn Any).downcast_ref::<Self>().is_some_and(|other| self.0 == other.0)
    }

    fn hash_code(&self) -> usize {
        // SAFETY: the element lives as long as `self`.
        unsafe { CFHash(self.0.as_CFTypeRef()) }
    }

    fn pid(&self) -> Option<u32> {
        let mut pid = 0;
        // SAFETY: the element is live, and `pid` can be written.
        checked(unsafe { AXUIElementGetPid(self.raw(), &mut pid) }).ok()?;
        pid.try_into().ok()
    }

    fn attributes(&self, names: &[&str], timeout: Duration) -> Result<Vec<Answer>, AxError> {
        let names: Vec<_> = names.iter().map(|name| CFString::new(name)).collect();
        // The plain call, so that asking again for one attribute does not depend on the batch working.
        if let [name] = &names[..] {
            return Ok(vec![self.attribute(name, timeout)]);
        }
        let (element, names, mut array) = (self.within(timeout)?, CFArray::from_CFTypes(&names), ptr::null());
        // SAFETY: the element and the names are live, and on success `array` is a reference of ours. With no options,
        // an attribute that fails has its error in its place.
        let answers = unsafe {
            checked(AXUIElementCopyMultipleAttributeValues(element, names.as_concrete_TypeRef(), 0, &mut array))?;
            list(array)?
        };
        Ok(answers.iter().map(values::answer).collect())
    }

    fn attribute_names(&self, timeout: Duration) -> Result<Vec<String>, AxError> {
        self.names(AXUIElementCopyAttributeNames, timeout)
    }

    fn is_settable(&self, name: &str, timeout: Duration) -> Result<bool, AxError> {
        let (element, name, mut settable) = (self.within(timeout)?, CFString::new(name), 0);
        // SAFETY: the element and the name are live, and `settable` can be written.
        checked(unsafe { AXUIElementIsAttributeSettable(element, name.as_concrete_TypeRef(), &mut settable) })?;
        Ok(settable != 0)
    }

    fn set(&self, name: &str, value: &Value, timeout: Duration) -> Result<(), AxError> {
        let (element, name) = (self.within(timeout)?, CFString::new(name));
        let value = values::object(value).ok_or(AxError::FAILURE)?;
        // SAFETY: the element, the name and the value outlive the call.
        checked(unsafe { AXUIElementSetAttributeValue(element, name.as_concrete_TypeRef(), value.as_CFTypeRef()) })
    }

    fn actions(&self, timeout: Duration) -> Result<Vec<String>, AxError> {
        self.names(AXUIElementCopyActionNames, timeout)
    }

    fn perform(&self, action: &str, timeout: Duration) -> Result<(), AxError> {
        let (element, action) = (self.within(timeout)?, CFString::new(action));
        // SAFETY: the element and the name outlive the call.
        checked(unsafe { AXUIElementPerformAction(element, action.as_concrete_TypeRef()) })
    }
}
