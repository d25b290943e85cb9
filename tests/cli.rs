//! The command line.

use std::fs;

use serde_json::json;

use crate::support::{Rig, Run, SETTINGS};

fn attached(body: &str) -> Rig {
    let rig = Rig::new();
    let run = rig.cli(&["attach", &rig.site.add(body)]);
    assert_eq!(run.status, 0, "{run:?}");
    rig
}

#[test]
fn the_verdict_comes_first_and_sets_the_exit_status() {
    let rig = attached(SETTINGS);
    let cases: [(&[&str], i32, &str); 9] = [
        (&["act", "press", "--role", "checkbox", "--title", "Dark mode"], 0, "PASS"),
        (&["assert", "checked", "true", "--identifier", "dark"], 0, "PASS"),
        (&["assert", "value", "true", "--identifier", "dark"], 0, "PASS"),
        (&["assert", "count", "3", "--role", "button", "--timeout-ms", "0"], 1, "FAIL"),
        (&["act", "type", "--role", "textbox", "--title", "Name", "--text", "true"], 0, "PASS"),
        (&["assert", "value", "true", "--role", "textbox", "--title", "Name"], 0, "PASS"),
        (&["act", "press", "--role", "button", "--title", "Export"], 1, "FAIL"),
        (&["diagnose"], 0, "FAIL"),
        (&["ledger", "verify"], 0, "OK"),
    ];
    for (words, status, verdict) in cases {
        let run = rig.cli(words);
        assert!(run.status == status && run.stdout.starts_with(verdict), "{words:?}: {run:?}");
    }
    let refused = rig.cli(&["act", "press", "--role", "button"]);
    assert!(refused.status == 2 && refused.stdout.is_empty(), "{refused:?}");
    assert!(refused.stderr.starts_with("GP_E_AMBIGUOUS: "), "{refused:?}");
}

#[test]
fn evidence_and_reports_follow_an_action() {
    let rig = attached(SETTINGS);
    let (_, act) = rig.json(&["act", "press", "--role", "button", "--title", "Add one"]);
    let id = act["operationId"].as_str().unwrap();
    assert_eq!(rig.json(&["evidence"]).1["evidencePack"]["operationId"], id);
    let commands: [&[&str]; 3] = [&["evidence", id], &["report", id, "--format", "html"], &["recent"]];
    for words in commands {
        assert!(rig.cli(words).stdout.contains(id), "{words:?}");
    }
    assert!(rig.cli(&["ledger", "events"]).stdout.contains("act.result"));
}

#[test]
fn a_local_file_opens_and_its_picture_is_saved() {
    let rig = Rig::new();
    fs::write(rig.dir().join("my #1 page.html"), "<title>Local</title><h1>Hello</h1>").unwrap();
    let (_, loaded) = rig.json(&["attach", "my #1 page.html", "--viewport", "400x300", "-s", "local"]);
    assert_eq!((&loaded["appName"], &loaded["session"]), (&json!("Local"), &json!("local")), "{loaded}");
    let (_, image) = rig.json(&["-s", "local", "capture", "view.png"]);
    assert_eq!((&image["pixelWidth"], image.get("pngBase64")), (&json!(400), None));
    assert!(fs::read(rig.dir().join("view.png")).unwrap().starts_with(b"\x89PNG"));
    assert_eq!(rig.json(&["-s", "local", "capture", "missing/view.png"]).0, 2);
    assert_eq!(rig.json(&["observe"]).1["code"], "GP_E_NOT_ATTACHED");
}

#[test]
fn the_tree_is_an_outline_in_which_page_text_cannot_drive_the_terminal() {
    let rig = attached(r#"<button disabled>Go</button><p id=p></p><script>p.append("a\x1b[2Jb\u202ec")</script>"#);
    let shown = rig.cli(&["observe"]).stdout;
    assert!(shown.contains(r#"button "Go" [disabled] ref="#) && shown.contains("[2Jb"), "{shown}");
    assert!(!shown.contains(['\x1b', '\u{202e}']), "{shown:?}");
}

#[test]
fn usage_errors_are_coded_and_start_no_daemon() {
    let rig = Rig::new();
    let mistakes: [&[&str]; 7] = [
        &["fly"],
        &["observe", "--depth", "2"],
        &["observe", "--max-depth", "many"],
        &["observe", "--within", "{"],
        &["act", "smash", "--role", "button"],
        &["act", "press"],
        &["attach", "page.html", "--viewport", "wide"],
    ];
    for words in mistakes {
        let (status, error) = rig.json(words);
        assert_eq!((status, &error["code"]), (2, &json!("GP_E_BAD_PARAMS")), "{words:?}");
        let run = rig.cli(words);
        assert!(run.stderr.starts_with("GP_E_BAD_PARAMS: ") && run.stderr.contains(" | remedy: "), "{run:?}");
    }
    assert!(rig.cli(&["act", "click"]).stderr.contains("exists: 'press'"));
    let help = rig.cli(&["act", "--help"]);
    assert!(help.status == 0 && help.stdout.contains("--settle-ms"), "{help:?}");
    assert!(!rig.home.exists());
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let rig = Rig::new();
    for words in ["ledger", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::of(rig.command(&[words]).stdout(writer));
        assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    }
}
