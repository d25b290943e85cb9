//! The injected agent does not change how a page behaves.

use serde_json::json;

use crate::support::{Rig, Run};

/// Exercises what the agent hooks, and prints everything that it saw as one line.
const PAGE: &str = r#"<button id=b>B</button><p id=out></p><script>
const seen = [], log = (...what) => seen.push(what.join(":"));
const pause = (ms) => new Promise((resume) => setTimeout(resume, ms));
addEventListener("unhandledrejection", (event) => log("rejected", event.reason));
addEventListener("error", (event) => log("error", event.error));
(async () => {
  log("globals", Object.getOwnPropertyNames(window).filter((name) => /^_|glass/i.test(name)), Object.getOwnPropertySymbols(window).length);
  for (const f of [setTimeout, fetch, b.addEventListener, b.attachShadow, IntersectionObserver]) log(f.name, f.length, /native code/.test(f));
  log("observer", new ResizeObserver(() => {}).constructor === ResizeObserver, new (class extends ResizeObserver {})(() => {}) instanceof ResizeObserver);

  const listener = function (event) { log("click", this.id, event.eventPhase) };
  const object = { name: "object", handleEvent() { log(this.name) } };
  const stop = new AbortController();
  for (const args of [[listener], [listener], [listener, true], [object, { once: true }], [() => log("aborted"), stop], [null]]) b.addEventListener("click", ...args);
  b.click(); stop.abort(); b.removeEventListener("click", listener, true); b.click();
  b.addEventListener("x", () => { throw "thrown" }); b.addEventListener("x", () => log("next")); b.dispatchEvent(new Event("x"));

  const request = new XMLHttpRequest(); request.onload = listener; log("onload", request.onload === listener);
  const { port1, port2 } = new MessageChannel(); port1.onmessage = ({ data }) => log("port", data); port2.postMessage(1);
  await pause(20);
  const first = setTimeout(function (a, b) { log("timer", a, b, this === window) }, 0, 1, 2);
  log("ids", setTimeout("seen.push('string')") - first); clearInterval(setTimeout(() => log("cleared")));
  Promise.resolve().then(() => log("micro")); queueMicrotask(() => log("queued"));
  await pause(20);
  Promise.reject("unhandled"); fetch("http://[bad");
  await pause(50);
  log("fetch", await (await fetch("/api")).text());
  for (const bad of [() => setTimeout(), () => b.addEventListener("x"), () => new ResizeObserver(1), () => b.attachShadow({ mode: "open" })]) try { bad() } catch (error) { log(error.name) }
  log("storage", Object.keys(localStorage), "attributes", b.getAttributeNames(), "sheets", document.styleSheets.length);
  out.textContent = "seen " + seen.join(" / ").replace(/[<>&"]/g, "") + " end";
})();
</script>"#;

#[test]
fn a_page_sees_the_same_with_and_without_the_agent() {
    let rig = Rig::new();
    let url = rig.site.add(PAGE);
    let profile = format!("--user-data-dir={}", rig.dir().join("plain").display());
    let mut browser = std::process::Command::new(&rig.browser);
    browser.args([
        "--headless",
        "--disable-background-networking",
        "--virtual-time-budget=5000",
        "--dump-dom",
        &profile,
        &url,
    ]);
    let plain = Run::of(browser.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))).stdout;
    let plain = plain.split_once("<p id=\"out\">").and_then(|(_, rest)| rest.split_once("</p>")).unwrap().0;
    assert!(plain.contains("rejected:unhandled") && plain.ends_with(" end"), "{plain}");

    let mut client = rig.mcp();
    client.call("gp_attach", json!({"url": url})).json();
    let asked = json!({"selector": {"identifier": "out"}, "property": "text", "expected": plain, "timeoutMs": 5000});
    assert_eq!(client.call("gp_assert_element", asked).json()["actual"], plain);
}
