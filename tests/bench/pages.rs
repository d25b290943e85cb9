//! The pages under test. Each shows `Count N` after N clicks.

pub(crate) const BUTTON: &str = "Add one";
pub(crate) const FAR_BUTTON: &str = "Add another";

pub(crate) fn counter() -> String {
    format!(
        r#"<button onclick="add()">{BUTTON}</button><p id="total">Count 0</p>
<script>let clicks = 0; function add() {{ total.textContent = "Count " + ++clicks; }}</script>"#
    )
}

pub(crate) fn two_buttons() -> String {
    counter() + &format!(r#"<button style="margin: 200px 400px" onclick="add()">{FAR_BUTTON}</button>"#)
}

/// The counter beside a clock that shows tenths of a second.
pub(crate) fn clock() -> String {
    counter()
        + r#"<p id="time">0.0 s</p>
<script>setInterval(() => time.textContent = (performance.now() / 1000).toFixed(1) + " s", 100)</script>"#
}

/// The counter above this many check boxes and buttons.
pub(crate) fn controls(count: u32) -> String {
    let row = |n| format!(r#"<div><label><input type="checkbox"> Row {n}</label> <button>Open {n}</button></div>"#);
    counter() + &(0..count / 2).map(row).collect::<String>()
}

/// Fails the run unless `reply` shows exactly this count.
pub(crate) fn assert_count(tool: &str, reply: &str, count: u32) {
    let wanted = format!("Count {count}");
    let shown = reply.split(&wanted).skip(1).any(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()));
    assert!(shown, "{tool} did not show `{wanted}`: {reply:.600}");
}
