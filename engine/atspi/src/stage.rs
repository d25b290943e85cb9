//! A private X server and session bus.

use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use glassledger_native::process::Group;
use glassledger_native::seam::{Stage, Variables};
use glassledger_schemas::{Code, Error};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use crate::{bus, x11};

const SCREEN: &str = "1920x1200x24";
const STARTING: Duration = Duration::from_secs(15);
/// What would lead a program back to the caller's own desktop.
const DROPPED: [&str; 8] = [
    "WAYLAND_DISPLAY",
    "WAYLAND_SOCKET",
    "AT_SPI_BUS_ADDRESS",
    "SESSION_MANAGER",
    "XDG_CURRENT_DESKTOP",
    "DESKTOP_SESSION",
    "XMODIFIERS",
    "QT_IM_MODULE",
];
const FIXED: [(&str, &str); 9] = [
    ("XDG_SESSION_TYPE", "x11"),
    ("GDK_BACKEND", "x11"),
    ("QT_QPA_PLATFORM", "xcb"),
    ("GSK_RENDERER", "cairo"),
    ("GSETTINGS_BACKEND", "memory"),
    ("GTK_IM_MODULE", "gtk-im-context-simple"),
    ("GTK_USE_PORTAL", "0"),
    ("GIO_USE_VFS", "local"),
    ("GVFS_DISABLE_FUSE", "1"),
];

pub(crate) struct Private {
    group: Group,
    folder: TempDir,
    own: Variables,
}

fn failed(what: &str, error: impl std::fmt::Display) -> Error {
    Error::new(Code::NoDesktop, format!("{what} could not be started for a private display: {error}"))
        .with_remedy("Install Xvfb, D-Bus and AT-SPI. On Debian: apt-get install xvfb dbus-x11 at-spi2-core.")
}

impl Private {
    pub(crate) async fn start(caller: &Variables) -> Result<Self, Error> {
        let unready = |error| failed("a folder", error);
        // Sockets go below it, so its path must be short.
        let mode = std::fs::Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new()
            .prefix("glassledger-display-")
            .permissions(mode)
            .tempdir_in("/tmp")
            .map_err(unready)?;
        let authority = folder.path().join("Xauthority");
        write_cookie(&authority).map_err(unready)?;
        let group = Group::new(Some(folder.path())).map_err(|error| failed("a shell", error))?;
        let mut own: Variables = FIXED.map(|(name, value)| (name.into(), value.into())).into();
        own.insert("XDG_RUNTIME_DIR".into(), folder.path().display().to_string());
        own.insert("XAUTHORITY".into(), authority.display().to_string());
        let mut stage = Self { group, folder, own };

        let authority = stage.own["XAUTHORITY"].clone();
        let server = [
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-dpi",
            "96",
            "-auth",
            &authority,
            "-screen",
            "0",
            SCREEN,
        ];
        let number = stage.first_line("Xvfb", &server, caller).await?;
        stage.own.insert("DISPLAY".into(), format!(":{number}"));
        let listen = format!("--address=unix:path={}/bus", stage.own["XDG_RUNTIME_DIR"]);
        let address =
            stage.first_line("dbus-daemon", &["--session", "--nofork", "--print-address", &listen], caller).await?;
        stage.own.insert("DBUS_SESSION_BUS_ADDRESS".into(), address);
        // An app that starts before the accessibility bus and its registry may never join them.
        let started = async { bus::apps(&bus::connect(&stage.own).await?).await }.await;
        started.map_err(|error| failed("the accessibility bus", error.message))?;
        Ok(stage)
    }

    /// Starts a server that prints one line when it is ready.
    async fn first_line(&self, program: &str, arguments: &[&str], caller: &Variables) -> Result<String, Error> {
        let (mut command, mut variables) = (Command::new(program), caller.clone());
        self.apply(&mut variables);
        command
            .args(arguments)
            .env_clear()
            .envs(variables)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = self.group.spawn(&mut command).map_err(|error| failed(program, error))?;
        let mut output = BufReader::new(child.stdout.take().ok_or_else(|| failed(program, "it has no output"))?);
        let mut line = String::new();
        let _ = tokio::time::timeout(STARTING, output.read_line(&mut line)).await;
        tokio::spawn(async move {
            // The services that the bus starts write here too, and a closed pipe would end them.
            let mut sink = tokio::io::sink();
            let _ = tokio::join!(tokio::io::copy(&mut output, &mut sink), child.wait());
        });
        Some(line.trim().to_owned())
            .filter(|line| !line.is_empty())
            .ok_or_else(|| failed(program, "it ended or did not get ready"))
    }
}

/// Without one, any user of the machine could watch and drive the display.
fn write_cookie(path: &Path) -> io::Result<()> {
    let mut cookie = [0; 16];
    getrandom::fill(&mut cookie).map_err(io::Error::other)?;
    std::fs::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path)?
        .write_all(&x11::authority_for_any(&cookie))
}

#[async_trait]
impl Stage for Private {
    fn apply(&self, variables: &mut Variables) {
        variables.retain(|name, _| !DROPPED.contains(&name.as_str()));
        variables.extend(self.own.clone());
    }

    async fn close(&self) {
        self.group.end().await;
        let _ = std::fs::remove_dir_all(self.folder.path());
    }
}
