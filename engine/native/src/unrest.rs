//! Which elements change by themselves, and from that, whether a change is the action's.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use glassledger_surface::driver::Origin;

use crate::seam::Id;

/// An element that has been still for this long is no longer suspected.
const MEMORY: Duration = Duration::from_secs(300);

/// How soon after the input a change was first seen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// As soon as the handler can have run.
    Immediate,
    /// Within the time of a short timer.
    Prompt,
    Late,
}

#[derive(Default)]
pub(crate) struct Unrest(HashMap<Id, History>);

struct History {
    last: Instant,
    /// Its changes since the last action.
    recent: Vec<Instant>,
}

/// What is known of one change.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sighting {
    pub(crate) phase: Phase,
    /// It is a change of the control that was used.
    pub(crate) is_own: bool,
    /// The app was watched at rest for long enough, or else the control itself has shown that the action took effect.
    pub(crate) is_founded: bool,
    /// The app's probe reported a handler and a change of state.
    pub(crate) is_vouched: bool,
    pub(crate) is_clock: bool,
}

impl Unrest {
    /// `id` changed at these times while nothing was done.
    pub(crate) fn note(&mut self, id: Id, times: &[Instant]) {
        let Some(&last) = times.last() else { return };
        let history = self.0.entry(id).or_insert(History { last, recent: Vec::new() });
        history.last = last;
        history.recent.extend(times);
        history.recent.drain(..history.recent.len().saturating_sub(16));
    }

    /// An action has ended.
    pub(crate) fn begin_rest(&mut self) {
        self.0.retain(|_, history| history.last.elapsed() < MEMORY);
        self.0.values_mut().for_each(|history| history.recent.clear());
    }

    pub(crate) fn has_moved(&self, id: Id) -> bool {
        self.0.contains_key(&id)
    }

    pub(crate) fn is_running(&self, id: Id) -> bool {
        self.0.get(&id).is_some_and(|history| history.recent.len() >= 2)
    }

    /// Elements that were ticking steadily until `input`, and should have ticked again by `now`.
    pub(crate) fn overdue(&self, input: Instant, now: Instant) -> impl Iterator<Item = Id> {
        self.0.iter().filter_map(move |(id, history)| {
            let longest = history.recent.windows(2).map(|pair| pair[1] - pair[0]).max()?;
            let was_ticking = input.saturating_duration_since(history.last) <= longest * 2;
            (was_ticking && now - input > longest * 2).then_some(*id)
        })
    }

    /// `keys` are the element, and for one that came or went, what it did so in.
    pub(crate) fn origin(&self, keys: &[Id], seen: Sighting) -> Origin {
        let has_moved = keys.iter().any(|id| self.has_moved(*id));
        match seen.phase {
            _ if keys.iter().any(|id| self.is_running(*id)) => Origin::Coincident,
            Phase::Immediate | Phase::Prompt if seen.is_own && !(has_moved && seen.is_clock) => Origin::Action,
            _ if !seen.is_founded || seen.is_clock => Origin::Coincident,
            Phase::Immediate if has_moved => Origin::Contested,
            _ if has_moved && seen.is_vouched => Origin::Contested,
            _ if has_moved => Origin::Coincident,
            Phase::Late if !seen.is_vouched && !seen.is_own => Origin::Coincident,
            _ => Origin::Action,
        }
    }
}

/// Whether two texts are readings of one clock. One that shows minutes ticks too seldom to be seen at rest.
pub(crate) fn is_clock(before: &str, after: &str) -> bool {
    let has_time = |text: &str| {
        let is_time = |it: &[u8]| it[1] == b':' && [it[0], it[2], it[3]].iter().all(u8::is_ascii_digit);
        text.as_bytes().windows(4).any(is_time)
    };
    let words = |text: &str| text.chars().filter(|character| !character.is_ascii_digit()).collect::<String>();
    has_time(before) && has_time(after) && words(before) == words(after)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Sighting =
        Sighting { phase: Phase::Prompt, is_own: false, is_founded: true, is_vouched: false, is_clock: false };

    #[test]
    fn only_a_prompt_change_of_what_was_still_is_the_actions() {
        let (mut unrest, now) = (Unrest::default(), Instant::now());
        unrest.note(1, &[now]);
        unrest.note(2, &[now, now]);
        let (immediate, late) =
            (Sighting { phase: Phase::Immediate, ..PLAIN }, Sighting { phase: Phase::Late, ..PLAIN });
        for (id, seen, origin) in [
            (0, PLAIN, Origin::Action),
            (0, late, Origin::Coincident),
            (0, Sighting { is_vouched: true, ..late }, Origin::Action),
            (0, Sighting { is_founded: false, ..immediate }, Origin::Coincident),
            (0, Sighting { is_founded: false, is_own: true, ..PLAIN }, Origin::Action),
            (0, Sighting { is_clock: true, ..immediate }, Origin::Coincident),
            (1, PLAIN, Origin::Coincident),
            (1, immediate, Origin::Contested),
            (2, Sighting { is_own: true, is_vouched: true, ..immediate }, Origin::Coincident),
        ] {
            assert_eq!(unrest.origin(&[id], seen), origin, "{id} {seen:?}");
        }
        unrest.begin_rest();
        assert_eq!(unrest.origin(&[2], PLAIN), Origin::Coincident, "what ticked before another action stays suspect");
    }

    #[test]
    fn a_time_of_day_is_a_clock_and_a_count_is_not() {
        assert!(is_clock("Now 9:59", "Now 10:00"));
        assert!(!is_clock("Count: 1", "Count: 2") && !is_clock("Waiting", "Saved at 10:00"));
    }
}
