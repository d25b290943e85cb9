//! Reaching the target, taking the scene that the action starts from, and sending the input once.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::{Entry, Fault, Gesture, Input, Scene};

use crate::action::{Action, Film};
use crate::aim::{BUSY, Plan, Point, Route, click, key};
use crate::app::App;
use crate::motion::Motion;
use crate::probe::Window;
use crate::seam::{Deed, Id, Stroke};
use crate::unrest::Phase;
use crate::view;

/// How long hover and focus paint may take to come to rest.
const CALMING: Duration = Duration::from_millis(700);
/// How long an app gets to take the focus, or to show what was entered.
pub(crate) const UPTAKE: Duration = Duration::from_millis(1000);
pub(crate) const POLL: Duration = Duration::from_millis(30);

pub(crate) fn missing_action() -> Fault {
    Error::new(Code::Internal, "no action is under way").into()
}

impl App {
    pub(crate) async fn draw_near(&mut self, input: &Input) -> Result<Scene, Fault> {
        let plan = self.plan.take().ok_or_else(missing_action)?;
        let guarded = if input.degrade { (Instant::now() - BUSY).max(self.left.at) } else { Instant::now() };
        let (is_rested, mut shot) = (self.rest.is_complete(), self.shoot().await);
        let mut rest = self.rest.end(shot.clone().ok()).await;
        if self.reach(input, &plan).await? || plan.has_scrolled {
            let area = shot.as_ref().ok().map(|shot| shot.area);
            self.calm(&rest).await;
            self.walk().await?;
            shot = self.shoot().await;
            if shot.as_ref().ok().map(|shot| shot.area) != area {
                rest = Motion::default();
            }
        }
        let (now, link) = (Instant::now(), self.origin.hub.link(self.row.pid));
        let mut probe = None;
        if let Some(link) = link
            && link.tell("op_begin").await
        {
            probe = Some((link, Window { rest: self.left.at, opened: now, closed: None }));
        }
        let boxes = self.boxes(&[plan.target, self.mirror.focused().unwrap_or(plan.target)]).await?;
        self.catch_up().await?;
        let scene = Scene { tree: self.tree(), image: shot.as_ref().ok().map(|shot| shot.image.clone()) };
        self.action = Some(Action {
            input: input.clone(),
            plan,
            mirror: self.mirror.clone(),
            tree: scene.tree.clone(),
            target_box: boxes[0].map(|(own, _)| own),
            focus_box: boxes[1].map(|(own, _)| own),
            written: self.origin.process.written(),
            is_rested,
            probe,
            guarded,
            inputs: 0,
            sent: now,
            due: now,
            pointer: None,
            is_delivered: false,
            entry: None,
            spoilers: Vec::new(),
            phase: Phase::Immediate,
            phases: Default::default(),
            clocks: Default::default(),
            noticed: Default::default(),
            focus_phase: None,
            film: Film {
                rest,
                prompt: Motion::default(),
                later: Motion::default(),
                opened: Default::default(),
                last: shot.clone().ok(),
                last_at: now,
            },
            shot,
            ping: None,
            fault: None,
        });
        Ok(scene)
    }

    /// Puts the pointer or the keyboard where the input needs it, and says whether it did anything.
    async fn reach(&mut self, input: &Input, plan: &Plan) -> Result<bool, Fault> {
        let (target, path) = (plan.target, self.mirror.path(plan.target));
        match &plan.route {
            Route::Named(..) | Route::Reveal(_) => return Ok(false),
            Route::Pointer(point, strokes) => {
                self.access.raise(&path).await?;
                self.confirm_point(target, *point, UPTAKE / 2).await?;
                // A hover is itself the input. It starts from a corner, so that leaving another control is not its effect.
                let window = self.boxes(&path[..1]).await?[0].filter(|_| strokes.is_empty());
                let (x, y) = window.map_or(*point, |(own, _)| (own.left + 1.0, own.bottom - 2.0));
                self.send(vec![Stroke::Move { x, y }]).await?;
            }
            Route::Keys(_) => {
                self.access.raise(&path).await?;
                self.confirm_keyboard(UPTAKE / 2).await?;
                if path.len() > 1 && !self.mirror.role(target).starts_with("menu") {
                    self.focus(target, input.force).await?;
                }
            }
        }
        Ok(true)
    }

    async fn focus(&mut self, target: Id, force: bool) -> Result<(), Fault> {
        let takes_text = self.mirror.takes_text(target);
        if self.gains_focus(target, Duration::ZERO).await? {
            return Ok(());
        }
        let is_asked = self.access.offers(target, &Deed::Focus).await?.is_some()
            && self.access.invoke(target, &Deed::Focus).await?;
        // A click would operate anything but a field.
        if !is_asked && takes_text {
            let (x, y) = self.point(target, force).await?;
            let left = self.boxes(&[target]).await?[0].and_then(|(_, seen)| seen).map_or(x, |seen| seen.left);
            // The far side of a field may have buttons of its own.
            let point = (f64::midpoint(left, x), y);
            self.confirm_point(target, point, Duration::ZERO).await?;
            self.send([Stroke::Move { x: point.0, y }].into_iter().chain(click(false, 1)).collect()).await?;
        }
        if self.gains_focus(target, if is_asked || takes_text { UPTAKE } else { 4 * POLL }).await? {
            return Ok(());
        }
        let error = Error::new(Code::ActFailed, format!("{} did not take the keyboard's focus", self.describe(target)));
        Err(error.with_remedy("Send the key without a selector, after moving the focus with Tab or a press.").into())
    }

    async fn gains_focus(&mut self, target: Id, patience: Duration) -> Result<bool, Fault> {
        let began = Instant::now();
        loop {
            self.walk().await?;
            let is_focused = self
                .mirror
                .elements
                .get(&target)
                .into_iter()
                .chain(self.mirror.below(target).map(|it| it.1))
                .any(|it| it.facts.focused);
            if is_focused || began.elapsed() >= patience {
                return Ok(is_focused);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn confirm_point(&self, target: Id, (x, y): Point, patience: Duration) -> Result<(), Fault> {
        let began = Instant::now();
        while let Some(cover) = view::ask(&self.screen, move |screen| screen.cover(x, y)).await.map_err(unsent)? {
            if began.elapsed() >= patience {
                let cover = self.origin.secrets.mask(&cover);
                return Err(
                    Error::new(Code::Occluded, format!("{} is covered by {cover}", self.describe(target))).into()
                );
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    async fn confirm_keyboard(&self, patience: Duration) -> Result<(), Fault> {
        let began = Instant::now();
        while !view::ask(&self.screen, |screen| screen.has_keyboard()).await.map_err(unsent)? {
            if began.elapsed() >= patience {
                let error = Error::new(Code::Occluded, "another program keeps the keyboard, so no key was sent");
                return Err(error.with_remedy("Bring the app to the front, or launch it with --headless.").into());
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }

    /// Waits until nothing moves that did not at rest.
    async fn calm(&mut self, rest: &Motion) {
        let (began, restless, mut earlier) = (Instant::now(), rest.boxes(), None);
        while began.elapsed() < CALMING {
            let _ = self.access.ping().await;
            tokio::time::sleep(2 * POLL).await;
            let Ok(shot) = self.shoot().await else { return };
            if let Some(earlier) = earlier.replace(shot.clone())
                && earlier.compare(&shot).await.is_some_and(|changed| changed.outside(&restless).is_empty())
            {
                return;
            }
        }
    }

    pub(crate) async fn send(&self, strokes: Vec<Stroke>) -> Result<(), Fault> {
        view::ask(&self.screen, move |screen| screen.send(&strokes)).await.map_err(Fault::Broken)
    }

    pub(crate) async fn send_pointer(&self, target: Id, (x, y): Point, strokes: Vec<Stroke>) -> Result<(), Fault> {
        self.confirm_point(target, (x, y), Duration::ZERO).await?;
        self.send([Stroke::Move { x, y }].into_iter().chain(strokes).collect()).await
    }

    /// Sends the input of one route, and says how long its toolkit waits. `None` if the app would not take it.
    pub(crate) async fn follow(&self, target: Id, route: Route) -> Result<Option<Duration>, Fault> {
        match route {
            Route::Named(deed, delay) => return Ok(self.access.invoke(target, &deed).await?.then_some(delay)),
            Route::Pointer(point, strokes) => self.send_pointer(target, point, strokes).await?,
            Route::Keys(strokes) => {
                self.confirm_keyboard(Duration::ZERO).await?;
                self.send(strokes).await?;
            }
            Route::Reveal(goal) => self.bring_into_view(goal, true).await.map(drop)?,
        }
        Ok(Some(Duration::ZERO))
    }

    pub(crate) async fn send_input(&mut self) -> Result<(), Fault> {
        let action = self.action.as_mut().ok_or_else(missing_action)?;
        (action.sent, action.inputs) = (Instant::now(), self.origin.inputs.fetch_add(1, Ordering::SeqCst) + 1);
        // Should the app die or hang from here on, it was by this input.
        action.is_delivered = true;
        let (gesture, Plan { target, route, .. }) = (action.input.gesture.clone(), action.plan.clone());
        let (mut entry, mut spoiler) = (None, None);
        let delay = match &gesture {
            Gesture::Select(wanted) => {
                let delay;
                (delay, entry, spoiler) = self.choose(target, route, wanted).await?;
                delay
            }
            Gesture::Type { text, submit, .. } => {
                let earlier = self.held(target).await?;
                let mut delay = self.follow(target, route).await?;
                let read = self.read_back(target, earlier, text).await?;
                if *submit && matches!(read, Entry::Kept | Entry::Redundant) {
                    delay = self.submit(target).await?;
                }
                entry = Some(read);
                delay
            }
            _ => {
                let is_named = matches!(route, Route::Named(..));
                let taken = self.follow(target, route).await?;
                if is_named && taken.is_none() {
                    let error = Error::new(Code::ActFailed, format!("{} declined the action", self.describe(target)));
                    return Err(error.with_remedy("Observe the app: the control may be disabled or hidden.").into());
                }
                taken
            }
        };
        let pointer = view::ask(&self.screen, |screen| Ok(screen.pointer())).await.ok().flatten();
        self.access.ping().await?;
        let action = self.action.as_mut().ok_or_else(missing_action)?;
        action.spoilers.extend(spoiler);
        (action.due, action.pointer) = (Instant::now() + delay.unwrap_or_default(), pointer);
        (action.entry, action.is_delivered) = (entry, delay.is_some());
        Ok(())
    }

    async fn submit(&self, target: Id) -> Result<Option<Duration>, Fault> {
        let route = match self.access.offers(target, &Deed::Confirm).await? {
            Some(delay) if !self.action.as_ref().is_some_and(Action::uses_devices) => {
                Route::Named(Deed::Confirm, delay)
            }
            _ => Route::Keys(vec![key("Enter")]),
        };
        // The text is in by now, so this is no longer a refusal that touched nothing.
        self.follow(target, route)
            .await
            .or_else(|fault| if let Fault::Refused(_) = fault { Ok(None) } else { Err(fault) })
    }
}

fn unsent(reason: String) -> Fault {
    Error::new(Code::ActFailed, format!("no input was sent, because {reason}")).into()
}
