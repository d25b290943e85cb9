//! The pointer and the keys, through XTEST.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use glassledger_native::seam::Stroke;
use glassledger_surface::keys::{Chord, Key};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt as _, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode, Keysym,
    MOTION_NOTIFY_EVENT,
};
use x11rb::protocol::xtest::{self, ConnectionExt as _};
use x11rb::{CURRENT_TIME, NONE};

use super::Outcome;
use super::windows::Server;
use crate::lock;

/// How long an app gets to learn of a change to the keyboard's map, or to read keys by the old one.
const REMAPPING: Duration = Duration::from_millis(80);
/// Between the steps of a drag.
const GLIDE: Duration = Duration::from_millis(12);
const SHIFT: Keysym = 0xffe1;
const NAMED: [(&str, Keysym); 19] = [
    ("Backspace", 0xff08),
    ("Tab", 0xff09),
    ("Enter", 0xff0d),
    ("Escape", 0xff1b),
    ("Home", 0xff50),
    ("ArrowLeft", 0xff51),
    ("ArrowUp", 0xff52),
    ("ArrowRight", 0xff53),
    ("ArrowDown", 0xff54),
    ("PageUp", 0xff55),
    ("PageDown", 0xff56),
    ("End", 0xff57),
    ("Insert", 0xff63),
    ("ContextMenu", 0xff67),
    ("Shift", SHIFT),
    ("Control", 0xffe3),
    ("Alt", 0xffe9),
    ("Meta", 0xffeb),
    ("Delete", 0xffff),
];

/// A press of ours that the watch has yet to see: whether it is a key, which, and when it was sent. The server gives
/// ours the same source as any other program's.
pub(super) type Sent = Arc<Mutex<VecDeque<(bool, u32, Instant)>>>;

#[derive(Default)]
pub(super) struct Devices {
    pub(super) sent: Sent,
    /// Keys that had no meaning, and were given that of a character which the layout lacks.
    borrowed: Mutex<Vec<Keycode>>,
}

/// Each key's meanings, without and with Shift.
struct Layout(Vec<(Keycode, [Keysym; 2])>);

fn keysym(key: Key) -> Keysym {
    match key {
        Key::Character(character @ (' '..='~' | '\u{a0}'..='\u{ff}')) => character.into(),
        Key::Character(character) => 0x0100_0000 + u32::from(character),
        Key::Function(number) => 0xffbd + u32::from(number),
        Key::Named(name) => NAMED.iter().find(|it| it.0 == name).map_or(NONE, |it| it.1),
    }
}

impl Layout {
    fn read(server: &Server) -> Outcome<Self> {
        let (first, last) = (server.connection.setup().min_keycode, server.connection.setup().max_keycode);
        let map = server.connection.get_keyboard_mapping(first, last - first + 1)?.reply()?;
        let rows = map.keysyms.chunks(map.keysyms_per_keycode.max(1).into());
        Ok(Self((first..=last).zip(rows).map(|(code, row)| (code, [row[0], *row.get(1).unwrap_or(&NONE)])).collect()))
    }

    /// The key, and whether it needs Shift.
    fn find(&self, wanted: Keysym) -> Option<(Keycode, bool)> {
        (0..2).find_map(|level| {
            self.0.iter().find(|(_, meanings)| meanings[level] == wanted).map(|(code, _)| (*code, level == 1))
        })
    }
}

impl Devices {
    pub(super) fn send(&self, server: &Server, strokes: &[Stroke]) -> Outcome<()> {
        server.connection.extension_information(xtest::X11_EXTENSION_NAME)?.ok_or("the X server lacks it")?;
        let mut is_held = false;
        for stroke in strokes {
            match stroke {
                Stroke::Move { x, y } => {
                    if is_held {
                        server.connection.flush()?;
                        sleep(GLIDE);
                    }
                    server.connection.xtest_fake_input(
                        MOTION_NOTIFY_EVENT,
                        0,
                        CURRENT_TIME,
                        server.root,
                        *x as i16,
                        *y as i16,
                        0,
                    )?;
                }
                Stroke::Button { secondary, down, .. } => {
                    is_held = *down;
                    self.fake(server, false, if *secondary { 3 } else { 1 }, *down)?;
                }
                Stroke::Wheel { across, down } => {
                    for (notches, back) in [(down, 4), (across, 6)] {
                        for _ in 0..notches.abs() {
                            [true, false]
                                .into_iter()
                                .try_for_each(|down| self.fake(server, false, back + u8::from(*notches > 0), down))?;
                        }
                    }
                }
                Stroke::Key(chord) => self.type_chords(server, std::slice::from_ref(chord))?,
                Stroke::Text(text) => {
                    self.type_chords(server, &text.chars().map(|it| Key::Character(it).into()).collect::<Vec<_>>())?
                }
            }
        }
        // The server has delivered all of it once it answers.
        if strokes.is_empty() { Ok(()) } else { server.focus().map(drop) }
    }

    fn fake(&self, server: &Server, is_key: bool, detail: u8, down: bool) -> Outcome<()> {
        if down {
            lock(&self.sent).push_back((is_key, detail.into(), Instant::now()));
        }
        let kind = [[BUTTON_RELEASE_EVENT, BUTTON_PRESS_EVENT], [KEY_RELEASE_EVENT, KEY_PRESS_EVENT]]
            [usize::from(is_key)][usize::from(down)];
        server.connection.xtest_fake_input(kind, detail, CURRENT_TIME, NONE, 0, 0, 0)?;
        Ok(())
    }

    fn type_chords(&self, server: &Server, chords: &[Chord]) -> Outcome<()> {
        let mut layout = Layout::read(server)?;
        for (at, Chord { key, held }) in chords.iter().enumerate() {
            if layout.find(keysym(*key)).is_none() {
                self.borrow_keys(server, &chords[at..])?;
                layout = Layout::read(server)?;
            }
            let code = |keysym| layout.find(keysym).ok_or("the keyboard has no such key, and none to spare");
            let (last, is_shifted) = code(keysym(*key))?;
            let held = held
                .iter()
                .map(|name| keysym(Key::Named(name)))
                .chain((is_shifted && !held.contains(&"Shift")).then_some(SHIFT));
            let codes =
                held.map(|keysym| code(keysym).map(|it| it.0)).chain([Ok(last)]).collect::<Result<Vec<_>, _>>()?;
            codes.iter().try_for_each(|code| self.fake(server, true, *code, true))?;
            codes.iter().rev().try_for_each(|code| self.fake(server, true, *code, false))?;
        }
        Ok(())
    }

    /// Gives the spare keys to as many of the coming characters as there is room for.
    fn borrow_keys(&self, server: &Server, coming: &[Chord]) -> Outcome<()> {
        if !lock(&self.borrowed).is_empty() {
            server.focus()?;
            sleep(REMAPPING);
            self.give_back(server)?;
        }
        let layout = Layout::read(server)?;
        let mut lacking = Vec::new();
        for wanted in coming.iter().map(|chord| keysym(chord.key)).filter(|wanted| layout.find(*wanted).is_none()) {
            lacking.extend(Some(wanted).filter(|wanted| !lacking.contains(wanted)));
        }
        // The lowest code is no key to some toolkits.
        for ((code, _), wanted) in layout.0.iter().skip(1).filter(|(_, meanings)| *meanings == [NONE; 2]).zip(lacking) {
            server.connection.change_keyboard_mapping(1, *code, 2, &[wanted; 2])?.check()?;
            lock(&self.borrowed).push(*code);
        }
        sleep(REMAPPING);
        Ok(())
    }

    pub(super) fn give_back(&self, server: &Server) -> Outcome<()> {
        for code in std::mem::take(&mut *lock(&self.borrowed)) {
            server.connection.change_keyboard_mapping(1, code, 2, &[NONE; 2])?.check()?;
        }
        Ok(())
    }
}
