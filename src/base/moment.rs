//! Dates and times as text: the one parser, and the one spelling.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

pub(crate) const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// What a clock showed, and how far ahead of UTC it was, if that is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Moment {
    pub(crate) clock: DateTime,
    pub(crate) offset: Option<Offset>,
}

impl Moment {
    /// ISO 8601, also with slashes in the date or with UTC spelled out. A month stands for its first day.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut iso = text.strip_suffix(" UTC").map_or_else(|| text.to_owned(), |time| format!("{time}Z"));
        if iso.as_bytes().get("2024".len()) == Some(&b'/') {
            iso = iso.replacen('/', "-", 2);
        }
        if iso.len() == "2024-03".len() {
            iso += "-01";
        }
        let pieces = Pieces::parse(&iso).ok()?;
        let clock = pieces.date().to_datetime(pieces.time().unwrap_or_default());
        Some(Self { clock, offset: pieces.to_numeric_offset() })
    }

    /// A time without an offset is taken as UTC, which keeps such times in order.
    pub(crate) fn since_1970(self) -> SignedDuration {
        self.clock.duration_since(EPOCH)
            - SignedDuration::from_secs(self.offset.map_or(0, Offset::seconds).into())
    }
}

/// A midnight without an offset is only its date, unless the format is `{:#}`.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.clock.date())?;
        if f.alternate() || self.offset.is_some() || self.clock.time() != civil::Time::midnight() {
            write!(f, " {}", self.clock.time())?;
        }
        self.offset.iter().try_for_each(|offset| {
            let minutes = offset.seconds().abs() / 60;
            write!(
                f,
                "{}{:02}:{:02}",
                if offset.is_negative() { '-' } else { '+' },
                minutes / 60,
                minutes % 60
            )?;
            // Local mean times, before the zones were fixed, are off by seconds too.
            let seconds = offset.seconds().abs() % 60;
            if seconds == 0 { Ok(()) } else { write!(f, ":{seconds:02}") }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Moment;

    fn seconds(text: &str) -> Option<f64> {
        Moment::parse(text).map(|moment| moment.since_1970().as_secs_f64())
    }

    #[test]
    fn dates_become_seconds() {
        let same = [
            "1970-02",
            "1970-02-01",
            "1970/02/01",
            "1970-02-01 00:00",
            "1970-02-01T01:30:00+01:30",
            "1970-02-01T00:00:00Z",
            "1970-02-01 00:00:00 UTC",
        ];
        assert_eq!(same.map(seconds), [Some(31.0 * 86_400.0); 7]);
        assert_eq!(seconds("1969-12-31T23:59:59.5"), Some(-0.5));
        assert_eq!(["03/01/2024", "1.3.2024", "2023-02-29", "2024-13", "March"].map(seconds), [None; 5]);
    }

    #[test]
    fn a_spelling_is_read_back() {
        for text in ["2024-02-29", "2024-02-29 00:00:00.000000001", "1969-12-31 00:00:00-03:30"] {
            assert_eq!(Moment::parse(text).unwrap().to_string(), text);
        }
    }
}
