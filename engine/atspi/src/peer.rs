//! One app on the accessibility bus: its connections, and the ids of its objects.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use atspi::zbus::Connection;
use futures_util::{StreamExt, TryStreamExt, stream};
use glassledger_native::feed::Feed;
use glassledger_native::seam::{Access, Deed, Id, ROOT, Reading};
use glassledger_schemas::limits::TREE_NODES;
use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::{Fault, HANG};
use glassledger_surface::geometry::Rect;
use tokio::task::JoinHandle;

use crate::bus::{self, ACCESSIBLE, Miss, Object, ROOT_PATH, Registered};
use crate::read::{Bulk, Known};
use crate::x11::Display;
use crate::{events, lock};

const APPLICATION: &str = "org.a11y.atspi.Application";
/// Objects that are asked about at once. Each reply wakes every waiting call, so more would be slower.
pub(crate) const PIPELINE: usize = 24;

/// Each speaks the protocol in its own way.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Toolkit {
    /// GTK 3, and whatever else goes through ATK.
    Atk,
    Gtk4,
    Qt,
}

/// An object's owner on the bus, and its path.
pub(crate) type Name = Arc<(String, String)>;

#[derive(Default)]
pub(crate) struct Objects {
    ids: HashMap<Name, Id>,
    pub(crate) known: HashMap<Id, (Name, Known)>,
    next: Id,
}

impl Objects {
    pub(crate) fn id(&mut self, owner: &str, path: &str) -> Id {
        let name = Arc::new((owner.to_owned(), path.to_owned()));
        *self.ids.entry(name.clone()).or_insert_with(|| {
            self.known.insert(self.next, (name, Known::default()));
            self.next += 1;
            self.next - 1
        })
    }

    /// The id of whatever is at `place`, which from now on is the object at `path`.
    pub(crate) fn id_in_place(&mut self, place: &str, owner: &str, path: &str) -> Id {
        let id = self.id(owner, place);
        self.known.entry(id).and_modify(|(name, _)| *name = Arc::new((owner.to_owned(), path.to_owned())));
        id
    }

    pub(crate) fn find(&self, owner: &str, path: &str) -> Option<Id> {
        self.ids.get(&(owner.to_owned(), path.to_owned())).copied()
    }
}

pub(crate) struct Peer {
    pub(crate) toolkit: Toolkit,
    pub(crate) owner: String,
    bus: Connection,
    /// Straight to the app, which is twice as fast as through the bus, and where that listens.
    direct: Option<(Connection, String)>,
    /// Further direct connections, each of which has carried one deed, and when.
    pub(crate) spent: Mutex<Vec<(Instant, Connection)>>,
    pub(crate) objects: Arc<Mutex<Objects>>,
    pub(crate) bulk: Mutex<Bulk>,
    pub(crate) display: Option<Arc<Display>>,
    listening: JoinHandle<()>,
}

impl From<Miss> for Fault {
    fn from(miss: Miss) -> Self {
        match miss {
            Miss::Silent => Self::Hung,
            Miss::Disconnected => Self::Died,
            Miss::Declined(reason) => {
                Error::new(Code::AxUnavailable, format!("the app answered: {reason:.200}")).into()
            }
        }
    }
}

/// `None` for what the app declined, which is an answer, unlike silence.
pub(crate) fn optional<T>(answer: Result<T, Miss>) -> Result<Option<T>, Miss> {
    match answer {
        Err(Miss::Declined(_)) => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) async fn connect_directly(address: &str) -> Option<Connection> {
    tokio::time::timeout(HANG, bus::builder(address).ok()?.p2p().build()).await.ok()?.ok()
}

impl Peer {
    pub(crate) async fn open(
        bus: Connection,
        app: &Registered,
        display: Option<Arc<Display>>,
        feed: Arc<Feed>,
    ) -> Result<Self, Error> {
        let silent = |miss| {
            Error::new(Code::AxUnavailable, format!("{} does not answer ({miss:?})", app.name))
                .with_remedy("Wait until it is no longer busy.")
        };
        let root = Object { connection: &bus, owner: &app.owner, path: ROOT_PATH };
        let (name, version, address) = tokio::join!(
            root.get::<String>(APPLICATION, "ToolkitName"),
            root.get::<String>(APPLICATION, "Version"),
            root.call::<String>(APPLICATION, "GetApplicationBusAddress", &()),
        );
        let toolkit = match optional(name).map_err(silent)?.unwrap_or_default().to_lowercase().as_str() {
            "qt" => Toolkit::Qt,
            "gtk" if version.is_ok_and(|version| !version.starts_with(['2', '3'])) => Toolkit::Gtk4,
            _ => Toolkit::Atk,
        };
        let address = address.unwrap_or_default();
        let direct = connect_directly(&address).await.map(|connection| (connection, address));
        let objects = Arc::<Mutex<Objects>>::default();
        lock(&objects).id(&app.owner, ROOT_PATH);
        let listening =
            events::listen(&bus, &app.owner, objects.clone(), feed).await.map_err(|error| silent(error.into()))?;
        let (owner, bulk) = (app.owner.clone(), Mutex::new(Bulk::new(toolkit)));
        Ok(Self { toolkit, owner, bus, direct, spent: Mutex::default(), objects, bulk, display, listening })
    }

    pub(crate) fn name(&self, id: Id) -> Result<Name, Miss> {
        lock(&self.objects).known.get(&id).map(|(name, _)| name.clone()).ok_or(Miss::Declined("no such object".into()))
    }

    pub(crate) fn known(&self, id: Id) -> Known {
        lock(&self.objects).known.get(&id).map(|(_, known)| known.clone()).unwrap_or_default()
    }

    /// An object that another process has embedded is reached through the bus.
    pub(crate) fn object<'a>(&'a self, name: &'a (String, String)) -> Object<'a> {
        let direct = self.direct.as_ref().filter(|_| name.0 == self.owner).map(|(connection, _)| connection);
        Object { connection: direct.unwrap_or(&self.bus), owner: &name.0, path: &name.1 }
    }

    pub(crate) fn direct_address(&self) -> Option<&str> {
        self.direct.as_ref().map(|(_, address)| address.as_str())
    }

    pub(crate) async fn answers(&self) -> Result<(), Miss> {
        optional(self.object(&*self.name(ROOT)?).call::<u32>(ACCESSIBLE, "GetRole", &()).await).map(drop)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.listening.abort();
    }
}

#[async_trait]
impl Access for Peer {
    async fn ping(&self) -> Result<(), Fault> {
        Ok(self.answers().await?)
    }

    async fn read(&self, ids: &[Id], is_walk: bool) -> Result<Vec<Reading>, Fault> {
        if is_walk && ids == [ROOT] {
            self.fetch_bulk().await?;
        }
        Ok(stream::iter(ids.to_vec()).map(|id| self.reading(id, is_walk)).buffered(PIPELINE).try_collect().await?)
    }

    /// A hidden object keeps its id for when it shows again, as long as there is room.
    fn keep_only(&self, alive: &(dyn Fn(Id) -> bool + Sync)) {
        self.release_spent(alive);
        let objects = &mut *lock(&self.objects);
        if objects.known.len() > 2 * TREE_NODES {
            objects.known.retain(|id, _| alive(*id));
            objects.ids.retain(|_, id| alive(*id));
        }
    }

    async fn frames(&self, paths: &[Vec<Id>]) -> Result<Vec<Option<Rect>>, Fault> {
        Ok(self.place(paths).await?)
    }

    async fn offers(&self, id: Id, deed: &Deed) -> Result<Option<Duration>, Fault> {
        Ok(self.means(id, deed).await?.map(|means| means.delay()))
    }

    async fn invoke(&self, id: Id, deed: &Deed) -> Result<bool, Fault> {
        match self.means(id, deed).await? {
            Some(means) => Ok(self.employ(id, means).await?),
            None => Ok(false),
        }
    }

    async fn reveal(&self, path: &[Id]) -> Result<(), Fault> {
        Ok(self.scroll_to(path).await?)
    }

    async fn raise(&self, path: &[Id]) -> Result<(), Fault> {
        let (Some(display), Some(window)) = (self.display.clone(), self.window_of(path[0]).await?.map(|it| it.window))
        else {
            return Ok(());
        };
        let raised = tokio::task::spawn_blocking(move || display.raise(window)).await;
        raised.map_err(|error| error.to_string()).flatten().map_err(Fault::Broken)
    }
}
