//! Finding a Mac's apps, and opening the channels to one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use async_trait::async_trait;
use glassledger_native::feed::Feed;
use glassledger_native::seam::{Channels, Desktop, Stage, Variables};
use glassledger_schemas::reply::AppRow;
use glassledger_schemas::{Code, Error};

use crate::bundle::{self, Bundle};
use crate::screen::AppScreen;
use crate::system::{Listed, Process, System};
use crate::tree::Tree;
use crate::{crash, grants, sample};

/// The layers from ordinary windows up to modal panels.
const WINDOW_LAYERS: std::ops::RangeInclusive<i32> = 0..=8;

/// The desktop of the user's login session. There is only that one, so a caller's variables choose nothing.
pub struct Mac {
    system: Arc<dyn System>,
    reports: PathBuf,
}

impl Mac {
    /// `reports` is the folder where the system writes its crash reports.
    pub fn new(system: Arc<dyn System>, reports: PathBuf) -> Self {
        Self { system, reports }
    }

    async fn on_desktop<T: Send + 'static>(
        &self,
        work: impl FnOnce(Arc<dyn System>) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let system = self.system.clone();
        let done = tokio::task::spawn_blocking(move || grants::require_desktop(&*system).and_then(|()| work(system)));
        done.await.map_err(|error| Error::new(Code::Internal, error.to_string()))?
    }
}

/// From the window server, since `NSWorkspace`'s list goes stale in a process without AppKit's main loop.
fn list(system: &dyn System) -> Result<Vec<AppRow>, Error> {
    let mut owners: BTreeMap<u32, Vec<Listed>> = BTreeMap::new();
    for window in system.windows(false).ok_or_else(grants::no_session)? {
        owners.entry(window.pid).or_default().push(window);
    }
    let app = |(pid, windows): (u32, Vec<Listed>)| {
        let process = system.process(pid)?;
        let shows = windows.iter().any(|it| it.is_showing && it.alpha > 0.0 && WINDOW_LAYERS.contains(&it.layer));
        (shows || process.program.as_deref().is_some_and(bundle::is_ordinary_app))
            .then(|| row(pid, &process, windows.first()))
    };
    Ok(owners.into_iter().filter_map(app).collect())
}

fn row(pid: u32, process: &Process, window: Option<&Listed>) -> AppRow {
    let program = process.program.as_deref();
    let owner = window.map(|window| window.owner.clone()).filter(|owner| !owner.is_empty());
    let file = program.and_then(|program| Some(program.file_name()?.to_string_lossy().into_owned()));
    let bundle_id = program.and_then(Bundle::around).and_then(|bundle| bundle.identifier());
    AppRow { pid, app_name: owner.or(file).unwrap_or_else(|| format!("process {pid}")), bundle_id }
}

fn open(system: Arc<dyn System>, pid: u32, feed: &Arc<Feed>) -> Result<Channels, Error> {
    let process = system.process(pid).ok_or_else(|| {
        Error::new(Code::AppNotFound, format!("this user has no process with the pid {pid}"))
            .with_remedy("Start the app, and attach by its bundle id.")
    })?;
    let windows = system.windows(false).ok_or_else(grants::no_session)?;
    let app = row(pid, &process, windows.iter().find(|window| window.pid == pid));
    let access = Arc::new(Tree::open(system.clone(), pid, &process, feed)?);
    Ok(Channels { app, access, screen: Arc::new(AppScreen::new(system, pid)) })
}

#[async_trait]
impl Desktop for Mac {
    async fn apps(&self, _: &Variables) -> Result<Vec<AppRow>, Error> {
        self.on_desktop(|system| list(&*system)).await
    }

    async fn connect(&self, pid: u32, _: &Variables, feed: Arc<Feed>) -> Result<Channels, Error> {
        self.on_desktop(move |system| open(system, pid, &feed)).await
    }

    async fn stage(&self, _: &Variables) -> Result<Box<dyn Stage>, Error> {
        Err(Error::new(Code::NoDesktop, "macOS has no private displays")
            .with_remedy("Launch the program without --headless, on the desktop of a user who is logged in."))
    }

    fn prepare(&self, program: PathBuf, _: &mut Variables) -> Result<PathBuf, Error> {
        if !program.is_dir() {
            return Ok(program);
        }
        Bundle::at(&program).and_then(|bundle| bundle.executable()).ok_or_else(|| {
            Error::new(Code::Launch, format!("{} is a folder, and no app with an executable", program.display()))
                .with_remedy("Build the app, and give the path of its .app folder or of the program itself.")
        })
    }

    async fn crash_report(&self, pid: u32, alive_at: SystemTime) -> Option<Vec<String>> {
        crash::await_report(&self.reports, pid, alive_at).await
    }

    async fn sample(&self, pid: u32) -> Option<Vec<String>> {
        sample::take(pid).await
    }
}
