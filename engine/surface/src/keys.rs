//! The names of keys, as callers give them.

use glassledger_schemas::{Code, Error};

/// Each key's name, with other names that people give it.
const NAMED: &[(&str, &[&str])] = &[
    ("Backspace", &[]),
    ("Tab", &[]),
    ("Enter", &["Return"]),
    ("Shift", &[]),
    ("Control", &["Ctrl"]),
    ("Alt", &["Option"]),
    ("Escape", &["Esc"]),
    ("PageUp", &[]),
    ("PageDown", &[]),
    ("End", &[]),
    ("Home", &[]),
    ("ArrowLeft", &["Left"]),
    ("ArrowUp", &["Up"]),
    ("ArrowRight", &["Right"]),
    ("ArrowDown", &["Down"]),
    ("Insert", &[]),
    ("Delete", &["Del"]),
    ("Meta", &["Cmd", "Command"]),
    ("ContextMenu", &[]),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Character(char),
    /// By its name on the web, such as `Enter` or `ArrowDown`.
    Named(&'static str),
    /// F1 to F12.
    Function(u8),
}

/// A key, and the modifiers that are held for it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chord {
    pub key: Key,
    /// Of `Alt`, `Control`, `Meta` and `Shift`.
    pub held: Vec<&'static str>,
}

impl Key {
    fn named(given: &str) -> Option<Self> {
        let mut characters = given.chars();
        if let (Some(only), None) = (characters.next(), characters.next()) {
            return Some(Self::Character(only));
        }
        if given.eq_ignore_ascii_case("Space") {
            return Some(Self::Character(' '));
        }
        let function =
            given.strip_prefix('F').and_then(|number| number.parse().ok()).filter(|it| (1..=12).contains(it));
        let listed = NAMED
            .iter()
            .find(|(name, others)| [name].into_iter().chain(*others).any(|name| name.eq_ignore_ascii_case(given)));
        listed.map(|(name, _)| Self::Named(name)).or(function.map(Self::Function))
    }
}

impl From<Key> for Chord {
    fn from(key: Key) -> Self {
        Self { key, held: Vec::new() }
    }
}

impl Chord {
    /// A name such as `Enter` or `Control+a`.
    pub fn parse(chord: &str) -> Result<Self, Error> {
        let unknown = || {
            Error::new(Code::BadParams, "`key` does not name a key").with_remedy(
                "Give one character or a name such as Enter, Tab, Escape, Space, ArrowDown or F2, after any of \
                 Control+, Shift+, Alt+ and Meta+. To enter text, use the action `type`.",
            )
        };
        let split = chord.char_indices().rev().skip(1).find(|(_, c)| *c == '+');
        let (held, last) = split.map_or(("", chord), |(at, _)| (&chord[..at], &chord[at + 1..]));
        let modifier = |name| match Key::named(name) {
            Some(Key::Named(name @ ("Alt" | "Control" | "Meta" | "Shift"))) => Ok(name),
            _ => Err(unknown()),
        };
        let held = held.split('+').filter(|_| !held.is_empty()).map(modifier).collect::<Result<_, _>>()?;
        Ok(Self { key: Key::named(last).ok_or_else(unknown)?, held })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_not_a_key() {
        for chord in ["", "hello", "a+b", "Control+", "F13"] {
            assert_eq!(Chord::parse(chord).unwrap_err().code, Code::BadParams, "{chord}");
        }
    }
}
