//! Where objects are on the screen.

use std::collections::HashMap;

use futures_util::{StreamExt, TryStreamExt, stream};
use glassledger_native::seam::Id;
use glassledger_surface::geometry::Rect;

use crate::bus::{Miss, Object};
use crate::peer::{PIPELINE, Peer, Toolkit, optional};

pub(crate) const COMPONENT: &str = "org.a11y.atspi.Component";
const SCREEN: u32 = 0;
const WINDOW: u32 = 1;

/// How a toolkit's own units map to the screen, within one window.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mapping {
    pub(crate) window: u32,
    pub(crate) is_modal: bool,
    scale: f64,
    offset: (f64, f64),
}

impl Mapping {
    /// The same for what is in a popover with these extents: centred on the popup that is nearest in size.
    fn within(self, own: Rect, popups: &[Rect]) -> Self {
        let own = own.mapped(self.scale, 0.0, 0.0);
        let Some(popup) = popups.iter().min_by_key(|popup| unlikeness(own, **popup) as u64) else { return self };
        Self { offset: (popup.centre().0 - own.centre().0, popup.centre().1 - own.centre().1), ..self }
    }
}

/// How far two boxes differ in size.
fn unlikeness(one: Rect, other: Rect) -> f64 {
    ((one.right - one.left) - (other.right - other.left)).abs()
        + ((one.bottom - one.top) - (other.bottom - other.top)).abs()
}

impl Peer {
    /// In the toolkit's units. GTK 4 knows only places within a window, and Qt 5 gets those wrong.
    pub(crate) async fn extents(&self, object: Object<'_>) -> Result<Option<Rect>, Miss> {
        let origin = if self.toolkit == Toolkit::Gtk4 { WINDOW } else { SCREEN };
        let extents = optional(object.call::<((i32, i32, i32, i32),)>(COMPONENT, "GetExtents", &(origin,)).await)?;
        let placed =
            extents.map(|it| it.0).filter(|(x, y, width, _)| *x > i32::MIN / 2 && *y > i32::MIN / 2 && *width >= 0);
        Ok(placed.map(|(x, y, width, height)| {
            Rect { left: 0.0, top: 0.0, right: width.into(), bottom: height.into() }.mapped(1.0, x.into(), y.into())
        }))
    }

    /// GTK 4 calls the page behind a tab visible. What gives it away is that it does not contain its own middle.
    pub(crate) async fn is_mapped(&self, object: Object<'_>) -> Result<bool, Miss> {
        let Some(own) = self.extents(object).await? else { return Ok(true) };
        let (x, y) = own.centre();
        Ok(own.area() > 0.0
            && optional(object.call(COMPONENT, "Contains", &(x as i32, y as i32, WINDOW)).await)? != Some(false))
    }

    /// Whether an object has a size, wherever it may be.
    pub(crate) async fn has_room(&self, id: Id) -> Result<bool, Miss> {
        let size = optional(self.object(&*self.name(id)?).call::<(i32, i32)>(COMPONENT, "GetSize", &()).await)?;
        Ok(size.is_some_and(|(width, height)| width > 1 && height > 1))
    }

    pub(crate) async fn extents_of(&self, id: Id) -> Result<Option<Rect>, Miss> {
        let (Ok(name), parent) = (self.name(id), self.known(id).parent) else { return Ok(None) };
        match self.extents(self.object(&name)).await? {
            // GTK 3 takes what fills a box with a window of its own to be scrolled away, whenever the area has moved.
            None if self.toolkit == Toolkit::Atk && parent.is_scrolled && parent.place.1 == 1 && parent.id != id => {
                self.extents(self.object(&*self.name(parent.id)?)).await
            }
            // A row that has slid under the headers is out of view, and a click would sort the table.
            Some(own) if self.known(id).role == "cell" && self.known(parent.first).role == "columnheader" => {
                let header = self.extents(self.object(&*self.name(parent.first)?)).await?;
                Ok(Some(own).filter(|own| {
                    self.toolkit == Toolkit::Qt || header.is_none_or(|header| own.centre().1 > header.bottom)
                }))
            }
            own => Ok(own),
        }
    }

    /// The X window that shows a top-level object: by its title if that tells, and then by its size and place.
    pub(crate) async fn window_of(&self, top: Id) -> Result<Option<Mapping>, Miss> {
        let (Some(display), Some(own)) = (self.display.clone(), self.extents_of(top).await?) else { return Ok(None) };
        let windows =
            tokio::task::spawn_blocking(move || display.surfaces()).await.ok().and_then(Result::ok).unwrap_or_default();
        let (title, is_relative) = (self.known(top).basics.name, self.toolkit == Toolkit::Gtk4);
        let scales: &[f64] =
            if self.toolkit == Toolkit::Qt { &[1.0, 1.25, 1.5, 1.75, 2.0, 3.0] } else { &[1.0, 2.0, 3.0] };
        let candidates = windows.iter().rev().flat_map(|window| scales.iter().map(move |scale| (window, *scale)));
        let best = candidates.min_by_key(|(window, scale)| {
            let (ours, theirs) = (own.mapped(*scale, 0.0, 0.0), window.content);
            let size = unlikeness(ours, theirs);
            let distance =
                if is_relative { 0.0 } else { (ours.left - theirs.left).abs() + (ours.top - theirs.top).abs() };
            (title.is_empty() || window.title != title, (size + distance) as u64)
        });
        Ok(best.map(|(window, scale)| {
            let (ours, theirs) = (own.mapped(scale, 0.0, 0.0).centre(), window.content.centre());
            Mapping {
                window: window.id,
                is_modal: window.is_modal,
                scale,
                offset: if is_relative { (theirs.0 - ours.0, theirs.1 - ours.1) } else { (0.0, 0.0) },
            }
        }))
    }

    /// The frames of the open menus and lists.
    pub(crate) async fn popups(&self) -> Vec<Rect> {
        let Some(display) = self.display.clone() else { return Vec::new() };
        let windows = tokio::task::spawn_blocking(move || display.surfaces()).await.ok().and_then(Result::ok);
        windows.into_iter().flatten().filter(|window| window.is_popup).map(|window| window.frame).collect()
    }

    pub(crate) async fn place(&self, paths: &[Vec<Id>]) -> Result<Vec<Option<Rect>>, Miss> {
        let mut mappings = HashMap::new();
        for top in paths.iter().filter_map(|path| path.first()) {
            if !mappings.contains_key(top) {
                mappings.insert(*top, self.window_of(*top).await?);
            }
        }
        // GTK 4 places what is in a popover as if that had not been moved into position.
        let popups = if self.toolkit == Toolkit::Gtk4 { self.popups().await } else { Vec::new() };
        let (mut popovers, mut ends) = (HashMap::new(), Vec::new());
        for path in paths {
            let mut mapping = path.first().and_then(|top| mappings[top]);
            for id in path
                .iter()
                .skip(1)
                .filter(|id| !popups.is_empty() && matches!(self.known(**id).role, "menu" | "dialog"))
            {
                if !popovers.contains_key(id) {
                    popovers.insert(*id, self.extents_of(*id).await?);
                }
                mapping = mapping.map(|outer| popovers[id].map_or(outer, |own| outer.within(own, &popups)));
            }
            ends.push(path.last().map(|id| (mapping, *id)));
        }
        let placed = |ends: Option<(Option<Mapping>, Id)>| async move {
            let Some((mapping, id)) = ends else { return Ok(None) };
            Ok(self
                .extents_of(id)
                .await?
                .map(|own| mapping.map_or(own, |it| own.mapped(it.scale, it.offset.0, it.offset.1))))
        };
        stream::iter(ends).map(placed).buffered(PIPELINE).try_collect().await
    }
}
