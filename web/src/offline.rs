//! The browser's verifier as one HTML file that works without a server.
//!
//! The file depends on nothing but the sources embedded here, so anyone can rebuild it and compare hashes.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

macro_rules! modules {
    ($folder:literal: $($name:literal)*) => {
        &[$(($name, include_str!(concat!("../assets/", $folder, "/", $name, ".js")))),*]
    };
}

/// Names and sources. Each module follows those that it imports.
type Modules = &'static [(&'static str, &'static str)];

const WORKER: Modules = modules!("verifier":
    "bytes" "blake3" "sha256" "ed25519" "failure" "json" "note" "tree" "event" "verdict" "chain" "lines" "bundle"
    "receipt" "report" "verify" "worker"
);
const PAGE: Modules = modules!("verifier/offline": "wording" "page");
const MARKUP: &str = include_str!("../assets/verifier/offline/page.html");
const STYLE: &str = include_str!("../assets/verifier/offline/page.css");

/// The offline verifier: one page that checks a bundle, a receipt or a report, and whose policy forbids the network.
pub fn html() -> &'static str {
    static HTML: LazyLock<String> = LazyLock::new(|| {
        let [markup, style, script, worker] = [MARKUP, STYLE, &join(PAGE), &join(WORKER)].map(with_plain_newlines);
        let policy = format!(
            "default-src 'none'; script-src {}; style-src {}; worker-src blob:; base-uri 'none'; form-action 'none'",
            hash_source(&script),
            hash_source(&style),
        );
        let parts = [("{{policy}}", policy), ("{{style}}", style), ("{{script}}", script), ("{{worker}}", worker)];
        parts.iter().fold(markup, |page, (slot, part)| page.replacen(slot, part, 1))
    });
    &HTML
}

/// A checkout may have turned newlines into CRLF.
fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n")
}

fn hash_source(inline: &str) -> String {
    format!("'sha256-{}'", STANDARD.encode(Sha256::digest(inline)))
}

/// The names and the module of a line `import { a, b } from "./module.js";`.
fn import(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("import { ")?.strip_suffix(".js\";")?.split_once(" } from \"./")
}

/// One classic script, since a page at a `file:` address can load no module.
fn join(modules: Modules) -> String {
    let imports = Vec::from_iter(modules.iter().flat_map(|(_, source)| source.lines().filter_map(import)));
    let mut script = String::from("\n\"use strict\";\nconst modules = {};\n");
    for (module, source) in modules {
        script.push_str("{\n");
        for line in source.lines() {
            let _ = match import(line) {
                Some((names, from)) => writeln!(script, "const {{ {names} }} = modules.{from};"),
                None => writeln!(script, "{}", line.strip_prefix("export ").unwrap_or(line)),
            };
        }
        let used = imports.iter().filter(|(_, from)| from == module).flat_map(|(names, _)| names.split(", "));
        let exports = Vec::from_iter(BTreeSet::from_iter(used)).join(", ");
        let _ = writeln!(script, "modules.{module} = {{ {exports} }};\n}}");
    }
    script
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_import_is_of_an_earlier_module() {
        for modules in [WORKER, PAGE] {
            for (place, (name, source)) in modules.iter().enumerate() {
                for line in source.lines().filter(|line| line.starts_with("import ")) {
                    let is_earlier = |(_, from)| modules[..place].iter().any(|(earlier, _)| *earlier == from);
                    assert!(import(line).is_some_and(is_earlier), "{name}: {line}");
                }
            }
        }
    }

    #[test]
    fn no_source_can_end_its_element_or_fill_a_slot() {
        let sources = WORKER.iter().chain(PAGE).map(|(_, source)| *source).chain([STYLE]);
        for source in sources.map(str::to_lowercase) {
            for mark in ["</script", "</style", "<!--", "{{script}}", "{{worker}}"] {
                assert!(!source.contains(mark), "{mark} in {source}");
            }
        }
    }
}
