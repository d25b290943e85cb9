//! A model of macOS with one app.

use std::any::Any;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use glassledger_macos::Mac;
use glassledger_macos::grants::Permission;
use glassledger_macos::system::{
    Answer, AxError, Captured, Display, Event, Listed, Node, Object, Observer, Process, Session, System, Tap, Tapped,
    Value,
};
use glassledger_native::feed::Feed;
use glassledger_native::seam::{Channels, Desktop, Element, Id, ROOT, Reading, Variables};
use glassledger_schemas::reply::Grant;
use glassledger_surface::geometry::Rect;

pub(crate) const PID: u32 = 71;
/// The keys of the app's own element and of the desktop's.
pub(crate) const APP: usize = 0;
pub(crate) const DESKTOP: usize = 1;

#[derive(Default)]
pub(crate) struct Item {
    pub(crate) pid: u32,
    pub(crate) attributes: BTreeMap<String, Answer>,
    /// What it gives for an attribute that it does not list.
    pub(crate) unlisted: Option<AxError>,
    pub(crate) settable: Vec<&'static str>,
    pub(crate) actions: Vec<&'static str>,
    pub(crate) reads: usize,
}

/// What the app does on an action, given the timeout of the call.
pub(crate) type Handler = Box<dyn Fn(&mut World, Duration) -> Result<(), AxError> + Send>;

#[derive(Default)]
pub(crate) struct World {
    pub(crate) denied: Vec<Permission>,
    pub(crate) session: Option<Session>,
    pub(crate) processes: HashMap<u32, Process>,
    pub(crate) items: HashMap<usize, Item>,
    /// Every message fails with this, at once or after its timeout.
    pub(crate) failure: Option<AxError>,
    pub(crate) is_stuck: bool,
    pub(crate) handler: Option<Handler>,
    pub(crate) performed: Vec<(usize, String)>,
    pub(crate) notices: Vec<(Node, String)>,
    pub(crate) hit: Option<usize>,
    pub(crate) windows: Vec<Listed>,
    pub(crate) captured: Option<Captured>,
    pub(crate) layout: Vec<(u16, char)>,
    pub(crate) posted: Vec<Event>,
    pub(crate) tapped: Vec<Tapped>,
    pub(crate) is_tap_off: bool,
    pub(crate) is_tap_broken: bool,
    pub(crate) is_input_secure: bool,
    /// Taps and observers that are held.
    pub(crate) sources: usize,
    last: usize,
}

#[derive(Clone)]
pub(crate) struct Fake(Arc<Mutex<World>>);

pub(crate) fn text(text: &str) -> Value {
    Value::Text(text.into())
}

pub(crate) fn rect(left: f64, top: f64, right: f64, bottom: f64) -> Rect {
    Rect { left, top, right, bottom }
}

pub(crate) fn window(id: u32, pid: u32, layer: i32, frame: Rect) -> Listed {
    Listed { id, pid, owner: format!("App {pid}"), frame, layer, alpha: 1.0, is_showing: true, is_shared: true }
}

pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(20), "it never came about that {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

impl Fake {
    pub(crate) fn new() -> Self {
        let fake = Self(Arc::new(Mutex::new(World { last: DESKTOP, ..World::default() })));
        fake.world().items.extend([(APP, Item { pid: PID, ..Item::default() }), (DESKTOP, Item::default())]);
        fake.put(APP, "AXRole", Ok(text("AXApplication")));
        fake.run(PID, "/Applications/Notes.app/Contents/MacOS/Notes");
        fake
    }

    pub(crate) fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    pub(crate) fn run(&self, pid: u32, program: impl Into<PathBuf>) {
        self.world().processes.insert(pid, Process { started: Duration::ZERO, program: Some(program.into()) });
    }

    /// A new handle each time, as the system gives.
    pub(crate) fn node(&self, key: usize) -> Node {
        Node(Arc::new(Handle(self.clone(), key)))
    }

    /// `kind` is a role, or a role and a subrole with a slash between.
    pub(crate) fn add(&self, parent: usize, kind: &str, attributes: &[(&str, Value)]) -> usize {
        let (mut world, mut item) = (self.world(), Item { pid: PID, ..Item::default() });
        let kinds = ["AXRole", "AXSubrole"].into_iter().zip(kind.split('/').map(text));
        let all = kinds.chain([("AXParent", Value::Node(self.node(parent)))]).chain(attributes.iter().cloned());
        item.attributes.extend(all.map(|(name, value)| (name.to_owned(), Ok(value))));
        world.last += 1;
        let key = world.last;
        world.items.insert(key, item);
        let children = world.items.get_mut(&parent).unwrap().attributes.entry("AXChildren".into());
        if let Ok(Value::Nodes(children)) = children.or_insert(Ok(Value::Nodes(Vec::new()))) {
            children.push(self.node(key));
        }
        key
    }

    pub(crate) fn edit<T>(&self, key: usize, edit: impl FnOnce(&mut Item) -> T) -> T {
        edit(self.world().items.get_mut(&key).unwrap())
    }

    pub(crate) fn put(&self, key: usize, name: &str, answer: Answer) {
        self.edit(key, |item| item.attributes.insert(name.into(), answer));
    }

    pub(crate) fn has(&self, key: usize, name: &str, value: Value) -> bool {
        self.edit(key, |item| item.attributes.get(name) == Some(&Ok(value)))
    }

    pub(crate) fn notify(&self, key: usize, name: &str) {
        self.world().notices.push((self.node(key), name.into()));
    }

    pub(crate) fn mac(&self) -> Mac {
        Mac::new(Arc::new(self.clone()), PathBuf::new())
    }

    pub(crate) async fn attach(&self) -> Attached {
        let feed = Arc::<Feed>::default();
        Attached { channels: self.mac().connect(PID, &Variables::new(), feed.clone()).await.unwrap(), feed }
    }
}

pub(crate) struct Attached {
    channels: Channels,
    pub(crate) feed: Arc<Feed>,
}

impl std::ops::Deref for Attached {
    type Target = Channels;

    fn deref(&self) -> &Channels {
        &self.channels
    }
}

impl Attached {
    pub(crate) async fn read(&self, id: Id) -> Reading {
        self.access.read(&[id], true).await.unwrap().remove(0)
    }

    pub(crate) async fn element(&self, id: Id) -> Element {
        match self.read(id).await {
            Reading::Element(element) => element,
            other => panic!("{other:?}"),
        }
    }

    /// The id at these places among the children, from the app down.
    pub(crate) async fn at(&self, places: &[usize]) -> Id {
        let mut id = ROOT;
        for place in places {
            id = self.element(id).await.children[*place];
        }
        id
    }
}

struct Handle(Fake, usize);

impl Handle {
    fn message<T>(
        &self,
        timeout: Duration,
        answer: impl FnOnce(&mut Item) -> Result<T, AxError>,
    ) -> Result<T, AxError> {
        if self.0.world().is_stuck {
            std::thread::sleep(timeout);
            return Err(AxError::CANNOT_COMPLETE);
        }
        let mut world = self.0.world();
        world.failure.map_or(Ok(()), Err)?;
        answer(world.items.get_mut(&self.1).ok_or(AxError::INVALID_ELEMENT)?)
    }
}

impl Object for Handle {
    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).downcast_ref::<Self>().is_some_and(|other| other.1 == self.1)
    }

    /// Different elements collide.
    fn hash_code(&self) -> usize {
        self.1 % 2
    }

    fn pid(&self) -> Option<u32> {
        self.0.world().items.get(&self.1).map(|item| item.pid)
    }

    fn attributes(&self, names: &[&str], timeout: Duration) -> Result<Vec<Answer>, AxError> {
        self.message(timeout, |item| {
            item.reads += 1;
            let unlisted = Err(item.unlisted.unwrap_or(AxError::ATTRIBUTE_UNSUPPORTED));
            Ok(names.iter().map(|name| item.attributes.get(*name).unwrap_or(&unlisted).clone()).collect())
        })
    }

    fn attribute_names(&self, timeout: Duration) -> Result<Vec<String>, AxError> {
        self.message(timeout, |item| Ok(item.attributes.keys().cloned().collect()))
    }

    fn is_settable(&self, name: &str, timeout: Duration) -> Result<bool, AxError> {
        self.message(timeout, |item| Ok(item.settable.contains(&name)))
    }

    fn set(&self, name: &str, value: &Value, timeout: Duration) -> Result<(), AxError> {
        self.message(timeout, |item| {
            item.settable.contains(&name).then_some(()).ok_or(AxError::ATTRIBUTE_UNSUPPORTED)?;
            item.attributes.insert(name.into(), Ok(value.clone()));
            Ok(())
        })
    }

    fn actions(&self, timeout: Duration) -> Result<Vec<String>, AxError> {
        self.message(timeout, |item| Ok(item.actions.iter().map(|it| (*it).to_owned()).collect()))
    }

    fn perform(&self, action: &str, timeout: Duration) -> Result<(), AxError> {
        self.message(timeout, |item| item.actions.contains(&action).then_some(()).ok_or(AxError::ACTION_UNSUPPORTED))?;
        let mut world = self.0.world();
        world.performed.push((self.1, action.into()));
        world.handler.take().map_or(Ok(()), |handler| handler(&mut world, timeout))
    }
}

struct Source(Fake);

impl Source {
    fn new(fake: &Fake) -> Box<Self> {
        fake.world().sources += 1;
        Box::new(Self(fake.clone()))
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        self.0.world().sources -= 1;
    }
}

impl Observer for Source {
    fn subscribe(&self, notification: &str, _: Duration) -> Result<(), AxError> {
        if notification == "AXLoadComplete" { Err(AxError::NOTIFICATION_UNSUPPORTED) } else { Ok(()) }
    }

    fn wait(&self, _: Duration) -> Vec<(Node, String)> {
        std::thread::sleep(Duration::from_millis(2));
        std::mem::take(&mut self.0.world().notices)
    }
}

impl Tap for Source {
    fn wait(&self, _: Duration) -> Vec<Tapped> {
        std::thread::sleep(Duration::from_millis(2));
        std::mem::take(&mut self.0.world().tapped)
    }

    fn is_enabled(&self) -> bool {
        !self.0.world().is_tap_off
    }

    fn enable(&self) {
        let mut world = self.0.world();
        world.is_tap_off = world.is_tap_broken;
    }
}

impl System for Fake {
    fn grant(&self, permission: Permission) -> Grant {
        if self.world().denied.contains(&permission) { Grant::Denied } else { Grant::Granted }
    }

    fn request(&self, _: Permission) {
        panic!("the driver must never prompt");
    }

    fn session(&self) -> Session {
        self.world().session.unwrap_or(Session::Active)
    }

    fn process(&self, pid: u32) -> Option<Process> {
        self.world().processes.get(&pid).cloned()
    }

    fn application(&self, _: u32) -> Node {
        self.node(APP)
    }

    fn system_wide(&self) -> Node {
        self.node(DESKTOP)
    }

    fn node_at(&self, _: f64, _: f64, _: Duration) -> Result<Node, AxError> {
        self.world().hit.map(|key| self.node(key)).ok_or(AxError::NO_VALUE)
    }

    fn observer(&self, _: u32) -> Result<Box<dyn Observer>, AxError> {
        Ok(Source::new(self))
    }

    fn windows(&self, only_showing: bool) -> Option<Vec<Listed>> {
        Some(self.world().windows.iter().filter(|it| it.is_showing || !only_showing).cloned().collect())
    }

    fn displays(&self) -> Vec<Display> {
        vec![Display { frame: rect(0.0, 0.0, 1000.0, 800.0), density: 2.0 }]
    }

    fn capture(&self, _: u32, _: u32, _: u32) -> Result<Captured, String> {
        let captured = self.world().captured.clone();
        captured.ok_or_else(|| {
            std::thread::sleep(Duration::from_secs(60));
            "too late".into()
        })
    }

    fn pointer(&self) -> Option<(f64, f64)> {
        Some((1.0, 2.0))
    }

    fn character(&self, code: u16) -> Option<char> {
        self.world().layout.iter().find(|(own, _)| *own == code).map(|(_, typed)| *typed)
    }

    fn post(&self, event: &Event, tag: i64) -> Result<(), String> {
        let mut world = self.world();
        world.posted.push(event.clone());
        world.tapped.push(Tapped::Input { tag, target: PID });
        Ok(())
    }

    fn tap(&self) -> Option<Box<dyn Tap>> {
        Some(Source::new(self))
    }

    fn is_input_secure(&self) -> bool {
        self.world().is_input_secure
    }
}
