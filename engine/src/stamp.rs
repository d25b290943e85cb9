//! Telling whether a file has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// What changes whenever a file does.
pub(crate) type Stamp = [i64; 6];

pub(crate) fn stamp(facts: &Metadata) -> Stamp {
    [facts.ino() as i64, facts.len() as i64, facts.mtime(), facts.mtime_nsec(), facts.ctime(), facts.ctime_nsec()]
}

/// `None` if there is no such file.
pub(crate) fn stamp_of(path: &Path) -> Option<Stamp> {
    path.metadata().ok().as_ref().map(stamp)
}
