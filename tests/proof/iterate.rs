//! The real iterate-harness, unmodified, as the reader of our decision logs and replies.

use std::fs;

use serde_json::{Value, json};

use super::{App, DEAD, WORKING, WRONG, lines, recipe, step};
use crate::support::{Mcp, Run, named};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/iterate/bin");

/// Prints the value of an expression as JSON, or the code of its refusal.
const EVALUATE: &str = "
import json, os, sys
from iterate_harness.defensive.invariants import check_invariants
from iterate_harness.iterate.config_loader import load_effective_config
from iterate_harness.iterate.glasspane_recipe import *
from iterate_harness.iterate.glasspane_reverification import relay_answer, run_reverification
from iterate_harness.iterate.kernel_decision_log import append_decision_log_entry, read_decision_log
root, given = os.getcwd(), json.loads(sys.argv[2])
try:
    print(json.dumps(eval(sys.argv[1])))
except RecipeError as error:
    print(json.dumps(error.code))";

#[track_caller]
fn harness(app: &App, program: &str, arguments: &[&str]) -> Run {
    let program = format!("{PROGRAMS}/{program}");
    assert!(fs::exists(&program).unwrap(), "these tests need iterate-harness, which `make test` installs");
    let ours = std::path::Path::new(app.command(&[]).get_program()).with_file_name("");
    let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
    Run::of(app.program(program, arguments).env("HOME", app.dir()).env("PATH", path))
}

#[track_caller]
fn evaluate(app: &App, expression: &str, given: Value) -> Value {
    let run = harness(app, "python", &["-I", "-c", EVALUATE, expression, &given.to_string()]);
    run.stdout.parse().unwrap_or_else(|_| panic!("{run:?}"))
}

#[track_caller]
fn link(app: &App, log: &str) {
    let run = harness(app, "ih", &["iterate", "glasspane-ledger", log]);
    assert_eq!(run.status, 0, "{run:?}");
}

fn fix_proof(app: &App) -> Value {
    evaluate(app, "fix_proof(root).operation_id", Value::Null)
}

/// The text items of a reply, as iterate-harness receives them.
fn parts(client: &mut Mcp, tool: &str, arguments: Value) -> Value {
    client.call(tool, arguments).content.iter().map(|item| item["text"].clone()).collect()
}

#[test]
fn only_a_passed_assertion_or_recipe_proves_a_fix() {
    let app = App::new();
    app.printed(&["attach", &app.url]);
    app.add_one();
    app.check("2");
    link(&app, app.home.join("decisions.jsonl").to_str().unwrap());
    assert_eq!(fix_proof(&app), "RECIPE_GATE_E_FIX_UNPROVEN");

    // Neither the steps that pass in a run that fails, nor those of a restore.
    app.write("half.json", &recipe("half", [super::total_is("0"), super::total_is("1")]).to_string());
    let saved = app.json(&["snapshot"]).1;
    app.printed(&["restore", saved["snapshotId"].as_str().unwrap()]);
    assert_eq!(app.run("half.json")["steps"][0]["outcome"], "pass");
    assert_eq!(fix_proof(&app), "RECIPE_GATE_E_FIX_UNPROVEN");

    assert_eq!(app.check("0")["operationId"], fix_proof(&app));
    let ran = app.run("recipe.json");
    assert_eq!(ran["operationId"], fix_proof(&app));

    let payload = lines(app.home.join("decisions.jsonl")).pop().unwrap()["payload"].take();
    let (_, shown) = app.json(&["log", "show", "--operation", ran["operationId"].as_str().unwrap()]);
    let signed = shown["events"].as_array().unwrap().last().unwrap();
    assert_eq!([&payload["seq"], &payload["eventId"]], [&signed["seq"], &signed["id"]]);
    assert_eq!([&payload["check"], &payload["source"]], [&ran["recipe"], &ran["source"]]);
}

#[test]
fn a_tampered_line_is_refused() {
    let app = App::new();
    let log = app.register()["decisionLog"].as_str().unwrap().to_owned();
    app.write("app.js", WRONG);
    app.run("recipe.json");
    link(&app, &log);
    app.stop();
    let whole = fs::read_to_string(&log).unwrap();

    fs::write(&log, whole.replacen(r#""outcome":"fail""#, r#""outcome":"pass""#, 1)).unwrap();
    assert_eq!(fix_proof(&app), "RECIPE_GATE_E_LEDGER_UNVERIFIABLE");

    // Nothing seals the last line for iterate-harness. The signed ledger does.
    let (before, last) = whole.rsplit_once(r#""outcome":"fail""#).unwrap();
    fs::write(&log, format!(r#"{before}"outcome":"pass"{last}"#)).unwrap();
    assert!(fix_proof(&app).as_str().unwrap().starts_with("op_"));
    assert_eq!(app.cli(&["log", "verify"]).status, 1);
    assert_ne!(app.gate(&[]), "allowed");
    app.printed(&["log", "rebuild"]);
    assert_eq!((fs::read_to_string(&log).unwrap(), fix_proof(&app)), (whole, "RECIPE_GATE_E_FIX_UNPROVEN".into()));
}

#[test]
fn another_apps_pass_proves_nothing_in_a_projects_log() {
    let app = App::new();
    link(&app, app.register()["decisionLog"].as_str().unwrap());
    app.printed(&["attach", &format!("{}/index.html", app.site.other_origin())]);
    assert!(app.check("0")["warnings"].to_string().contains("does not count"));
    assert_eq!(fix_proof(&app), "RECIPE_GATE_E_FIX_UNPROVEN");
    assert_eq!(app.run("recipe.json")["operationId"], fix_proof(&app));
}

#[test]
fn a_handed_log_is_appended_to_and_someone_elses_is_left_alone() {
    let mut app = App::new();
    let handed = app.folder.join("logs/decisions.jsonl").to_str().unwrap().to_owned();
    app.printed(&["attach", &app.url]);
    app.add_one();
    app.env.push(("GLASSPANE_DECISION_LOG", handed.clone()));
    assert_eq!(app.check("1")["operationId"], fix_proof(&app));
    app.stop();
    assert_eq!(app.run("recipe.json")["operationId"], fix_proof(&app));
    assert_eq!((lines(&handed).len(), app.gate(&[])), (4, "allowed".into()));

    evaluate(
        &app,
        "append_decision_log_entry(given, dict(outcome='fail', summary='Theirs', \
 createdAt='2026-01-02T03:04:05.006Z', entryId='dl_01ARZ3NDEKTSV4RRFFQ69G5FA0')).sequence",
        json!(handed),
    );
    for theirs in [fs::read_to_string(&handed).unwrap(), "Shopping list\n".into()] {
        fs::write(&handed, &theirs).unwrap();
        assert!(app.check("1")["warnings"].to_string().contains("GLASSPANE_DECISION_LOG"));
        assert_eq!(fs::read_to_string(&handed).unwrap(), theirs);
    }
}

#[test]
fn reverification_relays_each_outcome_and_dimension_after_a_restart() {
    let app = App::new();
    let mut client = app.mcp();
    client.call("gp_attach", json!({"url": app.url})).json();
    let add = json!({"selector": named("button", "Add one"), "action": "press", "dimension": "ui-ux"});
    let acted = client.call("gp_act", add).json();
    let passed = app.run("recipe.json");
    app.write("app.js", DEAD);
    let failed = app.run("recipe.json");
    app.stop();

    let mut client = app.mcp();
    for (operation, is_clean) in [(&acted, true), (&passed, true), (&failed, false)] {
        let asked = json!({"operationId": operation["operationId"]});
        let replies =
            ["gp_last_evidence", "gp_diagnose"].map(|tool| (tool.to_owned(), parts(&mut client, tool, asked.clone())));
        let given =
            json!([{"targets": {"operationIds": [operation["operationId"]]}}, serde_json::Map::from_iter(replies)]);
        let relayed = evaluate(&app, "run_reverification(given[0], lambda tool, _: given[1][tool]).all_clean", given);
        assert_eq!(relayed, is_clean, "{operation}");
    }
    for tool in ["gp_last_evidence", "gp_diagnose"] {
        let echo = parts(&mut client, tool, json!({"operationId": acted["operationId"], "dimension": "a11y"}));
        assert_eq!(
            evaluate(&app, "relay_answer(given[0], {}, given[1]).echoed_dimension", json!([tool, echo])),
            "a11y"
        );
    }
    assert_eq!(lines(app.home.join("decisions.jsonl"))[0]["dimension"], "ui-ux");
    let (_, labels) = app.json(&["log", "show", "--kind", "label"]);
    assert_eq!(labels["events"].as_array().unwrap().iter().filter(|it| it["body"]["dimension"] == "a11y").count(), 2);
}

#[test]
fn the_recipe_is_handed_over_with_the_same_digest_whatever_other_projects_exist() {
    let app = App::new();
    let odd = step("observe", json!({"find": "é \u{1f600} \u{2028} \u{7f} \u{1} \t \"/\\", "maxDepth": 3}));
    app.write("recipe.json", &format!("{:#}", recipe("a | remedy: b", [odd, super::total_is("0")])));
    let mut client = app.mcp();
    let other = json!({"displayName": "c | remedy: d", "pid": 1, "recipeConfigPath": app.dir().join("other.json")});
    client.call("gp_project_set", other).json();
    app.register();
    let expression = "read_recipe(env={}, shell_reported_path=recipe_path_from_project_list(given)).digest";
    assert_eq!(
        evaluate(&app, expression, parts(&mut client, "gp_project_list", json!({}))),
        app.run("recipe.json")["recipe"]
    );
}

#[test]
fn a_round_of_edits_is_gated_by_the_invariant_command() {
    let app = App::new();
    app.write("iterate.config.yaml", "invariants:\n  commands:\n    ui:\n      - glassledger gate --run\n");
    let project = app.register();
    link(&app, project["decisionLog"].as_str().unwrap());
    let invariants = "[it.detail for it in check_invariants(root, \
        commands=load_effective_config(root).config.invariants.commands).violations]";
    let step_gate = "recipe_step_gate(project_root=root, invariant_verdict='pass', \
        read=read_recipe_or_refusal(shell_reported_path=given)).to_payload()";
    let may_proceed = || evaluate(&app, step_gate, project["recipeConfigPath"].clone())["allowed"].take();

    for broken in [DEAD, WRONG] {
        app.write("app.js", broken);
        let violations = evaluate(&app, invariants, Value::Null).to_string();
        assert!(violations.contains("exit 1") && violations.contains("GATE_E_FAILED: step "), "{violations}");
        assert_eq!(may_proceed(), false);
    }
    app.write("app.js", WORKING);
    assert_eq!((evaluate(&app, invariants, Value::Null), may_proceed()), (json!([]), true.into()));

    // Its own gate would go on citing that pass.
    app.write("app.js", WRONG);
    assert_eq!(may_proceed(), true);
    assert_ne!(evaluate(&app, invariants, Value::Null), json!([]));
}
