use std::fs;

use glassledger_schemas::command::{Property, Scalar};
use glassledger_schemas::event::{ActResult, Intent, Scene};
use glassledger_schemas::id::new_operation_id;
use glassledger_schemas::measure::PageError;
use glassledger_schemas::pack::{Assertion, CircuitBreaker, Class, Level, Outcome, Pack, Target};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::*;

const TITLE: &str = "<script>[Save](x)\u{2028}";

fn open(folder: &TempDir) -> Journal {
    Journal::open(&Home::at(folder.path()).unwrap()).unwrap()
}

fn fresh() -> (TempDir, Journal) {
    let folder = tempfile::tempdir().unwrap();
    let journal = open(&folder);
    (folder, journal)
}

/// While the journal is open, the copy is what `kill -9` would leave.
fn copy(folder: &TempDir) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    copy
}

fn decisions(folder: &TempDir) -> String {
    fs::read_to_string(folder.path().join("decisions.jsonl")).unwrap()
}

async fn record(journal: &Journal, session: &str, events: impl IntoIterator<Item = What>) -> LedgerRef {
    let event = |what| Event { dimension: Some("a-1".into()), ..Event::new(what, session, Actor::default()) };
    journal
        .record(events.into_iter().map(|what| Entry { event: event(what), blobs: Vec::new() }).collect())
        .await
        .unwrap()
}

async fn intend(journal: &Journal, session: &str) -> Intent {
    let target = Target { role: "button".into(), title: Some(TITLE.into()), identifier: None };
    let intent = Intent { operation_id: new_operation_id(), target, ..Intent::default() };
    record(journal, session, [What::Intent(intent.clone().into())]).await;
    intent
}

async fn act(journal: &Journal, session: &str, class: Class) -> Pack {
    let mut pack = evidence::unmeasured(&intend(journal, session).await, None, 0);
    (pack.attribution.level, pack.circuit_breaker) = (Level::Soft, CircuitBreaker::default());
    pack.diagnosis.as_mut().unwrap().class = class;
    let result = ActResult {
        pack: pack.clone(),
        changes: Vec::new(),
        change_count: 0,
        effects: Default::default(),
        pending: Vec::new(),
        before: Scene::default(),
        after: Scene::default(),
    };
    record(journal, session, [What::Result(Box::new(result)), What::Decision((&pack).into())]).await;
    pack
}

async fn assert_after(journal: &Journal, action: &Pack, passed: bool) -> Pack {
    let assertion = Assertion {
        kind: "element_property".into(),
        selector: Target::default(),
        property: Property::Value,
        expected: Scalar::Flag(true),
        actual: Scalar::Flag(passed),
        passed,
    };
    let pack = Pack { operation_id: new_operation_id(), assertion: Some(assertion), diagnosis: None, ..action.clone() };
    let after = Some(action.operation_id.clone());
    let what = What::Assert {
        lasting: None,
        folder: None,
        url: String::new(),
        selector: Default::default(),
        pack: Box::new(pack.clone()),
        after,
    };
    record(journal, "one", [what, What::Decision((&pack).into())]).await;
    pack
}

async fn ask(journal: &Journal, session: &str, name: &str, arguments: Value) -> Result<Value, Code> {
    let entry = Command::catalogue().iter().find(|entry| entry.name == name).unwrap();
    let reply = journal
        .answer(entry.parse(serde_json::from_value(arguments).unwrap()).unwrap(), &Scope { session: session.into() })
        .await;
    reply.map(|reply| reply.body_json().parse().unwrap()).map_err(|error| error.code)
}

async fn latest(journal: &Journal, session: &str) -> Result<Pack, Code> {
    let reply = ask(journal, session, "last_evidence", json!({})).await?;
    Ok(serde_json::from_value(reply["evidencePack"].clone()).unwrap())
}

#[tokio::test]
async fn the_latest_operation_is_the_sessions_own_even_after_a_restart() {
    let (folder, journal) = fresh();
    assert_eq!(ask(&journal, "mcp-new", "diagnose", json!({})).await, Err(Code::NoOperation));
    let (private, one) = (act(&journal, "mcp-old", Class::T3).await, act(&journal, "one", Class::NoAnomaly).await);
    assert!(matches!(Journal::open(&journal.0.home), Err(OpenError::Locked)));
    journal.close();
    assert_eq!(latest(&journal, "one").await, Err(Code::Ledger));

    let journal = open(&folder);
    assert_eq!(latest(&journal, "mcp-old").await, Ok(private));
    assert_eq!(latest(&journal, "mcp-new").await, Ok(one.clone()));
    assert_eq!(latest(&journal, "one").await, Ok(one));
    assert_eq!(latest(&journal, "on").await, Err(Code::NoEvidence));
    assert_eq!(ask(&journal, "one", "diagnose", json!({"operationId": "op_1"})).await, Err(Code::BadParams));
}

#[tokio::test]
async fn only_a_passed_assertion_proves_a_fix() {
    let (folder, journal) = fresh();
    let action = act(&journal, "one", Class::NoAnomaly).await;
    let proof = assert_after(&journal, &action, true).await;
    let failure = assert_after(&journal, &action, false).await;

    let (mut previous, mut seen) = (String::new(), Vec::new());
    for (sequence, line) in decisions(&folder).lines().enumerate() {
        let mut entry: Value = line.parse().unwrap();
        entry.sort_all_objects();
        assert_eq!(entry.to_string(), line);
        assert!(line.is_ascii(), "{line}");
        assert_eq!((&entry["sequence"], &entry["prevEntryHash"]), (&json!(sequence), &json!(previous)));
        let event = journal.0.ledger.snapshot().unwrap().event(entry["payload"]["seq"].as_u64().unwrap()).unwrap();
        assert_eq!(entry["payload"]["eventId"], event.unwrap().id().to_string());
        previous = hex::encode(Sha256::digest(line));
        seen.push(json!([entry["outcome"], entry["operationId"]]));
    }
    assert_eq!(json!(seen), json!([["pass", null], ["pass", proof.operation_id], ["fail", failure.operation_id]]));
}

#[tokio::test]
async fn projections_are_mended_to_the_same_bytes() {
    let (folder, journal) = fresh();
    act(&journal, "one", Class::T3).await;
    let last = act(&journal, "one", Class::NoAnomaly).await;
    let crashed = copy(&folder);
    journal.close();
    let (foreign, other) = fresh();
    act(&other, "one", Class::T4).await;
    other.close();
    let (ahead, expected) = (copy(&folder), decisions(&folder));
    act(&open(&ahead), "one", Class::T6).await;

    let views = |folder: &TempDir| fs::read(folder.path().join("views.redb")).unwrap();
    for (name, content) in [
        ("decisions.jsonl", None::<Vec<u8>>),
        ("decisions.jsonl", Some(expected[..expected.len() - 9].into())),
        ("decisions.jsonl", Some(format!("{expected}{{\"outcome\":\"pass\"}}\n").into())),
        ("views.redb", None),
        ("views.redb", Some(b"not a database".into())),
        ("views.redb", Some(views(&folder)[..5000].into())),
    ] {
        for damaged in [copy(&folder), copy(&crashed)] {
            let path = damaged.path().join(name);
            content.as_ref().map_or_else(|| fs::remove_file(&path), |content| fs::write(&path, content)).unwrap();
            assert_eq!(latest(&open(&damaged), "one").await.as_ref(), Ok(&last));
            assert_eq!(decisions(&damaged), expected);
        }
    }

    for (name, source) in
        ["views.redb", "decisions.jsonl"].into_iter().flat_map(|name| [(name, &foreign), (name, &ahead)])
    {
        let rolled_back = copy(&folder);
        fs::copy(source.path().join(name), rolled_back.path().join(name)).unwrap();
        let (home, before) = (Home::at(rolled_back.path()).unwrap(), decisions(&rolled_back));
        for _ in 0..2 {
            assert!(
                matches!(Journal::open(&home), Err(OpenError::Failed(error)) if error.message.contains("rolled back"))
            );
            assert!(offline::check_projections(&home).unwrap().reason.unwrap().contains("rolled back"));
        }
        assert_eq!(decisions(&rolled_back), before);
    }

    let journal = open(&folder);
    fs::remove_file(folder.path().join("decisions.jsonl")).unwrap();
    intend(&journal, "one").await;
    assert_eq!(decisions(&folder), expected);
}

#[tokio::test]
async fn an_intent_left_open_is_closed_once_as_indeterminate() {
    let (folder, journal) = fresh();
    act(&journal, "one", Class::NoAnomaly).await;
    let operation_id = Some(intend(&journal, "two").await.operation_id);
    let error = Error::new(Code::Occluded, "a banner covers it");
    record(&journal, "two", [What::Refusal { command: "act".into(), error, operation_id }]).await;
    let cut_short = intend(&journal, "one").await;

    let crashed = copy(&folder);
    for _ in 0..2 {
        let restarted = open(&crashed);
        assert_eq!(restarted.size(), journal.size() + 2);
        let pack = latest(&restarted, "one").await.unwrap();
        assert_eq!((pack.outcome(), &pack.operation_id), (Outcome::Inconclusive, &cut_short.operation_id));
        assert!(decisions(&crashed).lines().last().unwrap().contains(r#""outcome":"inconclusive""#));
        let refused = ask(&restarted, "two", "diagnose", json!({})).await.unwrap();
        assert_eq!(refused["report"]["anomaly"], "a banner covers it");
    }
}

#[tokio::test]
async fn a_diagnosis_covers_assertions_and_late_errors() {
    let (_folder, journal) = fresh();
    let dead = act(&journal, "one", Class::T3).await;
    let working = act(&journal, "one", Class::NoAnomaly).await;
    for (action, passed, verdict) in [
        (&dead, false, ["T3", "fail"]),
        (&working, false, ["INCONCLUSIVE", "fail"]),
        (&working, true, ["NO_ANOMALY", "pass"]),
    ] {
        assert_after(&journal, action, passed).await;
        let reply = ask(&journal, "one", "diagnose", json!({})).await.unwrap();
        assert_eq!([&reply["class"], &reply["outcome"]], verdict);
        assert_eq!(reply["evidencePack"]["diagnosis"], reply["diagnosis"]);
    }
    let error = PageError { message: "toast is null".into(), at: None };
    record(&journal, "one", [What::Late { operation_id: working.operation_id.clone(), error }]).await;
    for arguments in [json!({"operationId": working.operation_id}), json!({})] {
        let reply = ask(&journal, "one", "diagnose", arguments).await.unwrap();
        assert_eq!([&reply["outcome"], &reply["lateErrors"][0]["message"]], ["pass", "toast is null"]);
        assert!(reply["report"]["anomaly"].as_str().unwrap().contains("toast is null"));
    }
}

#[tokio::test]
async fn reports_run_oldest_first_and_keep_page_text_as_text() {
    let (_folder, journal) = fresh();
    let mut ids = Vec::new();
    for _ in 0..3 {
        ids.push(act(&journal, "one", Class::T3).await.operation_id);
    }
    let markdown = ask(&journal, "one", "recent_reports", json!({"limit": 2})).await.unwrap();
    let headings: Vec<_> = markdown.as_str().unwrap().lines().filter(|line| line.starts_with("# ")).collect();
    let heading = |id| format!("# {id} · T3 · normal");
    assert_eq!(headings, ["# GlassPane recent reports (2)", &heading(&ids[1]), &heading(&ids[2])]);
    assert!(markdown.as_str().unwrap().contains(r#"* act: press button "\<script>\[Save\](x)\u{2028}""#));
    assert!(markdown.as_str().unwrap().contains("* pixelDiff: not measured\n"));

    let html = ask(&journal, "one", "export_evidence", json!({"operationId": ids[0], "format": "html"})).await.unwrap();
    let html = html.as_str().unwrap();
    assert!(html.starts_with(&format!(r#"<div class="gp-evidence" id="{}">"#, ids[0])) && !html.contains("<script"));
    assert_eq!(html.matches(r#"<section class="gp-section">"#).count(), 4);
    assert_eq!(ask(&journal, "one", "recent_reports", json!({"limit": 21})).await, Err(Code::BadParams));
}

#[tokio::test]
async fn the_ledger_is_paged_and_verified_with_its_blobs() {
    let (_folder, journal) = fresh();
    let operation = act(&journal, "one", Class::T3).await.operation_id;
    let (tree, what) = (Arc::<[u8]>::from(&b"[]"[..]), What::Detach { reason: String::new() });
    let event = Event::new(what, "one", Actor::default());
    let place = journal.record(vec![Entry { event, blobs: vec![tree.clone(), tree] }]).await.unwrap();

    for (arguments, seqs, next) in [
        (json!({"op": "events", "limit": 2}), json!([3, 4]), json!(null)),
        (json!({"op": "events", "from": 1, "limit": 2}), json!([1, 2]), json!(3)),
        (json!({"op": "events", "from": u64::MAX}), json!([]), json!(null)),
        (json!({"operationId": operation}), json!([1, 2, 3]), json!(null)),
    ] {
        let page = ask(&journal, "one", "ledger", arguments).await.unwrap();
        let listed: Value = page["events"].as_array().unwrap().iter().map(|event| event["seq"].clone()).collect();
        assert_eq!((listed, &page["next"]), (seqs, &next));
    }
    let last = &ask(&journal, "one", "ledger", json!({"from": place.seq})).await.unwrap()["events"][0];
    assert_eq!((&last["id"], &last["body"]["blobs"]), (&json!(place.id), &json!([blob_address(b"[]")])));
    assert_eq!(
        ask(&journal, "one", "ledger", json!({"op": "verify"})).await,
        Ok(json!({"ok": true, "size": 5, "projections": {"state": "current"}}))
    );
}

#[tokio::test]
async fn the_index_shortens_a_search_only_while_it_can_be_trusted() {
    let (folder, journal) = fresh();
    let id = act(&journal, "one", Class::NoAnomaly).await.operation_id;
    act(&journal, "one", Class::NoAnomaly).await;
    let listed = |folder: &TempDir| {
        let (home, log) = (Home::at(folder.path()).unwrap(), Snapshot::open(folder.path()).unwrap());
        offline::shortlist(&home, &log, &id).events(&log, 0).map(|event| event.unwrap().seq()).collect::<Vec<_>>()
    };
    let all = |size: u64| (0..size).collect::<Vec<_>>();
    assert_eq!(listed(&folder), all(7), "in use");
    assert_eq!(listed(&copy(&folder)), all(7), "after a crash");
    drop(journal);
    let views = folder.path().join("views.redb");
    let closed = fs::read(&views).unwrap();
    assert_eq!(listed(&folder), [1, 2, 3]);
    assert!(fs::read(&views).unwrap() == closed);

    Ledger::open(folder.path()).unwrap().append(vec![Draft::new(r#"{"kind":"later"}"#)]).await.unwrap();
    assert_eq!(listed(&folder), [1, 2, 3, 7], "behind");
    let (other, journal) = fresh();
    act(&journal, "one", Class::NoAnomaly).await;
    drop(journal);
    for unusable in [fs::read(other.path().join("views.redb")).unwrap(), closed[..5000].to_vec(), Vec::new()] {
        fs::write(&views, unusable).unwrap();
        assert_eq!(listed(&folder), all(8));
    }
}
