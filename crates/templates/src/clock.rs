//! `#now(format)` and `#utcnow(format)`, whose formats are those of .NET.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Longer ones first, so that each is matched whole.
const PATTERNS: [(&str, &str); 15] = [
    ("yyyy", "%Y"),
    ("yy", "%y"),
    ("MMMM", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("dddd", "%A"),
    ("ddd", "%a"),
    ("dd", "%d"),
    ("HH", "%H"),
    ("hh", "%I"),
    ("mm", "%M"),
    ("ss", "%S"),
    ("fff", "%3f"),
    ("tt", "%p"),
    ("zzz", "%:z"),
];

pub struct Clock {
    is_utc: bool,
    /// For `strftime`.
    format: String,
}

impl Clock {
    /// `None` for a format with a letter that it does not know.
    pub fn new(is_utc: bool, format: &str) -> Option<Self> {
        let mut rest = match format.trim() {
            "" | "s" => "yyyy-MM-ddTHH:mm:ss",
            "o" | "O" if is_utc => "yyyy-MM-ddTHH:mm:ss.fff0000Z",
            "o" | "O" => "yyyy-MM-ddTHH:mm:ss.fff0000zzz",
            "u" => return Self::new(true, "yyyy-MM-dd HH:mm:ssZ"),
            custom => custom,
        };
        let mut format = String::new();
        while let Some(first) = rest.chars().next() {
            let (length, directive) = match PATTERNS.iter().find(|(pattern, _)| rest.starts_with(pattern)) {
                Some((pattern, directive)) => (pattern.len(), *directive),
                None if first == '%' || (first.is_alphabetic() && !"TZ".contains(first)) => return None,
                None => (first.len_utf8(), &rest[..first.len_utf8()]),
            };
            format.push_str(directive);
            rest = &rest[length..];
        }
        Some(Clock { is_utc, format })
    }

    pub fn show(&self, moment: Timestamp) -> String {
        // A test must give the same on every machine.
        let is_test = pipewright_record::clock::fixed().is_some();
        let zone = if self.is_utc || is_test { TimeZone::UTC } else { TimeZone::system() };
        moment.to_zoned_datetime(zone).strftime(&self.format).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_read_as_in_dot_net() {
        let show = |format| Clock::new(true, format).map(|clock| clock.show("2026-03-01T17:05:09Z".parse().unwrap()));
        assert_eq!(show("s").unwrap(), "2026-03-01T17:05:09");
        assert_eq!(show("o").unwrap(), "2026-03-01T17:05:09.0000000Z");
        assert_eq!(show("dd MMM yy, hh:mm tt").unwrap(), "01 Mar 26, 05:05 PM");
        assert_eq!(show("YYYY"), None);
    }
}
