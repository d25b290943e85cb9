//! Secrets reach the page and nothing else.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::{Rig, named};

const SECRET: &str = "violet 5521&kite";

/// Everything that the ledger holds, with its blobs decoded, and every file of the state folder.
pub(crate) fn everything_stored(rig: &Rig) -> String {
    assert_eq!(rig.cli(&["log", "export", "bundle.jsonl"]).status, 0);
    rig.stop();
    let mut stored = std::fs::read(rig.dir().join("bundle.jsonl")).unwrap();
    let lines: Vec<Value> = String::from_utf8_lossy(&stored).lines().map(|line| line.parse().unwrap()).collect();
    let blobs: Vec<_> = lines.iter().filter_map(|line| STANDARD.decode(line["data"].as_str()?).ok()).collect();
    assert!(!blobs.is_empty());
    stored.extend(blobs.concat());
    stored
        .extend(rig.home.read_dir().unwrap().flat_map(|file| std::fs::read(file.unwrap().path()).unwrap_or_default()));
    String::from_utf8_lossy(&stored).into_owned()
}

#[test]
fn a_secret_that_the_page_repeats_is_in_no_reply_and_no_file() {
    let page = "<form><label>Key <input name=k id=k type=KIND></label><button>Send</button></form><p id=echo></p>\
        <button onclick=\"k.type = 'text'\">Reveal</button><button onclick='throw new Error(k.value)'>Throw</button>\
        <script>k.oninput = () => { echo.textContent = document.title = 'Got ' + k.value; fetch('/api?q=' + encodeURIComponent(k.value)) }</script>";
    for (kind, flagged) in [("password", false), ("text", true)] {
        let rig = Rig::new();
        let mut client = rig.open(&page.replace("KIND", kind));
        let field = named("textbox", "Key");
        let typed =
            client.call("gp_act", json!({"selector": field, "action": "type", "text": SECRET, "secret": flagged}));
        assert_eq!(typed.json()["outcome"], "pass", "{}", typed.text);
        let mut seen = typed.text;
        for (expected, passed) in [(SECRET, true), ("violet 5521&wrong", false), ("[masked]", false)] {
            let asked = json!({"selector": field, "property": "value", "expected": expected, "timeoutMs": 0});
            let reply = client.call("gp_assert_element", asked);
            assert_eq!(reply.json()["passed"], passed);
            seen += &reply.text;
        }
        for title in ["Reveal", "Throw", "Send", SECRET] {
            seen += &client.call("gp_act", json!({"selector": named("button", title), "action": "press"})).text;
            for tool in ["gp_observe", "gp_diagnose", "gp_recent_reports"] {
                seen += &client.call(tool, json!({})).text;
            }
        }
        seen += &client.call("gp_session", json!({"op": "list"})).text;
        assert!(
            seen.contains("Got [masked]") && seen.contains("?k=[masked]") && seen.contains("Error: [masked]"),
            "{seen}"
        );
        drop(client);
        assert!(!seen.contains("5521") || !seen.contains("violet"), "{seen}");
        assert!(!everything_stored(&rig).contains("violet"));
    }
}

#[test]
fn credentials_in_a_url_and_a_prefilled_password_are_masked() {
    let rig = Rig::new();
    let url =
        rig.site.add("<input type=password aria-label=Password value=saffron-9>") + "?page=2&access_token=marigold";
    let mut client = rig.mcp();
    let seen = client.call("gp_attach", json!({"url": url})).text + &client.call("gp_observe", json!({})).text;
    assert!(seen.contains("?page=2&access_token=[masked]") && seen.contains(r#""value":"[masked]""#), "{seen}");
    let all = seen + &everything_stored(&rig);
    assert!(!all.contains("marigold") && !all.contains("saffron"));
}

#[test]
fn images_reach_the_ledger_only_when_a_session_asks() {
    for keep in [false, true] {
        let rig = Rig::new();
        let mut client = rig.mcp();
        client.call("gp_attach", json!({"url": rig.site.add(crate::support::SETTINGS), "keepImages": keep})).json();
        client.call("gp_act", json!({"selector": named("button", "Add one"), "action": "press"})).json();
        assert_eq!(everything_stored(&rig).contains("PNG\r\n"), keep);
    }
}

#[test]
fn a_secret_in_the_clear_is_painted_over_in_captures() {
    let rig = Rig::new();
    let captures = ["aaaa-1111", "WWWW-9999"].map(|secret| {
        let mut client = rig.open("<input aria-label=Key style='caret-color:transparent'>");
        client
            .call("gp_act", json!({"selector": {"title": "Key"}, "action": "type", "text": secret, "secret": true}))
            .json();
        client.call("gp_capture_view", json!({})).content[0]["data"].clone()
    });
    assert!(captures[0].is_string() && captures[0] == captures[1]);
}
