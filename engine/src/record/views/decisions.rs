//! `decisions.jsonl`, and its like for each project: the verdicts, in the hash-chained form that iterate-harness reads.
//!
//! A line depends only on its decision event and the line before it, so writing a line twice changes nothing.

use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use glassledger_ledger::Event;
use glassledger_schemas::id::{is_operation_id, timestamp};
use glassledger_schemas::pack::Outcome;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::home::Home;
use crate::record::failure::Fault;

pub(super) const FILE: &str = "decisions.jsonl";
/// The longest dimension that iterate-harness takes.
const DIMENSION_BYTES: usize = 64;
/// A recipe's digest is the longest word.
const WORD_BYTES: usize = 67;

/// How far the file has been written.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Written {
    lines: u64,
    bytes: u64,
    /// The last line's length and hash, both without its newline.
    last_length: u16,
    last_hash: String,
}

impl Written {
    pub(super) fn lines(&self) -> u64 {
        self.lines
    }

    /// The state of a file whose last line this is, but for its length.
    pub(super) fn after(line: &[u8], sequence: u64) -> Self {
        Self { lines: sequence + 1, last_hash: hash(line), ..Self::default() }
    }

    /// Moves past the line that a decision gives, and returns it with its newline.
    pub(super) fn advance(&mut self, event: &Event) -> Option<Vec<u8>> {
        let mut line = line(event, self)?;
        let (lines, bytes) = (self.lines + 1, self.bytes + line.len() as u64 + 1);
        *self = Self { lines, bytes, last_length: line.len() as u16, last_hash: hash(&line) };
        line.push(b'\n');
        Some(line)
    }
}

/// A decision event. Its words stay strings, so that one added by a later release gives the same line here.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Verdict {
    operation_id: String,
    outcome: Outcome,
    citable: bool,
    action: Option<String>,
    class: Option<String>,
    property: Option<String>,
    dimension: Option<String>,
    part_of: Option<String>,
    check: Option<String>,
    source: Option<String>,
}

/// iterate-harness accepts only sorted keys, so these fields and those of [`Payload`] are in alphabetical order.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    created_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    dimension: Option<&'a str>,
    entry_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation_id: Option<&'a str>,
    outcome: Outcome,
    payload: Payload<'a>,
    prev_entry_hash: &'a str,
    sequence: u64,
    summary: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    action: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    check: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<&'a str>,
    event_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    operation_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    part_of: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    property: Option<&'a str>,
    seq: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
}

pub(super) struct DecisionLog(PathBuf);

impl DecisionLog {
    /// That of a project, or else the machine's.
    pub(super) fn new(folder: &Path, project_id: Option<&str>) -> Self {
        Self(folder.join(name(project_id)))
    }

    /// Where writing can go on: at `written` if the file still has that last line there, or else at the start.
    pub(super) fn resume(&self, written: &Written) -> io::Result<Written> {
        let mut last = vec![0; usize::from(written.last_length) + 1];
        let start = written.bytes.saturating_sub(last.len() as u64);
        let intact = match self.open()?.read_exact_at(&mut last, start) {
            Ok(()) => last.strip_suffix(b"\n").is_some_and(|line| hash(line) == written.last_hash),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => false,
            Err(error) => return Err(error),
        };
        Ok(if intact { written.clone() } else { Written::default() })
    }

    /// Writes a line for each of `events` after `written`, and cuts off whatever follows them.
    pub(super) fn extend(
        &self,
        mut written: Written,
        events: impl Iterator<Item = Result<Event, Fault>>,
    ) -> Result<Written, Fault> {
        let mut file = self.open()?;
        file.seek(SeekFrom::Start(written.bytes))?;
        let mut out = BufWriter::new(&file);
        for event in events {
            out.write_all(&written.advance(&event?).unwrap_or_default())?;
        }
        out.flush()?;
        if file.metadata()?.len() != written.bytes {
            file.set_len(written.bytes)?;
        }
        Ok(written)
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        self.open()?.sync_data()
    }

    /// Opened afresh each time, so that a file that was deleted or replaced is noticed.
    fn open(&self) -> io::Result<File> {
        OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(0o600).open(&self.0)
    }
}

pub(super) fn name(project_id: Option<&str>) -> String {
    project_id.map_or_else(|| FILE.to_owned(), Home::decision_log_name)
}

fn hash(line: &[u8]) -> String {
    hex::encode(Sha256::digest(line))
}

fn line(event: &Event, before: &Written) -> Option<Vec<u8>> {
    let verdict: Verdict = serde_json::from_str(event.body()?).ok()?;
    let [action, class, property] = [&verdict.action, &verdict.class, &verdict.property].map(word);
    let [check, part_of, source] = [&verdict.check, &verdict.part_of, &verdict.source].map(word);
    let operation_id = Some(verdict.operation_id.as_str()).filter(|id| is_operation_id(id));
    let subject = match (property, action) {
        (Some(property), _) => format!("assertion {property}"),
        (None, Some(action)) => format!("action {action}"),
        (None, None) if check.is_some() => "recipe".to_owned(),
        (None, None) => "operation".to_owned(),
    };
    let diagnosis = class.map(|class| format!("; diagnosis {class}")).unwrap_or_default();
    let entropy = event.id().as_bytes()[..10].iter().fold(0, |bits, byte| bits << 8 | u128::from(*byte));
    let line = Line {
        created_at: timestamp(event.time_ms()),
        dimension: word(&verdict.dimension).filter(|label| label.len() <= DIMENSION_BYTES && is_kebab_case(label)),
        entry_id: format!("dl_{}", ulid::Ulid::from_parts(event.time_ms().max(0) as u64, entropy)),
        // iterate-harness takes any pass with this key as proof of a fix, and an action's pass proves only an effect.
        operation_id: operation_id.filter(|_| verdict.citable || verdict.outcome != Outcome::Pass),
        outcome: verdict.outcome,
        payload: Payload {
            action,
            check,
            class,
            event_id: event.id().to_string(),
            operation_id,
            part_of,
            property,
            seq: event.seq(),
            source,
        },
        prev_entry_hash: &before.last_hash,
        sequence: before.lines,
        summary: format!("{subject}: {}{diagnosis}", verdict.outcome),
    };
    serde_json::to_vec(&line).ok()
}

/// One malformed line would void the whole log for good, so anything but a short ASCII word is left out.
fn word(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| text.len() <= WORD_BYTES && text.bytes().all(|byte| byte.is_ascii_graphic()))
}

fn is_kebab_case(label: &str) -> bool {
    let plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    label.split('-').all(|part| !part.is_empty() && part.bytes().all(plain))
}
