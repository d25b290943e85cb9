//! The checks before input: what is refused untouched, and what only looks as if it should be.

use serde_json::json;

use super::{OUTPUT, case, check};

/// Any press on the page makes a request that the corpus counts.
const TRIPWIRE: &str = "<script>addEventListener('pointerdown', () => fetch('/touched'))</script>";

#[test]
fn a_target_that_cannot_take_the_input_is_refused_untouched() {
    let refused = |name, code, html: &str| case(name, code, format!("{html}{TRIPWIRE}"));
    check([
        refused("a near miss", "GP_E_ACT_FAILED", "<button>Go back</button><button>Unrelated</button>").shows("nearest: button \"Go back\""),
        refused("hidden", "GP_E_ACT_FAILED", "<button hidden>Go</button>"),
        refused("no size", "GP_E_ACT_FAILED", "<button style='width:0;height:0;padding:0;border:0;overflow:hidden'>Go</button>").shows("no size"),
        refused("off screen for good", "GP_E_ACT_FAILED", "<button style='position:fixed;left:-500px'>Go</button>").shows("into view"),
        refused("always moving", "GP_E_ACT_FAILED", "<style>@keyframes m { to { translate: 600px } }</style><button style='animation:m 5s linear infinite'>Go</button>").shows("moving"),
        refused("twins", "GP_E_AMBIGUOUS", "<button id=a>Go</button><button id=b>Go</button>").shows("#a").shows("#b"),
        refused("under a veil", "GP_E_OCCLUDED", "<button>Go</button><div id=consent style='position:fixed;inset:0'><p style='margin:0;height:99px'>Cookies?</p></div>").shows("#consent"),
        refused("under a veil with a style sheet", "GP_E_OCCLUDED", "<button>Go</button><div style='position:fixed;inset:0'>Wait<style>b { top: 0 }</style></div>").shows("Wait").hides("top: 0"),
        refused("behind a modal", "GP_E_OCCLUDED", "<button>Go</button><dialog id=ask>Sure?</dialog><script>ask.showModal()</script>").shows("#ask"),
        refused("deaf to the pointer", "GP_E_OCCLUDED", "<button style='pointer-events:none'>Go</button>").shows("pointer"),
        refused("covered on hover", "GP_E_OCCLUDED", "<button onmouseenter='tip.hidden = false'>Go</button><div id=tip hidden style='position:fixed;inset:0'></div>").shows("#tip"),
        refused("disabled", "GP_E_DISABLED", "<button disabled>Go</button>"),
        refused("in a disabled group", "GP_E_DISABLED", "<fieldset disabled><button>Go</button></fieldset>"),
        refused("the text of a disabled button", "GP_E_DISABLED", "<button aria-disabled=true><span id=s>Go</span></button>").on_id("s"),
        refused("read-only", "GP_E_DISABLED", "<input id=f readonly value=kept>").on_id("f").typing("x").shows("read-only"),
        refused("an unknown ref", "GP_E_STALE_REF", "<button>Go</button>").with(json!({"selector": {"ref": "zzzz9"}})),
        refused("bad CSS", "GP_E_BAD_PARAMS", "<button>Go</button>").with(json!({"selector": {"css": "a[["}})),
        refused("an empty selector", "GP_E_BAD_PARAMS", "<button>Go</button>").with(json!({"selector": {}})),
        refused("text without type", "GP_E_BAD_PARAMS", "<button>Go</button>").with(json!({"text": "x"})),
    ]);
}

#[test]
fn a_target_that_can_be_reached_is_reached() {
    let button = format!("<button onclick=done()>Go</button>{OUTPUT}");
    let gap = "<div style='height:2000px'></div>";
    let bar = |edge| format!("<div style='position:fixed;{edge}:0;left:0;right:0;height:55%;background:#eee'></div>");
    check([
        case("far below", "pass", format!("{gap}{button}")),
        case("under a tall header", "pass", format!("{}{gap}{button}{gap}", bar("top"))),
        case("under a tall footer", "pass", format!("{}{gap}{button}{gap}", bar("bottom"))),
        case("in nested scrollers", "pass", format!("{gap}<div style='height:200px;overflow:auto'>{gap}<div style='width:200px;overflow:auto'><div style='margin-left:900px'>{button}</div></div></div>")),
        case("on a page that scrolls smoothly", "pass", format!("<style>html {{ scroll-behavior: smooth }}</style>{gap}{button}")),
        case("while it pulses", "pass", format!("<style>@keyframes p {{ to {{ scale: 1.1 }} }} button {{ animation: p .3s infinite }}</style>{button}")),
        case("a link over two lines", "pass", format!("<p style='width:150px'>Some words <a href=# onclick='done(); return false'>wrapped link</a> end</p>{OUTPUT}")).on("link", "wrapped link"),
        case("the second twin", "pass", format!("<button>Go</button>{button}")).with(json!({"selector": {"role": "AXButton", "title": "Go", "nth": 1}})),
        case("the twin in a region", "pass", format!("<button>Go</button><nav aria-label=Side>{button}</nav>"))
            .with(json!({"selector": {"role": "push button", "within": {"role": "navigation"}}})),
        case("by test id beside an id", "pass", format!("<button id=r1 data-testid=save onclick=done()>Go</button>{OUTPUT}")).on_id("save"),
    ]);
}
