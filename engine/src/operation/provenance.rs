//! Which source a page is running. An edit counts only once the page has it.

use std::path::PathBuf;
use std::time::SystemTime;

use glassledger_schemas::Error;
use glassledger_schemas::reply::CheckResult;

use super::Context;
use crate::project::place;
use crate::session::Session;
use crate::source::root_id;

#[derive(Default)]
pub(crate) struct Provenance {
    pub(crate) folder: Option<String>,
    /// The hash of the source that the page runs. That is an earlier one if it `is_outdated`.
    pub(crate) source: Option<String>,
    pub(crate) served: Option<String>,
    pub(crate) is_outdated: bool,
    pub(crate) warnings: Vec<String>,
}

impl Provenance {
    /// Warns if the edits since the last result of `check` did not reach the browser, as when a build was forgotten.
    pub(crate) fn compare_with(&mut self, last: Option<&CheckResult>) {
        let is_unbuilt = |last: &CheckResult| last.source != self.source && last.served == self.served;
        if !self.is_outdated && self.source.is_some() && self.served.is_some() && last.is_some_and(is_unbuilt) {
            let warning = "The source has changed since the last run, and the page or app was served the same code. \
                If the edit should reach it, build it and run again.";
            self.warnings.push(warning.into());
        }
    }
}

/// The newest result of `check` for the folder that results count for.
pub(crate) async fn last_result(context: &Context, check: &str) -> Result<Option<CheckResult>, Error> {
    let Some(folder) = context.source_folder() else { return Ok(None) };
    let check = check.to_owned();
    context.journal.look(move |archive| Ok(archive.results(&root_id(&folder), "", Some(&check))?.pop())).await
}

/// The source as it is, to be called just before a load.
pub(crate) async fn before_load(context: &Context) -> Option<(PathBuf, String)> {
    let folder = context.source_folder()?;
    let hash = context.sources.hash(&folder).await.ok()?;
    Some((folder, hash))
}

/// The source as it is, if a process that started then can be running it.
pub(crate) async fn of_process(context: &Context, started: SystemTime) -> Option<(PathBuf, String)> {
    let (folder, hash) = before_load(context).await?;
    context.sources.last_edit(&folder).is_some_and(|edit| edit <= started).then_some((folder, hash))
}

/// The source as it is, whatever any page runs. Another app's page says nothing of the caller's project.
pub(crate) async fn of_folder(context: &Context) -> Provenance {
    if let Some(own) = place::around(&context.projects, context.caller.folder.as_deref())
        && let Some(url) = own.url.as_ref().or(own.bundle_id.as_ref())
        && context.owner.as_ref().is_none_or(|owner| owner.root.is_none())
    {
        let warning = format!("The gate does not count this: it is not {url}, the app of {}.", own.project_id);
        return Provenance { warnings: vec![warning], ..Provenance::default() };
    }
    let Some(folder) = context.source_folder() else { return Provenance::default() };
    let found = Provenance { folder: Some(folder.display().to_string()), ..Provenance::default() };
    match context.sources.hash(&folder).await {
        Ok(hash) => Provenance { source: Some(hash), ..found },
        Err(reason) => Provenance { warnings: vec![format!("The gate cannot count this: {reason}.")], ..found },
    }
}

/// After an edit it asks the server whether a load would bring other code than the page has.
pub(crate) async fn of_page(context: &Context, session: &mut Session) -> Provenance {
    let (found, served) = tokio::join!(of_folder(context), session.driver.served());
    let found = Provenance { served, ..found };
    let Some(now) = context.source_folder().zip(found.source.clone()) else { return found };
    let is_cached = session.driver.has_cached_answers() && session.first_source.as_ref() != Some(&now);
    if !is_cached && (session.source.as_ref() == Some(&now) || session.driver.is_current().await) {
        return Provenance { source: Some(session.source.insert(now).1.clone()), ..found };
    }
    let (earlier, warning) = if is_cached {
        (
            &session.first_source,
            "The source has changed, and the page's service worker may serve the old, so this proves nothing of it. Attach again.",
        )
    } else if session.driver.status().is_native() {
        (
            &session.source,
            "The source has changed since this app was started, or it was started from other source, so this proves nothing. Build it, and start it again from here.",
        )
    } else {
        (
            &session.source,
            "The source has changed since this page was loaded, so this proves nothing of it. Load the page again.",
        )
    };
    let source = earlier.clone().filter(|(folder, _)| *folder == now.0).map(|(_, hash)| hash);
    Provenance { source, is_outdated: true, warnings: vec![warning.into()], ..found }
}
