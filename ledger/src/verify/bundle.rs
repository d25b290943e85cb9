//! Verifying a bundle.

use std::io::BufRead;

use super::chain::Chain;
use super::examine::{BATCH, BATCH_BYTES, Examined, Examiner, pipeline};
use super::{Checks, Report, Step, Stop, conclude, fail};
use crate::bundle::{Line, RawLine, Reader};
use crate::error::Result;
use crate::event::Digest;
use crate::note::SignedHead;

/// Verifies a bundle as it streams by. An error means that `input` could not be read; whatever is wrong with its
/// content is in the report.
pub fn verify_bundle(input: impl BufRead, checks: &Checks) -> Result<Report> {
    let mut chain = None;
    let outcome = walk(Reader::new(input), checks, &mut chain);
    conclude(chain.map(|chain| chain.report()), outcome)
}

/// A line after the first, with its hashes worked out.
enum Item {
    Event { seq: u64, examined: Box<Examined>, withheld: bool },
    Blob { address: Digest, matches: bool },
    Head(SignedHead),
    Start,
    Malformed(String),
}

/// The part of the bundle that the last line belonged to.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Events,
    Blobs,
    Head,
}

fn walk<'a>(mut reader: Reader<impl BufRead>, checks: &'a Checks, chain: &mut Option<Chain<'a>>) -> Step {
    let mut next = || reader.next_line().map_err(|error| Stop::Unable(error.into()));
    let chain = match next()?.map(|line| line.decode()) {
        Some(Ok(Line::Start(key))) => chain.insert(Chain::new(key, checks, None)),
        Some(Err(reason)) => return fail(None, reason),
        _ => return fail(None, "the bundle does not start with its format and key"),
    };
    let read = || {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH
            && bytes < BATCH_BYTES
            && let Some(line) = next()?
        {
            bytes += line.length();
            batch.push(line);
        }
        Ok(batch)
    };
    let mut part = Part::Events;
    pipeline(chain, read, examine, |chain, item| take(chain, part, item).map(|reached| part = reached))?;
    if part == Part::Head { Ok(()) } else { fail(None, "the bundle ends without a signed head") }
}

fn examine(examiner: &Examiner, line: RawLine) -> Item {
    match line.decode() {
        Ok(Line::Event { seq, event, withheld }) => {
            Item::Event { seq, examined: Box::new(examiner.examine(event)), withheld }
        }
        Ok(Line::Blob { address, raw }) => Item::Blob { address, matches: Digest::of(&raw) == address },
        Ok(Line::Head(head)) => Item::Head(head),
        Ok(Line::Start(_)) => Item::Start,
        Err(reason) => Item::Malformed(reason),
    }
}

fn take(chain: &mut Chain<'_>, part: Part, item: Item) -> Step<Part> {
    let size = chain.size();
    match (part, item) {
        (Part::Head, _) => fail(None, "the bundle goes on after its signed head"),
        (Part::Events, Item::Event { seq, .. }) if seq != size => {
            fail(size, format!("event {seq} stands where event {size} belongs"))
        }
        (Part::Events, Item::Event { examined, withheld, .. }) => {
            chain.event(&examined, withheld).map(|_| Part::Events)
        }
        (_, Item::Blob { address, matches: true }) => chain.blob(&address).map(|()| Part::Blobs),
        (_, Item::Blob { address, .. }) => {
            chain.spoiled_blob(&address, format!("blob {address} does not match its address")).map(|()| Part::Blobs)
        }
        (_, Item::Head(head)) => chain.finish(&head).map(|()| Part::Head),
        (_, Item::Malformed(reason)) => fail((part == Part::Events).then_some(size), reason),
        (_, Item::Event { .. } | Item::Start) => fail(size, "the bundle's lines are out of order"),
    }
}
