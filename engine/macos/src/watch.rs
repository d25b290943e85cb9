//! Watching for input that we did not send, and saying whenever the watch is blind.

use std::path::PathBuf;
use std::sync::Arc;

use glassledger_native::feed::Feed;

use crate::bundle;
use crate::grants::Permission;
use crate::pump::{Pump, TURN};
use crate::system::{System, Tap, Tapped};

/// How often in a row a tap that the system turned off is turned on again.
const REVIVALS: u32 = 8;
/// The permission is checked once in so many turns, since that asks another process.
const TURNS_A_CHECK: u32 = 20;

/// Marks what this daemon sends to one app. To the watch on any other app, that is somebody else's input.
pub(crate) fn tag(pid: u32) -> i64 {
    (i64::from(std::process::id()) << 32) | i64::from(pid)
}

/// `None` if input cannot be watched, in which case the feed has been told why.
pub(crate) fn start(system: Arc<dyn System>, pid: u32, feed: &Arc<Feed>) -> Option<Pump> {
    let shared = feed.clone();
    let started = Pump::start("input-tap", move || {
        // Without the permission a tap can still be made, and hears no keys.
        Permission::InputMonitoring.require(&*system)?;
        let tap = system.tap().ok_or("the system refused an event tap")?;
        let own = system.process(pid).and_then(|process| Some(bundle::folder_of(&process.program?)?.to_owned()));
        let mut watch =
            Watch { system, feed: shared, tap, pid, own, told: None, allowed: Ok(()), revivals: 0, turns: 0 };
        watch.check();
        Ok(move || watch.turn())
    });
    let started = started.unwrap_or_else(|error| Err(format!("no thread could watch input: {error}")));
    started.map_err(|reason| feed.watching(Err(reason))).ok()
}

struct Watch {
    system: Arc<dyn System>,
    feed: Arc<Feed>,
    tap: Box<dyn Tap>,
    pid: u32,
    /// The app's bundle.
    own: Option<PathBuf>,
    told: Option<Result<(), String>>,
    allowed: Result<(), String>,
    revivals: u32,
    turns: u32,
}

impl Watch {
    fn turn(&mut self) {
        for tapped in self.tap.wait(TURN) {
            match tapped {
                Tapped::Input { tag: given, target } => {
                    self.revivals = 0;
                    if given != tag(self.pid) {
                        self.feed.pressed(self.is_elsewhere(target));
                    }
                }
                Tapped::Disabled => self.tell(Err(turned_off())),
            }
        }
        self.turns = (self.turns + 1) % TURNS_A_CHECK;
        if self.turns == 0 {
            self.allowed = Permission::InputMonitoring.require(&*self.system);
        }
        self.check();
    }

    fn check(&mut self) {
        if !self.tap.is_enabled() {
            self.tell(Err(turned_off()));
            if self.revivals < REVIVALS {
                self.revivals += 1;
                self.tap.enable();
            }
        } else if self.system.is_input_secure() {
            self.tell(Err("keys cannot be watched while a password field or Secure Keyboard Entry is on".into()));
        } else {
            self.tell(self.allowed.clone());
        }
    }

    /// The feed takes each `Ok` for a new start, so it hears only of changes.
    fn tell(&mut self, state: Result<(), String>) {
        if self.told.as_ref() != Some(&state) {
            self.feed.watching(state.clone());
            self.told = Some(state);
        }
    }

    /// An app's file panels and helpers are other processes, so another pid alone does not prove it.
    fn is_elsewhere(&self, target: u32) -> bool {
        let program = (target != self.pid && target != 0).then(|| self.system.process(target)?.program).flatten();
        program.is_some_and(|program| {
            bundle::is_ordinary_app(&program) && self.own.as_ref().is_none_or(|own| !program.starts_with(own))
        })
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.feed.watching(Err("the watch on input has ended".into()));
    }
}

fn turned_off() -> String {
    "the system turned the event tap off".into()
}
