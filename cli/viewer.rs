//! The background process that serves a ledger from a file. It has no state folder and no key.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::sync::Arc;

use glassledger_engine::archive::Archive;
use glassledger_schemas::{Code, Error};
use glassledger_web::{App, Door, Role, Settings};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use crate::block_on;
use crate::daemon::{IDLE, tell_starter};
use crate::dashboard::Address;

/// Returns once the viewer is serving.
pub(crate) fn start(file: &Path) -> Result<Address, Error> {
    let mut viewer = Command::new(std::env::current_exe().map_err(failed)?);
    viewer
        .args(["dashboard", "--serve"])
        .arg([std::ffi::OsStr::new("--open="), file.as_os_str()].into_iter().collect::<std::ffi::OsString>());
    let mut viewer =
        viewer.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(failed)?;
    let line = viewer.stdout.take().and_then(|output| BufReader::new(output).lines().next()?.ok()).unwrap_or_default();
    serde_json::from_str(&line).map_err(|_| failed("it ended without giving a reason"))?
}

pub(crate) fn serve(file: &Path) -> ExitCode {
    let served = block_on(async {
        let mut terminate = signal(SignalKind::terminate()).map_err(failed)?;
        let (archive, activity) = (Archive::open(file)?, Arc::new(Notify::new()));
        let door = Door::bind(None, Settings::default()).await.map_err(failed)?;
        // Until now, an interrupt at the terminal was meant for this process too.
        let _ = rustix::process::setsid();
        tell_starter(&Ok::<_, Error>(Address {
            url: door.access().link(Role::Auditor),
            pid: Some(std::process::id()),
        }));
        let unwanted = async { while tokio::time::timeout(IDLE, activity.notified()).await.is_ok() {} };
        tokio::select! {
            _ = door.serve(App::viewer(archive.clone(), activity.clone()), axum::Router::new()) => {}
            () = unwanted => {}
            _ = terminate.recv() => {}
        }
        archive.foreign().inspect(|file| file.discard());
        Ok(())
    });
    served.map_or_else(
        |error| {
            tell_starter(&Err::<Address, _>(error));
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}

fn failed(reason: impl std::fmt::Display) -> Error {
    Error::new(Code::Internal, format!("the viewer did not start: {reason}"))
}
