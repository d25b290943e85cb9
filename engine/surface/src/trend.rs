//! Whether repeating one action leaks.
//!
//! Apps grow for good reasons, so a leak is claimed only when the same action on the same target has been repeated
//! for long enough, both memory and handles rose throughout, and the rise survives a garbage collection.

use std::time::{Duration, Instant};

use crate::driver::Resources;

const SAMPLE_GAP: Duration = Duration::from_millis(500);
const KEPT: usize = 64;
const FEWEST_SAMPLES: usize = 6;
const SHORTEST_SPAN: Duration = Duration::from_secs(20);
const LONG_SESSION: Duration = Duration::from_secs(300);
/// Less than this is compiled code and caches.
const LEAST_MEMORY: u64 = 2 << 20;
/// Handles that each new node of the tree accounts for.
const HANDLES_PER_NODE: u64 = 4;

#[derive(Debug, Clone, Copy)]
struct Sample {
    at: Instant,
    resources: Resources,
    nodes: u64,
}

/// The samples taken after each repetition of one action.
#[derive(Debug, Clone, Default)]
pub struct Trend {
    /// Taken after a garbage collection.
    first: Option<Sample>,
    recent: Vec<Sample>,
    last_seen: Option<Instant>,
}

/// A leak, by what was retained over how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Leak {
    pub growth: Resources,
    pub span: Duration,
}

impl Leak {
    /// The reason that GlassPane's circuit breaker gives.
    pub fn breaker_reason(&self) -> String {
        format!("degradation|memory+handles; longSession={}", self.span >= LONG_SESSION)
    }
}

impl std::fmt::Display for Leak {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (megabytes, handles, seconds) = (self.growth.memory_bytes >> 20, self.growth.handles, self.span.as_secs());
        write!(
            f,
            "repeating this action for {seconds} s has retained {megabytes} MB and {handles} nodes, listeners or files"
        )
    }
}

impl Trend {
    /// Notes a repetition. Says whether to take a sample, and if so whether to collect garbage first.
    pub fn wants_sample(&mut self, now: Instant) -> Option<bool> {
        let due = now.duration_since(*self.last_seen.get_or_insert(now)) >= SAMPLE_GAP;
        due.then(|| {
            self.last_seen = Some(now);
            self.first.is_none()
        })
    }

    /// Adds a sample, and says whether the rise is steady enough to be worth confirming.
    pub fn add(&mut self, at: Instant, resources: Resources, nodes: usize) -> bool {
        let sample = Sample { at, resources, nodes: nodes as u64 };
        self.first.get_or_insert(sample);
        if self.recent.len() == KEPT {
            self.recent.remove(0);
        }
        self.recent.push(sample);
        // Garbage comes and goes, so the floor of each third of the samples is what must rise.
        let rises = |measure: fn(&Resources) -> u64| {
            let thirds = self.recent.chunks(self.recent.len().div_ceil(3));
            let floors: Vec<_> = thirds.map(|third| third.iter().map(|one| measure(&one.resources)).min()).collect();
            floors.is_sorted_by(|earlier, later| earlier < later)
        };
        self.recent.len() >= FEWEST_SAMPLES
            && self.leak(sample).is_some()
            && rises(|r| r.memory_bytes)
            && rises(|r| r.handles)
    }

    /// Judges by a sample taken after a garbage collection. If the rise was garbage, the trend starts again.
    pub fn confirm(&mut self, at: Instant, resources: Resources, nodes: usize) -> Option<Leak> {
        let sample = Sample { at, resources, nodes: nodes as u64 };
        let leak = self.leak(sample);
        if leak.is_none() {
            (self.first, self.recent) = (Some(sample), vec![sample]);
        }
        leak
    }

    fn leak(&self, last: Sample) -> Option<Leak> {
        let first = self.first?;
        let shown = HANDLES_PER_NODE * last.nodes.saturating_sub(first.nodes);
        let growth = Resources {
            memory_bytes: last.resources.memory_bytes.checked_sub(first.resources.memory_bytes)?,
            handles: last.resources.handles.checked_sub(first.resources.handles + shown)?,
        };
        let span = last.at.duration_since(first.at);
        let large =
            growth.memory_bytes >= LEAST_MEMORY && growth.handles + 1 >= self.recent.len().max(FEWEST_SAMPLES) as u64;
        (large && span >= SHORTEST_SPAN).then_some(Leak { growth, span })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Repeats an action once a second, with these growths per repetition, and says when a leak is first confirmed.
    fn first_leak(megabytes: u64, handles: u64, nodes: usize, collectable: bool) -> Option<u64> {
        let (start, mut trend) = (Instant::now(), Trend::default());
        (0..60).find(|second| {
            let (at, nodes) = (start + Duration::from_secs(*second), nodes * *second as usize);
            let held = Resources { memory_bytes: (second * megabytes) << 20, handles: second * handles };
            trend.add(at, held, nodes)
                && trend.confirm(at, if collectable { Resources::default() } else { held }, nodes).is_some()
        })
    }

    #[test]
    fn a_steady_leak_is_confirmed_after_twenty_seconds() {
        assert_eq!(first_leak(1, 3, 0, false), Some(20));
    }

    #[test]
    fn garbage_one_driver_alone_and_a_growing_list_are_no_leak() {
        assert_eq!(first_leak(1, 3, 0, true), None);
        assert_eq!(first_leak(1, 0, 0, false), None);
        assert_eq!(first_leak(0, 3, 0, false), None);
        assert_eq!(first_leak(1, 30, 10, false), None);
    }
}
