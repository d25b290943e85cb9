//! Verdicts over time.

use glassledger_schemas::Error;

use super::Archive;
use crate::record::views::tally::{DAY, HOUR, MINUTE};

/// A period that ends with the log's latest event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Hour,
    Day,
    Month,
}

#[derive(Debug)]
pub struct Bucket {
    pub start_ms: i64,
    /// In the order of [`OUTCOMES`](super::OUTCOMES).
    pub counts: [u64; 4],
}

impl Span {
    pub fn bucket_ms(self) -> i64 {
        self.shape().0
    }

    /// The length of a bucket, and how many there are.
    fn shape(self) -> (i64, i64) {
        match self {
            Self::Hour => (MINUTE, 60),
            Self::Day => (HOUR, 24),
            Self::Month => (DAY, 30),
        }
    }
}

impl Archive {
    /// The buckets of `span`, oldest first. By default, those of the shortest span that covers the whole log.
    pub fn tally(&self, span: Option<Span>) -> Result<(Span, Vec<Bucket>), Error> {
        self.look(|_, index| {
            let (first, last) = index.period()?.unwrap_or_default();
            let covers =
                |span: &Span| last.div_euclid(span.bucket_ms()) - first.div_euclid(span.bucket_ms()) < span.shape().1;
            let span = span.or([Span::Hour, Span::Day].into_iter().find(covers)).unwrap_or(Span::Month);
            let (length, count) = span.shape();
            let numbers = (0..count).rev().map(|back| last.div_euclid(length) - back);
            let buckets = numbers.map(|number| {
                index.counts(length, number).map(|counts| Bucket { start_ms: number.saturating_mul(length), counts })
            });
            Ok((span, buckets.collect::<Result<_, _>>()?))
        })
    }
}
