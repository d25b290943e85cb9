//! The code that the page really runs: the documents, scripts and style sheets that it was served.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures_util::future::join_all;
use serde_json::{Value, json};
use url::Url;

use crate::connection::{Event, text};
use crate::state::Shared;

/// The bytes of answers that the browser keeps for each process, and of one answer.
pub(crate) const BUFFER_BYTES: usize = 48 << 20;
pub(crate) const ANSWER_BYTES: usize = 24 << 20;
/// A development server sends each module by itself.
const MOST: usize = 10_000;

#[derive(Default)]
pub(crate) struct Assets {
    loaded: Vec<Asset>,
    /// The request of the last form that was posted to load a document, unless it was redirected to a GET.
    posted: Option<String>,
    /// The load of the main document, whose request has the same id.
    loader: String,
    /// The page holds something that asking again cannot compare: an API's answer, a socket's or a worker's.
    pub(crate) has_data: bool,
    /// A service worker has answered by itself.
    pub(crate) has_cached_answers: bool,
}

#[derive(Clone)]
struct Asset {
    session: String,
    request: String,
    loader: String,
    frame: String,
    url: String,
    hash: Option<blake3::Hash>,
}

impl Assets {
    /// Whether loading the main document again would resend a form.
    pub(crate) fn was_posted(&self) -> bool {
        self.posted.as_ref() == Some(&self.loader)
    }

    pub(crate) fn on_event(&mut self, event: &Event<'_>, params: &Value, main_frame: &str) {
        let own = |name| text(params, name).to_owned();
        self.has_cached_answers |= matches!(
            text(&params["response"], "serviceWorkerResponseSource"),
            "cache-storage" | "http-cache" | "fallback-code"
        );
        match (event.method, text(params, "type")) {
            ("Network.requestWillBeSent", "Fetch" | "XHR" | "EventSource") | ("Network.webSocketCreated", _) => {
                self.has_data = true;
            }
            ("Network.requestWillBeSent", "Document") if params["frameId"] == main_frame => {
                self.posted = (params["request"]["method"] != "GET").then(|| own("requestId"));
            }
            ("Network.responseReceived", "Document" | "Script" | "Stylesheet") if self.loaded.len() <= MOST => {
                let (url, status) = (text(&params["response"], "url"), params["response"]["status"].as_u64());
                if (url.starts_with("http") || url.starts_with("file:")) && matches!(status, Some(0 | 200)) {
                    let (session, url) = (event.session.to_owned(), url.to_owned());
                    let (request, loader, frame) = (own("requestId"), own("loaderId"), own("frameId"));
                    self.loaded.push(Asset { session, request, loader, frame, url, hash: None });
                }
            }
            // It was a download, or never arrived whole.
            ("Network.loadingFailed", _) => self.loaded.retain(|asset| params["requestId"] != asset.request),
            ("Page.frameNavigated", _) => {
                let (frame, loader) = (text(&params["frame"], "id"), text(&params["frame"], "loaderId"));
                self.loaded.retain(|asset| asset.loader == loader || (frame != main_frame && asset.frame != frame));
                if frame == main_frame {
                    loader.clone_into(&mut self.loader);
                    self.has_data = false;
                }
            }
            _ => {}
        }
    }
}

impl Shared {
    /// The assets of the frames that are still there, each hashed once. `None` if one can no longer be read.
    async fn hashed_assets(&self) -> Option<Vec<(Asset, blake3::Hash)>> {
        let assets: Vec<_> = {
            let state = self.state();
            let loaded = Some(&state.assets.loaded).filter(|loaded| loaded.len() <= MOST)?;
            let live = loaded
                .iter()
                .filter_map(|asset| Some((asset.clone(), state.frames.get(&asset.frame)?.session.clone())));
            live.collect()
        };
        let hash = async |(asset, present): (Asset, String)| {
            let mut hash = asset.hash;
            // A frame that moved to a process of its own took its document along.
            for session in [&asset.session, &present] {
                if hash.is_none() {
                    hash = self.hash_answer(session, &asset.request).await;
                }
            }
            Some((asset, hash?))
        };
        let hashed = join_all(assets.into_iter().map(hash)).await;
        let mut state = self.state();
        for (asset, hash) in hashed.iter().flatten().filter(|(asset, _)| asset.hash.is_none()) {
            state
                .assets
                .loaded
                .iter_mut()
                .filter(|it| it.request == asset.request)
                .for_each(|it| it.hash = Some(*hash));
        }
        hashed.into_iter().collect::<Option<Vec<_>>>().filter(|hashed| !hashed.is_empty())
    }

    async fn hash_answer(&self, session: &str, request: &str) -> Option<blake3::Hash> {
        let answer = self.call(session, "Network.getResponseBody", json!({ "requestId": request })).await.ok()?;
        let body = answer["body"].as_str()?;
        Some(if answer["base64Encoded"] == true {
            hash_text(&STANDARD.decode(body).ok()?)
        } else {
            hash_text(body.as_bytes())
        })
    }

    /// Neither the addresses nor the order of loading count, so the same build has the same hash on any port.
    pub(crate) async fn served(&self) -> Option<String> {
        let hashes: BTreeSet<_> = self.hashed_assets().await?.into_iter().map(|(_, hash)| *hash.as_bytes()).collect();
        Some(blake3::hash(Vec::from_iter(hashes).as_flattened()).to_string())
    }

    /// Asks again for each asset that comes from the page's own origin or this machine.
    pub(crate) async fn is_served_the_same(&self) -> bool {
        let is_comparable = |assets: &Assets| !assets.has_data && !assets.was_posted();
        let Some(assets) = self.hashed_assets().await.filter(|_| is_comparable(&self.state().assets)) else {
            return false;
        };
        for (asset, hash) in assets {
            let Some(url) = Url::parse(&asset.url).ok().filter(|url| self.may_fetch(url)) else { continue };
            let session = self.state().frames.get(&asset.frame).map(|frame| frame.session.clone()).unwrap_or_default();
            if self.fetch(&session, &asset.frame, &url).await.is_none_or(|bytes| hash_text(&bytes) != hash) {
                return false;
            }
        }
        true
    }
}

/// The browser hands over decoded text, which has lost its byte order mark.
fn hash_text(bytes: &[u8]) -> blake3::Hash {
    blake3::hash(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}
