//! Times, ages and sizes as people write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use crate::id::now_ms;

const AGES: [(&str, u64); 5] = [("w", 604_800_000), ("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000)];
const SIZES: [(&str, u64); 5] =
    [("TB", 1_000_000_000_000), ("GB", 1_000_000_000), ("MB", 1_000_000), ("kB", 1000), ("B", 1)];
const BINARY_SIZES: [(&str, u64); 4] = [("TiB", 1 << 40), ("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];

pub fn age_ms(text: &str) -> Result<u64, &'static str> {
    quantity(text, &AGES, str::eq).ok_or("expected a number and s, m, h, d or w, such as 30d")
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let units = [&SIZES[..], &BINARY_SIZES].concat();
    quantity(text, &units, str::eq_ignore_ascii_case).ok_or("expected a number and B, kB, MB, GB or TB, such as 500MB")
}

pub fn time_ms(text: &str) -> Result<i64, &'static str> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let stated = text.parse::<Timestamp>().ok().or_else(in_utc).map(Timestamp::as_millisecond);
    (stated.or_else(|| Some(now_ms().saturating_sub_unsigned(age_ms(text).ok()?))))
        .ok_or("expected a date such as 2026-03-01, a time such as 2026-03-01T09:30:00Z, or an age such as 2h")
}

pub fn show_age(ms: u64) -> String {
    let (unit, length) =
        AGES.into_iter().find(|(_, length)| ms >= *length && ms.is_multiple_of(*length)).unwrap_or(AGES[4]);
    format!("{}{unit}", ms as f64 / length as f64)
}

pub fn show_bytes(bytes: u64) -> String {
    let (unit, size) = SIZES.into_iter().find(|(_, size)| bytes >= *size).unwrap_or(SIZES[4]);
    format!("{} {unit}", (bytes as f64 / size as f64 * 10.0).round() / 10.0)
}

fn quantity(text: &str, units: &[(&str, u64)], is_named: impl Fn(&str, &str) -> bool) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit() && character != '.')?);
    let (_, factor) = units.iter().find(|(name, _)| is_named(name, unit.trim()))?;
    Some(number.parse::<f64>().ok()? * *factor as f64).filter(|amount| *amount < 1e18).map(|amount| amount as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_need_a_unit_and_read_back() {
        assert_eq!(["90m", "1.5h", "0s"].map(age_ms), [Ok(5_400_000), Ok(5_400_000), Ok(0)]);
        assert_eq!(["2kb", "1.5 GB", "1MiB"].map(bytes), [Ok(2000), Ok(1_500_000_000), Ok(1 << 20)]);
        // A capital M is more likely meant as months than as minutes.
        for bad in ["", "30", "d", "-1d", "1M", "1e3s", "99999999999999w"] {
            assert!(age_ms(bad).is_err() && bytes(bad).is_err(), "{bad}");
        }
        assert_eq!((show_age(5_400_000), show_bytes(1_540_000)), ("90m".into(), "1.5 MB".into()));
    }

    #[test]
    fn a_time_without_an_offset_is_utc() {
        let times = ["1970-01-02", "1970-01-02T00:00", "1970-01-02 00:00:00Z", "1970-01-02T02:00:00+02:00"];
        assert_eq!(times.map(time_ms), [Ok(86_400_000); 4]);
        assert!(time_ms("1970-02-30").is_err());
    }
}
