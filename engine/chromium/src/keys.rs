//! The events that a US keyboard sends for each key.

use glassledger_schemas::Error;
use glassledger_surface::keys::{self, Chord};
use serde_json::{Value, json};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// Each key's name and Windows key code.
const NAMED: &[(&str, u32)] = &[
    ("Backspace", 8),
    ("Tab", 9),
    ("Enter", 13),
    ("Shift", 16),
    ("Control", 17),
    ("Alt", 18),
    ("Escape", 27),
    ("PageUp", 33),
    ("PageDown", 34),
    ("End", 35),
    ("Home", 36),
    ("ArrowLeft", 37),
    ("ArrowUp", 38),
    ("ArrowRight", 39),
    ("ArrowDown", 40),
    ("Insert", 45),
    ("Delete", 46),
    ("Meta", 91),
    ("ContextMenu", 93),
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

impl Key {
    /// A name such as `Enter` or `Control+a`.
    pub(crate) fn parse(chord: &str) -> Result<Self, Error> {
        let Chord { key, held } = Chord::parse(chord)?;
        let mut key = Self::of(key);
        for (name, bit) in [("Alt", ALT), ("Control", CONTROL), ("Meta", META), ("Shift", SHIFT)] {
            key.modifiers |= if held.contains(&name) { bit } else { 0 };
        }
        if key.modifiers & SHIFT != 0 && key.name.len() == 1 {
            (key.name, key.text) = (key.name.to_ascii_uppercase(), key.text.to_ascii_uppercase());
        }
        if key.modifiers & !SHIFT != 0 {
            key.text.clear();
        }
        Ok(key)
    }

    fn of(key: keys::Key) -> Self {
        let (name, number) = match key {
            keys::Key::Character(character) => return Self::character(character),
            keys::Key::Function(number) => (format!("F{number}"), 111 + u32::from(number)),
            keys::Key::Named(name) => (name.to_owned(), NAMED.iter().find(|it| it.0 == name).map_or(0, |it| it.1)),
        };
        let side = if matches!(number, 16..=18 | 91) { "Left" } else { "" };
        let text = if name == "Enter" { "\r" } else { "" };
        Self { code: format!("{name}{side}"), name, number, text: text.into(), modifiers: 0 }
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
}
