//! `gp_snapshot` and `gp_restore`.

use std::fs;

use serde_json::{Value, json};

use crate::support::process::Signal;
use crate::support::{Mcp, Rig, SETTINGS, named, wait_until};

/// Each press adds to all three stores, so a replay from anything but their state at the load gives other counts.
const STORES: &str = r#"<button onclick="bump()">Bump</button> <a href="?next">Next</a> <output></output><script>
const cookie = () => +(document.cookie.match(/n=(\d+)/)?.[1] ?? 0);
const show = () => document.querySelector('output').value = [localStorage.n, sessionStorage.n, cookie()].map(it => it ?? 0);
function bump() { for (const it of [localStorage, sessionStorage]) it.n = +(it.n ?? 0) + 1; document.cookie = `n=${cookie() + 1}`; show() }
show()</script>"#;
const ORDER: &str = r#"<button onclick="total.value++">Add one</button> <output id="total">0</output>
<button onclick="fetch('/api?order', {method: 'POST'}).then(() => total.value = 'Ordered')">Order</button>"#;

fn pressing(title: &str) -> Value {
    json!({"selector": named("button", title), "action": "press"})
}

#[track_caller]
fn press(client: &mut Mcp, title: &str) {
    assert_eq!(client.call("gp_act", pressing(title)).json()["outcome"], "pass");
}

fn save(client: &mut Mcp) -> Value {
    client.call("gp_snapshot", json!({})).json()["snapshotId"].take()
}

#[track_caller]
fn restore(client: &mut Mcp, id: &Value, mut arguments: Value) -> Value {
    arguments["snapshotId"] = id.clone();
    client.call("gp_restore", arguments).json()
}

fn shown(client: &mut Mcp) -> Value {
    let asked = json!({"selector": {"role": "status"}, "property": "text", "expected": "", "timeoutMs": 0});
    client.call("gp_assert_element", asked).json()["actual"].take()
}

fn approvals(rig: &Rig) -> Vec<Value> {
    let (_, shown) = rig.json(&["log", "show", "--kind", "approval"]);
    shown["events"].as_array().unwrap().iter().map(|event| event["body"]["reason"].clone()).collect()
}

#[test]
fn storage_and_cookies_go_back_to_the_last_load_even_after_a_crash() {
    let rig = Rig::new();
    let mut client = rig.open(STORES);
    press(&mut client, "Bump");
    client.call("gp_act", json!({"selector": {"role": "link"}, "action": "press"})).json();
    press(&mut client, "Bump");
    let id = save(&mut client);
    press(&mut client, "Bump");

    let restored = restore(&mut client, &id, json!({}));
    assert_eq!((&restored["consistent"], &restored["total"]), (&json!(true), &json!(1)), "{restored}");
    assert!(restored["url"].as_str().unwrap().ends_with("?next") && shown(&mut client) == "2,2,2");
    let again = save(&mut client);

    rig.signal_daemon(Signal::KILL);
    for id in [id, again] {
        assert!(rig.printed(&["restore", id.as_str().unwrap()]).starts_with("CONSISTENT"));
        rig.printed(&["assert", "text", "2,2,2", "--role", "status"]);
    }
}

#[test]
fn a_changed_app_is_inconsistent_and_the_difference_is_shown() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    press(&mut client, "Add one");
    let id = save(&mut client);
    rig.site.add_at("/page-0", &SETTINGS.replace("value++", "value--"));
    let restored = restore(&mut client, &id, json!({}));
    let differences = restored["differences"].as_array().unwrap();
    assert!(restored["consistent"] == false && differences.len() == 1, "{restored}");
    assert_eq!([&differences[0]["before"], &differences[0]["after"]], ["1", "-1"]);
    assert_eq!(rig.cli(&["restore", id.as_str().unwrap()]).status, 1);

    rig.site.add_at("/page-0", "<p>Gone");
    let failed = client.call("gp_restore", json!({"snapshotId": id}));
    assert!(failed.code() == Some("GP_E_RESTORE_STEP_FAILED") && failed.text.contains("step 1"), "{}", failed.text);
    assert_eq!(approvals(&rig), ["restore inconsistent: ffwd", "restore inconsistent: ffwd", "restore failed: ffwd"]);
}

#[test]
fn a_write_is_repeated_only_with_leave() {
    let rig = Rig::new();
    let mut client = rig.open(ORDER);
    ["Add one", "Order"].iter().for_each(|title| press(&mut client, title));
    let id = save(&mut client);
    for mode in ["ffwd", "restore_snapshot", "rollback_full"] {
        let restored = restore(&mut client, &id, json!({"mode": mode}));
        assert_eq!((&restored["consistent"], &restored["stopped"]["step"]), (&json!(false), &json!(2)), "{restored}");
        assert_eq!(restored["stopped"]["requests"], json!([format!("POST {}/api?order", rig.site.origin())]));
        assert_ne!(restored["rollbackExecuted"], true);
    }
    assert_eq!((rig.site.hits("/api"), shown(&mut client)), (1, json!("1")));

    assert_eq!(restore(&mut client, &id, json!({"allowWrites": true}))["consistent"], true);
    let safe = json!({"displayName": "Shop", "url": rig.site.origin(), "safeRequests": ["POST /api"]});
    client.call("gp_project_set", safe).json();
    assert_eq!(restore(&mut client, &id, json!({}))["consistent"], true);
    assert_eq!(rig.site.hits("/api"), 3);
}

#[test]
fn a_write_is_charged_to_its_cause_however_late_or_indirect() {
    const POST: &str = "fetch('/api', {method: 'POST'})";
    let button = |script: &str| format!(r#"<button onclick="this.textContent = 'Sent'; {script}">Send</button>"#);
    // Each write leaves only after a later step, which a replay must not wait for.
    let watch = format!("setInterval(() => {{ if (location.hash && !window.sent) sent = {POST} }}, 50)");
    for (page, step) in [
        (button(&format!("setTimeout(() => {POST}, 1500)")), 2),
        (button(&format!("if (confirm('Sure?')) {POST}")), 2),
        (format!("{}<script>{watch}</script>", button("")), 1),
        ("<form method=post action=/api><button>Send</button></form>".into(), 2),
    ] {
        let rig = Rig::new();
        let mut client = rig.open(&format!("{SETTINGS}{page}"));
        ["Add one", "Send"].iter().for_each(|title| press(&mut client, title));
        client.call("gp_dialog", json!({"action": "accept"}));
        client.call("gp_goto", json!({"url": "#later"})).json();
        wait_until("it was sent", || rig.site.hits("/api") == 1);
        let id = save(&mut client);
        assert_eq!(restore(&mut client, &id, json!({}))["stopped"]["step"], step, "{page}");
        assert_eq!(rig.site.hits("/api"), 1);
    }
}

#[test]
fn a_write_that_was_not_recorded_is_held_back_until_the_caller_goes_on() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    press(&mut client, "Add one");
    let id = save(&mut client);
    let posting = |script: &str| {
        rig.site.add_at("/page-0", &SETTINGS.replace("total.value++", &format!("total.value++; {script}")))
    };

    posting("fetch('/api', {method: 'PUT'})");
    let restored = restore(&mut client, &id, json!({}));
    assert_eq!(restored["stopped"]["requests"], json!([format!("PUT {}/api", rig.site.origin())]), "{restored}");

    // It saves when the server says so, which is after the restore has ended.
    posting(
        "setInterval(async () => (await fetch('/go')).ok && fetch('/api', {method: 'PUT'}).catch(() => fetch('/held')), 400)",
    );
    assert_eq!(restore(&mut client, &id, json!({}))["consistent"], true);
    rig.site.serve("/go", 200, &[], "");
    wait_until("it has tried", || rig.site.hits("/held") > 0);
    assert_eq!(rig.site.hits("/api"), 0);
    client.call("gp_act", pressing("Export")).json();
    wait_until("it has saved", || rig.site.hits("/api") > 0);
}

#[test]
fn a_wait_is_replayed() {
    let rig = Rig::new();
    let mut client = rig.open(
        &SETTINGS.replace("total.value++", "this.disabled = true; setTimeout(() => total.value = 'Ready', 4000)"),
    );
    press(&mut client, "Add one");
    client.call("gp_wait", json!({"for": {"text": "Ready"}, "timeoutMs": 60_000})).json();
    let id = save(&mut client);
    assert_eq!(restore(&mut client, &id, json!({}))["consistent"], true);
}

#[test]
fn what_the_page_sends_by_itself_stops_no_replay() {
    let rig = Rig::new();
    let beat = "const beat = () => navigator.sendBeacon('/api?' + Date.now()); beat(); setInterval(beat, 100)";
    let mut client = rig.open(&format!("{SETTINGS}<script>{beat}</script>"));
    press(&mut client, "Add one");
    let beats = rig.site.hits("/api");
    wait_until("it has sent more", || rig.site.hits("/api") > beats + 1);
    let id = save(&mut client);
    let restored = restore(&mut client, &id, json!({}));
    assert!(restored["consistent"] == true && restored["note"].to_string().contains("/api"), "{restored}");
}

#[test]
fn each_mode_treats_the_callers_steps_in_its_own_way() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    (0..2).for_each(|_| press(&mut client, "Add one"));
    let id = save(&mut client);
    let one = json!([pressing("Add one")]);
    for (arguments, total, consistent) in [
        (json!({"mode": "restore_snapshot", "steps": one}), "1", false),
        (json!({"mode": "compare", "steps": one}), "1", false),
        (json!({"steps": one}), "2", true),
        (json!({"mode": "compare"}), "2", true),
        (json!({"mode": "ffwd", "steps": one}), "3", false),
        (json!({"mode": "rollback_full", "steps": one}), "2", true),
    ] {
        let restored = restore(&mut client, &id, arguments.clone());
        assert_eq!((shown(&mut client), &restored["consistent"]), (json!(total), &json!(consistent)), "{arguments}");
    }
    assert_eq!(approvals(&rig).len(), 6);

    for (arguments, code) in [
        (json!({"snapshotId": "snap_01ARZ3NDEKTSV4RRFFQ69G5FAV"}), "GP_E_NO_SNAPSHOT"),
        (json!({"snapshotId": "../ledger"}), "GP_E_BAD_PARAMS"),
        (json!({"snapshotId": id, "steps": []}), "GP_E_BAD_PARAMS"),
        (
            json!({"snapshotId": id, "steps": [one[0], {"selector": {"role": "textbox"}, "action": "type"}]}),
            "GP_E_BAD_PARAMS",
        ),
    ] {
        assert_eq!(client.call("gp_restore", arguments).code(), Some(code));
    }
    assert_eq!(shown(&mut client), "2");
}

#[test]
fn dialogs_routes_refs_and_resizes_are_replayed() {
    let rig = Rig::new();
    let page =
        "<button onclick=\"o.value = prompt('Name?') + innerWidth; history.pushState(0, '', '/named')\">Ask</button>";
    let mut client = rig.open(&format!("{page}<output id=o></output>"));
    client.call("gp_session", json!({"op": "resize", "viewport": {"width": 500, "height": 400}})).json();
    let tree = client.call("gp_observe", json!({"role": "button"})).json();
    client.call("gp_act", json!({"selector": {"ref": tree["axTree"][0]["ref"]}, "action": "press"})).json();
    client.call("gp_dialog", json!({"action": "accept", "text": "Wide "})).json();
    let id = save(&mut client);
    let restored = restore(&mut client, &id, json!({}));
    assert!(restored["consistent"] == true && restored["url"].as_str().unwrap().ends_with("/named"), "{restored}");
    assert_eq!(shown(&mut client), "Wide 500");
}

#[test]
fn secrets_stay_out_of_the_ledger_and_what_is_lacking_is_named() {
    let rig = Rig::new();
    let url = rig.site.serve("/in", 200, &[("set-cookie", "sid=cookie-of-the-user; HttpOnly")], SETTINGS);
    let mut client = rig.mcp();
    client.call("gp_attach", json!({"url": url})).json();
    let plain = save(&mut client);
    client
        .call("gp_act", json!({"selector": named("textbox", "Password"), "action": "type", "text": "hunter-two"}))
        .json();
    let typed = save(&mut client);
    assert_eq!(restore(&mut client, &typed, json!({}))["consistent"], true);
    rig.stop();

    let file = |id: &Value| rig.home.join(format!("artifacts/{}.json", id.as_str().unwrap()));
    let state = fs::read_to_string(file(&typed)).unwrap();
    assert!(state.contains("cookie-of-the-user") && !state.contains("hunter-two"));
    rig.printed(&["log", "export", "bundle.jsonl"]);
    let bundle = fs::read_to_string(rig.dir().join("bundle.jsonl")).unwrap();
    assert!(!bundle.contains("cookie-of-the-user") && !bundle.contains("hunter-two"));

    let mut client = rig.mcp();
    let mut refusal = |id: &Value| {
        let reply = client.call("gp_restore", json!({"snapshotId": id}));
        assert_eq!(reply.code(), Some("GP_E_RESTORE_UNSUPPORTED"));
        reply.text
    };
    assert!(refusal(&typed).contains("entered a secret"));
    fs::write(file(&plain), state).unwrap();
    assert!(refusal(&plain).contains("digest"));
    fs::remove_file(file(&plain)).unwrap();
    assert!(refusal(&plain).contains("no longer"));
}
