//! The part of a checkpoint that stays outside the ledger: cookies, storage and the exact steps.
//!
//! It is an artifact, so retention and erasure cover it. A step that entered a secret is kept in memory alone.

use std::collections::VecDeque;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use glassledger_schemas::event::Checkpoint;
use glassledger_schemas::{Code, Error};
use glassledger_surface::secrets::Secrets;
use serde::{Deserialize, Serialize};

use crate::home::Home;
use crate::journey::{Journey, Leg};
use crate::record::blob_address;
use crate::session::Session;

const FORMAT: &str = "glassledger.checkpoint/1";
/// Checkpoints whose secrets are kept.
const REMEMBERED: usize = 64;

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    format: String,
    pub(super) journey: Journey,
    /// The registered project that the page belonged to.
    pub(super) owner: Option<String>,
    #[serde(skip)]
    pub(super) secrets: Arc<Secrets>,
}

/// By snapshot id: the steps with their secrets, and what the session masked.
#[derive(Clone, Default)]
pub(crate) struct Withheld(Arc<Mutex<VecDeque<Kept>>>);
type Kept = (String, Vec<Leg>, Arc<Secrets>);

fn path(home: &Home, snapshot_id: &str) -> PathBuf {
    home.artifacts().join(format!("{snapshot_id}.json"))
}

/// Returns the file's hash.
pub(super) fn write(home: &Home, withheld: &Withheld, snapshot_id: &str, session: &Session) -> Result<String, Error> {
    let mut journey = session.journey.clone();
    for leg in &mut journey.legs {
        let words = serde_json::to_value(&leg.deed).unwrap_or_default();
        leg.deed.take_if(|_| leg.secret || reveals(&words, &session.secrets));
        leg.title = session.secrets.mask(&leg.title);
    }
    let state = State { format: FORMAT.into(), journey, owner: session.owner.clone(), secrets: Arc::default() };
    let json = serde_json::to_vec(&state).unwrap_or_default();
    let write = || {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(home.artifacts())?;
        let mut file = tempfile::NamedTempFile::new_in(home.artifacts())?;
        file.write_all(&json)?;
        file.as_file().sync_all()?;
        file.persist(path(home, snapshot_id)).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error: std::io::Error| {
        Error::new(Code::Ledger, format!("the checkpoint could not be saved: {error}"))
    })?;
    if session.secrets.generation() > 0 || state.journey.legs.iter().any(|leg| leg.deed.is_none()) {
        let secrets = Arc::new(Secrets::default());
        secrets.absorb(&session.secrets);
        let mut kept = withheld.0.lock().unwrap_or_else(PoisonError::into_inner);
        kept.push_front((snapshot_id.to_owned(), session.journey.legs.clone(), secrets));
        kept.truncate(REMEMBERED);
    }
    Ok(blob_address(&json))
}

fn reveals(value: &serde_json::Value, secrets: &Secrets) -> bool {
    match value {
        serde_json::Value::String(text) => secrets.mask(text) != *text,
        serde_json::Value::Array(items) => items.iter().any(|item| reveals(item, secrets)),
        serde_json::Value::Object(fields) => fields.values().any(|field| reveals(field, secrets)),
        _ => false,
    }
}

pub(super) fn read(home: &Home, withheld: &Withheld, checkpoint: &Checkpoint) -> Result<State, Error> {
    let id = &checkpoint.snapshot_id;
    let lacking =
        |reason: &str| Error::new(Code::RestoreUnsupported, format!("the cookies, storage and steps of {id} {reason}"));
    let digest = checkpoint.state.as_ref().ok_or_else(|| lacking("were never saved"))?;
    let json = std::fs::read(path(home, id)).map_err(|_| lacking("are no longer in the state folder"))?;
    let state = serde_json::from_slice::<State>(&json)
        .ok()
        .filter(|state| state.format == FORMAT && blob_address(&json) == *digest);
    let mut state = state.ok_or_else(|| lacking("are not the ones that the ledger holds the digest of"))?;
    if let Some((_, legs, secrets)) =
        withheld.0.lock().unwrap_or_else(PoisonError::into_inner).iter().find(|it| it.0 == *id)
    {
        state.journey.legs.clone_from(legs);
        state.secrets.absorb(secrets);
    }
    Ok(state)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journey::Deed;

    #[test]
    fn the_frozen_sample_of_the_format_opens() {
        let State { format, journey, owner, .. } = serde_json::from_str(include_str!("sample-1.json")).unwrap();
        assert_eq!((format.as_str(), owner.is_some(), journey.departure.is_some()), (FORMAT, true, true));
        let deeds: Vec<_> = journey.legs.iter().map(|leg| leg.deed.as_ref()).collect();
        use Deed::{Act, Dialog, Goto, Resize};
        assert!(matches!(deeds[..], [Some(Resize(_)), Some(Act(_)), Some(Dialog(_)), Some(Goto(_)), None]));
        assert_eq!(journey.legs[1].writes[0].method, "POST");
    }
}
