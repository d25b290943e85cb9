//! Reading elements, and hearing that they changed.

use std::collections::BTreeSet;
use std::time::Duration;

use glassledger_macos::grants::Permission;
use glassledger_macos::system::Value::{Date, Flag, Node, Number, Pair};
use glassledger_macos::system::{AxError, Session};
use glassledger_native::seam::{ROOT, Reading};
use glassledger_schemas::Code;
use glassledger_surface::driver::Fault;
use glassledger_surface::selector::validate_role;
use serde_json::json;

use crate::fake::{APP, Fake, PID, text, wait_until};

#[tokio::test]
async fn roles_and_states_are_arias() {
    let cases = [
        (
            "AXButton",
            vec![("AXDescription", text("Add")), ("AXEnabled", Flag(false))],
            json!({"role": "button", "title": "Add", "disabled": true}),
        ),
        ("AXButton/AXCloseButton", vec![], json!({"role": "button", "title": "Close window"})),
        (
            "AXStaticText",
            vec![("AXValue", text("7")), ("AXDescription", text("sum"))],
            json!({"role": "text", "value": "7"}),
        ),
        ("AXCheckBox", vec![("AXValue", Number(1.0))], json!({"role": "checkbox", "checked": true})),
        ("AXCheckBox", vec![("AXValue", Number(2.0))], json!({"role": "checkbox", "checked": false, "mixed": true})),
        ("AXCheckBox", vec![], json!({"role": "checkbox"})),
        ("AXCheckBox/AXSwitch", vec![("AXValue", Flag(false))], json!({"role": "switch", "checked": false})),
        ("AXCheckBox/AXToggle", vec![("AXValue", Number(1.0))], json!({"role": "button", "pressed": true})),
        ("AXRadioButton/AXTabButton", vec![("AXValue", Number(1.0))], json!({"role": "tab", "selected": true})),
        ("AXDisclosureTriangle", vec![("AXValue", Number(0.0))], json!({"role": "button", "expanded": false})),
        (
            "AXTextField/AXSecureTextField",
            vec![("AXFocused", Flag(true))],
            json!({"role": "textbox", "protected": true, "focused": true}),
        ),
        (
            "AXTextField/AXSearchField",
            vec![("AXValue", text("")), ("AXPlaceholderValue", text("Find"))],
            json!({"role": "searchbox", "title": "Find", "value": "", "readonly": true}),
        ),
        ("AXSlider", vec![("AXValue", Number(0.1f32.into()))], json!({"role": "slider", "value": "0.1"})),
        ("AXDateField", vec![("AXValue", Date(60.0))], json!({"role": "spinbutton", "value": "1970-01-01T00:01:00Z"})),
        ("AXPopUpButton", vec![("AXValue", text("A4"))], json!({"role": "combobox", "value": "A4"})),
        ("AXRow/AXOutlineRow", vec![("AXDisclosing", Flag(true))], json!({"role": "treeitem", "expanded": true})),
        (
            "AXMenuItem",
            vec![("AXTitle", text("Bold")), ("AXMenuItemMarkChar", text("✓"))],
            json!({"role": "menuitem", "title": "Bold", "checked": true}),
        ),
        ("AXMenuItem", vec![("AXEnabled", Flag(false))], json!({"role": "separator"})),
        (
            "AXGroup",
            vec![("AXEnabled", Flag(false)), ("AXIdentifier", text("x"))],
            json!({"role": "generic", "identifier": "x"}),
        ),
        ("AXGroup", vec![("AXTitle", text("Paper"))], json!({"role": "group", "title": "Paper"})),
        ("AXWindow/AXDialog", vec![], json!({"role": "dialog"})),
    ];
    for (kind, attributes, expected) in cases {
        let fake = Fake::new();
        fake.add(APP, kind, &attributes);
        let app = fake.attach().await;
        let facts = app.element(app.at(&[0]).await).await.facts;
        assert_eq!(json!(facts), expected, "{kind}");
        validate_role(&serde_json::from_value(json!({"role": facts.role})).unwrap()).unwrap();
    }
}

#[tokio::test]
async fn a_field_is_named_by_its_label_and_a_button_costs_one_message() {
    let fake = Fake::new();
    let label = fake.add(APP, "AXStaticText", &[("AXValue", text("Name"))]);
    let field = fake.add(APP, "AXTextField", &[("AXTitleUIElement", Node(fake.node(label)))]);
    let button = fake.add(APP, "AXButton", &[]);
    fake.put(field, "AXValue", Err(AxError::NO_VALUE));
    fake.edit(field, |item| item.settable.push("AXValue"));
    let app = fake.attach().await;
    let facts = app.element(app.at(&[1]).await).await.facts;
    assert_eq!(json!(facts), json!({"role": "textbox", "title": "Name", "value": ""}));
    app.read(app.at(&[2]).await).await;
    assert_eq!(fake.edit(button, |item| item.reads), 1);
}

#[tokio::test]
async fn closed_menus_and_the_apple_menu_are_hidden() {
    let fake = Fake::new();
    let bar = fake.add(APP, "AXMenuBar", &[]);
    fake.add(bar, "AXMenuBarItem", &[("AXTitle", text("Apple"))]);
    let file = fake.add(bar, "AXMenuBarItem", &[("AXSelected", Flag(false))]);
    let menu = fake.add(file, "AXMenu", &[("AXSize", Pair(90.0, 40.0))]);
    fake.add(fake.add(menu, "AXMenuItem", &[]), "AXMenu", &[("AXSize", Pair(0.0, 0.0))]);
    fake.add(fake.add(APP, "AXMenuBar", &[]), "AXMenuBarItem/AXMenuExtra", &[]);
    let app = fake.attach().await;
    for hidden in [&[0, 0][..], &[0, 1, 0]] {
        assert_eq!(app.read(app.at(hidden).await).await, Reading::Hidden);
    }
    assert_eq!(fake.edit(menu, |item| item.reads), 0);
    assert_eq!(app.element(app.at(&[1, 0]).await).await.facts.role, "menuitem");

    fake.put(file, "AXSelected", Ok(Flag(true)));
    assert_eq!(app.read(app.at(&[0, 1, 0, 0, 0]).await).await, Reading::Hidden);
}

#[tokio::test]
async fn windows_say_whether_they_show_and_what_they_block() {
    let fake = Fake::new();
    let main = fake.add(APP, "AXWindow", &[("AXMain", Flag(true))]);
    let alert = fake.add(APP, "AXWindow/AXDialog", &[("AXModal", Flag(true))]);
    fake.add(APP, "AXWindow", &[("AXMinimized", Flag(true))]);
    fake.add(main, "AXSheet", &[]);
    fake.add(main, "AXScrollArea", &[]);
    let app = fake.attach().await;
    let marks = async |places: &[usize]| {
        let element = app.element(app.at(places).await).await;
        (element.active, element.modal, element.clips)
    };
    assert_eq!(marks(&[0]).await, (true, false, false));
    fake.put(APP, "AXFocusedWindow", Ok(Node(fake.node(alert))));
    assert_eq!([marks(&[0]).await, marks(&[1]).await], [(false, false, false), (true, true, false)]);
    assert_eq!([marks(&[0, 0]).await, marks(&[0, 1]).await], [(false, true, false), (false, false, true)]);
    assert_eq!(app.read(app.at(&[2]).await).await, Reading::Hidden);
    fake.put(APP, "AXHidden", Ok(Flag(true)));
    assert_eq!(app.read(app.at(&[0]).await).await, Reading::Hidden);
}

#[tokio::test]
async fn an_id_stays_with_its_element_and_is_never_given_again() {
    let fake = Fake::new();
    let keys = [(); 3].map(|()| fake.add(APP, "AXButton", &[]));
    let app = fake.attach().await;
    let first = app.element(ROOT).await.children;
    assert_eq!(app.element(ROOT).await.children, first);

    let removed = fake.world().items.remove(&keys[0]).unwrap();
    assert_eq!(app.read(first[0]).await, Reading::Gone);
    fake.world().items.insert(keys[0], removed);
    app.access.keep_only(&|id| id != first[1]);
    let second = app.element(ROOT).await.children;
    assert_eq!(second[2], first[2]);
    assert_eq!(first.iter().chain(&second).collect::<BTreeSet<_>>().len(), 5);
    assert_eq!([app.read(first[0]).await, app.read(first[1]).await], [Reading::Gone, Reading::Gone]);
}

#[tokio::test]
async fn a_state_that_fails_is_a_gap_and_never_a_default() {
    let used =
        [("AXCheckBox", "AXValue"), ("AXStaticText", "AXValue"), ("AXButton", "AXEnabled"), ("AXGroup", "AXChildren")];
    for (kind, name) in used.into_iter().chain([("AXTextField", "AXSubrole"), ("AXGroup", "AXRole")]) {
        for error in [AxError::FAILURE, AxError::CANNOT_COMPLETE] {
            let fake = Fake::new();
            fake.put(fake.add(APP, kind, &[]), name, Err(error));
            let app = fake.attach().await;
            let reading = app.read(app.at(&[0]).await).await;
            assert!(matches!(&reading, Reading::Failed(why) if why.contains(name)), "{kind} {name}: {reading:?}");
        }
    }
}

#[tokio::test]
async fn a_name_that_fails_is_a_gap_beside_the_children() {
    let fake = Fake::new();
    let group = fake.add(APP, "AXGroup", &[]);
    let button = fake.add(group, "AXButton", &[("AXTitle", text("Save"))]);
    fake.put(group, "AXDescription", Err(AxError::FAILURE));
    // Neither an attribute that is not needed nor one that is not listed is a gap.
    fake.put(button, "AXDescription", Err(AxError::FAILURE));
    fake.edit(button, |item| item.unlisted = Some(AxError::FAILURE));
    let app = fake.attach().await;
    let button = app.element(app.at(&[0, 0]).await).await;
    assert_eq!((button.facts.title.as_deref(), button.children.len()), (Some("Save"), 0));
    assert!(matches!(app.read(app.at(&[0, 1]).await).await, Reading::Failed(why) if why.contains("AXDescription")));
}

#[tokio::test]
async fn a_death_a_revoked_permission_and_a_lock_are_no_hang_and_no_empty_tree() {
    for error in [AxError::CANNOT_COMPLETE, AxError::INVALID_ELEMENT] {
        let fake = Fake::new();
        fake.add(APP, "AXWindow", &[]);
        let app = fake.attach().await;
        let window = [app.at(&[0]).await];
        let refusal = async |ids| match app.access.read(ids, true).await {
            Err(Fault::Refused(error)) => error.code,
            other => panic!("{other:?}"),
        };
        fake.world().session = Some(Session::Locked);
        assert_eq!(refusal(&[ROOT]).await, Code::NoDesktop);
        fake.world().failure = Some(error);
        fake.world().denied.push(Permission::Accessibility);
        assert_eq!(refusal(&window).await, Code::AxUnavailable);
        fake.world().processes.get_mut(&PID).unwrap().started = Duration::from_secs(9);
        assert_eq!(app.access.read(&window, true).await, Err(Fault::Died));
        fake.world().processes.clear();
        assert_eq!(app.access.ping().await, Err(Fault::Died));
    }
}

#[tokio::test]
async fn silence_is_a_hang_and_any_answer_is_none() {
    let fake = Fake::new();
    let app = fake.attach().await;
    fake.world().failure = Some(AxError::FAILURE);
    assert_eq!(app.access.ping().await, Ok(()));
    fake.world().is_stuck = true;
    assert_eq!(tokio::join!(app.access.ping(), app.access.read(&[ROOT], true)), (Err(Fault::Hung), Err(Fault::Hung)));
}

#[tokio::test]
async fn a_notice_reaches_the_nearest_element_that_has_been_read() {
    let fake = Fake::new();
    let window = fake.add(APP, "AXWindow", &[]);
    let [one, other] = [(); 2].map(|()| fake.add(window, "AXButton", &[]));
    let app = fake.attach().await;
    let ids = [app.at(&[0]).await, app.at(&[0, 0]).await, app.at(&[0, 1]).await];
    let unread = fake.add(fake.add(window, "AXGroup", &[]), "AXSheet", &[]);
    for (key, name, expected) in [
        (one, "AXValueChanged", vec![ids[1]]),
        (unread, "AXSheetCreated", vec![ids[0]]),
        (one, "AXUIElementDestroyed", vec![ids[0], ids[1]]),
        (one, "AXFocusedUIElementChanged", vec![ids[1]]),
        (other, "AXFocusedUIElementChanged", vec![ids[1], ids[2]]),
    ] {
        fake.notify(other, "AXSelectedTextChanged");
        fake.notify(key, name);
        // Notices are heard in order, so this one marks the end.
        fake.notify(APP, "AXTitleChanged");
        let mut changed = BTreeSet::new();
        wait_until("the notices were heard", || {
            changed.extend(app.feed.take_changes().into_keys());
            changed.remove(&ROOT)
        });
        assert_eq!(Vec::from_iter(changed), expected, "{name}");
    }
    drop(app);
    wait_until("the app was let go", || fake.world().sources == 0);
}
