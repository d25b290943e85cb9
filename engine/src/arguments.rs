//! Checks on the values of arguments, made before anything is done.

use std::ops::RangeInclusive;
use std::time::Duration;

use glassledger_schemas::command::Viewport;
use glassledger_schemas::limits::{EXPECTED_REQUESTS, NAME_UNITS, TEXT_UNITS, TREE_DEPTH, WAIT_MS};
use glassledger_schemas::{Code, Error};

pub(crate) fn bad(message: impl Into<String>) -> Error {
    Error::new(Code::BadParams, message)
}

/// The name of a session, a login or a secret.
pub(crate) fn name(of: &str, name: &str) -> Result<(), Error> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    let valid = (1..=64).contains(&name.len()) && name.bytes().all(allowed);
    if valid {
        Ok(())
    } else {
        Err(bad(format!("a {of}'s name is 1 to 64 letters, digits, dots, dashes and underscores")))
    }
}

pub(crate) fn dimension(label: Option<&str>) -> Result<(), Error> {
    let word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    if label.is_none_or(|label| label.len() <= 64 && label.split('-').all(word)) {
        return Ok(());
    }
    Err(Error::new(Code::Dimension, "`dimension` must be kebab-case, in at most 64 characters"))
}

pub(crate) fn within<T: PartialOrd + std::fmt::Display>(
    name: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<T, Error> {
    if range.contains(&value) {
        Ok(value)
    } else {
        Err(bad(format!("`{name}` must be from {} to {}", range.start(), range.end())))
    }
}

pub(crate) fn wait(name: &str, given: Option<u64>, default_ms: u64) -> Result<Duration, Error> {
    within(name, given.unwrap_or(default_ms), 0..=WAIT_MS).map(Duration::from_millis)
}

pub(crate) fn viewport(given: Option<Viewport>) -> Result<Viewport, Error> {
    let Viewport { width, height } = given.unwrap_or_default();
    Ok(Viewport {
        width: within("viewport.width", width, 50..=10_000)?,
        height: within("viewport.height", height, 50..=10_000)?,
    })
}

pub(crate) fn text<'a>(name: &str, given: &'a str) -> Result<&'a str, Error> {
    within(name, given.encode_utf16().count(), 0..=TEXT_UNITS)
        .map_err(|_| bad(format!("`{name}` is longer than {TEXT_UNITS} characters")))?;
    Ok(given)
}

/// A text whose length in UTF-16 units is in `range`.
pub(crate) fn title(name: &str, given: &str, range: RangeInclusive<usize>) -> Result<String, Error> {
    if range.contains(&given.encode_utf16().count()) {
        return Ok(given.to_owned());
    }
    Err(bad(format!("`{name}` must have from {} to {} characters", range.start(), range.end())))
}

/// Parts of URLs.
pub(crate) fn patterns(name: &str, given: &[String]) -> Result<(), Error> {
    let usable = |pattern: &String| {
        pattern.len() <= NAME_UNITS && !pattern.trim_matches(['*', ' ']).is_empty() && pattern.matches('*').count() <= 4
    };
    if given.len() <= EXPECTED_REQUESTS && given.iter().all(usable) {
        return Ok(());
    }
    Err(bad(format!("`{name}` takes up to {EXPECTED_REQUESTS} parts of URLs, each with some text and at most 4 of *")))
}

/// Levels of a tree. The default is all that a tree can have.
pub(crate) fn depth(given: Option<u32>) -> Result<u32, Error> {
    within("maxDepth", given.unwrap_or(TREE_DEPTH as u32), 1..=TREE_DEPTH as u32)
}
