//! Checks on the values of arguments, made before anything is done.

use std::ops::RangeInclusive;
use std::time::Duration;

use glassledger_schemas::command::Viewport;
use glassledger_schemas::limits::{TEXT_UNITS, WAIT_MS};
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

pub(super) fn within<T: PartialOrd + std::fmt::Display>(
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

pub(super) fn wait(name: &str, given: Option<u64>, default_ms: u64) -> Result<Duration, Error> {
    within(name, given.unwrap_or(default_ms), 0..=WAIT_MS).map(Duration::from_millis)
}

pub(super) fn viewport(given: Option<Viewport>) -> Result<Viewport, Error> {
    let Viewport { width, height } = given.unwrap_or_default();
    Ok(Viewport {
        width: within("viewport.width", width, 50..=10_000)?,
        height: within("viewport.height", height, 50..=10_000)?,
    })
}

pub(super) fn text<'a>(name: &str, given: &'a str) -> Result<&'a str, Error> {
    within(name, given.encode_utf16().count(), 0..=TEXT_UNITS)
        .map_err(|_| bad(format!("`{name}` is longer than {TEXT_UNITS} characters")))?;
    Ok(given)
}
