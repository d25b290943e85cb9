//! Assertions: read, compare, and read again until it holds or time runs out.

use std::time::{Duration, Instant};

use glassledger_schemas::command::{Assert, Property, Scalar};
use glassledger_schemas::event::What;
use glassledger_schemas::limits::NAME_UNITS;
use glassledger_schemas::pack::{Assertion, Target};
use glassledger_schemas::reply::Asserted;
use glassledger_schemas::{Code, Error, Reply, Selector};
use glassledger_surface::assertion::{self, Comparison};
use glassledger_surface::secrets::MASK;
use glassledger_surface::selector;
use glassledger_surface::text::cut;

use super::{Context, arguments, pack, resolve};
use crate::session::{Session, Turn};

const TIMEOUT_MS: u64 = 1000;
const RETRY: Duration = Duration::from_millis(25);
/// UTF-16 units of a value that a reply or a pack shows. The comparison covers all of it.
const SHOWN_UNITS: usize = 2048;

struct Reading {
    comparison: Comparison,
    target: Target,
    /// The value read is a secret, and so is whatever it was compared with.
    secret: bool,
}

pub(crate) async fn assert(context: &Context, turn: &mut Turn, asked: &Assert) -> Result<Reply, Error> {
    selector::validate(&asked.selector)?;
    assertion::validate(asked.property, &asked.expected)?;
    if let Scalar::Text(expected) = &asked.expected {
        arguments::text("expected", expected)?;
    }
    let deadline = Instant::now() + arguments::wait("timeoutMs", asked.timeout_ms, TIMEOUT_MS)?;
    let session = turn.attached()?;
    let Reading { comparison, target, secret } = loop {
        let reading = read(session, asked).await;
        let may_change = match &reading {
            Ok(reading) => !reading.comparison.passed,
            Err(error) => matches!(error.code, Code::AssertTargetNotFound | Code::Ambiguous | Code::AxUnavailable),
        };
        if !may_change || Instant::now() >= deadline {
            break reading?;
        }
        tokio::time::sleep_until(deadline.min(Instant::now() + RETRY).into()).await;
    };

    let shown = |value: &Scalar| match assertion::for_pack(value) {
        Scalar::Text(text) if secret && !text.is_empty() => Scalar::Text(MASK.into()),
        Scalar::Text(text) => Scalar::Text(cut(&session.secrets.mask(&text), SHOWN_UNITS)),
        flag => flag,
    };
    let (expected, actual, passed) = (shown(&asked.expected), shown(&comparison.actual), comparison.passed);
    let kind = "element_property".to_owned();
    let assertion =
        Assertion { kind, selector: target, property: asked.property, expected, actual: actual.clone(), passed };
    let pack = pack::of_assertion(assertion, session.last_action.as_ref());
    let what = What::Assert {
        url: session.driver.status().url,
        selector: resolve::masked(&asked.selector, &session.secrets),
        pack: Box::new(pack.clone()),
        after: session.last_action.as_ref().map(|action| action.operation_id.clone()),
    };
    let ledger = context.record_verdict(what, Vec::new(), &pack).await?;
    Ok(Reply::Asserted(Asserted {
        passed,
        actual: if asked.property == Property::Count { comparison.actual } else { actual },
        outcome: pack.outcome(),
        evidence_id: pack.operation_id.clone(),
        operation_id: pack.operation_id,
        evidence_persisted: true,
        ledger,
    }))
}

async fn read(session: &mut Session, asked: &Assert) -> Result<Reading, Error> {
    let Assert { selector, property, expected, .. } = asked;
    let tree = session.driver.read().await?;
    let matches = resolve::all(session, &tree, selector, Code::AssertTargetNotFound).await?.nodes;
    if let Some(comparison) = assertion::of_matches(*property, expected, matches.len()) {
        // What was not read may hold a match, so neither "none" nor a total can be claimed.
        if let Some(gap) = tree.gaps.first().filter(|_| matches.is_empty() || *property == Property::Count) {
            return Err(Error::new(Code::AxUnavailable, format!("matches cannot be counted, because {gap}"))
                .with_remedy("Assert a property of an element that is in the tree."));
        }
        let target = match matches.as_slice() {
            [only] => only.target(),
            _ => unresolved(&resolve::masked(selector, &session.secrets)),
        };
        return Ok(Reading { comparison, target, secret: false });
    }
    let node = resolve::one(session, &tree, selector, Code::AssertTargetNotFound).await?;
    let gone =
        || Error::new(Code::AssertTargetNotFound, format!("{} left the page while it was being read", node.describe()));
    let element = session.driver.inspect(&node.reference).await?.ok_or_else(gone)?;
    let secret = (node.facts.protected || node.facts.value.as_deref() == Some(MASK))
        && matches!(property, Property::Value | Property::Text);
    Ok(Reading { comparison: assertion::of_element(*property, expected, &element)?, target: node.target(), secret })
}

/// How a pack names a selector that has no match, or many.
fn unresolved(given: &Selector) -> Target {
    let role = given.role.as_deref().map(selector::canonical_role).filter(|role| !role.is_empty());
    let identifier = given.identifier.as_ref().or(given.css.as_ref()).or(given.reference.as_ref());
    let shown = |text: &String| cut(text, NAME_UNITS);
    Target {
        role: role.unwrap_or_else(|| "any".into()),
        title: given.title.as_ref().map(shown),
        identifier: identifier.map(shown),
    }
}
