//! Dates, and times that keep their offset or their lack of one.

use std::fmt;
use std::io::Write;

pub use jiff::civil::Date;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DateTime {
    /// What the clock on the wall showed.
    pub local: jiff::civil::DateTime,
    /// Minutes east of UTC. A time without a zone is never given one.
    pub offset_minutes: Option<i16>,
}

impl DateTime {
    /// Reads ISO 8601, such as `2026-03-31T08:15:00+02:00`. A bare date is midnight without a zone.
    pub fn parse_iso(text: &str) -> Option<Self> {
        let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
        let offset_minutes = match pieces.to_numeric_offset().map(|offset| offset.seconds()) {
            Some(seconds) if seconds % 60 == 0 => Some(i16::try_from(seconds / 60).ok()?),
            None if pieces.time_zone_annotation().is_none() => None,
            _ => return None,
        };
        Some(DateTime { local: pieces.date().to_datetime(pieces.time().unwrap_or_default()), offset_minutes })
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.local)?;
        match self.offset_minutes {
            None => Ok(()),
            Some(0) => formatter.write_str("Z"),
            Some(minutes) => {
                let sign = if minutes < 0 { '-' } else { '+' };
                write!(formatter, "{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60)
            }
        }
    }
}

pub(crate) fn write_iso(moment: &dyn fmt::Display, out: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    let _ = write!(out, "{moment}");
}
