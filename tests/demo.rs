//! `glassledger demo`.

use serde_json::Value;
use tempfile::TempDir;

use crate::support::http::get;
use crate::support::{Rig, Run};

/// Runs the demo with a temporary folder of its own, which holds what the demo keeps.
fn demo(rig: &Rig, arguments: &[&str]) -> (Run, TempDir) {
    let temporary = TempDir::with_prefix_in("gl-", "/tmp").unwrap();
    (Run::of(rig.command(arguments).env("TMPDIR", temporary.path())), temporary)
}

#[test]
fn the_demo_shows_both_verdicts_and_a_ledger_that_verifies() {
    let mut rig = Rig::new();
    let (run, kept) = demo(&rig, &["demo"]);
    assert_eq!(run.status, 0, "{run:?}");
    let verdicts = run.stdout.lines().filter_map(|line| Some(line.split_once("  ")?.0)).filter(|word| !word.is_empty());
    assert_eq!(verdicts.collect::<Vec<_>>(), ["PASS", "PASS", "FAIL", "FAIL", "OK"], "{}", run.stdout);
    let mut folders = kept.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
    rig.home = folders.find(|folder| folder.join("daemon.json").exists()).unwrap();
    let overview = get(run.stdout.lines().last().unwrap()).text();
    rig.stop();
    assert!(overview.contains("Dark mode") && overview.contains("No page is open"), "{overview}");
}

#[test]
fn the_demo_keeps_its_proof_out_of_the_users_ledger() {
    let mut rig = Rig::new();
    let (run, _kept) = demo(&rig, &["demo", "--json"]);
    assert!(!rig.home.exists());
    rig.home = serde_json::from_str::<Value>(&run.stdout).unwrap()["home"].as_str().unwrap().into();
    rig.stop();
    assert_eq!(rig.json(&["log", "verify"]).0, 0);
}

#[test]
fn the_demo_fails_without_a_browser() {
    let mut rig = Rig::new();
    rig.browser = rig.dir().join("missing");
    let (run, kept) = demo(&rig, &["demo"]);
    assert!(run.status == 2 && run.stderr.starts_with("GP_E_NO_BROWSER: "), "{run:?}");
    assert_eq!(kept.path().read_dir().unwrap().count(), 0);
}
