//! Reading one element: whether it shows, what it is, and what it holds.

use glassledger_native::seam::{Element, Id, ROOT, Reading};
use glassledger_surface::driver::Fault;

use super::facts::{self, Kind};
use super::link::{Link, Miss};
use super::registry::Seat;
use super::roles;
use super::sheet::Sheet;
use crate::system::Value;
use crate::{grants, lock};

/// What most elements need. The few that need more are asked again.
const BATCH: &[&str] = &[
    "AXRole",
    "AXSubrole",
    "AXTitle",
    "AXDescription",
    "AXTitleUIElement",
    "AXIdentifier",
    "AXDOMIdentifier",
    "AXValue",
    "AXEnabled",
    "AXFocused",
    "AXSelected",
    "AXExpanded",
    "AXDisclosing",
    "AXElementBusy",
    "AXMenuItemMarkChar",
    "AXChildren",
];

impl Link {
    pub(super) fn read(&self, id: Id) -> Result<Reading, Fault> {
        if id == ROOT {
            // Behind a locked screen every window seems to have closed.
            grants::require_desktop(&*self.system)?;
        }
        if let Some(reason) = lock(&self.registry).gap(id) {
            return Ok(Reading::Failed(reason));
        }
        match self.element(id) {
            Ok(element) => Ok(element.map_or(Reading::Hidden, Reading::Element)),
            Err(Miss::Fault(fault)) => Err(fault),
            Err(Miss::Failed(reason)) => Ok(Reading::Failed(reason)),
            Err(Miss::Gone) if id == ROOT => Ok(Reading::Failed("the app's own element is not valid".into())),
            Err(Miss::Gone) => {
                lock(&self.registry).forget(id);
                Ok(Reading::Gone)
            }
        }
    }

    /// `None` if it is hidden.
    fn element(&self, id: Id) -> Result<Option<Element>, Miss> {
        let node = self.node(id)?;
        let (parent, seat) = lock(&self.registry).seat(id);
        // Asking for a closed menu's items makes the app build them.
        if seat == Seat::UnderMenuBar && self.get(&self.node(parent)?, "AXSelected")? == Some(Value::Flag(false)) {
            return Ok(None);
        }
        let sheet = Sheet::fetch(self, &node, BATCH)?;
        let role = sheet.text("AXRole")?.ok_or_else(|| Miss::Failed("the element gives no role".into()))?;
        // A field's subrole says whether its text is secret, so a field cannot do without it.
        let subrole = sheet.text("AXSubrole");
        let subrole = if role == "AXTextField" { subrole } else { sheet.naming(subrole) }?.unwrap_or_default();
        let Some(aria) = roles::aria(&role, &subrole) else { return Ok(None) };
        let kind = Kind { role: &role, subrole: &subrole, aria };
        if self.is_hidden(&sheet, &kind, seat)? {
            return Ok(None);
        }
        let is_window = role == "AXWindow";
        let mut element = Element {
            facts: facts::read(&sheet, &kind)?,
            children: self.children(id, &sheet, &kind)?,
            clips: role == "AXScrollArea",
            modal: role == "AXSheet" || (is_window && sheet.is("AXModal")?),
            active: is_window && self.is_active(&sheet)?,
        };
        element.children.extend(sheet.gap.take().map(|reason| lock(&self.registry).enter_gap(id, reason)));
        Ok(Some(element))
    }

    fn is_hidden(&self, sheet: &Sheet, kind: &Kind, seat: Seat) -> Result<bool, Miss> {
        Ok(match kind.role {
            "AXWindow" => sheet.is("AXMinimized")? || self.get(&self.app, "AXHidden")? == Some(Value::Flag(true)),
            "AXMenu" => sheet.pair("AXSize")?.is_none_or(|(width, height)| width <= 0.0 || height <= 0.0),
            // The Apple menu is the system's, and changes by itself.
            "AXMenuBarItem" => seat == Seat::FirstInMenuBar && kind.subrole != "AXMenuExtra",
            _ => false,
        })
    }

    fn is_active(&self, window: &Sheet) -> Result<bool, Miss> {
        match self.get(&self.app, "AXFocusedWindow") {
            Ok(Some(Value::Node(focused))) => Ok(focused == *window.node),
            Err(Miss::Fault(fault)) => Err(fault.into()),
            _ => window.is("AXMain"),
        }
    }

    fn children(&self, id: Id, sheet: &Sheet, kind: &Kind) -> Result<Vec<Id>, Miss> {
        // Their parts come and go as the pointer passes.
        if kind.role == "AXScrollBar" || roles::stock_title(kind.subrole).is_some() {
            return Ok(Vec::new());
        }
        let nodes = match sheet.get("AXChildren")? {
            Some(Value::Nodes(nodes)) => nodes,
            None => Vec::new(),
            Some(_) => return Err(Miss::Failed("AXChildren is not a list of elements".into())),
        };
        let seat = |place| match kind.role {
            "AXMenuBar" if place == 0 => Seat::FirstInMenuBar,
            "AXMenuBarItem" if kind.subrole != "AXMenuExtra" => Seat::UnderMenuBar,
            _ => Seat::Plain,
        };
        let mut registry = lock(&self.registry);
        Ok(nodes.into_iter().enumerate().map(|(place, node)| registry.enter(node, id, seat(place))).collect())
    }
}
