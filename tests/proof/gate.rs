//! What the gate allows, and each reason for which it refuses.

use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};

use super::{App, DEAD, PAGE, WORKING, WRONG, press, recipe, total_is};
use crate::support::process::Signal;
use crate::support::wait_until;

const NAMED: [&str; 2] = ["--recipe", "recipe.json"];

#[test]
fn it_follows_the_source_and_the_newest_result() {
    let app = App::new();
    assert_eq!(app.gate(&NAMED), "UNPROVEN");
    app.run("recipe.json");
    assert_eq!(app.gate(&NAMED), "allowed");
    app.write("app.js", WRONG);
    assert_eq!(app.gate(&NAMED), "STALE");
    app.run("recipe.json");
    assert_eq!(app.gate(&NAMED), "FAILED");
    // The pass on this source is no longer the newest result.
    app.write("app.js", WORKING);
    assert_eq!(app.gate(&NAMED), "STALE");
    assert_eq!(app.gate(&[&NAMED[..], &["--run"]].concat()), "allowed");

    app.site.serve("/app.js", 200, &[], DEAD);
    app.run("recipe.json");
    assert_eq!(app.gate(&NAMED), "FAILED");
    app.write("app.js", WORKING);
    app.run("recipe.json");
    let blocked = app.json(&["run", "recipe.json", "--url", &app.site.serve("/gone", 204, &[], "")]);
    assert_eq!((blocked.0, &blocked.1["outcome"]), (2, &"blocked".into()), "{}", blocked.1);
    assert_eq!(app.gate(&NAMED), "FAILED");
}

#[test]
fn a_check_is_one_recipe_by_its_digest() {
    let app = App::new();
    app.write("build/easy.json", &recipe("counts", [total_is("0")]).to_string());
    app.write("build/click.json", &recipe("clicks", [press("Add one")]).to_string());
    app.run("build/easy.json");
    assert_eq!(app.gate(&NAMED), "UNPROVEN");
    app.register();
    assert_eq!((app.gate(&[]), app.gate(&["--recipe", "build/easy.json"])), ("UNPROVEN".into(), "allowed".into()));
    assert_eq!(app.run("build/click.json")["outcome"], "pass");
    assert_eq!(app.gate(&["--recipe", "build/click.json"]), "UNPROVEN");
    assert_eq!(app.gate(&["--run"]), "allowed");
}

#[test]
fn the_source_is_what_git_tracks_or_would_add_and_the_index_is_untouched() {
    let mut app = App::new();
    let (root, index) = (app.folder.clone(), fs::read(app.folder.join(".git/index")).unwrap());
    app.json(&["run", "recipe.json", "--url", &app.url, "--junit", "run.xml", "--report", "run.html"]);
    app.write("build/bundle.js", "ignored");
    app.write(".iterate/decision-log.jsonl", "");
    app.write("app.js", WORKING);
    assert_eq!(app.gate(&NAMED), "allowed");

    let mode = |mode| fs::set_permissions(root.join("app.js"), fs::Permissions::from_mode(mode)).unwrap();
    let rename = |from, to| fs::rename(root.join(from), root.join(to)).unwrap();
    let remove = |name| fs::remove_file(root.join(name)).unwrap();
    let edits: [[&dyn Fn(); 2]; 5] = [
        [&|| app.write("src/new \"é\"\n.js", ""), &|| remove("src/new \"é\"\n.js")],
        [&|| remove("index.html"), &|| app.write("index.html", PAGE)],
        [&|| rename("app.js", "bpp.js"), &|| rename("bpp.js", "app.js")],
        [&|| mode(0o755), &|| mode(0o644)],
        [&|| symlink("nowhere", root.join("link")).unwrap(), &|| remove("link")],
    ];
    for (number, [edit, undo]) in edits.iter().enumerate() {
        edit();
        assert_eq!(app.gate(&NAMED), "STALE", "edit {number}");
        undo();
        assert_eq!(app.gate(&NAMED), "allowed", "edit {number}");
    }
    assert_eq!(fs::read(root.join(".git/index")).unwrap(), index);

    app.git("commit -qm Nothing --allow-empty");
    app.folder = root.join("src");
    assert_eq!(app.gate(&["--recipe", "../recipe.json"]), "allowed");
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen() {
    let app = App::new();
    let script = app.folder.join("app.js");
    let written = script.metadata().unwrap().modified().unwrap();
    wait_until("its hash may be remembered", || written.elapsed().unwrap().as_secs() > 4);
    app.run("recipe.json");
    app.write("app.js", WRONG);
    fs::File::options().write(true).open(&script).unwrap().set_modified(written).unwrap();
    assert_eq!(app.gate(&NAMED), "STALE");
}

#[test]
fn without_a_recipe_every_assertion_on_this_source_counts() {
    let app = App::new();
    app.printed(&["attach", &app.url]);
    app.add_one();
    assert_eq!(app.gate(&[]), "UNPROVEN");
    app.check("2");
    app.printed(&["assert", "enabled", "true", "--identifier", "add"]);
    assert_eq!(app.gate(&[]), "FAILED");
    app.check("1");
    assert_eq!(app.gate(&[]), "allowed");

    // A selector that never matched is a typo. One that has matched must not keep its pass.
    app.cli(&["assert", "text", "1", "--identifier", "totl", "--timeout-ms", "0"]);
    assert_eq!(app.gate(&[]), "allowed");
    app.printed(&["goto", &app.site.add("<p>No total here")]);
    assert_eq!(app.check("1")["code"], "GP_E_ASSERT_TARGET_NOT_FOUND");
    assert_eq!(app.gate(&[]), "FAILED");
}

#[test]
fn a_page_that_was_loaded_before_the_edit_proves_nothing_of_it() {
    let app = App::new();
    app.printed(&["attach", &app.url]);
    app.add_one();
    app.check("1");
    let served = || app.json(&["gate"]).1["checks"][0]["served"].as_str().unwrap().to_owned();
    let first = served();

    app.write("notes.md", "The page does not load this.");
    assert_eq!((app.check("1").get("warnings"), app.gate(&[]), served()), (None, "allowed".into(), first.clone()));

    app.write("app.js", "add.onclick = () => total.value = 1;");
    let outdated = app.check("1");
    assert!(outdated["passed"] == true && outdated["warnings"].to_string().contains("Load the page again"));
    assert_eq!(app.gate(&[]), "STALE");
    assert_eq!(super::lines(app.home.join("decisions.jsonl")).last().unwrap().get("operationId"), None);

    app.printed(&["goto", &app.url]);
    app.add_one();
    app.check("1");
    assert!(app.gate(&[]) == "allowed" && served() != first);
}

#[test]
fn what_cannot_be_compared_is_taken_to_have_changed() {
    let app = App::new();
    app.write("worker.js", "postMessage(1)");
    app.write("total.json", "1");
    app.write(
        "cache.js",
        "onactivate = () => clients.claim(); onfetch = it => it.respondWith(caches.open('all').then(all => \
        all.match(it.request).then(hit => hit ?? all.add(it.request).then(() => all.match(it.request)))))",
    );
    for (script, edited, remedy) in [
        ("fetch('total.json').then(it => it.json()).then(it => total.value = it)", "total.json", "Load the page again"),
        ("new Worker('worker.js').onmessage = it => total.value = it.data", "worker.js", "Load the page again"),
        (
            "navigator.serviceWorker.register('cache.js'); navigator.serviceWorker.ready.then(() => total.value = 1)",
            "app.js",
            "Attach again",
        ),
    ] {
        app.write("app.js", script);
        let check = || app.json(&["assert", "text", "1", "--identifier", "total", "--timeout-ms", "30000"]).1;
        for verb in ["attach", "goto"] {
            app.printed(&[verb, &app.url]);
            assert_eq!((check().get("warnings"), app.gate(&[])), (None, "allowed".into()), "{script}");
        }
        app.write(edited, "2");
        if edited == "app.js" {
            app.printed(&["goto", &app.url]);
        }
        let outdated = check();
        assert!(
            outdated["passed"] == true && outdated["warnings"].to_string().contains(remedy),
            "{script}: {outdated}"
        );
        assert_eq!(app.gate(&[]), "STALE");
    }
}

#[test]
fn what_a_link_brings_in_is_source() {
    let app = App::new();
    app.write("../library/shared.js", "");
    app.write("../theme.css", "");
    for (target, name) in
        [("../library", "library"), ("../theme.css", "theme.css"), ("..", "up"), ("../app", "../library/back")]
    {
        symlink(target, app.folder.join(name)).unwrap();
    }
    for edited in ["../library/shared.js", "../theme.css"] {
        assert_eq!(
            app.gate(&["--run", "--recipe", "recipe.json", "--url", &app.url, "--viewport", "390x800"]),
            "allowed"
        );
        app.write(edited, "/* Edited. */");
        assert_eq!(app.gate(&NAMED), "STALE");
    }
}

#[test]
fn absence_alone_proves_nothing() {
    let app = App::new();
    let absent = |role| {
        super::step("assert", serde_json::json!({"selector": {"role": role}, "property": "exists", "expected": false}))
    };
    app.write("calm.json", &recipe("calm", [absent("alert")]).to_string());
    app.write("typo.json", &recipe("typo", [total_is("0"), absent("alrt")]).to_string());
    assert_eq!(app.gate(&["--run", "--recipe", "calm.json", "--url", &app.url]), "UNPROVEN");
    assert!(app.run("typo.json")["remedy"].as_str().unwrap().contains("\"alert\""));
    assert_eq!(
        app.json(&["run", "calm.json", "--url", &format!("{}/absent", app.site.origin())]).1["outcome"],
        "blocked"
    );
}

#[test]
fn an_edit_during_a_run_or_a_run_that_broke_off_leaves_no_proof() {
    let app = App::new();
    let waits = super::step(
        "assert",
        serde_json::json!({"selector": {"title": "Done"}, "property": "exists", "expected": true, "timeoutMs": 40_000}),
    );
    app.write("slow.json", &recipe("waits", [total_is("0"), waits]).to_string());
    app.write("app.js", "setInterval(async () => (await fetch('/go')).ok && (add.textContent = 'Done'), 50)");
    let begin = || {
        app.site.serve("/go", 404, &[], "");
        let (mut client, size) = (app.mcp(), fs::read(app.home.join("decisions.jsonl")).unwrap_or_default().len());
        client.begin("gp_run", serde_json::json!({"recipe": "slow.json", "url": app.url}));
        wait_until("a step has passed", || fs::read(app.home.join("decisions.jsonl")).is_ok_and(|it| it.len() > size));
        client
    };
    let slow = ["--recipe", "slow.json"];

    let mut client = begin();
    app.write("notes.md", "");
    app.site.serve("/go", 200, &[], "");
    let ran = crate::support::Reply::of(&client.receive()).json();
    assert_eq!((&ran["outcome"], &ran["citable"]), (&"pass".into(), &false.into()), "{ran}");
    assert_eq!(app.gate(&slow), "STALE");
    fs::remove_file(app.folder.join("notes.md")).unwrap();
    assert_eq!(app.gate(&slow), "UNPROVEN");

    app.run("slow.json");
    assert_eq!(app.gate(&slow), "allowed");
    let _client = begin();
    app.signal_daemon(Signal::KILL);
    assert_eq!(app.gate(&slow), "UNPROVEN");
}

#[test]
fn a_pass_counts_for_its_own_checkout_alone() {
    let mut app = App::new();
    app.run("recipe.json");
    app.git("worktree add -q ../second");
    app.folder.set_file_name("second");
    assert_eq!(app.gate(&NAMED), "UNPROVEN");
    app.folder = app.dir().to_owned();
    assert_eq!(app.gate(&[]), "UNPROVEN");
}

#[test]
fn a_run_on_another_site_or_an_old_build_says_so() {
    let app = App::new();
    app.register();
    let elsewhere = app.json(&["run", "--url", &format!("{}/index.html", app.site.other_origin())]).1;
    assert!(elsewhere["outcome"] == "pass" && elsewhere["warnings"].to_string().contains("does not count"));
    assert_eq!(app.gate(&[]), "UNPROVEN");

    assert_eq!((app.run("recipe.json").get("warnings"), app.run("recipe.json").get("warnings")), (None, None));
    app.save("app.js", WRONG);
    assert!(app.run("recipe.json")["warnings"].to_string().contains("served the same code"));
}

#[test]
fn a_project_needs_no_repository() {
    let app = App::new();
    fs::remove_dir_all(app.folder.join(".git")).unwrap();
    app.register();
    assert_eq!(app.gate(&["--run"]), "allowed");
    app.write("build/bundle.js", "ignored");
    assert_eq!(app.gate(&[]), "allowed");
    app.write("app.js", WRONG);
    assert_eq!(app.gate(&[]), "STALE");
    assert!(!app.folder.join(".git").exists());
}

#[test]
fn a_ledger_that_does_not_verify_allows_nothing() {
    let app = App::new();
    app.register();
    assert_eq!(app.gate(&["--run"]), "allowed");
    app.stop();
    assert_eq!(app.gate(&[]), "allowed");

    let damage = |name: &str, from: &str, to: &str| {
        let (path, from) = (app.home.join(name), from.as_bytes());
        let (whole, file) = (fs::read(&path).unwrap(), fs::File::options().write(true).open(&path).unwrap());
        let places: Vec<_> = (0..whole.len()).filter(|at| whole[*at..].starts_with(from)).collect();
        assert!(!places.is_empty(), "{name}");
        places.into_iter().for_each(|at| file.write_all_at(to.as_bytes(), at as u64).unwrap());
    };
    // Noticed by a running daemon, even after it has added to the file, and by the next one.
    for next in [&["anchors"][..], &["run"], &["daemon", "stop"]] {
        damage("decisions.jsonl", "action press", "action prezz");
        app.printed(next);
        assert_eq!((app.gate(&[]), app.gate(&[])), ("LEDGER".into(), "LEDGER".into()), "{next:?}");
        app.printed(&["log", "rebuild"]);
        assert_eq!(app.gate(&[]), "allowed");
    }
    app.stop();
    damage("ledger.redb", "act.intent", "act.intend");
    assert_eq!((app.gate(&[]), app.gate(&["--run"])), ("LEDGER".into(), "LEDGER".into()));
}

#[test]
fn proof_outlasts_erasure_rotation_and_a_rebuild() {
    let app = App::new();
    app.register();
    let ran = app.run("recipe.json");
    assert_eq!(app.gate(&[]), "allowed");
    app.printed(&["log", "erase", "--operation", ran["operationId"].as_str().unwrap(), "--yes"]);
    assert_eq!(app.gate(&[]), "allowed");
    app.printed(&["log", "rotate-key"]);
    assert_eq!(app.gate(&[]), "allowed");
    app.write("app.js", WRONG);
    let failed = app.run("recipe.json");
    app.printed(&["log", "erase", "--operation", failed["operationId"].as_str().unwrap(), "--yes"]);
    app.printed(&["log", "rebuild"]);
    assert_eq!(app.gate(&[]), "FAILED");
}
