//! What a page does by itself is never the action's effect, and never hides one.

use super::{CLOCK, OUTPUT, STYLED, case, check, go};

/// Things that pages do unasked. Each runs often enough to fall within any action.
pub(crate) const ACTIVITIES: &[(&str, &str)] = &[
    ("a clock", CLOCK),
    (
        "a spinner",
        "<style>@keyframes turn { to { rotate: 1turn } }</style><div style='margin:30px;width:50px;height:50px;background:teal;animation:turn .7s linear infinite'></div>",
    ),
    (
        "a blinking label",
        "<style>@keyframes blink { 50% { visibility: hidden } }</style><p style='animation:blink .1s step-end infinite'>Live</p>",
    ),
    (
        "a poll",
        "<p id=polled>0</p><script>(async function poll() { await fetch('/api?ms=15'); polled.textContent++; setTimeout(poll, 15) })()</script>",
    ),
    ("a failing poll", "<script>setInterval(() => fetch('/api?status=503'), 35)</script>"),
    ("a request that hangs", "<script>setTimeout(() => fetch('/api?ms=30000'), 400)</script>"),
    ("errors", "<script>setInterval(() => { throw new Error('background') }, 30)</script>"),
    ("rejections", "<script>setInterval(async () => { throw new Error('background') }, 30)</script>"),
    (
        "a feed",
        "<ul id=feed></ul><script>setInterval(() => { feed.insertAdjacentHTML('afterbegin', `<li>${Math.random()}`); feed.children[5]?.remove() }, 45)</script>",
    ),
    (
        "a canvas",
        "<canvas id=art></canvas><script>(function draw(t) { const c = art.getContext('2d'); c.fillStyle = `hsl(${t} 80% 50%)`; c.fillRect(0, 0, 300, 150); requestAnimationFrame(draw) })(0)</script>",
    ),
    (
        "a scripted slider",
        "<div id=dot style='position:relative;width:30px;height:30px;background:red'></div><script>setInterval(() => dot.style.left = Date.now() / 9 % 300 + 'px', 20)</script>",
    ),
    ("a gauge", "<input aria-label=Gauge id=gauge><script>setInterval(() => gauge.value = Math.random(), 30)</script>"),
    (
        "a ticking title and URL",
        "<script>setInterval(() => history.replaceState(0, '', '#' + (document.title = Date.now())), 150)</script>",
    ),
    (
        "a self-scrolling log",
        "<div id=log style='height:60px;overflow:auto'><div style='height:90000px;background:repeating-linear-gradient(red,blue 40px)'></div></div><script>setInterval(() => log.scrollTop += 7, 20)</script>",
    ),
    ("autosave", "<script>setInterval(() => localStorage.setItem('draft', Date.now()), 25)</script>"),
    (
        "a chatty worker",
        "<p id=heard>0</p><script>new Worker(URL.createObjectURL(new Blob(['setInterval(() => postMessage(0), 30)']))).onmessage = () => heard.textContent++</script>",
    ),
    (
        "a chatty frame",
        "<iframe title=Ad sandbox=allow-scripts srcdoc='<p id=n>0</p><script>setInterval(() => parent.postMessage(n.textContent++, \"*\"), 30)</script>'></iframe><p id=told>0</p><script>addEventListener('message', (e) => told.textContent = e.data)</script>",
    ),
    (
        "an SVG animation",
        "<svg width=200 height=40><circle cy=20 r=15><animate attributeName=cx from=0 to=200 dur=1s repeatCount=indefinite /></circle></svg>",
    ),
];

#[test]
fn a_dead_button_fails_beside_any_activity() {
    check(
        ACTIVITIES
            .iter()
            .map(|(name, activity)| case(name, "fail T3", format!("{STYLED}<button>Go</button>{activity}"))),
    );
}

#[test]
fn an_idle_handler_never_passes_beside_any_activity() {
    let idle = go("document.body.dataset.pressed = 'yes'");
    check(
        ACTIVITIES
            .iter()
            .map(|(name, activity)| case(name, "fail T4|inconclusive", format!("{STYLED}{idle}{activity}"))),
    );
}

#[test]
fn an_empty_handler_fails_beside_any_activity() {
    check(ACTIVITIES.iter().map(|(name, activity)| case(name, "fail T4", format!("{STYLED}{}{activity}", go("")))));
}

#[test]
fn a_working_button_passes_beside_any_activity() {
    let page = |activity| format!("{STYLED}{}{activity}", go("await fetch('/api?ms=60'); done()"));
    check(ACTIVITIES.iter().map(|(name, activity)| {
        case(name, "pass", page(activity)).shows("Finished").hides("moreChanges").hides("background")
    }));
}

#[test]
fn work_that_shares_a_node_with_the_background_is_told_apart() {
    let feed = ACTIVITIES.iter().find(|(name, _)| *name == "a feed").unwrap().1;
    let chatty = ACTIVITIES.iter().find(|(name, _)| *name == "a chatty frame").unwrap().1;
    // As in React, an update waits in a port's queue. This queue is first served just as the button comes up.
    let batching = "<p id=ticks>Ticks</p><script>let n = 0; const flush = () => ticks.textContent = 'Ticks ' + n; flush(); \
        const { port1, port2 } = new MessageChannel(); port1.addEventListener('message', flush); \
        setInterval(() => { n++; port2.postMessage(0) }, 20); go.onmouseup = () => port1.start()</script>";
    let redraw = "<div id=app></div><script>let n = 0; const render = () => app.innerHTML = `<p>Count ${n}</p><p>${performance.now()}</p>`; render(); setInterval(render, 200)</script>";
    check([
        case("a row joins a live feed", "pass", go("feed.before(Object.assign(document.createElement('p'), { textContent: 'Mine' }))") + feed).shows("Mine"),
        case("a repaint moves only the clock", "fail|inconclusive", go("render()") + redraw),
        case("a repaint moves a clock that has yet to tick", "fail|inconclusive", go("render()") + &redraw.replace("200", "1000")),
        case("a repaint shortens a slow clock", "fail|inconclusive", go("tick()") + "<p id=clock>Waiting for the first reading</p>\
            <script>let n = 0; const tick = () => clock.textContent = ++n; setInterval(tick, 1000)</script>"),
        case("a repaint moves the count too", "pass", go("n++; render()") + redraw).shows("Count 1"),
        case("a loop draws what the handler stored", "pass|inconclusive", go("stored = 'Finished'") + "<script>stored = 'Waiting'; setInterval(() => out.textContent != stored && done(stored), 100)</script>"),
        case("a render takes a queued update along", "fail|inconclusive", go("flush()") + batching),
        case("a render takes a queued update along with its own", "pass", go("flush(); done()") + batching).shows("Finished").hides("Ticks"),
        case("a banner arrives by itself", "fail T3", format!("<button onmouseover='armed = true'>Go</button>{OUTPUT}<script>armed = false; setInterval(() => armed && setTimeout(done, 40), 10)</script>")),
        case("an earlier action's timer fires", "fail T3", format!("<button>Go</button><button onclick=\"done('Started'); for (let t = 350; t < 900; t += 20) setTimeout(done, t, t)\">Start</button>{OUTPUT}"))
            .after(serde_json::json!({"selector": {"title": "Start"}, "action": "press"})),
        case("a frame beside it reloads all the time", "fail T4|inconclusive", go("document.body.dataset.pressed = 'yes'") + "<iframe id=ad title=Ad></iframe><script>setInterval(() => ad.srcdoc = '<p>' + performance.now(), 25)</script>"),
        case("code that does nothing is loaded beside a chatty frame", "fail|inconclusive", go("await import('/idle.js')") + chatty).serving("/idle.js", "export {}"),
        case("the same markup is rendered again", "fail T4", go("list.innerHTML += ''") + "<ul id=list><li>One<li><b>Two</b></ul>"),
        case("an empty box is added", "fail T4", go("document.body.append(Object.assign(document.createElement('div'), { id: 'portal' }))")),
    ]);
}
