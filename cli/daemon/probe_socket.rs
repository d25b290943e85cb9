//! Where native apps' probes connect.

use std::io;

use glassledger_engine::{Engine, PROBE_VARIABLE};

use super::socket::Socket;

/// The state folder's socket, and another where the daemon's own `GLASSPANE_PROBE_SOCK` says.
pub(super) struct ProbeSockets(Socket, Option<Socket>);

impl ProbeSockets {
    pub(super) async fn bind(engine: &Engine) -> io::Result<Self> {
        let own = Socket::at(engine.home().path().join("probe.sock")).await?;
        engine.probes().listen_at(own.short.0.display().to_string());
        let is_same = std::env::var_os(PROBE_VARIABLE).is_some_and(|path| path == own.path);
        Ok(Self(own, if is_same { None } else { Socket::named_by(PROBE_VARIABLE).await }))
    }

    pub(super) async fn serve(&self, engine: &Engine) {
        let accept = async |socket: Option<&Socket>| {
            let Some(socket) = socket else { return };
            loop {
                tokio::spawn(engine.probes().serve(socket.accept().await));
            }
        };
        tokio::join!(accept(Some(&self.0)), accept(self.1.as_ref()));
    }
}
