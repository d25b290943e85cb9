//! The HTTP door: who gets in, the gateway, and MCP.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::support::http::{Response, get, request};
use crate::support::{Reply, Rig, Run, SETTINGS, named, wait_until};

fn port(rig: &Rig) -> u16 {
    rig.daemon()["port"].as_u64().unwrap().try_into().unwrap()
}

fn origin(rig: &Rig) -> String {
    format!("http://127.0.0.1:{}", port(rig))
}

fn bearer(rig: &Rig) -> String {
    format!("Authorization: Bearer {}", rig.daemon()["token"].as_str().unwrap())
}

fn call(rig: &Rig, method: &str, path: &str, body: &str) -> (u16, Value) {
    request(method, &(origin(rig) + path), &[&bearer(rig)], body).json()
}

#[test]
fn every_route_needs_the_token_and_the_doors_own_host_and_origin() {
    let rig = Rig::new();
    let link = rig.dashboard(&[]);
    let token = bearer(&rig);
    let (own, foreign) = (format!("Origin: http://localhost:{}", port(&rig)), format!("Origin: {}", rig.site.origin()));
    for path in ["", "v1/hello", "timeline", "stream", "bundle.jsonl", "assets/base.css", "verifier.html", "events.csv"]
    {
        let (bare, linked) = (format!("{}/{path}", origin(&rig)), format!("{link}{path}"));
        let cases: [(&str, &[&str], u16); 11] = [
            (&bare, &[&token], 200),
            (&bare, &[&token, &own], 200),
            (&linked, &[], 200),
            (&bare, &[], 401),
            (&bare, &["Authorization: Bearer wrong"], 401),
            (&linked.replace("/d/", "/d/0"), &[&token], 401),
            (&bare, &["Host: other.test", &token], 403),
            (&linked, &["Host: other.test"], 403),
            (&bare, &[&token, &foreign], 403),
            (&linked, &[&foreign], 403),
            (&linked, &["Origin: null"], 403),
        ];
        for (url, headers, status) in cases {
            let response = request("GET", url, headers, "");
            assert_eq!(response.status, status, "{url} {headers:?}");
            assert_eq!(
                (response.header("referrer-policy"), response.header("set-cookie")),
                (Some("no-referrer"), None)
            );
            assert!(
                response
                    .header("content-security-policy")
                    .unwrap()
                    .starts_with("default-src 'none'; script-src 'self';")
            );
        }
    }
    assert_eq!(get(&format!("{}/unknown", origin(&rig))).json().1["error"]["code"], "GP_HTTP_UNAUTHORIZED");
}

#[test]
fn the_read_only_credential_reads_and_nothing_more() {
    let rig = Rig::new();
    let (owners, link) = (rig.dashboard(&[]), rig.dashboard(&["--read-only"]));
    let secret = |link: &str| link.rsplit('/').nth(1).unwrap().to_owned();
    rig.printed(&["attach", &owners]);
    rig.printed(&["observe"]);
    rig.cli(&["attach", &format!("{owners}images/missing"), "--viewport", "1x1", "-s", "other"]);
    let (size, token) = (rig.json(&["ledger"]).1["size"].take(), format!("Authorization: Bearer {}", secret(&link)));
    for path in ["commands/observe", "commands/countersign", "v1/tools/observe", "mcp"] {
        assert_eq!(request("POST", &format!("{link}{path}"), &[], "{}").status, 403);
        assert_eq!(request("POST", &format!("{}/{path}", origin(&rig)), &[&token], "{}").status, 403);
    }
    assert_eq!(rig.json(&["ledger"]).1["size"], size);
    for path in ["", "timeline", "sessions", "sessions/default", "integrity", "bundle.jsonl", "events.json", "v1/hello"]
    {
        let response = get(&format!("{link}{path}"));
        assert_eq!(response.status, 200, "{path}");
        let text = response.text();
        assert!(
            !text.contains(&secret(&owners)) && !text.contains("id=\"act\"") && !text.contains("id=\"attach\""),
            "{path}"
        );
    }
}

#[test]
fn the_port_and_token_are_kept_until_the_port_is_taken() {
    let rig = Rig::new();
    let restart = || {
        rig.stop();
        rig.cli(&["daemon", "start"]);
        (port(&rig), rig.daemon()["token"].clone())
    };
    let first = restart();
    assert_eq!(restart(), first);
    rig.stop();
    let _taken = TcpListener::bind(("127.0.0.1", first.0)).unwrap();
    let moved = restart();
    assert!(moved.0 != first.0 && moved.1 != first.1);
}

#[test]
fn the_user_can_fix_the_port_and_the_token() {
    let rig = Rig::new();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let (fixed, token) = (taken.local_addr().unwrap().port().to_string(), "a token of the user's own choosing, é");
    let start = |port: &str, token: &str| {
        Run::of(rig.command(&["daemon", "start"]).env("GLASSLEDGER_PORT", port).env("GLASSPANE_HTTP_TOKEN", token))
    };
    for (port, token) in [(fixed.as_str(), token), ("http", token), ("", "short"), ("", &"ab".repeat(40))] {
        assert!(start(port, token).stderr.starts_with("GP_E_BAD_PARAMS"), "{port} {token}");
    }
    drop(taken);
    assert_eq!(start(&fixed, token).status, 0);
    assert_eq!((port(&rig).to_string(), &rig.daemon()["token"]), (fixed, &json!(token)));
    assert_eq!(call(&rig, "GET", "/v1/hello", "").0, 200);
    rig.stop();
    rig.printed(&["daemon", "start"]);
    assert_ne!(rig.daemon()["token"], token);
}

#[test]
fn the_gateway_runs_the_loop_and_renders_evidence() {
    let rig = Rig::new();
    rig.printed(&["daemon", "start"]);
    let tool = |name: &str, body: Value| call(&rig, "POST", &format!("/v1/tools/{name}"), &body.to_string());
    let routing = call(&rig, "GET", "/v1/hello", "").1["result"]["capabilityRouting"].take();
    assert!(
        routing["routed"].as_array().unwrap().contains(&json!("act")) && routing["mcpOnly"] == json!(["capture_view"])
    );
    assert_eq!(tool("attach", json!({"url": rig.site.add(SETTINGS)})).0, 200);
    let (_, acted) =
        tool("act", json!({"selector": named("button", "Export"), "action": "press", "dimension": "ui-ux"}));
    assert_eq!((&acted["ok"], &acted["result"]["class"]), (&json!(true), &json!("T3")));
    assert!(acted["dimension"].as_str().unwrap().starts_with("dimension: ui-ux |"));
    assert_eq!(rig.json(&["log", "show", "--limit", "1"]).1["events"][0]["body"]["actor"]["door"], "http");

    let (id, unknown) = (acted["result"]["operationId"].as_str().unwrap(), format!("op_{}", "0".repeat(26)));
    let one = call(&rig, "GET", &format!("/v1/evidence/{id}?format=html"), "").1["result"].take();
    rig.printed(&["log", "verify", rig.save("report", one["report"].as_str().unwrap())]);
    let many = call(&rig, "GET", &format!("/v1/evidence?ids={id},{unknown}"), "").1["result"].take();
    assert_eq!((&many["renderedIds"], &many["skipped"]), (&json!([id]), &json!([unknown])));
    assert!(many["report"].as_str().unwrap().starts_with("# GlassPane evidence reports (1)"));

    let long = json!({"url": "x".repeat(256 << 10)}).to_string();
    for (method, path, body, status, code) in [
        ("POST", "/v1/tools/capture_view", "{}", 404, "GP_HTTP_NOT_FOUND"),
        ("POST", "/v1/tools/upkeep", "{}", 404, "GP_HTTP_NOT_FOUND"),
        ("GET", "/v1/tools/observe", "", 404, "GP_HTTP_NOT_FOUND"),
        ("GET", "/v1/hello/more", "", 404, "GP_HTTP_NOT_FOUND"),
        ("POST", "/v1/tools/observe", "", 400, "GP_HTTP_BAD_REQUEST"),
        ("POST", "/v1/tools/observe", "[]", 400, "GP_HTTP_BAD_REQUEST"),
        ("POST", "/v1/tools/attach", &long, 400, "GP_HTTP_PAYLOAD_TOO_LARGE"),
        ("POST", "/v1/tools/observe", r#"{"depth":1}"#, 400, "GP_E_BAD_PARAMS"),
        ("POST", "/v1/tools/observe", r#"{"session":"other"}"#, 422, "GP_E_NOT_ATTACHED"),
        ("GET", &format!("/v1/evidence/{unknown}"), "", 404, "GP_E_NO_EVIDENCE"),
        ("GET", &format!("/v1/evidence?ids={unknown}"), "", 404, "GP_E_NO_EVIDENCE"),
        ("GET", &format!("/v1/evidence/{id}?format=pdf"), "", 400, "GP_HTTP_BAD_REQUEST"),
        ("GET", "/v1/evidence", "", 400, "GP_HTTP_BAD_REQUEST"),
        ("GET", "/v1/stats", "", 501, "GP_HTTP_NOT_PROVIDED"),
        ("POST", "/v1/recipes/validate", "{}", 501, "GP_HTTP_NOT_PROVIDED"),
    ] {
        let (got, answer) = call(&rig, method, path, body);
        assert_eq!((got, &answer["ok"], &answer["error"]["code"]), (status, &json!(false), &json!(code)), "{path}");
    }
}

fn mcp(rig: &Rig, method: &str, more: &[&str], message: &Value) -> Response {
    let usual = [&bearer(rig), "Content-Type: application/json", "Accept: application/json, text/event-stream"];
    request(method, &(origin(rig) + "/mcp"), &[&usual, more].concat(), &message.to_string())
}

#[test]
fn an_mcp_client_over_http_has_a_private_session_that_ends_with_it() {
    let rig = Rig::new();
    rig.printed(&["daemon", "start"]);
    let connect = || {
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "remote", "version": "1"}});
        let greeting =
            mcp(&rig, "POST", &[], &json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}));
        let session = format!("Mcp-Session-Id: {}", greeting.header("mcp-session-id").unwrap());
        mcp(&rig, "POST", &[&session], &json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    };
    let tool = |session: &str, name: &str, arguments: Value| {
        let message = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
        Reply::of(&mcp(&rig, "POST", &[session], &message).message())
    };
    let (first, second) = (connect(), connect());
    tool(&first, "gp_attach", json!({"url": rig.site.add(SETTINGS)})).json();
    assert_eq!(
        tool(&first, "gp_act", json!({"selector": named("button", "Add one"), "action": "press"})).json()["outcome"],
        "pass"
    );
    assert_eq!(tool(&second, "gp_observe", json!({})).code(), Some("GP_E_NOT_ATTACHED"));
    assert_eq!(rig.json(&["session"]).1["sessions"][0]["client"], "remote");
    mcp(&rig, "DELETE", &[&first], &Value::Null);
    wait_until("the session has ended", || rig.json(&["session"]).1["sessions"] == json!([]));
}

#[test]
fn stateless_mcp_calls_share_one_session() {
    let rig = Rig::new();
    rig.printed(&["daemon", "start"]);
    let tool = |name: &str, arguments: Value| {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": {"name": "remote", "version": "1"},
        });
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments, "_meta": meta}});
        let headers = ["MCP-Protocol-Version: 2026-07-28", "Mcp-Method: tools/call", &format!("Mcp-Name: {name}")];
        Reply::of(&mcp(&rig, "POST", &headers, &message).message()).json()
    };
    tool("gp_attach", json!({"url": rig.site.add(SETTINGS)}));
    assert_eq!(tool("gp_act", json!({"selector": named("button", "Add one"), "action": "press"}))["outcome"], "pass");
}
