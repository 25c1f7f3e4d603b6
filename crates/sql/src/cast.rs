//! From a record's value to what is bound for a column. It refuses what a database would change in silence.

use std::borrow::Cow;

use jiff::civil::Time;
use pipewright_record::{Arena, DateTime, Value, excerpt, json};

use crate::cells::{hex, moment};
use crate::dialect::joined;
use crate::{Column, Dialect, pg_text};

/// Beyond this, an exponent is not spelt out.
const LONGEST_SHIFT: i64 = 400;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Param<'a> {
    Null,
    Int(i64),
    Unsigned(u64),
    Float(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    /// An array of PostgreSQL.
    List(&'a [Param<'a>]),
}

impl<'a> Param<'a> {
    pub fn text(&self) -> Option<Cow<'a, str>> {
        Some(match *self {
            Param::Null | Param::List(_) => return None,
            Param::Int(int) => int.to_string().into(),
            Param::Unsigned(int) => int.to_string().into(),
            Param::Float(float) => float.to_string().into(),
            Param::Text(text) => text.into(),
            Param::Bytes(bytes) => hex(bytes).into(),
        })
    }
}

/// The types that need care. The database reads any other from text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Integer,
    Decimal,
    Float,
    Boolean,
    Date,
    DateTime,
    /// Where MySQL would take any text for midnight.
    Time,
    Json,
    Bytes,
    Text,
    /// A column of SQLite that keeps each value as it is given.
    Any,
}

/// The error is the cause, and names the value and the column.
#[inline]
pub(crate) fn cast<'a>(
    value: Value<'a>,
    column: &Column,
    dialect: Dialect,
    arena: &'a Arena,
) -> Result<Param<'a>, String> {
    let cast = match value {
        Value::Null => Some(Param::Null),
        Value::List(_) if column.is_array() => {
            array(value, column.family, arena).map(|it| Param::Text(arena.text(&it)))
        }
        _ if column.is_array() => Some(Param::Text(value.to_plain(arena))),
        _ => plain(value, column.family, dialect, arena),
    };
    cast.ok_or_else(|| misfit(value, column))
}

#[cold]
pub(crate) fn misfit(value: Value, column: &Column) -> String {
    let Column { name, declared, .. } = column;
    format!("{} does not fit the column `{name}`, which is {declared}", excerpt(&value.to_string()))
}

#[inline]
pub(crate) fn plain<'a>(value: Value<'a>, family: Family, dialect: Dialect, arena: &'a Arena) -> Option<Param<'a>> {
    let as_text = || Param::Text(value.to_plain(arena));
    Some(match (family, value) {
        (_, Value::Null) => Param::Null,
        (Family::Text, Value::Text(text)) => Param::Text(text),
        (Family::Integer | Family::Decimal | Family::Float | Family::Any, Value::Int(int)) => Param::Int(int),
        (Family::Integer | Family::Decimal | Family::Boolean | Family::Any, Value::Bool(truth)) => {
            Param::Int(truth.into())
        }
        (Family::Integer, _) => {
            let digits = canonical(value.to_plain(arena))?;
            let unsigned = || digits.parse().ok().filter(|_| dialect == Dialect::MySql).map(Param::Unsigned);
            digits.parse().ok().map(Param::Int).or_else(unsigned)?
        }
        (Family::Decimal | Family::Float, _) if dialect == Dialect::Postgres => as_text(),
        (Family::Decimal, _) if dialect == Dialect::Sqlite => exact_in_sqlite(value.to_plain(arena))?,
        (Family::Float, _) if dialect == Dialect::Sqlite => {
            Param::Float(value.to_plain(arena).trim().parse().ok().filter(|float: &f64| !float.is_nan())?)
        }
        (Family::Decimal | Family::Float, _) => Param::Text(arena.text(&canonical(value.to_plain(arena))?)),
        (Family::Boolean, _) => match value.to_plain(arena).trim().to_lowercase().as_str() {
            "true" | "t" | "yes" | "y" => Param::Int(1),
            "false" | "f" | "no" | "n" => Param::Int(0),
            other => Param::Int(other.parse().ok()?),
        },
        (Family::Date | Family::DateTime, _) => Param::Text(time_text(value, family, dialect, arena)?),
        (Family::Time, Value::Text(text)) if is_time(text) => Param::Text(text),
        (Family::Time, _) => return None,
        (Family::Json, Value::Text(text)) if is_json_document(text, arena) => Param::Text(text),
        (Family::Json, _) => Param::Text(arena.text(&value.to_string())),
        (Family::Bytes, Value::Text(text)) => Param::Bytes(unhex(text, arena).unwrap_or(text.as_bytes())),
        (Family::Bytes, _) if dialect == Dialect::Sqlite => plain(value, Family::Any, dialect, arena)?,
        (Family::Bytes, _) => Param::Bytes(value.to_plain(arena).as_bytes()),
        (Family::Any, Value::Decimal(_) | Value::Digits(_)) if dialect == Dialect::Sqlite => {
            exact_in_sqlite(value.to_plain(arena)).unwrap_or_else(as_text)
        }
        (Family::Text | Family::Any, _) => as_text(),
    })
}

fn array(value: Value, family: Family, arena: &Arena) -> Option<String> {
    let Value::List(items) = value else { return None };
    let item = |item: &Value| match item {
        Value::List(_) if family != Family::Json => array(*item, family, arena),
        _ => plain(*item, family, Dialect::Postgres, arena)
            .map(|param| param.text().map_or("NULL".into(), |text| pg_text::array_item(&text))),
    };
    Some(format!("{{{}}}", joined(items.iter().map(item).collect::<Option<Vec<_>>>()?, ",")))
}

/// A number without exponent, plus sign or needless zeros. `None` for text that is no number.
pub(crate) fn canonical(text: &str) -> Option<String> {
    let text = text.trim();
    let (sign, size) = text.strip_prefix('-').map_or(("", text.strip_prefix('+').unwrap_or(text)), |size| ("-", size));
    let (mantissa, exponent) = size.split_once(['e', 'E']).unwrap_or((size, "0"));
    let shift = exponent.parse::<i64>().ok().filter(|shift| (-LONGEST_SHIFT..=LONGEST_SHIFT).contains(shift))?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let zeros = "0".repeat(shift.unsigned_abs() as usize);
    let digits = [&*zeros, whole, fraction, &*zeros].concat();
    let (whole, fraction) = digits.split_at(((zeros.len() + whole.len()) as i64 + shift) as usize);
    Some(match (whole.trim_start_matches('0'), fraction.trim_end_matches('0')) {
        ("", "") => "0".into(),
        (whole, "") => [sign, whole].concat(),
        ("", fraction) => [sign, "0.", fraction].concat(),
        (whole, fraction) => [sign, whole, ".", fraction].concat(),
    })
}

/// SQLite has only 64-bit integers and floats.
pub(crate) fn exact_in_sqlite(text: &str) -> Option<Param<'static>> {
    // Any 15 digits come back from a float as they went in.
    if text.len() <= 15 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-')) {
        let float: f64 = text.parse().ok()?;
        return Some(if float.fract() == 0.0 { Param::Int(float as i64) } else { Param::Float(float) });
    }
    let digits = canonical(text)?;
    let float = || digits.parse().ok().filter(|float: &f64| float.to_string() == digits).map(Param::Float);
    digits.parse().ok().map(Param::Int).or_else(float)
}

/// Only ISO 8601 passes, as a database would guess at the order of `01/02/2026`.
fn time_text<'a>(value: Value<'a>, family: Family, dialect: Dialect, arena: &'a Arena) -> Option<&'a str> {
    let read = match value {
        Value::Text(text) => match moment(text.trim()) {
            // SQLite compares the text, so its spelling stays.
            Some(_) if dialect == Dialect::Sqlite && family == Family::DateTime => return Some(text.trim()),
            Some(read) => read,
            None => return is_special_time(text, dialect).then_some(text),
        },
        other => other,
    };
    match read {
        Value::Date(_) => Some(read.to_plain(arena)),
        Value::DateTime(DateTime { local, offset_minutes }) if family == Family::Date => {
            let is_date = local.time() == Time::midnight() && offset_minutes.unwrap_or(0) == 0;
            is_date.then(|| Value::Date(local.date()).to_plain(arena))
        }
        // With a space, as SQLite's own functions write it, so that the two sort together.
        Value::DateTime(_) if dialect == Dialect::Sqlite => Some(arena.text(&read.to_plain(arena).replace('T', " "))),
        // Sessions are in UTC, and a column without a zone would drop the offset.
        Value::DateTime(DateTime { local, offset_minutes }) => {
            let offset = jiff::SignedDuration::from_mins(offset_minutes.unwrap_or(0).into());
            let in_utc = DateTime { local: local.checked_sub(offset).ok()?, offset_minutes: None };
            Some(Value::DateTime(in_utc).to_plain(arena))
        }
        _ => None,
    }
}

/// What only this database has a date for.
fn is_special_time(text: &str, dialect: Dialect) -> bool {
    let (year, rest) = text.split_once('-').unwrap_or_default();
    let has_year = year.len() >= 4 && year.bytes().all(|byte| byte.is_ascii_digit());
    match dialect {
        Dialect::Postgres => {
            text.trim_start_matches('-') == "infinity" || has_year && (year.len() > 4 || text.ends_with(" BC"))
        }
        Dialect::MySql => has_year && (rest.starts_with("00-") || rest.get(2..5) == Some("-00")),
        Dialect::Sqlite => false,
    }
}

fn is_time(text: &str) -> bool {
    let (hours, rest) = text.strip_prefix('-').unwrap_or(text).split_once(':').unwrap_or_default();
    hours.parse::<u16>().is_ok_and(|hours| hours <= 838) && format!("00:{rest}").parse::<Time>().is_ok()
}

fn is_json_document(text: &str, arena: &Arena) -> bool {
    matches!(json::parse(text, arena), Ok(Value::List(_) | Value::Record(_)))
}

fn unhex<'a>(text: &str, arena: &'a Arena) -> Option<&'a [u8]> {
    let (pairs, []) = text.strip_prefix("\\x")?.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let bytes: Option<Vec<u8>> =
        pairs.iter().map(|[high, low]| Some((digit(*high)? * 16 + digit(*low)?) as u8)).collect();
    Some(arena.bump().alloc_slice_copy(&bytes?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_has_one_spelling() {
        for (text, wanted) in [
            (" +007.50 ", Some("7.5")),
            ("-0.0", Some("0")),
            ("-.5e-2", Some("-0.005")),
            ("1.25E3", Some("1250")),
            ("1e999999", None),
            ("7 dwarfs", None),
            (".", None),
            ("", None),
        ] {
            assert_eq!(canonical(text).as_deref(), wanted, "{text}");
        }
    }
}
