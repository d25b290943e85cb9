//! The plain files of the state folder.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::home::Home;

/// A file that a session left in the artifacts' folder.
pub(super) struct Artifact {
    pub(super) path: PathBuf,
    pub(super) bytes: u64,
    pub(super) modified_ms: i64,
}

impl Artifact {
    pub(super) fn all(home: &Home) -> io::Result<Vec<Self>> {
        let artifact = |(path, facts): (PathBuf, Metadata)| {
            let modified = facts.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
            Ok(Self { path, bytes: facts.len(), modified_ms: modified.as_millis() as i64 })
        };
        below(&home.artifacts())?.into_iter().map(artifact).collect()
    }

    /// The BLAKE3 of its bytes. An erasure records that and not the name, which could be the very secret.
    pub(super) fn digest(&self) -> io::Result<String> {
        Ok(blake3::Hasher::new().update_reader(File::open(&self.path)?)?.finalize().to_string())
    }

    pub(super) fn delete(&self) -> io::Result<()> {
        fs::remove_file(&self.path)
    }
}

/// Every regular file under `folder`, by path. Links are not followed, so nothing outside it is ever deleted.
pub(super) fn below(folder: &Path) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let (mut files, mut waiting) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(path) = waiting.pop() {
        match path.symlink_metadata() {
            Ok(facts) if facts.is_dir() => {
                path.read_dir()?.try_for_each(|entry| entry.map(|entry| waiting.push(entry.path())))?;
            }
            Ok(facts) if facts.is_file() => files.push((path, facts)),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(files)
}
