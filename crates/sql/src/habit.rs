//! The ways in which a column changes a value without an error, even in a database's strictest mode.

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
}

impl Habit {
    pub fn of(declared: &str, family: Family, dialect: Dialect) -> Habit {
        let (name, rest) = declared.split_once('(').unwrap_or((declared, ""));
        match (dialect, name) {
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

    #[inline]
    pub fn changes(&self, param: Param) -> bool {
        match (self, param) {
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
