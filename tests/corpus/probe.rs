//! A page that reports its state is held to it.

use super::{CLOCK, case, check, go};

const PROBE: &str = "<script>const cart = { items: 0 }; glassledgerProbe = { name: 'shop', state: () => cart };\n\
    const ran = () => dispatchEvent(new Event('glassledger:handler'))</script>";

#[test]
fn the_probe_and_the_view_must_agree() {
    let probed = |name, want, script| case(name, want, format!("{PROBE}{}{CLOCK}", go(script)));
    let queue = "<script>let queued = 0; setInterval(() => { if (queued && Date.now() > queued + 700) { queued = 0; ran() } }, 50)</script>";
    check([
        probed("state and view move", "pass", "ran(); done(++cart.items)").shows("strong"),
        probed("the state moves alone", "fail T5", "ran(); cart.items++").shows("items went from 0 to 1"),
        probed("the view moves alone", "fail T7", "ran(); done(1)"),
        probed("the view follows after a request", "pass", "ran(); cart.items++; await fetch('/api?ms=200'); done()"),
        probed("a control that the probe does not cover", "pass", "done()"),
        probed("a handler that does nothing", "fail T4", "ran()"),
        case("a handler that a poll runs late", "fail T8", format!("{PROBE}{queue}{}", go("queued = Date.now()"))),
        case("a probe with state alone", "fail T5", format!("{PROBE}{}", go("cart.items++"))),
        case(
            "a probe that throws",
            "pass",
            go("done()") + "<script>glassledgerProbe = { state() { throw 1 } }</script>",
        ),
    ]);
}
