//! Glassledger's HTTP door. It listens on 127.0.0.1 alone, and every route is behind a bearer token.

mod guard;
mod offline;

use std::io;
use std::net::Ipv4Addr;

use axum::routing::get;
use axum::{Json, Router, middleware};
use glassledger_schemas::Command;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;

pub use self::offline::html as offline_verifier;

/// Where the door is and what opens it. Keeping this between runs keeps clients' settings valid.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Access {
    pub port: u16,
    pub token: String,
}

/// A bound port that is not yet served.
pub struct Door {
    listener: TcpListener,
    access: Access,
}

impl Door {
    /// Binds the remembered port, or else any free one. A new port gets a new token, because whoever took the old
    /// port may have been sent the old token.
    pub async fn bind(remembered: Option<Access>) -> io::Result<Self> {
        if let Some(access) = remembered.filter(|access| access.port != 0 && access.token.len() >= 32)
            && let Ok(listener) = TcpListener::bind((Ipv4Addr::LOCALHOST, access.port)).await
        {
            return Ok(Self { listener, access });
        }
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let mut token = [0; 32];
        getrandom::fill(&mut token).map_err(|error| io::Error::other(error.to_string()))?;
        let access = Access { port: listener.local_addr()?.port(), token: hex::encode(token) };
        Ok(Self { listener, access })
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    /// Answers requests until the future is dropped.
    pub async fn serve(self) -> io::Result<()> {
        let routes = Router::new().route("/v1/hello", get(hello));
        axum::serve(self.listener, routes.layer(middleware::from_fn_with_state(self.access, guard::admit))).await
    }
}

#[derive(Serialize)]
struct Hello {
    engine: &'static str,
    version: &'static str,
    pid: u32,
    capabilities: Vec<&'static str>,
}

async fn hello() -> Json<Hello> {
    Json(Hello {
        engine: "glassledger",
        version: env!("CARGO_PKG_VERSION"),
        pid: std::process::id(),
        capabilities: Command::catalogue().iter().map(|entry| entry.name).collect(),
    })
}
