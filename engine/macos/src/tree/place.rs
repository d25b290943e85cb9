//! Where elements are, and bringing them into view and to the front.

use glassledger_native::seam::Id;
use glassledger_surface::driver::{Fault, HANG};
use glassledger_surface::geometry::Rect;

use super::link::{Link, Miss, unless_gone};
use super::sheet::Sheet;
use crate::system::{Node, Value};

/// A box's two edges along one axis.
type Span = (f64, f64);

impl Link {
    pub(super) fn frame(&self, id: Id) -> Result<Option<Rect>, Fault> {
        unless_gone(self.rect(id), None)
    }

    fn rect(&self, id: Id) -> Result<Option<Rect>, Miss> {
        let node = self.node(id)?;
        let sheet = Sheet::fetch(self, &node, &["AXPosition", "AXSize"])?;
        let both = sheet.pair("AXPosition")?.zip(sheet.pair("AXSize")?);
        let rect =
            both.map(|((left, top), (width, height))| Rect { left, top, right: left + width, bottom: top + height });
        Ok(rect.filter(|it| it.right > it.left && it.bottom > it.top && (it.right + it.bottom).is_finite()))
    }

    pub(super) fn reveal(&self, path: &[Id]) -> Result<(), Fault> {
        unless_gone(self.scroll_to(path), ())
    }

    fn scroll_to(&self, path: &[Id]) -> Result<(), Miss> {
        let Some(&target) = path.last() else { return Ok(()) };
        let node = self.node(target)?;
        if self.has_action(&node, "AXScrollToVisible")? {
            attempt(self.call("scrolling", || node.perform("AXScrollToVisible", HANG)))?;
        }
        // Most of AppKit lacks that action, and scrolls when its bars are set.
        for pair in path.windows(2).rev() {
            let area = self.node(pair[0])?;
            if self.role(&area)? != "AXScrollArea" {
                continue;
            }
            let (Some(view), Some(content), Some(own)) = (self.rect(pair[0])?, self.rect(pair[1])?, self.rect(target)?)
            else {
                continue;
            };
            let boxes = [view, content, own];
            self.slide(&area, "AXVerticalScrollBar", boxes.map(|it| (it.top, it.bottom)))?;
            self.slide(&area, "AXHorizontalScrollBar", boxes.map(|it| (it.left, it.right)))?;
        }
        Ok(())
    }

    fn slide(&self, area: &Node, bar: &str, [view, content, own]: [Span; 3]) -> Result<(), Miss> {
        let length = |(from, to): Span| to - from;
        let (travel, seen) = (length(content) - length(view), own.1.min(view.1) - own.0.max(view.0));
        if travel > 0.0
            && seen < length(own).min(length(view))
            && let Some(Value::Node(bar)) = self.get(area, bar)?
        {
            let margin = (length(view) - length(own)).max(0.0) / 2.0;
            self.put(&bar, "AXValue", &Value::Number(((own.0 - margin - content.0) / travel).clamp(0.0, 1.0)))?;
        }
        Ok(())
    }

    pub(super) fn raise(&self, path: &[Id]) -> Result<(), Fault> {
        unless_gone(self.bring_forward(path), ())
    }

    fn bring_forward(&self, path: &[Id]) -> Result<(), Miss> {
        if !self.is_in_front()? {
            self.put(&self.app, "AXFrontmost", &Value::Flag(true))?;
        }
        let Some(&top) = path.first() else { return Ok(()) };
        let window = self.node(top)?;
        let is_focused = self.get(&self.app, "AXFocusedWindow")? == Some(Value::Node(window.clone()));
        // Raising it once more would close a menu that it has open.
        if !is_focused && self.role(&window)? == "AXWindow" {
            self.put(&window, "AXMain", &Value::Flag(true))?;
            attempt(self.call("raising", || window.perform("AXRaise", HANG)))?;
        }
        Ok(())
    }

    fn put(&self, node: &Node, name: &str, value: &Value) -> Result<(), Miss> {
        attempt(self.call(name, || node.set(name, value, HANG)))
    }
}

/// An app may decline. The caller measures where the element is, and who has the keyboard, before it sends input.
fn attempt(done: Result<Option<()>, Miss>) -> Result<(), Miss> {
    match done {
        Ok(_) | Err(Miss::Failed(_)) => Ok(()),
        Err(miss) => Err(miss),
    }
}
