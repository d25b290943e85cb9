//! The verdict corpus: one page and one action per case, with the verdict that it must get.
//!
//! `CORPUS_CASE=text` runs only the cases whose names contain the text. `CORPUS_UNDER_LOAD=1` also accepts
//! `inconclusive`, and a refusal that is late or because the page does not answer, which is what a starved machine may cost.

mod background;
mod controls;
mod failures;
mod frames;
mod gestures;
mod kits;
mod paint;
mod probe;
mod refusals;
mod seeded;
mod work;

use serde_json::{Value, json};

use crate::support::{Mcp, Rig, named};

/// A status line that a working handler writes to with `done()`.
pub(crate) const OUTPUT: &str =
    "<p id=out role=status>Waiting</p><script>function done(text = 'Finished') { out.textContent = text }</script>";
/// Hover and focus paint of the kind that nearly every site has.
const STYLED: &str = "<style>button { transition: all .12s; padding: 8px 20px; border: 0; background: #dde } \
    button:hover { background: #bcf; box-shadow: 0 2px 9px #0008 } button:active { scale: .95 } \
    button:focus { outline: 3px solid #e40; outline-offset: 2px; background: #9af }</style>";
const CLOCK: &str =
    "<p>Time <span id=time>0</span></p><script>setInterval(() => time.textContent = Date.now(), 40)</script>";

/// A button named Go that runs `script`, and the status line.
fn go(script: &str) -> String {
    format!(
        "<button id=go>Go</button>{OUTPUT}<script>go.addEventListener('click', async (event) => {{ {script} }})</script>"
    )
}

pub(crate) struct Case {
    name: String,
    body: String,
    /// An outcome or an error code, optionally followed by a class.
    want: &'static str,
    act: Value,
    attach: Value,
    first: Vec<Value>,
    shows: Vec<&'static str>,
    hides: Vec<&'static str>,
    pages: Vec<(&'static str, String)>,
    headers: &'static [(&'static str, &'static str)],
}

/// By default the action is a press on the button named Go.
pub(crate) fn case(name: &str, want: &'static str, body: impl Into<String>) -> Case {
    Case {
        name: name.to_owned(),
        body: body.into(),
        want,
        act: json!({"selector": named("button", "Go"), "action": "press"}),
        attach: json!({}),
        first: Vec::new(),
        shows: Vec::new(),
        hides: Vec::new(),
        pages: Vec::new(),
        headers: &[],
    }
}

impl Case {
    pub(crate) fn on(self, role: &str, title: &str) -> Self {
        self.with(json!({"selector": named(role, title)}))
    }

    fn on_id(self, identifier: &str) -> Self {
        self.with(json!({"selector": {"identifier": identifier}}))
    }

    fn typing(self, text: &str) -> Self {
        self.with(json!({"action": "type", "text": text}))
    }

    /// Further arguments of the action.
    pub(crate) fn with(mut self, arguments: Value) -> Self {
        self.act.as_object_mut().unwrap().extend(arguments.as_object().unwrap().clone());
        self
    }

    fn attached_with(self, attach: Value) -> Self {
        Self { attach, ..self }
    }

    /// An action that comes before the one under test.
    fn after(mut self, act: Value) -> Self {
        self.first.push(act);
        self
    }

    pub(crate) fn shows(mut self, text: &'static str) -> Self {
        self.shows.push(text);
        self
    }

    fn hides(mut self, text: &'static str) -> Self {
        self.hides.push(text);
        self
    }

    /// Another resource of the site: a page's body, unless the path has an ending.
    pub(crate) fn serving(mut self, path: &'static str, body: impl Into<String>) -> Self {
        self.pages.push((path, body.into()));
        self
    }

    fn sent_with(self, headers: &'static [(&'static str, &'static str)]) -> Self {
        Self { headers, ..self }
    }

    /// Whether the next case can do without a new browser context.
    fn leaves_nothing(&self) -> bool {
        let texts = self.pages.iter().map(|(_, body)| body).chain([&self.body]);
        let lasting = [
            "Storage",
            "cookie",
            "indexedDB",
            "open(",
            "_blank",
            "alert(",
            "confirm(",
            "beforeunload",
            "prompt(",
            "for (;;)",
            "?ms=9000",
        ];
        self.attach == json!({})
            && !texts.into_iter().any(|text| text.len() < 9000 && lasting.iter().any(|word| text.contains(word)))
    }

    /// What is wrong with the verdict, if anything. `clean` says whether the last case left its context fit for use.
    fn run(&self, rig: &Rig, client: &mut Mcp, clean: &mut bool) -> Option<String> {
        for (path, body) in &self.pages {
            drop(if path.contains('.') { rig.site.serve(path, 200, &[], body) } else { rig.site.add_at(path, body) });
        }
        let mut attach = self.attach.clone();
        attach["url"] = match self.headers {
            [] => rig.site.add(&self.body),
            headers => rig.site.serve("/with-headers", 200, headers, &format!("<!doctype html>{}", self.body)),
        }
        .into();
        // A new document starts as clean as a new context does, apart from storage, and in a third of the time.
        let reusable = std::mem::replace(clean, self.leaves_nothing()) && self.attach == json!({});
        let setup = [(if reusable { "gp_goto" } else { "gp_attach" }, &attach)]
            .into_iter()
            .chain(self.first.iter().map(|act| ("gp_act", act)));
        for (tool, arguments) in setup {
            let reply = client.call(tool, arguments.clone());
            if reply.code().is_some() {
                return Some(format!("{tool} failed: {}", reply.text));
            }
        }
        let touched = rig.site.hits("/touched");
        let reply = client.call("gp_act", self.act.clone());
        let got = reply.code().map_or_else(
            || format!("{} {}", reply.json()["outcome"], reply.json()["class"]).replace('"', ""),
            str::to_owned,
        );
        // Without frames to watch, a moving target is not caught until the press that would miss it.
        let is_late = self.want == "GP_E_ACT_FAILED" && reply.text.contains("the press was stopped");
        if (got.starts_with("inconclusive") || got == "GP_E_AX_UNAVAILABLE" || is_late)
            && std::env::var_os("CORPUS_UNDER_LOAD").is_some()
        {
            if !self.want.contains("inconclusive") {
                eprintln!("load cost a verdict: {}", self.name);
            }
            return None;
        }
        if reply.code().is_some() {
            // A request that the refused action had caused would be on its way before this one.
            client.call("gp_goto", json!({"url": "/api"}));
        }
        let fault = match () {
            () if !self.want.split('|').any(|want| got.starts_with(want)) => format!("wanted {}, got {got}", self.want),
            () if reply.code().is_some() && rig.site.hits("/touched") != touched => "refused, yet touched".to_owned(),
            () => {
                let missing = self
                    .shows
                    .iter()
                    .find(|text| !reply.text.contains(**text))
                    .map(|text| format!("does not show {text}"));
                missing.or(self
                    .hides
                    .iter()
                    .find(|text| reply.text.contains(**text))
                    .map(|text| format!("shows {text}")))?
            }
        };
        Some(format!(
            "{}{fault}: {}",
            if got.starts_with("pass") && !self.want.contains("pass") { "FALSE PASS, " } else { "" },
            reply.text
        ))
    }
}

/// Runs the cases in one browser, and fails with every wrong verdict.
#[track_caller]
pub(crate) fn check(cases: impl IntoIterator<Item = Case>) {
    let only = std::env::var("CORPUS_CASE").unwrap_or_default();
    let rig = Rig::new();
    let (mut client, mut clean) = (rig.mcp(), false);
    let chosen = cases.into_iter().filter(|case| case.name.contains(&only));
    let faults: Vec<_> = chosen
        .filter_map(|case| Some(format!("{}: {}", case.name, case.run(&rig, &mut client, &mut clean)?)))
        .collect();
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}
