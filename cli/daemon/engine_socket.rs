//! Where GlassPane's engine socket is, and who may use it.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use glassledger_engine::Home;
use tokio::net::{UnixListener, UnixStream};

use super::files;
use super::glasspane::{self, Attachments};
use super::server::Daemon;

pub(super) const VARIABLE: &str = "GLASSPANE_ENGINE_SOCK";

/// Dropping it removes the socket.
pub(super) struct EngineSocket {
    listener: UnixListener,
    path: PathBuf,
    inode: u64,
}

impl EngineSocket {
    /// At the variable's path, or in the state folder if there is none or it is taken.
    pub(super) async fn bind(home: &Home) -> io::Result<Self> {
        if let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.as_encoded_bytes().trim_ascii().is_empty()) {
            match Self::at(path.clone().into()).await {
                Ok(socket) => return Ok(socket),
                Err(error) => eprintln!("{VARIABLE} names {}, which cannot be used: {error}", path.display()),
            }
        }
        Self::at(home.path().join("engine.sock")).await
    }

    /// Only a socket that nobody listens on is ever replaced.
    async fn at(path: PathBuf) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path.with_file_name(""))?;
        let (short, _alias) = files::reachable(&path)?;
        if path.symlink_metadata().is_ok_and(|facts| facts.file_type().is_socket())
            && UnixStream::connect(&short).await.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
        {
            fs::remove_file(&path)?;
        }
        let listener = UnixListener::bind(short)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self { listener, inode: path.metadata()?.ino(), path })
    }

    pub(super) fn path(&self) -> String {
        self.path.display().to_string()
    }

    pub(super) async fn serve(&self, daemon: &Arc<Daemon>) {
        let (attachments, owner) = (Attachments::default(), nix::unistd::getuid().as_raw());
        loop {
            match self.listener.accept().await {
                // The folder may be open to others, and the socket was too until its mode was set.
                Ok((stream, _)) if stream.peer_cred().is_ok_and(|peer| peer.uid() == owner) => {
                    tokio::spawn(glasspane::serve(stream, daemon.clone(), attachments.clone()));
                }
                Ok(_) => {}
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

impl Drop for EngineSocket {
    fn drop(&mut self) {
        if self.path.symlink_metadata().is_ok_and(|facts| facts.ino() == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
