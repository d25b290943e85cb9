//! The decision log that a caller names in `GLASSPANE_DECISION_LOG`.
//!
//! It lies outside the state folder and is no projection: lines are only ever added, and only to a file that is empty
//! or that ends with a line of this ledger.

use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::Path;

use glassledger_ledger::Snapshot;
use serde::Deserialize;

use super::decisions::Written;
use super::witness::{TAIL_BYTES, Witness};
use crate::home::Home;

/// Adds the line of the decision at `seq`. An error says why the file was left as it was.
pub(in crate::record) fn append(home: &Home, path: &Path, log: &Snapshot, seq: u64) -> io::Result<()> {
    let refuse = |reason| Err(io::Error::other(reason));
    let is_projected =
        path.is_file() && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"decisions"));
    match path.metadata() {
        _ if !path.is_absolute() => return refuse("its path is not absolute"),
        _ if path.iter().any(|part| part == ".glasspane") => {
            return refuse("iterate-harness reads nothing in .glasspane");
        }
        _ if home.holds(path) => return if is_projected { Ok(()) } else { refuse("it lies in the state folder") },
        Ok(facts) if !facts.is_file() => return refuse("it is not a file"),
        _ => {}
    }
    path.parent().iter().try_for_each(|folder| DirBuilder::new().recursive(true).mode(0o700).create(folder))?;
    let mut file = OpenOptions::new().read(true).append(true).create(true).mode(0o600).open(path)?;
    file.lock()?;
    let length = file.metadata()?.len();
    let mut tail = vec![0; length.min(TAIL_BYTES) as usize];
    file.read_exact_at(&mut tail, length.saturating_sub(TAIL_BYTES))?;
    let Some(mut written) = resume(&tail, log) else { return refuse("its last line is not one of this ledger's") };
    let line = log.event(seq).map_err(io::Error::other)?.and_then(|event| written.advance(&event)).unwrap_or_default();
    // Half a line would void the whole log.
    file.write_all(&line).inspect_err(|_| drop(file.set_len(length)))
}

fn resume(tail: &[u8], log: &Snapshot) -> Option<Written> {
    #[derive(Deserialize)]
    struct Line {
        sequence: u64,
        payload: Witness,
    }
    if tail.is_empty() {
        return Some(Written::default());
    }
    let last = tail.strip_suffix(b"\n")?.rsplit(|byte| *byte == b'\n').next()?.trim_ascii_end();
    let Line { sequence, payload } = serde_json::from_slice(last).ok()?;
    payload.objection(log).ok()?.is_none().then(|| Written::after(last, sequence))
}
