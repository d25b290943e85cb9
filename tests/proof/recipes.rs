//! Running recipes, refusing wrong ones, and their reports.

use std::fs;

use serde_json::{Value, json};

use super::{App, DEAD, press, recipe, step, total_is};
use crate::support::{Run, named};

fn outcomes(ran: &Value) -> Vec<&str> {
    ran["steps"].as_array().unwrap().iter().map(|step| step["outcome"].as_str().unwrap()).collect()
}

#[test]
fn a_run_shows_its_progress_and_is_one_signed_event() {
    let app = App::new();
    let steps = [step("observe", json!({})), press("Add one"), step("diagnose", json!({})), total_is("1")];
    app.write("all.json", &recipe("Every kind", steps).to_string());
    let run = app.cli(&["run", "all.json", "--url", "index.html"]);
    assert!(run.status == 0 && run.stdout.starts_with("PASS") && run.stderr.contains("4/4"), "{run:?}");

    let mut client = app.mcp();
    let call =
        json!({"name": "gp_run", "arguments": {"recipe": "all.json", "url": app.url}, "_meta": {"progressToken": "t"}});
    client
        .write_line(json!({"jsonrpc": "2.0", "id": 9, "method": "tools/call", "params": call}).to_string().as_bytes());
    for done in 1..=4 {
        let told = client.receive()["params"].take();
        assert_eq!((told["progress"].as_f64(), told["total"].as_f64()), (Some(done.into()), Some(4.0)), "{told}");
    }
    let ran = crate::support::Reply::of(&client.receive()).json();
    let id = ran["operationId"].as_str().unwrap();
    let event = app.json(&["log", "show", "--operation", id]).1["events"][0]["body"].take();
    assert_eq!((&event["kind"], &event["recipe"], outcomes(&event)), (&json!("run"), &ran["recipe"], vec!["pass"; 4]));
    app.printed(&["log", "verify", app.save("report.md", &app.printed(&["report", id]))]);
}

#[test]
fn it_stops_at_the_first_failure() {
    let app = App::new();
    let script = format!("{} add.addEventListener('click', () => fetch('/api'));", super::WORKING);
    for (script, first, expected, says) in [
        (script.as_str(), total_is("5"), "fail", "\\\"0\\\""),
        (&script, press("Remove one"), "fail", "GP_E_ACT_FAILED"),
        (DEAD, press("Add one"), "fail", "step 1 of 2"),
        ("add.onclick = () => localStorage.n = 1", press("Add one"), "inconclusive", "step 1 of 2"),
    ] {
        app.write("app.js", script);
        app.write("two.json", &recipe("two", [first, press("Add one")]).to_string());
        let ran = app.run("two.json");
        assert_eq!(
            (outcomes(&ran), &ran["outcome"], &ran["citable"]),
            (vec![expected], &json!(expected), &json!(false))
        );
        assert!(ran["summary"].to_string().contains(says) && ran["next"].is_string(), "{ran}");
    }
    assert_eq!(app.site.hits("/api"), 0);
}

#[test]
fn an_error_after_a_steps_verdict_fails_the_run() {
    let app = App::new();
    app.write(
        "app.js",
        "add.onclick = () => { total.value = 7; setTimeout(() => { total.value = 1; missing() }, 700) }",
    );
    let mut patient = total_is("1");
    patient["params"]["timeoutMs"] = 30_000.into();
    app.write("late.json", &recipe("late", [press("Add one"), patient]).to_string());
    let ran = app.run("late.json");
    assert!(ran["outcome"] == "fail" && ran["summary"].to_string().contains("missing is not defined"), "{ran}");
}

#[test]
fn a_step_answers_its_dialog_and_may_allow_an_unseen_effect() {
    let app = App::new();
    app.write(
        "app.js",
        "add.onclick = () => total.value = prompt('How many?'); total.onclick = () => localStorage.n = 1",
    );
    let mut asks = press("Add one");
    (asks["params"]["dialog"], asks["params"]["dialogText"]) = ("accept".into(), "12".into());
    let stores =
        step("act", json!({"selector": {"identifier": "total"}, "action": "press", "allowInconclusive": true}));
    app.write("asks.json", &recipe("asks", [asks, stores, total_is("12")]).to_string());
    assert_eq!(app.run("asks.json")["citable"], true);
    app.write("app.js", "add.onclick = () => total.value = 12");
    assert!(app.run("asks.json")["summary"].to_string().contains("GP_E_NO_DIALOG"));
}

#[test]
fn a_file_runs_however_it_was_saved_and_keeps_its_digest() {
    let app = App::new();
    app.write("n.json", &recipe("n", [step("observe", json!({}))]).to_string());
    let observed = app.run("n.json");
    assert_eq!(observed["recipe"], "rc_336ae85b17dbd046e9c20a28db2aa13254727ba46370918f85ab527ee2cbd7f1");
    assert_eq!(observed["outcome"], "inconclusive");

    let digest = app.run("recipe.json")["recipe"].take();
    let windows =
        format!("\u{feff}\n{:#}\n\n", app.read("recipe.json").parse::<Value>().unwrap()).replace('\n', "\r\n");
    for bytes in [windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()] {
        fs::write(app.folder.join("saved.json"), bytes).unwrap();
        let ran = app.run("saved.json");
        assert_eq!((&ran["outcome"], &ran["recipe"]), (&json!("pass"), &digest));
    }
}

#[test]
fn a_wrong_recipe_is_refused_before_any_action_by_step_and_field() {
    let app = App::new();
    let act = |mut params: Value| {
        params.as_object_mut().unwrap().entry("selector").or_insert(named("button", "Add one"));
        step("act", params)
    };
    let refusal = |text: &str| {
        let (status, error) = app.json(&["run", app.save("wrong.json", text), "--url", &app.url]);
        assert!(status == 2 && error["remedy"].is_string(), "{text}: {error}");
        error["message"].as_str().unwrap().to_owned()
    };
    for (second, field) in [
        (step("click", json!({})), "`kind`"),
        (json!({"kind": "act"}), "`params`"),
        (json!({"kind": "observe", "params": {}, "why": ""}), "`why`"),
        (act(json!({"action": "tap"})), "action"),
        (act(json!({"action": "press", "colour": 1})), "colour"),
        (act(json!({"action": "press", "settleMs": 1.5})), "settleMs"),
        (act(json!({"action": "press", "settleMs": 999_999})), "settleMs"),
        (act(json!({"action": "press", "dimension": "UI UX"})), "dimension"),
        (act(json!({"action": "press", "selector": {"ref": "e1"}})), "selector"),
        (act(json!({"action": "press", "dialog": "maybe"})), "dialog"),
        (act(json!({"action": "type"})), "text"),
        (act(json!({"action": "select"})), "value"),
        (act(json!({"action": "drag"})), "`to`"),
        (act(json!({"action": "key", "key": "Entr"})), "`key`"),
        (act(json!({"action": "upload", "files": ["absent.txt"]})), "absent.txt"),
        (act(json!({"action": "type", "secretRef": "admin"})), "admin"),
        (step("assert", json!({"selector": {"role": "status"}, "property": "text"})), "expected"),
        (step("assert", json!({"selector": {}, "property": "text", "expected": ""})), "selector"),
        (step("observe", json!({"maxDepth": -1})), "maxDepth"),
    ] {
        let message = refusal(&recipe("wrong", [press("Add one"), second]).to_string());
        assert!(message.contains("step 2: ") && message.contains(field), "{field}: {message}");
    }
    for (text, says) in [
        ("{\n\"name\": 1,}".to_owned(), "line 2"),
        (recipe("none", []).to_string(), "1 to 64"),
        (recipe("many", vec![press("Add one"); 65]).to_string(), "1 to 64"),
        (app.read("recipe.json").replace("0.1-draft", "0.2"), "schemaVersion"),
        (" ".repeat(5 << 20), "longer than"),
    ] {
        assert!(refusal(&text).contains(says), "{says}");
    }
    assert_eq!(app.site.hits("/index.html"), 0);
    let unparsed = act(json!({"action": "press", "selector": {"role": "button", "within": {"css": "a[["}}}));
    assert!(refusal(&recipe("wrong", [press("Add one"), unparsed]).to_string()).contains("step 2: `a[[`"));
    assert_eq!(app.read("../home/decisions.jsonl"), "");
}

#[test]
fn a_secret_comes_from_the_callers_environment_and_reaches_no_file() {
    let mut app = App::new();
    app.printed(&["daemon", "start"]);
    let form = "<label>Code <input oninput=\"total.value = value == atob('b3Blbi1zZXNhbWU=') ? 'Right: ' + value : ''\"></label>";
    app.url = app.site.add(&format!("{form}<output id=total></output>"));
    let types = step("act", json!({"selector": named("textbox", "Code"), "action": "type", "secretRef": "door-code"}));
    app.write("door.json", &recipe("door", [types, total_is("Wrong")]).to_string());
    let flags = ["run", "door.json", "--url", &app.url.clone(), "--junit", "run.xml", "--report", "run.html"];
    assert!(app.cli(&flags).stderr.contains("GLASSLEDGER_SECRET_DOOR_CODE"));

    app.env.push(("GLASSLEDGER_SECRET_DOOR_CODE", "open-sesame".into()));
    let Run { stdout, stderr, .. } = app.cli(&flags);
    assert!(stdout.contains("Right: "), "{stdout}");
    app.printed(&["log", "export", "bundle.jsonl"]);
    for text in [stdout, stderr, app.read("run.xml"), app.read("run.html"), app.read("bundle.jsonl")] {
        assert!(!text.contains("open-sesame"), "{text}");
    }
}

#[test]
fn reports_keep_text_as_text_and_replace_only_reports() {
    let app = App::new();
    let name = "<img src=x> & \"quotes\" ]]> \u{1}";
    app.write("odd.json", &recipe(name, [press("Add one"), total_is("<b>"), press("Add one")]).to_string());
    let flags = ["run", "odd.json", "--url", &app.url, "--junit", "out/run.xml", "--report", "out/run.html"];
    assert_eq!((app.cli(&flags).status, app.cli(&flags).status), (1, 1));

    let reader = "<output></output><script>fetch('/run.xml').then(it => it.text()).then(text => { \
        const xml = new DOMParser().parseFromString(text, 'text/xml'), suite = xml.querySelector('testsuite'); \
        document.querySelector('output').value = [...['name', 'tests', 'failures', 'skipped'].map(it => suite.getAttribute(it)), \
        ...['parsererror', 'testcase', 'failure', 'skipped'].map(it => xml.querySelectorAll(it).length)].join('|') })</script>";
    app.site.serve("/run.xml", 200, &[], &app.read("out/run.xml"));
    app.printed(&["attach", &app.site.add(reader)]);
    let parsed = r#"<img src=x> & "quotes" ]]> \u{1}|3|1|1|0|3|1|1"#;
    app.printed(&["assert", "text", parsed, "--role", "status", "--timeout-ms", "30000"]);
    app.printed(&["attach", "out/run.html"]);
    app.printed(&["assert", "count", "0", "--css", "img, b, script"]);
    let outline = app.printed(&["observe"]);
    assert!(outline.contains("<img src=x>") && outline.contains("not run"), "{outline}");

    app.write("odd.json", "{");
    assert!(app.cli(&flags).status == 2 && !app.folder.join("out/run.xml").exists());
    let script = app.read("app.js");
    assert_eq!(app.cli(&["run", "recipe.json", "--url", &app.url, "--junit", "app.js"]).status, 2);
    assert_eq!(app.read("app.js"), script);
}
