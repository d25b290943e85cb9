//! Handlers that break, and pages that hang or die.

use super::{CLOCK, OUTPUT, case, check, go};

#[test]
fn an_error_or_failed_request_is_reported_with_its_cause() {
    check([
        case("a throw after a change", "fail T4", format!("<button onclick='done(); cart.total'>Go</button>{OUTPUT}"))
            .shows("cart is not defined"),
        case("a rejection", "fail T4", go("done(); throw new RangeError('no stock')") + CLOCK)
            .shows("RangeError: no stock"),
        case("a rejection after a request", "fail T4", go("done(); await (await fetch('/api?ms=90')).json()") + CLOCK)
            .shows("SyntaxError"),
        case("a throw in a timer", "fail T4", go("done(); setTimeout(() => null.x, 200)")).shows("TypeError"),
        case("a throw in a long timer", "fail T4", go("setTimeout(() => null.x, 700)")).shows("TypeError"),
        case("a thrown string", "fail T4", go("setTimeout(() => { throw 'plain \\ud83d words' })")).shows("plain"),
        case("a syntax error in an attribute", "fail T4", "<button onclick='if ('>Go</button>").shows("SyntaxError"),
        case("a caught error", "pass", go("try { null.x } catch (error) { console.error('caught'); done() }"))
            .shows("caught"),
        case(
            "an error that a framework logs",
            "inconclusive",
            go("done(); try { null.x } catch (error) { console.error(error) }"),
        )
        .shows("TypeError"),
        case("a silent 500", "fail T4", go("fetch('/api?status=500')")).shows("500"),
        case("a refused connection", "fail T4", go("fetch('http://127.0.0.1:1/').catch(() => {})")).shows("ERR_"),
        case("a blocked cross-origin read", "fail T4", go("fetch('OTHER_SITE/api').catch(() => {})"))
            .shows("MissingAllowOriginHeader"),
        case("a 500 behind a success message", "inconclusive", go("await fetch('/api?status=500'); done()"))
            .shows("500"),
        case(
            "an aborted request",
            "pass",
            go(
                "const c = new AbortController; fetch('/api?ms=900', c).catch(() => done()); setTimeout(() => c.abort(), 30)",
            ),
        ),
        case(
            "a handler on the wrong element",
            "fail T3",
            format!("<button>Go</button><button onclick=done()>Other</button>{OUTPUT}"),
        )
        .shows("\"attribution\":\"soft\""),
        case(
            "a handler that was removed",
            "fail T3",
            format!(
                "<button id=go>Go</button>{OUTPUT}<script>go.addEventListener('click', done); go.removeEventListener('click', done)</script>"
            ),
        ),
        case(
            "a listener on the document only",
            "fail T4",
            "<button>Go</button><script>document.addEventListener('click', () => {})</script>",
        )
        .shows("\"attribution\":\"soft\""),
        case(
            "a delegated handler",
            "pass",
            format!("<button>Go</button>{OUTPUT}<script>document.addEventListener('click', () => done())</script>"),
        ),
        case(
            "an event that is stopped on its way",
            "fail T4",
            format!("<div onclick=done()><button onclick='event.stopPropagation()'>Go</button></div>{OUTPUT}"),
        ),
    ]);
}

#[test]
fn a_page_that_stops_answering_is_t2_and_the_next_attach_works() {
    check([
        case("an endless loop", "fail T2", go("for (;;);")),
        case("an endless loop in a timer", "fail T2", go("done(); setTimeout(() => { for (;;); }, 50)")),
        case("a slow handler", "pass", go("for (const end = Date.now() + 500; Date.now() < end; ); done()")),
    ]);
}

#[test]
fn a_strict_content_security_policy_changes_nothing() {
    const POLICY: &[(&str, &str)] =
        &[("content-security-policy", "default-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'")];
    let page = "<button id=go>Go</button><button onclick='out.textContent = 1'>Blocked</button><p id=out>Waiting</p><script src=/app.js></script>";
    let app = "addEventListener('securitypolicyviolation', () => violations++); let violations = 0;\n\
        go.addEventListener('click', () => setTimeout(() => out.textContent = 'Violations: ' + violations, 50))";
    check([
        case("a handler in a file", "pass", page.replace("onclick", "data-x"))
            .sent_with(POLICY)
            .serving("/app.js", app)
            .shows("Violations: 0")
            .shows("{\"file\":\"/app.js\",\"line\":2}"),
        case("an inline handler that the policy blocks", "fail T3", page)
            .sent_with(POLICY)
            .serving("/app.js", app)
            .on("button", "Blocked"),
    ]);
}

#[test]
fn streams_sockets_workers_and_downloads_are_the_actions_work() {
    let stream = |name, want, script| {
        case(name, want, go(script) + CLOCK).serving("/news.sse", "data: Finished\n\nevent: tip\ndata: Tip\n\n")
    };
    let failing = "<script>const worker = new Worker('/worker.js')</script>";
    check([
        stream("a stream's message", "pass", "new EventSource('/news.sse').onmessage = ({ data }) => done(data)")
            .shows("Finished"),
        stream(
            "a stream's named event",
            "pass",
            "new EventSource('/news.sse').addEventListener('tip', ({ data }) => done(data))",
        )
        .shows("Tip"),
        stream(
            "a stream's handler throws",
            "fail T4",
            "done('Connecting'); new EventSource('/news.sse').onmessage = ({ data }) => JSON.parse(data)",
        ),
        stream("a missing stream", "inconclusive", "done('Connecting'); new EventSource('/nowhere')").shows("/nowhere"),
        stream(
            "a missing socket",
            "inconclusive",
            "done('Connecting'); new WebSocket(`ws://${location.host}/nowhere`)",
        )
        .shows("/nowhere"),
        stream("a silent missing socket", "fail T4", "new WebSocket(`ws://${location.host}/nowhere`)"),
        case(
            "a send on a closed socket",
            "inconclusive",
            go("done('Sent'); socket.send('x')")
                + "<script>const socket = new WebSocket(`ws://${location.host}/nowhere`); socket.close()</script>",
        ),
        case("a worker throws", "fail T4", go("done('Working'); worker.postMessage(0)") + failing)
            .serving("/worker.js", "onmessage = () => missing()")
            .shows("missing"),
        case(
            "a download fails",
            "inconclusive",
            format!("<a href='/api?status=500' download onclick=done()>Save</a>{OUTPUT}"),
        )
        .on("link", "Save")
        .shows("download failed"),
        case("a download succeeds", "pass", format!("<a href=/api download onclick=done()>Save</a>{OUTPUT}"))
            .on("link", "Save"),
    ]);
}
