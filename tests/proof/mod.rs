//! Proof that gates a fix: projects, recipes, the gate, anchors, and the real iterate-harness.

mod anchors;
mod drafts;
mod gate;
mod iterate;
mod projects;
mod recipes;

use std::fs;
use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

use crate::support::{Rig, Run, named};

const PAGE: &str = r#"<!doctype html><html lang="en"><meta charset="utf-8"><title>Counter</title>
<link rel="icon" href="data:,"><button id="add">Add one</button> <output id="total">0</output>
<script src="app.js"></script>"#;
pub(crate) const WORKING: &str = "add.onclick = () => total.value++;";
/// The press has an effect, and it is the wrong one.
pub(crate) const WRONG: &str = "add.onclick = () => total.value--;";
const DEAD: &str = "// No handler.";

/// A counter in a git work tree, which is the working folder. Its files are served as they are written.
pub(crate) struct App {
    rig: Rig,
    pub(crate) url: String,
}

impl App {
    pub(crate) fn new() -> Self {
        let mut rig = Rig::new();
        rig.folder = rig.dir().canonicalize().unwrap().join("app");
        fs::create_dir(&rig.folder).unwrap();
        let app = Self { url: rig.site.origin() + "/index.html", rig };
        app.write("index.html", PAGE);
        app.write("app.js", WORKING);
        app.write(".gitignore", "build/\n");
        app.write("recipe.json", &recipe("counts", [press("Add one"), total_is("1")]).to_string());
        app.git("init -q");
        app.git("add .");
        app.git("commit -qm Start");
        app
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.folder.join(name).parent().unwrap()).unwrap();
        self.save(name, text);
        self.site.serve(&format!("/{name}"), 200, &[], text);
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap()
    }

    #[track_caller]
    fn git(&self, words: &str) -> String {
        let mut git = self.program("git", &["-c", "user.name=Tests", "-c", "user.email=tests@example.test"]);
        let run = Run::of(git.args(["-c", "commit.gpgsign=false"]).args(words.split(' ')));
        assert_eq!(run.status, 0, "{run:?}");
        run.stdout
    }

    /// Makes it a project with its recipe, and returns the entry.
    pub(crate) fn register(&self) -> Value {
        let flags = ["--url", &self.url, "--root", ".", "--recipe-config-path", "recipe.json"];
        self.json(&[&["project", "set", "Counter"], &flags[..]].concat()).1["project"].take()
    }

    #[track_caller]
    pub(crate) fn run(&self, recipe: &str) -> Value {
        let (status, ran) = self.json(&["run", recipe, "--url", &self.url]);
        assert_eq!(status == 0, ran["outcome"] == "pass", "{ran}");
        ran
    }

    /// The gate's code without its prefix, or `allowed`.
    #[track_caller]
    pub(crate) fn gate(&self, flags: &[&str]) -> String {
        let (status, gated) = self.json(&[&["gate"], flags].concat());
        assert_eq!(status, i32::from(gated["allowed"] != true), "{gated}");
        assert_eq!(gated["code"].is_string(), gated["remedy"].is_string(), "{gated}");
        gated["code"].as_str().map_or("allowed", |code| code.strip_prefix("GATE_E_").unwrap()).to_owned()
    }

    /// Asserts the total in the default session.
    fn check(&self, total: &str) -> Value {
        self.json(&["assert", "text", total, "--identifier", "total", "--timeout-ms", "0"]).1
    }

    fn add_one(&self) {
        self.printed(&["act", "press", "--identifier", "add"]);
    }
}

impl Deref for App {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.rig
    }
}

impl DerefMut for App {
    fn deref_mut(&mut self) -> &mut Rig {
        &mut self.rig
    }
}

fn recipe(name: &str, steps: impl IntoIterator<Item = Value>) -> Value {
    json!({"schemaVersion": "glasspane.recipe/0.1-draft", "name": name, "steps": Vec::from_iter(steps)})
}

fn step(kind: &str, params: Value) -> Value {
    json!({"kind": kind, "params": params})
}

fn press(title: &str) -> Value {
    step("act", json!({"selector": named("button", title), "action": "press"}))
}

fn total_is(expected: &str) -> Value {
    step("assert", json!({"selector": {"identifier": "total"}, "property": "text", "expected": expected}))
}

/// The lines of a decision log.
fn lines(path: impl AsRef<std::path::Path>) -> Vec<Value> {
    fs::read_to_string(path).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}
