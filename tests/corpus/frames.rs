//! Frames, shadow roots, windows and dialogs.

use super::{CLOCK, OUTPUT, STYLED, case, check, go};

#[test]
fn frames_are_one_tree_wherever_they_lie() {
    let places = [
        ("same origin", "<iframe title=F src=/inner style='margin:70px;border:9px solid;padding:12px'></iframe>"),
        (
            "another site",
            "<iframe title=F src=OTHER_SITE/inner style='margin:70px;border:9px solid;padding:12px'></iframe>",
        ),
        (
            "another site, scaled and turned",
            "<iframe title=F src=OTHER_SITE/inner style='margin:200px;transform:scale(.7) rotate(35deg)'></iframe>",
        ),
        ("same origin, mirrored", "<iframe title=F src=/inner style='margin:90px;transform:scaleX(-1.5)'></iframe>"),
        ("another site, far below", "<div style='height:2500px'></div><iframe title=F src=OTHER_SITE/inner></iframe>"),
        (
            "nested across sites",
            "<iframe title=F src=OTHER_SITE/middle width=600 height=400 style='margin:50px'></iframe>",
        ),
        ("sandboxed", "<iframe title=F src=/inner sandbox=allow-scripts></iframe>"),
    ];
    let middle = "<div style='margin:60px'><script>document.write(`<iframe title=G src='//127.0.0.1:${location.port}/inner'></iframe>`)</script></div>";
    check(places.into_iter().flat_map(|(name, outer)| {
        let variant = |state, want, inner: String| {
            case(&format!("{name}, {state}"), want, outer).serving("/middle", middle).serving("/inner", inner)
        };
        [
            variant("working", "pass", go("setTimeout(done, 50)")).shows("Finished").shows("strong"),
            variant("idle", "fail T4", format!("{STYLED}{}{CLOCK}", go("go.dataset.x = 1"))),
        ]
    }));
}

#[test]
fn effects_cross_frames() {
    let listening =
        |src| format!("<iframe title=F src={src}/inner></iframe>{OUTPUT}<script>onmessage = () => done()</script>");
    let sender = "<button onclick=\"parent.postMessage(0, '*')\">Go</button>";
    check([
        case("a message from another site", "pass", listening("OTHER_SITE"))
            .serving("/inner", sender)
            .shows("Finished"),
        case("a message from the same origin", "pass", listening("") + CLOCK)
            .serving("/inner", sender)
            .shows("Finished"),
        case("a call into the parent", "pass", listening("") + CLOCK)
            .serving("/inner", "<button onclick='parent.done()'>Go</button>")
            .shows("Finished"),
        case("a frame follows a link", "pass", "<iframe title=F src=OTHER_SITE/inner></iframe>")
            .on("link", "On")
            .serving("/inner", "<a href=/next>On</a>")
            .serving("/next", "<h1>Next</h1>")
            .shows("Next"),
        case("a frame is given a page", "pass", go("f.src = 'OTHER_SITE/next'") + "<iframe id=f title=F></iframe>")
            .serving("/next", "<h1>Next</h1>")
            .shows("Next"),
        case(
            "a frame is added",
            "pass",
            go("document.body.insertAdjacentHTML('beforeend', '<iframe title=New src=/inner></iframe>')"),
        )
        .serving("/inner", CLOCK),
        case("a frame reloads by itself", "fail T3", "<button>Go</button><iframe title=F src=/inner></iframe>")
            .serving(
                "/inner",
                "<script>document.write(Math.random()); setTimeout(() => location.reload(), 400)</script>",
            ),
        case("an error in a frame", "fail T4", "<iframe title=F src=OTHER_SITE/inner></iframe>")
            .serving("/inner", go("done(); missing()"))
            .shows("missing"),
        case("a frame without scripts", "pass", "<iframe title=F sandbox src=/inner></iframe>")
            .serving("/inner", "<label><input type=checkbox> Go</label>")
            .on("checkbox", "Go"),
        case(
            "beside a frame without scripts",
            "pass",
            go("done()") + "<iframe title=F sandbox srcdoc='<p>Mail'></iframe>",
        ),
        case("typing in a frame", "pass", "<iframe title=F src=OTHER_SITE/inner></iframe>")
            .serving("/inner", "<input id=f>")
            .on_id("f")
            .typing("4242"),
        case(
            "a veil over a frame",
            "GP_E_OCCLUDED",
            "<iframe title=F src=OTHER_SITE/inner></iframe><div id=veil style='position:fixed;inset:0'></div>",
        )
        .serving("/inner", go("done()"))
        .shows("#veil"),
    ]);
}

#[test]
fn shadow_roots_are_entered() {
    let host = |mode: &str, script: &str| {
        format!(
            "<x-box>Go</x-box>{OUTPUT}{CLOCK}<script>const root = document.querySelector('x-box').attachShadow({{ mode: '{mode}' }});\
             root.innerHTML = '<button><slot></slot></button><p>Inner</p>'; root.firstChild.addEventListener('click', () => {{ {script} }})</script>"
        )
    };
    let declared = "<div><template shadowrootmode=closed><button onclick=\"nextSibling.textContent = 'Changed'\">Go</button><p>Inner</p></template></div>";
    check([
        case("open", "pass", host("open", "root.lastChild.textContent = 'Changed'")).shows("Changed"),
        case("closed", "pass", host("closed", "root.lastChild.textContent = 'Changed'"))
            .shows("Changed")
            .shows("strong"),
        case("closed and idle", "fail T4", host("closed", "")),
        case("closed by the parser", "pass", declared).shows("Changed"),
    ]);
}

#[test]
fn windows_and_dialogs_are_effects() {
    check([
        case("an alert", "pass", go("alert('Saved')")).shows("Saved").shows("strong"),
        case("a confirm after a request", "pass", go("await fetch('/api?ms=150'); confirm('Sure?')") + CLOCK)
            .shows("Sure?"),
        case("a prompt from a long timer", "pass", go("setTimeout(() => prompt('Name?'), 500)")).shows("Name?"),
        case("a dialog in another site's frame", "pass", "<iframe title=F src=OTHER_SITE/inner></iframe>")
            .serving("/inner", go("alert('Paid')"))
            .shows("Paid"),
        case(
            "a dialog that the page opens by itself",
            "inconclusive",
            "<button onmouseup='pressed = true'>Go</button><script>pressed = false; setInterval(() => pressed && alert('Idle'), 5)</script>",
        ),
        case("a popup", "pass", go("open('/next', '', 'width=400,height=300')"))
            .serving("/next", "<h1>Next</h1>")
            .shows("\"windows\":[{\"url\":\"/next\"}]"),
        case("a link to a new tab", "pass", "<a href=/next target=_blank>On</a>")
            .on("link", "On")
            .serving("/next", "<h1>Next</h1>")
            .shows("Next"),
        case("a button in a popup", "pass", "<button onclick=\"window.open('/next')\">Open</button>")
            .serving("/next", go("done()"))
            .after(serde_json::json!({"selector": {"title": "Open"}, "action": "press"}))
            .shows("Finished"),
        case("a popup closes itself", "pass", "<button onclick=\"window.open('/next')\">Open</button>")
            .serving("/next", go("window.close()"))
            .after(serde_json::json!({"selector": {"title": "Open"}, "action": "press"}))
            .shows("removed"),
        case("a warning before leaving", "pass", "<a href=/next>On</a><script>onbeforeunload = () => 'stay'</script>")
            .on("link", "On")
            .shows("beforeunload"),
        case("a file chooser", "pass", "<input type=file aria-label=Go>").shows("fileChooser"),
    ]);
}
