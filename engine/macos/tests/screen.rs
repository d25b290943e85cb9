//! Choosing and capturing windows, and sending input.

use glassledger_macos::grants::Permission;
use glassledger_macos::system::{Captured, Event, Listed, Motion, Value};
use glassledger_native::seam::{Stroke, Window};
use glassledger_surface::keys::Chord;

use crate::fake::{APP, DESKTOP, Fake, PID, rect, window};

#[tokio::test]
async fn the_apps_windows_and_menus_are_listed_from_the_back() {
    let (fake, frame) = (Fake::new(), rect(0.0, 0.0, 50.0, 50.0));
    fake.world().windows = vec![
        window(1, PID, 103, frame),
        window(2, PID, 101, frame),
        window(3, PID, 25, frame),
        window(4, 72, 0, frame),
        Listed { alpha: 0.0, ..window(5, PID, 0, frame) },
        Listed { is_showing: false, ..window(6, PID, 0, frame) },
        window(7, PID, 0, rect(2000.0, 0.0, 2050.0, 50.0)),
        window(8, PID, 0, rect(0.0, 0.0, 1.0, 1.0)),
        window(9, PID, 0, frame),
    ];
    assert_eq!(fake.attach().await.screen.windows().unwrap(), [9, 2].map(|id| Window { id, frame }));
}

#[tokio::test]
async fn only_a_true_picture_of_that_window_is_a_capture() {
    let (fake, frame) = (Fake::new(), rect(0.0, 0.0, 2.0, 3.0));
    fake.world().windows = vec![
        window(1, PID, 0, frame),
        window(2, 72, 0, frame),
        Listed { is_shared: false, ..window(3, PID, 0, frame) },
    ];
    let good = Captured { owner: Some(PID), points: (2.0, 3.0), width: 4, height: 6, rgba: [1, 2, 3, 255].repeat(24) };
    let app = fake.attach().await;
    let capture = |id, captured| {
        fake.world().captured = captured;
        app.screen.capture(&Window { id, frame })
    };
    let raster = capture(1, Some(good.clone())).unwrap();
    assert_eq!((raster.width, raster.height, raster.rgb), (4, 6, [1, 2, 3].repeat(24)));
    for (id, captured, why) in [
        (2, Some(good.clone()), "closed"),
        (3, Some(good.clone()), "keeps"),
        (1, Some(Captured { owner: Some(72), ..good.clone() }), "closed"),
        (1, Some(Captured { points: (9.0, 3.0), ..good.clone() }), "size"),
        (1, Some(Captured { width: 6, height: 4, ..good.clone() }), "6x4"),
        (1, Some(Captured { rgba: vec![0; 96], ..good.clone() }), "blank"),
        (1, None, "no image"),
    ] {
        assert!(capture(id, captured).unwrap_err().contains(why), "{why}");
    }
    fake.world().denied.push(Permission::ScreenRecording);
    assert!(capture(1, Some(good)).unwrap_err().contains("Screen Recording"));
}

#[tokio::test]
async fn a_cover_is_what_would_take_the_click_or_the_keys() {
    let (fake, frame) = (Fake::new(), rect(0.0, 0.0, 50.0, 50.0));
    let (remote, foreign) = (fake.add(APP, "AXButton", &[]), fake.add(DESKTOP, "AXButton", &[]));
    fake.edit(remote, |item| item.pid = 99);
    fake.edit(foreign, |item| item.pid = 72);
    fake.world().windows =
        vec![window(1, 73, 20, frame), window(2, 72, 0, frame), window(3, PID, 0, rect(0.0, 0.0, 90.0, 90.0))];
    let app = fake.attach().await;
    for (x, hit, cover) in [
        (60.0, None, None),
        (9.0, Some(remote), None),
        (9.0, Some(foreign), Some("a window of App 72")),
        (9.0, None, Some("a window of App 73")),
        (99.0, None, Some("the desktop")),
    ] {
        fake.world().hit = hit;
        assert_eq!(app.screen.cover(x, 9.0).unwrap().as_deref(), cover);
    }
    fake.put(APP, "AXFrontmost", Ok(Value::Flag(true)));
    assert_eq!(app.screen.has_keyboard(), Ok(true));
    fake.put(DESKTOP, "AXFocusedApplication", Ok(Value::Node(fake.node(foreign))));
    assert_eq!(app.screen.has_keyboard(), Ok(false));
}

async fn sent(layout: &[(u16, char)], strokes: &[Stroke]) -> Option<Vec<Event>> {
    let fake = Fake::new();
    fake.world().layout = layout.into();
    let is_sent = fake.attach().await.screen.send(strokes).is_ok();
    let posted = fake.world().posted.clone();
    assert_eq!(is_sent, !posted.is_empty());
    is_sent.then_some(posted)
}

fn key(code: u16, down: bool, flags: u64, text: Option<char>) -> Event {
    Event::Key { code, down, flags, text }
}

#[tokio::test]
async fn a_shortcut_follows_the_layout_and_is_never_guessed() {
    let select_all = [Stroke::Move { x: 1.0, y: 1.0 }, Stroke::Key(Fake::new().attach().await.screen.select_all())];
    let command = 1 << 20;
    for (layout, code) in [(&[(0, 'a')][..], 0), (&[(0, 'q'), (12, 'a')], 12), (&[(0, 'ф')], 0)] {
        let chord = [
            key(55, true, command, None),
            key(code, true, command, None),
            key(code, false, command, None),
            key(55, false, 0, None),
        ];
        assert_eq!(sent(layout, &select_all).await.unwrap()[1..], chord);
    }
    assert_eq!([sent(&[], &select_all).await, sent(&[(0, 'q')], &select_all).await], [None, None]);
}

#[tokio::test]
async fn every_named_key_has_a_code_of_its_own_and_text_needs_none() {
    let names = "Backspace Tab Enter Shift Control Alt Escape PageUp PageDown End Home Left Up Right Down Insert Delete Meta \
        ContextMenu Space F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";
    let strokes: Vec<_> = names.split_whitespace().map(|name| Stroke::Key(Chord::parse(name).unwrap())).collect();
    let events = sent(&[], &strokes).await.unwrap();
    let codes = events.iter().filter_map(|event| if let Event::Key { code, .. } = event { Some(code) } else { None });
    assert_eq!((events.len(), codes.collect::<std::collections::HashSet<_>>().len()), (64, 32));
    let typed = [(11, 'B'), (0, '😀')].map(|(code, text)| [true, false].map(|down| key(code, down, 0, Some(text))));
    assert_eq!(sent(&[(11, 'b')], &[Stroke::Text("B😀".into())]).await.unwrap(), typed.concat());
}

#[tokio::test]
async fn a_move_with_a_button_down_is_a_drag() {
    let button = |down| Stroke::Button { secondary: false, down, count: 1 };
    let strokes = [button(true), Stroke::Move { x: 5.0, y: 6.0 }, button(false), Stroke::Wheel { across: -1, down: 2 }];
    let pointer = |at, by, motion| Event::Pointer { at, by, motion, secondary: false, clicks: 1 };
    let (end, wheel) = ((5.0, 6.0), |left| Event::Wheel { at: (5.0, 6.0), left, up: -50 });
    let events = [
        pointer((1.0, 2.0), (0, 0), Motion::Down),
        pointer(end, (4, 4), Motion::Drag),
        pointer(end, (0, 0), Motion::Up),
        wheel(50),
        wheel(0),
    ];
    assert_eq!(sent(&[], &strokes).await.unwrap(), events);
}

#[tokio::test]
async fn input_that_the_system_would_drop_is_refused() {
    let fake = Fake::new();
    let app = fake.attach().await;
    assert_eq!(app.screen.send(&[]), Ok(()));
    fake.world().denied.push(Permission::Accessibility);
    assert!(app.screen.send(&[]).unwrap_err().contains("Accessibility"));
}
