//! `glassledger log`.

use std::fs;

use glassledger_ledger::{Draft, Ledger};
use serde_json::{Value, json};

use crate::support::process::Signal;
use crate::support::{Rig, Run, SETTINGS};

/// Appends an event for each reason, with no daemon.
fn append(rig: &Rig, reasons: &[&str]) {
    let actor = json!({"door": "cli", "client": "test", "user": "test"});
    let body = |reason| json!({"kind": "detach", "reason": reason, "session": "default", "actor": actor}).to_string();
    Ledger::open(&rig.home).unwrap().append(reasons.iter().map(body).map(Draft::new).collect()).wait().unwrap();
}

fn verify(rig: &Rig, words: &[&str]) -> (i32, Value) {
    let (status, report) = rig.json(&[&["log", "verify"], words].concat());
    assert_eq!(report["ok"] == true, status == 0, "{report}");
    (status, report["firstBadSeq"].clone())
}

#[test]
fn the_log_is_read_beside_a_daemon_and_after_it_was_killed() {
    let rig = Rig::new();
    rig.printed(&["attach", &rig.site.add(SETTINGS)]);
    let (_, act) = rig.json(&["act", "press", "--role", "button", "--title", "Add one"]);
    let read_everything = || {
        let (_, page) = rig.json(&["log", "show", "--from", &act["ledger"]["seq"].to_string(), "--limit", "1"]);
        assert_eq!(page["events"][0]["id"], act["ledger"]["id"]);
        assert!(rig.printed(&["log", "show"]).contains(r#"press button "Add one""#));
        rig.printed(&["log", "export", "bundle"]);
        let key = rig.printed(&["log", "key"]);
        assert_eq!((verify(&rig, &["--key", &key]).0, verify(&rig, &["bundle", "--key", &key]).0), (0, 0));
    };
    read_everything();
    fs::write(rig.dir().join("head"), rig.printed(&["log", "head"])).unwrap();
    rig.signal_daemon(Signal::KILL);
    read_everything();
    rig.printed(&["attach", &rig.site.add(SETTINGS)]);
    assert_eq!(verify(&rig, &["--since", "head"]).0, 0);
}

#[test]
fn a_bundle_needs_no_state_folder_and_shows_where_it_was_edited() {
    let mut rig = Rig::new();
    append(&rig, &["first", "second", "third"]);
    let bundle = rig.printed(&["log", "export", "-"]);
    fs::write(rig.dir().join("intact"), &bundle).unwrap();
    fs::write(rig.dir().join("edited"), bundle.replace("second", "secund")).unwrap();
    rig.home = rig.dir().join("unused");

    assert!(rig.printed(&["log", "verify", "intact"]).contains("unpinned"));
    assert_eq!(verify(&rig, &["edited"]), (1, json!(2)));
    let piped = Run::of(rig.command(&["log", "verify", "-"]).stdin(fs::File::open(rig.dir().join("edited")).unwrap()));
    assert!(piped.status == 1 && piped.stdout.starts_with("FAIL"), "{piped:?}");
    assert!(!rig.home.exists());
}

#[test]
fn a_key_and_a_head_expose_a_replaced_or_shortened_log() {
    let mut rig = Rig::new();
    append(&rig, &["first"]);
    rig.printed(&["log", "export", "old"]);
    append(&rig, &["second"]);
    fs::write(rig.dir().join("head"), rig.printed(&["log", "head"])).unwrap();
    assert_eq!(verify(&rig, &["old", "--since", "head"]), (1, json!(2)));

    let key = rig.printed(&["log", "key"]);
    rig.home = rig.dir().join("other");
    append(&rig, &["first", "second"]);
    assert_eq!(verify(&rig, &["--key", &key]), (1, json!(0)));
}

#[test]
fn a_rolled_back_or_emptied_store_fails_and_is_left_alone() {
    let rig = Rig::new();
    let store = rig.home.join("ledger.redb");
    append(&rig, &["first"]);
    let old = fs::read(&store).unwrap();
    append(&rig, &["second"]);
    for content in [old, Vec::new()] {
        fs::write(&store, &content).unwrap();
        assert_eq!(verify(&rig, &[]).0, 1);
        assert_eq!(rig.json(&["log", "export", "bundle"]).1["code"], "GP_E_LEDGER");
        assert!(fs::read(&store).unwrap() == content && !rig.dir().join("bundle").exists());
    }
}

#[test]
fn a_damaged_event_is_exported_for_examination_and_never_as_a_success() {
    let rig = Rig::new();
    append(&rig, &["an earlier step", "the last"]);
    let store = rig.home.join("ledger.redb");
    let mut bytes = fs::read(&store).unwrap();
    while let Some(at) = bytes.windows(7).position(|window| window == b"earlier") {
        bytes[at] = b'E';
    }
    fs::write(store, bytes).unwrap();
    assert_eq!(rig.json(&["log", "export", "bundle"]).1["code"], "GP_E_LEDGER");
    assert_eq!([verify(&rig, &[]), verify(&rig, &["bundle"])], [(1, json!(1)), (1, json!(1))]);
}

#[test]
fn the_listing_pages_and_spells_out_control_characters() {
    let rig = Rig::new();
    append(&rig, &["first", "\u{1b}[2J\nforged line", "third"]);
    let listing = rig.printed(&["log", "show", "--from", "2", "--limit", "1"]);
    let lines: Vec<_> = listing.lines().collect();
    assert!(lines[0].ends_with(r"\u{1b}[2J\nforged line"), "{listing}");
    assert_eq!(lines[1..], ["There are more: pass --from 3"]);
    assert_eq!(rig.json(&["log", "show", "--limit", "1"]).1["events"][0]["body"]["reason"], "third");
}

#[test]
fn being_unable_to_check_is_not_a_verdict() {
    let rig = Rig::new();
    let refused = |words: &[&str], code| {
        let (status, error) = rig.json(words);
        assert_eq!((status, error["code"].as_str()), (2, Some(code)), "{words:?}");
    };
    for verb in ["show", "verify", "key", "head"] {
        refused(&["log", verb], "GP_E_LEDGER");
    }
    assert!(!rig.home.exists());

    append(&rig, &["first"]);
    fs::write(rig.dir().join("prose"), "not a head").unwrap();
    rig.save("head", &rig.printed(&["log", "head"]));
    let cases: [&[&str]; 8] = [
        &["log", "verify", "head"],
        &["log", "verify", "home/ledger.redb"],
        &["log", "verify", "missing"],
        &["log", "verify", "."],
        &["log", "verify", "--since", "prose"],
        &["log", "export", "missing/bundle"],
        &["log", "export", "."],
        &["log", "export", "home/ledger.key"],
    ];
    for words in cases {
        refused(words, "GP_E_BAD_PARAMS");
    }
}
