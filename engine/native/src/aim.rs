//! Before any input: whether the target can take it, and by which way it will go.

use std::time::{Duration, Instant};

use glassledger_schemas::command::Action as Asked;
use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::{Fault, Gesture, Input, Scroll};
use glassledger_surface::keys::{Chord, Key};
use glassledger_surface::tree::Node;

use crate::app::App;
use crate::seam::{Deed, Id, ROOT, Stroke};
use crate::view;

/// A person counts as using the app for this long after a key or a click.
pub(crate) const BUSY: Duration = Duration::from_millis(500);
const BUSY_PATIENCE: Duration = Duration::from_millis(250);
/// How long a target may go on moving, and how far apart its place is read.
const MOVING: Duration = Duration::from_millis(600);
const GLANCE: Duration = Duration::from_millis(25);
/// Longer text is set by name where a field allows that.
const TYPED_CHARS: usize = 512;
/// What one notch of the wheel is taken to scroll.
pub(crate) const NOTCH: f64 = 50.0;
const MOST_NOTCHES: f64 = 400.0;

pub(crate) type Point = (f64, f64);

#[derive(Debug, Clone)]
pub(crate) enum Route {
    /// With how long the toolkit waits before it calls the handler.
    Named(Deed, Duration),
    /// What follows once the pointer is at the point.
    Pointer(Point, Vec<Stroke>),
    /// What follows once the target has the keyboard.
    Keys(Vec<Stroke>),
    /// The platform scrolls this element into view.
    Reveal(Id),
}

#[derive(Debug, Clone)]
pub(crate) struct Plan {
    pub(crate) target: Id,
    pub(crate) route: Route,
    /// The view was scrolled to reach the target.
    pub(crate) has_scrolled: bool,
}

pub(crate) fn click(secondary: bool, count: u8) -> [Stroke; 2] {
    [true, false].map(|down| Stroke::Button { secondary, down, count })
}

pub(crate) fn key(name: &'static str) -> Stroke {
    Stroke::Key(Key::Named(name).into())
}

fn refused(code: Code, message: String, remedy: &str) -> Fault {
    Error::new(code, message).with_remedy(remedy).into()
}

fn takes_no_text(name: &str) -> Fault {
    refused(
        Code::ActFailed,
        format!("{name} takes no text"),
        "Type into a textbox. For a list of choices, use `select`.",
    )
}

impl App {
    pub(crate) async fn aim(&mut self, input: &Input) -> Result<Plan, Fault> {
        self.catch_up().await?;
        let mut target = self.vet(input)?;
        if !self.rest.is_complete() && !self.shows_its_own_effect(input, target) {
            self.rest.complete().await;
            self.walk().await?;
            target = self.vet(input)?;
        }
        self.weigh_rest();
        let has_scrolled =
            !matches!(input.gesture, Gesture::Scroll(_)) && self.bring_into_view(target, input.degrade).await?;
        let route = self.route(input, target).await?;
        if !matches!(route, Route::Named(..) | Route::Reveal(_)) {
            view::ask(&self.screen, |screen| screen.send(&[])).await.map_err(|why| {
                let message = format!("{} takes this only from a pointer or keys, and {why}", self.describe(target));
                refused(
                    Code::ActFailed,
                    message,
                    "Use a control that has an action of its own, or launch the app with --headless.",
                )
            })?;
        }
        if !input.degrade {
            self.await_idle_hands(!matches!(route, Route::Named(..))).await?;
        }
        Ok(Plan { target, route, has_scrolled })
    }

    /// Whether the target's own state will tell, so that the app need not have been watched at rest.
    fn shows_its_own_effect(&self, input: &Input, target: Id) -> bool {
        let facts = &self.mirror.elements[&target].facts;
        match input.gesture {
            Gesture::Type { submit, .. } => !submit,
            Gesture::Step { .. } | Gesture::Select(_) => true,
            Gesture::Press => matches!(facts.role.as_str(), "checkbox" | "radio" | "switch") && !facts.mixed,
            _ => false,
        }
    }

    /// The element that takes the input, unless it must be refused.
    fn vet(&self, input: &Input) -> Result<Id, Fault> {
        let named = self.id_of(&input.target.reference).filter(|id| self.mirror.elements.contains_key(id));
        let gone = || Error::new(Code::StaleRef, format!("{} is no longer shown", input.target.describe()));
        let mut target = named.ok_or_else(gone)?;
        if let Gesture::Type { .. } = input.gesture {
            let inner = self.mirror.below(target).find(|(_, it)| it.facts.role == "textbox").map(|(id, _)| id);
            target = inner.filter(|_| self.mirror.role(target) == "combobox").unwrap_or(target);
            if !self.mirror.takes_text(target) && self.mirror.role(target) != "combobox" {
                return Err(takes_no_text(&self.describe(target)));
            }
        }
        let (facts, name) = (&self.mirror.elements[&target].facts, self.describe(target));
        match input.gesture {
            Gesture::Upload(_) => {
                let remedy = "Press the control that opens the file dialog, and type the path there.";
                Err(refused(Code::ActFailed, "a native app has no upload".into(), remedy))
            }
            Gesture::Type { .. } if facts.readonly => {
                Err(Error::new(Code::Disabled, format!("{name} is read-only")).into())
            }
            _ if input.force => Ok(target),
            Gesture::Hover | Gesture::Scroll(_) => Ok(target),
            _ if facts.disabled => Err(Error::new(Code::Disabled, format!("{name} is disabled")).into()),
            // Keys for the window go to whatever it has open.
            Gesture::Key(_) if self.mirror.front() == Some(target) => Ok(target),
            _ => match self.blocker(target) {
                Some(cover) => {
                    Err(Error::new(Code::Occluded, format!("{name} is behind {}", self.describe(cover))).into())
                }
                None => Ok(target),
            },
        }
    }

    /// An open menu or a modal window that would keep a person from the target. An action by name would get past it.
    fn blocker(&self, target: Id) -> Option<Id> {
        let mirror = &self.mirror;
        let is_item = |id: Id| mirror.role(id).starts_with("menuitem");
        if is_item(target) && mirror.lineage(target).nth(1).is_some_and(|parent| mirror.role(parent) != "menubar") {
            return None;
        }
        let is_open =
            |id: &Id| mirror.role(*id) == "menu" || (is_item(*id) && mirror.below(*id).any(|it| is_item(it.0)));
        let menu = mirror.below(ROOT).map(|(id, _)| id).find(is_open).filter(|_| !is_item(target));
        menu.or(mirror.modal()).filter(|cover| !mirror.lineage(target).any(|id| id == *cover))
    }

    /// The middle of what shows of an element, once that has stopped moving.
    pub(crate) async fn point(&self, id: Id, force: bool) -> Result<Point, Fault> {
        let (began, mut earlier) = (Instant::now(), None);
        loop {
            let seen = self.boxes(&[id]).await?[0].and_then(|(_, seen)| seen);
            match seen {
                Some(seen) if force || earlier == Some(seen) => return Ok(seen.centre()),
                _ if began.elapsed() < MOVING => earlier = seen,
                Some(_) => {
                    return Err(refused(
                        Code::ActFailed,
                        format!("{} keeps moving", self.describe(id)),
                        "Wait for it, or pass `force`.",
                    ));
                }
                None => {
                    let message = format!("{} has no place in view", self.describe(id));
                    return Err(refused(Code::ActFailed, message, "Scroll it into view, or enlarge the window."));
                }
            }
            tokio::time::sleep(GLANCE).await;
        }
    }

    async fn by_name(&self, id: Id, deeds: &[Deed]) -> Result<Option<Route>, Fault> {
        for deed in deeds {
            if let Some(delay) = self.access.offers(id, deed).await? {
                return Ok(Some(Route::Named(deed.clone(), delay)));
            }
        }
        Ok(None)
    }

    /// A press or a choice of `id`: by name, or else with the pointer.
    pub(crate) async fn press(&self, id: Id, is_choice: bool, force: bool) -> Result<Route, Fault> {
        let deeds = if is_choice { &[Deed::Pick, Deed::Press][..] } else { &[Deed::Press] };
        match self.by_name(id, deeds).await? {
            Some(route) => Ok(route),
            None => Ok(Route::Pointer(self.point(id, force).await?, click(false, 1).into())),
        }
    }

    async fn route(&self, input: &Input, target: Id) -> Result<Route, Fault> {
        // Keys sent to a combo box that takes no text would choose among its options.
        if let Gesture::Type { text, .. } = &input.gesture
            && self.mirror.role(target) == "combobox"
            && self.access.offers(target, &Deed::SetText(text.clone())).await?.is_none()
        {
            return Err(takes_no_text(&self.describe(target)));
        }
        let has_keys = view::ask(&self.screen, |screen| screen.send(&[])).await.is_ok();
        let deed = match (&input.gesture, input.action) {
            (Gesture::ShowMenu, _) => Some(Deed::ShowMenu),
            (Gesture::Step { up }, _) => Some(if *up { Deed::Increment } else { Deed::Decrement }),
            (_, Asked::Confirm) => Some(Deed::Confirm),
            (_, Asked::Cancel) => Some(Deed::Cancel),
            // Keys go through the app's validators and shortcuts, as a person's do. A tab or a new line would leave the field.
            (Gesture::Type { text, .. }, _)
                if !has_keys || text.chars().count() > TYPED_CHARS || text.contains(char::is_control) =>
            {
                Some(Deed::SetText(text.clone()))
            }
            _ => None,
        };
        if let Some(route) = self.by_name(target, deed.as_slice()).await? {
            return Ok(route);
        }
        let at = async |strokes: Vec<Stroke>| Ok(Route::Pointer(self.point(target, input.force).await?, strokes));
        let goal = |node: &Node| {
            self.id_of(&node.reference)
                .ok_or_else(|| Error::new(Code::StaleRef, format!("{} is gone", node.describe())))
        };
        match &input.gesture {
            Gesture::Press => self.press(target, input.action == Asked::Pick, input.force).await,
            Gesture::Select(wanted) => match self.option(target, wanted, None) {
                Some(option) if self.mirror.role(target) != "combobox" => self.press(option, true, input.force).await,
                None if self.mirror.role(target) != "combobox" => Err(self.no_option(target, wanted, None)),
                _ => self.press(self.opener(target), false, input.force).await,
            },
            Gesture::DoublePress => at([click(false, 1), click(false, 2)].concat()).await,
            Gesture::ShowMenu => at(click(true, 1).into()).await,
            Gesture::Hover => at(Vec::new()).await,
            Gesture::Step { up } => Ok(Route::Keys(vec![key(if *up { "ArrowUp" } else { "ArrowDown" })])),
            Gesture::Key(chord) => Ok(Route::Keys(vec![Stroke::Key(Chord::parse(chord)?)])),
            Gesture::Type { text, .. } if text.contains(char::is_control) => {
                let message =
                    format!("{} can only be typed into, and the text has a tab or a line break", self.describe(target));
                Err(refused(Code::ActFailed, message, "Type one line, and send other keys with the action `key`."))
            }
            Gesture::Type { text, .. } => {
                let entry = if text.is_empty() { key("Backspace") } else { Stroke::Text(text.clone()) };
                Ok(Route::Keys(vec![Stroke::Key(self.screen.select_all()), entry]))
            }
            Gesture::Scroll(Scroll::To(node)) => Ok(Route::Reveal(goal(node)?)),
            Gesture::Scroll(scroll) => {
                let height = self.boxes(&[target]).await?[0].map_or(NOTCH, |(own, _)| own.bottom - own.top);
                let (x, y) = if let Scroll::By { x, y } = scroll { (*x, *y) } else { (0.0, height) };
                let notches = |length: f64| (length.abs() / NOTCH).ceil().min(MOST_NOTCHES).copysign(length) as i32;
                at(vec![Stroke::Wheel { across: notches(x), down: notches(y) }]).await
            }
            Gesture::Drag(node) => {
                let (from, to) = (self.point(target, input.force).await?, self.point(goal(node)?, true).await?);
                let step =
                    |part: f64| Stroke::Move { x: from.0 + (to.0 - from.0) * part, y: from.1 + (to.1 - from.1) * part };
                let [down, up] = click(false, 1);
                let path = (1..=10).map(|part| step(f64::from(part) / 10.0));
                Ok(Route::Pointer(from, [down].into_iter().chain(path).chain([up]).collect()))
            }
            Gesture::Upload(_) => Err(Error::new(Code::Internal, "an upload was not refused").into()),
        }
    }

    /// What opens a combo box: its own button, if it has one.
    pub(crate) fn opener(&self, target: Id) -> Id {
        self.mirror.below(target).find(|(_, it)| it.facts.role == "button").map_or(target, |(id, _)| id)
    }

    pub(crate) async fn await_idle_hands(&self, uses_devices: bool) -> Result<(), Fault> {
        let began = Instant::now();
        while self.foreign_input(Instant::now() - BUSY, uses_devices) == Ok(true) {
            if began.elapsed() >= BUSY_PATIENCE {
                return Err(Error::new(Code::BusyInput, "a person is typing or clicking").into());
            }
            tokio::time::sleep(2 * GLANCE).await;
        }
        Ok(())
    }

    /// Input to another program cannot reach an action by name. It can take the pointer or the keyboard from ours.
    pub(crate) fn foreign_input(&self, since: Instant, uses_devices: bool) -> Result<bool, String> {
        Ok(self.origin.feed.presses_since(since)?.iter().any(|press| uses_devices || !press.elsewhere))
    }
}
