//! The ledger through its public interface.

mod append;
mod faults;
mod forge;
mod verify;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use glassledger_ledger::{Checks, Digest, Draft, Ledger, Report, Snapshot, verify_bundle};
use serde_json::json;
use tempfile::TempDir;

fn note(number: u64) -> Draft {
    Draft::new(json!({ "kind": "note", "text": format!("entry number {number}") }).to_string())
}

fn with_blob(bytes: &[u8]) -> Draft {
    Draft::new(json!({ "kind": "file", "blobs": [Digest::of(bytes).to_string()] }).to_string()).with_blob(bytes)
}

/// An open ledger with its genesis and `notes` more events.
fn filled(notes: u64) -> (TempDir, Ledger) {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::open(folder.path()).unwrap();
    ledger.append((1..=notes).map(note).collect()).wait().unwrap();
    (folder, ledger)
}

fn export(snapshot: &Snapshot) -> String {
    let mut bundle = Vec::new();
    snapshot.export(&mut bundle).unwrap();
    String::from_utf8(bundle).unwrap()
}

fn check(bundle: &str, checks: &Checks) -> Report {
    verify_bundle(bundle.as_bytes(), checks).unwrap()
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

/// Copies a folder. While its writer is open, the copy is what `kill -9` would leave.
fn copy(folder: &Path) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for (name, bytes) in files(folder) {
        fs::write(copy.path().join(name), bytes).unwrap();
    }
    copy
}

/// Reproducible bytes that do not compress.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    blake3::Hasher::new().update(&seed.to_be_bytes()).finalize_xof().fill(&mut bytes);
    bytes
}
