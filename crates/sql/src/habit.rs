//! The ways in which a column changes a value without an error, even in a database's strictest mode.

use pipewright_record::{Arena, Value};

use crate::cast::{Family, Param, canonical, exact_in_sqlite};
use crate::dialect::LONGEST_POSTGRES_NAME;
use crate::{Column, Dialect};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Habit {
    None,
    /// A `varchar` of this length drops the spaces that stand beyond it.
    DropsSpaces(usize),
    /// PostgreSQL's `name`.
    CutsShort,
    /// In SQLite, a type such as `STRING` or `UUID` has numeric affinity, and makes 7 of `007`.
    ReadsNumbers,
    /// MySQL's `enum` and `set` take a number that is none of their members, given here, for a position.
    CountsMembers(String),
    /// MySQL's `year` makes 2026 of 26.
    GuessesCentury,
    /// PostgreSQL's `time` takes text with a date or a zone, and leaves those out.
    KeepsOnlyClock,
    /// A float, of 4 bytes or else of 8.
    Floats {
        is_single: bool,
    },
}

impl Habit {
    /// `bare` is the type without its domain, its length or the brackets of an array.
    pub fn of(bare: &str, declared: &str, family: Family, dialect: Dialect) -> Habit {
        let (name, rest) = declared.split_once('(').unwrap_or((declared, ""));
        match (dialect, name) {
            _ if family == Family::Float => {
                Habit::Floats { is_single: dialect != Dialect::Sqlite && ["real", "float"].contains(&bare) }
            }
            (Dialect::Postgres, _) if bare == "time without time zone" => Habit::KeepsOnlyClock,
            (Dialect::Sqlite, _) if family != Family::Any || ["", "any"].contains(&&*name.to_lowercase()) => {
                Habit::None
            }
            (Dialect::Sqlite, _) => Habit::ReadsNumbers,
            (_, "varchar" | "character varying") => {
                rest.strip_suffix(')').and_then(|length| length.parse().ok()).map_or(Habit::None, Habit::DropsSpaces)
            }
            (Dialect::Postgres, "name") => Habit::CutsShort,
            (Dialect::MySql, "enum" | "set") => Habit::CountsMembers(rest.into()),
            (Dialect::MySql, "year") => Habit::GuessesCentury,
            _ => Habit::None,
        }
    }

    /// `param` is what the value was cast to.
    #[inline]
    pub fn changes<'a>(&self, value: Value<'a>, param: Param, arena: &'a Arena) -> bool {
        match (self, param) {
            (Habit::Floats { is_single }, _) => is_lost_in_float(value, *is_single, arena),
            (Habit::KeepsOnlyClock, Param::Text(text)) => text.contains(['+', '-', 'Z']),
            (Habit::DropsSpaces(length), Param::Text(text)) => text.ends_with(' ') && text.chars().count() > *length,
            (Habit::CutsShort, Param::Text(text)) => text.len() > LONGEST_POSTGRES_NAME,
            (Habit::ReadsNumbers, Param::Text(text)) => {
                let is_kept = |digits: &str| digits == text && exact_in_sqlite(text).is_some();
                canonical(text).map_or_else(|| is_beyond_spelling(text), |digits| !is_kept(&digits))
            }
            (Habit::CountsMembers(members), Param::Text(text)) => {
                text.trim().parse::<u64>().is_ok() && !members.contains(&format!("'{text}'"))
            }
            (Habit::GuessesCentury, Param::Int(year)) => (1..100).contains(&year),
            _ => false,
        }
    }
}

/// A number whose exponent is too large to spell out, as the hash `1e5000` seems to be.
fn is_beyond_spelling(text: &str) -> bool {
    text.contains(['e', 'E']) && text.trim().parse::<f64>().is_ok()
}

/// A fraction is meant to become the nearest float. But a whole number, which may be an id, must stay itself, and no
/// other number may become zero or infinity.
fn is_lost_in_float<'a>(value: Value<'a>, is_single: bool, arena: &'a Arena) -> bool {
    let text = match value {
        Value::List(items) => return items.iter().any(|item| is_lost_in_float(*item, is_single, arena)),
        Value::Int(int) if int.unsigned_abs() <= 1 << f32::MANTISSA_DIGITS => return false,
        _ => value.to_plain(arena).trim(),
    };
    let (Ok(single), Ok(double)) = (text.parse::<f32>(), text.parse::<f64>()) else { return false };
    let stored = if is_single { single.into() } else { double };
    if stored == 0.0 || stored.is_infinite() {
        return text.split(['e', 'E']).next().is_some_and(|mantissa| mantissa.contains(|it| matches!(it, '1'..='9')));
    }
    let shortest = || if is_single { single.to_string() } else { double.to_string() };
    !text.contains(['.', 'e', 'E'])
        && canonical(text).is_some_and(|it| it != format!("{stored:.0}") && it != shortest())
}

/// Whether the column would cut places off the seconds of a time, or of one in the array or range.
#[inline]
pub(crate) fn cuts_seconds(param: Param, column: &Column) -> bool {
    let (Param::Text(text), Some(places)) = (param, column.second_places) else { return false };
    text.match_indices('.').any(|(point, _)| {
        let is_digit = |letter: char| letter.is_ascii_digit();
        let (before, after) = (text[..point].trim_end_matches(is_digit), &text[point + 1..]);
        let (fraction, unit) = after.split_at(after.len() - after.trim_start_matches(is_digit).len());
        // An interval may also have `1.5 days`.
        let is_seconds = before.ends_with(':') || unit.trim_start().starts_with(['s', 'S']);
        is_seconds && fraction.trim_end_matches('0').len() > places
    })
}

/// Whether the column would cut places off the number, or off one in the array.
#[inline]
pub(crate) fn is_rounded(param: Param, column: &Column) -> bool {
    let is_finer = |text: &str, scale: i32| {
        let places = |text: &str| text.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
        let needed = |exact: String| match places(&exact) {
            0 if exact == "0" => i32::MIN,
            0 => exact.trim_end_matches('0').len() as i32 - exact.len() as i32,
            places => places,
        };
        (places(text) > scale || text.contains(['e', 'E'])) && canonical(text).is_some_and(|it| needed(it) > scale)
    };
    match (param, column.scale) {
        (Param::Text(text), Some(scale)) if column.is_array() => {
            text.split(['{', '}', ',', '"']).any(|item| is_finer(item, scale))
        }
        (Param::Text(text), Some(scale)) => is_finer(text, scale),
        (Param::Int(int), Some(scale @ ..0)) => is_finer(&int.to_string(), scale),
        _ => false,
    }
}
