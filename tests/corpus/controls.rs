//! Each kind of control, with each action that it takes.

use serde_json::json;

use super::{OUTPUT, case, check};

#[test]
fn typing_is_read_back() {
    let field = |name, want, html: &str, text| case(name, want, format!("{html}{OUTPUT}")).on_id("f").typing(text);
    let typed = |kind: &'static str, text: &'static str| {
        field(kind, "pass", &format!("<input id=f type={kind}>"), text).shows(text)
    };
    check([
        typed("text", "Zoë 李 😀 a+b"),
        field("half a surrogate pair on the page", "pass", "<input id=f oninput=\"done('\\ud83d!')\">", "a")
            .shows("\u{fffd}!"),
        typed("email", "a@example.test"),
        typed("number", "-12.5"),
        typed("search", "shoes"),
        typed("tel", "+44 20"),
        typed("url", "http://a.test/"),
        typed("date", "2027-02-28"),
        typed("time", "13:45"),
        typed("datetime-local", "2027-02-28T13:45"),
        typed("month", "2027-02"),
        typed("week", "2027-W09"),
        typed("color", "#12ab9f"),
        typed("range", "70"),
        field("a password", "pass", "<input id=f type=password>", "tulip-4471").hides("tulip").shows("[masked]"),
        field("a password of the same length", "pass", "<input id=f type=password value=aaaaaa>", "bbbbbb"),
        field("lines", "pass", "<textarea id=f onkeydown=\"event.key == 'Enter' && done()\"></textarea>", "one\ntwo")
            .shows("one\\ntwo")
            .hides("Finished"),
        field("an editable region", "pass", "<div id=f contenteditable><p>Old <b>text</b></p></div>", "New text")
            .shows("New text"),
        field("over old text", "pass", "<input id=f value=old>", "new").shows("\"before\":\"old\",\"after\":\"new\""),
        field("clearing", "pass", "<input id=f value=old>", ""),
        field("through a label", "pass", "<label id=f>Name <input></label>", "Ada"),
        field("a search on keyup", "pass", "<input id=f onkeyup=\"done('For ' + value)\">", "ab").shows("For ab"),
        field(
            "a debounced search",
            "pass",
            "<input id=f oninput=\"clearTimeout(window.t); t = setTimeout(done, 250)\">",
            "ab",
        )
        .shows("Finished"),
        field(
            "submitted and cleared",
            "pass",
            "<form onsubmit=\"done(f.value); reset(); return false\"><input id=f></form>",
            "milk",
        )
        .with(json!({"submit": true}))
        .shows("milk"),
        field("submitted to nothing", "inconclusive", "<form onsubmit='return false'><input id=f></form>", "milk")
            .with(json!({"submit": true}))
            .shows("Enter changed nothing"),
        field(
            "turned into a tag",
            "inconclusive",
            "<input id=f oninput=\"if (value.endsWith(',')) { done(value); value = '' }\">",
            "red,",
        ),
        field("the same text again", "inconclusive", "<input id=f value=same>", "same"),
        field("cut by maxlength", "inconclusive", "<input id=f maxlength=2>", "abcd").shows("ab"),
        field("reformatted", "inconclusive", "<input id=f oninput='value = value.toUpperCase()'>", "ab").shows("AB"),
        field("a range that rounds", "inconclusive", "<input id=f type=range step=10>", "73"),
        field("keys are blocked", "fail T4", "<input id=f onkeydown='return false'>", "ab"),
        field(
            "reverted later",
            "fail T4",
            "<input id=f value=old oninput=\"setTimeout(() => value = 'old', 100)\">",
            "new",
        ),
        field("letters in a number", "fail T4", "<input id=f type=number>", "abc"),
        field("a date in the wrong form", "GP_E_BAD_PARAMS", "<input id=f type=date>", "28/02/2027")
            .shows("YYYY-MM-DD"),
        field("not a field", "GP_E_ACT_FAILED", "<button id=f>Go</button>", "a"),
    ]);
}

#[test]
fn choices_and_toggles_are_made_with_trusted_input() {
    let choose = |value| json!({"action": "select", "value": value});
    let sizes = "<select aria-label=Size onchange=\"done(`${value} ${++window.n || (n = 1)}`)\"><option>Small<option disabled>Medium<option value=l>Large<option>Huge</select>";
    let open = json!({"selector": {"role": "combobox"}, "action": "press"});
    let select = |name, want| case(name, want, format!("{sizes}{OUTPUT}")).on("combobox", "Size");
    let list = "<button role=combobox aria-label=Size aria-expanded=false onclick='list.hidden = false'>None</button>\
        <ul id=list role=listbox hidden onclick='hidden = true; done(event.target.textContent)'><li role=option>Small<li role=option>Large</ul>";
    let custom = |name, want| case(name, want, format!("{list}{OUTPUT}")).on("combobox", "Size");
    let boxed = |style: &str| {
        format!(
            "<style>{style} :checked + span {{ background: green }}</style><label><input type=checkbox><span>Go</span></label>"
        )
    };
    check([
        select("by label", "pass").with(choose("Large")).shows("\"l 1\""),
        select("by value", "pass").with(choose("l")),
        select("the chosen one again", "inconclusive").with(choose("Small")),
        select("a missing option", "GP_E_ACT_FAILED").with(choose("Tiny")).shows("Huge"),
        select("a disabled option", "GP_E_DISABLED").with(choose("Medium")),
        select("opening the list", "pass").shows("expanded"),
        select("picking from the open list", "pass").after(open.clone()).on("option", "Huge").with(json!({"action": "pick"})).shows("Huge 1"),
        case("a button while a list is open", "pass", format!("{sizes}<button onclick=done()>Go</button>{OUTPUT}")).after(open).shows("Finished"),
        select("picking an option", "pass").on("option", "Huge").with(json!({"action": "pick"})).shows("Huge 1"),
        case("a select that reverts", "fail T4", "<select aria-label=Size onchange='selectedIndex = 0'><option>A<option>B</select>").on("combobox", "Size").with(choose("B")),
        case("a list box", "pass", "<select aria-label=Size size=3><option>A<option>B</select>").on("listbox", "Size").with(choose("B")),
        custom("an ARIA combobox", "pass").with(choose("Large")).shows("\"after\":\"Large\""),
        custom("an ARIA combobox without the option", "inconclusive").with(choose("Tiny")),
        case("a check box", "pass", "<label><input type=checkbox> Go</label>").on("checkbox", "Go").shows("checked"),
        case("a check box that refuses", "fail T4", "<label><input type=checkbox onclick='return false'> Go</label>").on("checkbox", "Go"),
        case("a transparent check box", "pass", boxed("input { position: absolute; opacity: 0 } span { position: relative; padding: 9px }")).on("checkbox", "Go"),
        case("an undisplayed check box", "pass", boxed("input { display: none }")).on("checkbox", "Go"),
        case("a clipped check box", "pass", boxed("input { position: absolute; clip: rect(0 0 0 0) }")).on("checkbox", "Go"),
        case("a radio button", "pass", "<label><input type=radio name=r checked> A</label><label><input type=radio name=r> B</label>").on("radio", "B").shows("\"title\":\"A\""),
        case("a chosen radio button", "fail", "<label><input type=radio checked> A</label>").on("radio", "A"),
        case("a tab that needs a trusted pointer", "pass", format!("<div role=tab onpointerdown='event.isTrusted && done()'>Go</div>{OUTPUT}")).on("tab", "Go"),
        case("details", "pass", "<details><summary>Go</summary>Inside</details>").shows("Inside"),
        case("a popover", "pass", "<button popovertarget=p>Go</button><div id=p popover>Inside</div>").shows("Inside"),
        case("a modal", "pass", "<button onclick='d.showModal()'>Go</button><dialog id=d>Inside <button>Close</button></dialog>").shows("Inside"),
        case("a reset", "pass", "<form><input id=f aria-label=A><input type=reset value=Go></form><script>f.value = 'x'</script>"),
        case("a sorted list", "pass", "<button onclick='l.append(l.firstChild)'>Go</button><ol id=l><li>A</li><li>B</li><li>C</li></ol>").shows("moved"),
        case("a span with a listener", "pass", format!("<p>Read <span class=m>more</span></p>{OUTPUT}<script>document.querySelector('.m').addEventListener('click', () => done())</script>")).on("text", "more"),
        case("by CSS", "pass", format!("<p>a <b class=x>b</b></p>{OUTPUT}<script>onclick = (e) => e.target.matches('.x') && done()</script>")).with(json!({"selector": {"css": "p > .x"}})),
    ]);
}

#[test]
fn keys_and_the_other_glasspane_actions_work() {
    let action = |name| json!({"action": name});
    let key = |name| json!({"action": "key", "key": name});
    let slider = "<input type=range aria-label=Level value=100>";
    check([
        case("decrement", "pass", slider).on("slider", "Level").with(action("decrement")).shows("\"99\""),
        case("increment at the top", "fail", slider).on("slider", "Level").with(action("increment")),
        case("increment a number", "pass", "<input type=number aria-label=Level value=4>")
            .on("spinbutton", "Level")
            .with(action("increment"))
            .shows("\"5\""),
        case("increment a button", "GP_E_ACT_FAILED", "<button>Go</button>").with(action("increment")),
        case("a context menu", "pass", format!("<button oncontextmenu='done(); return false'>Go</button>{OUTPUT}"))
            .with(action("showMenu")),
        case("no context menu", "fail T3", "<button>Go</button>").with(action("showMenu")),
        case("confirm", "pass", format!("<button onclick=done()>Go</button>{OUTPUT}")).with(action("confirm")),
        case("confirm a dead button", "fail T3", format!("{}<button>Go</button>", super::STYLED))
            .with(action("confirm")),
        case("cancel a modal", "pass", "<dialog id=d><button>Go</button></dialog><script>d.showModal()</script>")
            .with(action("cancel"))
            .shows("removed"),
        case("cancel nothing", "fail T3", "<button>Go</button>").with(action("cancel")),
        case(
            "a shortcut",
            "pass",
            format!(
                "<button>Go</button>{OUTPUT}<script>onkeydown = (e) => e.ctrlKey && e.code == 'KeyK' && done()</script>"
            ),
        )
        .with(key("Control+k")),
        case("tab", "pass", "<button>Go</button><button>Next</button>").with(key("Tab")).shows("Next"),
        case("page down", "pass", "<div style='height:5000px'>Top</div>")
            .on("document", "Test page")
            .with(key("PageDown"))
            .shows("the page by"),
        case("a word for a key", "GP_E_BAD_PARAMS", "<button>Go</button>").with(key("hello")),
    ]);
}
