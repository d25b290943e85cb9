//! `login` and `secret`: a person stores what an agent may use and never see.

use std::io::BufRead;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use glassledger_engine::Home;
use glassledger_schemas::command::{self, BeginLogin, Condition, SessionOp, Stored, Vault, Wait};
use glassledger_schemas::limits::CONDITION_MS;
use glassledger_schemas::{Bus, Code, Command, Error, Reply, Request};

use crate::daemon::Client;
use crate::{actor, block_on, render, terminal};

const DISPLAY_VARIABLES: [&str; 4] = ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"];
/// How many of the longest waits a person gets to sign in.
const WAITS: usize = 5;

#[derive(Args)]
pub(crate) struct Login {
    /// The page to sign in at
    #[arg(required_unless_present_any = ["list", "remove"])]
    url: Option<String>,
    /// The name that `attach --login` and gp_attach will use
    #[arg(long, default_value = "default")]
    name: String,
    /// Save when the URL matches this path, text or glob, instead of when Enter is pressed
    #[arg(long, value_name = "URL")]
    until: Option<String>,
    /// List the saved logins
    #[arg(long, conflicts_with_all = ["url", "remove"])]
    list: bool,
    /// Delete a saved login
    #[arg(long, value_name = "NAME", conflicts_with = "url")]
    remove: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum SecretCommand {
    /// Store a secret, read from the terminal without echo, or from standard input
    Set {
        name: String,
        /// Type it only into fields of this origin, such as https://app.example
        #[arg(long)]
        origin: Option<String>,
    },
    /// List the names of the stored secrets
    List,
    /// Delete a stored secret
    Remove { name: String },
}

pub(crate) fn login(Login { url, name, until, remove, .. }: Login, json: bool) -> Result<ExitCode, Error> {
    let Some(url) = url else {
        let kind = Stored::Login;
        return store(remove.map_or(Vault::List { kind }, |name| Vault::Remove { kind, name }), json);
    };
    let session = format!("login-{name}");
    // The daemon closes the window when this connection ends, however it ends.
    let client = Client::new(Home::locate()?).owning(session.clone(), actor("cli"));
    let send = async |command| client.execute(Request::new(actor("cli"), session.clone(), command)).await;
    let saved = block_on(async {
        let display = DISPLAY_VARIABLES.iter().filter_map(|name| Some(((*name).to_owned(), std::env::var(name).ok()?)));
        send(Command::BeginLogin(BeginLogin { url, display: display.collect() })).await?;
        match until {
            Some(url) => {
                eprintln!("Sign in, in the browser's window. The login is saved once the page is at {url}.");
                let condition = Condition { url: Some(url), ..Condition::default() };
                let wait = Command::Wait(Wait { condition, timeout_ms: Some(CONDITION_MS) });
                let mut waits = 0..WAITS;
                while !matches!(send(wait.clone()).await?, Reply::Waited(waited) if waited.matched) {
                    waits.next().ok_or_else(|| unsaved("the page never reached that URL"))?;
                }
                // An app often changes its URL first and stores its token after.
                send(Command::Wait(Wait {
                    condition: Condition { timeout: Some(500), ..Condition::default() },
                    timeout_ms: None,
                }))
                .await?;
            }
            None => {
                eprintln!(
                    "Sign in, in the browser's window. Then press Enter here, and leave the window open until you have."
                );
                let read = tokio::task::spawn_blocking(|| std::io::stdin().lock().read_line(&mut String::new())).await;
                read.ok()
                    .and_then(Result::ok)
                    .filter(|bytes| *bytes > 0)
                    .ok_or_else(|| unsaved("standard input ended"))?;
            }
        }
        let saved = send(Command::Vault(Vault::SaveLogin { name })).await?;
        send(Command::Session(command::Session { op: SessionOp::Close, ..command::Session::default() })).await?;
        Ok(saved)
    })?;
    render::print(&saved, json)
}

fn unsaved(reason: &str) -> Error {
    Error::new(Code::BadParams, format!("{reason}, so nothing was saved"))
        .with_remedy("Run it at a terminal and press Enter once signed in, or give --until.")
}

pub(crate) fn secret(command: SecretCommand, json: bool) -> Result<ExitCode, Error> {
    let kind = Stored::Secret;
    let asked = match command {
        SecretCommand::Set { name, origin } => {
            Vault::SetSecret { value: terminal::read_secret(&format!("Value of {name}: "))?, name, origin }
        }
        SecretCommand::List => Vault::List { kind },
        SecretCommand::Remove { name } => Vault::Remove { kind, name },
    };
    store(asked, json)
}

fn store(asked: Vault, json: bool) -> Result<ExitCode, Error> {
    let request = Request::new(actor("cli"), "vault", Command::Vault(asked));
    render::print(&block_on(Client::new(Home::locate()?).execute(request))?, json)
}
