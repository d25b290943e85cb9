//! Timing, and tools taking turns so that a busy moment slows all of them alike.

use std::time::Instant;

use crate::pages::assert_count;

/// A tool with a counter page open.
pub(crate) trait Contender {
    /// Adds one, and returns all that an agent must read to learn what changed.
    fn click(&mut self) -> String;
}

pub(crate) struct Standing {
    pub(crate) name: &'static str,
    pub(crate) median_ms: f64,
    /// The size of the last reply.
    pub(crate) bytes: usize,
}

/// Runs one round that is not counted, then `rounds` more. Every reply must show the new count.
pub(crate) fn race<const N: usize>(rounds: u32, mut field: [(&'static str, &mut dyn Contender); N]) -> [Standing; N] {
    let mut laps: [Vec<(f64, usize)>; N] = std::array::from_fn(|_| Vec::new());
    for count in 1..=rounds + 1 {
        for ((name, contender), laps) in field.iter_mut().zip(&mut laps) {
            let (ms, reply) = timed(|| contender.click());
            assert_count(name, &reply, count);
            laps.push((ms, reply.len()));
        }
    }
    std::array::from_fn(|lane| Standing {
        name: field[lane].0,
        median_ms: median(laps[lane].iter().skip(1).map(|(ms, _)| *ms)),
        bytes: laps[lane].last().unwrap().1,
    })
}

/// Takes a sample from each lane in turn, `rounds` times, and returns each lane's median.
pub(crate) fn in_turns<const N: usize>(rounds: u32, mut lanes: [&mut dyn FnMut(u64) -> f64; N]) -> [f64; N] {
    let samples: Vec<_> = (0..rounds).map(|round| lanes.each_mut().map(|lane| lane(round.into()))).collect();
    std::array::from_fn(|lane| median(samples.iter().map(|round| round[lane])))
}

/// How many a second `count` in `ms` milliseconds are.
pub(crate) fn rate(count: u64, ms: f64) -> f64 {
    count as f64 * 1000.0 / ms
}

pub(crate) fn fastest<'a>(standings: impl IntoIterator<Item = &'a Standing>) -> &'a Standing {
    standings.into_iter().min_by(|a, b| a.median_ms.total_cmp(&b.median_ms)).unwrap()
}

/// How many milliseconds `work` took, and its result.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (f64, T) {
    let began = Instant::now();
    let result = work();
    (began.elapsed().as_secs_f64() * 1000.0, result)
}

pub(crate) fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut sorted: Vec<f64> = samples.into_iter().collect();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2])
}
