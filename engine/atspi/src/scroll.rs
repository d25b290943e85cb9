//! Scrolling an object into view. Few toolkits do so when asked, so the bars of each area around it are set.

use std::time::Duration;

use glassledger_native::seam::Id;
use glassledger_surface::geometry::Rect;

use crate::bus::{ACCESSIBLE, Address, Miss};
use crate::content::VALUE;
use crate::deeds::Means;
use crate::lock;
use crate::peer::{Peer, optional};
use crate::place::COMPONENT;
use crate::read::COLLECTIONS;

/// For `ScrollTo`.
const ANYWHERE: u32 = 6;
/// New places are known only once the toolkit has laid out a frame.
const FRAME: Duration = Duration::from_millis(60);
/// Positions of a bar that are tried in search of an object.
const MOST_TRIES: f64 = 200.0;

struct Bar {
    id: Id,
    is_upright: bool,
    least: f64,
    most: f64,
}

impl Bar {
    fn span(&self, rect: Rect) -> (f64, f64) {
        if self.is_upright { (rect.top, rect.bottom) } else { (rect.left, rect.right) }
    }
}

impl Peer {
    pub(crate) async fn scroll_to(&self, path: &[Id]) -> Result<(), Miss> {
        let Some((&target, above)) = path.split_last() else { return Ok(()) };
        if optional(self.object(&*self.name(target)?).call(COMPONENT, "ScrollTo", &(ANYWHERE,)).await)? == Some(true) {
            return Ok(());
        }
        for &area in above.iter().rev().filter(|id| self.known(**id).clips) {
            let Some(frame) = self.extents_of(area).await? else { continue };
            for bar in self.bars(area).await? {
                self.slide(&bar, frame, target).await?;
            }
        }
        Ok(())
    }

    async fn slide(&self, bar: &Bar, frame: Rect, target: Id) -> Result<(), Miss> {
        let (from, to) = bar.span(frame);
        let place = async || Ok::<_, Miss>(self.extents_of(target).await?.map(|own| bar.span(own)));
        let is_inside = |(start, end): (f64, f64)| start >= from && end <= to;
        let set = async |value: f64| self.employ(bar.id, Means::SetValue(value.max(bar.least).min(bar.most))).await;
        if place().await?.is_some_and(is_inside) {
            return Ok(());
        }
        let (parent, earlier) = (self.known(target).parent, self.number(bar.id, "CurrentValue").await?);
        // A list may scroll by rows and not by pixels, and gives no place to a row that is out of view.
        if parent.is_collection && bar.is_upright {
            let (index, count) = parent.place;
            let guess = bar.least + (bar.most - bar.least) * index as f64 / count.saturating_sub(1).max(1) as f64;
            for off in [0.0, -1.0, 1.0, -2.0, 2.0, -3.0, 3.0] {
                set(guess + off * (to - from) / 3.0).await?;
                tokio::time::sleep(FRAME).await;
                if place().await?.is_some_and(is_inside) {
                    break;
                }
            }
            return Ok(());
        }
        let (mut value, step) = (bar.least, (to - from).max((bar.most - bar.least) / MOST_TRIES).max(1.0));
        while place().await?.is_none() {
            if value >= bar.most + step {
                return set(earlier).await.map(drop);
            }
            set(value).await?;
            value += step;
        }
        if let Some((start, end)) = place().await? {
            let margin = ((to - from) - (end - start)).max(0.0) / 2.0;
            set(self.number(bar.id, "CurrentValue").await? + start - from - margin).await?;
        }
        tokio::time::sleep(FRAME).await;
        Ok(())
    }

    async fn number(&self, id: Id, property: &str) -> Result<f64, Miss> {
        self.object(&*self.name(id)?).get(VALUE, property).await
    }

    /// The upright one first.
    async fn bars(&self, area: Id) -> Result<Vec<Bar>, Miss> {
        let mut near = self.children_of(area).await?;
        // GTK 4 and Qt put each bar in a box, after the content.
        for holder in near.clone().into_iter().skip(1).take(3) {
            near.extend(self.children_of(holder).await?.into_iter().take(1));
        }
        let mut bars = Vec::new();
        for id in near.into_iter().filter(|id| self.known(*id).role == "scrollbar") {
            if let Some(own) = self.extents_of(id).await?.filter(|own| own.area() > 0.0) {
                let (least, most) = tokio::try_join!(self.number(id, "MinimumValue"), self.number(id, "MaximumValue"))?;
                bars.push(Bar { id, is_upright: own.bottom - own.top > own.right - own.left, least, most });
            }
        }
        bars.sort_by_key(|bar| !bar.is_upright);
        Ok(bars)
    }

    async fn children_of(&self, id: Id) -> Result<Vec<Id>, Miss> {
        if self.known(id).basics.is(&COLLECTIONS) {
            return Ok(Vec::new());
        }
        let children =
            optional(self.object(&*self.name(id)?).call::<Vec<Address>>(ACCESSIBLE, "GetChildren", &()).await)?;
        let objects = lock(&self.objects);
        Ok(children.iter().flatten().filter_map(|(owner, path)| objects.find(owner, path)).collect())
    }
}
