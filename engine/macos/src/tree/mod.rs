//! One app's accessibility tree.

mod deeds;
mod facts;
mod link;
mod notices;
mod place;
mod reading;
mod registry;
mod roles;
mod sheet;

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use glassledger_native::feed::Feed;
use glassledger_native::seam::{Access, Deed, Id, ROOT, Reading};
use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::{Fault, HANG};
use glassledger_surface::geometry::Rect;

use self::link::Link;
use crate::bundle::Bundle;
use crate::pump::Pump;
use crate::system::{AxError, Node, Process, System, Value};
use crate::{grants, lock, watch};

/// Ends a chain of parents that an app has made circular.
const DEPTH: usize = 64;
/// How long Electron gets to build its tree, and how many elements are searched for it.
const WAKING: Duration = Duration::from_secs(4);
const SEARCHED: usize = 200;

pub(crate) struct Tree {
    link: Arc<Link>,
    _notices: Pump,
    _watch: Option<Pump>,
}

impl Tree {
    pub(crate) fn open(system: Arc<dyn System>, pid: u32, process: &Process, feed: &Arc<Feed>) -> Result<Self, Error> {
        let (link, began) = (Arc::new(Link::new(system.clone(), pid, process.started)), Instant::now());
        let refusal = |error: AxError| match error {
            AxError::API_DISABLED => grants::untrusted(),
            _ if began.elapsed() >= HANG / 2 => {
                Error::new(Code::AxUnavailable, format!("the app with the pid {pid} does not answer"))
                    .with_remedy("Wait until the app responds, or restart it.")
            }
            _ => Error::new(
                Code::AppNotFound,
                format!("the process {pid} is not, or not yet, an accessible app: {error}"),
            )
            .with_remedy("Wait until its window is open, and attach again."),
        };
        link.app.get("AXRole", HANG).map_err(refusal)?;
        let notices = notices::start(link.clone(), feed.clone())
            .map_err(|error| Error::new(Code::Internal, error.to_string()))?;
        let notices = notices.map_err(refusal)?;
        let watch = watch::start(system, pid, feed);
        // Electron builds its tree only when asked in this way. Other apps refuse the attribute.
        let _ = link.app.set("AXManualAccessibility", &Value::Flag(true), HANG);
        if process.program.as_deref().and_then(Bundle::around).is_some_and(|bundle| bundle.is_electron()) {
            // A page that turned up later would look like an action's effect.
            while began.elapsed() < WAKING && !shows_page(&link) {
                std::thread::sleep(WAKING / 40);
            }
        }
        Ok(Self { link, _notices: notices, _watch: watch })
    }

    async fn ask<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Link) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T, Fault> {
        let link = self.link.clone();
        tokio::task::spawn_blocking(move || call(&link)).await.map_err(|error| Fault::Broken(error.to_string()))?
    }
}

fn shows_page(link: &Link) -> bool {
    let mut unread = std::collections::VecDeque::from([ROOT]);
    for _ in 0..SEARCHED {
        match unread.pop_front().map(|id| link.read(id)) {
            Some(Ok(Reading::Element(it))) if it.facts.role == "document" && !it.children.is_empty() => return true,
            Some(Ok(Reading::Element(element))) => unread.extend(element.children),
            Some(Ok(_)) => {}
            Some(Err(_)) | None => break,
        }
    }
    false
}

/// The element and then each above it, as far as its app tells.
pub(crate) fn lineage(node: Node) -> impl Iterator<Item = Node> {
    let mut last = node.clone();
    let above = std::iter::from_fn(move || {
        let Ok(Value::Node(parent)) = last.get("AXParent", HANG) else { return None };
        last = parent.clone();
        Some(parent)
    });
    [node].into_iter().chain(above).take(DEPTH)
}

#[async_trait]
impl Access for Tree {
    async fn ping(&self) -> Result<(), Fault> {
        self.ask(Link::ping).await
    }

    async fn read(&self, ids: &[Id], _: bool) -> Result<Vec<Reading>, Fault> {
        // An app answers on its main thread alone, so asking from several threads gains nothing.
        let ids = ids.to_vec();
        self.ask(move |link| ids.into_iter().map(|id| link.read(id)).collect()).await
    }

    fn keep_only(&self, alive: &(dyn Fn(Id) -> bool + Sync)) {
        lock(&self.link.registry).keep_only(alive);
    }

    async fn frames(&self, paths: &[Vec<Id>]) -> Result<Vec<Option<Rect>>, Fault> {
        let ids: Vec<_> = paths.iter().map(|path| path.last().copied().unwrap_or(ROOT)).collect();
        self.ask(move |link| ids.into_iter().map(|id| link.frame(id)).collect()).await
    }

    async fn offers(&self, id: Id, deed: &Deed) -> Result<Option<Duration>, Fault> {
        let deed = deed.clone();
        self.ask(move |link| link.offers(id, &deed)).await
    }

    async fn invoke(&self, id: Id, deed: &Deed) -> Result<bool, Fault> {
        let deed = deed.clone();
        self.ask(move |link| link.invoke(id, &deed)).await
    }

    async fn reveal(&self, path: &[Id]) -> Result<(), Fault> {
        let path = path.to_vec();
        self.ask(move |link| link.reveal(&path)).await
    }

    async fn raise(&self, path: &[Id]) -> Result<(), Fault> {
        let path = path.to_vec();
        self.ask(move |link| link.raise(&path)).await
    }
}
