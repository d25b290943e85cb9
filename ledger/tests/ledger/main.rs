//! The ledger through its public interface.

mod append;
mod batches;
mod erasure;
mod faults;
mod forge;
mod full_disk;
mod kill;
mod mutations;
mod outside;
mod partial;
mod receipts;
mod recovery;
mod rotation;
mod sample;
mod tail;
mod vectors;
mod verify;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use glassledger_ledger::{
    Checks, Details, Digest, Draft, Erasure, Error, Ledger, Report, Snapshot, verify_bundle, verify_receipt,
    verify_store,
};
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

/// The files that lie directly in a folder.
fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file());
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

/// Opens a folder that must be refused, and checks that neither the writer nor a reader changed it.
#[track_caller]
fn refusal(folder: &Path) -> Error {
    let before = files(folder);
    let error = Ledger::open(folder).unwrap_err();
    if !matches!(error, Error::MissingKey) {
        assert!(Snapshot::open(folder).is_err());
        assert!(!verify_store(folder, &Checks::new()).is_ok_and(|report| report.ok()));
    }
    assert!(before == files(folder), "the files changed");
    error
}

#[track_caller]
fn verified_size(folder: &Path) -> u64 {
    let report = verify_store(folder, &Checks::new()).unwrap();
    assert_eq!(report.failure, None);
    report.size
}

/// Whether a receipt parses and verifies.
fn proves(receipt: &str, checks: &Checks) -> bool {
    receipt.parse().is_ok_and(|receipt| verify_receipt(&receipt, checks).ok())
}

fn details() -> Details {
    Details::from_iter([("actor".into(), "ada".into()), ("reason".into(), "a test".into())])
}

fn erasure() -> Erasure {
    Erasure::new(details())
}

fn body(snapshot: &Snapshot, seq: u64) -> serde_json::Value {
    serde_json::from_str(snapshot.event(seq).unwrap().unwrap().body().unwrap()).unwrap()
}

/// Whether any file of a folder holds these bytes.
fn holds(folder: &Path, needle: &[u8]) -> bool {
    files(folder).values().any(|bytes| memchr::memmem::find(bytes, needle).is_some())
}

/// Changes the first byte of each occurrence of `needle` in a folder's store.
fn spoil(folder: &Path, needle: &[u8]) {
    let store = folder.join("ledger.redb");
    let mut bytes = fs::read(&store).unwrap();
    let places: Vec<_> = memchr::memmem::find_iter(&bytes, needle).collect();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at] ^= 0x20);
    fs::write(store, bytes).unwrap();
}

/// A file of the repository, which is read when the test runs.
fn repository(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}
