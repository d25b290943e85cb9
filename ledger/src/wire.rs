//! An event as bundles and receipts spell it.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer};

use crate::event::{Content, Event, Header};

/// A JSON string, borrowed from the input unless it has escapes.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub(crate) Cow<'a, str>);

/// Reads a member that may be absent, but not null.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

pub(crate) fn encode(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

pub(crate) fn fixed<const N: usize>(encoded: &str) -> Option<[u8; N]> {
    STANDARD.decode(encoded).ok()?.try_into().ok()
}

/// Puts an event together from its members. `content` is the salt and the body.
pub(crate) fn event(header: &str, sig: &str, content: Option<(&str, String)>) -> Result<Event, &'static str> {
    let header = STANDARD.decode(header).ok().and_then(|bytes| Header::decode(&bytes));
    let content = content.map(|(salt, body)| fixed(salt).map(|salt| Content { salt, body }));
    Ok(Event {
        header: header.ok_or("holds a malformed header")?,
        signature: fixed(sig).ok_or("holds a malformed signature")?,
        content: content.map(|content| content.ok_or("holds a malformed salt")).transpose()?,
    })
}
