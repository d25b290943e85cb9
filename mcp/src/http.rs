//! MCP over streamable HTTP.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::request::Parts;
use glassledger_schemas::event::Actor;
use glassledger_schemas::{Bus, id, limits};
use rmcp::model::Extensions;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use crate::Server;

/// The session of the clients whose protocol has no connection that one could last for.
pub(crate) const SHARED_SESSION: &str = "mcp-http";
/// How long a client that has no stream open may be silent. An agent can think for a while between two calls.
const SILENCE: Duration = Duration::from_secs(30 * 60);

/// The route `/mcp`, which the caller must guard. `end` is told of each private session whose client has gone.
pub fn route<B: Bus + Clone>(bus: B, user: String, end: impl Fn(String, Actor) + Send + Sync + 'static) -> Router {
    let end = Arc::new(end);
    let server = move || Ok(Server::new(bus.clone(), id::new_private_session(), user.clone(), Some(end.clone())));
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(SILENCE);
    let config = StreamableHttpServerConfig::default().with_max_request_body_bytes(limits::REQUEST_BYTES + 4096);
    Router::new().route_service("/mcp", StreamableHttpService::new(server, Arc::new(sessions), config))
}

/// Whether a call came by itself, so that the server that answers it will not hear the next.
pub(crate) fn is_stateless(extensions: &Extensions) -> bool {
    extensions.get::<Parts>().is_some_and(|request| !request.headers.contains_key("mcp-session-id"))
}
