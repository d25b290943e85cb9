//! Finding apps, and refusing where there is no desktop.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glassledger_macos::grants::{self, Permission};
use glassledger_macos::system::{AxError, Listed, Session, Value};
use glassledger_native::seam::{Desktop, Variables};
use glassledger_schemas::Code;
use serde_json::json;

use crate::fake::{APP, Fake, PID, rect, wait_until, window};

/// Returns its executable.
fn bundle(app: &Path) -> PathBuf {
    fs::create_dir_all(app.join("Contents/MacOS")).unwrap();
    let info =
        plist::Dictionary::from_iter([("CFBundleIdentifier", "org.example.notes"), ("CFBundleExecutable", "run")]);
    plist::Value::from(info).to_file_binary(app.join("Contents/Info.plist")).unwrap();
    fs::write(app.join("Contents/MacOS/run"), "").unwrap();
    app.join("Contents/MacOS/run")
}

#[tokio::test]
async fn apps_are_listed_once_each_and_the_systems_helpers_are_not() {
    let (fake, folder, frame) = (Fake::new(), tempfile::tempdir().unwrap(), rect(0.0, 0.0, 9.0, 9.0));
    fake.run(PID, bundle(&folder.path().join("Notes.app")));
    fake.run(72, "/opt/bare");
    fake.run(73, "/System/Library/CoreServices/Dock.app/Contents/MacOS/Dock");
    fake.run(74, "/usr/libexec/helper");
    let hidden = |id, pid| Listed { is_showing: false, ..window(id, pid, 0, frame) };
    fake.world().windows =
        vec![window(1, 73, 20, frame), window(2, 72, 0, frame), hidden(3, PID), hidden(4, PID), hidden(5, 74)];
    let apps =
        json!([{"pid": PID, "appName": "App 71", "bundleId": "org.example.notes"}, {"pid": 72, "appName": "App 72"}]);
    assert_eq!(json!(fake.mac().apps(&Variables::new()).await.unwrap()), apps);
    assert_eq!(json!(fake.attach().await.app), apps[0]);
}

#[tokio::test]
async fn a_missing_session_or_permission_is_an_error_with_a_remedy() {
    let (fake, none) = (Fake::new(), Variables::new());
    fake.world().denied.push(Permission::Accessibility);
    for (session, code, remedy) in [
        (Session::Active, Code::AxUnavailable, "glassledger permissions"),
        (Session::Missing, Code::NoDesktop, "Log in"),
        (Session::Locked, Code::NoDesktop, "Unlock"),
        (Session::SwitchedOut, Code::NoDesktop, "Switch back"),
    ] {
        fake.world().session = Some(session);
        let error = fake.mac().apps(&none).await.unwrap_err();
        assert!(error.code == code && error.remedy.contains(remedy), "{error}");
        assert_eq!(fake.mac().connect(PID, &none, Arc::default()).await.err(), Some(error));
    }
    let measured = json!({"accessibility": "denied", "screenRecording": "granted", "inputMonitoring": "granted", "developerTools": "unverifiable"});
    assert_eq!(json!(grants::measure(&fake).permissions), measured);
    assert_eq!(fake.mac().stage(&none).await.err().unwrap().code, Code::NoDesktop);
}

#[tokio::test]
async fn a_process_that_is_no_app_is_not_found_and_one_that_hangs_is_unavailable() {
    let fake = Fake::new();
    let code = async |pid| fake.mac().connect(pid, &Variables::new(), Arc::default()).await.err().unwrap().code;
    assert_eq!(code(9).await, Code::AppNotFound);
    fake.world().failure = Some(AxError::CANNOT_COMPLETE);
    assert_eq!(code(PID).await, Code::AppNotFound);
    fake.world().is_stuck = true;
    assert_eq!(code(PID).await, Code::AxUnavailable);
}

#[tokio::test]
async fn electron_is_asked_for_its_tree_and_awaited() {
    let (fake, folder) = (Fake::new(), tempfile::tempdir().unwrap());
    let app = folder.path().join("Chat.app");
    fake.run(PID, bundle(&app));
    fs::create_dir_all(app.join("Contents/Frameworks/Electron Framework.framework")).unwrap();
    fake.edit(APP, |item| item.settable.push("AXManualAccessibility"));
    let (page, electron) = (fake.add(APP, "AXWebArea", &[]), fake.clone());
    std::thread::spawn(move || {
        wait_until("the empty page was read", || electron.edit(page, |item| item.reads) > 1);
        electron.add(page, "AXButton", &[]);
    });
    let app = fake.attach().await;
    assert!(fake.has(APP, "AXManualAccessibility", Value::Flag(true)));
    assert_eq!(app.element(app.at(&[0]).await).await.children.len(), 1);
}

#[test]
fn an_apps_folder_stands_for_its_executable() {
    let folder = tempfile::tempdir().unwrap();
    let (app, prepare) =
        (folder.path().join("A b.app"), |path: &Path| Fake::new().mac().prepare(path.into(), &mut Variables::new()));
    let program = bundle(&app);
    assert_eq!([prepare(&app).unwrap(), prepare(&program).unwrap()], [program.as_path(); 2]);
    fs::remove_file(program).unwrap();
    assert_eq!([prepare(&app).unwrap_err().code, prepare(folder.path()).unwrap_err().code], [Code::Launch; 2]);
}
