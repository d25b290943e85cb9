//! The integrity page: the browser's own verdict, its memory, and countersigning.

use std::fs;
use std::path::Path;

use glassledger_ledger::SignedHead;
use serde_json::json;

use super::{Browser, press, recorded};
use crate::support::http::{get, request};
use crate::support::{Rig, Site};

/// Serves a healthy daemon's own pages and scripts, and returns the site's address.
fn mirror(rig: &Rig, site: &Site) -> String {
    let link = rig.dashboard(&["--read-only"]);
    let base = &link[link.find("/d/").unwrap()..];
    let assets = Path::new(env!("CARGO_MANIFEST_DIR")).join("web/assets");
    let files = ["", "verifier/"].into_iter().flat_map(|folder| {
        let entries =
            assets.join(folder).read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
        entries.map(move |entry| format!("assets/{folder}{}", entry.file_name().to_string_lossy()))
    });
    for path in files.chain(["integrity".into(), String::new()]) {
        site.serve(&format!("{base}{path}"), 200, &[], &get(&format!("{link}{path}")).text());
    }
    site.origin() + base
}

#[test]
fn the_browser_catches_tampering_while_the_server_claims_that_all_is_well() {
    let (rig, _) = recorded();
    let liar = mirror(&rig, &rig.site);
    let serve = |status, bundle: &str| {
        rig.site.serve(&format!("{}bundle.jsonl", &liar[rig.site.origin().len()..]), status, &[], bundle)
    };
    let bundle = rig.printed(&["log", "export", "-"]);
    let tampered = |change: &dyn Fn(&mut Vec<&str>)| {
        let mut lines = bundle.lines().collect();
        change(&mut lines);
        lines.join("\n")
    };
    serve(200, &bundle);
    let mut browser = Browser::at(&format!("{liar}integrity"));
    browser.sees("Consistent, but unpinned").press("button", "Verify again").sees("Intact");
    for (bundle, verdict) in [
        (bundle.replace("Export", "Import"), "Broken at event 5"),
        (tampered(&|lines| _ = lines.remove(4)), "Broken at event 3"),
        (tampered(&|lines| lines.swap(5, 6)), "Broken at event 4"),
        (tampered(&|lines| _ = lines.remove(8)), "Broken at event 7"),
        (tampered(&|lines| _ = lines.pop()), "Broken: this ledger does not verify"),
        (rig.printed(&["log", "prove", &press(&rig, "Export")]), "does not verify|Could not verify|Alarm"),
    ] {
        serve(200, &bundle);
        for page in ["integrity", ""] {
            browser.go(&format!("{liar}{page}"));
            let waited = json!({"for": {"selector": "#status.fail, #status.inconclusive"}, "timeoutMs": 60_000});
            browser.client.call("gp_wait", waited).json();
            let outline = browser.outline();
            assert!(verdict.split('|').any(|words| outline.contains(words)), "{verdict}: {outline}");
            assert_eq!(browser.count("#status.pass, #checks .pass, #countersign button:enabled"), 0, "{verdict}");
        }
    }
    serve(500, "");
    browser.go(&format!("{liar}integrity")).sees("Could not verify");
}

#[test]
fn the_pin_follows_rotation_and_erasure_and_a_rollback_or_replacement_raises_the_alarm() {
    let (rig, [id, _]) = recorded();
    let (page, backup) = (format!("{}integrity", rig.dashboard(&["--read-only"])), rig.dir().join("backup"));
    let mut browser = Browser::at(&page);
    browser.sees("pinned from now on");
    rig.printed(&["log", "rotate-key"]);
    rig.stop();
    fs::create_dir(&backup).unwrap();
    let files = ["ledger.redb", "ledger.head", "ledger.key", "views.redb", "decisions.jsonl"];
    files.iter().for_each(|name| _ = fs::copy(rig.home.join(name), backup.join(name)).unwrap());
    rig.printed(&["log", "erase", "--operation", &id, "--yes"]);
    browser.go(&page).sees("Intact").sees("2 events erased").sees("handed over at event 8");
    assert_eq!(browser.count("#checks .pass"), 3);
    assert_eq!(browser.press("button", "Check every signature").sees("Intact").count("#checks .pass"), 4);

    rig.stop();
    files.iter().for_each(|name| _ = fs::copy(backup.join(name), rig.home.join(name)).unwrap());
    rig.printed(&["log", "verify"]);
    rig.printed(&["daemon", "start"]);
    browser.go(&page).sees("rolled back").go(&page.replace("integrity", "")).sees("rolled back");
    browser.go(&page.replace("integrity", "timeline")).sees("rolled back");

    rig.stop();
    files.iter().for_each(|name| fs::remove_file(rig.home.join(name)).unwrap());
    rig.printed(&["daemon", "start"]);
    browser.go(&page).sees("this ledger was replaced").press("button", "Forget this ledger");
    browser.client.call("gp_dialog", json!({"action": "accept"})).json();
    browser.sees("Consistent, but unpinned");
}

#[test]
fn an_auditor_countersigns_with_a_key_that_the_browser_keeps() {
    let (rig, _) = recorded();
    let link = rig.dashboard(&[]);
    let mut browser = Browser::at(&link);
    for (page, said) in [
        (&link, "recorded as event 8"),
        (&rig.dashboard(&["--read-only"]), "does not record it"),
        (&link, "recorded as event 9"),
    ] {
        browser.go(&format!("{page}integrity")).sees("Your browser verified").fill("[name=name]", "auditor.example");
        browser.press("button", "Countersign this head").sees(said);
    }
    let events = rig.json(&["log", "show", "--kind", "countersign"]).1["events"].take();
    let (key, note) = (events[0]["body"]["key"].as_str().unwrap(), events[0]["body"]["head"].as_str().unwrap());
    assert_eq!((&events[1]["body"]["key"], &events[0]["body"]["actor"]["door"]), (&json!(key), &json!("dashboard")));
    assert!(key.starts_with("auditor.example+") && note.parse::<SignedHead>().unwrap().is_countersigned_by(key));
    rig.printed(&["log", "verify", "--since", rig.save("head", note)]);

    let other = Rig::new();
    let cases = [
        (&link, note.replace("\n8\n", "\n7\n"), key),
        (&other.dashboard(&[]), note.to_owned(), key),
        (&link, note.to_owned(), &rig.printed(&["log", "key"])),
    ];
    for (link, head, key) in cases {
        let body = json!({"head": head, "key": key.trim()}).to_string();
        assert_eq!(request("POST", &format!("{link}commands/countersign"), &[], &body).status, 400);
    }
}
