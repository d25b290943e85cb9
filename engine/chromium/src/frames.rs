//! Where a frame's viewport lies in its window, however the frame is offset, scaled or turned.

use glassledger_surface::geometry::Rect;
use serde::Deserialize;
use serde_json::json;

use crate::page::Page;
use crate::state::{Document, Lost};

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
pub(crate) struct Point {
    pub(crate) x: f64,
    pub(crate) y: f64,
}

/// An affine map: where the origin goes, and where one pixel across and one down go from there.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Placement {
    origin: Point,
    across: Point,
    down: Point,
}

impl Placement {
    fn scaling(factor: f64) -> Self {
        Self { origin: Point::default(), across: Point { x: factor, y: 0.0 }, down: Point { x: 0.0, y: factor } }
    }

    pub(crate) fn point(&self, Point { x, y }: Point) -> Point {
        let Self { origin, across, down } = self;
        Point { x: origin.x + x * across.x + y * down.x, y: origin.y + x * across.y + y * down.y }
    }

    /// The point that [`Self::point`] takes to this one.
    pub(crate) fn inverse(&self, point: Point) -> Point {
        let Self { origin, across, down } = self;
        let (x, y, area) = (point.x - origin.x, point.y - origin.y, across.x * down.y - across.y * down.x);
        Point { x: (x * down.y - y * down.x) / area, y: (y * across.x - x * across.y) / area }
    }

    pub(crate) fn rect(&self, Rect { left, top, right, bottom }: Rect) -> Rect {
        let corners =
            [(left, top), (right, top), (left, bottom), (right, bottom)].map(|(x, y)| self.point(Point { x, y }));
        let edge = |pick: fn(&Point) -> f64, outer: fn(f64, f64) -> f64| corners.iter().map(pick).fold(f64::NAN, outer);
        Rect {
            left: edge(|p| p.x, f64::min),
            top: edge(|p| p.y, f64::min),
            right: edge(|p| p.x, f64::max),
            bottom: edge(|p| p.y, f64::max),
        }
    }

    /// This map, followed by `outer`.
    fn then(&self, outer: &Self) -> Self {
        let turn = Self { origin: Point::default(), ..*outer };
        Self { origin: outer.point(self.origin), across: turn.point(self.across), down: turn.point(self.down) }
    }
}

impl Page {
    /// The document that holds a frame's element, and that element's id. `None` for the top of a window.
    pub(crate) fn owner_of(&self, document: &Document) -> Result<Option<(Document, u64)>, Lost> {
        let state = self.shared.state();
        let Some(parent) = &state.frames.get(&document.frame).ok_or(Lost::Gone)?.parent else { return Ok(None) };
        let parent = state.frames.get(parent).and_then(|frame| frame.document.clone()).ok_or(Lost::Gone)?;
        let frames = &self.mirrors.get(&parent.serial).ok_or(Lost::Gone)?.frames;
        let (id, _) = frames.iter().find(|(_, frame)| frame.as_ref() == Some(&document.frame)).ok_or(Lost::Gone)?;
        Ok(Some((parent, *id)))
    }

    /// From a document's viewport to its window's.
    pub(crate) async fn placement(&self, document: &Document) -> Result<Placement, Lost> {
        let (mut placement, mut inner) = (Placement::scaling(1.0), document.clone());
        while let Some((mut outer, id)) = self.owner_of(&inner)? {
            let element = self.shared.object(&outer, &format!("node({id})")).await?;
            let model = self.shared.call(&outer.session, "DOM.getBoxModel", json!({ "objectId": element })).await?;
            let quad: [f64; 8] = serde_json::from_value(model["model"]["content"].clone()).map_err(|_| Lost::Gone)?;
            let (width, height): (f64, f64) = self.shared.ask(&inner, "size", json!([])).await?;
            let step = |corner: usize, length: f64| Point {
                x: (quad[corner] - quad[0]) / length.max(1.0),
                y: (quad[corner + 1] - quad[1]) / length.max(1.0),
            };
            placement = placement.then(&Placement {
                origin: Point { x: quad[0], y: quad[1] },
                across: step(2, width),
                down: step(6, height),
            });
            // The browser gives the quad in the viewport of the outermost frame of the same process.
            while let Some((further, _)) =
                self.owner_of(&outer)?.filter(|(further, _)| further.session == outer.session)
            {
                outer = further;
            }
            inner = outer;
        }
        Ok(placement)
    }

    /// From a document's viewport to a capture of its window.
    pub(crate) async fn image_placement(&self, document: &Document) -> Result<Placement, Lost> {
        Ok(self.placement(document).await?.then(&Placement::scaling(self.shared.options.device_scale)))
    }
}
