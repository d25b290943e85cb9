//! Entering text or a choice, and reading back what the control then holds.

use std::time::{Duration, Instant};

use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::{Entry, Fault};
use glassledger_surface::secrets::MASK;
use glassledger_surface::text::{cut, squeeze};

use crate::aim::{Route, key};
use crate::app::App;
use crate::input::{POLL, UPTAKE};
use crate::mirror::Mirror;
use crate::seam::{Deed, Id, ROOT, Reading};

/// Options that an error lists.
const LISTED: usize = 12;

/// What a field holds, and whether it shows only a mark for each character.
pub(crate) type Held = Option<(String, bool)>;

impl App {
    pub(crate) async fn held(&self, id: Id) -> Result<Held, Fault> {
        Ok(match self.access.read(&[id], false).await?.pop() {
            Some(Reading::Element(field)) => Some((field.facts.value.unwrap_or_default(), field.facts.protected)),
            _ => None,
        })
    }

    /// Keys reach the app by another way than our questions do, so it is asked until it has the text or stops changing.
    pub(crate) async fn read_back(&self, id: Id, earlier: Held, text: &str) -> Result<Entry, Fault> {
        let (mut last, mut since) = (earlier.clone(), Instant::now());
        loop {
            tokio::time::sleep(POLL).await;
            let now = self.held(id).await?;
            if now != last {
                (last, since) = (now, Instant::now());
            }
            if let Some((_, true)) = last {
                self.origin.secrets.add(text);
            }
            let entry = self.entry(earlier.as_ref(), last.as_ref(), text);
            if entry == Entry::Kept || since.elapsed() >= if entry == Entry::Redundant { UPTAKE / 4 } else { UPTAKE } {
                return Ok(entry);
            }
        }
    }

    pub(crate) fn entry(&self, earlier: Option<&(String, bool)>, now: Option<&(String, bool)>, text: &str) -> Entry {
        let Some((held, is_hidden)) = now else { return Entry::Unread };
        let is_right = held == text || (*is_hidden && held.chars().count() == text.chars().count());
        match (is_right, earlier == now) {
            (true, false) => Entry::Kept,
            (true, true) => Entry::Redundant,
            (false, is_same) if is_same || held.is_empty() => Entry::Lost,
            _ if *is_hidden => Entry::Altered(MASK.into()),
            // A piece of a secret would slip past the mask.
            _ if self.origin.secrets.mask(text) != text => Entry::Altered(MASK.into()),
            _ => Entry::Altered(self.origin.secrets.mask(held)),
        }
    }

    /// The choices inside `target`, or else those in it or in a popup that `before` did not show.
    fn options(&self, target: Id, before: Option<&Mirror>) -> Vec<(Id, String)> {
        let is_choice = |role: &str| {
            role.starts_with("menuitem")
                || matches!(role, "option" | "listitem" | "tab" | "radio" | "cell" | "treeitem")
        };
        let belongs = |id: Id| match before {
            Some(before) => {
                let is_popup = |id: &Id| self.mirror.parents.get(id) == Some(&ROOT) || self.mirror.role(*id) == "menu";
                let is_new = |id: &Id| !before.elements.contains_key(id);
                is_new(&id)
                    && self.mirror.lineage(id).any(|above| above == target || (is_popup(&above) && is_new(&above)))
            }
            None => self.mirror.lineage(id).skip(1).any(|above| above == target),
        };
        let choices = self.mirror.below(ROOT).filter(|(id, it)| is_choice(&it.facts.role) && belongs(*id));
        choices.map(|(id, it)| (id, squeeze(&it.facts.title.clone().unwrap_or_else(|| self.mirror.text(id))))).collect()
    }

    pub(crate) fn option(&self, target: Id, wanted: &str, before: Option<&Mirror>) -> Option<Id> {
        let found = self.options(target, before).into_iter().find(|(_, name)| *name == squeeze(wanted));
        found.map(|(id, _)| id).filter(|id| !self.mirror.elements[id].facts.disabled)
    }

    pub(crate) fn no_option(&self, target: Id, wanted: &str, before: Option<&Mirror>) -> Fault {
        let names: Vec<_> = self
            .options(target, before)
            .iter()
            .take(LISTED)
            .map(|(_, name)| format!("\"{}\"", cut(name, 60)))
            .collect();
        let message = format!(
            "{} has no enabled option \"{}\"; it shows [{}]",
            self.describe(target),
            cut(wanted, 60),
            names.join(", ")
        );
        Error::new(Code::ActFailed, self.origin.secrets.mask(&message))
            .with_remedy("Give one option's text exactly.")
            .into()
    }

    /// `route` presses the option, or else opens the combo box. Returns the toolkit's delay, what the control then
    /// holds, and why that is in doubt.
    pub(crate) async fn choose(
        &mut self,
        target: Id,
        route: Route,
        wanted: &str,
    ) -> Result<(Option<Duration>, Option<Entry>, Option<String>), Fault> {
        if self.mirror.role(target) != "combobox" {
            let option = self.option(target, wanted, None).ok_or_else(|| self.no_option(target, wanted, None))?;
            let facts = &self.mirror.elements[&option].facts;
            let entry = (facts.selected.or(facts.checked) == Some(true)).then_some(Entry::Redundant);
            return Ok((self.follow(option, route).await?, entry, None));
        }
        let (before, earlier) = (self.mirror.clone(), self.choice(target));
        if earlier == squeeze(wanted) {
            return Ok((Some(Duration::ZERO), Some(Entry::Redundant), None));
        }
        self.follow(self.opener(target), route).await?;
        let is_open = |app: &Self| !app.options(target, Some(&before)).is_empty();
        self.await_state(is_open).await?;
        // A list fills and unfolds for a moment after it first shows.
        tokio::time::sleep(4 * POLL).await;
        self.walk().await?;
        let pressed = match self.option(target, wanted, Some(&before)) {
            Some(option) => self.pick(option).await,
            None => Err(self.no_option(target, wanted, Some(&before))),
        };
        if let Err(Fault::Refused(_)) = &pressed {
            self.dismiss(target).await?;
            self.await_state(|app| !is_open(app)).await?;
        }
        let delay = pressed?;
        self.await_state(|app| !is_open(app) && app.choice(target) != earlier).await?;
        Ok(match self.choice(target) {
            now if now == squeeze(wanted) => (delay, Some(Entry::Kept), None),
            now if now.is_empty() => (
                delay,
                Some(Entry::Unread),
                Some("the option was pressed, and the app does not say which is chosen".into()),
            ),
            now if now == earlier => (delay, Some(Entry::Lost), None),
            now => (delay, Some(Entry::Altered(self.origin.secrets.mask(&now))), None),
        })
    }

    async fn pick(&self, option: Id) -> Result<Option<Duration>, Fault> {
        self.bring_into_view(option, true).await?;
        let route = self.press(option, true, false).await?;
        if let Route::Pointer((x, y), _) = route {
            // A list ignores a click that no movement came before.
            self.follow(option, Route::Pointer((x + 2.0, y), Vec::new())).await?;
            tokio::time::sleep(POLL).await;
        }
        self.follow(option, route).await
    }

    async fn dismiss(&self, target: Id) -> Result<(), Fault> {
        let menu = self.mirror.below(target).find(|(_, it)| it.facts.role == "menu").map_or(target, |(id, _)| id);
        let named = self.access.offers(menu, &Deed::Cancel).await?.map(|delay| Route::Named(Deed::Cancel, delay));
        self.follow(menu, named.unwrap_or_else(|| Route::Keys(vec![key("Escape")]))).await.map(drop)
    }

    /// What a closed combo box shows.
    fn choice(&self, target: Id) -> String {
        let own = self.mirror.elements.get(&target).and_then(|it| it.facts.value.clone());
        let inner =
            || self.mirror.below(target).find_map(|(_, it)| it.facts.value.clone().filter(|text| !text.is_empty()));
        squeeze(&own.or_else(inner).unwrap_or_default())
    }

    async fn await_state(&mut self, holds: impl Fn(&Self) -> bool) -> Result<(), Fault> {
        let began = Instant::now();
        loop {
            tokio::time::sleep(POLL).await;
            self.walk().await?;
            if holds(self) || began.elapsed() >= UPTAKE {
                return Ok(());
            }
        }
    }
}
