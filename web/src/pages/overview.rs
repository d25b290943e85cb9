//! The first page: whether the record is intact, and what has been done lately.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use glassledger_engine::Engine;
use glassledger_engine::archive::{Finished, Span};
use glassledger_schemas::reply::{LedgerHead, SessionInfo};

use super::chart::Chart;
use super::{Frame, count, when};
use crate::app::App;
use crate::query::Parameters;

const LATEST: usize = 12;
const SPANS: [(Span, &str, &str); 3] =
    [(Span::Hour, "hour", "1 hour"), (Span::Day, "day", "24 hours"), (Span::Month, "month", "30 days")];

#[derive(Template)]
#[template(path = "overview.html")]
struct Overview {
    frame: Frame,
    head: LedgerHead,
    span: Span,
    chart: Chart,
    sessions: Vec<SessionInfo>,
    latest: Vec<Finished>,
}

pub(super) async fn page(frame: Frame, State(app): State<App>, given: Parameters) -> Response {
    let asked = SPANS.iter().find(|(_, name, _)| *name == given.get("span")).map(|(span, ..)| *span);
    let (own, sessions) = (frame.clone(), app.engine.iter().flat_map(Engine::sessions).collect());
    let page = app.read(move |archive| {
        let (span, buckets) = archive.tally(asked)?;
        let (head, chart) = (archive.head()?, Chart::of(span, &buckets));
        Ok(Overview { frame: own, head, span, chart, sessions, latest: archive.latest(None, LATEST)? })
    });
    frame.show(page.await)
}
