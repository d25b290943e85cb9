//! Strokes as the system's events.

use std::cell::OnceCell;

use glassledger_native::seam::Stroke;
use glassledger_surface::keys::{Chord, Key};

use crate::system::{Event, Motion, System};

/// Points that one notch of the wheel scrolls.
const NOTCH: i32 = 50;
const SPACE: u16 = 49;
/// The codes up to this one are the keyboard's main block.
const LAST_TYPING_KEY: u16 = 50;
const FUNCTION_KEYS: [u16; 12] = [122, 120, 99, 118, 96, 97, 98, 100, 101, 109, 103, 111];
/// The keys of `a` to `z` on a US keyboard.
const US_LETTERS: [u16; 26] =
    [0, 11, 8, 2, 14, 3, 5, 4, 34, 38, 40, 37, 46, 45, 31, 35, 12, 15, 1, 17, 32, 9, 13, 7, 16, 6];

/// Where the pointer is, and which button is down.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Hand {
    pub(crate) at: (f64, f64),
    held: Option<bool>,
}

/// All the events or none, so that a key that cannot be found leaves nothing half sent.
pub(crate) fn events(system: &dyn System, hand: &mut Hand, strokes: &[Stroke]) -> Result<Vec<Event>, String> {
    let (mut events, mut moved, layout) = (Vec::new(), *hand, OnceCell::new());
    let layout = || layout.get_or_init(|| Layout::of(system));
    for stroke in strokes {
        match *stroke {
            Stroke::Move { x, y } => {
                let by = ((x.round() - moved.at.0.round()) as i64, (y.round() - moved.at.1.round()) as i64);
                moved.at = (x, y);
                let motion = if moved.held.is_some() { Motion::Drag } else { Motion::Move };
                let (secondary, clicks) = (moved.held == Some(true), moved.held.is_some().into());
                events.push(Event::Pointer { at: moved.at, by, motion, secondary, clicks });
            }
            Stroke::Button { secondary, down, count } => {
                moved.held = down.then_some(secondary);
                let motion = if down { Motion::Down } else { Motion::Up };
                events.push(Event::Pointer { at: moved.at, by: (0, 0), motion, secondary, clicks: count });
            }
            Stroke::Wheel { across, down } => {
                let part =
                    |notches: i32, done| if done < notches.unsigned_abs() { -notches.signum() * NOTCH } else { 0 };
                let notch = |done| Event::Wheel { at: moved.at, left: part(across, done), up: part(down, done) };
                events.extend((0..across.unsigned_abs().max(down.unsigned_abs())).map(notch));
            }
            Stroke::Key(ref chord) => events.extend(layout().chord(chord)?),
            Stroke::Text(ref text) => {
                events.extend(text.chars().flat_map(|typed| press(layout().carrier(typed), 0, Some(typed))));
            }
        }
    }
    *hand = moved;
    Ok(events)
}

fn press(code: u16, flags: u64, text: Option<char>) -> [Event; 2] {
    [true, false].map(|down| Event::Key { code, down, flags, text })
}

/// A key's code names its place. The place of `a` on a US keyboard is that of `q` on a French one, where Command with it
/// quits the app.
struct Layout(Vec<(char, u16)>);

impl Layout {
    fn of(system: &dyn System) -> Self {
        Self((0..=LAST_TYPING_KEY).filter_map(|code| Some((system.character(code)?, code))).collect())
    }

    fn find(&self, character: char) -> Option<u16> {
        let plain = character.to_lowercase().next()?;
        self.0.iter().find(|(typed, _)| *typed == plain).map(|(_, code)| *code).or((plain == ' ').then_some(SPACE))
    }

    /// The key for an event that brings its own text.
    fn carrier(&self, character: char) -> u16 {
        self.find(character).unwrap_or_default()
    }

    /// A layout of another script takes its shortcuts from the US places.
    fn shortcut(&self, character: char) -> Option<u16> {
        let letters = || self.0.iter().map(|(typed, _)| typed).filter(|typed| typed.is_alphabetic());
        let is_other_script = letters().next().is_some() && !letters().any(char::is_ascii);
        let letter = ('a'..='z').position(|letter| letter == character.to_ascii_lowercase());
        self.find(character).or(letter.filter(|_| is_other_script).map(|letter| US_LETTERS[letter]))
    }

    fn chord(&self, chord: &Chord) -> Result<Vec<Event>, String> {
        let mut held = chord.held.clone();
        let key = match chord.key {
            Key::Character(typed) if held.is_empty() && !typed.is_uppercase() => {
                Some((self.carrier(typed), Some(typed)))
            }
            Key::Character(typed) if held.is_empty() => {
                held.push("Shift");
                Some((self.carrier(typed), Some(typed)))
            }
            Key::Character(typed) => Some((self.shortcut(typed).ok_or_else(|| no_key(typed))?, None)),
            Key::Named(name) if modifier(name).is_some() => {
                held.push(name);
                None
            }
            Key::Named(name) => Some((named(name).ok_or_else(|| no_key(name))?, None)),
            Key::Function(number) => {
                let code = FUNCTION_KEYS.get(usize::from(number).wrapping_sub(1));
                Some((*code.ok_or_else(|| no_key(format!("F{number}")))?, None))
            }
        };
        let held: Vec<_> = held.into_iter().filter_map(modifier).collect();
        let (mut events, mut flags) = (Vec::new(), 0);
        for &(code, flag) in &held {
            flags |= flag;
            events.push(Event::Key { code, down: true, flags, text: None });
        }
        events.extend(key.into_iter().flat_map(|(code, text)| press(code, flags | own_flags(code), text)));
        for &(code, flag) in held.iter().rev() {
            flags &= !flag;
            events.push(Event::Key { code, down: false, flags, text: None });
        }
        Ok(events)
    }
}

fn no_key(name: impl std::fmt::Display) -> String {
    format!("the keyboard's layout has no key \"{name}\"; for a shifted character, give Shift+ and its key")
}

/// What a keyboard sets for a key by itself: the flag of `fn` beyond the main block, and also the keypad's for arrows.
fn own_flags(code: u16) -> u64 {
    match code {
        123..=126 => (1 << 23) | (1 << 21),
        96..=122 => 1 << 23,
        _ => 0,
    }
}

/// Its code and its flag.
fn modifier(name: &str) -> Option<(u16, u64)> {
    Some(match name {
        "Shift" => (56, 1 << 17),
        "Control" => (59, 1 << 18),
        "Alt" => (58, 1 << 19),
        "Meta" => (55, 1 << 20),
        _ => return None,
    })
}

fn named(name: &str) -> Option<u16> {
    Some(match name {
        "Enter" => 36,
        "Tab" => 48,
        "Backspace" => 51,
        "Escape" => 53,
        "ContextMenu" => 110,
        // A Mac calls it Help.
        "Insert" => 114,
        "Home" => 115,
        "PageUp" => 116,
        "Delete" => 117,
        "End" => 119,
        "PageDown" => 121,
        "ArrowLeft" => 123,
        "ArrowRight" => 124,
        "ArrowDown" => 125,
        "ArrowUp" => 126,
        _ => return None,
    })
}
