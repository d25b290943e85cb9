//! Doing things by name.

use std::time::{Duration, Instant};

use glassledger_native::seam::{Deed, Id};
use glassledger_surface::driver::Fault;

use super::link::{Link, Miss, unless_gone};
use crate::system::{AxError, Node, Value};

/// How long the reply to a deed is awaited. A handler that runs a dialog or a menu replies only when that has closed.
const REPLYING: Duration = Duration::from_millis(300);
/// AppKit flashes a button, and blinks a menu's item, before it calls the handler.
const FLASH: Duration = Duration::from_millis(150);
const BLINK: Duration = Duration::from_millis(400);

enum Way {
    Perform(&'static str),
    Set(&'static str, Value),
}

impl Link {
    pub(super) fn offers(&self, id: Id, deed: &Deed) -> Result<Option<Duration>, Fault> {
        let way = self.node(id).and_then(|node| self.way(&node, deed));
        Ok(unless_gone(way, None)?.map(|(_, delay)| delay))
    }

    fn way(&self, node: &Node, deed: &Deed) -> Result<Option<(Way, Duration)>, Miss> {
        let role = self.role(node)?;
        let way = match deed {
            // The menu bar of an app in the background accepts a press, and opens nothing.
            Deed::Press | Deed::Pick if role == "AXMenuBarItem" && !self.is_in_front()? => return Ok(None),
            Deed::Pick if role == "AXRow" => Way::Set("AXSelected", Value::Flag(true)),
            Deed::Press => Way::Perform("AXPress"),
            Deed::Increment => Way::Perform("AXIncrement"),
            Deed::Decrement => Way::Perform("AXDecrement"),
            Deed::ShowMenu => Way::Perform("AXShowMenu"),
            Deed::Confirm => Way::Perform("AXConfirm"),
            Deed::Cancel => Way::Perform("AXCancel"),
            Deed::Pick => Way::Perform("AXPick"),
            Deed::Focus => Way::Set("AXFocused", Value::Flag(true)),
            Deed::SetText(text)
                if matches!(&*role, "AXTextField" | "AXTextArea" | "AXSecureTextField" | "AXComboBox") =>
            {
                Way::Set("AXValue", Value::Text(text.clone()))
            }
            Deed::SetText(_) => return Ok(None),
        };
        let (is_offered, delay) = match way {
            Way::Perform(action) => (self.has_action(node, action)?, if role == "AXMenuItem" { BLINK } else { FLASH }),
            Way::Set(name, _) => (self.is_settable(node, name)?, Duration::ZERO),
        };
        Ok(is_offered.then_some((way, delay)))
    }

    /// Never asks twice: a deed whose reply was lost may have been done.
    pub(super) fn invoke(&self, id: Id, deed: &Deed) -> Result<bool, Fault> {
        // This also shows that the element was there, and its app listening, just before.
        let found = self.node(id).and_then(|node| Ok(self.way(&node, deed)?.map(|(way, _)| (node, way))));
        let Some((node, way)) = unless_gone(found, None)? else { return Ok(false) };
        let began = Instant::now();
        let done = match way {
            Way::Perform(action) => node.perform(action, REPLYING),
            Way::Set(name, value) => node.set(name, &value, REPLYING),
        };
        let Err(error) = done else { return Ok(true) };
        let has_waited = began.elapsed() >= REPLYING / 2;
        self.vitals(error)?;
        // A modal loop answers this, and a handler that is stuck does not.
        self.ping()?;
        match error {
            AxError::CANNOT_COMPLETE if has_waited => Ok(true),
            AxError::INVALID_ELEMENT | AxError::ACTION_UNSUPPORTED => Ok(false),
            // A handler that closes the element's own window leaves nothing to reply for it.
            _ if matches!(self.role(&node), Err(Miss::Gone)) => Ok(true),
            AxError::CANNOT_COMPLETE => Err(Fault::Broken("it is not known whether the action reached the app".into())),
            _ => Ok(false),
        }
    }
}
