//! How a session's page came to be as it is: the start of its last load, and the steps since.

use std::collections::BTreeSet;

use glassledger_schemas::command::{Act, Attach, Dialog, Goto, Viewport, Wait};
use glassledger_schemas::limits::REPLAYED_STEPS;
use glassledger_surface::driver::{Departure, Driver, Sender, Write};
use serde::{Deserialize, Serialize};

/// Checkpoints store it, so a field may be added here but never removed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Journey {
    /// How the page was set up at that load.
    pub(crate) setup: Attach,
    /// Absent if it could not be read, or if there are too many steps.
    pub(crate) departure: Option<Departure>,
    pub(crate) legs: Vec<Leg>,
    #[serde(skip)]
    load: u64,
    /// Where the page wrote before any step. It goes on doing that whether or not a step is replayed.
    pub(crate) habits: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Leg {
    /// Absent where a secret has been kept off the disk.
    pub(crate) deed: Option<Deed>,
    /// Masked.
    pub(crate) title: String,
    /// Known to enter a secret.
    pub(crate) secret: bool,
    /// What it sent, however much later.
    pub(crate) writes: Vec<Write>,
    /// For an action.
    #[serde(skip)]
    pub(crate) operation: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Deed {
    Act(Box<Act>),
    Dialog(Dialog),
    Resize(Viewport),
    /// Within the document.
    Goto(Goto),
    Wait(Wait),
}

impl Journey {
    pub(crate) fn new(setup: Attach) -> Self {
        Self { setup, ..Self::default() }
    }

    /// Starts afresh if another document has been loaded, and takes in what was sent. Call it before each step.
    pub(crate) async fn keep_up(&mut self, driver: &mut dyn Driver, viewport: Viewport) {
        let load = driver.status().load;
        // If the new document cannot be loaded by itself, the steps so far are still the way to it.
        if load != self.load
            && let Ok(departure) = driver.departure().await
        {
            self.load = load;
            if departure.is_some() {
                (self.departure, self.setup.viewport) = (departure, Some(viewport));
                self.legs.clear();
            }
        }
        driver.take_writes().into_iter().for_each(|write| self.charge(write));
    }

    /// A write of unknown descent goes to the first step, since a replay of any could send it again.
    fn charge(&mut self, write: Write) {
        let place = place_of(&write);
        let at = match &write.sender {
            Sender::Background if self.legs.is_empty() && self.habits.len() < REPLAYED_STEPS => {
                self.habits.insert(place);
                return;
            }
            Sender::Background if self.habits.contains(&place) => return,
            Sender::Operation(id) => self.legs.iter().position(|leg| leg.operation.as_ref() == Some(id)),
            // A replay that stopped between an action and its dialog would leave that open.
            Sender::LastStep => {
                self.legs.iter().rposition(|leg| !matches!(leg.deed, Some(Deed::Dialog(_) | Deed::Wait(_))))
            }
            Sender::Background | Sender::Unknown => None,
        };
        let write = Write { sender: Sender::default(), ..write };
        let leg = self.legs.get_mut(at.unwrap_or_default());
        if let Some(leg) = leg.filter(|leg| leg.writes.len() < REPLAYED_STEPS && !leg.writes.contains(&write)) {
            leg.writes.push(write);
        }
    }

    pub(crate) fn add(&mut self, leg: Leg) {
        if self.legs.len() == REPLAYED_STEPS {
            (self.departure, self.legs) = (None, Vec::new());
        }
        if self.departure.is_some() {
            self.legs.push(leg);
        }
    }
}

/// A write without its query, as habits are named.
pub(crate) fn place_of(write: &Write) -> String {
    format!("{} {}", write.method, write.url.split('?').next().unwrap_or_default())
}

impl Leg {
    pub(crate) fn new(deed: Deed, title: String) -> Self {
        Self { deed: Some(deed), title, secret: false, writes: Vec::new(), operation: None }
    }
}
