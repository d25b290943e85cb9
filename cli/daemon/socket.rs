//! A socket that other programs connect to, and that only this user may use.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};

use super::files;

/// Dropping it removes the socket.
pub(super) struct Socket {
    listener: UnixListener,
    pub(super) path: PathBuf,
    /// A path to it that is short enough to connect to, and the link that it may go through.
    pub(super) short: (PathBuf, Option<TempDir>),
    inode: u64,
}

impl Socket {
    /// At the path that a variable names, if it names one that can be used.
    pub(super) async fn named_by(variable: &str) -> Option<Self> {
        let path = std::env::var_os(variable).filter(|path| !path.as_encoded_bytes().trim_ascii().is_empty())?;
        let socket = Self::at(path.clone().into()).await;
        socket.inspect_err(|error| eprintln!("{variable} names {}, which cannot be used: {error}", path.display())).ok()
    }

    /// Only a socket that nobody listens on is ever replaced.
    pub(super) async fn at(path: PathBuf) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(path.with_file_name(""))?;
        let short = files::reachable(&path)?;
        if path.symlink_metadata().is_ok_and(|facts| facts.file_type().is_socket())
            && UnixStream::connect(&short.0).await.is_err_and(|error| error.kind() == ErrorKind::ConnectionRefused)
        {
            fs::remove_file(&path)?;
        }
        let listener = UnixListener::bind(&short.0)?;
        fs::set_permissions(&path, Permissions::from_mode(0o600))?;
        Ok(Self { listener, inode: path.metadata()?.ino(), path, short })
    }

    pub(super) async fn accept(&self) -> UnixStream {
        let owner = nix::unistd::getuid().as_raw();
        loop {
            match self.listener.accept().await {
                // The folder may be open to others, and the socket was too until its mode was set.
                Ok((stream, _)) if stream.peer_cred().is_ok_and(|peer| peer.uid() == owner) => return stream,
                Ok(_) => {}
                Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
            }
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if self.path.symlink_metadata().is_ok_and(|facts| facts.ino() == self.inode) {
            let _ = fs::remove_file(&self.path);
        }
    }
}
