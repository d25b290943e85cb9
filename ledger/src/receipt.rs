//! Receipts: a few events, or an earlier head, with the proofs that tie them to one signed head.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::error::{Error, Result};
use crate::event::Event;
use crate::note::{SignedHead, VerifierKey};
use crate::snapshot::Snapshot;
use crate::tree::Hash;
use crate::wire::{self, encode, present};
use crate::{MAX_RECEIPT_BYTES, proof};

const FORMAT: &str = "glassledger.receipt/1";

/// What a receipt is to prove.
#[derive(Debug, Clone, Default)]
pub struct Claim {
    seqs: BTreeSet<u64>,
    since: Option<SignedHead>,
    until: Option<SignedHead>,
}

impl Claim {
    /// That these events are in the log.
    pub fn events(seqs: impl IntoIterator<Item = u64>) -> Self {
        Self { seqs: seqs.into_iter().collect(), ..Self::default() }
    }

    /// Also, that the log extends this earlier head.
    #[must_use]
    pub fn since(self, head: SignedHead) -> Self {
        Self { since: Some(head), ..self }
    }

    /// Speaks of the log as it was at this head, instead of the newest.
    #[must_use]
    pub fn until(self, head: SignedHead) -> Self {
        Self { until: Some(head), ..self }
    }
}

/// A proof that verifies offline. It holds no event but those that it was made for, and the log's key rotations.
///
/// It prints and parses as one JSON object. Parsing checks nothing: see [`verify_receipt`](crate::verify_receipt).
#[derive(Debug, Clone)]
pub struct Receipt {
    pub(crate) key: VerifierKey,
    pub(crate) rotations: Vec<Included>,
    pub(crate) events: Vec<Included>,
    pub(crate) since: Option<(SignedHead, Vec<Hash>)>,
    pub(crate) head: SignedHead,
}

/// An event with its inclusion proof. It always has its body.
#[derive(Debug, Clone)]
pub(crate) struct Included {
    pub(crate) event: Event,
    pub(crate) proof: Vec<Hash>,
}

impl Receipt {
    /// The events that it was made for, oldest first.
    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.events.iter().map(|included| &included.event)
    }

    /// The earlier head that it claims [`Receipt::head`] extends.
    pub fn since(&self) -> Option<&SignedHead> {
        self.since.as_ref().map(|(head, _)| head)
    }

    /// The head that its proofs lead to.
    pub fn head(&self) -> &SignedHead {
        &self.head
    }

    /// Whether a file that starts with these bytes is meant as a receipt, however its JSON was laid out since.
    pub fn is_announced_by(start: &[u8]) -> bool {
        let start = String::from_utf8_lossy(start);
        let compact = start.trim_start_matches('\u{feff}').split_ascii_whitespace().collect::<String>();
        // A formatter may have sorted the members.
        ["{\"format\":\"glassledger.receipt/", "{\"events\":["].iter().any(|opening| compact.starts_with(opening))
    }

    pub(crate) fn make(log: &Snapshot, claim: &Claim) -> Result<Self> {
        if claim.seqs.is_empty() && claim.since.is_none() {
            return Err(Error::Invalid("a receipt needs an event or an earlier head".into()));
        }
        for head in claim.since.iter().chain(&claim.until) {
            if let Some(reason) = log.contradiction(head)? {
                return Err(Error::Invalid(format!("the ledger does not extend the given head: {reason}")));
            }
        }
        let head = claim.until.clone().map_or_else(|| log.head(), Ok)?;
        let (size, node) = (head.size(), |number| log.node(number));
        let include = |seq: u64| match log.event(seq)?.filter(|_| seq < size) {
            None => Err(Error::Invalid(format!("event {seq} is not among the {size} that the head covers"))),
            Some(event) if event.body().is_none() => Err(Error::Invalid(format!("event {seq} was erased"))),
            Some(event) => Ok(Included { event, proof: proof::inclusion(seq, size, node)? }),
        };
        let since = claim.since.clone().map(|since| match since.size() {
            old if old > size => {
                Err(Error::Invalid(format!("the earlier head covers {old} events, and the later only {size}")))
            }
            old => Ok((since, proof::consistency(old, size, node)?)),
        });
        let receipt = Self {
            key: log.key()?,
            rotations: log.rotations()?.into_iter().filter(|seq| *seq < size).map(include).collect::<Result<_>>()?,
            events: claim.seqs.iter().copied().map(include).collect::<Result<_>>()?,
            since: since.transpose()?,
            head,
        };
        if receipt.to_string().len() > MAX_RECEIPT_BYTES {
            return Err(Error::Invalid(format!("the receipt would be larger than {MAX_RECEIPT_BYTES} bytes")));
        }
        Ok(receipt)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Spelling {
    format: String,
    key: String,
    rotations: Vec<Object<SpelledEvent>>,
    events: Vec<Object<SpelledEvent>>,
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    since: Option<Object<SpelledSince>>,
    head: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SpelledEvent {
    seq: u64,
    header: String,
    sig: String,
    salt: String,
    body: String,
    proof: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SpelledSince {
    head: String,
    proof: Vec<String>,
}

/// A struct that must be spelled as an object. serde alone would also fill it from an array.
#[derive(Serialize)]
#[serde(transparent)]
struct Object<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Object<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> std::result::Result<Self, D::Error> {
        struct Members<T>(std::marker::PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Members<T> {
            type Value = T;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> std::result::Result<T, A::Error> {
                T::deserialize(de::value::MapAccessDeserializer::new(map))
            }
        }
        input.deserialize_map(Members(std::marker::PhantomData)).map(Self)
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hashes = |proof: &[Hash]| proof.iter().map(encode).collect();
        let spell = |Included { event, proof }: &Included| {
            Object(SpelledEvent {
                seq: event.seq(),
                header: encode(event.header.encode()),
                sig: encode(event.signature),
                salt: event.content.as_ref().map(|content| encode(content.salt)).unwrap_or_default(),
                body: event.body().unwrap_or_default().to_owned(),
                proof: hashes(proof),
            })
        };
        let spelling = Spelling {
            format: FORMAT.into(),
            key: self.key.to_string(),
            rotations: self.rotations.iter().map(spell).collect(),
            events: self.events.iter().map(spell).collect(),
            since: self
                .since
                .as_ref()
                .map(|(head, proof)| Object(SpelledSince { head: head.to_string(), proof: hashes(proof) })),
            head: self.head.to_string(),
        };
        f.write_str(&serde_json::to_string(&spelling).map_err(|_| fmt::Error)?)
    }
}

impl FromStr for Receipt {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map_err(|fault| Error::Invalid(format!("the receipt {fault}")))
    }
}

fn parse(text: &str) -> std::result::Result<Receipt, &'static str> {
    if text.len() > MAX_RECEIPT_BYTES {
        return Err("is too long");
    }
    let Object(Spelling { format, key, rotations, events, since, head }) =
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|_| "is not a JSON object with a receipt's members")?;
    if format != FORMAT {
        return Err("names a format that is not known");
    }
    let note = |head: &str| head.parse::<SignedHead>().map_err(|_| "holds a malformed head");
    let hashes = |proof: &[String]| {
        proof.iter().map(|hash| wire::fixed(hash)).collect::<Option<Vec<_>>>().ok_or("holds a malformed proof")
    };
    let included = |Object(SpelledEvent { seq, header, sig, salt, body, proof })| {
        let event = wire::event(&header, &sig, Some((&salt, body)))?;
        if event.seq() != seq {
            return Err("gives an event another seq than its header does");
        }
        Ok(Included { event, proof: hashes(&proof)? })
    };
    Ok(Receipt {
        key: key.parse().map_err(|_| "holds a malformed key")?,
        rotations: rotations.into_iter().map(included).collect::<std::result::Result<_, _>>()?,
        events: events.into_iter().map(included).collect::<std::result::Result<_, _>>()?,
        since: since.map(|Object(since)| Ok::<_, &str>((note(&since.head)?, hashes(&since.proof)?))).transpose()?,
        head: note(&head)?,
    })
}
