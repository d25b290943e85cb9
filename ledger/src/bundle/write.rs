//! Writing a bundle.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use serde::Serialize;

use super::FORMAT;
use crate::error::Result;
use crate::event::{ERASE, Event, Outline, RESERVED};
use crate::snapshot::Snapshot;
use crate::wire::encode;

/// What an export wrote.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exported {
    /// How many events the bundle chains.
    pub size: u64,
    /// How many of them it holds without their body, by the exporter's choice.
    pub withheld: u64,
    /// The first event whose body is not the one that was signed. The bundle holds it, and so will not verify.
    pub first_damaged: Option<u64>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Line<'a> {
    Start {
        format: &'a str,
        key: String,
    },
    Event {
        seq: u64,
        header: String,
        sig: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        salt: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        body: Option<&'a str>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        withheld: bool,
    },
    Blob {
        blob: String,
        data: String,
    },
    Head {
        head: String,
    },
}

pub(crate) fn write(snapshot: &Snapshot, out: impl Write, mut keep: impl FnMut(&Event) -> bool) -> Result<Exported> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let mut put = |line: Line<'_>| -> io::Result<()> {
        serde_json::to_writer(&mut out, &line)?;
        out.write_all(b"\n")
    };
    put(Line::Start { format: FORMAT, key: snapshot.key()?.to_string() })?;
    let (mut listed, mut exported) = (BTreeSet::new(), Exported { size: snapshot.size(), ..Exported::default() });
    // Events go out as they are stored, so that a damaged one can be examined elsewhere.
    for seq in 0..snapshot.size() {
        let event = snapshot.stored_event(seq)?;
        exported.first_damaged = exported.first_damaged.or_else(|| (!event.body_matches()).then_some(seq));
        let outline = event.body().and_then(|body| Outline::of(body).ok());
        let is_reserved = outline.as_ref().is_some_and(|outline| outline.kind.starts_with(RESERVED));
        let withheld = event.content.is_some() && !is_reserved && !keep(&event);
        exported.withheld += u64::from(withheld);
        listed.extend(outline.into_iter().filter(|outline| !withheld && outline.kind != ERASE).flat_map(|it| it.blobs));
        let content = event.content.as_ref().filter(|_| !withheld);
        let (salt, body) = content.map(|content| (encode(content.salt), content.body.as_str())).unzip();
        put(Line::Event {
            seq,
            header: encode(event.header.encode()),
            sig: encode(event.signature),
            salt,
            body,
            withheld,
        })?;
    }
    for address in listed {
        if let Some(raw) = snapshot.blob(&address)? {
            put(Line::Blob { blob: address.to_string(), data: encode(raw) })?;
        }
    }
    put(Line::Head { head: snapshot.head()?.to_string() })?;
    out.flush()?;
    Ok(exported)
}
