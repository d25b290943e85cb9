//! Telling what the action drew from everything else that changed the pixels.

use crate::driver::{Activity, Entry, Paint};
use crate::geometry::Rect;
use crate::pixels::Changed;

/// How far outside its box an element may draw: outlines, shadows, glyphs that overhang.
const SPILL: f64 = 24.0;
/// The columns that a caret in two places can cover, at the highest density.
const CARET_COLUMNS: usize = 8;
const CARET_ROWS: usize = 6;

/// What the pixels alone say of the action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Drawn {
    Nothing,
    /// Something was drawn, and it may not be the action's.
    Unsure,
    /// The action drew on the target only, as a ripple also does until its timer ends.
    OnTarget,
    Elsewhere,
}

/// The changed pixels that nothing but the action explains. `restless` is what changed while nothing was done.
pub fn unexplained(changed: &Changed, paint: &Paint, restless: &[Rect]) -> Changed {
    let restless: Vec<_> = restless.iter().map(|rect| rect.grown(SPILL)).collect();
    let left = changed.outside(&paint.by_others).outside(&restless);
    let is_caret =
        |columns: Vec<usize>| columns.len() <= CARET_COLUMNS && columns.iter().all(|rows| *rows >= CARET_ROWS);
    let blinks: Vec<_> = paint.carets.iter().filter(|field| is_caret(left.columns_in(field))).copied().collect();
    left.outside(&blinks)
}

/// Whether `changed`, which no longer holds the paint of focus, shows an effect.
pub fn judge(changed: &Changed, activity: &Activity, restless: &[Rect]) -> Drawn {
    let paint = &activity.paint;
    let wrote = !paint.by_action.is_empty();
    // Hover and focus start afresh in a new document, so its pixels say nothing that its tree does not.
    if activity.new_document
        || activity.entry == Some(Entry::Unread)
        || (!wrote && !activity.own_handler && activity.delegates.is_empty() && !activity.untraced)
    {
        return Drawn::Nothing;
    }
    let left = unexplained(changed, paint, restless);
    let left = if paint.beyond_press { left } else { left.outside(&paint.focus) };
    let in_own_boxes = |pixels: &Changed| paint.by_action.iter().any(|rect| pixels.touches(&rect.grown(SPILL)));
    if left.is_empty() {
        // The action wrote where something else also draws.
        let hidden =
            paint.beyond_press && paint.by_action.iter().any(|own| changed.touches(own) && is_covered(own, paint));
        // With the focus put back, a field's ring hides a border that the action coloured.
        let under_ring = paint.beyond_press
            && !paint.focus.is_empty()
            && paint.by_action.iter().any(|own| paint.carets.contains(own));
        return if hidden || under_ring { Drawn::Unsure } else { Drawn::Nothing };
    }
    if paint.shifted || ((paint.busy || !paint.by_others.is_empty()) && !in_own_boxes(&left)) {
        return Drawn::Unsure;
    }
    match paint.target {
        Some(target) if paint.lagging && left.outside(&[target.grown(SPILL)]).outside(&paint.focus).is_empty() => {
            Drawn::Unsure
        }
        Some(target) if left.outside(&[target.grown(SPILL / 2.0)]).is_empty() => {
            if wrote && !paint.beyond_press {
                Drawn::Nothing
            } else {
                Drawn::OnTarget
            }
        }
        _ => Drawn::Elsewhere,
    }
}

fn is_covered(own: &Rect, paint: &Paint) -> bool {
    paint.by_others.iter().any(|other| other.meet(*own) == Some(*own))
}

/// Whether changed nodes that can be seen at `boxes` came with no paint at all.
pub fn undrawn(changed: &Changed, boxes: &[Rect], paint: &Paint) -> bool {
    !boxes.is_empty() && unexplained(changed, paint, &[]).is_empty() && !boxes.iter().any(|rect| changed.touches(rect))
}

/// Whether a focus ring could be all that was drawn.
pub fn may_be_only_focus(changed: &Changed, boxes: &[Rect], paint: &Paint) -> bool {
    let elsewhere = changed.outside(&paint.focus);
    !changed.is_empty() && !boxes.iter().any(|rect| elsewhere.touches(rect))
}
