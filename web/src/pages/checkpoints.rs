//! The saved states, and what came of each restore.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use glassledger_engine::archive::SavedState;

use super::{Frame, count, sentence, when};
use crate::app::App;

const LISTED: usize = 30;

#[derive(Template)]
#[template(path = "checkpoints.html")]
struct Checkpoints {
    frame: Frame,
    size: u64,
    states: Vec<SavedState>,
}

pub(super) async fn page(frame: Frame, State(app): State<App>) -> Response {
    let own = frame.clone();
    let page = app.read(move |archive| {
        Ok(Checkpoints { frame: own, size: archive.head()?.size, states: archive.checkpoints(LISTED)? })
    });
    frame.show(page.await)
}
