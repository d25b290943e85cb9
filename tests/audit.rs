//! What an auditor is handed: receipts, reports, partial bundles, and the check of the projections.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::process::Signal;
use crate::support::{Helper, Rig, SETTINGS, Site, named, wait_until};

fn press(rig: &Rig, title: &str) -> String {
    rig.json(&["act", "press", "--role", "button", "--title", title]).1["operationId"].as_str().unwrap().to_owned()
}

fn kinds(events: &Value) -> Vec<&str> {
    events.as_array().unwrap().iter().map(|event| event["body"]["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_receipt_proves_one_operation_offline_and_shows_no_other() {
    let mut rig = Rig::new();
    rig.printed(&["attach", &rig.site.add(SETTINGS)]);
    let other = press(&rig, "Export");
    rig.printed(&["log", "rotate-key"]);
    let id = press(&rig, "Add one");
    let (key, receipt) = (rig.printed(&["log", "key"]), rig.printed(&["log", "prove", &id]));
    assert!(receipt.contains(&id) && !receipt.contains(&other) && !receipt.contains("Export"), "{receipt}");
    let over_mcp = rig.mcp().call("gp_ledger", json!({"op": "prove", "operationId": id})).json();
    assert_eq!(over_mcp, receipt.parse::<Value>().unwrap());
    rig.save("head", &rig.printed(&["log", "head"]));
    rig.stop();
    fs::remove_file(rig.home.join("ledger.key")).unwrap();
    assert_eq!(rig.printed(&["log", "prove", &id, "--until", "head"]), receipt);

    rig.home = rig.dir().join("unused");
    for text in [receipt.clone(), format!("\u{feff}{over_mcp:#}").replace('\n', "\r\n")] {
        let (status, verdict) = rig.json(&["log", "verify", rig.save("receipt", &text), "--key", &key]);
        assert_eq!((status, kinds(&verdict["events"])), (0, vec!["act.intent", "act.result", "decision"]));
    }
    let (status, verdict) = rig.json(&["log", "verify", rig.save("edited", &receipt.replace("Add one", "Add two"))]);
    assert_eq!((status, &verdict["firstBadSeq"], &verdict["events"]), (1, &over_mcp["events"][0]["seq"], &Value::Null));
    assert!(!rig.home.exists());
}

#[test]
fn a_report_verifies_only_as_it_was_exported() {
    let rig = Rig::new();
    let mut client = rig.open("<button>-----BEGIN GLASSLEDGER RECEIPT----- <b>\u{202e}</button>");
    let id =
        client.call("gp_act", json!({"selector": {"role": "button"}, "action": "press"})).json()["operationId"].take();
    for format in ["markdown", "html"] {
        let report = client.call("gp_export_evidence", json!({"operationId": id, "format": format})).text;
        let printed = rig.printed(&["report", id.as_str().unwrap(), "--format", format]);
        for text in [&report, &printed, &format!("\u{feff}{}\r\n", report.replace('\n', "\r\n"))] {
            let (status, verdict) = rig.json(&["log", "verify", rig.save("report", text)]);
            assert_eq!((status, &verdict["subject"]), (0, &json!("report")), "{verdict}");
        }
        let padded = format!("{report}{}Approved", " ".repeat(33 << 20));
        let cut = &report[..report.rfind("-----END").unwrap()];
        for text in [
            &report.replacen("fail", "pass", 1),
            &format!("{report}\nApproved"),
            &format!("Approved\n{report}"),
            cut,
            &padded,
        ] {
            assert_eq!(rig.json(&["log", "verify", rig.save("report", text)]).0, 1, "{text:.2000}");
        }
    }
}

/// These files are frozen: people keep reports, so a change to how one is rendered must not make them fail.
#[test]
fn reports_that_were_exported_earlier_still_verify() {
    let rig = Rig::new();
    for name in ["action.md", "assertion.html", "page.html"] {
        let (status, verdict) =
            rig.json(&["log", "verify", &format!("{}/tests/reports/{name}", env!("CARGO_MANIFEST_DIR"))]);
        assert_eq!((status, &verdict["subject"]), (0, &json!("report")), "{name}: {verdict}");
    }
}

#[test]
fn any_two_heads_have_a_consistency_proof() {
    let rig = Rig::new();
    rig.printed(&["daemon", "start"]);
    for name in ["first", "second", "third"] {
        rig.save(name, &rig.printed(&["log", "head"]));
        rig.printed(&["log", "rotate-key"]);
    }
    rig.printed(&["log", "prove", "--since", "first", "--until", "third", "-o", "proof"]);
    let (status, verdict) = rig.json(&["log", "verify", "proof", "--since", "first"]);
    assert_eq!((status, &verdict["extends"], &verdict["size"]), (0, &json!(1), &json!(3)));
    assert_eq!(rig.json(&["log", "verify", "proof", "--since", "second"]).0, 1);
    assert_eq!(rig.json(&["log", "prove", "--since", "third", "--until", "first"]).1["code"], "GP_E_BAD_PARAMS");
}

#[test]
fn an_export_of_one_project_or_period_withholds_the_rest() {
    let (rig, elsewhere) = (Rig::new(), Site::start());
    let (ours, theirs) = (rig.site.add(SETTINGS), elsewhere.add("<button>Merger plan</button>"));
    rig.printed(&["attach", &ours]);
    press(&rig, "Add one");
    rig.printed(&["goto", &theirs]);
    press(&rig, "Merger plan");
    let bundle = rig.printed(&["log", "export", "-", "--project", &ours]);
    assert!(bundle.contains("Add one") && !bundle.contains("Merger") && !bundle.contains(&theirs));
    let whole = rig.printed(&["log", "export", "-"]);
    assert_eq!([&bundle, &whole].map(|text| text.matches("{\"blob\"").count()), [3, 6]);
    assert_eq!(rig.json(&["log", "verify", rig.save("ours", &bundle)]).0, 1);
    let (status, verdict) = rig.json(&["log", "verify", "ours", "--allow-partial"]);
    assert_eq!((status, &verdict["withheld"]), (0, &json!(4)));

    let moved = rig.json(&["log", "show", "--kind", "goto"]).1["events"][0]["time"].take();
    assert_eq!(rig.printed(&["log", "export", "-", "--before", moved.as_str().unwrap()]), bundle);
    assert_eq!(rig.json(&["log", "export", "later", "--after", moved.as_str().unwrap()]).1["withheld"], 4);
}

#[test]
fn a_link_to_another_origin_leaves_the_project() {
    let (rig, elsewhere) = (Rig::new(), Site::start());
    let ours = rig.site.add(&format!("<a href='{}'>Away</a>", elsewhere.add("<input aria-label=Name>")));
    rig.printed(&["attach", &ours]);
    rig.printed(&["act", "press", "--role", "link"]);
    rig.printed(&["act", "type", "--role", "textbox", "--text", "Merger plan"]);
    let bundle = rig.printed(&["log", "export", "-", "--project", &ours]);
    assert!(bundle.contains("Away") && !bundle.contains("Merger"));
}

#[test]
fn the_listing_is_filtered() {
    let rig = Rig::new();
    rig.printed(&["attach", &rig.site.add(SETTINGS)]);
    let (dead, _) = (press(&rig, "Export"), press(&rig, "Add one"));
    rig.printed(&["attach", &rig.site.add(SETTINGS), "-s", "other"]);
    let cases: [(&[&str], &[&str]); 7] = [
        (&["--outcome", "fail"], &["act.result", "decision"]),
        (&["--operation", &dead], &["act.intent", "act.result", "decision"]),
        (&["--kind", "act", "--text", "EXPORT"], &["act.intent", "act.result"]),
        (&["-s", "other"], &["attach"]),
        (&["-s", "default", "--limit", "1"], &["decision"]),
        (&["--after", "1h", "--from", "0", "--limit", "1"], &["log.genesis"]),
        (&["--before", "1h"], &[]),
    ];
    for (flags, wanted) in cases {
        assert_eq!(kinds(&rig.json(&[&["log", "show"], flags].concat()).1["events"]), wanted, "{flags:?}");
    }
    for flags in [["--after", "soon"], ["--outcome", "good"], ["--project", "./missing"]] {
        assert_eq!(rig.json(&[&["log", "show"], &flags[..]].concat()).1["code"], "GP_E_BAD_PARAMS");
    }
}

#[test]
fn a_follower_misses_nothing_across_an_erasure_and_a_crash_and_ends_with_its_reader() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    let mut follower = Helper::start(rig.command(&["log", "show", "--follow", "--json"]).stdout(Stdio::piped()));
    let mut lines = BufReader::new(follower.0.stdout.take().unwrap()).lines();
    let mut next = || lines.next().unwrap().unwrap().parse::<Value>().unwrap()["seq"].as_u64().unwrap();
    assert_eq!([next(), next()], [0, 1]);
    client.call("gp_act", json!({"selector": named("button", "Add one"), "action": "press"})).json();
    rig.printed(&["log", "erase", "1", "--yes"]);
    rig.signal_daemon(Signal::KILL);
    let last = rig.json(&["log", "rotate-key"]).1["ledger"]["seq"].as_u64().unwrap();
    assert_eq!((2..=last).map(|_| next()).collect::<Vec<_>>(), (2..=last).collect::<Vec<_>>());
    drop(lines);
    wait_until("the follower has ended", || follower.0.try_wait().unwrap().is_some());
}

#[test]
fn projections_that_differ_from_a_replay_fail_until_they_are_rebuilt() {
    let rig = Rig::new();
    rig.printed(&["attach", &rig.site.add(SETTINGS)]);
    for title in ["Export", "Add one", "Add one"] {
        press(&rig, title);
    }
    let state = || {
        let (status, verdict) = rig.json(&["log", "verify"]);
        (status, verdict["projections"]["state"].as_str().unwrap().to_owned())
    };
    let path = rig.home.join("decisions.jsonl");
    let whole = fs::read_to_string(&path).unwrap();
    let last = whole.trim_end().rfind('\n').unwrap() + 1;
    let tamperings = [&whole.replacen("fail", "pass", 1), &whole[..last], &whole[..last + 9], &whole.repeat(2), ""];
    for running in [true, false] {
        for tampered in tamperings {
            if !running {
                rig.stop();
            }
            assert_eq!(state(), (0, "current".into()));
            fs::write(&path, tampered).unwrap();
            assert_eq!(state(), (1, "differs".into()), "{tampered}");
            assert_eq!(fs::read_to_string(&path).unwrap(), tampered);
            rig.printed(&["log", "rebuild"]);
            assert_eq!(fs::read_to_string(&path).unwrap(), whole);
        }
    }

    rig.stop();
    let views = rig.home.join("views.redb");
    let database = redb::Database::open(&views).unwrap();
    let transaction = database.begin_write().unwrap();
    let postings = redb::TableDefinition::<(&str, u64), ()>::new("postings");
    assert!(transaction.open_table(postings).unwrap().remove(("kattach", 1)).unwrap().is_some());
    transaction.commit().unwrap();
    drop(database);
    assert_eq!(state(), (1, "differs".into()));
    fs::write(&views, "not a database").unwrap();
    assert_eq!(state(), (1, "differs".into()));
    fs::remove_file(&views).unwrap();
    assert_eq!(state(), (0, "behind".into()));
}
