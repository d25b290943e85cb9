//! What `gp_diagnose` says, and the classes that need more than a page: a death, a lost channel and a leak.

use serde_json::{Value, json};

use crate::support::{Mcp, Reply, Rig, named, process, wait_until};

fn press(client: &mut Mcp) -> Value {
    client.call("gp_act", json!({"selector": named("button", "Go"), "action": "press"})).json()
}

#[test]
fn the_diagnosis_names_the_handler_and_what_went_wrong() {
    let rig = Rig::new();
    for (body, named) in [
        ("", "/app.js:2"),
        ("\ncart.add()", "/app.js:3: ReferenceError: cart"),
        ("fetch('/api?status=502')", "GET /api?status=502 -> 502"),
    ] {
        rig.site.serve(
            "/app.js",
            200,
            &[],
            &format!("const go = document.querySelector('button');\ngo.onclick = () => {{ {body} }}"),
        );
        let mut client = rig.open("<button>Go</button><script src=/app.js></script>");
        press(&mut client);
        let report = client.call("gp_diagnose", json!({})).json()["report"].take();
        assert!(report["next"].as_str().unwrap().contains(named), "{report}");
        assert!(report["evidence"].as_str().unwrap().contains("handlers: /app.js:2"), "{report}");
    }
}

#[test]
fn an_error_after_the_verdict_is_recorded_and_diagnosed() {
    let rig = Rig::new();
    for late in [
        "() => { throw new Error('late') }",
        "async () => { await fetch('/api'); throw new Error('late') }",
        "() => fetch('/api?status=500&late')",
    ] {
        let mut client =
            rig.open(&format!("<button onclick=\"textContent = 'Saved'; setTimeout({late}, 1500)\">Go</button>"));
        let acted = press(&mut client);
        assert_eq!(acted["outcome"], "pass");
        let asked = json!({"operationId": acted["operationId"]});
        wait_until("the error is reported", || {
            client.call("gp_diagnose", asked.clone()).json()["lateErrors"][0]["message"]
                .as_str()
                .is_some_and(|message| message.contains("late"))
        });
    }
}

/// The verdict of an action during which `kill` is given the browser's process id.
fn verdict_after(kill: impl Fn(u64)) -> Value {
    let rig = Rig::new();
    let mut client = rig.mcp();
    let url = rig.site.add("<button onclick=\"textContent = 'Saving'; fetch('/api?ms=30000')\">Go</button>");
    let browser = client.call("gp_attach", json!({"url": url})).json()["pid"].as_u64().unwrap();
    client.begin("gp_act", json!({"selector": named("button", "Go"), "action": "press", "settleMs": 30_000}));
    wait_until("the action is under way", || rig.site.hits("/api") == 1);
    kill(browser);
    let verdict = Reply::of(&client.receive()).json();
    assert_eq!(client.call("gp_observe", json!({})).code(), Some("GP_E_TARGET_LOST"));
    assert_eq!(client.call("gp_attach", json!({"url": url})).code(), None);
    json!([verdict["class"], verdict["outcome"]])
}

#[test]
fn a_page_that_dies_is_t1() {
    let renderers = |browser: u64| {
        let listing =
            std::process::Command::new("ps").args(["-Aww", "-o", "pid=,pgid=,args="]).output().unwrap().stdout;
        for line in String::from_utf8_lossy(&listing).lines().filter(|line| line.contains("--type=renderer")) {
            let ids: Vec<u64> = line.split_whitespace().take(2).map(|id| id.parse().unwrap()).collect();
            if ids[1] == browser {
                process::signal(ids[0], process::Signal::KILL);
            }
        }
    };
    assert_eq!(verdict_after(renderers), json!(["T1", "fail"]));
}

#[test]
fn a_browser_that_dies_is_t0() {
    assert_eq!(verdict_after(|browser| process::signal(browser, process::Signal::KILL)), json!(["T0", "blocked"]));
}

#[test]
fn repeating_a_leaking_action_is_t9_and_making_garbage_is_not() {
    let rig = Rig::new();
    let page = |keep| {
        format!(
            "<button id=go>Go</button><output id=n>0</output><script>const kept = []; go.onclick = () => {{ n.value++; \
             const big = new Array(100000).fill(Math.random()), row = document.createElement('div'); \
             row.innerHTML = '<b>x</b>'.repeat(20); row.onclick = () => big; {keep} }}</script>"
        )
    };
    let [mut leaking, mut wasteful] = ["kept.push(row)", ""].map(|keep| rig.open(&page(keep)));
    wait_until("the leak is found", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        assert_eq!(press(&mut wasteful)["class"], "NO_ANOMALY");
        press(&mut leaking)["class"] == "T9"
    });
    assert_eq!(press(&mut wasteful)["class"], "NO_ANOMALY");
    let pack = leaking.call("gp_last_evidence", json!({})).json()["evidencePack"].take();
    assert_eq!(pack["circuitBreaker"], json!({"level": 1, "reason": "degradation|memory+handles; longSession=false"}));
}
