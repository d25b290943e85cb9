//! The log by time: for each minute, hour and day, where its events lie and how its verdicts went.

use std::collections::BTreeMap;
use std::ops::Range;

use glassledger_ledger::Event;
use glassledger_schemas::pack::Outcome;
use redb::{ReadableTable, TableDefinition, WriteTransaction};

use super::Index;
use crate::record::failure::Fault;
use crate::record::labels::{DECISION, Labels};

/// The order of a bucket's counts.
pub const OUTCOMES: [Outcome; 4] = [Outcome::Pass, Outcome::Fail, Outcome::Inconclusive, Outcome::Blocked];
pub(in crate::record) const MINUTE: i64 = 60_000;
pub(in crate::record) const HOUR: i64 = 60 * MINUTE;
pub(in crate::record) const DAY: i64 = 24 * HOUR;

/// The first seq, the last, and the counts.
type Row = (u64, u64, [u64; 4]);

/// A bucket's length in milliseconds and its number since 1970, to its row.
const BUCKETS: TableDefinition<(i64, i64), Row> = TableDefinition::new("buckets");

/// Rows by the minute, for events that are not yet in the table.
#[derive(Default)]
pub(super) struct Tally(BTreeMap<i64, Row>);

fn join(row: &mut Row, (first, last, counts): Row) {
    *row = (row.0.min(first), row.1.max(last), std::array::from_fn(|place| row.2[place] + counts[place]));
}

impl Tally {
    pub(super) fn add(&mut self, event: &Event, labels: Option<&Labels<'_>>) {
        let outcome = labels.filter(|labels| labels.kind == DECISION).and_then(Labels::outcome);
        let row = (event.seq(), event.seq(), OUTCOMES.map(|counted| u64::from(outcome == Some(counted))));
        self.0.entry(event.time_ms().div_euclid(MINUTE)).and_modify(|held| join(held, row)).or_insert(row);
    }

    fn rows(&self) -> BTreeMap<(i64, i64), Row> {
        let mut rows = BTreeMap::new();
        for (length, (minute, row)) in
            [MINUTE, HOUR, DAY].into_iter().flat_map(|length| self.0.iter().map(move |it| (length, it)))
        {
            rows.entry((length, minute.div_euclid(length / MINUTE)))
                .and_modify(|held| join(held, *row))
                .or_insert(*row);
        }
        rows
    }

    pub(super) fn save(&self, transaction: &WriteTransaction) -> Result<(), Fault> {
        let mut table = transaction.open_table(BUCKETS)?;
        for (bucket, mut row) in self.rows() {
            table.get(bucket)?.into_iter().for_each(|held| join(&mut row, held.value()));
            table.insert(bucket, row)?;
        }
        Ok(())
    }

    pub(super) fn is_all_of(&self, index: &Index) -> Result<bool, Fault> {
        let table = index.0.open_table(BUCKETS)?;
        let held = table.iter()?.map(|row| row.map(|(bucket, row)| (bucket.value(), row.value())));
        Ok(held.collect::<Result<BTreeMap<_, _>, _>>()? == self.rows())
    }
}

impl Index {
    /// The counts of the bucket of this length and number.
    pub(in crate::record) fn counts(&self, length: i64, number: i64) -> Result<[u64; 4], Fault> {
        Ok(self.0.open_table(BUCKETS)?.get((length, number))?.map(|row| row.value().2).unwrap_or_default())
    }

    /// The starts of the earliest and the latest minute that has an event.
    pub(in crate::record) fn period(&self) -> Result<Option<(i64, i64)>, Fault> {
        let table = self.0.open_table(BUCKETS)?;
        let mut starts = table
            .range((MINUTE, i64::MIN)..=(MINUTE, i64::MAX))?
            .map(|row| row.map(|(bucket, _)| bucket.value().1.saturating_mul(MINUTE)));
        let (first, last) = (starts.next().transpose()?, starts.next_back().transpose()?);
        Ok(first.zip(last.or(first)))
    }

    /// Seqs that include every event of the period, even if the clock stepped back.
    pub(in crate::record) fn during(&self, after_ms: i64, before_ms: i64) -> Result<Range<u64>, Fault> {
        let length = if before_ms.saturating_sub(after_ms) <= DAY { MINUTE } else { HOUR };
        let (from, to) = (after_ms.div_euclid(length), before_ms.div_euclid(length));
        let (mut start, mut end) = (u64::MAX, 0);
        for row in self.0.open_table(BUCKETS)?.range((length, from)..=(length, to.max(from)))? {
            let (first, last, _) = row?.1.value();
            (start, end) = (start.min(first), end.max(last + 1));
        }
        Ok(start.min(end)..end)
    }
}
