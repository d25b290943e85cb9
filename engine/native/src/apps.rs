//! Finding, launching and attaching to apps.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use glassledger_schemas::caller::{SECRET_PREFIX, UNATTENDED};
use glassledger_schemas::command::Launch;
use glassledger_schemas::reply::AppRow;
use glassledger_schemas::{Code, Error};
use glassledger_surface::secrets::Secrets;
use glassledger_surface::tree::digest;

use crate::app::{App, Origin};
use crate::feed::Feed;
use crate::lock;
use crate::probe::{self, Hub};
use crate::process::{Process, Run, find_program};
use crate::seam::{Desktop, Stage, Variables};

const STARTING_MS: u64 = 30_000;
/// How long an app that is running gets to show something, and one that has started to come to rest.
const SHOWING: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(60);

/// One daemon's way to native apps.
pub struct Apps {
    desktop: Arc<dyn Desktop>,
    hub: Arc<Hub>,
    serial: AtomicU64,
    launched: Mutex<Vec<Weak<Launched>>>,
    inputs: Mutex<HashMap<u32, Weak<AtomicU64>>>,
}

/// A program that a person has named, and its private display. Dropping it ends both.
pub struct Launched {
    asked: Launch,
    variables: Variables,
    run: Mutex<Option<Arc<Run>>>,
    stage: Option<Box<dyn Stage>>,
}

impl Launched {
    pub fn asked(&self) -> &Launch {
        &self.asked
    }

    /// What tells this command line from another.
    pub fn fingerprint(&self) -> String {
        blake3::hash(&serde_json::to_vec(&(&self.asked.command, &self.asked.folder)).unwrap_or_default()).to_string()
    }

    async fn stop(&self) {
        let run = lock(&self.run).take();
        if let Some(run) = run {
            run.group.end().await;
        }
    }

    /// Returns once the program and its display are gone.
    pub async fn close(&self) {
        self.stop().await;
        if let Some(stage) = &self.stage {
            stage.close().await;
        }
    }
}

impl Apps {
    /// Refs are numbered from `serial` on, so that none from an earlier daemon names an element again.
    pub fn new(desktop: Arc<dyn Desktop>, serial: u64) -> Self {
        let serial = (serial + 1).into();
        Self { desktop, hub: Arc::default(), serial, launched: Mutex::default(), inputs: Mutex::default() }
    }

    pub fn probes(&self) -> &Arc<Hub> {
        &self.hub
    }

    /// The apps on the caller's desktop and on the private displays, each with the variables that lead to it.
    async fn survey(&self, caller: &Variables) -> Result<Vec<(AppRow, Variables)>, Error> {
        let private: Vec<_> =
            lock(&self.launched).iter().filter_map(Weak::upgrade).filter(|it| it.stage.is_some()).collect();
        let (mut found, mut failure) = (Vec::<(AppRow, Variables)>::new(), None);
        for variables in [caller].into_iter().chain(private.iter().map(|launched| &launched.variables)) {
            match self.desktop.apps(variables).await {
                Ok(apps) => found.extend(apps.into_iter().map(|app| (app, variables.clone()))),
                Err(error) => drop(failure.get_or_insert(error)),
            }
        }
        found.sort_by_key(|(app, _)| app.pid);
        found.dedup_by_key(|(app, _)| app.pid);
        failure.filter(|_| found.is_empty()).map_or(Ok(found), Err)
    }

    pub async fn list(&self, caller: &Variables) -> Result<Vec<AppRow>, Error> {
        Ok(self.survey(caller).await?.into_iter().map(|(app, _)| app).collect())
    }

    /// The one app with this pid, or else with this id or name, and the variables that lead to it.
    pub async fn find(&self, pid: Option<u32>, name: &str, caller: &Variables) -> Result<(AppRow, Variables), Error> {
        if let Some(pid) = pid.filter(|pid| Process::of(*pid).is_none()) {
            return Err(Error::new(Code::AppNotFound, format!("no process has the pid {pid}")));
        }
        let all = self.survey(caller).await?;
        let listed = |apps: &[&(AppRow, _)]| {
            let names: Vec<_> =
                apps.iter().take(10).map(|(app, _)| format!("{} (pid {})", app.app_name, app.pid)).collect();
            names.join(", ")
        };
        let is_meant = |app: &AppRow| pid.map_or_else(|| answers_to(app, name), |pid| pid == app.pid);
        match all.iter().filter(|(app, _)| is_meant(app)).collect::<Vec<_>>()[..] {
            [only] => Ok(only.clone()),
            [] => {
                let wanted = pid.map_or_else(|| format!("is called \"{name}\""), |pid| format!("has the pid {pid}"));
                let message =
                    format!("no accessible app {wanted}; there are: [{}]", listed(&all.iter().collect::<Vec<_>>()));
                Err(Error::new(Code::AppNotFound, message).with_remedy(
                    "Use one of those. An app that runs with accessibility off is not listed: start it with `glassledger launch -- PROGRAM`.",
                ))
            }
            ref several => {
                Err(Error::new(Code::Ambiguous, format!("several apps are called \"{name}\": {}", listed(several)))
                    .with_remedy("Attach by `pid`."))
            }
        }
    }

    pub async fn attach(&self, pid: u32, variables: &Variables, secrets: Arc<Secrets>) -> Result<App, Error> {
        let mut app = self.connect(pid, variables, secrets, None).await?;
        let deadline = Instant::now() + SHOWING;
        while !shows_something(&mut app).await? {
            if Instant::now() >= deadline {
                return Err(empty(&app));
            }
            tokio::time::sleep(POLL).await;
        }
        app.begin_rest(None);
        Ok(app)
    }

    async fn connect(
        &self,
        pid: u32,
        variables: &Variables,
        secrets: Arc<Secrets>,
        run: Option<(Arc<Run>, String)>,
    ) -> Result<App, Error> {
        let process =
            Process::of(pid).ok_or_else(|| Error::new(Code::AppNotFound, format!("the process {pid} has ended")))?;
        let (feed, hashed) = (Arc::<Feed>::default(), process.clone());
        let served = tokio::task::spawn_blocking(move || hashed.code_hash());
        let channels = self.desktop.connect(pid, variables, feed.clone()).await?;
        let inputs = {
            let mut all = lock(&self.inputs);
            all.retain(|_, inputs| inputs.strong_count() > 0);
            let inputs = all.get(&pid).and_then(Weak::upgrade).unwrap_or_default();
            all.insert(pid, Arc::downgrade(&inputs));
            inputs
        };
        let origin = Origin {
            desktop: self.desktop.clone(),
            hub: self.hub.clone(),
            serial: self.serial.fetch_add(1, Ordering::Relaxed),
            served: served.await.ok().flatten(),
            is_unattended: variables.get(UNATTENDED).is_some_and(|value| value == "1"),
            feed,
            secrets,
            process,
            run,
            inputs,
        };
        Ok(App::new(origin, channels))
    }

    /// Makes ready for a program, and starts its display if it is to have one.
    pub async fn prepare(&self, asked: &Launch) -> Result<Arc<Launched>, Error> {
        let mut variables = asked.variables.clone();
        variables.retain(|name, _| !name.starts_with(SECRET_PREFIX));
        variables.extend(self.hub.socket().map(|socket| (probe::VARIABLE.to_owned(), socket)));
        program_of(asked)?;
        let stage = if asked.headless { Some(self.desktop.stage(&variables).await?) } else { None };
        match &stage {
            Some(stage) => stage.apply(&mut variables),
            None => drop(self.desktop.apps(&variables).await?),
        }
        let launched = Arc::new(Launched { asked: asked.clone(), variables, run: Mutex::default(), stage });
        let mut all = lock(&self.launched);
        all.retain(|launched| launched.strong_count() > 0);
        all.push(Arc::downgrade(&launched));
        Ok(launched)
    }

    /// Ends the program's last run, starts it, and returns once its tree can be read.
    pub async fn start(&self, launched: &Launched, secrets: Arc<Secrets>) -> Result<App, Error> {
        let (asked, mut variables) = (&launched.asked, launched.variables.clone());
        let program = self.desktop.prepare(program_of(asked)?, &mut variables)?;
        launched.stop().await;
        let run = Run::start(&program, &asked.command[1..], asked.folder.as_ref(), &variables)
            .map_err(|error| Error::new(Code::Launch, format!("{} cannot be started: {error}", program.display())))?;
        let run = lock(&launched.run).insert(Arc::new(run)).clone();
        let started = self.await_app(launched, &run, &secrets).await;
        if started.is_err() {
            launched.stop().await;
        }
        started.map_err(|mut error| {
            let lines = run.stderr(Instant::now()).0;
            let last =
                lines[lines.len().saturating_sub(3)..].iter().map(|line| format!("{:.300}", secrets.mask_urls(line)));
            let last = Some(last.collect::<Vec<_>>().join(" / ")).filter(|last| !last.is_empty());
            error.message.extend(last.map(|last| format!("; its standard error ends: {last}")));
            Error::new(error.code, error.message).with_remedy(error.remedy)
        })
    }

    async fn await_app(&self, launched: &Launched, run: &Arc<Run>, secrets: &Arc<Secrets>) -> Result<App, Error> {
        let (name, variables) = (&launched.asked.command[0], &launched.variables);
        let patience = Duration::from_millis(launched.asked.timeout_ms.unwrap_or(STARTING_MS));
        let (mut deadline, mut found) = (Instant::now() + patience, None::<App>);
        loop {
            // A script may start the app, and may even leave it running.
            match run.status() {
                Some(status) if !status.success() => deadline = Instant::now(),
                Some(_) => deadline = deadline.min(Instant::now() + SHOWING),
                None => {}
            }
            if found.is_none()
                && let Some(app) = self.desktop.apps(variables).await?.iter().find(|app| run.group.has(app.pid))
            {
                let own = Some((run.clone(), launched.fingerprint()));
                found = self.connect(app.pid, variables, secrets.clone(), own).await.ok();
            }
            if let Some(mut app) = found.take() {
                match shows_something(&mut app).await {
                    Ok(true) => return come_to_rest(app).await,
                    Ok(false) => found = Some(app),
                    Err(_) => {}
                }
            }
            if Instant::now() >= deadline {
                break;
            }
            tokio::time::sleep(POLL).await;
        }
        Err(match (run.ending(Duration::ZERO).await, found) {
            (Some(how), _) => Error::new(Code::Launch, format!("{name} {how} before it showed a window")),
            (None, Some(app)) => empty(&app),
            (None, None) => Error::new(Code::Launch, format!("{name} showed no accessible window in {patience:?}"))
                .with_remedy("Give it longer with --timeout-ms, and check that its toolkit supports accessibility."),
        })
    }
}

/// Whether `name` is the app's id, with or without `.desktop`, or its name, in any case.
pub fn answers_to(app: &AppRow, name: &str) -> bool {
    let id = name.strip_suffix(".desktop").unwrap_or(name);
    app.bundle_id.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(id) || own.eq_ignore_ascii_case(name))
        || app.app_name.eq_ignore_ascii_case(name)
        || Process::of(app.pid).is_some_and(|process| process.name == name)
}

fn program_of(asked: &Launch) -> Result<PathBuf, Error> {
    let name = asked.command.first().map_or("", String::as_str);
    find_program(name, Path::new(&asked.folder), &asked.variables).ok_or_else(|| {
        Error::new(Code::Launch, format!("there is no program \"{name}\""))
            .with_remedy("Give its path, as in ./app, or a name that is on PATH.")
    })
}

async fn shows_something(app: &mut App) -> Result<bool, Error> {
    if let Err(fault) = app.walk().await {
        return Err(app.refusal(fault).await.into());
    }
    Ok(app.tree().root.children.iter().any(|window| !window.children.is_empty()))
}

/// Waits for the first paint, and for two equal reads, so that starting up is not taken for restlessness.
async fn come_to_rest(mut app: App) -> Result<App, Error> {
    let (began, mut earlier) = (Instant::now(), None);
    loop {
        tokio::time::sleep(2 * POLL).await;
        shows_something(&mut app).await?;
        let shape = (app.tree().count(), app.shoot().await.ok().map(|shot| shot.windows));
        let now = Some((shape.clone(), digest(&app.tree().root.children)));
        let is_alike = earlier.as_ref().is_some_and(|(other, _)| *other == shape) && began.elapsed() >= SHOWING / 4;
        if std::mem::replace(&mut earlier, now) == earlier || is_alike || began.elapsed() >= SHOWING {
            app.begin_rest(None);
            return Ok(app);
        }
    }
}

fn empty(app: &App) -> Error {
    Error::new(Code::AxUnavailable, format!("{} exposes no window with anything in it", app.row.app_name)).with_remedy(
        "Open one of its windows. If one is open, turn the app's accessibility on; Electron needs --force-renderer-accessibility.",
    )
}
