//! What an action did besides changing the tree: its paint, its errors, its probe's reports, and other input.

use std::sync::atomic::Ordering;
use std::time::Instant;

use glassledger_schemas::event::Wireframe;
use glassledger_schemas::measure::{OpenWindow, PageError};
use glassledger_schemas::pack::SourceLine;
use glassledger_surface::diff::diff;
use glassledger_surface::driver::{Activity, Entry, Fault, FocusMove, Gesture, Paint, Probe};
use glassledger_surface::geometry::Rect;
use glassledger_surface::paint::unexplained;
use glassledger_surface::secrets::Secrets;
use glassledger_surface::text::cut;
use glassledger_surface::tree::Tree;

use crate::aim::Route;
use crate::app::{App, Ending};
use crate::input::missing_action;
use crate::motion::Motion;
use crate::process::{Run, raised, stack};
use crate::seam::{Id, ROOT};
use crate::view::{self, Shot};

/// How far beyond its frame a control draws its border, shadow and focus ring.
const RING: f64 = 20.0;
/// Anything taller shows hover and focus at its edge alone.
const SMALL: f64 = 64.0;
/// Changed elements whose places are read.
const PLACED: usize = 64;
const FRAMES: usize = 20;

impl App {
    pub(crate) fn probed(&self) -> Option<Probe> {
        let (link, window) = self.action.as_ref()?.probe.as_ref()?;
        Some(link.report(*window, |text| self.origin.secrets.mask(text)))
    }

    pub(crate) fn errors(&self) -> Vec<PageError> {
        let (Some((run, _)), Some(action)) = (&self.origin.run, &self.action) else { return Vec::new() };
        errors_of(run, &self.origin.secrets, self.left.at, action.sent)
    }

    /// What is known without asking the app.
    pub(crate) fn known(&self) -> Activity {
        let mut activity = Activity { untraced: true, probe: self.probed(), ..Activity::default() };
        let Some(action) = &self.action else { return activity };
        activity.effects.errors = self.errors();
        activity.effects.stderr =
            self.origin.run.iter().flat_map(|(run, _)| self.quote(&run.stderr(action.sent).1)).collect();
        if let Some(probe) = &activity.probe {
            activity.own_handler = !probe.hits.is_empty();
            for hit in &probe.hits {
                if !activity.effects.handlers.contains(hit) && activity.effects.handlers.len() < 8 {
                    activity.effects.handlers.push(hit.clone());
                }
            }
        }
        let is_shared = self.origin.inputs.load(Ordering::SeqCst) != action.inputs;
        match self.foreign_input(action.guarded, action.uses_devices()) {
            Ok(is_foreign) => activity.foreign_input = is_foreign || is_shared,
            Err(why) => {
                activity.foreign_input = !self.origin.is_unattended || is_shared;
                activity.unmonitored = Some(why);
            }
        }
        Activity {
            delivered: action.is_delivered,
            entry: action.entry.clone(),
            spoilers: action.spoilers.clone(),
            ping: action.ping,
            ..activity
        }
    }

    /// The same, with how the app ended or where it hangs.
    pub(crate) async fn postmortem(&self) -> Activity {
        let mut activity = self.known();
        let effects = &mut activity.effects;
        match self.action.as_ref().and_then(|action| action.fault.as_ref()) {
            Some(Fault::Died) => {
                let Ending { how, stderr, stack } = self.ending().await;
                (effects.exit, effects.stderr, effects.stack) = (Some(how), stderr, stack);
            }
            Some(Fault::Hung) => {
                let mut frames = match self.origin.desktop.sample(self.row.pid).await {
                    Some(frames) => frames,
                    None => stack(self.row.pid).await,
                };
                frames.truncate(FRAMES);
                effects.stack = self.quote(&frames);
            }
            _ => {}
        }
        activity
    }

    pub(crate) async fn report(&self, tree: &Tree) -> Result<Activity, Fault> {
        let (mut activity, action) = (self.known(), self.action.as_ref().ok_or_else(missing_action)?);
        if self.has_directed_focus() {
            activity.focus = FocusMove::Directed;
        }
        if self.has_opened_window() && diff(&action.tree, tree).is_empty() {
            activity.effects.windows.push(OpenWindow { url: self.url.clone() });
        }
        // A timer may have taken the text back since it was read.
        if let (Gesture::Type { text, submit: false, .. }, Some(Entry::Kept)) = (&action.input.gesture, &action.entry) {
            let [earlier, now] = [&action.mirror, &self.mirror].map(|mirror| {
                let facts = &mirror.elements.get(&action.plan.target)?.facts;
                Some((facts.value.clone().unwrap_or_default(), facts.protected))
            });
            activity.entry = now.map(|now| self.entry(earlier.as_ref(), Some(&now), text)).or(activity.entry);
        }
        let stopped = self
            .unrest
            .overdue(action.sent, Instant::now())
            .find(|id| !action.noticed.contains(id) && self.mirror.elements.contains_key(id));
        activity
            .doubts
            .extend(stopped.map(|id| format!("{} was changing by itself, and has stopped", self.describe(id))));
        if action.written == self.left.written && self.origin.process.written() > action.written {
            activity.effects.writes.push("a file".into());
        }
        activity.effects.writes.extend(self.origin.feed.has_copied_since(action.sent).then(|| "the clipboard".into()));
        match (&action.shot, &self.last_shot) {
            (Ok(before), Some(after)) => {
                let (paint, doubt) = self.paint(tree, before, after).await?;
                // A doubtful change to the tree says more than its paint does.
                activity.doubts.extend(doubt.filter(|_| diff(&action.tree, tree).is_empty()));
                activity.paint = paint;
                activity.wireframe = wireframe(after, activity.paint.target);
            }
            (shot, _) => activity.uncaptured = shot.as_ref().err().cloned(),
        }
        Ok(activity)
    }

    /// Who drew where, and why the paint alone cannot pass the action.
    async fn paint(&self, tree: &Tree, before: &Shot, after: &Shot) -> Result<(Paint, Option<String>), Fault> {
        let action = self.action.as_ref().ok_or_else(missing_action)?;
        let (film, target) = (&action.film, action.plan.target);
        let mut paint = Paint { beyond_press: true, busy: true, ..Paint::default() };
        paint.target = action.target_box.map(|rect| before.place(rect));
        paint.window = before.windows.iter().max_by_key(|window| window.frame.area() as u64).map_or(0, |it| it.id);
        if !self.effects(tree).is_empty() {
            paint.by_others = film.rest.boxes();
            paint.by_action = Motion::sort(&Motion::default(), &film.prompt, &Motion::default()).by_action;
            return Ok((paint, None));
        }
        let (was_focused, focused) = (action.mirror.focused(), self.mirror.focused());
        let bars =
            self.mirror.below(ROOT).filter(|(_, it)| it.facts.role == "scrollbar").map(|(id, _)| id).take(PLACED);
        let asked: Vec<_> = [focused.unwrap_or(target)].into_iter().chain(bars).collect();
        let boxes: Vec<_> = self.boxes(&asked).await?.into_iter().map(|it| it.map(|(own, _)| own)).collect();
        // Scroll bars fade by themselves, seconds after whatever showed them.
        paint.by_others.extend(boxes[1..].iter().flatten().map(|bar| before.place(bar.grown(RING / 2.0))));
        let is_pointed = matches!(&action.plan.route, Route::Pointer(_, strokes) if !strokes.is_empty());
        let rings =
            [(was_focused, action.focus_box), (focused, boxes[0]), (is_pointed.then_some(target), action.target_box)];
        for (id, rect) in rings.into_iter().filter_map(|(id, rect)| id.zip(rect)) {
            let role = action.mirror.role(id);
            if action.mirror.takes_text(id) && was_focused == focused {
                paint.carets.push(before.place(rect.grown(2.0)));
                paint.by_others.extend(edges(rect, 0.0).map(|edge| before.place(edge)));
            } else if role != "canvas" && rect.bottom - rect.top <= SMALL {
                paint.by_others.push(before.place(rect.grown(RING)));
            } else {
                paint.by_others.extend(edges(rect, 6.0).map(|edge| before.place(edge)));
            }
        }
        let sorted = Motion::sort(&film.rest, &film.prompt, &film.later);
        paint.by_others.extend(sorted.background);
        let left = unexplained(&before.compare(after).await.unwrap_or_default(), &paint, &[]);
        paint.by_action = sorted.by_action.into_iter().filter(|rect| left.touches(rect)).collect();
        let pointer = view::ask(&self.screen, |screen| Ok(screen.pointer())).await.ok().flatten();
        let is_prompt = film.prompt.boxes().iter().any(|rect| left.touches(rect));
        let blurred = match was_focused != focused || (is_pointed && focused.is_none()) {
            true => self.focus_areas([was_focused, focused], before).await?,
            false => Vec::new(),
        };
        let doubt = match () {
            () if left.is_empty() => None,
            () if !action.is_rested => Some("the control itself did not"),
            () if left.outside(&blurred).is_empty() => {
                Some("only where a list or a text draws its selection as the focus moves")
            }
            () if pointer != action.pointer => Some("somebody moved the pointer meanwhile"),
            () if action.mirror.active() != self.mirror.active() => {
                Some("the window gained or lost the keyboard meanwhile")
            }
            () if !diff(&action.tree, tree).is_empty() => Some("other changes to the tree may have moved them"),
            () if paint.by_action.is_empty() && is_prompt => Some("they had also changed while nothing was done"),
            () => paint.by_action.is_empty().then_some("too late to be put down to the action"),
        };
        paint.shifted = doubt.is_some();
        Ok((paint, doubt.map(|doubt| format!("pixels changed, but {doubt}"))))
    }

    /// The elements that had or have the focus, and every list, since some toolkits do not say when one has it.
    async fn focus_areas(&self, holders: [Option<Id>; 2], shot: &Shot) -> Result<Vec<Rect>, Fault> {
        let is_list = |id: &Id| self.mirror.is_list(*id) || self.mirror.role(*id) == "tablist";
        let lists = self.mirror.below(ROOT).map(|(id, _)| id).filter(is_list);
        let holders = holders.into_iter().flatten().filter(|id| self.mirror.role(*id) != "canvas");
        let ids: Vec<_> = holders.chain(lists).take(PLACED).collect();
        Ok(self.boxes(&ids).await?.into_iter().flatten().map(|(own, _)| shot.place(own.grown(RING))).collect())
    }

    /// Where each changed element should have been drawn, in the action's picture. A flag marks one that came or went.
    pub(crate) async fn visible_boxes(&self, changed: &[(Id, bool)]) -> Result<Vec<Option<Rect>>, Fault> {
        let mut visible = vec![None; changed.len()];
        let Some(shot) = self.action.as_ref().and(self.last_shot.as_ref()) else { return Ok(visible) };
        // A window's title is drawn by the window manager, and a scroll bar often not at all.
        let is_drawn = |(id, is_structural): &(Id, bool)| match self.mirror.role(*id) {
            "" | "scrollbar" | "tooltip" | "generic" => false,
            "window" | "dialog" | "alertdialog" => *is_structural,
            _ => true,
        };
        let (places, ids): (Vec<_>, Vec<_>) =
            changed.iter().enumerate().filter(|(_, it)| is_drawn(it)).take(PLACED).map(|(at, it)| (at, it.0)).unzip();
        for ((at, id), placed) in places.into_iter().zip(&ids).zip(self.boxes(&ids).await?) {
            let Some(seen) = placed.and_then(|(_, seen)| seen?.meet(shot.area)) else { continue };
            let layers = shot.windows.iter().filter(|window| window.frame.meet(seen).is_some()).count();
            let is_bare = layers == 1 || (layers > 1 && self.mirror.lineage(*id).last() == self.mirror.front());
            visible[at] = is_bare.then(|| shot.place(seen));
        }
        Ok(visible)
    }
}

/// The uncaught errors since the input was `sent`, without those that the app was raising since its `rest` began.
pub(crate) fn errors_of(run: &Run, secrets: &Secrets, rest: Instant, sent: Instant) -> Vec<PageError> {
    let since_input = raised(&run.stderr(sent).1);
    let since_rest = raised(&run.stderr(rest).1);
    let resting = &since_rest[..since_rest.len().saturating_sub(since_input.len())];
    let shown = |text: &str| cut(&secrets.mask_urls(text), 300);
    let masked = |PageError { message, at }: PageError| PageError {
        message: shown(&message),
        at: at.map(|at| SourceLine { file: shown(&at.file), ..at }),
    };
    since_input.into_iter().filter(|error| !resting.contains(error)).take(5).map(masked).collect()
}

/// The band around a box, reaching `inward` into it.
fn edges(rect: Rect, inward: f64) -> [Rect; 4] {
    let (outer, inner) = (rect.grown(RING), rect.grown(-inward));
    [
        Rect { bottom: inner.top, ..outer },
        Rect { top: inner.bottom, ..outer },
        Rect { right: inner.left, ..outer },
        Rect { left: inner.right, ..outer },
    ]
}

/// Only the windows: the place of each control would cost a call to the app.
fn wireframe(shot: &Shot, target: Option<Rect>) -> Option<Wireframe> {
    let (width, height) = shot.image.size()?;
    let sides = |rect: Rect| [rect.left, rect.top, rect.right - rect.left, rect.bottom - rect.top].map(|it| it as u32);
    let controls =
        shot.windows.iter().filter_map(|it| it.frame.meet(shot.area)).map(|it| sides(shot.place(it))).collect();
    Some(Wireframe { width, height, target: target.map(sides), texts: Vec::new(), controls })
}
