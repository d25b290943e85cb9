//! What goes wrong in an operation's work after its verdict: an uncaught error, or a request that fails.

use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::join_all;
use glassledger_schemas::measure::NetworkRequest;
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::connection::{Event, text};
use crate::state::{Shared, State};
use crate::watch::{Cause, Thrown, Watch, covers, failure};

/// Operations, and requests of theirs, that are still followed.
const KEPT: usize = 32;
/// Faults reported of one operation, so that a failing poll which it started cannot fill the ledger.
const REPORTED: usize = 5;

#[derive(Default)]
pub(crate) struct Aftermath {
    operations: VecDeque<Finished>,
    /// Each open request's id, and its operation.
    requests: VecDeque<(String, String, NetworkRequest)>,
    /// Of faults that are on their way to the record.
    reports: Vec<JoinHandle<()>>,
}

struct Finished {
    id: String,
    expected: Vec<String>,
    reported: usize,
}

impl Aftermath {
    pub(crate) fn has_requests(&self) -> bool {
        !self.requests.is_empty()
    }

    fn follow(&mut self, id: &str, operation: &str, request: NetworkRequest) {
        self.requests.push_front((id.to_owned(), operation.to_owned(), request));
        self.requests.truncate(KEPT);
    }
}

impl Shared {
    /// Ends the watch, and takes over its operation, whose verdict covered the first `reported` errors.
    pub(crate) fn end_watch(self: &Arc<Self>, reported: usize) -> Option<Watch> {
        let mut state = self.state();
        let (watch, aftermath) = (state.watch.take()?, &mut state.aftermath);
        if !watch.operation.starts_with("op_") {
            return Some(watch);
        }
        aftermath.operations.push_front(Finished {
            id: watch.operation.clone(),
            expected: watch.expected.clone(),
            reported: 0,
        });
        aftermath.operations.truncate(KEPT);
        for request in watch
            .requests
            .iter()
            .filter(|request| request.open && request.cause == Cause::Action && !request.shown.expected)
        {
            aftermath.follow(&request.id, &watch.operation, request.shown.clone());
        }
        for thrown in watch.errors.iter().skip(reported).filter(|thrown| thrown.cause == Cause::Action) {
            self.report_late(aftermath, &watch.operation, thrown.clone());
        }
        Some(watch)
    }

    pub(crate) fn on_late_event(self: &Arc<Self>, state: &mut State, event: &Event<'_>, params: &Value) {
        let cause = state.sessions.get(event.session).map_or("", |signal| &signal.cause);
        let is_earlier = state.watch.as_ref().is_none_or(|watch| watch.operation != cause);
        let aftermath = &mut state.aftermath;
        let earlier = aftermath.operations.iter().find(|finished| is_earlier && finished.id == cause);
        let id = text(params, "requestId");
        match (event.method, earlier) {
            ("Runtime.exceptionThrown", Some(_)) => {
                self.report_late(aftermath, cause, Thrown::from_event(event.session, params, Cause::Action))
            }
            ("Network.requestWillBeSent", Some(finished)) if matches!(text(params, "type"), "Fetch" | "XHR") => {
                let (method, url) =
                    (text(&params["request"], "method").to_owned(), text(&params["request"], "url").to_owned());
                if !finished.expected.iter().any(|pattern| covers(pattern, &url)) {
                    aftermath.follow(id, cause, NetworkRequest { method, url, ..NetworkRequest::default() });
                }
            }
            ("Network.responseReceived" | "Network.loadingFailed", _) => {
                let known = aftermath.requests.iter().position(|(known, ..)| known == id);
                let Some((_, operation, mut request)) = known.and_then(|at| aftermath.requests.remove(at)) else {
                    return;
                };
                request.status = params["response"]["status"].as_u64().and_then(|status| status.try_into().ok());
                request.error = failure(params).map(str::to_owned);
                if request.failed() {
                    let failed =
                        Thrown { message: format!("a request failed: {request}"), place: None, cause: Cause::Action };
                    self.report_late(aftermath, &operation, failed);
                }
            }
            _ => {}
        }
    }

    fn report_late(self: &Arc<Self>, aftermath: &mut Aftermath, operation: &str, thrown: Thrown) {
        let finished = aftermath.operations.iter_mut().find(|finished| finished.id == operation);
        let Some(finished) = finished.filter(|finished| finished.reported < REPORTED) else { return };
        finished.reported += 1;
        let (shared, operation) = (self.clone(), operation.to_owned());
        aftermath.reports.retain(|report| !report.is_finished());
        aftermath.reports.push(tokio::spawn(async move {
            let _ = (shared.options.on_late_error)(operation, shared.page_error(&thrown).await).await;
        }));
    }

    pub(crate) async fn await_late_reports(&self) {
        let reports = std::mem::take(&mut self.state().aftermath.reports);
        join_all(reports).await;
    }
}
