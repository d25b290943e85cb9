//! Acting by name, and bringing elements within reach.

use std::thread::sleep;

use glassledger_macos::system::AxError;
use glassledger_macos::system::Value::{Flag, Node, Number, Pair};
use glassledger_native::seam::Deed;
use glassledger_surface::driver::Fault;

use crate::fake::{APP, Fake, Handler, rect, text};

#[tokio::test]
async fn each_deed_is_its_own_action_and_only_where_it_is_offered() {
    let deeds =
        [Deed::Press, Deed::Increment, Deed::Decrement, Deed::ShowMenu, Deed::Confirm, Deed::Cancel, Deed::Pick];
    for deed in deeds {
        let (fake, action) = (Fake::new(), format!("AX{deed:?}"));
        let key = fake.add(APP, "AXButton", &[]);
        let app = fake.attach().await;
        let id = app.at(&[0]).await;
        assert_eq!((app.access.offers(id, &deed).await, app.access.invoke(id, &deed).await), (Ok(None), Ok(false)));
        fake.edit(key, |item| item.actions.push(action.clone().leak()));
        assert!(app.access.offers(id, &deed).await.unwrap().is_some());
        assert_eq!(app.access.invoke(id, &deed).await, Ok(true));
        assert_eq!(fake.world().performed, [(key, action)]);
    }
}

#[tokio::test]
async fn text_focus_and_a_rows_choice_are_set() {
    let fake = Fake::new();
    let [field, row, slider] = ["AXTextField", "AXRow", "AXSlider"].map(|role| fake.add(APP, role, &[]));
    for key in [field, row, slider] {
        fake.edit(key, |item| item.settable = vec!["AXValue", "AXFocused", "AXSelected"]);
    }
    let (app, entry) = (fake.attach().await, Deed::SetText("é".into()));
    for (place, deed, is_taken) in
        [(0, &entry, true), (0, &Deed::Focus, true), (1, &Deed::Pick, true), (2, &entry, false)]
    {
        assert_eq!(app.access.invoke(app.at(&[place]).await, deed).await, Ok(is_taken));
    }
    assert!(fake.has(field, "AXValue", text("é")) && fake.has(field, "AXFocused", Flag(true)));
    assert!(fake.has(row, "AXSelected", Flag(true)));
}

async fn pressed(handler: Handler) -> Result<bool, Fault> {
    let fake = Fake::new();
    fake.edit(fake.add(APP, "AXButton", &[]), |item| item.actions.push("AXPress"));
    let app = fake.attach().await;
    fake.world().handler = Some(handler);
    let taken = app.access.invoke(app.at(&[0]).await, &Deed::Press).await;
    assert_eq!(fake.world().performed.len(), 1);
    taken
}

#[tokio::test]
async fn a_press_without_a_reply_is_sent_once_and_judged_by_what_follows() {
    let slow = |is_stuck| -> Handler {
        Box::new(move |world, timeout| {
            sleep(timeout);
            world.is_stuck = is_stuck;
            Err(AxError::CANNOT_COMPLETE)
        })
    };
    assert_eq!(pressed(slow(false)).await, Ok(true), "a modal loop");
    assert_eq!(pressed(slow(true)).await, Err(Fault::Hung));
    let crash: Handler = Box::new(|world, _| {
        world.processes.clear();
        Err(AxError::CANNOT_COMPLETE)
    });
    assert_eq!(pressed(crash).await, Err(Fault::Died));
    let close: Handler = Box::new(|world, _| {
        world.items.retain(|key, _| *key == APP);
        Err(AxError::ATTRIBUTE_UNSUPPORTED)
    });
    assert_eq!(pressed(close).await, Ok(true));
    assert_eq!(pressed(Box::new(|_, _| Err(AxError::FAILURE))).await, Ok(false));
    assert!(matches!(pressed(Box::new(|_, _| Err(AxError::CANNOT_COMPLETE))).await, Err(Fault::Broken(_))));
}

#[tokio::test]
async fn the_menu_bar_takes_a_press_only_once_the_app_is_raised() {
    let fake = Fake::new();
    let (window, item) = (fake.add(APP, "AXWindow", &[]), fake.add(APP, "AXMenuBarItem", &[]));
    fake.edit(APP, |item| item.settable.push("AXFrontmost"));
    fake.edit(window, |item| item.actions.push("AXRaise"));
    fake.edit(item, |item| item.actions.push("AXPress"));
    let app = fake.attach().await;
    let (path, id) = ([app.at(&[0]).await], app.at(&[1]).await);
    assert_eq!((app.access.offers(id, &Deed::Press).await, app.screen.has_keyboard().is_err()), (Ok(None), true));
    app.access.raise(&path).await.unwrap();
    assert!(app.access.offers(id, &Deed::Press).await.unwrap().is_some());
    fake.put(APP, "AXFocusedWindow", Ok(Node(fake.node(window))));
    app.access.raise(&path).await.unwrap();
    assert_eq!(fake.world().performed, [(window, "AXRaise".into())]);
}

#[tokio::test]
async fn a_row_out_of_view_is_scrolled_to_the_middle() {
    let fake = Fake::new();
    let place = |top, height| [("AXPosition", Pair(0.0, top)), ("AXSize", Pair(100.0, height))];
    let area = fake.add(APP, "AXScrollArea", &place(50.0, 100.0));
    let table = fake.add(area, "AXTable", &place(50.0, 1100.0));
    fake.add(table, "AXRow", &place(590.0, 20.0));
    fake.add(table, "AXRow", &place(60.0, 20.0));
    let bar = fake.add(area, "AXScrollBar", &place(0.0, 0.0));
    fake.edit(bar, |item| item.settable.push("AXValue"));
    fake.put(area, "AXVerticalScrollBar", Ok(Node(fake.node(bar))));
    let app = fake.attach().await;
    let path = async |row| vec![app.at(&[0]).await, app.at(&[0, 0]).await, app.at(&[0, 0, row]).await];
    let frames = app.access.frames(&[path(0).await, vec![app.at(&[0, 1]).await]]).await.unwrap();
    assert_eq!(frames, [Some(rect(0.0, 590.0, 100.0, 610.0)), None]);
    for row in [0, 1] {
        app.access.reveal(&path(row).await).await.unwrap();
        assert!(fake.has(bar, "AXValue", Number(0.5)), "a row that shows moves nothing");
    }
}
