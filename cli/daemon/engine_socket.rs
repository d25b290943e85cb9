//! Where GlassPane's engine socket is.

use std::io;
use std::sync::Arc;

use glassledger_engine::Home;

use super::glasspane::{self, Attachments};
use super::server::Daemon;
use super::socket::Socket;

pub(super) const VARIABLE: &str = "GLASSPANE_ENGINE_SOCK";

pub(super) struct EngineSocket(Socket);

impl EngineSocket {
    /// At the variable's path, or in the state folder if there is none or it is taken.
    pub(super) async fn bind(home: &Home) -> io::Result<Self> {
        match Socket::named_by(VARIABLE).await {
            Some(socket) => Ok(Self(socket)),
            None => Socket::at(home.path().join("engine.sock")).await.map(Self),
        }
    }

    pub(super) fn path(&self) -> String {
        self.0.path.display().to_string()
    }

    pub(super) async fn serve(&self, daemon: &Arc<Daemon>) {
        let attachments = Attachments::default();
        loop {
            tokio::spawn(glasspane::serve(self.0.accept().await, daemon.clone(), attachments.clone()));
        }
    }
}
