//! Every event, and one event in full.

use askama::Template;
use axum::extract::{Path, State};
use axum::response::Response;
use glassledger_engine::archive::{Found, Listed, OUTCOMES};
use glassledger_schemas::{Code, Error};

use super::{Frame, count, when};
use crate::app::App;
use crate::query::Parameters;

const ROWS: usize = 50;
/// Attachments whose sessions and projects are offered as filters.
const SUGGESTED: usize = 30;

/// Rows of the table of events.
#[derive(Template)]
#[template(path = "rows.html")]
pub(crate) struct Rows<'a> {
    pub(crate) base: &'a str,
    pub(crate) events: &'a [Listed],
}

#[derive(Template)]
#[template(path = "timeline.html")]
struct Timeline {
    frame: Frame,
    given: Parameters,
    filters: String,
    /// An error concerns the filters, so it is shown beside them.
    found: Result<Found, Error>,
    is_newest: bool,
    kinds: Vec<String>,
    sessions: Vec<String>,
    projects: Vec<String>,
}

pub(super) async fn page(frame: Frame, State(app): State<App>, given: Parameters) -> Response {
    let own = frame.clone();
    let page = app.read(move |archive| {
        let asked = given.filter().and_then(|filter| Ok((filter, given.number("cursor")?)));
        let found = match asked {
            Ok((filter, cursor)) => Ok(archive.preceding(&filter, cursor, ROWS)?),
            Err(error) => Err(error),
        };
        let attached = archive.attachments(SUGGESTED)?;
        let distinct = |mut names: Vec<String>| {
            names.sort();
            names.dedup();
            names
        };
        let chosen = Some(given.get("kind").to_owned()).filter(|kind| !kind.is_empty());
        Ok(Timeline {
            frame: own,
            filters: given.filters(),
            is_newest: given.get("cursor").is_empty(),
            found,
            kinds: distinct(archive.kinds()?.into_iter().chain(chosen).collect()),
            sessions: distinct(attached.iter().map(|event| event.session.clone()).collect()),
            projects: distinct(attached.into_iter().filter_map(|event| event.project).collect()),
            given,
        })
    });
    match page.await {
        Ok(page) if page.found.is_err() => {
            axum::response::IntoResponse::into_response((axum::http::StatusCode::BAD_REQUEST, frame.show(Ok(page))))
        }
        page => frame.show(page),
    }
}

#[derive(Template)]
#[template(path = "event.html")]
struct Event {
    frame: Frame,
    event: Listed,
    size: u64,
    body: Option<String>,
}

pub(super) async fn event(frame: Frame, State(app): State<App>, Path(seq): Path<String>) -> Response {
    let own = frame.clone();
    let page = app.read(move |archive| {
        let size = archive.head()?.size;
        if let Some(fault) =
            own.foreign.as_ref().and_then(|file| file.fault.as_ref()).filter(|_| seq.parse() == Ok(size))
        {
            return Err(Error::new(Code::Ledger, format!("the file breaks here: {fault}"))
                .with_remedy("Ask for an intact copy. From this event on, nothing in the file is shown."));
        }
        let event = seq.parse().ok().map(|seq| archive.event(seq)).transpose()?.flatten().ok_or_else(|| {
            Error::new(Code::NotFound, format!("this ledger has no such event: its last is {}", size.saturating_sub(1)))
                .with_remedy("Choose one from the timeline.")
        })?;
        Ok(Event { frame: own, body: event.body.as_ref().map(|body| format!("{body:#}")), event, size })
    });
    frame.show(page.await)
}
