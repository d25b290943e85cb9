//! Bundles: a whole log as JSON Lines.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufWriter, Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

use crate::MAX_BLOB_BYTES;
use crate::error::Result;
use crate::event::{Content, Digest, ERASE, Event, Header, Outline, from_object};
use crate::note::{SignedHead, VerifierKey};
use crate::snapshot::Snapshot;

const FORMAT: &str = "glassledger.bundle/1";

/// Room for the largest blob in base64. The largest body is far shorter, however it is escaped.
const MAX_LINE_BYTES: usize = MAX_BLOB_BYTES / 3 * 4 + 1024;

/// The four kinds of line as they are spelled. No other member is allowed: nothing would vouch for it.
#[derive(Serialize, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Spelling {
    Event {
        seq: u64,
        header: String,
        sig: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        salt: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        body: Option<String>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        withheld: bool,
    },
    Blob {
        blob: String,
        data: String,
    },
    Start {
        format: String,
        key: String,
    },
    Head {
        head: String,
    },
}

pub(crate) fn write(snapshot: &Snapshot, out: impl Write) -> Result<()> {
    let mut out = BufWriter::new(out);
    let mut put = |line: Spelling| -> io::Result<()> {
        serde_json::to_writer(&mut out, &line)?;
        out.write_all(b"\n")
    };
    put(Spelling::Start { format: FORMAT.into(), key: snapshot.key()?.to_string() })?;
    let mut listed = BTreeSet::new();
    // Events go out as they are stored, so that a damaged one can be examined elsewhere.
    for seq in 0..snapshot.size() {
        let Event { header, signature, content } = snapshot.stored_event(seq)?;
        let (salt, body) = content.map(|content| (STANDARD.encode(content.salt), content.body)).unzip();
        if let Some(Ok(outline)) = body.as_deref().map(Outline::of)
            && outline.kind != ERASE
        {
            listed.extend(outline.blobs);
        }
        let (header, sig) = (STANDARD.encode(header.encode()), STANDARD.encode(signature));
        put(Spelling::Event { seq, header, sig, salt, body, withheld: false })?;
    }
    for address in listed {
        if let Some(raw) = snapshot.blob(&address)? {
            put(Spelling::Blob { blob: address.to_string(), data: STANDARD.encode(raw) })?;
        }
    }
    put(Spelling::Head { head: snapshot.head()?.to_string() })?;
    Ok(out.flush()?)
}

/// One line of a bundle, decoded but not yet verified.
pub(crate) enum Line {
    Start(VerifierKey),
    Event {
        seq: u64,
        event: Event,
        withheld: bool,
    },
    Blob {
        address: Digest,
        raw: Vec<u8>,
    },
    Head(SignedHead),
    /// Says what is wrong with the line.
    Malformed(String),
}

pub(crate) struct Reader<R> {
    input: R,
    buffer: Vec<u8>,
    number: u64,
}

impl<R: BufRead> Reader<R> {
    pub(crate) fn new(input: R) -> Self {
        Self { input, buffer: Vec::new(), number: 0 }
    }

    /// The next line that is not blank.
    pub(crate) fn next_line(&mut self) -> io::Result<Option<Line>> {
        loop {
            self.buffer.clear();
            if self.input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut self.buffer)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            let bom = if self.number == 1 { "\u{feff}".as_bytes() } else { &[] };
            let line = match self.buffer.strip_prefix(bom).unwrap_or(&self.buffer).trim_ascii() {
                _ if self.buffer.len() > MAX_LINE_BYTES => Err("is too long"),
                [] => continue,
                bytes => decode(bytes),
            };
            return Ok(Some(line.unwrap_or_else(|fault| Line::Malformed(format!("line {} {fault}", self.number)))));
        }
    }
}

fn decode(line: &[u8]) -> std::result::Result<Line, &'static str> {
    let text = str::from_utf8(line).map_err(|_| "is not UTF-8")?;
    Ok(match from_object(text).map_err(|_| "is not a line of a bundle")? {
        Spelling::Start { format, .. } if format != FORMAT => return Err("names a format that is not known"),
        Spelling::Start { key, .. } => Line::Start(key.parse().map_err(|_| "holds a malformed key")?),
        Spelling::Event { seq, header, sig, salt, body, withheld } => {
            let content = match (salt, body) {
                (None, None) => None,
                _ if withheld => return Err("is marked as withheld, but has a body or a salt"),
                (Some(salt), Some(body)) => Some(Content { salt: fixed(&salt).ok_or("holds a malformed salt")?, body }),
                _ => return Err("has only one of body and salt"),
            };
            let header = STANDARD.decode(header).ok().and_then(|bytes| Header::decode(&bytes));
            let header = header.ok_or("holds a malformed header")?;
            let signature = fixed(&sig).ok_or("holds a malformed signature")?;
            Line::Event { seq, event: Event { header, signature, content }, withheld }
        }
        Spelling::Blob { blob, data } => Line::Blob {
            address: blob.parse().map_err(|_| "holds a malformed blob address")?,
            raw: STANDARD.decode(data).map_err(|_| "holds malformed blob data")?,
        },
        Spelling::Head { head } => Line::Head(head.parse().map_err(|_| "holds a malformed head")?),
    })
}

fn fixed<const N: usize>(encoded: &str) -> Option<[u8; N]> {
    STANDARD.decode(encoded).ok()?.try_into().ok()
}
