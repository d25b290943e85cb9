//! A project as a `project_set` leaves it.

use std::path::{Component, Path};

use glassledger_chromium::parse_url;
use glassledger_schemas::command::ProjectSet;
use glassledger_schemas::limits::{NAME_UNITS, PATH_UNITS, TITLE_UNITS};
use glassledger_schemas::reply::Project;
use glassledger_schemas::{Error, id};
use glassledger_surface::secrets::Secrets;

use crate::arguments::{self, bad};
use crate::home::Home;

pub(super) fn apply(home: &Home, old: Option<&Project>, asked: &ProjectSet) -> Result<Project, Error> {
    let new = || Project { project_id: id::new("prj_"), created_at: id::now(), ..Project::default() };
    let mut project = old.cloned().unwrap_or_else(new);
    for name in asked.clear.iter().flatten() {
        match name.as_str() {
            "url" => project.url = None,
            "bundleId" => project.bundle_id = None,
            "pid" => project.pid = None,
            "root" => project.root = None,
            "recipeConfigPath" => project.recipe_config_path = None,
            "calibrationAssetsPath" => project.calibration_assets_path = None,
            "evidenceStoragePath" => project.evidence_storage_path = None,
            "expectRequests" => project.expect_requests.clear(),
            "safeRequests" => project.safe_requests.clear(),
            // The door's own argument.
            "session" => {}
            _ => return Err(bad(format!("`{name:.40}` is no field that can be cleared"))),
        }
    }
    project.display_name = arguments::title("displayName", &asked.display_name, 1..=TITLE_UNITS)?;
    project.url = asked.url.as_deref().map(|url| address(home, url)).transpose()?.or(project.url);
    let bundle_id = asked.bundle_id.as_deref().map(|given| arguments::title("bundleId", given, 1..=NAME_UNITS));
    project.bundle_id = bundle_id.transpose()?.or(project.bundle_id);
    project.pid = asked.pid.map(|pid| arguments::within("pid", pid, 1..=i32::MAX as u32)).transpose()?.or(project.pid);
    if [project.url.is_some(), project.bundle_id.is_some(), project.pid.is_some()].iter().filter(|is| **is).count() != 1
    {
        return Err(bad("a project needs exactly one of `url`, `bundleId` and `pid`")
            .with_remedy("Give one. To change the kind of app, also name the old field in `clear`."));
    }
    project.root = asked.root.as_deref().map(|root| folder(home, root)).transpose()?.or(project.root);
    for (name, given, field) in [
        ("recipeConfigPath", &asked.recipe_config_path, &mut project.recipe_config_path),
        ("calibrationAssetsPath", &asked.calibration_assets_path, &mut project.calibration_assets_path),
        ("evidenceStoragePath", &asked.evidence_storage_path, &mut project.evidence_storage_path),
    ] {
        *field = given.as_deref().map(|given| path(home, name, given)).transpose()?.or(field.take());
    }
    for (name, given, field) in [
        ("expectRequests", &asked.expect_requests, &mut project.expect_requests),
        ("safeRequests", &asked.safe_requests, &mut project.safe_requests),
    ] {
        if let Some(patterns) = given {
            arguments::patterns(name, patterns)?;
            field.clone_from(patterns);
        }
    }
    Ok(project)
}

fn address(home: &Home, given: &str) -> Result<String, Error> {
    let url = String::from(parse_url(given, None, home.path())?);
    if Secrets::default().mask_urls(&url) != url {
        return Err(bad("`url` holds a password or a token, and a project can never be erased from the ledger")
            .with_remedy("Give the address without it, and sign in with a saved login."));
    }
    Ok(url)
}

fn path(home: &Home, name: &str, given: &str) -> Result<String, Error> {
    arguments::title(name, given, 1..=PATH_UNITS)?;
    if !Path::new(given).is_absolute() || Path::new(given).components().any(|part| part == Component::ParentDir) {
        return Err(bad(format!("`{name}` must be an absolute path without `..`")));
    }
    if home.holds(Path::new(given)) {
        return Err(bad(format!("`{name}` lies in the state folder, which holds the signing key")));
    }
    Ok(given.to_owned())
}

/// With links resolved, as a caller's folder is.
fn folder(home: &Home, given: &str) -> Result<String, Error> {
    let real = Path::new(&path(home, "root", given)?)
        .canonicalize()
        .ok()
        .filter(|real| real.is_dir() && real.parent().is_some());
    real.and_then(|real| real.into_os_string().into_string().ok())
        .ok_or_else(|| bad(format!("`root` must be the project's own folder, and {given} is none")))
}
