//! What the pages show, and who else can see them.

use serde_json::json;

use super::{Browser, press, recorded};
use crate::support::http::get;
use crate::support::{Rig, SETTINGS, wait_until};

#[test]
fn the_overview_counts_and_lists_operations_as_they_happen() {
    let (rig, [passed, _]) = recorded();
    let mut browser = Browser::at(&rig.dashboard(&[]));
    browser.sees(&passed).sees("press button \"Export\"").sees("Consistent, but unpinned");
    assert_eq!(
        (browser.count("#status.pass"), browser.count(".chart rect.pass"), browser.count(".chart rect.fail")),
        (0, 1, 1)
    );
    browser.sees(&press(&rig, "Add one")).sees("Your browser verified 11 events");
    assert_eq!(browser.count(".operations .badge.pass"), 2);
    assert!(get(&rig.dashboard(&[])).text().contains("<b>2</b><span class=\"key pass\">"));
}

#[test]
fn the_overview_hides_neither_a_late_error_nor_an_erased_operation() {
    let (rig, [erased, _]) = recorded();
    let page =
        "<button onclick=\"this.textContent += 1; setTimeout(() => { throw Error('too late') }, 900)\">Go</button>";
    rig.printed(&["attach", &rig.site.add(page)]);
    press(&rig, "Go");
    rig.printed(&["log", "erase", "--operation", &erased, "--yes"]);
    let link = rig.dashboard(&[]);
    wait_until("the late error shows", || get(&link).text().contains("too late"));
    let overview = get(&link).text();
    assert!(overview.contains("Evidence removed") && overview.matches("<code>op_").count() == 3, "{overview}");
}

#[test]
fn an_operation_shows_its_diff_and_images_or_a_wireframe_and_downloads_what_verifies() {
    let rig = Rig::new();
    let url =
        rig.site.add(&format!("{SETTINGS}<button onclick=\"fetch('/api?status=500'); missing()\">Break</button>"));
    rig.printed(&["attach", &url]);
    let (sketched, broken, link) = (press(&rig, "Add one"), press(&rig, "Break"), rig.dashboard(&["--read-only"]));
    let page = |id: &str| get(&format!("{link}operations/{id}")).text();
    for part in [
        "<bdi>0</bdi></del>",
        "<bdi>1</bdi></ins>",
        "<rect class=\"target\"",
        "<rect class=\"changed\"",
        "<rect class=\"control\"",
        "act.intent",
    ] {
        assert!(page(&sketched).contains(part), "{part}");
    }
    for part in ["verdict fail", "missing is not defined", "500</bdi> (failed)", "/page-0:"] {
        assert!(page(&broken).contains(part), "{part}");
    }
    for name in ["report.html", "report.md", "receipt.json"] {
        let text = get(&format!("{link}operations/{broken}/{name}")).text();
        rig.printed(&["log", "verify", rig.save(name, &text)]);
        assert_eq!(rig.cli(&["log", "verify", rig.save(name, &text.replace("missing", "nothing"))]).status, 1);
    }

    rig.printed(&["attach", &url, "--keep-images"]);
    let pictured = press(&rig, "Add one");
    let html = page(&pictured);
    let sources = html.split("<img src=\"").filter_map(|rest| rest.split('"').next()?.split_once("images/"));
    let mut images: Vec<_> = sources.map(|(_, name)| get(&format!("{link}images/{name}")).bytes()).collect();
    images.dedup();
    assert!(images.len() == 3 && images.iter().all(|image| image.starts_with(b"\x89PNG")));

    rig.printed(&["log", "erase", "--operation", &pictured, "--yes"]);
    assert!(page(&pictured).contains("The evidence was erased") && page(&pictured).contains("verdict pass"));
    for (path, status) in [
        ("operations/op_1", 400),
        (&format!("operations/op_{}", "0".repeat(26)), 404),
        ("events/99", 404),
        ("sessions/x", 404),
        ("x", 404),
    ] {
        let response = get(&format!("{link}{path}"));
        assert!(response.status == status && response.text().contains("Cannot show this"), "{path}");
    }
}

#[test]
fn page_text_stays_text_and_every_page_fits_a_phone() {
    let rig = Rig::new();
    let text = format!("<b id=leak>\"><img id=leak>\u{202e}{}", "W".repeat(120));
    let escaped = text.replace('<', "&lt;");
    rig.printed(&[
        "attach",
        &rig.site
            .add(&format!("<button onclick='this.textContent += 1; throw Error(this.textContent)'>{escaped}</button>")),
    ]);
    let id = rig.json(&["act", "press", "--role", "button"]).1["operationId"].as_str().unwrap().to_owned();
    rig.printed(&["note", &id, &text]);
    let link = rig.dashboard(&[]);
    let mut browser = Browser::at(&link);
    browser.client.call("gp_session", json!({"op": "resize", "viewport": {"width": 390, "height": 800}})).json();
    let search = format!("timeline?text={}", url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>());
    for path in ["", &search, &format!("operations/{id}"), "events/3", "sessions/default", "sessions", "integrity"] {
        browser.go(&format!("{link}{path}"));
        if !["sessions", "integrity"].contains(&path) {
            browser.sees("<b id=leak>");
        }
        assert_eq!(browser.count("#leak"), 0, "{path}");
        assert!(!get(&format!("{link}{path}")).text().contains('\u{202e}'), "{path}");
        let scrolled = browser.client.call("gp_act", json!({"action": "scroll", "by": 0, "across": 200})).json();
        assert_eq!(scrolled["effects"].get("scrolled"), None, "{path}");
    }
}

#[test]
fn a_page_under_test_neither_receives_nor_uses_an_auditors_credentials() {
    let (rig, _) = recorded();
    let link = rig.dashboard(&[]);
    let door = link.split("/d/").next().unwrap();
    let size = rig.json(&["ledger"]).1["size"].take();
    // The page is even given the link for its write, to show that its origin alone is refused.
    let page = rig.site.add(&format!(
        r#"<script type=module>
        const read = (url) => fetch(url, {{ credentials: 'include' }}).then((it) => it.status, () => 'refused');
        const loaded = await new Promise((done) => document.head.append(Object.assign(document.createElement('link'),
            {{ rel: 'stylesheet', href: '{door}/assets/base.css', onload: () => done(true), onerror: () => done(false) }})));
        await fetch('{link}commands/observe', {{ method: 'POST', mode: 'no-cors', body: '{{}}' }}).catch(() => {{}});
        const held = [document.referrer, document.cookie, name, localStorage.length, (await indexedDB.databases()).length];
        document.body.append(`Held ${{held}}; read ${{await read('{door}/')}} ${{await read('{link}')}} ${{loaded}}`);
        </script>"#
    ));
    let mut browser = Browser::at(&format!("{link}integrity"));
    browser.sees("pinned from now on").go(&page).sees("Held ,,,0,0; read refused refused false");
    assert_eq!(rig.json(&["ledger"]).1["size"], size);
}
