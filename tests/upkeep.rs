//! What the ledger's owner does to it: rotating, erasing, retaining and recovering.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use base64::Engine;
use serde_json::{Value, json};

use crate::support::process::Signal;
use crate::support::{Rig, Run, SETTINGS, named, wait_until};

const SECRET: &str = "tok 9\"f3/Zebra";
/// The part of it that no spelling changes.
const CORE: &str = "Zebra";

fn erase_text(rig: &Rig, text: &str, flags: &[&str]) -> (i32, Value) {
    let input = File::open(rig.dir().join(rig.save("text", &format!("\u{feff}{text}\r\n")))).unwrap();
    let run = Run::of(rig.command(&["log", "erase", "--text", "--json"]).args(flags).stdin(input));
    (run.status, run.stdout.parse().unwrap())
}

fn holders(folder: &Path, text: &str) -> Vec<String> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let holds = |path: &Path| fs::read(path).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(text));
    let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
    entries
        .flat_map(
            |path| if path.is_dir() { holders(&path, text) } else { Vec::from_iter(holds(&path).then(|| name(&path))) },
        )
        .collect()
}

/// The blobs of a fresh export, which must verify, as must the store.
fn verified_blobs(rig: &Rig) -> Vec<String> {
    let bundle = rig.printed(&["log", "export", "-"]);
    rig.printed(&["log", "verify", rig.save("bundle", &bundle)]);
    rig.printed(&["log", "verify"]);
    let data = bundle.lines().filter_map(|line| line.parse::<Value>().unwrap()["data"].as_str().map(str::to_owned));
    data.map(|data| String::from_utf8_lossy(&base64::engine::general_purpose::STANDARD.decode(data).unwrap()).into())
        .collect()
}

fn artifact(rig: &Rig, name: &str, text: &str, age: Duration) {
    let path = rig.home.join("artifacts/one").join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    File::open(path).unwrap().set_modified(SystemTime::now() - age).unwrap();
}

#[test]
fn an_erased_text_is_in_no_file_and_everything_still_verifies() {
    let rig = Rig::new();
    rig.printed(&[
        "attach",
        &rig.site.add("<button onclick='this.textContent += 1'>Bystander</button>"),
        "-s",
        "clean",
        "--keep-images",
    ]);
    rig.printed(&["act", "press", "--role", "button", "-s", "clean"]);
    let bystanders = verified_blobs(&rig);
    rig.printed(&["attach", &rig.site.add("<form><label>Note <input name=n></label></form>"), "--keep-images"]);
    let (_, typed) = rig.json(&["act", "type", "--role", "textbox", "--text", SECRET]);
    rig.cli(&["act", "confirm", "--role", "textbox"]);
    rig.cli(&["act", "press", "--title", SECRET]);
    artifact(&rig, "trace.txt", SECRET, Duration::ZERO);
    artifact(&rig, "other.txt", "nothing", Duration::ZERO);
    fs::write(rig.home.join("daemon.log"), SECRET).unwrap();
    let (decisions, head) = (fs::read(rig.home.join("decisions.jsonl")).unwrap(), rig.printed(&["log", "head"]));
    assert!(verified_blobs(&rig).iter().any(|blob| blob.contains(CORE)));

    assert_eq!(erase_text(&rig, SECRET, &[]).1["code"], "GP_E_BAD_PARAMS");
    assert_eq!(erase_text(&rig, SECRET, &["--yes", "--reason", SECRET]).1["code"], "GP_E_BAD_PARAMS");
    assert_eq!(erase_text(&rig, "tok", &["--yes"]).1["code"], "GP_E_BAD_PARAMS");
    let (_, planned) = erase_text(&rig, SECRET, &["--dry-run"]);
    assert_eq!(rig.printed(&["log", "head"]), head);

    let (status, erased) = erase_text(&rig, SECRET, &["--yes"]);
    assert_eq!((status, &erased["seqs"], &erased["sessions"]), (0, &planned["seqs"], &json!(["default"])), "{erased}");
    assert_eq!(holders(&rig.home, CORE), [""; 0]);
    assert_eq!(holders(&rig.home, "nothing").iter().filter(|name| *name == "other.txt").count(), 1);
    let blobs = verified_blobs(&rig);
    let images = |blobs: &[String]| blobs.iter().filter(|blob| blob.contains("IHDR")).count();
    assert!(bystanders.iter().all(|blob| blobs.contains(blob)) && !blobs.iter().any(|blob| blob.contains(CORE)));
    assert_eq!((images(&blobs), images(&bystanders)), (2, 2));
    assert_eq!(fs::read(rig.home.join("decisions.jsonl")).unwrap(), decisions);
    rig.printed(&["log", "verify", "--since", rig.save("head", &head)]);
    assert!(rig.cli(&["diagnose", typed["operationId"].as_str().unwrap()]).stderr.contains("was erased"));
    rig.printed(&["act", "press", "--role", "button", "-s", "clean"]);

    rig.signal_daemon(Signal::KILL);
    rig.printed(&["daemon", "start"]);
    assert_eq!(rig.json(&["log", "show", "--kind", "act.indeterminate"]).1["events"], json!([]));
}

#[test]
fn copies_that_were_cut_short_or_are_still_on_their_way_are_erased_too() {
    let rig = Rig::new();
    let secret: String = (0..60).map(|number| format!("{CORE}{number}")).collect();
    rig.printed(&[
        "attach",
        &rig.site.add(
            "<input aria-label=Note><button onclick='throw Error(document.querySelector(`input`).value)'>Go</button>",
        ),
    ]);
    for text in [&secret, &format!("{} {secret}", "w".repeat(150)), &format!("{secret}!")] {
        rig.printed(&["act", "type", "--role", "textbox", "--text", text]);
    }
    rig.cli(&["act", "press", "--role", "button"]);
    rig.printed(&[
        "attach",
        &rig.site.add("<button onclick='fetch(`/api?ms=1500`)'>Slow</button><h1>Title</h1>"),
        "-s",
        "other",
    ]);
    let mut client = rig.mcp();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            client.call("gp_act", json!({"session": "other", "selector": {"role": "button"}, "action": "press"}))
        });
        wait_until("the action is under way", || rig.site.hits("/api") > 0);
        assert_eq!(erase_text(&rig, &secret, &["--yes"]).0, 0);
    });
    assert_eq!(rig.json(&["log", "show", "--limit", "1"]).1["events"][0]["body"]["kind"], "log.erase");
    assert_eq!(holders(&rig.home, CORE), [""; 0]);
    assert!(!verified_blobs(&rig).concat().contains(CORE));
}

#[test]
fn a_text_that_cannot_be_erased_is_named_and_fails_the_command() {
    let rig = Rig::new();
    rig.printed(&["daemon", "start"]);
    rig.printed(&["log", "rotate-key", "--reason", CORE]);
    let (status, erased) = erase_text(&rig, CORE, &["--yes"]);
    let remaining = json!(["event 1, a log.rotate, which cannot be erased", "the file ledger.redb"]);
    assert_eq!((status, &erased["remaining"]), (1, &remaining));
}

#[test]
fn an_erased_operation_keeps_its_verdict() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    let dead = client.call("gp_act", json!({"selector": named("button", "Export"), "action": "press"})).json();
    for seqs in [["2", "0"], ["2", "4"], ["2", "99"]] {
        assert_eq!(rig.json(&[&["log", "erase", "--yes"], &seqs[..]].concat()).0, 2);
    }
    let (_, erased) = rig.json(&["log", "erase", "--operation", dead["operationId"].as_str().unwrap(), "--yes"]);
    assert_eq!(erased["seqs"], json!([2, 3]));
    assert!(verified_blobs(&rig).is_empty());
    assert_eq!(rig.json(&["log", "show", "--outcome", "fail"]).1["events"][0]["seq"], 4);
    assert_eq!(holders(&rig.home, "Export"), [""; 0]);
    client.call("gp_observe", json!({})).json();
    assert_eq!(verified_blobs(&rig).len(), 1);
}

#[test]
fn a_rotation_keeps_old_pins_and_heads_good_and_drops_the_old_secret() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    let (key, secret) = (rig.printed(&["log", "key"]), fs::read_to_string(rig.home.join("ledger.key")).unwrap());
    rig.save("head", &rig.printed(&["log", "head"]));
    let (_, rotated) = rig.json(&["log", "rotate-key"]);
    client.call("gp_observe", json!({})).json();
    assert_eq!(holders(&rig.home, secret.trim()), [""; 0]);
    assert_ne!(rotated["key"], key.trim());
    assert_eq!(rotated["key"], rig.printed(&["log", "key", "--current"]).trim());
    for pin in [&key, rotated["key"].as_str().unwrap()] {
        rig.printed(&["log", "verify", "--key", pin, "--since", "head"]);
    }
}

#[test]
fn retention_removes_the_longest_unused_and_holds_across_restarts() {
    let rig = Rig::new();
    for title in ["Oldest", "Middle", "Newest"] {
        rig.printed(&["attach", &rig.site.add(&format!("<h1>{title}</h1>"))]);
        rig.printed(&["observe"]);
    }
    let stored = rig.json(&["log", "retain"]).1["keptBytes"].as_u64().unwrap();
    let size = format!("{}B", stored - 1);
    assert_eq!(rig.json(&["log", "retain", "--max-size", &size]).1["code"], "GP_E_BAD_PARAMS");
    assert_eq!(rig.json(&["log", "retain", "--max-size", &size, "--yes"]).1["blobs"], 1);
    let blobs = verified_blobs(&rig);
    assert!(blobs.len() == 2 && !blobs.concat().contains("Oldest"));

    assert_eq!(rig.json(&["log", "retain", "--max-age", "1d"]).1["policy"], json!({"maxAgeMs": 86_400_000}));
    rig.stop();
    artifact(&rig, "old.txt", "kept?", Duration::from_secs(90_000));
    artifact(&rig, "new.txt", "kept?", Duration::from_secs(80_000));
    rig.printed(&["daemon", "start"]);
    wait_until("the old artifact is gone", || holders(&rig.home, "kept?") == ["new.txt"]);
    let record = rig.json(&["log", "show", "--kind", "log.erase", "--limit", "1"]).1["events"][0]["body"].take();
    assert_eq!((&record["reason"], &record["actor"]["door"]), (&json!("retention"), &json!("daemon")));
    assert_eq!((record["artifacts"].as_array().unwrap().len(), verified_blobs(&rig).len()), (1, 2));

    rig.printed(&["log", "retain", "--max-age", "0s", "--yes"]);
    assert!(verified_blobs(&rig).is_empty());
    rig.printed(&["log", "retain", "--off"]);
    assert_eq!(rig.json(&["log", "retain"]).1["policy"], json!({}));
}

#[test]
fn recovery_keeps_the_old_files_and_starts_a_ledger_that_cites_them() {
    let rig = Rig::new();
    let refused = |words: &[&str]| rig.json(words).1["code"].take();
    for verb in ["recover", "rebuild", "rotate-key", "retain"] {
        assert_eq!(refused(&["log", verb]), "GP_E_LEDGER");
    }
    assert!(!rig.home.exists());
    let url = rig.site.add(SETTINGS);
    rig.printed(&["attach", &url]);
    rig.stop();
    let store = rig.home.join("ledger.redb");
    let old = fs::read(&store).unwrap();
    rig.printed(&["attach", &url]);
    rig.printed(&["act", "press", "--title", "Add one"]);
    assert!(rig.cli(&["log", "recover"]).stderr.contains("daemon stop"));
    rig.stop();
    assert_eq!(refused(&["log", "recover"]), "GP_E_BAD_PARAMS");

    let (head, decisions) = (rig.printed(&["log", "head"]), fs::read(rig.home.join("decisions.jsonl")).unwrap());
    fs::write(&store, &old).unwrap();
    assert!(rig.cli(&["attach", &url]).stderr.contains("glassledger log recover"));
    let (_, recovered) = rig.json(&["log", "recover"]);
    rig.printed(&["attach", &url]);
    rig.printed(&["log", "verify", "--key", recovered["key"].as_str().unwrap()]);
    let kept = Path::new(recovered["kept"].as_str().unwrap());
    assert!(fs::read(kept.join("ledger.redb")).unwrap() == old);
    assert_eq!(fs::read(kept.join("decisions.jsonl")).unwrap(), decisions);
    assert_eq!(rig.json(&["log", "show", "--kind", "log.recover"]).1["events"][0]["body"]["oldHead"], head);
}

#[test]
fn verdicts_without_their_ledger_do_not_get_a_new_one() {
    let rig = Rig::new();
    rig.printed(&["attach", &rig.site.add(SETTINGS)]);
    rig.printed(&["act", "press", "--title", "Add one"]);
    rig.stop();
    for name in ["ledger.redb", "ledger.key", "ledger.head"] {
        fs::remove_file(rig.home.join(name)).unwrap();
    }
    assert_eq!(rig.json(&["daemon", "start"]).1["code"], "GP_E_LEDGER");
    assert!(
        !rig.home.join("ledger.redb").exists() && holders(&rig.home, "\"outcome\":\"pass\"") == ["decisions.jsonl"]
    );
}
