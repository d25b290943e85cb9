//! Starting a daemon on demand.

use std::fs::TryLockError;
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use glassledger_engine::Home;
use glassledger_schemas::caller::SECRET_PREFIX;
use glassledger_schemas::{Code, Error};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::Command;

use super::engine_socket::VARIABLE;
use super::files;
use super::wire::Start;

/// How long another process may hold the store without serving it: a daemon that is stopping, or a `log` command.
const LOCKED_WAIT: Duration = Duration::from_secs(25);
const LOG_BYTES: u64 = 1 << 20;

/// Connects to the daemon of `home`, first starting `program` as that daemon if there is none.
pub(super) async fn connect(home: &Home, program: &Path) -> Result<UnixStream, Error> {
    if let Ok(stream) = files::connect(home).await {
        return Ok(stream);
    }
    home.create()?;
    // The store's lock elects the daemon. This one only spares a crowd of clients from each starting a loser.
    let turn = files::open_for_append(home, files::START_LOCK)?;
    while matches!(turn.try_lock(), Err(TryLockError::WouldBlock)) {
        tokio::time::sleep(Duration::from_millis(10)).await;
        if let Ok(stream) = files::connect(home).await {
            return Ok(stream);
        }
    }
    let began = Instant::now();
    loop {
        if let Ok(stream) = files::connect(home).await {
            return Ok(stream);
        }
        match spawn(home, program).await? {
            Start::Ready => return files::connect(home).await.map_err(|error| not_started(home, error)),
            Start::Failed(error) => return Err(error),
            Start::Locked if began.elapsed() < LOCKED_WAIT => tokio::time::sleep(Duration::from_millis(100)).await,
            Start::Locked => {
                let message = format!("another process holds the ledger in {}", home.path().display());
                return Err(Error::new(Code::Ledger, message)
                    .with_remedy("Wait for any `glassledger log` command to end, then call again."));
            }
        }
    }
}

async fn spawn(home: &Home, program: &Path) -> Result<Start, Error> {
    let log = files::open_for_append(home, Home::DAEMON_LOG)?;
    if log.metadata().is_ok_and(|log| log.len() > LOG_BYTES) {
        let _ = log.set_len(0);
    }
    let mut command = Command::new(program);
    command.args(["daemon", "run"]).env("GLASSLEDGER_HOME", home.path()).current_dir("/");
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log);
    // Left alone, glibc keeps a freed screenshot's megabytes in the arena of each thread that ever decoded one.
    command.env("MALLOC_MMAP_THRESHOLD_", "1048576").env("MALLOC_ARENA_MAX", "2");
    // A relative path would mean something else in the daemon's working folder.
    if let Some(browser) = std::env::var_os("GLASSLEDGER_CHROMIUM")
        && browser.as_encoded_bytes().contains(&b'/')
        && let Ok(browser) = std::path::absolute(browser)
    {
        command.env("GLASSLEDGER_CHROMIUM", browser);
    }
    if let Some(Ok(socket)) = std::env::var_os(VARIABLE)
        .filter(|path| !path.as_encoded_bytes().trim_ascii().is_empty())
        .map(std::path::absolute)
    {
        command.env(VARIABLE, socket);
    }
    // Each caller sends its own with the command that needs them, and the browser must not inherit any.
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(SECRET_PREFIX.as_bytes()))
    {
        command.env_remove(name);
    }
    let mut child = command.spawn().map_err(|error| not_started(home, error))?;
    let output = child.stdout.take();
    // A client may outlive the daemon, which must not stay behind as a zombie.
    tokio::spawn(async move { child.wait().await });
    let mut line = String::new();
    if let Some(output) = output {
        BufReader::new(output).read_line(&mut line).await.map_err(|error| not_started(home, error))?;
    }
    serde_json::from_str(&line).map_err(|_| not_started(home, "it exited without giving a reason"))
}

fn not_started(home: &Home, reason: impl std::fmt::Display) -> Error {
    Error::new(Code::EngineUnreachable, format!("the daemon did not start: {reason}"))
        .with_remedy(format!("Read {}, then call again.", home.path().join(Home::DAEMON_LOG).display()))
}
