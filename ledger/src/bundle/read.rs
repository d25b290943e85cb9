//! Reading a bundle. Cutting it into lines is serial and cheap; each line can then be decoded on any thread.

use std::io::{self, BufRead, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

use super::FORMAT;
use crate::MAX_BLOB_BYTES;
use crate::event::{Digest, Event, from_object};
use crate::note::{SignedHead, VerifierKey};
use crate::wire::{self, Text, present};

/// Room for the largest blob in base64. The largest body is far shorter, however it is escaped.
const MAX_LINE_BYTES: usize = MAX_BLOB_BYTES / 3 * 4 + 1024;

/// One line of a bundle, decoded but not yet verified.
pub(crate) enum Line {
    Start(VerifierKey),
    Event { seq: u64, event: Event, withheld: bool },
    Blob { address: Digest, raw: Vec<u8> },
    Head(SignedHead),
}

/// A line that is not blank.
pub(crate) struct RawLine {
    number: u64,
    bytes: Vec<u8>,
}

pub(crate) struct Reader<R> {
    input: R,
    number: u64,
    last_length: usize,
}

impl<R: BufRead> Reader<R> {
    pub(crate) fn new(input: R) -> Self {
        Self { input, number: 0, last_length: 0 }
    }

    /// Ends early after a line that is too long, since what follows it is the same line.
    pub(crate) fn next_line(&mut self) -> io::Result<Option<RawLine>> {
        while self.last_length <= MAX_LINE_BYTES {
            let mut bytes = Vec::new();
            self.last_length = self.input.by_ref().take(MAX_LINE_BYTES as u64 + 1).read_until(b'\n', &mut bytes)?;
            self.number += 1;
            let line = RawLine { number: self.number, bytes };
            match self.last_length {
                0 => break,
                length if length <= MAX_LINE_BYTES && line.text().is_empty() => {}
                _ => return Ok(Some(line)),
            }
        }
        Ok(None)
    }
}

impl RawLine {
    pub(crate) fn length(&self) -> usize {
        self.bytes.len()
    }

    /// An error says what is wrong with the line.
    pub(crate) fn decode(&self) -> Result<Line, String> {
        let line = if self.bytes.len() > MAX_LINE_BYTES { Err("is too long") } else { decode(self.text()) };
        line.map_err(|fault| format!("line {} {fault}", self.number))
    }

    fn text(&self) -> &[u8] {
        let bom = if self.number == 1 { "\u{feff}".as_bytes() } else { &[] };
        self.bytes.strip_prefix(bom).unwrap_or(&self.bytes).trim_ascii()
    }
}

/// The members of all four kinds of line. No other is allowed: nothing would vouch for it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Members<'a> {
    #[serde(default, deserialize_with = "present")]
    seq: Option<u64>,
    #[serde(borrow, default, deserialize_with = "present")]
    header: Option<Text<'a>>,
    #[serde(borrow, default, deserialize_with = "present")]
    sig: Option<Text<'a>>,
    #[serde(borrow, default, deserialize_with = "present")]
    salt: Option<Text<'a>>,
    #[serde(default, deserialize_with = "present")]
    body: Option<String>,
    #[serde(default, deserialize_with = "present")]
    withheld: Option<bool>,
    #[serde(borrow, default, deserialize_with = "present")]
    blob: Option<Text<'a>>,
    #[serde(borrow, default, deserialize_with = "present")]
    data: Option<Text<'a>>,
    #[serde(default, deserialize_with = "present")]
    format: Option<String>,
    #[serde(default, deserialize_with = "present")]
    key: Option<String>,
    #[serde(default, deserialize_with = "present")]
    head: Option<String>,
}

fn decode(line: &[u8]) -> Result<Line, &'static str> {
    const FOREIGN: &str = "is not a line of a bundle";
    let text = str::from_utf8(line).map_err(|_| "is not UTF-8")?;
    let Members { seq, header, sig, salt, body, withheld, blob, data, format, key, head } =
        from_object(text).map_err(|_| FOREIGN)?;
    let has_optional = salt.is_some() || body.is_some() || withheld.is_some();
    Ok(match ((seq, header, sig), (blob, data), (format, key), head) {
        ((Some(seq), Some(header), Some(sig)), (None, None), (None, None), None) => {
            let withheld = withheld.unwrap_or_default();
            let content = match (&salt, body) {
                (None, None) => None,
                _ if withheld => return Err("is marked as withheld, but has a body or a salt"),
                (Some(salt), Some(body)) => Some((&*salt.0, body)),
                _ => return Err("has only one of body and salt"),
            };
            Line::Event { seq, event: wire::event(&header.0, &sig.0, content)?, withheld }
        }
        _ if has_optional => return Err(FOREIGN),
        ((None, None, None), (Some(blob), Some(data)), (None, None), None) => Line::Blob {
            address: blob.0.parse().map_err(|_| "holds a malformed blob address")?,
            raw: STANDARD.decode(&*data.0).map_err(|_| "holds malformed blob data")?,
        },
        ((None, None, None), (None, None), (Some(format), Some(key)), None) => {
            if format != FORMAT {
                return Err("names a format that is not known");
            }
            Line::Start(key.parse().map_err(|_| "holds a malformed key")?)
        }
        ((None, None, None), (None, None), (None, None), Some(head)) => {
            Line::Head(head.parse().map_err(|_| "holds a malformed head")?)
        }
        _ => return Err(FOREIGN),
    })
}
