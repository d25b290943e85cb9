//! Verification of a store or a bundle. Both feed the same [`Chain`], so they cannot disagree on what is valid.

mod chain;

use std::io::BufRead;
use std::path::Path;

use self::chain::Chain;
use crate::bundle::{Line, Reader};
use crate::error::{Error, Result, guarded};
use crate::event::Digest;
use crate::note::{SignedHead, VerifierKey};
use crate::snapshot::Snapshot;
use crate::store::{self, Folder};

/// What to verify. The default checks every hash and signature against the log's own key.
#[derive(Debug, Clone, Default)]
pub struct Checks {
    key: Option<VerifierKey>,
    since: Option<SignedHead>,
    quick: bool,
    allow_partial: bool,
}

impl Checks {
    /// The default checks.
    pub fn new() -> Self {
        Self::default()
    }

    /// Requires `key` to be one of the log's keys. Without this, success shows consistency but not authorship.
    #[must_use]
    pub fn key(self, key: VerifierKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Requires the log to begin with exactly the events that `head` was signed for.
    #[must_use]
    pub fn since(self, head: SignedHead) -> Self {
        Self { since: Some(head), ..self }
    }

    /// Checks the signatures of the head and of `log.` events only. Every hash is still recomputed.
    #[must_use]
    pub fn quick(self, quick: bool) -> Self {
        Self { quick, ..self }
    }

    /// Accepts events whose bodies the exporter withheld.
    #[must_use]
    pub fn allow_partial(self, allow_partial: bool) -> Self {
        Self { allow_partial, ..self }
    }
}

/// What verification found. After a failure the counts cover what was read before it.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many events were chained.
    pub size: u64,
    /// The first key that the log claims.
    pub key: Option<VerifierKey>,
    /// How many bodies are gone with a `log.erase` event to account for them.
    pub erased: u64,
    /// How many bodies the exporter withheld.
    pub withheld: u64,
    /// Why the log does not verify.
    pub failure: Option<Failure>,
}

impl Report {
    /// Whether every check passed.
    pub fn ok(&self) -> bool {
        self.failure.is_none()
    }
}

/// The first fault in a log.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The lowest position that does not verify, if the fault has one.
    pub first_bad_seq: Option<u64>,
    /// The fault, in words.
    pub reason: String,
}

/// Why verification ended early: a verdict, or being unable to reach one.
enum Stop {
    Failed(Failure),
    Unable(Error),
}

type Step<T = ()> = std::result::Result<T, Stop>;

fn fail<T>(seq: impl Into<Option<u64>>, reason: impl Into<String>) -> Step<T> {
    Err(Stop::Failed(Failure { first_bad_seq: seq.into(), reason: reason.into() }))
}

/// Damage met while reading a store is a verdict on it; any other error is not.
fn judged<T>(seq: impl Into<Option<u64>>, read: Result<T>) -> Step<T> {
    match read {
        Ok(value) => Ok(value),
        Err(error @ (Error::Damaged(_) | Error::Diverged(_))) => fail(seq, error.to_string()),
        Err(error) => Err(Stop::Unable(error)),
    }
}

fn conclude(chain: Option<Chain<'_>>, outcome: Step) -> Result<Report> {
    let report = chain.map(|chain| chain.report()).unwrap_or_default();
    match outcome {
        Ok(()) => Ok(report),
        Err(Stop::Failed(failure)) => Ok(Report { failure: Some(failure), ..report }),
        Err(Stop::Unable(error)) => Err(error),
    }
}

/// Verifies a bundle as it streams by. An error means that `input` could not be read; whatever is wrong with its
/// content is in the report.
pub fn verify_bundle(input: impl BufRead, checks: &Checks) -> Result<Report> {
    let mut chain = None;
    let outcome = walk_bundle(Reader::new(input), checks, &mut chain);
    conclude(chain, outcome)
}

fn walk_bundle<'a>(mut reader: Reader<impl BufRead>, checks: &'a Checks, chain: &mut Option<Chain<'a>>) -> Step {
    let mut next = || reader.next_line().map_err(|error| Stop::Unable(error.into()));
    let chain = match next()? {
        Some(Line::Start(key)) => chain.insert(Chain::new(key, checks)),
        Some(Line::Malformed(reason)) => return fail(None, reason),
        _ => return fail(None, "the bundle does not start with its format and key"),
    };
    let mut line = next()?;
    while let Some(Line::Event { seq, event, withheld }) = &line {
        if *seq != chain.size() {
            return fail(chain.size(), format!("event {seq} stands where event {} belongs", chain.size()));
        }
        chain.event(event, *withheld)?;
        line = next()?;
    }
    let mut after_blobs = false;
    while let Some(Line::Blob { address, raw }) = &line {
        if Digest::of(raw) != *address {
            return fail(chain.lister_of(address), format!("blob {address} does not match its address"));
        }
        chain.blob(address)?;
        (line, after_blobs) = (next()?, true);
    }
    match line {
        Some(Line::Head(head)) => chain.finish(&head)?,
        Some(Line::Malformed(reason)) => return fail((!after_blobs).then(|| chain.size()), reason),
        Some(_) => return fail(chain.size(), "the bundle's lines are out of order"),
        None => return fail(None, "the bundle ends without a signed head"),
    }
    match next()? {
        Some(_) => fail(None, "the bundle goes on after its signed head"),
        None => Ok(()),
    }
}

/// Verifies the ledger in `folder`, beside any running writer: every page of the store, the log in it, the stored
/// tree, and that it extends the head kept outside. An error means that no verdict could be reached.
pub fn verify_store(folder: impl AsRef<Path>, checks: &Checks) -> Result<Report> {
    let folder = Folder::new(folder.as_ref())?;
    let mut chain = None;
    let mut walk = |check_pages| {
        let (snapshot, outside) = judged(None, store::open_reader(&folder, check_pages))?;
        let chain = chain.insert(Chain::new(judged(None, snapshot.key())?, checks));
        walk_store(&snapshot, chain)?;
        let missing_from = outside.as_ref().and_then(|head| (head.size() > snapshot.size()).then(|| snapshot.size()));
        judged(missing_from, guarded(|| snapshot.check(&outside)))
    };
    let mut outcome = walk(true);
    // A page's checksum cannot say which event suffered, but the chain often can.
    if matches!(&outcome, Err(Stop::Failed(Failure { first_bad_seq: None, .. })))
        && let located @ Err(Stop::Failed(Failure { first_bad_seq: Some(_), .. })) = walk(false)
    {
        outcome = located;
    }
    conclude(chain, outcome)
}

fn walk_store(snapshot: &Snapshot, chain: &mut Chain<'_>) -> Step {
    for seq in 0..snapshot.size() {
        for (number, hash) in chain.event(&judged(seq, snapshot.stored_event(seq))?, false)? {
            if judged(seq, snapshot.node(number))? != hash {
                return fail(seq, format!("the stored tree differs from the events at event {seq}"));
            }
        }
    }
    for (seq, address) in chain.awaited_blobs() {
        if judged(seq, snapshot.blob(&address))?.is_some() {
            chain.blob(&address)?;
        }
    }
    chain.finish(&judged(None, snapshot.head())?)?;
    if judged(None, snapshot.keys())? != chain.keys() {
        return fail(None, "the store's list of keys differs from the rotations in the log");
    }
    Ok(())
}
