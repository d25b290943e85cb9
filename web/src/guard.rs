//! Who may come in. The pages under test run on loopback too, so being local proves nothing.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use glassledger_schemas::{Code, Error};

use crate::Access;

pub(crate) async fn admit(State(access): State<Access>, request: Request, next: Next) -> Response {
    let mut response = match check(&access, &request) {
        Ok(()) => next.run(request).await,
        Err((status, message)) => {
            let remedy = "Call http://127.0.0.1:PORT with `Authorization: Bearer TOKEN`; daemon.json holds both.";
            (status, Json(Error::new(Code::BadRequest, message).with_remedy(remedy))).into_response()
        }
    };
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

fn check(access: &Access, request: &Request) -> Result<(), (StatusCode, &'static str)> {
    let header = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let is_ours = |host: &str| {
        ["127.0.0.1", "localhost"].iter().any(|name| host.eq_ignore_ascii_case(&format!("{name}:{}", access.port)))
    };
    // A foreign name that resolves to loopback would make its pages same-origin with this door.
    if !header(header::HOST).is_some_and(is_ours) {
        return Err((StatusCode::FORBIDDEN, "the Host header names another server"));
    }
    if header(header::ORIGIN).is_some_and(|origin| !origin.strip_prefix("http://").is_some_and(is_ours)) {
        return Err((StatusCode::FORBIDDEN, "the request comes from another origin"));
    }
    // BLAKE3 hashes compare in constant time.
    let is_token = |token: &str| blake3::hash(token.as_bytes()) == blake3::hash(access.token.as_bytes());
    match header(header::AUTHORIZATION).and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") && is_token(token) => Ok(()),
        _ => Err((StatusCode::UNAUTHORIZED, "the bearer token is missing or wrong")),
    }
}
