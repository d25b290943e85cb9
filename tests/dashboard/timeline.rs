//! The timeline: its stream, filters, pages and exports.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use glassledger_ledger::{Draft, Ledger};
use serde_json::{Value, json};

use super::{Browser, press, recorded};
use crate::support::Rig;
use crate::support::http::{get, request};
use crate::support::process::Signal;

const HOUR_MS: i64 = 3_600_000;

fn seqs(events: &Value) -> Vec<u64> {
    events.as_array().unwrap().iter().map(|event| event["seq"].as_u64().unwrap()).collect()
}

/// The seqs on every page of a search, following each link to older events.
fn paged(link: &str, filters: &str) -> Vec<u64> {
    let (mut query, mut found) = (Some(filters.to_owned()), Vec::new());
    while let Some(asked) = query.take() {
        let html = get(&format!("{link}timeline?{asked}")).text();
        found.extend(
            html.split("<tr id=\"event-").skip(1).map(|row| row.split('"').next().unwrap().parse::<u64>().unwrap()),
        );
        query =
            html.split_once("cursor=").map(|(_, rest)| format!("{filters}&cursor={}", rest.split('"').next().unwrap()));
    }
    found
}

#[test]
fn new_events_appear_live_once_each_and_across_a_dropped_connection() {
    let (rig, _) = recorded();
    let mut browser = Browser::at(&format!("{}timeline?outcome=fail", rig.dashboard(&["--read-only"])));
    browser.sees("Live");
    let (passed, failed) = (press(&rig, "Add one"), press(&rig, "Export"));
    assert!(!browser.sees(&failed).outline().contains(&passed));

    rig.signal_daemon(Signal::KILL);
    browser.sees("Offline");
    let actor = json!({"door": "cli", "client": "test", "user": "test"});
    let missed = json!({"kind": "decision", "operationId": "missed", "outcome": "fail", "citable": false, "session": "a", "actor": actor});
    Ledger::open(&rig.home).unwrap().append(vec![Draft::new(missed.to_string())]).wait().unwrap();
    rig.printed(&["daemon", "start"]);
    assert_eq!(browser.sees("missed").count("#rows tr"), 5);
}

#[test]
fn the_stream_resumes_from_the_last_id() {
    let (rig, _) = recorded();
    let mut stream = request("GET", &format!("{}stream?from=0", rig.dashboard(&[])), &["Last-Event-ID: 6"], "");
    assert_eq!(stream.message()["size"], 8);
    assert_eq!(seqs(&stream.message()["events"]), [7, 6]);
    rig.printed(&["observe"]);
    assert_eq!(seqs(&stream.message()["events"]), [8]);
}

#[test]
fn every_filter_finds_through_the_index_what_a_scan_finds() {
    let (rig, clock) = (Rig::new(), Arc::new(AtomicI64::new(0)));
    let ledger = Ledger::open_with_clock(&rig.home, {
        let clock = clock.clone();
        move || clock.load(Ordering::Relaxed)
    })
    .unwrap();
    for round in 0..40_i64 {
        // The clock steps back now and then.
        clock.store((round * 7 % 40) * HOUR_MS + round, Ordering::Relaxed);
        let project =
            ["http://a.test", "http://b.test", "file:///src/app/", "file:///src/app/sub/"][round as usize % 4];
        let outcome = ["pass", "fail", "blocked"][round as usize % 3];
        let step = |kind| {
            let mut body = json!({"kind": kind, "session": format!("s{}", round % 5), "project": project, "reason": format!("Round {round}")});
            body["outcome"] = Some(outcome).filter(|_| kind == "decision").into();
            Draft::new(body.to_string())
        };
        ledger.append(["dialog", "dialog.result", "detach", "decision"].map(step).into()).wait().unwrap();
    }
    drop(ledger);
    let link = rig.dashboard(&[]);
    let cases: [&[(&str, &str)]; 11] = [
        &[],
        &[("session", "s2")],
        &[("project", "http://a.test/page")],
        &[("project", "file:///src/app/")],
        &[("outcome", "fail")],
        &[("kind", "dialog")],
        &[("kind", "detach"), ("session", "s1")],
        &[("text", "round 1")],
        &[("after", "1970-01-01T09:00"), ("before", "1970-01-01T20:30")],
        &[("after", "1970-01-01T05:30"), ("outcome", "pass")],
        &[("before", "1970-01-02T03:00"), ("project", "http://b.test")],
    ];
    for filters in cases {
        let flags: Vec<_> = filters.iter().map(|(name, value)| format!("--{name}={value}")).collect();
        let words: Vec<_> =
            ["log", "show", "--limit", "1000"].into_iter().chain(flags.iter().map(String::as_str)).collect();
        let (mut scanned, query) = (
            seqs(&rig.json(&words).1["events"]),
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filters).finish(),
        );
        assert!(scanned.len() >= 8, "{query}");
        assert_eq!(seqs(&get(&format!("{link}events.json?{query}")).json().1), scanned, "{query}");
        scanned.reverse();
        assert_eq!(paged(&link, &query), scanned, "{query}");
    }
    assert_eq!(get(&format!("{link}events.json?after=1971-01-01&before=1970-01-01")).json().1, json!([]));
    for query in ["after=soon", "outcome=good", "cursor=-1"] {
        assert_eq!(get(&format!("{link}timeline?{query}")).status, 400);
    }
    rig.printed(&["log", "verify"]);
}

#[test]
fn a_spreadsheet_gets_text_and_no_formula() {
    let (rig, [id, _]) = recorded();
    for text in ["=1+1", " @SUM(A1)", "a \"quoted\",\nline"] {
        rig.printed(&["note", &id, text]);
    }
    let csv = get(&format!("{}events.csv?kind=note", rig.dashboard(&[]))).text();
    assert!(csv.starts_with("\u{feff}seq,") && csv.matches("\r\n").count() == 4, "{csv}");
    for cell in [",\"'=1+1\",", ",\"' @SUM(A1)\",", ",\"a \"\"quoted\"\",\nline\","] {
        assert!(csv.contains(cell), "{csv}");
    }
}
