//! One attached app: its channels, its mirror, and what is known of it at rest.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant, SystemTime};

use glassledger_schemas::limits::NAME_UNITS;
use glassledger_schemas::measure::PageError;
use glassledger_schemas::reply::AppRow;
use glassledger_schemas::{Code, Error};
use glassledger_surface::diff::diff;
use glassledger_surface::driver::{Fault, app_address};
use glassledger_surface::geometry::Rect;
use glassledger_surface::secrets::Secrets;
use glassledger_surface::text::cut;
use glassledger_surface::tree::Tree;

use crate::action::Action;
use crate::aftermath::Aftermath;
use crate::aim::Plan;
use crate::feed::Feed;
use crate::mirror::Mirror;
use crate::motion::Motion;
use crate::outline::Outline;
use crate::probe::Hub;
use crate::process::{Process, Run, is_running};
use crate::seam::{Access, Channels, Desktop, Id, Screen};
use crate::unrest::Unrest;
use crate::view::{self, Rest, Shot};

/// For this long after a whole read, the app's notices are trusted to keep the mirror current.
const FRESH: Duration = Duration::from_millis(250);
/// How long a process that has dropped its connections gets to end.
const DYING: Duration = Duration::from_secs(1);
const QUOTED_LINES: usize = 20;

/// Records what followed the verdict on an operation. Its task ends once that is done.
pub type LateError = Arc<dyn Fn(String, PageError) -> tokio::task::JoinHandle<()> + Send + Sync>;

/// What an attachment takes from whoever makes it.
pub(crate) struct Origin {
    pub(crate) desktop: Arc<dyn Desktop>,
    pub(crate) hub: Arc<Hub>,
    pub(crate) feed: Arc<Feed>,
    pub(crate) secrets: Arc<Secrets>,
    pub(crate) serial: u64,
    pub(crate) process: Process,
    /// If we started it: this run, and a hash of its command line.
    pub(crate) run: Option<(Arc<Run>, String)>,
    pub(crate) served: Option<String>,
    pub(crate) is_unattended: bool,
    /// Counts the inputs of every session that has this app.
    pub(crate) inputs: Arc<AtomicU64>,
}

pub struct App {
    pub(crate) origin: Origin,
    pub(crate) row: AppRow,
    pub(crate) access: Arc<dyn Access>,
    pub(crate) screen: Arc<dyn Screen>,
    pub(crate) url: String,
    pub(crate) prefix: String,
    pub(crate) on_late_error: Option<LateError>,
    pub(crate) aftermath: Option<Aftermath>,
    pub(crate) mirror: Mirror,
    pub(crate) unrest: Unrest,
    pub(crate) rest: Rest,
    /// The app as the last action left it.
    pub(crate) left: Left,
    pub(crate) plan: Option<Plan>,
    pub(crate) action: Option<Action>,
    pub(crate) last_shot: Option<Shot>,
    alive_at: SystemTime,
}

pub(crate) struct Left {
    pub(crate) at: Instant,
    mirror: Mirror,
    pub(crate) written: Option<u64>,
    notices: HashMap<Id, Vec<Instant>>,
}

/// What is known of the end of a process.
pub(crate) struct Ending {
    pub(crate) how: String,
    pub(crate) stderr: Vec<String>,
    pub(crate) stack: Vec<String>,
}

impl App {
    pub(crate) fn new(origin: Origin, Channels { app, access, screen }: Channels) -> Self {
        Self {
            url: app_address(app.bundle_id.as_ref().unwrap_or(&app.app_name)),
            prefix: format!("n{:x}.", origin.serial),
            rest: Rest::begin(screen.clone(), None),
            left: Left { at: Instant::now(), mirror: Mirror::default(), written: None, notices: HashMap::new() },
            mirror: Mirror::default(),
            unrest: Unrest::default(),
            on_late_error: None,
            aftermath: None,
            plan: None,
            action: None,
            last_shot: None,
            alive_at: SystemTime::now(),
            origin,
            row: app,
            access,
            screen,
        }
    }

    pub fn report_late_errors(&mut self, to: LateError) {
        self.on_late_error = Some(to);
    }

    pub fn row(&self) -> &AppRow {
        &self.row
    }

    pub fn started(&self) -> SystemTime {
        self.origin.process.started
    }

    /// What cannot be measured of this app, and why.
    pub async fn unmeasured(&mut self) -> Vec<String> {
        let pixels = self.shoot().await.err().map(|why| format!("pixels: {why}"));
        let input = self.origin.feed.presses_since(Instant::now()).err().map(|why| format!("foreign input: {why}"));
        let devices = view::ask(&self.screen, |screen| screen.send(&[])).await.err();
        pixels.into_iter().chain(input).chain(devices.map(|why| format!("pointer and keys: {why}"))).collect()
    }

    pub(crate) fn outline<'a>(&'a self, mirror: &'a Mirror) -> Outline<'a> {
        Outline { mirror, secrets: &self.origin.secrets, prefix: &self.prefix }
    }

    pub(crate) fn tree(&self) -> Tree {
        self.outline(&self.mirror).tree(&self.url)
    }

    pub(crate) fn reference(&self, id: Id) -> String {
        format!("{}{id}", self.prefix)
    }

    pub(crate) fn id_of(&self, reference: &str) -> Option<Id> {
        reference.strip_prefix(&self.prefix)?.parse().ok()
    }

    pub(crate) fn describe(&self, id: Id) -> String {
        let title = self.outline(&self.mirror).facts(id).and_then(|facts| facts.title);
        let title = title.map(|title| format!(" \"{}\"", cut(&self.origin.secrets.mask(&title), 80)));
        format!("{}{} (ref {})", self.mirror.role(id), title.unwrap_or_default(), self.reference(id))
    }

    /// Takes in the app's notices, and says whether any was of something that is not known to keep changing.
    pub(crate) fn absorb(&mut self) -> bool {
        let mut is_news = false;
        for (id, times) in self.origin.feed.take_changes() {
            self.mirror.outdate(id);
            is_news |= !self.unrest.is_running(id);
            match &mut self.action {
                Some(action) => action.noticed.extend([id]),
                None => {
                    let known = self.left.notices.entry(id).or_default();
                    known.extend(times);
                    known.drain(..known.len().saturating_sub(16));
                }
            }
        }
        is_news
    }

    pub(crate) async fn walk(&mut self) -> Result<(), Fault> {
        self.absorb();
        self.mirror.walk(&*self.access).await?;
        self.alive_at = SystemTime::now();
        Ok(())
    }

    /// Brings the mirror up to date as cheaply as is safe.
    pub(crate) async fn catch_up(&mut self) -> Result<(), Fault> {
        if self.mirror.walked.is_none_or(|at| at.elapsed() > FRESH) {
            return self.walk().await;
        }
        self.access.ping().await?;
        self.absorb();
        self.mirror.refresh(&*self.access).await
    }

    /// During an action every shot is of the area of its first.
    pub(crate) async fn shoot(&mut self) -> Result<Shot, String> {
        let area = self.action.as_ref().and_then(|action| action.shot.as_ref().ok()).map(|shot| shot.area);
        let shot = view::shoot(&self.screen, area).await;
        self.last_shot = shot.clone().ok();
        shot
    }

    /// Each element's frame, and the part of it that the areas around it let show.
    pub(crate) async fn boxes(&self, ids: &[Id]) -> Result<Vec<Option<(Rect, Option<Rect>)>>, Fault> {
        let is_owner = |role: &str| role.starts_with("menu") || matches!(role, "combobox" | "dialog");
        let clips = |id: Id| {
            // A menu hangs from its owner in the tree, and is drawn in a window of its own.
            let inside = self.mirror.lineage(id).skip(1).take_while(|above| !is_owner(self.mirror.role(*above)));
            inside.filter(|above| self.mirror.elements.get(above).is_some_and(|it| it.clips))
        };
        let mut asked: Vec<_> = ids.iter().flat_map(|id| clips(*id).chain([*id])).collect();
        asked.sort_unstable();
        asked.dedup();
        let paths: Vec<_> = asked.iter().map(|id| self.mirror.path(*id)).collect();
        let frames: HashMap<_, _> = asked.into_iter().zip(self.access.frames(&paths).await?).collect();
        let frame = |id: Id| frames.get(&id).copied().flatten();
        let placed = |id: &Id| {
            let own = frame(*id)?;
            Some((own, clips(*id).filter_map(frame).try_fold(own, Rect::meet).filter(|it| it.area() > 0.0)))
        };
        Ok(ids.iter().map(placed).collect())
    }

    pub(crate) fn begin_rest(&mut self, steady: Option<(Motion, Rect)>) {
        self.origin.feed.take_changes().into_keys().for_each(|id| self.mirror.outdate(id));
        self.unrest.begin_rest();
        self.rest = Rest::begin(self.screen.clone(), steady);
        let written = self.origin.process.written();
        self.left = Left { at: Instant::now(), mirror: self.mirror.clone(), written, notices: HashMap::new() };
    }

    /// Learns what has changed since the last action. One notice with nothing to show for it is that action's echo.
    pub(crate) fn weigh_rest(&mut self) {
        let earlier = std::mem::replace(&mut self.left.mirror, self.mirror.clone());
        let mut notices = std::mem::take(&mut self.left.notices);
        notices.retain(|_, times| times.len() >= 2);
        for difference in diff(&self.outline(&earlier).tree(""), &self.tree()) {
            let Some(id) = self.id_of(&difference.node.reference) else { continue };
            for key in keys(&earlier, &self.mirror, id, difference.field.is_none()) {
                notices.entry(key).or_insert_with(|| vec![Instant::now()]);
            }
        }
        notices.iter().for_each(|(id, times)| self.unrest.note(*id, times));
    }

    pub(crate) fn quote(&self, lines: &[String]) -> Vec<String> {
        let last = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
        last.iter().map(|line| cut(&self.origin.secrets.mask_urls(line), NAME_UNITS / 2)).collect()
    }

    /// A broken channel is a death only if the process is gone, and a hang only if it is not.
    pub(crate) async fn diagnose(&self, fault: Fault) -> Fault {
        let patience = match fault {
            Fault::Died | Fault::Broken(_) => DYING,
            Fault::Hung => Duration::ZERO,
            Fault::Refused(_) | Fault::Dialog(_) => return fault,
        };
        let began = Instant::now();
        while is_running(self.row.pid) {
            if began.elapsed() >= patience {
                let cut_off = || Fault::Broken("the app runs on, and has left the accessibility interface".into());
                return if fault == Fault::Died { cut_off() } else { fault };
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Fault::Died
    }

    pub(crate) async fn ending(&self) -> Ending {
        let mut stack = self.origin.desktop.crash_report(self.row.pid, self.alive_at).await.unwrap_or_default();
        let reported = (!stack.is_empty()).then(|| format!("crashed: {}", stack.remove(0)));
        stack.truncate(QUOTED_LINES);
        let (how, stderr) = match &self.origin.run {
            Some((run, _)) => {
                let how = run.ending(DYING).await;
                let (before, since) = run.stderr(self.left.at);
                (how, self.quote(&[before, since].concat()))
            }
            None => (None, Vec::new()),
        };
        let unknown = || "ended; its signal and standard error are known only for a program that was launched".into();
        Ending { how: how.or(reported).unwrap_or_else(unknown), stderr, stack: self.quote(&stack) }
    }

    /// The fault as a refusal that speaks of this app, for when no action is there to be judged.
    pub(crate) async fn refusal(&self, fault: Fault) -> Fault {
        let again = match self.origin.run {
            Some(_) => "Start it again: gp_session with op `restart`, or `glassledger session restart`.",
            None => "Start the app again, and attach to it.",
        };
        let name = &self.row.app_name;
        Fault::Refused(match self.diagnose(fault).await {
            Fault::Died => {
                let Ending { how, stderr, .. } = self.ending().await;
                let last = stderr.last().map(|line| format!("; its last line on standard error: {line}"));
                Error::new(Code::TargetLost, format!("{name} {how}{}", last.unwrap_or_default())).with_remedy(again)
            }
            Fault::Hung => Error::new(Code::AxUnavailable, format!("{name} does not answer"))
                .with_remedy(format!("Wait and try again. If it stays frozen: {again}")),
            Fault::Broken(reason) => Error::new(Code::TargetLost, reason).with_remedy(again),
            other => other.into(),
        })
    }
}

/// What a change to `id` is known by: itself, and if it is new or gone, all up to what it came or went in.
pub(crate) fn keys(before: &Mirror, after: &Mirror, id: Id, is_structural: bool) -> Vec<Id> {
    let is_lasting = |id: &Id| before.elements.contains_key(id) && after.elements.contains_key(id);
    let mut keys = vec![id];
    while let Some(last) = keys.last().filter(|last| !is_lasting(last) || (is_structural && **last == id))
        && let Some(parent) = after.parents.get(last).or(before.parents.get(last)).filter(|it| !keys.contains(it))
    {
        keys.push(*parent);
    }
    keys
}
