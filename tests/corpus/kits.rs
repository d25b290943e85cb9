//! Apps built on real kits, whose sources are in `tests/apps`.

use serde_json::json;

use super::{Case, case, check};
use crate::apps::{files, line_of};

const SOFT: &str = r#""attribution":"soft""#;
const STRONG: &str = r#""attribution":"strong""#;

/// The name is `APP SCENE FAULT`, and then `clock` if one ticks beside the control.
/// React renders a queued tick along with any press, which leaves a broken control inconclusive when it happens.
fn kit(name: &str, want: &'static str) -> Case {
    let words: Vec<_> = name.split(' ').collect();
    let [app, scene, fault, ..] = words[..] else { panic!("{name}") };
    let clock = if words.contains(&"clock") { "data-clock" } else { "" };
    let body = format!(
        "<div id=app data-scene={scene} data-fault={fault} {clock}></div><script type=module src=/{app}.js></script>"
    );
    files(app).iter().fold(case(name, want, body), |case, (path, contents)| case.serving(path, contents))
}

/// How a reply names the source line that has this text.
fn at(file: &str, text: &str) -> &'static str {
    format!(r#"/tests/apps/{file}","line":{}}}"#, line_of(file, text)).leak()
}

#[test]
fn mui_ripples_are_not_effects() {
    let handler = at("mui.jsx", "const press =");
    check([
        kit("mui button none", "pass").shows("Finished").shows(handler).shows(STRONG),
        kit("mui button none clock", "pass").shows("Finished").hides("Time"),
        kit("mui button unwired", "fail").shows(SOFT),
        kit("mui button unwired clock", "fail|inconclusive").shows(SOFT),
        kit("mui button idle", "fail T4").shows(handler).shows(STRONG),
        kit("mui button unrendered clock", "fail T4|inconclusive"),
        kit("mui button throws", "fail T4").shows("Cannot set").shows(at("react-stage.jsx", "throw new")),
    ]);
}

#[test]
fn mui_controls_are_judged_by_what_they_show() {
    let large = || json!({"action": "select", "value": "Large"});
    check([
        kit("mui snackbar none", "pass").shows("Saved"),
        kit("mui dialog none", "pass").shows("Are you sure"),
        kit("mui dialog none clock", "pass").shows("Are you sure"),
        kit("mui menu none", "pass").shows("Rename"),
        kit("mui switch none", "pass").on("switch", "Go").shows("checked"),
        kit("mui switch idle", "fail T4").on("switch", "Go"),
        kit("mui select none", "pass").on("combobox", "Go").with(large()).shows("Large"),
        kit("mui select idle", "fail T4").on("combobox", "Go").with(large()),
        kit("mui tabs none", "pass").on("tab", "Go").shows("selected"),
        kit("mui tabs unrendered", "fail T4").on("tab", "Go"),
        kit("mui field none clock", "pass").on("textbox", "Go").typing("Ada"),
        kit("mui field idle", "fail T4").on("textbox", "Go").typing("Ada"),
    ]);
}

#[test]
fn radix_controls_act_before_the_click() {
    check([
        kit("radix menu none", "pass").shows("Rename"),
        kit("radix menu unwired clock", "fail|inconclusive").shows(SOFT),
        kit("radix tabs none", "pass").on("tab", "Go").shows("Second panel"),
        kit("radix tabs idle", "fail").on("tab", "Go"),
        kit("radix checkbox none clock", "pass").on("checkbox", "Go").shows("checked"),
        kit("radix checkbox unrendered", "fail T4").on("checkbox", "Go"),
        kit("radix dialog none", "pass").shows("Are you sure"),
        kit("radix dialog throws", "fail T4").shows(at("react-stage.jsx", "throw new")),
        kit("radix tooltip none", "pass").shows("Finished"),
        kit("radix tooltip unwired", "fail").shows(SOFT),
    ]);
}

#[test]
fn a_lazy_route_is_awaited() {
    check([
        kit("router link none", "pass").on("link", "Go").shows("Quarterly report").shows("/report"),
        kit("router link idle clock", "fail T4|inconclusive").on("link", "Go"),
        kit("router link missing", "inconclusive").on("link", "Go").shows("chunk-of-an-old-release"),
    ]);
}

#[test]
fn vue_updates_are_traced_to_their_cause() {
    let handler = at("vue.js", "function press");
    check([
        kit("vue show none", "pass").shows("Details").shows(handler).shows(STRONG),
        kit("vue transition none clock", "pass").shows("Details").hides("Time"),
        kit("vue show unwired clock", "fail T3").shows(SOFT),
        kit("vue show unrendered clock", "fail T4").shows(handler),
        kit("vue show throws", "fail T4"),
        kit("vue field none clock", "pass").on("textbox", "Go").typing("Ada").shows("Hello Ada"),
        kit("vue oneWayField none", "fail T4").on("textbox", "Go").typing("Ada"),
    ]);
}

#[test]
fn web_components_are_judged_through_their_shadow_roots() {
    let handler = at("material.js", "function press");
    check([
        kit("material button none", "pass").shows("Finished").shows(handler).shows(STRONG),
        kit("material button unwired", "fail").shows(SOFT),
        kit("material button idle", "fail T4").shows(handler),
        kit("material button throws", "fail T4").shows(at("material.js", "throw new")),
        kit("material checkbox none", "pass").on("checkbox", "Go").shows("checked"),
        kit("material checkbox refuses", "fail T4").on("checkbox", "Go"),
        kit("material field none", "pass").on("textbox", "Go").typing("Ada"),
        kit("material field drops", "fail T4").on("textbox", "Go").typing("Ada"),
    ]);
}
