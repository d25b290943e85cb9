//! Where objects are on the screen, and scrolling them there.

use std::collections::HashMap;

use atspi::Role;
use futures_util::{StreamExt, TryStreamExt, stream};
use glassledger_native::seam::Id;
use glassledger_surface::geometry::Rect;

use crate::bus::{ACCESSIBLE, Address, Miss, Object};
use crate::deeds::Means;
use crate::peer::{PIPELINE, Peer, Toolkit, optional};
use crate::read::VALUE;

const COMPONENT: &str = "org.a11y.atspi.Component";
const SCREEN: u32 = 0;
const WINDOW: u32 = 1;
/// For `ScrollTo`.
const ANYWHERE: u32 = 6;

/// How a toolkit's own units map to the screen, within one window.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mapping {
    pub(crate) window: u32,
    scale: f64,
    offset: (f64, f64),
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

    async fn extents_of(&self, id: Id) -> Result<Option<Rect>, Miss> {
        match self.name(id) {
            Ok(name) => self.extents(self.object(&name)).await,
            Err(_) => Ok(None),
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
            let size = ((ours.right - ours.left) - (theirs.right - theirs.left)).abs()
                + ((ours.bottom - ours.top) - (theirs.bottom - theirs.top)).abs();
            let distance =
                if is_relative { 0.0 } else { (ours.left - theirs.left).abs() + (ours.top - theirs.top).abs() };
            (title.is_empty() || window.title != title, (size + distance) as u64)
        });
        Ok(best.map(|(window, scale)| {
            let (ours, theirs) = (own.mapped(scale, 0.0, 0.0).centre(), window.content.centre());
            Mapping {
                window: window.id,
                scale,
                offset: if is_relative { (theirs.0 - ours.0, theirs.1 - ours.1) } else { (0.0, 0.0) },
            }
        }))
    }

    pub(crate) async fn place(&self, paths: &[Vec<Id>]) -> Result<Vec<Option<Rect>>, Miss> {
        let mut mappings = HashMap::new();
        for top in paths.iter().filter_map(|path| path.first()) {
            if !mappings.contains_key(top) {
                mappings.insert(*top, self.window_of(*top).await?);
            }
        }
        let ends: Vec<_> =
            paths.iter().map(|path| path.first().zip(path.last()).map(|(top, id)| (mappings[top], *id))).collect();
        let placed = |ends: Option<(Option<Mapping>, Id)>| async move {
            let Some((mapping, id)) = ends else { return Ok(None) };
            Ok(self
                .extents_of(id)
                .await?
                .map(|own| mapping.map_or(own, |it| own.mapped(it.scale, it.offset.0, it.offset.1))))
        };
        stream::iter(ends).map(placed).buffered(PIPELINE).try_collect().await
    }

    /// Few toolkits scroll when asked to, so the scroll bars of each area around the object are set.
    pub(crate) async fn scroll_to(&self, path: &[Id]) -> Result<(), Miss> {
        let Some((&target, above)) = path.split_last() else { return Ok(()) };
        if optional(self.object(&*self.name(target)?).call(COMPONENT, "ScrollTo", &(ANYWHERE,)).await)? == Some(true) {
            return Ok(());
        }
        for &area in above.iter().rev().filter(|id| self.known(**id).clips) {
            let (own, Some(frame)) = (self.extents_of(target).await?, self.extents_of(area).await?) else { continue };
            for (bar, is_upright) in self.scroll_bars(area).await? {
                let name = self.name(bar)?;
                let number = async |property| self.object(&name).get::<f64>(VALUE, property).await;
                let (now, least, most) =
                    tokio::try_join!(number("CurrentValue"), number("MinimumValue"), number("MaximumValue"))?;
                let span = |rect: Rect| if is_upright { (rect.top, rect.bottom) } else { (rect.left, rect.right) };
                let value = match own.map(span).zip(Some(span(frame))) {
                    Some(((start, end), (from, to))) if start >= from && end <= to => continue,
                    Some(((start, end), (from, to))) => {
                        now + start - from - ((to - from) - (end - start)).max(0.0) / 2.0
                    }
                    // A row that is out of view has no place, only a number.
                    None if is_upright => {
                        let (index, count) = self.known(target).parent.place;
                        least + (most - least) * (index + 1) as f64 / count.max(1) as f64
                    }
                    None => continue,
                };
                self.employ(bar, Means::SetValue(value.max(least).min(most))).await?;
            }
            // The new places are known only once the toolkit has laid out a frame.
            tokio::time::sleep(std::time::Duration::from_millis(60)).await;
        }
        Ok(())
    }

    /// The bars of a scrolling area, at most two levels down, and whether each is upright.
    async fn scroll_bars(&self, area: Id) -> Result<Vec<(Id, bool)>, Miss> {
        let mut level = self.children_of(area).await?;
        // GTK 4 and Qt put each bar in a box, after the content.
        for holder in level.clone().into_iter().skip(1).take(3) {
            level.extend(self.children_of(holder).await?.into_iter().take(1));
        }
        let mut bars = Vec::new();
        for id in level
            .into_iter()
            .filter(|id| self.known(*id).role == "scrollbar" || self.known(*id).basics.is(&[Role::ScrollBar]))
        {
            let own =
                self.extents_of(id).await?.filter(|own| own.area() > 0.0 && self.known(id).basics.offers("Value"));
            bars.extend(own.map(|own| (id, own.bottom - own.top > own.right - own.left)));
        }
        Ok(bars)
    }

    async fn children_of(&self, id: Id) -> Result<Vec<Id>, Miss> {
        if self.known(id).basics.is(&crate::read::COLLECTIONS) {
            return Ok(Vec::new());
        }
        let children =
            optional(self.object(&*self.name(id)?).call::<Vec<Address>>(ACCESSIBLE, "GetChildren", &()).await)?;
        let objects = crate::lock(&self.objects);
        Ok(children.iter().flatten().filter_map(|(owner, path)| objects.find(owner, path)).collect())
    }
}
