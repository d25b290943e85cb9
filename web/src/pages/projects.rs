//! The registered apps, each with its newest verdict.

use askama::Template;
use axum::extract::State;
use axum::response::Response;
use glassledger_engine::archive::Listed;
use glassledger_schemas::Error;
use glassledger_schemas::reply::Project;

use super::{Frame, when};
use crate::app::App;

#[derive(Template)]
#[template(path = "projects.html")]
struct Projects {
    frame: Frame,
    size: u64,
    projects: Vec<(Project, Option<Listed>)>,
}

pub(super) async fn page(frame: Frame, State(app): State<App>) -> Response {
    let (own, home) = (frame.clone(), app.engine.as_ref().map(|engine| engine.home().clone()));
    let page = app.read(move |archive| {
        let row = |project: Project| {
            let decision_log = home.as_ref().map(|home| home.decision_log(&project.project_id).display().to_string());
            let verdict = archive.last_verdict(&project.project_id)?;
            Ok((Project { decision_log, ..project }, verdict))
        };
        let projects = archive.projects()?.into_iter().map(row).collect::<Result<_, Error>>()?;
        Ok(Projects { frame: own, size: archive.head()?.size, projects })
    });
    frame.show(page.await)
}
