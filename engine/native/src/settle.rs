//! Waiting for what the input does. Timers cannot be seen, so this goes by the app's notices and by the clock.

use std::time::{Duration, Instant};

use glassledger_surface::diff::{Difference, diff};
use glassledger_surface::driver::{Activity, Fault, Gesture, Origin, Scene};
use glassledger_surface::tree::Tree;

use crate::app::{App, keys};
use crate::input::missing_action;
use crate::mirror::Mirror;
use crate::seam::{Id, ROOT};
use crate::unrest::{Phase, Sighting, is_clock};
use crate::view::{REST, STEP};

/// From when the handler can have run, to the end of each phase.
const IMMEDIATE: Duration = Duration::from_millis(30);
pub(crate) const PROMPT: Duration = Duration::from_millis(320);
/// How long a change must have had to be taken back, or to be followed by an error, unless the caller
/// has said how long it will wait. The aftermath is watched for the rest of the prompt phase.
const HOLD: Duration = Duration::from_millis(150);
/// Notices that come closer together than this are one piece of work.
const QUIET: Duration = Duration::from_millis(30);
const TICK: Duration = Duration::from_millis(8);
/// How long a probe gets to send its state after `op_end`, and how long if it has reported a handler and no state.
const PROBE_REPLY: Duration = Duration::from_millis(60);
const PROBE_PATIENCE: Duration = Duration::from_millis(500);

impl App {
    pub(crate) async fn watch(&mut self, deadline: Instant) -> Result<(Scene, Activity), Fault> {
        let action = self.action.as_ref().ok_or_else(missing_action)?;
        let (due, hold) = (action.due, if action.input.is_patient { PROMPT } else { HOLD });
        let (mut stirred, mut looked, mut has_effect) = (None, Instant::now(), false);
        loop {
            let now = Instant::now();
            if self.absorb() {
                stirred = Some(now);
            }
            let action = self.action.as_ref().ok_or_else(missing_action)?;
            let (phase, filmed) = (action.phase, action.film.last_at);
            let end_of_phase = match phase {
                Phase::Immediate => due + IMMEDIATE,
                Phase::Prompt => due + PROMPT,
                Phase::Late => due + PROMPT + REST,
            };
            let is_over = now >= deadline || (phase == Phase::Late && now >= end_of_phase);
            let has_calmed = stirred.is_some_and(|at| now - at >= QUIET || now - looked >= 2 * STEP);
            let is_ripe = has_effect && now >= due + hold && (stirred.is_none() || has_calmed || phase == Phase::Late);
            if is_over || now >= end_of_phase || is_ripe || (has_calmed && !has_effect && phase != Phase::Immediate) {
                let tree = self.look().await?;
                (stirred, looked) = (self.absorb().then(Instant::now), Instant::now());
                has_effect = self.has_effect(&tree);
                let is_still = stirred.is_none() || phase == Phase::Late;
                let is_done = has_effect && now >= due + hold && is_still && self.is_drawn(&tree).await?;
                if is_done || is_over {
                    // Short timers have not had their time, and a silent app may only not have been called yet.
                    let ran_out = !is_done && now < due + PROMPT;
                    return self.conclude(tree, ran_out, stirred.is_some()).await;
                }
                if now >= end_of_phase {
                    self.advance().await?;
                } else if is_ripe {
                    tokio::time::sleep(QUIET).await;
                }
            } else if now - filmed >= STEP && !has_effect {
                self.film().await;
            } else {
                tokio::time::sleep(TICK).await;
            }
        }
    }

    /// Reads the whole tree and the picture, and notes in which phase each difference appeared.
    async fn look(&mut self) -> Result<Tree, Fault> {
        let asked = Instant::now();
        self.access.ping().await?;
        let ping = asked.elapsed();
        self.walk().await?;
        self.film().await;
        let tree = self.tree();
        let differences = diff(&self.action.as_ref().ok_or_else(missing_action)?.tree, &tree);
        let changed: Vec<_> = differences.iter().filter_map(|it| Some((self.id_of(&it.node.reference)?, it))).collect();
        let (focus, action) = (self.mirror.focused(), self.action.as_mut().ok_or_else(missing_action)?);
        let phases = changed.iter().map(|(id, _)| (*id, action.phases.get(id).copied().unwrap_or(action.phase)));
        action.phases = phases.collect();
        let ticks = |it: &Difference| it.field.as_ref().is_some_and(|field| is_clock(&field.before, &field.after));
        action.clocks = changed.iter().filter(|(_, it)| ticks(it)).map(|(id, _)| *id).collect();
        action.focus_phase = (focus != action.mirror.focused()).then(|| action.focus_phase.unwrap_or(action.phase));
        action.ping = Some(ping);
        Ok(tree)
    }

    async fn film(&mut self) {
        let shot = self.shoot().await.ok();
        let Some(action) = &mut self.action else { return };
        let film = &mut action.film;
        if let Some((earlier, shot)) = film.last.as_ref().zip(shot.as_ref())
            && let Some(changed) = earlier.compare(shot).await
        {
            if action.phase == Phase::Late { &mut film.later } else { &mut film.prompt }.add(&changed);
        }
        if let (Ok(first), Some(shot), false) = (&action.shot, &shot, action.phase == Phase::Late) {
            film.opened
                .extend(shot.windows.iter().map(|it| it.id).filter(|id| first.windows.iter().all(|it| it.id != *id)));
        }
        (film.last, film.last_at) = (shot, Instant::now());
    }

    /// A handler that has not reported by the end of the prompt phase is a late one.
    async fn advance(&mut self) -> Result<(), Fault> {
        let is_silent = self.probed().is_some_and(|probe| probe.hits.is_empty());
        let action = self.action.as_mut().ok_or_else(missing_action)?;
        action.phase = if action.phase == Phase::Immediate { Phase::Prompt } else { Phase::Late };
        if action.phase == Phase::Late && is_silent {
            self.close_probe_window().await;
        }
        Ok(())
    }

    async fn close_probe_window(&mut self) {
        let open = self.action.as_ref().and_then(|action| action.probe.as_ref()).filter(|it| it.1.closed.is_none());
        let Some((link, _)) = open else { return };
        let began = Instant::now();
        link.tell("op_end").await;
        tokio::time::sleep(PROBE_REPLY).await;
        while began.elapsed() < PROBE_PATIENCE
            && self.probed().is_some_and(|it| !it.hits.is_empty() && it.state.is_some_and(|state| !state.changed))
        {
            tokio::time::sleep(TICK).await;
        }
        if let Some((_, window)) = self.action.as_mut().and_then(|action| action.probe.as_mut()) {
            window.closed = Some(Instant::now());
        }
    }

    async fn conclude(&mut self, tree: Tree, ran_out: bool, is_stirring: bool) -> Result<(Scene, Activity), Fault> {
        self.close_probe_window().await;
        let image = self.last_shot.as_ref().map(|shot| shot.image.clone());
        let mut activity = self.report(&tree).await?;
        activity.ran_out = ran_out;
        activity.pending.extend(ran_out.then(|| "the time that a short timer may take".to_owned()));
        activity.pending.extend(is_stirring.then(|| "the app is still changing".to_owned()));
        Ok((Scene { tree, image }, activity))
    }

    /// The action's changes to the tree, as far as can be told now.
    pub(crate) fn effects(&self, tree: &Tree) -> Vec<(Id, bool)> {
        let Some(action) = &self.action else { return Vec::new() };
        let differences = diff(&action.tree, tree).into_iter().filter(|it| !it.is_hollow());
        let changed = differences.filter_map(|it| Some((self.id_of(&it.node.reference)?, it.field.is_none())));
        let is_vouched = self.is_vouched();
        changed.filter(|it| matches!(self.cause(it.0, it.1, is_vouched), Origin::Action | Origin::Contested)).collect()
    }

    fn has_effect(&self, tree: &Tree) -> bool {
        !self.effects(tree).is_empty() || self.has_directed_focus() || !self.errors().is_empty()
    }

    /// Whether the action opened a window that is still there, such as a menu that the toolkit keeps out of the tree.
    pub(crate) fn has_opened_window(&self) -> bool {
        let Some((action, shot)) = self.action.as_ref().zip(self.last_shot.as_ref()) else { return false };
        action.is_rested
            && !self.unrest.has_moved(ROOT)
            && shot.windows.iter().any(|it| action.film.opened.contains(&it.id))
    }

    /// Whether the picture has caught up with the tree. If it never does, that is the verdict.
    async fn is_drawn(&self, tree: &Tree) -> Result<bool, Fault> {
        let before = self.action.as_ref().and_then(|action| action.shot.as_ref().ok());
        let Some((before, after)) = before.zip(self.last_shot.as_ref()) else { return Ok(true) };
        let boxes: Vec<_> = self.visible_boxes(&self.effects(tree)).await?.into_iter().flatten().collect();
        let changed = before.compare(after).await;
        Ok(boxes.is_empty() || changed.is_none_or(|changed| boxes.iter().any(|rect| changed.touches(&rect.grown(8.0)))))
    }

    pub(crate) fn is_vouched(&self) -> bool {
        self.probed().is_some_and(|probe| !probe.hits.is_empty() && probe.state.is_some_and(|state| state.changed))
    }

    pub(crate) fn cause(&self, id: Id, is_structural: bool, is_vouched: bool) -> Origin {
        let Some(action) = &self.action else { return Origin::Other };
        let (before, after, target) = (&action.mirror, &self.mirror, action.plan.target);
        let home = if after.elements.contains_key(&id) { after } else { before };
        let is_hover = matches!(action.input.gesture, Gesture::Hover);
        if (!is_hover && home.lineage(id).any(|id| home.role(id) == "tooltip"))
            || (is_structural && home.role(id) == "scrollbar")
        {
            return Origin::Other;
        }
        // What could not be read looks as if it had gone, or had lost its name.
        let is_unread = |mirror: &Mirror| {
            mirror.gaps.keys().any(|gap| mirror.parents.get(gap) == Some(&id) || home.lineage(id).any(|id| id == *gap))
        };
        if is_unread(before) || is_unread(after) {
            return Origin::Coincident;
        }
        let has_own_state =
            matches!(action.input.gesture, Gesture::Type { .. } | Gesture::Step { .. } | Gesture::Select(_))
                || before.elements.get(&target).is_some_and(|it| it.facts.checked.or(it.facts.pressed).is_some());
        let is_own = |id: Id| has_own_state && (id == target || after.lineage(id).any(|above| above == target));
        let seen = Sighting {
            phase: action.phases.get(&id).copied().unwrap_or(Phase::Late),
            is_own: is_own(id),
            is_founded: action.is_rested || action.phases.contains_key(&target),
            is_vouched,
            is_clock: action.clocks.contains(&id),
        };
        // A tooltip takes its time.
        let seen =
            if is_hover && home.role(id) == "tooltip" { Sighting { phase: Phase::Immediate, ..seen } } else { seen };
        self.unrest.origin(&keys(before, after, id, is_structural), seen)
    }

    /// Whether the action's key or code moved the focus, or its press gave it to a field.
    pub(crate) fn has_directed_focus(&self) -> bool {
        let (Some(action), Some(focus)) = (&self.action, self.mirror.focused()) else { return false };
        let is_on_target = self.mirror.lineage(focus).any(|id| id == action.plan.target);
        let takes_text = self.mirror.takes_text(focus);
        // A window that gets the keyboard gives the focus to something, whatever the action did.
        action.mirror.active() == self.mirror.active()
            && action.focus_phase.is_some_and(|phase| phase != Phase::Late)
            && match action.input.gesture {
                Gesture::Key(_) => true,
                Gesture::Press if is_on_target => takes_text,
                Gesture::Press => action.is_rested && (takes_text || !action.uses_devices()),
                _ => false,
            }
    }
}
