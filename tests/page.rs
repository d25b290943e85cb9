//! Observing, asserting, capturing and moving between pages.

use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::{Helper, Mcp, Rig, SETTINGS, named, nodes, wait_until};

fn press(client: &mut Mcp, title: &str) -> Value {
    client.call("gp_act", json!({"selector": named("button", title), "action": "press"})).json()
}

fn ref_of(client: &mut Mcp, title: &str) -> Value {
    let tree = client.call("gp_observe", json!({})).json();
    nodes(&tree).iter().find(|node| node["title"] == title && node["role"] == "button").unwrap()["ref"].clone()
}

#[test]
fn the_tree_holds_roles_names_values_and_states() {
    let rig = Rig::new();
    let mut client = rig.open(
        r#"<nav aria-label="Site"><a href="/" aria-current="page"><span>In</span>box <img alt="3 new" src="data:,"></a></nav>
        <p>Plain <b>bold</b> <a href="/x">link</a><span hidden>gone</span></p>
        <label for="n">Name</label><input id="n" value="Ada" required>
        <span id="l" hidden>Volume</span><input type="range" aria-labelledby="l" value="30" disabled>
        <button aria-label="Like" aria-pressed="true">12</button>
        <div aria-hidden="true">decoration</div><details><summary>More</summary>Folded</details>"#,
    );
    let outline = client.call("gp_observe", json!({"format": "outline"})).json()["outline"].take();
    let lines: Vec<_> = outline.as_str().unwrap().lines().map(|line| line.split(" [ref=").next().unwrap()).collect();
    let expected = [
        r#"document "Test page""#,
        r#"  navigation "Site""#,
        r#"    link "Inbox 3 new" current"#,
        r#"      text "Inbox""#,
        r#"      img "3 new""#,
        r#"  paragraph"#,
        r#"    text "Plain bold""#,
        r#"    link "link""#,
        r#"  text "Name""#,
        r#"  textbox "Name" #n value="Ada" required"#,
        r#"  slider "Volume" value="30" disabled"#,
        r#"  button "Like" value="12" pressed"#,
        r#"  group"#,
        r#"    button "More" expanded=false"#,
    ];
    assert_eq!(lines, expected);
}

#[test]
fn a_long_tree_is_paged_without_loss_and_can_be_searched() {
    let rig = Rig::new();
    let rows: String = (0..900).map(|row| format!("<li><button>Row {row}</button></li>")).collect();
    let mut client = rig.open(&format!("<ul>{rows}</ul>"));
    let (mut titles, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let reply = client.call("gp_observe", json!({"cursor": cursor}));
        assert!(reply.text.len() <= 24_000, "{} bytes", reply.text.len());
        let page = reply.json();
        titles.extend(nodes(&page).iter().filter(|node| node["role"] == "button").map(|node| node["title"].clone()));
        cursor = page["cursor"].clone();
        assert_eq!(page["truncated"] == true, !cursor.is_null());
        if cursor.is_null() {
            break;
        }
    }
    assert_eq!(titles, (0..900).map(|row| json!(format!("Row {row}"))).collect::<Vec<_>>());
    assert_eq!(client.call("gp_observe", json!({"find": "row 89"})).json()["nodeCount"], 11);
    assert_eq!(client.call("gp_observe", json!({"maxDepth": 1})).json()["unexpandedAtDepthLimit"], 1);
}

#[test]
fn a_very_deep_page_is_read_with_its_text() {
    let rig = Rig::new();
    let mut client = rig.open(&format!("{}<button onclick='textContent++'>1</button>", "<div role=group>".repeat(300)));
    assert_eq!(client.call("gp_observe", json!({"role": "button"})).json()["axTree"][0]["title"], "1");
    assert_eq!(press(&mut client, "1")["outcome"], "pass");
}

#[test]
fn a_ref_lives_as_long_as_its_element_and_never_names_another() {
    let rig = Rig::new();
    let mut client = rig.open(
        "<p id=p><button onclick='n.value++'>Pay</button></p><output id=n>0</output><button onclick='p.hidden ^= 1'>Toggle</button>\
         <button onclick='p.innerHTML += \"!\"'>Redraw</button>",
    );
    let pay = json!({"selector": {"ref": ref_of(&mut client, "Pay")}, "action": "press"});
    press(&mut client, "Toggle");
    assert_eq!(client.call("gp_act", pay.clone()).code(), Some("GP_E_ACT_FAILED"));
    press(&mut client, "Toggle");
    assert_eq!(client.call("gp_act", pay.clone()).json()["outcome"], "pass");
    press(&mut client, "Redraw");
    assert_eq!(client.call("gp_act", pay.clone()).code(), Some("GP_E_STALE_REF"));

    let fresh = json!({"selector": {"ref": ref_of(&mut client, "Pay")}, "action": "press"});
    client.call("gp_goto", json!({"url": ""})).json();
    assert_eq!(client.call("gp_act", fresh).code(), Some("GP_E_STALE_REF"));
}

#[test]
fn each_property_is_asserted_both_ways() {
    let rig = Rig::new();
    let mut client = rig.open(
        "<input id=f aria-label=Name value=Ada autofocus><input id=c type=checkbox checked disabled><p id=t>One <b>two</b></p>\
         <details open><summary id=s>More</summary></details><div id=tab role=tab aria-selected=false>Tab</div>\
         <p id=ghost style='opacity:0'>Boo</p><ul><li>a<li>b</ul>",
    );
    let by_id = |id| json!({"identifier": id});
    for (selector, property, right, wrong) in [
        (by_id("f"), "title", json!("Name"), json!("Nam")),
        (by_id("f"), "value", json!("Ada"), json!("ada")),
        (by_id("f"), "role", json!("AXTextField"), json!("button")),
        (by_id("f"), "focused", json!(true), json!(false)),
        (by_id("c"), "value", json!("1"), json!(false)),
        (by_id("c"), "checked", json!(true), json!("0")),
        (by_id("c"), "enabled", json!(false), json!(true)),
        (by_id("t"), "text", json!("One two"), json!("One")),
        (by_id("s"), "expanded", json!(true), json!(false)),
        (by_id("tab"), "selected", json!(false), json!(true)),
        (by_id("t"), "visible", json!(true), json!(false)),
        (by_id("ghost"), "visible", json!(false), json!(true)),
        (by_id("none"), "exists", json!(false), json!(true)),
        (json!({"role": "listitem"}), "count", json!(2), json!(3)),
    ] {
        for (expected, passed) in [(right, true), (wrong, false)] {
            let asked = json!({"selector": selector, "property": property, "expected": expected, "timeoutMs": 0});
            assert_eq!(client.call("gp_assert_element", asked.clone()).json()["passed"], passed, "{asked}");
        }
    }
    for (selector, property, code) in [
        (by_id("none"), "enabled", "GP_E_ASSERT_TARGET_NOT_FOUND"),
        (json!({"role": "button", "within": by_id("none")}), "exists", "GP_E_ASSERT_TARGET_NOT_FOUND"),
        (json!({"role": "listitem"}), "visible", "GP_E_AMBIGUOUS"),
        (by_id("t"), "checked", "GP_E_AX_UNAVAILABLE"),
        (by_id("t"), "text", "GP_E_BAD_PARAMS"),
    ] {
        let asked = json!({"selector": selector, "property": property, "expected": false, "timeoutMs": 0});
        assert_eq!(client.call("gp_assert_element", asked.clone()).code(), Some(code), "{asked}");
    }
}

#[test]
fn an_assertion_waits_for_its_state() {
    let rig = Rig::new();
    let mut client = rig.open("<script>setTimeout(() => document.body.innerHTML = '<h1>Ready</h1>', 900)</script>");
    let asked = json!({"selector": {"role": "heading"}, "property": "title", "expected": "Ready", "timeoutMs": 30_000});
    assert_eq!(client.call("gp_assert_element", asked).json()["passed"], true);
    let pack = client.call("gp_last_evidence", json!({})).json()["evidencePack"].take();
    assert_eq!((&pack["schemaVersion"], pack["signals"].get("act")), (&json!("glassledger.evidence/1"), None));
}

#[test]
fn absence_is_not_claimed_of_a_page_that_cannot_be_read() {
    let rig = Rig::new();
    let mut client = rig.open("<canvas id=c></canvas><script>c.getContext('2d').fillText('Error', 9, 9)</script>");
    assert!(client.call("gp_observe", json!({})).json()["gaps"][0].as_str().unwrap().contains("picture"));
    let asked = json!({"selector": {"title": "Error"}, "property": "exists", "expected": false, "timeoutMs": 0});
    assert_eq!(client.call("gp_assert_element", asked).code(), Some("GP_E_AX_UNAVAILABLE"));
}

#[test]
fn a_capture_is_scaled_to_fit_and_says_so() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    let size = |reply: &crate::support::Reply| {
        let png = STANDARD.decode(reply.content[0]["data"].as_str().unwrap()).unwrap();
        [16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap()))
    };
    assert_eq!(size(&client.call("gp_capture_view", json!({"scale": 0.5}))), [640, 360]);
    client.call("gp_session", json!({"op": "resize", "viewport": {"width": 2500, "height": 1000}})).json();
    let large = client.call("gp_capture_view", json!({}));
    assert_eq!((size(&large), &large.json()["appliedScale"]), ([2000, 800], &json!(0.8)));
    assert!(large.json()["note"].as_str().unwrap().contains("2500x1000"));
}

#[test]
fn a_dense_screen_is_captured_within_the_limit() {
    let rig = Rig::new();
    let mut client = rig.mcp();
    client.call("gp_attach", json!({"url": rig.site.add(SETTINGS), "deviceScaleFactor": 2})).json();
    let capture = client.call("gp_capture_view", json!({})).json();
    assert_eq!((&capture["pixelWidth"], &capture["pixelHeight"]), (&json!(2000), &json!(1125)));
    assert!(capture["note"].as_str().unwrap().contains("2560x1440"));
}

#[test]
fn a_self_signed_certificate_is_accepted_on_localhost() {
    let rig = Rig::new();
    let openssl = |arguments: &str| {
        let mut command = std::process::Command::new("openssl");
        command.args(arguments.split(' ')).current_dir(rig.dir()).stderr(Stdio::null()).stdout(Stdio::null());
        command
    };
    let made = openssl("req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem").status();
    assert!(made.unwrap().success());
    std::fs::write(rig.dir().join("page.html"), SETTINGS).unwrap();
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let _server = Helper::start(&mut openssl(&format!("s_server -WWW -key key.pem -cert cert.pem -accept {address}")));
    wait_until("the server listens", || std::net::TcpStream::connect(address).is_ok());
    let mut client = rig.mcp();
    client.call("gp_attach", json!({"url": format!("https://localhost:{}/page.html", address.port())})).json();
    assert_eq!(press(&mut client, "Add one")["outcome"], "pass");
}

#[test]
fn a_page_behind_a_service_worker_loads() {
    let rig = Rig::new();
    let worker = "oninstall = () => skipWaiting(); onactivate = () => clients.claim(); \
        onfetch = (event) => event.request.url.endsWith('/mocked') && event.respondWith(new Response('From the worker'))";
    rig.site.serve("/worker.js", 200, &[], worker);
    let mut client = rig.open(
        "<script>navigator.serviceWorker.register('/worker.js'); navigator.serviceWorker.oncontrollerchange = () => document.body.append('Ready')</script>\
         <button onclick=\"fetch('/mocked').then((r) => r.text()).then((text) => out.append(text))\">Ask</button><p id=out></p>",
    );
    assert_eq!(client.call("gp_wait", json!({"for": {"text": "Ready"}})).json()["matched"], true);
    assert_eq!(press(&mut client, "Ask")["changes"][0]["after"], "From the worker");
}

#[test]
fn goto_keeps_storage_and_attach_starts_afresh() {
    let rig = Rig::new();
    let url =
        rig.site.add("<script>document.title = localStorage.visits = Number(localStorage.visits ?? 0) + 1</script>");
    let mut client = rig.mcp();
    assert_eq!(client.call("gp_attach", json!({"url": url})).json()["appName"], "1");
    assert_eq!(client.call("gp_goto", json!({"url": url})).json()["appName"], "2");
    assert_eq!(client.call("gp_attach", json!({"url": url})).json()["appName"], "1");
}

#[test]
fn a_url_that_cannot_or_may_not_be_loaded_leaves_the_page_as_it_was() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    press(&mut client, "Add one");
    let key = format!("file://{}", rig.home.join("ledger.key").display());
    for (url, code) in [
        ("http://127.0.0.1:1/", "GP_E_NAVIGATION"),
        ("file:///no/such/page.html", "GP_E_NAVIGATION"),
        ("data:text/html,hi", "GP_E_BAD_PARAMS"),
        ("javascript:1", "GP_E_BAD_PARAMS"),
        ("not a url", "GP_E_BAD_PARAMS"),
        (&key, "GP_E_BAD_PARAMS"),
    ] {
        assert_eq!(client.call("gp_attach", json!({"url": url})).code(), Some(code), "{url}");
    }
    let asked = json!({"selector": {"identifier": "total"}, "property": "value", "expected": 1});
    assert_eq!(client.call("gp_assert_element", asked).json()["passed"], true);
}

#[test]
fn nothing_is_asserted_of_a_page_that_did_not_load() {
    let rig = Rig::new();
    let mut client = rig.open(SETTINGS);
    let closed = json!({"url": "http://127.0.0.1:1/"});
    assert!(client.call("gp_attach", closed.clone()).text.contains("the session still shows"));
    assert_eq!(client.call("gp_goto", closed).code(), Some("GP_E_NAVIGATION"));
    let asked = json!({"selector": {"role": "alert"}, "property": "exists", "expected": false});
    assert_eq!(client.call("gp_assert_element", asked).code(), Some("GP_E_NAVIGATION"));
}

#[test]
fn loading_reports_the_status_and_uncaught_errors() {
    let rig = Rig::new();
    let url = rig.site.serve("/broken", 500, &[], "<h1>Oops</h1>\n<script>start()</script>");
    let loaded = rig.mcp().call("gp_attach", json!({"url": url})).json();
    assert_eq!(loaded["status"], 500);
    assert_eq!(
        loaded["errors"],
        json!([{"message": "ReferenceError: start is not defined", "at": {"file": "/broken", "line": 2}}])
    );
}

#[test]
fn a_dialog_holds_the_page_until_it_is_answered() {
    let rig = Rig::new();
    let mut client =
        rig.open("<button onclick=\"o.textContent = prompt('Name?') ?? 'Nobody'\">Ask</button><p id=o>-</p>");
    assert_eq!(client.call("gp_dialog", json!({"action": "accept"})).code(), Some("GP_E_NO_DIALOG"));
    for (answer, shown) in
        [(json!({"action": "accept", "text": "Ada"}), "Ada"), (json!({"action": "dismiss"}), "Nobody")]
    {
        assert_eq!(press(&mut client, "Ask")["effects"]["dialog"], json!({"type": "prompt", "message": "Name?"}));
        assert_eq!(client.call("gp_observe", json!({})).code(), Some("GP_E_DIALOG_PENDING"));
        assert_eq!(client.call("gp_dialog", answer).json()["changes"][0]["after"], shown);
    }
}

#[test]
fn a_dialog_during_loading_is_reported_and_answered() {
    let rig = Rig::new();
    let mut client = rig.mcp();
    let loaded =
        client.call("gp_attach", json!({"url": rig.site.add("<script>alert('Hello')</script><h1>After</h1>")})).json();
    assert_eq!((&loaded["dialog"]["message"], &loaded["settled"]), (&json!("Hello"), &json!(false)));
    client.call("gp_dialog", json!({"action": "accept"})).json();
    assert!(client.call("gp_observe", json!({})).text.contains("After"));
}

#[test]
fn goto_frees_a_page_that_hangs() {
    let rig = Rig::new();
    let mut client = rig.open("<button onclick='for (;;);'>Spin</button>");
    assert_eq!(press(&mut client, "Spin")["class"], "T2");
    client.call("gp_goto", json!({"url": rig.site.add(SETTINGS)})).json();
    assert_eq!(press(&mut client, "Add one")["outcome"], "pass");
}
