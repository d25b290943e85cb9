//! Hover, focus, press and scroll paint are not effects; what the action draws is.

use serde_json::json;

use super::{CLOCK, OUTPUT, STYLED, case, check, go};

const RIPPLE: &str = "<style>button { position: relative; overflow: hidden } @keyframes spread { to { scale: 4; opacity: 0 } } \
    .ink { position: absolute; inset: 0; background: #0006; border-radius: 50%; animation: spread .4s }</style>";
const INK: &str = "const ink = Object.assign(document.createElement('span'), { className: 'ink' }); this.append(ink); setTimeout(() => ink.remove(), 550)";

#[test]
fn what_merely_reaching_the_target_causes_is_no_effect() {
    let inert = go("go.dataset.pressed = 'yes'");
    let tall = "<div style='height:2500px'></div>";
    check([
        case("a styled dead button", "fail T3", format!("{STYLED}<button>Go</button>")).shows("\"pixelChanged\":false"),
        case("a styled button that only sets an attribute", "fail T4", format!("{STYLED}{inert}")),
        case(
            "a CSS tooltip on hover",
            "fail T3",
            "<style>p { display: none } button:hover + p { display: block }</style><button>Go</button><p>Hint</p>",
        ),
        case(
            "a CSS tooltip on focus",
            "fail T4",
            format!("<style>#out {{ display: none }} button:focus + #out {{ display: block }}</style>{inert}"),
        ),
        case(
            "a focus-within card",
            "fail T4",
            format!("<style>div:focus-within {{ background: gold }}</style><div style='padding:60px'>{inert}</div>"),
        ),
        case(
            "a scripted tooltip on hover",
            "fail T3",
            format!("<button onmouseenter='setTimeout(done, 70)'>Go</button>{OUTPUT}"),
        ),
        case("a scripted hint on focus", "fail T3", format!("<button onfocus='done()'>Go</button>{OUTPUT}")),
        case(
            "a class on focus",
            "fail T4|inconclusive",
            format!(
                "<style>.on {{ box-shadow: 0 0 0 5px red }}</style>{inert}<script>go.onfocus = () => go.className = 'on'</script>"
            ),
        ),
        case(
            "a field validates as the focus leaves",
            "fail T3",
            format!("<input aria-label=Name onblur='done()' onchange='done(1)'><button>Go</button>{OUTPUT}"),
        )
        .after(json!({"selector": {"title": "Name"}, "action": "type", "text": "a"})),
        case(
            "a field loses its ring",
            "fail T4",
            format!("<style>input:focus {{ background: pink }}</style><input aria-label=Name autofocus>{inert}"),
        ),
        case(
            "a caret is caught in the other half of its blink",
            "fail T4",
            format!(
                "<style>input {{ caret-animation: manual }} [data-pressed] ~ input {{ caret-color: transparent }}</style>{inert}<input aria-label=Name autofocus>"
            ),
        ),
        case(
            "the field that had the focus turns red",
            "pass",
            format!("<style>[data-pressed] ~ input {{ border: 2px inset red }}</style>{inert}<input aria-label=Name autofocus>"),
        ),
        case(
            "the field that had the focus turns red under its ring",
            "pass|inconclusive",
            "<style>.bad { border-color: red } input:focus { border-color: blue }</style><input id=field aria-label=Name autofocus>".to_owned()
                + &go("field.className = 'bad'"),
        ),
        case(
            "scrolling loads more",
            "fail T3",
            format!(
                "{tall}<button id=b>Go</button>{OUTPUT}<script>new IntersectionObserver(([e]) => e.isIntersecting && setTimeout(done, 90)).observe(b)</script>"
            ),
        ),
        case(
            "scrolling restyles a header",
            "fail T3",
            format!(
                "<h1 id=h style='position:sticky;top:0'>Top</h1>{tall}<button>Go</button><script>onscroll = () => h.textContent = 'Scrolled'</script>"
            ),
        ),
        case("a ripple on the way down", "fail", format!("{RIPPLE}<button onpointerdown=\"{INK}\">Go</button>")),
        case("a ripple on the click", "fail T4", format!("{RIPPLE}<button onclick=\"{INK}\">Go</button>")),
        case(
            "a pressed class that sticks",
            "fail",
            "<style>.down { background: gray }</style><button onmousedown=\"className = 'down'\">Go</button>",
        ),
        case(
            "the press clears a selection",
            "fail T4",
            "<p id=t>Some text</p><script>getSelection().selectAllChildren(t)</script><div role=button id=go onclick='dataset.x = 1'>Go</div>".to_string(),
        ),
        case("a tooltip that the press dismisses", "fail T4", "<button onmouseenter='tip.hidden = false' onpointerdown='tip.hidden = true'>Go</button><p id=tip hidden>Hint</p>"),
        case("plain text", "fail T3", "<p>Just words</p>").on("text", "Just words"),
        case(
            "a ripple and an effect",
            "pass",
            format!("{RIPPLE}<button onclick=\"{INK}; done()\">Go</button>{OUTPUT}"),
        )
        .shows("Finished"),
    ]);
}

#[test]
fn what_the_action_draws_is_an_effect() {
    let canvas = "<canvas id=art></canvas>";
    check([
        case(
            "a theme",
            "pass",
            format!("{STYLED}<style>.dark {{ background: #123 }}</style>{}", go("document.body.className = 'dark'")),
        ),
        case("a theme beside a clock", "pass", go("document.body.style.background = '#cde'") + CLOCK),
        case("the button's own colour", "pass", format!("{STYLED}{}", go("go.style.color = 'red'"))),
        case("a drawing", "pass", go("art.getContext('2d').fillRect(5, 5, 50, 50)") + canvas),
        case("a canvas that is always redrawn", "inconclusive", "<canvas id=art onclick='n++'></canvas><script>n = 0; setInterval(() => art.getContext('2d').fillRect(0, 0, 9 * n, 9), 16)</script>").on_id("art"),
        case("an empty drawing", "fail T4", go("art.getContext('2d').clearRect(5, 5, 50, 50)") + canvas),
        case(
            "a style rule",
            "pass",
            "<style>p { color: black }</style>".to_owned()
                + &go("document.styleSheets[0].cssRules[0].style.color = 'red'"),
        ),
        case(
            "a fade in",
            "pass",
            "<style>#out { opacity: 0; transition: opacity .3s }</style>".to_owned() + &go("out.style.opacity = 1"),
        ),
        case(
            "a spinner starts",
            "pass",
            go("box.animate({ rotate: ['0turn', '1turn'] }, { duration: 900, iterations: Infinity })")
                + "<div id=box style='margin:40px;width:40px;height:40px;background:teal'></div>",
        ),
        case(
            "a class reveals a panel",
            "pass",
            format!(
                "{STYLED}<style>p {{ display: none }} .open ~ p {{ display: block }}</style>{}",
                go("go.className = 'open'")
            ),
        )
        .shows("Waiting"),
        case("a class with no rule", "fail T4", format!("{STYLED}{}", go("go.className = 'open'"))),
        case("the focus is sent to a field", "pass", go("query.focus()") + "<input id=query aria-label=Query>")
            .shows("focused"),
        case("a press on a field", "pass", "<input aria-label=Query>").on("textbox", "Query"),
        case("a dense screen", "pass", go("done()")).attached_with(json!({"viewport": {"width": 390, "height": 844}})),
    ]);
}

#[test]
fn a_change_that_should_show_and_does_not_is_t6() {
    let switch = "<button role=switch aria-checked=false onclick=\"ariaChecked = true\">Go</button>";
    check([
        case("a switch with no style", "fail T6", format!("{STYLED}{switch}")).on("switch", "Go"),
        case("a switch with no style beside a clock", "fail T6", format!("{switch}{CLOCK}")).on("switch", "Go"),
        case(
            "a switch with a style",
            "pass",
            format!("{STYLED}<style>[aria-checked=true] {{ color: green }}</style>{switch}"),
        )
        .on("switch", "Go"),
        case("white on white", "fail T6", "<style>#out { color: white }</style>".to_owned() + &go("done()")),
        case(
            "a message that stays transparent",
            "fail T6",
            "<style>#out { opacity: 0 }</style>".to_owned() + &go("done()"),
        ),
        case(
            "a check box with no checked style",
            "fail T6",
            "<label><input type=checkbox style='appearance:none;width:20px;height:20px;border:1px solid'> Go</label>",
        )
        .on("checkbox", "Go"),
        case(
            "a message for screen readers",
            "pass",
            "<style>#out { position: absolute; width: 1px; height: 1px; overflow: hidden }</style>".to_owned()
                + &go("done()"),
        ),
        case(
            "a change below the fold",
            "pass",
            "<style>#out { margin-top: 3000px }</style>".to_owned() + &go("done()"),
        ),
        case(
            "a change deep in a scroller",
            "pass",
            format!(
                "<button onclick=done()>Go</button><div style='height:50px;overflow:auto'><div style='height:200px'></div>{OUTPUT}</div>"
            ),
        ),
    ]);
}
