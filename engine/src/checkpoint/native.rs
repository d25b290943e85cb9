//! A native app's ways back to a checkpoint: starting it again, and having its probe rewrite its state.

use glassledger_schemas::event::Checkpoint;
use glassledger_schemas::reply::Rollback;
use glassledger_schemas::{Code, Error};

use super::store::{self, State, Withheld};
use crate::operation::Context;
use crate::session::{Session, Turn};

/// Refuses unless the session has the program that the checkpoint was taken of. A file never names what is run.
pub(super) fn check_program(turn: &Turn, state: &State) -> Result<(), Error> {
    let own = turn.session.as_ref().and_then(|session| session.launched.as_ref()).map(|it| it.fingerprint());
    if own.is_some() && own.as_ref() == state.journey.departure.as_ref().map(|departure| &departure.state) {
        return Ok(());
    }
    Err(Error::new(Code::RestoreUnsupported, "this session does not have the program that the checkpoint was taken of")
        .with_remedy(
            "Launch the same command from the same folder with `glassledger launch`, and restore in that session.",
        ))
}

pub(super) async fn roll_back(
    context: &Context,
    session: &mut Session,
    withheld: &Withheld,
    checkpoint: &Checkpoint,
) -> Result<Rollback, Error> {
    let saved = checkpoint.probe.as_ref().ok_or_else(unprobed)?;
    let post_state_digest = session.driver.restore_probed(&checkpoint.snapshot_id, saved).await?;
    // A later checkpoint is reached by the steps to this one, and not by those that were just undone.
    match store::read(&context.home, withheld, checkpoint) {
        Ok(state) => session.journey.legs = state.journey.legs,
        Err(_) => session.journey.departure = None,
    }
    session.last_action = None;
    Ok(Rollback {
        rollback_executed: true,
        execution_surface: "gp-probe".into(),
        domains: saved.domains.clone(),
        post_state_digest,
        probe_version: Some(saved.probe_version.clone()),
    })
}

pub(super) fn unprobed() -> Error {
    Error::new(Code::RestoreUnsupported, "the app's probe saved no state with this checkpoint")
        .with_remedy("Give the app a probe that keeps checkpoints, or use the mode ffwd, which relaunches and replays.")
}
