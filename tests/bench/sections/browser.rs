//! The dashboard's verifier in Chromium, beside `log verify` on the same bundle.

use std::fs;

use glassledger_ledger::{Draft, Ledger};
use serde_json::json;

use super::Effort;
use crate::ledger::folder_on_disk;
use crate::race::{in_turns, rate, timed};
use crate::report::{Table, grouped};
use crate::support::Rig;

const EVENTS: u64 = 50_000;
const BODY_BYTES: usize = 600;
const QUICK_RATE: f64 = 20_000.0;

/// Times a new worker from its start to its verdict, download included.
const PAGE: &str = r#"<script type="module">
const [began, worker] = [performance.now(), new Worker("/worker.js", { type: "module" })];
worker.onmessage = ({ data: { progress, verdict } }) => {
  if (progress) return;
  document.body.textContent = `Finished ${verdict?.ok && verdict.size} in ${performance.now() - began} ms`;
};
worker.postMessage({ url: "/bundle", quick: location.search.includes("quick=true"), allowPartial: false });
</script>"#;

pub(super) fn measure(effort: &Effort) -> Table {
    let mut table = Table::new(format!("Verifying {} events of {BODY_BYTES} bytes in the browser", grouped(EVENTS)));
    let (rig, bundle) = (Rig::new(), bundle());
    rig.site.serve("/bundle", 200, &[("content-type", "application/jsonl")], &bundle);
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/web/assets/verifier")).unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            let name = format!("/{}", path.file_name().unwrap().display());
            rig.site.serve(&name, 200, &[], &fs::read_to_string(path).unwrap());
        }
    }
    let (page, file, mut client) = (rig.site.add(PAGE), rig.save("bundle.jsonl", &bundle), rig.mcp());
    // The browser starts before anything is timed.
    client.call("gp_attach", json!({"url": rig.site.add("")})).json();

    for (quick, mode) in [(true, "the head's signature"), (false, "every signature")] {
        let mut in_browser = |round| {
            client.call("gp_attach", json!({"url": format!("{page}?quick={quick}&round={round}")})).json();
            client.call("gp_wait", json!({"for": {"text": "Finished"}, "timeoutMs": 120_000})).json();
            let shown = client.call("gp_observe", json!({})).text;
            let ms = shown.split_once(&format!("Finished {EVENTS} in ")).and_then(|(_, rest)| rest.split_once(" ms"));
            rate(EVENTS, ms.unwrap_or_else(|| panic!("{shown}")).0.parse().unwrap())
        };
        let arguments = Vec::from_iter(["log", "verify", file].into_iter().chain(quick.then_some("--quick")));
        let mut native = |_| rate(EVENTS, timed(|| rig.printed(&arguments)).0);
        let [browser, native] = in_turns(effort.rounds.unwrap_or(3), [&mut in_browser, &mut native]);
        let what = format!("Chromium, with {mode}");
        if quick {
            table.floor(&what, browser, QUICK_RATE, "a second");
        } else {
            table.figure(&what, browser, "a second");
        }
        table.figure(&format!("`log verify`, with {mode}"), native, "a second");
        table.figure("Chromium / `log verify`", browser / native, "x");
    }
    table
}

fn bundle() -> String {
    let draft = |number| {
        // Real bodies are full of quotes, which a bundle has to escape.
        let members: String = (0..24).map(|member| format!(r#""member{member:02}":"{number:08}","#)).collect();
        Draft::new(format!("{:.<1$}\"}}", format!(r#"{{"kind":"note",{members}"text":""#), BODY_BYTES - 2))
    };
    let (folder, mut bundle) = (folder_on_disk(), Vec::new());
    let ledger = Ledger::open(folder.path()).unwrap();
    ledger.append((1..EVENTS).map(draft).collect()).wait().unwrap();
    ledger.snapshot().unwrap().export(&mut bundle).unwrap();
    String::from_utf8(bundle).unwrap()
}
