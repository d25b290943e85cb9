//! Joins the modules under `agent/` into the one classic script that is injected into each document.
//!
//! The agent is bound to a top-level `const` with a random name. That is no property of `window`, so the page cannot
//! find it, and an injected script is exempt from the page's content security policy.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

/// The script's name in stack traces.
pub(crate) const SOURCE_URL: &str = "glassledger-agent";

macro_rules! modules {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("agent/", $name, ".js")))),*] };
}

/// Each module follows those that it imports.
const MODULES: &[(&str, &str)] = &modules!(
    "natives" "dom" "cause" "work" "touches" "scheduling" "channels" "effects" "handlers" "events" "roles" "names"
    "facts" "tree" "geometry" "target" "fields" "focus" "sketch" "paint" "probe" "layout" "storage" "watch" "main"
);

pub(crate) struct Agent {
    pub(crate) name: String,
    /// The binding through which it signals.
    pub(crate) channel: String,
    pub(crate) source: String,
}

pub(crate) static AGENT: LazyLock<Agent> = LazyLock::new(|| {
    let name = format!("_{}", ulid::Ulid::generate());
    let channel = format!("{name}_");
    let source = bundle(&name).replace("AGENT_CHANNEL", &channel);
    Agent { name, channel, source }
});

/// The names, the module, and the whole text of each `import { a, b } from "./module.js";`.
fn imports(source: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    source.match_indices("\nimport {").filter_map(|(start, opening)| {
        let statement = &source[start..start + source[start..].find(';')? + 1];
        let (names, from) = statement[opening.len()..].split_once("} from \"./")?;
        Some((names, from.strip_suffix(".js\";")?, statement))
    })
}

fn bundle(name: &str) -> String {
    let mut script = format!("const {name} = (() => {{\n\"use strict\";\nconst modules = {{}};\n");
    for (module, source) in MODULES {
        let mut body = source.replace("\nexport ", "\n");
        for (names, from, statement) in imports(source) {
            body = body.replace(statement, &format!("\nconst {{{names}}} = modules.{from};"));
        }
        let used = MODULES.iter().flat_map(|(_, other)| imports(other)).filter(|(_, from, _)| from == module);
        let used: BTreeSet<_> =
            used.flat_map(|(names, ..)| names.split(',').map(str::trim)).filter(|name| !name.is_empty()).collect();
        let exports = if *module == "main" { "agent".into() } else { Vec::from_iter(used).join(", ") };
        let _ = write!(script, "{{\n{body}\nmodules.{module} = {{ {exports} }};\n}}\n");
    }
    script + &format!("return modules.main.agent;\n}})();\n//# sourceURL={SOURCE_URL}\n")
}
