//! The commands that touch an interface, and how they are recorded.

pub(crate) mod act;
pub(crate) mod arguments;
pub(crate) mod assert;
pub(crate) mod attach;
pub(crate) mod dialog;
mod gesture;
mod measure;
pub(crate) mod observe;
mod pack;
mod resolve;
pub(crate) mod vault;
pub(crate) mod wait;

use std::sync::{Arc, OnceLock};

use glassledger_chromium::Browsers;
use glassledger_schemas::event::{Actor, Decision, What};
use glassledger_schemas::pack::Pack;
use glassledger_schemas::{Error, Event, LedgerRef};
use glassledger_surface::secrets::Secrets;

use crate::home::Home;
use crate::record::{Entry, Journal};

/// What every operation needs, and who it runs for.
#[derive(Clone)]
pub(crate) struct Context {
    pub(crate) home: Home,
    pub(crate) journal: Arc<Journal>,
    pub(crate) browsers: Arc<Browsers>,
    pub(crate) session: String,
    pub(crate) project: Option<String>,
    pub(crate) actor: Actor,
    pub(crate) dimension: Option<String>,
    /// The daemon's own credentials that this command's address holds.
    pub(crate) concealed: Vec<String>,
    /// The operation whose intent this command recorded, which a refusal must close.
    pub(crate) open_intent: Arc<OnceLock<String>>,
}

impl Context {
    pub(crate) fn conceal(&self, secrets: &Secrets) {
        self.concealed.iter().for_each(|credential| secrets.add(credential));
    }

    fn entry(&self, what: What, blobs: Vec<Arc<[u8]>>) -> Entry {
        let (project, dimension) = (self.project.clone(), self.dimension.clone());
        let event = Event { project, dimension, ..Event::new(what, &self.session, self.actor.clone()) };
        Entry { event, blobs }
    }

    pub(crate) async fn record(&self, what: What) -> Result<LedgerRef, Error> {
        self.record_citing(what, Vec::new()).await
    }

    async fn record_citing(&self, what: What, blobs: Vec<Arc<[u8]>>) -> Result<LedgerRef, Error> {
        self.journal.record(vec![self.entry(what, blobs)]).await
    }

    /// Records a measurement and the decision that follows from its pack, both or neither.
    async fn record_verdict(&self, what: What, blobs: Vec<Arc<[u8]>>, pack: &Pack) -> Result<LedgerRef, Error> {
        let decision = self.entry(What::Decision(Decision::from(pack)), Vec::new());
        self.journal.record(vec![self.entry(what, blobs), decision]).await
    }
}
