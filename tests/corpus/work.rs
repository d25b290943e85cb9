//! Effects that arrive by each asynchronous route, and the waiting that they need.

use serde_json::json;

use super::{CLOCK, OUTPUT, case, check, go};

const WORKER: &str = "onmessage = ({ data }) => setTimeout(() => postMessage(data), 120)";

#[test]
fn an_effect_is_followed_down_every_route() {
    let routes = [
        ("at once", "done()"),
        ("by microtasks", "for (let i = 0; i < 500; i++) await null; done()"),
        ("by a chain of timers", "setTimeout(() => setTimeout(() => setTimeout(done, 90), 90), 90)"),
        ("by a long timer", "setTimeout(done, 900)"),
        ("by frames", "let n = 0; (function step() { n++ < 8 ? requestAnimationFrame(step) : done() })()"),
        (
            "by an interval that ends",
            "let n = 0; const id = setInterval(() => { if (++n == 4) { clearInterval(id); done() } }, 40)",
        ),
        ("by an idle callback", "requestIdleCallback(() => done(), { timeout: 200 })"),
        ("by a posted task", "scheduler.postTask(done, { delay: 60 })"),
        ("by fetch", "await (await fetch('/api?ms=350')).text(); done()"),
        ("by two requests in a row", "await fetch('/api?ms=80'); await fetch('/api?ms=80'); done()"),
        (
            "by XMLHttpRequest",
            "const x = new XMLHttpRequest; x.onload = () => done(); x.open('GET', '/api?ms=200'); x.send()",
        ),
        (
            "by a message channel",
            "const c = new MessageChannel; c.port1.onmessage = () => done(); c.port2.postMessage(0)",
        ),
        ("by a window message", "onmessage = () => done(); postMessage(0)"),
        ("by a worker", "const w = new Worker('/worker.js'); w.onmessage = () => done(); w.postMessage(0)"),
        ("by a dynamic import", "done((await import('/module.js')).text)"),
        ("by a script tag", "const s = document.createElement('script'); s.src = '/late.js'; document.head.append(s)"),
        ("by IndexedDB", "const r = indexedDB.open('db'); r.onsuccess = () => done()"),
        ("by a digest", "await crypto.subtle.digest('SHA-256', new Uint8Array(9)); done()"),
        ("by a file reader", "const r = new FileReader; r.onload = () => done(); r.readAsText(new Blob(['x']))"),
        ("by an animation's end", "await go.animate({ opacity: [1, 0.5] }, 250).finished; done()"),
        (
            "by a transition's end",
            "go.style.cssText = 'transition: margin .2s; margin-left: 30px'; go.ontransitionend = () => done()",
        ),
        ("by a view transition", "document.startViewTransition(() => done())"),
        ("by a custom event", "addEventListener('saved', () => done()); dispatchEvent(new Event('saved'))"),
    ];
    check(routes.map(|(name, script)| {
        case(name, "pass", go(script) + CLOCK)
            .serving("/worker.js", WORKER)
            .serving("/module.js", "export const text = 'Finished'")
            .serving("/late.js", "done()")
            .shows("\"after\":\"Finished\"")
            .shows("\"attribution\":\"strong\"")
            .hides("Time")
    }));
}

#[test]
fn unfinished_work_is_never_a_pass() {
    let brief = json!({"settleMs": 500});
    check([
        case("a request outlasts settleMs", "inconclusive", go("done('Saving'); fetch('/api?ms=9000')"))
            .with(brief.clone())
            .shows("GET /api?ms=9000"),
        case("a timer outlasts settleMs", "inconclusive", go("setTimeout(done, 9000)")).shows("a timer of 9000 ms"),
        case("an interval never ends", "inconclusive", go("setInterval(() => done(Date.now()), 30)"))
            .with(brief.clone())
            .shows("an interval"),
        case("a page never arrives", "inconclusive", "<a href='/api?ms=9000'>Next</a>").on("link", "Next").with(brief),
        case("a toast leaves a long timer", "pass", go("done(); setTimeout(() => done('Waiting'), 8000)"))
            .shows("a timer of 8000 ms"),
        case(
            "a loop that changes nothing is left running",
            "pass",
            go("done(); setInterval(() => {}, 50); (function spin() { requestAnimationFrame(spin) })()"),
        )
        .shows("an interval of 50 ms"),
        case(
            "a silent loop has the effect in the end",
            "pass",
            go("let n = 0; const id = setInterval(() => ++n == 20 && (clearInterval(id), done()), 50)"),
        ),
        case("a cancelled timer is not awaited", "fail T4", go("clearTimeout(setTimeout(done, 9000))")),
        case("a change is undone by a timer", "fail T4", go("done(); setTimeout(() => done('Waiting'), 150)")),
        case(
            "a change is undone after a request",
            "inconclusive",
            go("done(); await fetch('/api?ms=150'); done('Waiting')"),
        ),
    ]);
}

#[test]
fn what_leaves_no_mark_on_the_view_is_inconclusive() {
    check([
        case("only a request", "inconclusive", go("fetch('/api', { method: 'POST' })")).shows("POST /api"),
        case("only a beacon", "inconclusive", go("navigator.sendBeacon('/api')")).shows("/api"),
        case("only setItem", "inconclusive", go("localStorage.setItem('a', 'b')")).shows("storage"),
        case("only a storage property", "inconclusive", go("sessionStorage.a = 'b'")).shows("storage"),
        case("only a cookie", "inconclusive", go("document.cookie = 'a=b'")).shows("cookie"),
        case("only a download", "inconclusive", "<a download=list.csv href=/list.csv>Save</a>").serving("/list.csv", "a,b").on("link", "Save").shows("list.csv"),
        case("only a made-up download", "inconclusive", go("Object.assign(document.createElement('a'), { download: 'made.txt', href: URL.createObjectURL(new Blob(['x'])) }).click()")).shows("made.txt"),
        case("validation stops a form", "inconclusive", "<form action=/touched><input id=mail required><button>Go</button></form>").shows("input#mail"),
    ]);
}

#[test]
fn navigation_counts_only_if_it_leads_somewhere() {
    let link = |name, want, href: &str| {
        case(name, want, format!("<a href='{href}'>Next</a><h1>First</h1>")).on("link", "Next")
    };
    let typed = json!({"selector": {"identifier": "f"}, "action": "type", "text": "milk"});
    let tall = "<div style='height:3000px'></div>";
    check([
        link("to another page", "pass", "/second").serving("/second", "<h1>Second</h1>").shows("\"url\":\"/second\""),
        link("to a page with a clock", "pass", "/second").serving("/second", CLOCK),
        link("to another site", "pass", "OTHER_SITE/second").serving("/second", "<h1>Second</h1>").shows("Second"),
        link("to a page that loads its content", "pass", "/second").serving("/second", format!("{OUTPUT}<script>fetch('/api?ms=200').then(() => done())</script>")).shows("Finished"),
        link("to a slow page", "pass", "/api?ms=2300"),
        link("to a missing page", "inconclusive", "/nowhere").shows("404"),
        link("to a closed port", "inconclusive", "http://127.0.0.1:1/").shows("ERR_"),
        link("to a page that throws", "inconclusive", "/second").serving("/second", "<h1>Second</h1><script>boot()</script>").shows("boot"),
        link("to a bare hash", "fail T3", "#"),
        link("to a placeholder", "fail T3", "#!"),
        case("to a bare hash from a fragment", "fail T3", "<a href=#>Next</a><script>location.hash = 'part'</script>").on("link", "Next"),
        case("a reload that draws a random tip", "inconclusive", "<a href=''>Next</a><script>document.write(Math.random())</script>").on("link", "Next"),
        case("a reload that shows what was stored", "pass", go("localStorage.plan = 'Pro'; location.reload()") + "<script>done(localStorage.plan)</script>").shows("Pro"),
        case("an unhandled form empties its field", "fail", "<form><input id=f><button>Go</button></form>").after(typed.clone()),
        case("an unhandled form adds to the URL", "inconclusive", "<form><input id=f name=q><button>Go</button></form>").after(typed.clone()).shows("?q=milk"),
        case("a search form shows results", "pass", "<form><input id=f name=q><button>Go</button></form><p><script>document.write('For' + location.search)</script>").after(typed).shows("For?q=milk"),
        link("to javascript:void", "fail", "javascript:void(0)"),
        link("to itself", "fail", ""),
        case("to a bare hash, far down", "fail T3", format!("{tall}<a href=#>Next</a>")).on("link", "Next"),
        case("to a fragment", "pass", format!("<a href=#end>Next</a>{tall}<p id=end>End</p>")).on("link", "Next").shows("#end"),
        case("a reload to the same view", "fail", go("location.reload()")),
        case("a reload beside a clock", "fail|inconclusive", go("location.reload()") + CLOCK),
        case("an empty form reloads", "fail", "<form><button>Go</button></form>"),
        case("a form posts", "pass", "<form method=post action=/second><button>Go</button></form>").serving("/second", "<h1>Thanks</h1>").shows("Thanks"),
        case("a route is pushed", "pass", go("history.pushState(0, '', '/settings')")).shows("\"url\":\"/settings\""),
        case("a route is replaced by itself", "fail T4", go("history.replaceState(1, '', location.href)")),
        case("a hash router draws", "pass", format!("<a href=#/b>Next</a>{OUTPUT}{CLOCK}<script>onhashchange = () => done()</script>")).on("link", "Next").shows("Finished"),
        case("a step back", "pass", go("history.back()") + "<button onclick=\"history.pushState(0, '', '/on')\">On</button><script>onpopstate = () => done()</script>")
            .after(json!({"selector": {"title": "On"}, "action": "press"}))
            .shows("Finished"),
        case("a scroll to the end", "pass", go("scrollTo({ top: 2000, behavior: 'smooth' })") + tall).shows("the page by"),
        case("a scroll to where it is", "fail T4", go("scrollTo(0, 0)") + tall),
    ]);
}
