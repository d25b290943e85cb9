//! The page on which the browser verifies. The server gives it bytes, and no verdict.

use std::sync::LazyLock;

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use glassledger_engine::Filter;
use glassledger_engine::archive::Listed;
use sha2::{Digest, Sha256};

use super::{Frame, Rows};
use crate::app::App;
use crate::offline;

const SIGNATURES: usize = 10;

static VERIFIER_HASH: LazyLock<String> = LazyLock::new(|| hex::encode(Sha256::digest(offline::html())));

#[derive(Template)]
#[template(path = "integrity.html")]
struct Integrity {
    frame: Frame,
    /// As the server claims it. It only scales the progress bar.
    size: u64,
    countersignatures: Vec<Listed>,
    verifier_hash: &'static str,
}

/// A ledger that the server cannot read is when this page matters most, so it never fails.
pub(super) async fn page(frame: Frame, State(app): State<App>) -> Response {
    let mut filter = Filter::default();
    filter.kind = Some("countersign".into());
    let found = app.read(move |archive| archive.preceding(&filter, None, SIGNATURES)).await.unwrap_or_default();
    frame.show(Ok(Integrity {
        frame: frame.clone(),
        size: found.size,
        countersignatures: found.events,
        verifier_hash: &VERIFIER_HASH,
    }))
}
