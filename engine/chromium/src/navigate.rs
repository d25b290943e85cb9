//! Loading a URL, and the URLs that may not be loaded.

use std::path::Path;
use std::time::{Duration, Instant};

use glassledger_schemas::limits::URL_BYTES;
use glassledger_schemas::measure::OpenDialog;
use glassledger_schemas::{Code, Error};
use glassledger_surface::driver::{Arrival, Fault};
use serde_json::{Value, json};
use url::Url;

use crate::connection::{parse, text};
use crate::page::Page;
use crate::state::Lost;
use crate::watch::Watch;

/// How long a server gets to answer.
const RESPONSE: Duration = Duration::from_secs(25);
/// How long a page gets to fire `load`, and after that to finish what loading started.
const LOAD: Duration = Duration::from_secs(10);
const SETTLE: Duration = Duration::from_secs(3);

/// A URL that may be loaded: `http`, `https`, `about:blank`, or a file outside `private_folder`.
pub fn parse_url(given: &str, base: Option<&Url>, private_folder: &Path) -> Result<Url, Error> {
    let refuse = |reason: &str| {
        Error::new(Code::BadParams, format!("`url` {reason}"))
            .with_remedy("Give an http, https or file URL, such as http://localhost:3000/.")
    };
    if given.len() > URL_BYTES {
        return Err(refuse(&format!("is longer than {URL_BYTES} bytes")));
    }
    let given = given.trim();
    let local = ["localhost", "127.0.0.1", "[::1]"]
        .iter()
        .any(|host| given.split([':', '/']).next() == Some(host) || given.starts_with(&format!("{host}:")));
    let url = if local { Url::parse(&format!("http://{given}")) } else { Url::options().base_url(base).parse(given) };
    let url = url.map_err(|error| refuse(&format!("is not valid: {error}")))?;
    match url.scheme() {
        "http" | "https" => Ok(url),
        "about" if url.path() == "blank" => Ok(url),
        "file" => {
            let path = url.to_file_path().map_err(|()| refuse("names a file on another host"))?;
            let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
            if real(&path).starts_with(real(private_folder)) {
                return Err(refuse("lies in the state folder, which holds the signing key"));
            }
            Ok(url)
        }
        scheme => Err(refuse(&format!("has the scheme {scheme}:, which is not loaded"))),
    }
}

impl Page {
    pub(crate) async fn load(&mut self, given: &str) -> Result<Arrival, Fault> {
        let url = parse_url(given, self.shared.page_url().as_ref(), &self.shared.options.private_folder)?;
        if let Some(fault) = self.shared.obstacle() {
            return Err(fault);
        }
        self.front = None;
        self.note_origin();
        let (frame, session) = (self.window(), self.window_session()?);
        // A script that never ends would hold up the page that is to replace it.
        if self.shared.call(&session, "Runtime.evaluate", json!({ "expression": "0" })).await == Err(Fault::Hung.into())
        {
            self.shared.connection.send(&session, "Runtime.terminateExecution", json!({}));
        }
        let mut watch = Watch::new("navigation", &[]);
        watch.start();
        watch.expect_navigation(&frame);
        self.shared.state().watch = Some(watch);
        let arrival = self.arrive(&url, &frame, &session).await;
        self.stop_watching();
        match arrival {
            Err(Fault::Dialog(_)) => Ok(Arrival { pending: vec!["a dialog".into()], ..Arrival::default() }),
            other => other,
        }
    }

    async fn arrive(&mut self, url: &Url, frame: &str, session: &str) -> Result<Arrival, Fault> {
        let shown = self.shared.options.secrets.mask_urls(url.as_str());
        let unreachable = |reason: &str| Error::new(Code::Navigation, format!("{shown} could not be loaded: {reason}"));
        // Going to the same URL with a fragment would only scroll, and the caller wants the code as it is now.
        let call = match self.shared.page_url().filter(|present| present == url && url.fragment().is_some()) {
            Some(_) => self.shared.connection.call(session, "Page.reload", json!({})),
            None => self.shared.connection.call(session, "Page.navigate", json!({ "url": url.as_str() })),
        };
        let answer: Value = tokio::select! {
            answer = call => answer.ok().and_then(|answer| parse(answer.get())).unwrap_or_default(),
            waited = self.shared.until(Instant::now() + RESPONSE, |_| false) => {
                waited?;
                self.shared.connection.send(session, "Page.stopLoading", json!({}));
                return Err(unreachable(&format!("no answer in {} s", RESPONSE.as_secs())).into());
            }
        };
        // An error status with an empty body is still the server's answer.
        match text(&answer, "errorText") {
            "" | "net::ERR_HTTP_RESPONSE_CODE_FAILURE" => {}
            reason => return Err(unreachable(reason).into()),
        }
        let deadline = Instant::now() + LOAD;
        let loaded = self
            .shared
            .until(deadline, |state| state.watch.as_ref().is_none_or(|watch| !watch.is_navigating()))
            .await?;
        let (scene, activity) = loop {
            match self.settle_work(Instant::now() + if loaded { SETTLE } else { Duration::ZERO }, false).await {
                // Starting up may keep a large app busy for longer than an action may.
                Err(Fault::Hung) if Instant::now() < deadline => {}
                result => break result?,
            }
        };
        let state = self.shared.state();
        let document = state
            .watch
            .iter()
            .flat_map(|watch| &watch.requests)
            .rfind(|request| request.kind == "Document" && request.frame == frame);
        let pending = if activity.pending.is_empty() { vec!["the page's own work".into()] } else { activity.pending };
        Ok(Arrival {
            title: scene
                .tree
                .root
                .children
                .first()
                .and_then(|document| document.facts.title.clone())
                .unwrap_or_default(),
            status: document.and_then(|request| request.shown.status),
            pending: if activity.ran_out { pending } else { Vec::new() },
            errors: activity.load_errors.into_iter().take(5).collect(),
        })
    }

    pub(crate) async fn answer_dialog(&mut self, accept: bool, answer: Option<&str>) -> Result<OpenDialog, Lost> {
        let open = self.shared.state().dialog.take();
        let (dialog, session) = open.ok_or_else(|| Error::new(Code::NoDialog, "no dialog is open"))?;
        let watch = self.paused.take().map_or_else(|| Watch::new("dialog", &[]), Watch::resumed);
        if watch.operation == "dialog" {
            self.note_origin();
        }
        self.shared.state().watch.insert(watch).start();
        let params = match answer {
            Some(answer) => json!({ "accept": accept, "promptText": answer }),
            None => json!({ "accept": accept }),
        };
        match self.shared.call(&session, "Page.handleJavaScriptDialog", params).await {
            Ok(_) | Err(Lost::Gone | Lost::Fault(Fault::Dialog(_))) => Ok(dialog),
            Err(lost) => Err(lost),
        }
    }
}
