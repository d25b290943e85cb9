//! Starting afresh after a ledger was refused, without losing or hiding what is left of it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::error::{Error, Result, guarded};
use crate::event::RECOVER;
use crate::note::VerifierKey;
use crate::own::{self, Details};
use crate::store::{self, Folder, Reading, Tip, system_clock};
use crate::verify::{Checks, verify_store};

/// What a recovery did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Recovered {
    /// What was wrong with the old ledger.
    pub fault: String,
    /// The folder that now holds its files.
    pub kept: PathBuf,
    /// The new ledger's key.
    pub key: VerifierKey,
}

/// Moves a ledger that cannot be used into a subfolder, with the files named in `companions`, and starts a new one
/// whose `log.recover` event cites them.
///
/// A ledger that verifies and has its key is refused with [`Error::Invalid`]. So is one that is only too new, with
/// [`Error::NewerLayout`]. A crash half way leaves a ledger that is still refused, and can be recovered again.
pub fn recover(folder: impl AsRef<Path>, companions: &[&str], details: &Details) -> Result<Recovered> {
    let (path, folder) = (folder.as_ref(), Folder::new(folder.as_ref())?);
    if let Err(Error::Absent) = folder.require_store() {
        return Err(Error::Absent);
    }
    let _lock = folder.elect()?;
    let report = verify_store(path, &Checks::new())?;
    let fault = match report.failure {
        Some(failure) => failure.reason,
        None => {
            match guarded(|| folder.read_key(&store::open_reader(&folder, Reading::Trusting)?.0.current_key()?.1)) {
                Ok(_) => {
                    return Err(Error::Invalid(
                        "the ledger is whole and has its key, so there is nothing to recover".into(),
                    ));
                }
                Err(error @ Error::MissingKey) => error.to_string(),
                Err(error) => return Err(error),
            }
        }
    };

    let _gate = folder.gate()?;
    let (kept, names) = folder.keep(companions, system_clock()())?;
    let staged = stage(&folder, (&kept, names), &fault, report.key, details);
    // The kept files are second names of the live ones, and would hold on to whatever is erased from those later.
    let tip = staged.inspect_err(|_| drop(fs::remove_dir_all(&kept)))?;
    folder.supersede(companions, &tip.head())?;
    Ok(Recovered { fault, kept, key: tip.key().clone() })
}

/// Builds the new ledger, which cites the files of these `names` in `kept`.
fn stage(
    folder: &Folder,
    (kept, names): (&Path, Vec<String>),
    fault: &str,
    old_key: Option<VerifierKey>,
    details: &Details,
) -> Result<Tip> {
    let mut files = Map::new();
    for name in names {
        let digest = blake3::Hasher::new().update_reader(File::open(kept.join(&name))?)?.finalize();
        files.insert(name, digest.to_string().into());
    }
    let mut members = json!({
        "fault": fault,
        "kept": kept.file_name().unwrap_or_default().to_string_lossy(),
        "files": files,
        "oldKey": old_key.map(|key| key.to_string()),
        "oldHead": folder.read_head().ok().flatten().map(|head| head.to_string()),
    });
    if let Value::Object(members) = &mut members {
        members.retain(|_, value| !value.is_null());
    }
    guarded(|| store::stage_new(folder, Some(own::body(RECOVER, members, details)?), system_clock()))
}
