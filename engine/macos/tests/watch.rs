//! Hearing other people's input, and admitting when it cannot be heard.

use std::time::{Duration, Instant};

use glassledger_macos::grants::Permission;
use glassledger_macos::system::Tapped;
use glassledger_native::seam::Stroke;

use crate::fake::{APP, Attached, Fake, PID, wait_until};

const TERMINAL: &str = "/System/Applications/Utilities/Terminal.app/Contents/MacOS/Terminal";

/// Sends a press to `target`, and gives `elsewhere` for each press since `since`.
fn heard(fake: &Fake, app: &Attached, since: Instant, target: u32) -> Vec<bool> {
    let sent = Instant::now();
    fake.world().tapped.push(Tapped::Input { tag: 0, target });
    wait_until("the press was heard", || !app.feed.presses_since(sent).unwrap().is_empty());
    app.feed.presses_since(since).unwrap().iter().map(|press| press.elsewhere).collect()
}

#[tokio::test]
async fn only_input_to_another_app_is_elsewhere_and_ours_is_not_heard() {
    let fake = Fake::new();
    fake.run(2, TERMINAL);
    fake.run(3, "/System/Library/Frameworks/AppKit.framework/XPCServices/Panel.xpc/Contents/MacOS/Panel");
    fake.run(4, "/Applications/Notes.app/Contents/Frameworks/Helper.app/Contents/MacOS/Helper");
    fake.run(5, "/System/Library/CoreServices/Dock.app/Contents/MacOS/Dock");
    let (app, began) = (fake.attach().await, Instant::now());
    app.screen.send(&[Stroke::Text("ours".into())]).unwrap();
    assert_eq!(heard(&fake, &app, began, 2), [true]);
    for target in [PID, 0, 3, 4, 5, 404] {
        assert_eq!(heard(&fake, &app, Instant::now(), target), [false], "{target}");
    }
}

#[tokio::test]
async fn a_click_that_takes_the_app_from_the_front_has_reached_it() {
    let fake = Fake::new();
    fake.run(2, TERMINAL);
    let app = fake.attach().await;
    tokio::time::sleep(Duration::from_millis(1100)).await;
    let began = Instant::now();
    assert_eq!(heard(&fake, &app, began, 2), [true]);
    fake.notify(APP, "AXApplicationDeactivated");
    wait_until("it counts", || app.feed.presses_since(began).unwrap().iter().any(|press| !press.elsewhere));
}

#[tokio::test]
async fn no_span_with_a_break_in_it_counts_as_watched() {
    let fake = Fake::new();
    let app = fake.attach().await;
    let blind =
        |why: &str| wait_until(why, || app.feed.presses_since(Instant::now()).is_err_and(|it| it.contains(why)));
    let resumes = |before| {
        wait_until("the watch resumes", || {
            app.feed.presses_since(before).is_err() && app.feed.presses_since(Instant::now()).is_ok()
        });
        Instant::now()
    };
    let mut before = Instant::now();
    fake.world().tapped.push(Tapped::Disabled);
    before = resumes(before);
    fake.world().is_tap_off = true;
    before = resumes(before);

    fake.world().is_input_secure = true;
    blind("password field");
    fake.world().is_input_secure = false;
    resumes(before);

    fake.world().denied.push(Permission::InputMonitoring);
    blind("Input Monitoring");
    fake.world().is_tap_broken = true;
    fake.world().is_tap_off = true;
    blind("turned the event tap off");
}

#[tokio::test]
async fn without_the_permission_the_app_attaches_unwatched() {
    let fake = Fake::new();
    fake.world().denied.push(Permission::InputMonitoring);
    let app = fake.attach().await;
    assert!(app.feed.presses_since(Instant::now()).unwrap_err().contains("glassledger permissions"));
}
