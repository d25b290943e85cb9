//! The Gate, Checkpoints and Projects pages.

use super::Browser;
use crate::proof::{App, WRONG};
use crate::support::http::get;

#[test]
fn no_record_shows_as_no_record_and_green_follows_the_source() {
    let app = App::new();
    let link = app.dashboard(&["--read-only"]);
    for page in ["gate", "checkpoints", "projects"] {
        let html = get(&format!("{link}{page}")).text();
        assert!(html.contains("<h2>No record</h2>") && !html.contains("badge pass"), "{html}");
    }
    let mut browser = Browser::at(&format!("{link}gate"));
    app.register();
    app.run("recipe.json");
    browser.sees("Every check made on the present source passed").sees("the gate has not been asked");
    assert_eq!(browser.count("main .pass"), 2);

    app.write("app.js", WRONG);
    app.gate(&[]);
    browser.sees("The source has changed since it was checked").sees("Refused, GATE_E_STALE");
    assert_eq!(browser.count("main .pass"), 0);
    app.run("recipe.json");
    browser.sees("A check does not pass").press("link", "recipe \"counts\"").sees("assert text of");

    browser.go(&format!("{link}projects")).sees("Counter").sees("recipe.json");
    assert_eq!(browser.count("main .badge.fail"), 1);
}

#[test]
fn a_checkpoint_shows_its_steps_and_what_each_restore_found() {
    let app = App::new();
    app.printed(&["project", "set", "<b>Bold</b>", "--url", &app.url]);
    app.printed(&["attach", &app.url]);
    app.printed(&["act", "press", "--identifier", "add"]);
    let id = app.json(&["snapshot"]).1["snapshotId"].as_str().unwrap().to_owned();
    let link = app.dashboard(&[]);
    let mut browser = Browser::at(&format!("{link}checkpoints"));
    browser.sees(&id).sees("press button \"Add one\"");
    assert_eq!(browser.count("main .badge"), 0);
    app.printed(&["restore", &id]);
    app.write("app.js", WRONG);
    app.cli(&["restore", &id]);
    browser.sees("\"-1\"");
    assert_eq!((browser.count("main .badge.pass"), browser.count("main .badge.fail")), (1, 1));
    browser.go(&format!("{link}projects")).sees("<b>Bold</b>");
}
