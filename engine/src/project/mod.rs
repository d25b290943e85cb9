//! The registry of projects. It is read from the ledger once, and each change is an event that holds at once.

mod edit;
pub(crate) mod place;

use std::sync::{Arc, Mutex, PoisonError};

use glassledger_schemas::command::ProjectSet;
use glassledger_schemas::event::{Actor, What};
use glassledger_schemas::limits::PROJECTS;
use glassledger_schemas::reply::{OneProject, Project, Projects};
use glassledger_schemas::{Code, Error, Event, LedgerRef, Reply, id};

use crate::arguments::bad;
use crate::home::Home;
use crate::record::{Entry, Journal};

pub(crate) struct Registry {
    home: Home,
    journal: Arc<Journal>,
    projects: Mutex<Arc<[Project]>>,
    /// Held from reading the list until the change is recorded.
    changing: tokio::sync::Mutex<()>,
}

pub(crate) fn find<'a>(projects: &'a [Project], project_id: &str) -> Result<&'a Project, Error> {
    if !id::is("prj_", project_id) {
        return Err(bad("`projectId` is not prj_ followed by 26 capitals and digits"));
    }
    projects.iter().find(|project| project.project_id == project_id).ok_or_else(|| {
        Error::new(Code::NotFound, format!("there is no project {project_id}"))
            .with_remedy("List the projects: gp_project_list, or `glassledger project list --all`.")
    })
}

impl Registry {
    /// Blocks.
    pub(crate) fn open(home: &Home, journal: Arc<Journal>) -> Result<Self, Error> {
        let projects = Mutex::new(journal.archive().projects()?.into());
        Ok(Self { home: home.clone(), journal, projects, changing: tokio::sync::Mutex::default() })
    }

    pub(crate) fn all(&self) -> Arc<[Project]> {
        self.projects.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// iterate-harness refuses a list with two recipes, so a caller inside a root gets that project alone.
    pub(crate) fn list(&self, folder: Option<&str>) -> Reply {
        let all = self.all();
        let listed = place::around(&all, folder).map_or(&all[..], std::slice::from_ref);
        let others = Some(all.len() - listed.len()).filter(|others| *others > 0);
        Reply::Projects(Projects { projects: listed.iter().map(|project| self.shown(project)).collect(), others })
    }

    pub(crate) fn get(&self, project_id: &str) -> Result<Reply, Error> {
        let project = self.shown(find(&self.all(), project_id)?);
        Ok(Reply::Project(Box::new(OneProject { project, ..OneProject::default() })))
    }

    pub(crate) async fn set(&self, asked: &ProjectSet, actor: Actor) -> Result<Reply, Error> {
        let _alone = self.changing.lock().await;
        let mut all = self.all().to_vec();
        let old = asked.project_id.as_deref().map(|id| find(&all, id)).transpose()?;
        if old.is_none() && all.len() >= PROJECTS {
            return Err(Error::new(Code::ProjectLimit, format!("{PROJECTS} projects are registered already")));
        }
        let project = edit::apply(&self.home, old, asked)?;
        let is_rival = |other: &&Project| other.root.is_some() && other.root == project.root && Some(*other) != old;
        if let Some(Project { project_id, .. }) = all.iter().find(is_rival) {
            return Err(bad(format!("the project {project_id} has this root already, and a root has one gate"))
                .with_remedy("To change that project, pass its projectId. For a second app, give a subfolder."));
        }
        match all.iter_mut().find(|known| known.project_id == project.project_id) {
            Some(known) => known.clone_from(&project),
            None => all.push(project.clone()),
        }
        let ledger = Some(self.commit(all, &project, What::ProjectSet { entry: project.clone().into() }, actor).await?);
        let project = Project { requires_daemon_restart: Some(false), ..self.shown(&project) };
        Ok(Reply::Project(Box::new(OneProject { project, removed: false, ledger })))
    }

    /// Its decision log stays, since something may be linked to it.
    pub(crate) async fn remove(&self, project_id: &str, actor: Actor) -> Result<Reply, Error> {
        let _alone = self.changing.lock().await;
        let all = self.all();
        let project = find(&all, project_id)?;
        let rest = all.iter().filter(|other| *other != project).cloned().collect();
        let ledger = Some(self.commit(rest, project, What::ProjectRemoved {}, actor).await?);
        Ok(Reply::Project(Box::new(OneProject { project: self.shown(project), removed: true, ledger })))
    }

    async fn commit(&self, all: Vec<Project>, changed: &Project, what: What, actor: Actor) -> Result<LedgerRef, Error> {
        let event = Event { project_id: Some(changed.project_id.clone()), ..Event::new(what, "", actor) };
        let ledger = self.journal.record(vec![Entry { event, blobs: Vec::new() }]).await?;
        *self.projects.lock().unwrap_or_else(PoisonError::into_inner) = all.into();
        Ok(ledger)
    }

    fn shown(&self, project: &Project) -> Project {
        let decision_log = Some(self.home.decision_log(&project.project_id).display().to_string());
        Project { decision_log, ..project.clone() }
    }
}
