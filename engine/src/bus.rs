//! The engine: takes each command through its session's queue to the operation that carries it out.

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use glassledger_chromium::Browsers;
use glassledger_schemas::command::{Attach, BeginLogin, Erasable, Goto, SessionOp, Upkeep};
use glassledger_schemas::event::{Actor, What};
use glassledger_schemas::reply::{Erased, SessionInfo, Sessions as SessionList};
use glassledger_schemas::{Bus, Code, Command, Error, Reply, Request};

use crate::home::Home;
use crate::operation::{self, Context, arguments};
use crate::record::archive::Archive;
use crate::record::{Journal, OpenError, Scope, blob_address, project_of};
use crate::session::{Sessions, Turn};

/// How often retention is applied.
const TENDING: Duration = Duration::from_secs(60 * 60);

/// Owns one state folder's ledger, browsers and sessions.
#[derive(Clone)]
pub struct Engine {
    home: Home,
    journal: Arc<Journal>,
    browsers: Arc<Browsers>,
    sessions: Sessions,
    credentials: Arc<OnceLock<Vec<String>>>,
}

impl Engine {
    /// Takes the state folder's lock and opens its ledger. Blocks.
    pub fn open(home: &Home) -> Result<Self, OpenError> {
        let journal = Arc::new(Journal::open(home)?);
        let owner = blob_address(home.path().as_os_str().as_encoded_bytes())[..8].to_owned();
        // A client may still hold refs from the last daemon, so documents are not counted from where it began.
        let browsers = Arc::new(Browsers::new(owner, journal.size() * 16));
        Ok(Self { home: home.clone(), journal, browsers, sessions: Sessions::default(), credentials: Arc::default() })
    }

    /// Runs one command. Once it has begun it runs to its end and is recorded, even if the caller stops waiting.
    pub async fn execute(&self, request: Request) -> Result<Reply, Error> {
        let Request { actor, session, command } = request;
        let name = match &command {
            Command::Session(asked) if asked.op == SessionOp::List => {
                return Ok(Reply::Sessions(SessionList { sessions: self.sessions.list() }));
            }
            Command::Note(_) | Command::Countersign(_) => return self.journal.remark(command, actor).await,
            Command::Upkeep(asked) => return self.upkeep(asked, actor).await,
            Command::Session(asked) => asked.name.clone().unwrap_or(session),
            _ => session,
        };
        arguments::name("session", &name)?;
        let turn = self.sessions.turn(&name).await;
        let address = match &command {
            Command::Attach(Attach { url: Some(url), .. })
            | Command::BeginLogin(BeginLogin { url, .. })
            | Command::Goto(Goto { url }) => url,
            _ => "",
        };
        let mut context = self.context(&turn, actor, command.dimension());
        // A page that fails to load is still what its refusal is about.
        context.project = project_of(address).or(context.project);
        context.concealed =
            self.credentials.get().into_iter().flatten().filter(|it| address.contains(*it)).cloned().collect();
        let done = tokio::spawn(run(context, turn, command)).await;
        done.unwrap_or_else(|error| Err(Error::new(Code::Internal, format!("the command was cut short: {error}"))))
    }

    /// Closes a session whose client has gone.
    pub async fn end_session(&self, name: &str, actor: Actor) {
        let _ = self.close(name, actor, "its client disconnected").await;
    }

    /// Applies the retention that is in force now and every hour, and tells `report` of each failure.
    pub async fn tend(&self, report: impl Fn(Error)) -> Infallible {
        loop {
            self.journal.tend().await.unwrap_or_else(&report);
            tokio::time::sleep(TENDING).await;
        }
    }

    pub fn sessions(&self) -> Vec<SessionInfo> {
        self.sessions.list()
    }

    pub fn archive(&self) -> Archive {
        self.journal.archive()
    }

    /// Masks the daemon's own credentials in any session that is sent to an address with one. Whoever may read the
    /// ledger could otherwise take the owner's link from it.
    pub fn conceal(&self, credentials: Vec<String>) {
        self.credentials.get_or_init(|| credentials);
    }

    /// Ends the browsers, removes their profiles and releases the state folder.
    pub async fn shutdown(&self) {
        self.browsers.shutdown().await;
        for open in self.sessions.list() {
            // Commands under way fail quickly without their browser, and record that they did.
            let _ = self.close(&open.name, Actor::daemon(), "the daemon stopped").await;
        }
        self.browsers.shutdown().await;
        let journal = self.journal.clone();
        let _ = tokio::task::spawn_blocking(move || journal.close()).await;
    }

    async fn close(&self, name: &str, actor: Actor, reason: &str) -> Result<(), Error> {
        let mut turn = self.sessions.turn(name).await;
        operation::attach::close(&self.context(&turn, actor, None), &mut turn, reason).await.map(drop)
    }

    /// A command under way, or a page that shows a text, would record it again. Both end before it is erased.
    async fn upkeep(&self, asked: &Upkeep, actor: Actor) -> Result<Reply, Error> {
        let Upkeep::Erase { target: target @ Erasable::Text(_), reason, dry_run } = asked else {
            return self.journal.upkeep(asked.clone(), actor).await;
        };
        if !dry_run {
            self.sessions.drain().await;
        }
        let rehearsal = Upkeep::Erase { target: target.clone(), reason: reason.clone(), dry_run: true };
        let Reply::Erased(mut erased) = self.journal.upkeep(rehearsal, actor.clone()).await? else {
            return Err(Error::new(Code::Internal, "an erasure gave another kind of reply"));
        };
        let open = self.sessions.list();
        erased.sessions.retain(|name| open.iter().any(|session| session.name == *name));
        if *dry_run {
            return Ok(Reply::Erased(erased));
        }
        for name in &erased.sessions {
            self.close(name, actor.clone(), "its page showed something that was to be erased").await?;
        }
        Ok(match self.journal.upkeep(asked.clone(), actor).await? {
            Reply::Erased(done) => Reply::Erased(Erased { sessions: erased.sessions, ..done }),
            other => other,
        })
    }

    fn context(&self, turn: &Turn, actor: Actor, dimension: Option<&str>) -> Context {
        Context {
            home: self.home.clone(),
            journal: self.journal.clone(),
            browsers: self.browsers.clone(),
            session: turn.name.clone(),
            project: turn.project(),
            actor,
            dimension: dimension.map(str::to_owned),
            concealed: Vec::new(),
            open_intent: Arc::default(),
        }
    }
}

impl Bus for Engine {
    async fn execute(&self, request: Request) -> Result<Reply, Error> {
        Self::execute(self, request).await
    }
}

async fn run(mut context: Context, mut turn: Turn, command: Command) -> Result<Reply, Error> {
    let labelled = arguments::dimension(context.dimension.as_deref()).inspect_err(|_| context.dimension = None);
    let (context, turn) = (&context, &mut turn);
    labelled?;
    turn.session.iter().for_each(|session| context.conceal(&session.secrets));
    let done = match &command {
        Command::Attach(asked) => operation::attach::attach(context, turn, asked).await,
        Command::Goto(asked) => operation::attach::goto(context, turn, asked).await,
        Command::Session(asked) => operation::attach::manage(context, turn, asked).await,
        Command::Observe(asked) => operation::observe::observe(context, turn, asked).await,
        Command::CaptureView(asked) => operation::observe::capture(context, turn, asked).await,
        Command::Act(asked) => operation::act::act(context, turn, asked).await,
        Command::AssertElement(asked) => operation::assert::assert(context, turn, asked).await,
        Command::Dialog(asked) => operation::dialog::answer(context, turn, asked).await,
        Command::Wait(asked) => operation::wait::wait(context, turn, asked).await,
        Command::ProbeStatus(_) => operation::wait::probes(context, turn).await,
        Command::BeginLogin(asked) => operation::attach::begin_login(context, turn, asked).await,
        Command::Vault(asked) => operation::vault::manage(context, turn, asked).await,
        _ => return context.journal.answer(command, &Scope { session: context.session.clone() }).await,
    };
    let Err(mut error) = done else { return done };
    let secrets = turn.session.as_ref().map(|session| session.secrets.clone()).unwrap_or_default();
    context.conceal(&secrets);
    error.message = secrets.mask(&error.message);
    if error.code != Code::Ledger {
        let operation_id = context.open_intent.get().cloned();
        context
            .record(What::Refusal { command: command.name().to_owned(), error: error.clone(), operation_id })
            .await?;
    }
    Err(error)
}
