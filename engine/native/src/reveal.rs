//! Scrolling an element into view.

use glassledger_surface::driver::Fault;
use glassledger_surface::geometry::Rect;

use crate::aim::NOTCH;
use crate::app::App;
use crate::input::POLL;
use crate::seam::{Id, Stroke};
use crate::view;

/// Turns of the wheel that are tried, and the most notches in each.
const TURNS: usize = 60;
const NOTCHES: f64 = 40.0;

impl App {
    /// Says whether it had to scroll. `degrade` lets it use the wheel although a person is at work.
    pub(crate) async fn bring_into_view(&self, id: Id, degrade: bool) -> Result<bool, Fault> {
        let clips = |id: &Id| self.mirror.elements.get(id).is_some_and(|it| it.clips);
        let Some(area) = self.mirror.lineage(id).skip(1).find(clips) else { return Ok(false) };
        if self.boxes(&[id]).await?[0].is_some_and(is_in_view) {
            return Ok(false);
        }
        self.access.reveal(&self.mirror.path(id)).await?;
        // Qt's lists have no scroll bars to set. Elsewhere the wheel might turn a slider that passes under it.
        if self.mirror.is_list(area) && view::ask(&self.screen, |screen| screen.send(&[])).await.is_ok() {
            self.wheel_to(id, area, degrade).await?;
        }
        Ok(true)
    }

    async fn wheel_to(&self, id: Id, area: Id, degrade: bool) -> Result<(), Fault> {
        let mut earlier = None;
        for _ in 0..TURNS {
            let [Some((own, _)), Some((_, Some(view)))] = self.boxes(&[id, area]).await?[..] else { break };
            let ((x, y), middle) = (own.centre(), view.centre());
            // The top of a list may be its headers.
            let body = Rect { top: view.top + (view.bottom - view.top) / 6.0, ..view };
            if body.holds(x, y) || earlier.replace(own) == Some(own) {
                break;
            }
            if !degrade {
                self.await_idle_hands(true).await?;
            }
            let notches = |far: f64, is_inside: bool| match is_inside {
                true => 0,
                false => (far.abs() / (2.0 * NOTCH)).clamp(1.0, NOTCHES).copysign(far) as i32,
            };
            let wheel = Stroke::Wheel {
                across: notches(x - middle.0, body.holds(x, middle.1)),
                down: notches(y - middle.1, body.holds(middle.0, y)),
            };
            self.access.raise(&self.mirror.path(id)).await?;
            self.send_pointer(area, middle, vec![wheel]).await?;
            self.access.ping().await?;
            tokio::time::sleep(2 * POLL).await;
        }
        Ok(())
    }
}

/// Whether what is seen is all of a small element, or a good piece of a large one.
fn is_in_view((own, seen): (Rect, Option<Rect>)) -> bool {
    let is_enough = |seen: f64, own: f64| seen >= own.min(40.0);
    seen.is_some_and(|seen| {
        is_enough(seen.bottom - seen.top, own.bottom - own.top)
            && is_enough(seen.right - seen.left, own.right - own.left)
    })
}
