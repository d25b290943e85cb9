//! `glassledger log`. These verbs read the ledger's files themselves, so they work with or without a daemon.

mod listing;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand};
use glassledger_engine::{Home, ledger_error, ledger_event, ledger_head, ledger_verified};
use glassledger_ledger::{self as ledger, Checks, Report, SignedHead, Snapshot, VerifierKey};
use glassledger_schemas::reply::{LedgerEvents, LedgerVerified};
use glassledger_schemas::{Code, Error, Reply};
use serde::Serialize;
use serde_json::json;

use crate::{render, terminal};

/// The name that stands for standard input or standard output.
const STREAM: &str = "-";
/// A head with a hundred signatures is shorter.
const HEAD_BYTES: u64 = 64 << 10;

#[derive(Subcommand)]
pub(crate) enum LogCommand {
    /// List events, oldest first
    Show {
        /// The first seq to list. Default: the newest events.
        #[arg(long, value_name = "SEQ")]
        from: Option<u64>,
        /// How many events to list, at most 10000.
        #[arg(long, value_name = "COUNT", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=10_000))]
        limit: u64,
    },
    /// Check every hash and signature of the ledger, or of a bundle
    ///
    /// Whoever can read the signing key can rewrite everything after the last head that someone else holds. To
    /// detect that, keep the output of `log head` elsewhere and pass it to --since.
    Verify(Box<Verify>),
    /// Write the whole ledger as a bundle that verifies anywhere
    Export {
        /// The file to write, or - for standard output.
        file: PathBuf,
    },
    /// Print the public key, for `log verify --key`
    Key,
    /// Print the signed head, for `log verify --since`
    Head,
}

#[derive(Args)]
pub(crate) struct Verify {
    /// A file from `log export`, or - for standard input. Default: the ledger in the state folder.
    bundle: Option<PathBuf>,
    /// Require this author: a key from `log key`.
    #[arg(long)]
    key: Option<VerifierKey>,
    /// Require the ledger to extend this head: a file from `log head`.
    #[arg(long, value_name = "HEAD_FILE")]
    since: Option<PathBuf>,
    /// Rely on the head's signature instead of checking each event's.
    #[arg(long)]
    quick: bool,
    /// Accept a bundle in which some bodies are withheld.
    #[arg(long)]
    allow_partial: bool,
}

pub(crate) fn run(command: LogCommand, json: bool) -> ExitCode {
    let printed = match command {
        LogCommand::Verify(options) => return verify(&options, json).unwrap_or_else(|error| unable(&error, json)),
        LogCommand::Show { from, limit } => show(from, limit, json),
        LogCommand::Export { file } => export(&file, json),
        LogCommand::Key | LogCommand::Head => read(ledger_head).and_then(|head| match command {
            _ if json => terminal::json(&head),
            LogCommand::Key => terminal::lines([head.key]),
            _ => terminal::raw(&head.head),
        }),
    };
    printed.map_or_else(|error| unable(&error, json), |()| ExitCode::SUCCESS)
}

fn unable(error: &Error, json: bool) -> ExitCode {
    terminal::error(error, json);
    ExitCode::from(2)
}

fn read<T>(query: impl FnOnce(&Snapshot) -> Result<T, ledger::Error>) -> Result<T, Error> {
    let home = Home::locate()?;
    Snapshot::open(home.path()).and_then(|log| query(&log)).map_err(|error| ledger_error(&home, &error))
}

fn show(from: Option<u64>, limit: u64, json: bool) -> Result<(), Error> {
    let page = read(|log| {
        let from = from.unwrap_or(log.size().saturating_sub(limit));
        let end = from.saturating_add(limit);
        let events =
            log.events(from..end).map(|event| Ok(ledger_event(&event?))).collect::<Result<_, ledger::Error>>()?;
        Ok(LedgerEvents { size: log.size(), events, next: (end < log.size()).then_some(end) })
    })?;
    if json {
        return terminal::json(&page);
    }
    let more = page.next.map(|next| format!("{} more: pass --from {next}", page.size - next));
    terminal::lines(page.events.iter().map(listing::line).chain(more))
}

fn export(file: &Path, json: bool) -> Result<(), Error> {
    let home = Home::locate()?;
    let log = Snapshot::open(home.path()).map_err(|error| ledger_error(&home, &error))?;
    let unwritable = |reason: &dyn Display| {
        Error::new(Code::BadParams, format!("{} cannot be written: {reason}", file.display()))
            .with_remedy("Name a file outside the state folder, in a folder that exists and has space.")
    };
    let failed = |error| match error {
        ledger::Error::Io(error) => unwritable(&error),
        other => ledger_error(&home, &other),
    };
    if file == Path::new(STREAM) {
        return log.export(io::stdout().lock()).map_err(failed);
    }
    if file.metadata().is_ok_and(|existing| !existing.is_file()) {
        // A pipe or a device can only be written to, and may well be standard output.
        return log.export(File::create(file).map_err(|error| unwritable(&error))?).map_err(failed);
    }
    let target = file.canonicalize().or_else(|_| std::path::absolute(file)).map_err(|error| unwritable(&error))?;
    let folder = target.parent().unwrap_or(&target).canonicalize().map_err(|error| unwritable(&error))?;
    if home.path().canonicalize().is_ok_and(|home| home == folder) {
        return Err(unwritable(&"it is in the state folder, where it could replace the ledger or its key"));
    }
    // An export that fails must not cost the user the bundle that it was going to replace.
    let staged = tempfile::NamedTempFile::new_in(folder).map_err(|error| unwritable(&error.kind()))?;
    log.export(staged.as_file()).map_err(failed)?;
    staged.as_file().sync_all().map_err(|error| unwritable(&error))?;
    staged.persist(&target).map_err(|error| unwritable(&error.error))?;
    if json {
        terminal::json(&json!({ "file": target.to_string_lossy(), "size": log.size() }))
    } else {
        terminal::lines([format!("Wrote {} events to {}", log.size(), file.display())])
    }
}

/// The verdict, with what limits its meaning.
#[derive(Serialize)]
struct Verdict {
    #[serde(flatten)]
    verified: LedgerVerified,
    /// Whether the caller named the author.
    pinned: bool,
    quick: bool,
    erased: u64,
    withheld: u64,
}

fn verify(options: &Verify, json: bool) -> Result<ExitCode, Error> {
    let since = options.since.as_deref().map(read_head).transpose()?;
    let mut checks = Checks::new().quick(options.quick).allow_partial(options.allow_partial);
    checks = options.key.iter().cloned().fold(checks, Checks::key);
    checks = since.iter().cloned().fold(checks, Checks::since);
    let report = match options.bundle.as_deref() {
        Some(bundle) => verify_bundle(bundle, &checks).map_err(|error| unreadable(bundle, &error))?,
        None => {
            let home = Home::locate()?;
            ledger::verify_store(home.path(), &checks).map_err(|error| ledger_error(&home, &error))?
        }
    };
    let (verified, pinned) = (ledger_verified(&report), options.key.is_some());
    if json {
        let Report { erased, withheld, .. } = report;
        terminal::json(&Verdict { verified, pinned, quick: options.quick, erased, withheld })?;
    } else {
        let caveats = if report.ok() { caveats(&report, options, since.as_ref()) } else { Vec::new() };
        terminal::lines(render::lines(&Reply::LedgerVerified(verified)).into_iter().chain(caveats))?;
    }
    Ok(ExitCode::from(u8::from(!report.ok())))
}

fn verify_bundle(path: &Path, checks: &Checks) -> Result<Report, ledger::Error> {
    if path == Path::new(STREAM) {
        return ledger::verify_bundle(io::stdin().lock(), checks);
    }
    ledger::verify_bundle(BufReader::new(File::open(path)?), checks)
}

fn caveats(report: &Report, options: &Verify, since: Option<&SignedHead>) -> Vec<String> {
    let author = match &options.key {
        Some(key) => format!("pinned to {key}"),
        None => "unpinned: the ledger agrees with its own key; pass --key to check who wrote it".to_owned(),
    };
    let history = match since {
        Some(head) => {
            format!("the first {} events are unchanged; the key's holder could rewrite later ones", head.size())
        }
        None => "the key's holder could have rewritten it; pass --since with an earlier head to check".to_owned(),
    };
    let bodies = |count: u64| (count > 0).then(|| format!("{count} of the events came without a body"));
    let rows = [
        ("author", Some(author)),
        ("history", Some(history)),
        ("quick", options.quick.then(|| "the events' own signatures were not checked".to_owned())),
        ("erased", bodies(report.erased)),
        ("withheld", bodies(report.withheld)),
    ];
    rows.into_iter().filter_map(|(label, text)| Some(format!("  {label:<9} {}", text?))).collect()
}

fn read_head(path: &Path) -> Result<SignedHead, Error> {
    let mut note = String::new();
    let read = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_string(&mut note));
    read.map_err(|error| unreadable(path, &error))?;
    note.parse().map_err(|error| unreadable(path, &error))
}

fn unreadable(path: &Path, reason: &dyn Display) -> Error {
    Error::new(Code::BadParams, format!("{} cannot be read: {reason}", path.display())).with_remedy(
        "Check the path. `glassledger log export FILE` writes a bundle, and `glassledger log head` prints a head.",
    )
}
