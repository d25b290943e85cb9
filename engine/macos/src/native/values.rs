//! Core Foundation's values as plain data.

use accessibility_sys::{
    AXUIElementGetTypeID, AXValueGetType, AXValueGetTypeID, AXValueGetValue, AXValueRef, kAXValueTypeAXError,
    kAXValueTypeCGPoint, kAXValueTypeCGSize,
};
use core_foundation::array::CFArray;
use core_foundation::attributed_string::{CFAttributedString, CFAttributedStringGetString};
use core_foundation::base::{CFNullGetTypeID, CFRange, CFType, CFTypeRef, TCFType};
use core_foundation::boolean::CFBoolean;
use core_foundation::date::CFDate;
use core_foundation::number::CFNumber;
use core_foundation::string::{CFString, CFStringGetCharacters};

use super::element::Element;
use crate::system::{Answer, AxError, Node, Value};

/// Core Foundation counts time from 2001.
const EPOCH: f64 = 978_307_200.0;

/// Takes over what a function with `Create` or `Copy` in its name gave.
///
/// # Safety
/// `object` is null, or a Core Foundation object of which the caller owns a reference.
pub(super) unsafe fn owned(object: CFTypeRef) -> Option<CFType> {
    // SAFETY: it is not null, and the caller vouches for the rest.
    (!object.is_null()).then(|| unsafe { CFType::wrap_under_create_rule(object) })
}

/// The crate's own conversion panics on half a surrogate pair, which any app's text may hold.
pub(super) fn text(string: &CFString) -> String {
    let length = string.char_len();
    let mut units = vec![0; length as usize];
    // SAFETY: the range is the whole string, and the buffer has room for it.
    unsafe { CFStringGetCharacters(string.as_concrete_TypeRef(), CFRange::init(0, length), units.as_mut_ptr()) };
    String::from_utf16_lossy(&units)
}

/// # Safety
/// The array holds Core Foundation objects, as all do that the system returns.
pub(super) unsafe fn items(array: &CFArray) -> Vec<CFType> {
    // SAFETY: the caller vouches for the items, and each is retained while the array still holds it.
    array.iter().map(|item| unsafe { CFType::wrap_under_get_rule(*item) }).collect()
}

pub(super) fn answer(object: &CFType) -> Answer {
    // SAFETY: these take nothing.
    let (null, packed) = unsafe { (CFNullGetTypeID(), AXValueGetTypeID()) };
    match object.type_of() {
        kind if kind == null => Err(AxError::NO_VALUE),
        // SAFETY: its type has just been checked.
        kind if kind == packed => unsafe { unpack(object.as_CFTypeRef() as AXValueRef) },
        _ => Ok(plain(object).unwrap_or(Value::Other)),
    }
}

fn plain(object: &CFType) -> Option<Value> {
    if let Some(string) = object.downcast::<CFString>() {
        Some(Value::Text(text(&string)))
    } else if let Some(flag) = object.downcast::<CFBoolean>() {
        Some(Value::Flag(flag.into()))
    } else if let Some(number) = object.downcast::<CFNumber>() {
        number.to_f64().map(Value::Number)
    } else if let Some(date) = object.downcast::<CFDate>() {
        Some(Value::Date(date.abs_time() + EPOCH))
    } else if let Some(styled) = object.downcast::<CFAttributedString>() {
        // SAFETY: an attributed string always has a string, which is retained here before its owner is released.
        let string =
            unsafe { CFString::wrap_under_get_rule(CFAttributedStringGetString(styled.as_concrete_TypeRef())) };
        Some(Value::Text(text(&string)))
    } else if let Some(array) = object.downcast::<CFArray>() {
        // SAFETY: the array came from the system.
        unsafe { items(&array) }.iter().map(node).collect::<Option<_>>().map(Value::Nodes)
    } else {
        node(object).map(Value::Node)
    }
}

pub(super) fn node(object: &CFType) -> Option<Node> {
    // SAFETY: the first call takes nothing, and its answer shows that the object is an element.
    unsafe { (object.type_of() == AXUIElementGetTypeID()).then(|| Element::new(object.clone()).into()) }
}

/// # Safety
/// `packed` is a live `AXValue`.
unsafe fn unpack(packed: AXValueRef) -> Answer {
    let (mut pair, mut code) = ([0f64; 2], 0i32);
    // SAFETY: each buffer has the layout of the type that is asked for: an `AXError`, or two `CGFloat`s.
    unsafe {
        let kind = AXValueGetType(packed);
        if kind == kAXValueTypeAXError {
            let is_read = AXValueGetValue(packed, kind, (&raw mut code).cast());
            return Err(if is_read { AxError(code) } else { AxError::FAILURE });
        }
        let is_pair = kind == kAXValueTypeCGPoint || kind == kAXValueTypeCGSize;
        let is_read = is_pair && AXValueGetValue(packed, kind, pair.as_mut_ptr().cast());
        Ok(if is_read { Value::Pair(pair[0], pair[1]) } else { Value::Other })
    }
}

/// `None` for a kind of value that is never set.
pub(super) fn object(value: &Value) -> Option<CFType> {
    match value {
        Value::Text(text) => Some(CFString::new(text).into_CFType()),
        Value::Number(number) => Some(CFNumber::from(*number).into_CFType()),
        Value::Flag(flag) => Some(CFBoolean::from(*flag).into_CFType()),
        _ => None,
    }
}
