//! The rest of the time that a short timer may take, when the verdict did not wait for all of it.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use glassledger_schemas::measure::PageError;
use glassledger_surface::diff::diff;
use glassledger_surface::driver::Fault;
use tokio::task::JoinHandle;

use crate::app::App;
use crate::outline::Outline;
use crate::report::errors_of;
use crate::settle::PROMPT;

/// Dropping it ends the watch.
pub(crate) struct Aftermath(JoinHandle<()>);

impl Aftermath {
    pub(crate) async fn end(mut self) {
        let _ = (&mut self.0).await;
    }
}

impl Drop for Aftermath {
    fn drop(&mut self) {
        self.0.abort();
    }
}

impl App {
    /// Reports as late an error, a crash, a hang or an undoing that follows the action that is ending.
    pub(crate) fn watch_aftermath(&self) -> Option<Aftermath> {
        let action = self.action.as_ref().filter(|it| it.fault.is_none() && it.ping.is_some())?;
        let end = Some(action.due + PROMPT).filter(|end| *end > Instant::now())?;
        let effects: HashSet<_> = self.effects(&self.tree()).iter().map(|(id, _)| self.reference(*id)).collect();
        let (operation, before, known) = (action.input.operation_id.clone(), action.tree.clone(), self.errors());
        let (access, secrets, report) = (self.access.clone(), self.origin.secrets.clone(), self.on_late_error.clone()?);
        let (run, rest, sent) = (self.origin.run.clone().map(|(run, _)| run), self.left.at, action.sent);
        let (mut mirror, prefix) = (self.mirror.clone(), self.prefix.clone());
        Some(Aftermath(tokio::spawn(async move {
            tokio::time::sleep_until(end.into()).await;
            let trouble = match mirror.walk(&*access).await {
                Ok(()) => {
                    let now = Outline { mirror: &mirror, secrets: &secrets, prefix: &prefix }.tree("");
                    let lasts = diff(&before, &now).iter().any(|it| effects.contains(&it.node.reference));
                    (!effects.is_empty() && !lasts).then(|| "its change was taken back".to_owned())
                }
                Err(Fault::Hung) => Some("the app stopped answering".into()),
                Err(Fault::Died) => {
                    let how = async { run.as_ref()?.ending(Duration::from_secs(1)).await }.await;
                    Some(format!("the app {}", how.as_deref().unwrap_or("ended")))
                }
                Err(_) => None,
            };
            let raised = run.iter().flat_map(|run| errors_of(run, &secrets, rest, sent));
            let late = raised.filter(|error| !known.contains(error));
            for error in late.chain(trouble.map(|message| PageError { message, at: None })).collect::<Vec<_>>() {
                let _ = report(operation.clone(), error).await;
            }
        })))
    }

    pub(crate) async fn await_aftermath(&mut self) {
        if let Some(aftermath) = self.aftermath.take() {
            aftermath.end().await;
        }
    }
}
