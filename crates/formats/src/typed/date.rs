//! Dates and times as people write them.
//!
//! The spellings multiply (order, separator, month names, seconds, clock, zone), so trying a `strptime` pattern for
//! each would take hundreds of tries a value. This splits the text once, and jiff judges the calendar.

use jiff::civil::Time;
use pipewright_record::{Date, DateTime};

use crate::DateOrder;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// As POSIX has it, 69 is 1969 and 68 is 2068.
const FIRST_SHORT_YEAR: i32 = 1969;

/// A bare date is midnight. `order` matters only where the day and the month are both numbers and the year is last.
pub(super) fn read(text: &str, order: DateOrder, allows_short_year: bool) -> Option<DateTime> {
    let mut scan = Scan(text);
    let date = scan.date(order, allows_short_year)?;
    if scan.0.is_empty() {
        return Some(DateTime { local: date.to_datetime(Time::midnight()), offset_minutes: None });
    }
    scan.skip(&['T', 't', ' ', ',']).then_some(())?;
    let local = date.to_datetime(scan.time()?);
    let offset_minutes = if scan.0.is_empty() { None } else { Some(scan.offset()?) };
    scan.0.is_empty().then_some(DateTime { local, offset_minutes })
}

pub(super) fn needs_century(text: &str) -> bool {
    let is_read =
        |short| [DateOrder::DayFirst, DateOrder::MonthFirst].iter().any(|order| read(text, *order, short).is_some());
    is_read(true) && !is_read(false)
}

#[derive(Clone, Copy)]
enum Part {
    /// A number and how many digits it has.
    Number(i32, usize),
    Month(i32),
}

/// The text that is left.
struct Scan<'t>(&'t str);

impl<'t> Scan<'t> {
    fn take(&mut self, wanted: impl Fn(&u8) -> bool) -> &'t str {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.bytes().take_while(wanted).count());
        taken
    }

    fn skip(&mut self, marks: &[char]) -> bool {
        let before = self.0.len();
        self.0 = self.0.trim_start_matches(marks);
        self.0.len() < before
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.0.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
        self.0 = &self.0[if found { word.len() } else { 0 }..];
        found
    }

    fn number(&mut self, lengths: std::ops::RangeInclusive<usize>) -> Option<(i32, usize)> {
        let digits = self.take(u8::is_ascii_digit);
        lengths.contains(&digits.len()).then_some((digits.parse().ok()?, digits.len()))
    }

    /// The place among `names` of the next word, which may be cut short to three letters or more.
    fn name(&mut self, names: &[&str]) -> Option<usize> {
        let mut ahead = Scan(self.0);
        let word = Some(ahead.take(u8::is_ascii_alphabetic)).filter(|word| word.len() >= 3)?;
        let place = names.iter().position(|name| Scan(name).eat(word))?;
        self.0 = ahead.0;
        Some(place)
    }

    fn part(&mut self) -> Option<Part> {
        if let Some(month) = self.name(&MONTHS) {
            return Some(Part::Month(month as i32 + 1));
        }
        let (number, length) = self.number(1..=8)?;
        if self.0.starts_with(|letter: char| letter.is_ascii_lowercase()) {
            let _ = ["st", "nd", "rd", "th"].iter().any(|ordinal| self.eat(ordinal));
        }
        Some(Part::Number(number, length))
    }

    fn next_part(&mut self) -> Option<Part> {
        self.skip(&['-', '/', '.', ' ', ',']);
        self.part()
    }

    fn date(&mut self, order: DateOrder, allows_short_year: bool) -> Option<Date> {
        use Part::{Month, Number};
        if self.name(&WEEKDAYS).is_some() {
            self.skip(&[',', '.', ' ']);
        }
        let full_year = |year: i32, length: usize| match length {
            4 => Some(year),
            2 if allows_short_year => Some(FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR).rem_euclid(100)),
            _ => None,
        };
        let (year, month, day) = match self.part()? {
            Number(packed, 8) => (packed / 10_000, packed / 100 % 100, packed % 100),
            first => match (first, self.next_part()?, self.next_part()?) {
                (Number(year, 4), Number(month, 1..=2) | Month(month), Number(day, 1..=2)) => (year, month, day),
                (Number(day, 1..=2), Month(month), Number(year, length))
                | (Month(month), Number(day, 1..=2), Number(year, length)) => (full_year(year, length)?, month, day),
                (Number(one, 1..=2), Number(other, 1..=2), Number(year, length)) => {
                    let (day, month) = if order == DateOrder::DayFirst { (one, other) } else { (other, one) };
                    (full_year(year, length)?, month, day)
                }
                _ => return None,
            },
        };
        Date::new(year as i16, month as i8, day as i8).ok()
    }

    fn time(&mut self) -> Option<Time> {
        let (mut hour, _) = self.number(1..=2)?;
        let minute = if self.eat(":") { self.number(2..=2)?.0 } else { return None };
        let (mut second, mut nanosecond) = (0, 0);
        if self.eat(":") {
            second = self.number(2..=2)?.0;
            if self.eat(".") || self.eat(",") {
                let (fraction, length) = self.number(1..=9)?;
                nanosecond = fraction * 10_i32.pow(9 - length as u32);
            }
        }
        self.skip(&[' ', '\u{a0}', '\u{202f}']);
        if let Some(half) = ["am", "pm"].iter().position(|half| self.eat(half)) {
            hour = (1..=12).contains(&hour).then_some(hour % 12 + 12 * half as i32)?;
            self.skip(&[' ']);
        }
        Time::new(hour as i8, minute as i8, second as i8, nanosecond).ok()
    }

    fn offset(&mut self) -> Option<i16> {
        if ["z", "utc", "gmt"].iter().any(|zone| self.eat(zone)) && self.0.is_empty() {
            return Some(0);
        }
        let sign = if self.eat("-") { -1 } else { self.eat("+").then_some(1)? };
        let (hours, minutes) = match self.number(1..=4)? {
            (packed, 4) => (packed / 100, packed % 100),
            (hours, 1..=2) => (hours, if self.eat(":") { self.number(2..=2)?.0 } else { 0 }),
            _ => return None,
        };
        (hours < 24 && minutes < 60).then_some((sign * (hours * 60 + minutes)) as i16)
    }
}
