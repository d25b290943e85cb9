//! Key names, and the events that a US keyboard sends for them.

use glassledger_schemas::{Code, Error};
use serde_json::{Value, json};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// Each key's name and Windows key code, with other names that people give it.
const NAMED: &[(&str, u32, &[&str])] = &[
    ("Backspace", 8, &[]),
    ("Tab", 9, &[]),
    ("Enter", 13, &["Return"]),
    ("Shift", 16, &[]),
    ("Control", 17, &["Ctrl"]),
    ("Alt", 18, &["Option"]),
    ("Escape", 27, &["Esc"]),
    ("PageUp", 33, &[]),
    ("PageDown", 34, &[]),
    ("End", 35, &[]),
    ("Home", 36, &[]),
    ("ArrowLeft", 37, &["Left"]),
    ("ArrowUp", 38, &["Up"]),
    ("ArrowRight", 39, &["Right"]),
    ("ArrowDown", 40, &["Down"]),
    ("Insert", 45, &[]),
    ("Delete", 46, &["Del"]),
    ("Meta", 91, &["Cmd", "Command"]),
    ("ContextMenu", 93, &[]),
];

/// Each punctuation key's plain and shifted character, code, and Windows key code.
const PUNCTUATION: &[(char, char, &str, u32)] = &[
    (' ', ' ', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Key {
    name: String,
    code: String,
    number: u32,
    text: String,
    modifiers: u8,
}

/// Refuses a chord that names no key.
pub fn check_key(chord: &str) -> Result<(), Error> {
    Key::parse(chord).map(drop)
}

impl Key {
    /// A name such as `Enter` or `Control+a`.
    pub(crate) fn parse(chord: &str) -> Result<Self, Error> {
        let unknown = || {
            Error::new(Code::BadParams, "`key` does not name a key").with_remedy(
                "Give one character or a name such as Enter, Tab, Escape, Space, ArrowDown or F2, after any of \
                 Control+, Shift+, Alt+ and Meta+. To enter text, use the action `type`.",
            )
        };
        let split = chord.char_indices().rev().skip(1).find(|(_, c)| *c == '+');
        let (held, last) = split.map_or(("", chord), |(at, _)| (&chord[..at], &chord[at + 1..]));
        let mut key = Self::named(last).ok_or_else(unknown)?;
        for name in held.split('+').filter(|_| !held.is_empty()) {
            key.modifiers |= match Self::named(name).ok_or_else(unknown)?.name.as_str() {
                "Alt" => ALT,
                "Control" => CONTROL,
                "Meta" => META,
                "Shift" => SHIFT,
                _ => return Err(unknown()),
            };
        }
        if key.modifiers & SHIFT != 0 && key.name.len() == 1 {
            (key.name, key.text) = (key.name.to_ascii_uppercase(), key.text.to_ascii_uppercase());
        }
        if key.modifiers & !SHIFT != 0 {
            key.text.clear();
        }
        Ok(key)
    }

    fn named(given: &str) -> Option<Self> {
        let mut characters = given.chars();
        if let (Some(only), None) = (characters.next(), characters.next()) {
            return Some(Self::character(only));
        }
        if given.eq_ignore_ascii_case("Space") {
            return Some(Self::character(' '));
        }
        let function =
            given.strip_prefix('F').and_then(|number| number.parse().ok()).filter(|number| (1..=12).contains(number));
        let listed = NAMED
            .iter()
            .find(|(name, _, others)| [name].into_iter().chain(*others).any(|name| name.eq_ignore_ascii_case(given)));
        let (name, number) =
            listed.map(|(name, number, _)| (*name, *number)).or(function.map(|number: u32| (given, 111 + number)))?;
        let side = if matches!(number, 16..=18 | 91) { "Left" } else { "" };
        let text = if name == "Enter" { "\r" } else { "" };
        Some(Self { name: name.into(), code: format!("{name}{side}"), number, text: text.into(), modifiers: 0 })
    }

    pub(crate) fn character(character: char) -> Self {
        let upper = character.to_ascii_uppercase();
        let shifted_digit = ")!@#$%^&*(".find(character).map(|digit| digit as u32);
        let punctuation = PUNCTUATION.iter().find(|(plain, shifted, ..)| [*plain, *shifted].contains(&character));
        let (code, number, shifted) = match (character.to_digit(10).or(shifted_digit), punctuation) {
            _ if character.is_ascii_alphabetic() => (format!("Key{upper}"), upper.into(), character == upper),
            (Some(digit), _) => (format!("Digit{digit}"), 48 + digit, shifted_digit.is_some()),
            (_, Some((plain, _, code, number))) => ((*code).to_owned(), *number, character != *plain),
            _ => (String::new(), 0, false),
        };
        Self {
            name: character.into(),
            code,
            number,
            text: character.into(),
            modifiers: if shifted { SHIFT } else { 0 },
        }
    }

    /// The key that an input method reports while it inserts text.
    pub(crate) fn unidentified() -> Self {
        Self { name: "Unidentified".into(), number: 229, ..Self::default() }
    }

    /// The parameters of `Input.dispatchKeyEvent` for going down and for coming up.
    pub(crate) fn events(&self) -> [Value; 2] {
        let event = |kind| json!({ "type": kind, "key": self.name, "code": self.code, "windowsVirtualKeyCode": self.number, "modifiers": self.modifiers });
        let mut down = event(if self.text.is_empty() { "rawKeyDown" } else { "keyDown" });
        down["text"] = self.text.as_str().into();
        // On macOS the menu bar, not the page, turns these chords into editing commands.
        let commands = [("a", "selectAll"), ("c", "copy"), ("v", "paste"), ("x", "cut"), ("z", "undo")];
        if let Some((_, command)) =
            commands.iter().find(|(name, _)| cfg!(target_os = "macos") && self.modifiers == META && *name == self.name)
        {
            down["commands"] = json!([command]);
        }
        [down, event("keyUp")]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chords_parse_to_key_code_and_modifiers() {
        for (chord, name, code, text, modifiers) in [
            ("enter", "Enter", "Enter", "\r", 0),
            ("Ctrl+a", "a", "KeyA", "", CONTROL),
            ("Shift+a", "A", "KeyA", "A", SHIFT),
            ("+", "+", "Equal", "+", SHIFT),
            ("Control++", "+", "Equal", "", CONTROL | SHIFT),
            ("F2", "F2", "F2", "", 0),
        ] {
            let key = Key::parse(chord).unwrap();
            assert_eq!((&*key.name, &*key.code, &*key.text, key.modifiers), (name, code, text, modifiers), "{chord}");
        }
    }

    #[test]
    fn text_is_not_a_key() {
        for chord in ["", "hello", "a+b", "Control+", "F13"] {
            assert_eq!(Key::parse(chord).unwrap_err().code, Code::BadParams, "{chord}");
        }
    }
}
