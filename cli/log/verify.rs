//! `log verify`.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use glassledger_engine::{CarriedReceipt, Home, ledger_error, ledger_event, ledger_verified, offline};
use glassledger_ledger::{self as ledger, Checks, MAX_RECEIPT_BYTES, Receipt, Report, SignedHead, VerifierKey};
use glassledger_schemas::command::Upkeep;
use glassledger_schemas::reply::{LedgerEvent, LedgerVerified, ProjectionState, Projections};
use glassledger_schemas::{Command, Error, Reply};
use serde::Serialize;

use super::{ask_running, files, listing, progress};
use crate::{render, terminal};

/// How much of a file is read to tell what it is.
const START_BYTES: u64 = 4096;
/// Room for the largest receipt in base64, and its report.
const REPORT_BYTES: u64 = 2 * MAX_RECEIPT_BYTES as u64;
const SCOPE: &str = "only the events above; the ledger may hold more of the same operation";
const BROKEN: &str = "Check any --key and --since. Then put back an intact copy, or run `glassledger log recover`.";

#[derive(Args)]
pub(crate) struct Verify {
    /// A bundle, a receipt or a report, or - for standard input. Default: the ledger in the state folder.
    file: Option<PathBuf>,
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

/// The verdict, with what limits its meaning.
#[derive(Default, Serialize)]
struct Verdict {
    #[serde(flatten)]
    verified: LedgerVerified,
    /// `store`, `bundle`, `receipt` or `report`.
    subject: &'static str,
    /// Whether the caller named the author.
    pinned: bool,
    quick: bool,
    erased: u64,
    withheld: u64,
    /// What a receipt that verifies proves.
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<Vec<LedgerEvent>>,
    /// The size of the earlier head that such a receipt's own extends.
    #[serde(skip_serializing_if = "Option::is_none")]
    extends: Option<u64>,
}

impl Verdict {
    fn of(subject: &'static str, report: &Report) -> Self {
        Self {
            verified: ledger_verified(report),
            subject,
            erased: report.erased,
            withheld: report.withheld,
            ..Self::default()
        }
    }

    fn failed(self, reason: String) -> Self {
        let verified = LedgerVerified { ok: false, reason: Some(reason), ..self.verified };
        Self { verified, events: None, extends: None, ..self }
    }
}

pub(super) fn run(options: &Verify, json: bool) -> Result<ExitCode, Error> {
    let since = options.since.as_deref().map(files::read_head).transpose()?;
    let mut checks = Checks::new().quick(options.quick).allow_partial(options.allow_partial);
    checks = options.key.iter().cloned().fold(checks, Checks::key);
    checks = since.iter().cloned().fold(checks, Checks::since);
    let verdict = match options.file.as_deref() {
        Some(path) => file(path, checks).map_err(|error| files::unreadable(path, &error))?,
        None => store(checks)?,
    };
    // A receipt's signatures are always checked.
    let verdict =
        Verdict { pinned: options.key.is_some(), quick: options.quick && verdict.events.is_none(), ..verdict };
    if json {
        terminal::json(&verdict)
    } else {
        terminal::lines(lines(&verdict, options.key.as_ref(), since.as_ref()))
    }?;
    Ok(ExitCode::from(u8::from(!verdict.verified.ok)))
}

fn store(checks: Checks) -> Result<Verdict, Error> {
    let (home, bar) = (Home::locate()?, progress::bar("Verifying"));
    let checks = checks.on_progress(move |done, total| {
        bar.set_length(total.unwrap_or(done));
        bar.set_position(done);
    });
    std::thread::scope(|scope| {
        let projections = scope.spawn(|| projections(&home));
        let report = ledger::verify_store(home.path(), &checks).map_err(|error| ledger_error(&home, &error))?;
        let mut verdict = Verdict::of("store", &report);
        if report.ok() {
            let checked = projections.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            verdict.verified = verdict.verified.with(checked);
        }
        Ok(verdict)
    })
}

/// While a daemon runs, only it can read the index. One may also start while the files are being read.
fn projections(home: &Home) -> Result<Projections, Error> {
    let from_daemon = || -> Result<_, Error> {
        Ok(match ask_running(home, Command::Upkeep(Upkeep::CheckProjections {}))? {
            Some(Reply::Projections(checked)) => Some(checked),
            _ => None,
        })
    };
    match from_daemon()?.map_or_else(|| offline::check_projections(home), Ok)? {
        doubted if doubted.state == ProjectionState::Differs => Ok(from_daemon()?.unwrap_or(doubted)),
        checked => Ok(checked),
    }
}

fn file(path: &Path, checks: Checks) -> Result<Verdict, ledger::Error> {
    let opened = (path != Path::new(files::STREAM)).then(|| File::open(path)).transpose()?;
    let length =
        opened.as_ref().and_then(|file| file.metadata().ok()).filter(|facts| facts.is_file()).map(|it| it.len());
    let mut input = opened.map_or_else(|| Box::new(io::stdin().lock()) as Box<dyn Read>, |file| Box::new(file));
    let mut start = Vec::new();
    input.by_ref().take(START_BYTES).read_to_end(&mut start)?;
    if start.starts_with(b"redb") {
        return Err(ledger::Error::Invalid("it is a store; to verify that, set GLASSLEDGER_HOME to its folder".into()));
    }
    if String::from_utf8_lossy(&start).parse::<SignedHead>().is_ok() {
        return Err(ledger::Error::Invalid("it is a signed head, which goes after --since".into()));
    }
    let is_receipt = Receipt::is_announced_by(&start);
    if is_receipt || !String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').trim_start().starts_with('{') {
        input.by_ref().take(REPORT_BYTES).read_to_end(&mut start)?;
        if let Some(verdict) = document(&start, is_receipt, &checks) {
            let is_whole = (start.len() as u64) < REPORT_BYTES;
            return Ok(if is_whole {
                verdict
            } else {
                verdict.failed("the file is longer than any receipt or report".into())
            });
        }
    }
    let input = start.as_slice().chain(input);
    let report = if let Some(length) = length {
        let bar = progress::bar("Verifying");
        bar.set_length(length);
        ledger::verify_bundle(BufReader::with_capacity(1 << 18, bar.wrap_read(input)), &checks)
    } else {
        let counter = progress::counter("Verifying");
        ledger::verify_bundle(
            BufReader::with_capacity(1 << 18, input),
            &checks.on_progress(move |done, _| counter.set_position(done)),
        )
    }?;
    Ok(Verdict::of("bundle", &report))
}

/// `None` if the bytes are neither a receipt nor a report with one.
fn document(bytes: &[u8], is_receipt: bool, checks: &Checks) -> Option<Verdict> {
    let (text, subject) = (String::from_utf8_lossy(bytes), if is_receipt { "receipt" } else { "report" });
    let judge = |receipt: &Receipt| {
        let verdict = Verdict::of(subject, &ledger::verify_receipt(receipt, checks));
        let proven = Some(receipt).filter(|_| verdict.verified.ok);
        let events = proven.map(|receipt| receipt.events().map(ledger_event).collect());
        Verdict { events, extends: proven.and_then(Receipt::since).map(SignedHead::size), ..verdict }
    };
    let judged = if is_receipt {
        text.parse().map(|receipt| judge(&receipt)).map_err(|error: ledger::Error| error.to_string())
    } else {
        CarriedReceipt::find(&text)?.map(|carried| {
            let verdict = judge(carried.receipt());
            carried.departure().filter(|_| verdict.verified.ok).into_iter().fold(verdict, Verdict::failed)
        })
    };
    let judged =
        judged.and_then(|verdict| str::from_utf8(bytes).map(|_| verdict).map_err(|_| "the file is not UTF-8".into()));
    Some(judged.unwrap_or_else(|reason| Verdict { subject, ..Verdict::default() }.failed(reason)))
}

fn lines(verdict: &Verdict, key: Option<&VerifierKey>, since: Option<&SignedHead>) -> Vec<String> {
    let Verdict { verified, subject, events, extends, .. } = verdict;
    let mut lines = render::lines(&Reply::LedgerVerified(verified.clone()));
    match events {
        Some(events) => {
            lines[0] = format!("OK  the {subject} verifies against a signed head of {} events", verified.size);
            lines.extend(events.iter().map(listing::line));
        }
        None if matches!(*subject, "receipt" | "report") => lines[0] = format!("FAIL  the {subject} does not verify"),
        None => {}
    }
    let author = match key {
        Some(key) => format!("pinned to {key}"),
        None => "unpinned: it agrees with its own key; pass --key to check who wrote it".to_owned(),
    };
    let history = match (since, extends) {
        (Some(head), _) => {
            format!("the first {} events are unchanged; the key's holder could rewrite later ones", head.size())
        }
        (None, Some(size)) => format!("it extends a head of {size} events; pass --since to check that this is yours"),
        (None, None) => {
            "the key's holder could have rewritten it; pass --since with an earlier head to check".to_owned()
        }
    };
    let bodies = |count: u64| (count > 0).then(|| format!("{count} of the events came without a body"));
    let caveats = [
        ("author", Some(author)),
        ("history", Some(history)),
        ("quick", verdict.quick.then(|| "the events' own signatures were not checked".to_owned())),
        ("scope", events.as_ref().filter(|events| !events.is_empty()).map(|_| SCOPE.to_owned())),
        ("erased", bodies(verdict.erased)),
        ("withheld", bodies(verdict.withheld)),
    ];
    let caveats = caveats.into_iter().filter_map(|(label, text)| Some(format!("  {label:<9} {}", text?)));
    lines.extend(caveats.filter(|_| verified.ok));
    let is_broken = !verified.ok && *subject == "store" && verified.projections.is_none();
    lines.extend(is_broken.then(|| format!("  next      {BROKEN}")));
    lines
}
