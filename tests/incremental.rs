//! The tree that is kept current by patches equals the tree that is read whole.

use serde_json::{Value, json};

use crate::support::{Mcp, Rig, named};

const STEPS: usize = 14;

/// Each press of Step makes a few seeded edits. With `?steps=N` the page makes N presses' worth before it is first read.
const PAGE: &str = r#"<style>
  .gone, .fold > *, .next + *, #stage:has(.flag) .shy, :checked + * { display: none }
  .ghost { visibility: hidden } .seen { visibility: visible } .block, .stack span { display: block } .flat { display: contents }
  .icon:empty::before, .lit .icon:empty::after { content: "Icon" }
</style>
<button id=step style="position:fixed;right:0;top:0;z-index:9">Step</button><div id=stage></div>
<script>
const query = new URLSearchParams(location.search);
let state = Number(query.get("seed"));
const roll = (sides) => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0, (state >>> 8) % sides);
const pick = (items) => items[roll(items.length)];
const word = () => pick(["alpha", "beta ", " gamma", "", " "]);
const made = [stage], roots = [], shelved = [];
const any = () => pick(made), child = () => made[1 + roll(made.length - 1)];
const place = (node) => { const parent = roll(5) || !roots.length ? any() : pick(roots); try { parent.insertBefore(node, parent.childNodes[roll(3)] ?? null) } catch {} };
const create = () => {
  const [tag, type] = pick("div div span span b p button a label label input input:checkbox input:radio textarea select option fieldset legend details summary ul li h2 img slot x-box".split(" ")).split(":");
  const element = document.createElement(tag);
  if (type) Object.assign(element, { type, name: "group" });
  if (tag == "a") element.href = "/";
  if (tag == "x-box") { roots.push(element.attachShadow({ mode: pick(["open", "closed"]) })); roots.at(-1).innerHTML = "<slot name=top></slot>in<slot></slot>" }
  element.append(word());
  place(element);
  made.push(element);
};
const toggle = (name, values) => () => { const element = child(); element.hasAttribute(name) ? element.removeAttribute(name) : element.setAttribute(name, pick(values)) };
const ids = ["a", "b", "c", "d"];
const edits = [
  create, create, () => place(child()), () => place(new Text(word())),
  () => { const element = child(); element.remove(); shelved.push(element) }, () => shelved.length && place(shelved.pop()),
  () => { const text = [...any().childNodes].find((node) => node.nodeType == 3); if (text) text.data = word() },
  () => child().classList.toggle(pick("gone fold next flag shy shy ghost seen block stack flat icon lit".split(" "))),
  () => child().classList.toggle(pick("flag shy next stack lit".split(" "))),
  () => { const field = pick(made.filter((element) => "value" in element && "form" in element)); if (field) field.value = word() },
  () => made.filter((element) => "checked" in element).forEach((box) => roll(3) || (box.checked = !box.checked)),
  toggle("id", ids), toggle("id", ids), toggle("for", ids), toggle("aria-labelledby", ids), toggle("aria-label", ["named"]), toggle("alt", ["", "picture"]),
  toggle("role", ["button", "tab", "none", "group"]), toggle("slot", ["top", "nowhere"]), toggle("open", [""]), toggle("disabled", [""]),
  toggle(pick(["hidden", "inert"]), [""]), toggle("aria-hidden", ["true"]), toggle("aria-disabled", ["true"]), toggle("aria-expanded", ["true", "false"]),
];
for (let count = 0; count < 70; count++) create();
step.onclick = () => { for (let count = 1 + roll(12); count--; ) pick(edits)() };
for (let count = Number(query.get("steps")); count--; ) step.onclick();
</script>"#;

/// The outline without refs and focus, and the digest.
fn read(client: &mut Mcp) -> (Vec<String>, Value) {
    let mut observed = client.call("gp_observe", json!({"format": "outline"})).json();
    let lines = observed["outline"].as_str().unwrap().lines();
    let plain = lines.map(|line| line.split(" [ref=").next().unwrap().trim_end_matches(" focused").to_owned());
    (plain.collect(), observed["digest"].take())
}

#[test]
fn after_any_edits_the_patched_tree_equals_a_full_read() {
    let rig = Rig::new();
    let url = rig.site.add(PAGE);
    let [mut patched, mut whole] = [rig.open(""), rig.open("")];
    let first = std::env::var("CORPUS_SEED").map_or(0, |seed| seed.parse::<u32>().unwrap() * 5);
    let mut digests = std::collections::HashSet::new();
    for seed in first..first + 5 {
        patched.call("gp_goto", json!({"url": format!("{url}?seed={seed}")})).json();
        for steps in 1..=STEPS {
            patched
                .call("gp_act", json!({"selector": named("button", "Step"), "action": "press", "settleMs": 0}))
                .json();
            whole.call("gp_goto", json!({"url": format!("{url}?seed={seed}&steps={steps}")})).json();
            let expected = read(&mut whole);
            assert_eq!(read(&mut patched), expected, "seed {seed}, step {steps}");
            digests.insert(expected.1.to_string());
        }
    }
    assert!(digests.len() > 2 * STEPS, "the edits changed the tree only {} times", digests.len());
}
