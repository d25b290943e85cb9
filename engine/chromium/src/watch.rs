//! What the browser reports while one operation is watched: requests, errors, navigations, dialogs and windows.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use glassledger_schemas::measure::NetworkRequest;
use glassledger_surface::text::glob;
use serde_json::Value;

use crate::agent::SOURCE_URL;
use crate::connection::{Event, text};
use crate::sources::Place;

/// Entries kept of each kind. A flood past this changes no verdict, since its start already decides it.
const KEPT: usize = 20;
const KEPT_REQUESTS: usize = 2000;
/// How long the browser gets to begin a navigation, window or download that the page asked for.
const TO_BEGIN: Duration = Duration::from_secs(1);
/// Work of unknown cause is awaited for this long after the last thing known to be the action's.
const FOLLOW_UNKNOWN: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Action,
    /// The loading of a document that the action led to.
    Load,
    Unknown,
    Other,
}

#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub(crate) id: String,
    pub(crate) shown: NetworkRequest,
    pub(crate) cause: Cause,
    pub(crate) kind: String,
    pub(crate) frame: String,
    pub(crate) open: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Thrown {
    pub(crate) message: String,
    pub(crate) place: Option<Place>,
    pub(crate) cause: Cause,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Watch {
    pub(crate) operation: String,
    pub(crate) expected: Vec<String>,
    /// The input is on its way. Until then the page is only being hovered or focused.
    pub(crate) started: Option<Instant>,
    last_stir: Option<Instant>,
    /// Counts the events that belong to the operation.
    pub(crate) stirs: u64,
    pub(crate) handler: bool,
    /// The action wrote to storage or a cookie. The agent says so at once, because the document may be about to go.
    pub(crate) wrote: bool,
    /// Frames in which the action submitted a form by GET.
    pub(crate) submitted: HashSet<String>,
    pub(crate) logged: Vec<Thrown>,
    pub(crate) requests: Vec<Request>,
    pub(crate) errors: Vec<Thrown>,
    pub(crate) console: Vec<String>,
    /// Frames that the operation is navigating: when it asked, or `None` once they are loading.
    pub(crate) navigating: HashMap<String, Option<Instant>>,
    /// Frames and windows whose new documents are the operation's doing.
    pub(crate) navigated: HashSet<String>,
    /// Frames whose URL changed without a new document.
    pub(crate) moved: HashMap<String, Cause>,
    pub(crate) dialog: Option<Cause>,
    pub(crate) windows: Vec<String>,
    pub(crate) downloads: Vec<String>,
    /// The URL of each download that has begun and not ended, by its id.
    pub(crate) downloading: HashMap<String, String>,
    pub(crate) failed_downloads: Vec<String>,
    /// A window, download or step through history was asked for then, and has not begun.
    awaiting: HashMap<&'static str, Instant>,
    /// The session and node of the input whose file chooser opened.
    pub(crate) chooser: Option<(String, Value)>,
    pub(crate) drag: Option<Value>,
}

/// Whether a pattern of `expectRequests` covers a URL: with a `*` it is a glob, else any part of the URL.
pub(crate) fn covers(pattern: &str, url: &str) -> bool {
    glob(&format!("*{pattern}*"), url)
}

impl Watch {
    pub(crate) fn new(operation: &str, expected: &[String]) -> Self {
        Self { operation: operation.to_owned(), expected: expected.to_vec(), ..Self::default() }
    }

    /// The same patterns as [`covers`] applies, as regular expressions for the agent.
    pub(crate) fn expected_expressions(&self) -> Vec<String> {
        let escape = |unit: u16| if unit == u16::from(b'*') { ".*".to_owned() } else { format!("\\u{unit:04x}") };
        self.expected.iter().map(|pattern| pattern.encode_utf16().map(escape).collect()).collect()
    }

    /// The watch to go on with once a dialog has been answered. Its errors have been reported.
    pub(crate) fn resumed(self) -> Self {
        let navigating = self.navigating.keys().map(|frame| (frame.clone(), Some(Instant::now()))).collect();
        Self { errors: Vec::new(), logged: Vec::new(), console: Vec::new(), dialog: None, navigating, ..self }
    }

    pub(crate) fn start(&mut self) {
        self.started = Some(Instant::now());
        self.stir();
    }

    fn stir(&mut self) {
        self.stirs += 1;
        self.last_stir = Some(Instant::now());
    }

    pub(crate) fn follows_unknown(&self) -> bool {
        (self.handler || !self.navigated.is_empty()) && self.last_stir.is_some_and(|at| at.elapsed() < FOLLOW_UNKNOWN)
    }

    /// Whether the action fetched code, which then runs with no cause to be seen.
    pub(crate) fn loaded_code(&self) -> bool {
        self.requests.iter().any(|request| request.cause == Cause::Action && request.kind == "Script")
    }

    /// The requests that settling waits for.
    pub(crate) fn awaited_requests(&self) -> impl Iterator<Item = &Request> {
        let unknown = self.follows_unknown();
        let code = self.loaded_code() || !self.navigated.is_empty();
        let ours =
            move |request: &Request| request.cause != Cause::Unknown || unknown || (code && request.kind == "Script");
        self.requests.iter().filter(move |request| request.open && !request.shown.expected && ours(request))
    }

    pub(crate) fn is_navigating(&self) -> bool {
        let fresh = |asked: &Instant| asked.elapsed() < TO_BEGIN;
        self.navigating.values().any(|asked| asked.as_ref().is_none_or(fresh)) || self.awaiting.values().any(fresh)
    }

    pub(crate) fn is_idle(&self) -> bool {
        !self.is_navigating() && self.downloading.is_empty() && self.awaited_requests().next().is_none()
    }

    pub(crate) fn expect_navigation(&mut self, frame: &str) {
        self.navigating.entry(frame.to_owned()).or_insert(Some(Instant::now()));
        self.stir();
    }

    pub(crate) fn on_event(&mut self, event: &Event<'_>, params: &Value, cause: Cause) {
        if self.started.is_none() {
            return;
        }
        match event.method.split_once('.').unwrap_or_default() {
            ("Network", name) => self.on_network(name, params, cause),
            ("Runtime", name) => self.on_runtime(name, event.session, params, cause),
            (_, name) => self.on_page(name, event.session, params, cause),
        }
    }

    fn on_network(&mut self, name: &str, params: &Value, cause: Cause) {
        let id = text(params, "requestId");
        let known = self.requests.iter().rposition(|request| request.id == id);
        let Some(request) = known.map(|at| &mut self.requests[at]) else {
            if name == "requestWillBeSent" {
                self.on_request(params, cause);
            }
            return;
        };
        match name {
            "responseReceived" => {
                request.shown.status = params["response"]["status"]
                    .as_u64()
                    .and_then(|status| status.try_into().ok())
                    .filter(|status| *status > 0);
                // These may stream for ever, or never be read. The agent waits for a body that is being read.
                request.open &=
                    !matches!(request.kind.as_str(), "Fetch" | "EventSource" | "Media" | "Ping" | "Prefetch");
            }
            "loadingFinished" => request.open = false,
            "loadingFailed" => {
                request.open = false;
                request.shown.error = failure(params).map(str::to_owned);
            }
            _ => return,
        }
        if request.cause != Cause::Unknown {
            self.stir();
        }
    }

    fn on_request(&mut self, params: &Value, cause: Cause) {
        let (url, kind, frame) = (text(&params["request"], "url"), text(params, "type"), text(params, "frameId"));
        let cause = match kind {
            // The browser process asks for documents, out of order with the agent's signals.
            "Document" if self.is_ours(frame) => Cause::Action,
            "Document" | "Preflight" | "Other" | "Manifest" | "CSPViolationReport" => Cause::Other,
            _ => cause,
        };
        if cause == Cause::Other
            || url.starts_with("data:")
            || url.starts_with("blob:")
            || self.requests.len() >= KEPT_REQUESTS
        {
            return;
        }
        let shown = NetworkRequest {
            method: text(&params["request"], "method").to_owned(),
            url: url.to_owned(),
            expected: self.expected.iter().any(|pattern| covers(pattern, url)),
            ..NetworkRequest::default()
        };
        // The end of a worker's script is reported to the worker, where nobody listens.
        let open = !(kind == "Script" && text(params, "loaderId").is_empty());
        let id = text(params, "requestId").to_owned();
        self.requests.push(Request { id, shown, cause, kind: kind.to_owned(), frame: frame.to_owned(), open });
        if cause != Cause::Unknown {
            self.stir();
        }
    }

    fn is_ours(&self, frame: &str) -> bool {
        self.navigating.contains_key(frame) || self.awaiting.contains_key("traversal")
    }

    fn on_runtime(&mut self, name: &str, session: &str, params: &Value, cause: Cause) {
        match (name, text(params, "payload")) {
            ("bindingCalled", "handler") => self.handler = true,
            ("bindingCalled", "write") => self.wrote = true,
            ("bindingCalled", "traversal") => drop(self.awaiting.insert("traversal", Instant::now())),
            ("bindingCalled", "download") => drop(self.awaiting.insert("download", Instant::now())),
            ("exceptionThrown", _)
                if cause != Cause::Other
                    && self.errors.iter().filter(|thrown| thrown.cause == cause).count() < KEPT =>
            {
                self.errors.push(Thrown::from_event(session, params, cause));
            }
            ("consoleAPICalled", _)
                if cause == Cause::Action && params["type"] == "error" && self.console.len() < KEPT =>
            {
                let args = params["args"].as_array().into_iter().flatten();
                self.console.push(args.clone().map(describe).collect::<Vec<_>>().join(" "));
                self.logged.extend(args.filter(|argument| argument["subtype"] == "error").take(1).map(|error| {
                    Thrown {
                        message: describe(error),
                        place: Place::from_stack(session, text(error, "description")),
                        cause,
                    }
                }));
            }
            _ => {}
        }
    }

    fn on_page(&mut self, name: &str, session: &str, params: &Value, cause: Cause) {
        let frame = text(params, "frameId");
        let sure = matches!(cause, Cause::Action | Cause::Load) || (cause == Cause::Unknown && self.loaded_code());
        match name {
            "frameRequestedNavigation" if sure && params["disposition"] == "currentTab" => {
                self.submitted.extend((params["reason"] == "formSubmissionGet").then(|| frame.to_owned()));
                self.expect_navigation(frame);
            }
            "frameStartedLoading" if self.is_ours(frame) => drop(self.navigating.insert(frame.to_owned(), None)),
            "frameNavigated" if self.is_ours(text(&params["frame"], "id")) => {
                let frame = text(&params["frame"], "id");
                self.awaiting.remove("traversal");
                self.navigating.insert(frame.to_owned(), None);
                self.navigated.insert(frame.to_owned());
                // What the old document had under way has gone with it.
                let old =
                    self.requests.iter_mut().filter(|request| request.frame == frame && request.kind != "Document");
                old.for_each(|request| request.open = false);
                self.stir();
            }
            "frameStoppedLoading" | "frameDetached"
                if params["reason"] != "swap"
                // A stop that comes before the start ends an earlier load.
                && (name == "frameDetached" || self.navigating.get(frame) == Some(&None)) =>
            {
                self.navigating.remove(frame);
                let documents = self.requests.iter_mut().filter(|request| {
                    request.frame == frame && (name == "frameDetached" || request.kind == "Document")
                });
                documents.for_each(|request| request.open = false);
                self.stir();
            }
            "navigatedWithinDocument" => {
                let cause = if sure || self.is_ours(frame) { Cause::Action } else { cause };
                self.awaiting.remove("traversal");
                if !self.navigated.contains(frame) {
                    self.navigating.remove(frame);
                }
                let known = self.moved.entry(frame.to_owned()).or_insert(cause);
                *known = if cause == Cause::Action { cause } else { *known };
            }
            "javascriptDialogOpening" => {
                self.dialog = Some(if sure || (params["type"] == "beforeunload" && !self.navigating.is_empty()) {
                    Cause::Action
                } else {
                    cause
                });
            }
            "windowOpen" if sure && self.windows.len() < KEPT => {
                self.windows.push(text(params, "url").to_owned());
                self.awaiting.insert("window", Instant::now());
            }
            "attachedToTarget"
                if params["targetInfo"]["type"] == "page" && self.awaiting.remove("window").is_some() =>
            {
                let window = text(&params["targetInfo"], "targetId");
                self.navigated.insert(window.to_owned());
                if self.windows.last().is_some_and(|url| url != "about:blank") {
                    self.expect_navigation(window);
                }
            }
            "detachedFromTarget" => drop(self.navigating.remove(text(params, "targetId"))),
            "downloadWillBegin"
                if self.awaiting.remove("download").is_some()
                    || self.requests.iter().any(|request| request.frame == frame && request.kind == "Document") =>
            {
                self.navigating.remove(frame);
                self.downloads.push(text(params, "suggestedFilename").to_owned());
                if !self.expected.iter().any(|pattern| covers(pattern, text(params, "url"))) {
                    self.downloading.insert(text(params, "guid").to_owned(), text(params, "url").to_owned());
                }
            }
            "downloadProgress" if params["state"] != "inProgress" => {
                let url = self.downloading.remove(text(params, "guid"));
                self.failed_downloads.extend(url.filter(|_| params["state"] == "canceled"));
                self.stir();
            }
            "fileChooserOpened" => self.chooser = Some((session.to_owned(), params["backendNodeId"].clone())),
            "dragIntercepted" => self.drag = Some(params["data"].clone()),
            _ => {}
        }
    }
}

/// Why a request failed, unless the page itself cancelled it.
pub(crate) fn failure(params: &Value) -> Option<&str> {
    let reasons =
        [text(&params["corsErrorStatus"], "corsError"), text(params, "blockedReason"), text(params, "errorText")];
    reasons.into_iter().find(|reason| !reason.is_empty()).filter(|_| params["canceled"] != true)
}

/// The first line of what a remote object says of itself.
fn describe(object: &Value) -> String {
    let plain = || object.get("value").map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    let said = object["description"]
        .as_str()
        .map(str::to_owned)
        .or_else(plain)
        .unwrap_or_else(|| text(object, "type").to_owned());
    said.split("\n    at ").next().unwrap_or_default().to_owned()
}

impl Thrown {
    pub(crate) fn from_event(session: &str, params: &Value, cause: Cause) -> Self {
        let details = &params["exceptionDetails"];
        let frames = details["stackTrace"]["callFrames"].as_array().into_iter().flatten().chain([details]);
        let frames: Vec<_> = frames.filter(|frame| !matches!(text(frame, "url"), "" | SOURCE_URL)).collect();
        let frame = frames.iter().find(|frame| !text(frame, "url").contains("/node_modules/")).or(frames.first());
        let message = details.get("exception").map_or_else(|| text(details, "text").to_owned(), describe);
        Self { message, place: frame.map(|frame| Place::from_location(session, frame)), cause }
    }
}
