//! Outcomes over time, as the geometry of stacked bars.

use glassledger_engine::archive::{Bucket, OUTCOMES, Span};
use glassledger_schemas::id::timestamp;
use glassledger_schemas::pack::Outcome;

/// The share of its slot that a bar fills.
const FILL: f64 = 0.72;

/// Lengths are percentages of the plot.
pub(super) struct Chart {
    pub(super) bars: Vec<Bar>,
    pub(super) top: u64,
    pub(super) ticks: Vec<String>,
    pub(super) totals: Vec<(Outcome, u64)>,
}

pub(super) struct Bar {
    pub(super) x: f64,
    pub(super) width: f64,
    pub(super) parts: Vec<Part>,
    pub(super) label: String,
    pub(super) after: String,
    pub(super) before: String,
}

pub(super) struct Part {
    pub(super) outcome: Outcome,
    pub(super) y: f64,
    pub(super) height: f64,
}

impl Chart {
    pub(super) fn of(span: Span, buckets: &[Bucket]) -> Self {
        let total = |bucket: &Bucket| bucket.counts.iter().sum::<u64>();
        // Even, so that the line at half has a whole number.
        let top = buckets.iter().map(total).max().unwrap_or_default().max(2).next_multiple_of(2);
        let (slot, name) = (100.0 / buckets.len() as f64, |bucket: &Bucket| name(span, bucket.start_ms));
        let bar = |(place, bucket): (usize, &Bucket)| {
            let (mut y, counted) = (100.0, OUTCOMES.into_iter().zip(bucket.counts).filter(|(_, count)| *count > 0));
            let words: Vec<_> = counted.clone().map(|(outcome, count)| format!("{count} {outcome}")).collect();
            let part = |(outcome, count)| {
                let height = 100.0 * count as f64 / top as f64;
                y -= height;
                Part { outcome, y, height }
            };
            Bar {
                x: slot * (place as f64 + (1.0 - FILL) / 2.0),
                width: slot * FILL,
                parts: counted.map(part).collect(),
                label: format!("{}: {}", name(bucket), words.join(", ")),
                after: timestamp(bucket.start_ms)[..16].to_owned(),
                before: timestamp(bucket.start_ms + span.bucket_ms())[..16].to_owned(),
            }
        };
        let ticks = [buckets.first(), buckets.get(buckets.len() / 2), buckets.last()];
        let sum =
            |(place, outcome): (usize, Outcome)| (outcome, buckets.iter().map(|bucket| bucket.counts[place]).sum());
        Self {
            bars: buckets.iter().enumerate().filter(|(_, bucket)| total(bucket) > 0).map(bar).collect(),
            top,
            ticks: ticks.into_iter().flatten().map(name).collect(),
            totals: OUTCOMES.into_iter().enumerate().map(sum).collect(),
        }
    }
}

fn name(span: Span, time_ms: i64) -> String {
    let part = match span {
        Span::Hour => 11..16,
        Span::Day => 5..16,
        Span::Month => 0..10,
    };
    timestamp(time_ms)[part].replace('T', " ")
}
