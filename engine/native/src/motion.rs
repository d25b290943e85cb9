//! Where the picture moves by itself, on a coarse grid, and from that, which pixels are the action's.

use std::collections::{HashMap, HashSet};

use glassledger_surface::geometry::Rect;
use glassledger_surface::pixels::Changed;

/// Pixels on each side of a square.
const SIDE: u32 = 16;
/// Squares that lie this near to each other belong to one moving thing.
const REACH: i32 = 2;

type Cell = (i32, i32);

/// For each square, between how many pairs of captures it changed.
#[derive(Debug, Clone, Default)]
pub(crate) struct Motion(HashMap<Cell, u32>);

/// Changed areas, by cause.
#[derive(Debug, Default)]
pub(crate) struct Sorted {
    pub(crate) by_action: Vec<Rect>,
    pub(crate) background: Vec<Rect>,
}

impl Motion {
    pub(crate) fn add(&mut self, changed: &Changed) {
        let cells: HashSet<_> = changed.cells(SIDE).map(|(x, y)| (x as i32, y as i32)).collect();
        cells.into_iter().for_each(|cell| *self.0.entry(cell).or_default() += 1);
    }

    /// What moved again and again, as if it had done so once.
    pub(crate) fn steady(&self) -> Self {
        Self(self.0.iter().filter(|(_, count)| **count >= 3).map(|(cell, _)| (*cell, 1)).collect())
    }

    pub(crate) fn boxes(&self) -> Vec<Rect> {
        boxes(self.0.keys().copied())
    }

    /// Sorts what moved promptly after the input, given what moved at `rest` before it and what did so `later`.
    ///
    /// Background is whatever moved both before and after, with the path that it took between. The rest is the
    /// action's, unless a fair part of it had moved before as well: then it may be a thing that jumps now and then.
    pub(crate) fn sort(rest: &Self, prompt: &Self, later: &Self) -> Sorted {
        let passed = prompt.0.iter().filter(|(_, count)| **count >= 2).map(|(cell, _)| cell);
        let mut moving: HashSet<Cell> = rest.0.keys().chain(later.0.keys()).chain(passed).copied().collect();
        let mut background = HashSet::new();
        while let Some(&first) = moving.iter().next() {
            moving.remove(&first);
            let (mut thing, mut done) = (vec![first], 0);
            while let Some(&cell) = thing.get(done) {
                thing.extend(around(cell, REACH).filter(|near| moving.remove(near)));
                done += 1;
            }
            if [rest, later].iter().all(|motion| thing.iter().any(|cell| motion.0.contains_key(cell))) {
                background.extend(thing.into_iter().flat_map(|cell| around(cell, 1)));
            }
        }
        let foreground = prompt.0.keys().copied().filter(|cell| !background.contains(cell));
        let (again, mut own): (Vec<_>, Vec<_>) = foreground.partition(|cell| rest.0.contains_key(cell));
        if again.len() * 4 >= own.len() {
            own.clear();
        }
        Sorted { by_action: boxes(own.into_iter()), background: boxes(background.into_iter()) }
    }
}

fn around((x, y): Cell, reach: i32) -> impl Iterator<Item = Cell> {
    (y - reach..=y + reach).flat_map(move |y| (x - reach..=x + reach).map(move |x| (x, y)))
}

/// One box for each run of squares in a row.
fn boxes(cells: impl Iterator<Item = Cell>) -> Vec<Rect> {
    let mut cells: Vec<_> = cells.map(|(x, y)| (y, x)).collect();
    cells.sort_unstable();
    let runs = cells.chunk_by(|one, next| *next == (one.0, one.1 + 1)).map(|run| {
        let (top, left) = (f64::from(run[0].0), f64::from(run[0].1));
        Rect { left, top, right: left + run.len() as f64, bottom: top + 1.0 }.mapped(SIDE.into(), 0.0, 0.0)
    });
    runs.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first columns of what is put down to the action, and whether anything is background.
    fn sort(rest: &[i32], prompt: &[i32], later: &[i32]) -> (Vec<i32>, bool) {
        let motion = |columns: &[i32]| {
            let mut motion = Motion::default();
            columns.iter().for_each(|x| *motion.0.entry((*x, 0)).or_default() += 1);
            motion
        };
        let sorted = Motion::sort(&motion(rest), &motion(prompt), &motion(later));
        (sorted.by_action.iter().map(|it| it.left as i32 / 16).collect(), !sorted.background.is_empty())
    }

    #[test]
    fn what_moves_before_and_after_is_background_wherever_it_travels() {
        assert_eq!(sort(&[1], &[1, 20], &[1]), (vec![20], true), "a spinner beside an effect");
        assert_eq!(sort(&[1, 3], &[3, 5, 5, 7, 7, 9], &[9, 11]), (vec![], true), "a block that slides along");
        assert_eq!(sort(&[1, 10], &[10, 30], &[]), (vec![], false), "a dot that jumps now and then");
        assert_eq!(sort(&[1], &[1, 2, 3, 4, 5, 6], &[]), (vec![2], false), "a repaint that grazes a fading bar");
        assert_eq!(sort(&[], &[5, 5], &[5]), (vec![5], false), "an animation that the action starts");
        assert_eq!(sort(&[], &[], &[5]), (vec![], false), "a late repaint");
    }
}
