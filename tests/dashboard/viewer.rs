//! `dashboard --open`.

use std::fs;

use super::{Browser, recorded};
use crate::support::http::{get, request};
use crate::support::process::{self, Signal};
use crate::support::{Rig, Run, wait_until};

struct Viewer {
    link: String,
    pid: u64,
}

impl Viewer {
    /// Its scratch files go to `tmp` in the rig's folder.
    fn of(rig: &Rig, file: &str) -> Self {
        let scratch = rig.dir().join("tmp");
        fs::create_dir_all(&scratch).unwrap();
        let run = Run::of(rig.command(&["dashboard", "--open", file, "--json"]).env("TMPDIR", scratch));
        let address: serde_json::Value = run.stdout.parse().unwrap();
        Self {
            link: address["url"].as_str().unwrap_or_else(|| panic!("{run:?}")).into(),
            pid: address["pid"].as_u64().unwrap(),
        }
    }

    #[track_caller]
    fn page(&self, path: &str) -> String {
        let response = get(&format!("{}{path}", self.link));
        assert_eq!(response.status, 200, "{path}");
        response.text()
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        process::signal(self.pid, Signal::TERM);
        wait_until("the viewer has ended", || !process::is_running(self.pid));
    }
}

#[test]
fn someone_elses_bundle_or_store_has_every_view_and_stays_untouched() {
    let (mut rig, [id, _]) = recorded();
    rig.printed(&["log", "rotate-key"]);
    let (bundle, key) = (rig.printed(&["log", "export", "-"]), rig.printed(&["log", "key"]));
    rig.save("saved.jsonl", &format!("\u{feff}{}", bundle.replace('\n', "\r\n")));
    rig.signal_daemon(Signal::KILL);
    fs::remove_file(rig.home.join("ledger.key")).unwrap();
    let store = fs::read(rig.home.join("ledger.redb")).unwrap();
    rig.home = rig.dir().join("unused");
    for file in ["saved.jsonl", "home/ledger.redb", "home"] {
        let viewer = Viewer::of(&rig, file);
        for (path, part) in [
            ("", id.as_str()),
            ("timeline?outcome=pass", &id),
            (&format!("operations/{id}"), "<rect class=\"target\""),
            ("sessions", "default"),
            ("sessions/default", "Dark mode"),
            ("events.csv", &id),
        ] {
            let page = viewer.page(path);
            assert!(page.contains(part) && !page.contains("does not verify"), "{file} {path}");
        }
        rig.printed(&[
            "log",
            "verify",
            rig.save("report", &viewer.page(&format!("operations/{id}/report.html"))),
            "--key",
            &key,
        ]);
        assert_eq!(request("POST", &format!("{}commands/note", viewer.link), &[], "{}").status, 403);
    }
    assert!(!rig.home.exists() && fs::read(rig.dir().join("home/ledger.redb")).unwrap() == store);
    assert_eq!(rig.dir().join("tmp").read_dir().unwrap().count(), 0);

    let viewer = Viewer::of(&rig, "saved.jsonl");
    let mut browser = Browser::at(&format!("{}integrity", viewer.link));
    browser
        .sees("Consistent, but unpinned")
        .act(serde_json::json!({"selector": {"css": "summary"}, "action": "press"}));
    browser.fill("[name=key]", key.trim()).press("button", "Verify with these").sees("Intact");
}

#[test]
fn a_tampered_or_partial_file_says_so_and_anything_else_is_refused() {
    let (rig, [passed, failed]) = recorded();
    let viewer =
        Viewer::of(&rig, rig.save("edited", &rig.printed(&["log", "export", "-"]).replace("Export", "Import")));
    let page = viewer.page("");
    assert!(page.contains("This file does not verify") && page.contains(&passed) && !page.contains(&failed));
    let mut browser = Browser::at(&format!("{}integrity", viewer.link));
    browser.sees("Broken at event 5").press("link", "Go to event 5").sees("The file breaks here");

    let viewer = Viewer::of(&rig, rig.save("partial", &rig.printed(&["log", "export", "-", "--operation", &passed])));
    browser.go(&viewer.link).sees("The exporter withheld 4 events");
    for file in ["missing", rig.save("prose", "Hello"), rig.save("empty", ""), "."] {
        assert_eq!(rig.json(&["dashboard", "--open", file]).1["code"], "GP_E_BAD_PARAMS", "{file}");
    }
}
