//! What one column of a sample holds. Numbers are compared as they are, never as floats.

use std::cmp::{Ordering, Reverse};
use std::time::Duration;

use pipewright_formula::compare;
use pipewright_record::{Arena, Cell, Date, Decimal, Kind, Row, Value, number};
use serde::Serialize;
use ts_rs::TS;

use super::clip::Clip;
use super::table::{Column, Quality};

const TOP_VALUES: usize = 8;
const MOST_BINS: i64 = 20;
const DAY_SECONDS: u64 = 86_400;

/// Of the values that are not empty.
#[derive(Debug, Serialize, TS)]
pub struct Profile {
    /// `1.0` and `1` count as one, and `"1"` as another.
    pub distinct: usize,
    /// The least and the greatest, if all are of one kind that has an order.
    pub range: Option<(Cell, Cell)>,
    pub top: Vec<Frequent>,
    /// Of the values of numbers and dates, and of the lengths of texts and lists. Numbers with more than 28 digits
    /// before the point have none.
    pub histogram: Vec<Bin>,
}

#[derive(Debug, Serialize, TS)]
pub struct Frequent {
    pub value: Cell,
    pub count: usize,
    /// The first row that has it.
    pub row: usize,
}

/// From one edge up to, but without, the next.
#[derive(Debug, Serialize, TS)]
pub struct Bin {
    pub from: String,
    pub to: String,
    pub count: usize,
}

impl Profile {
    pub(super) fn of<'a>(column: &Column, rows: &[Row<'a>], arena: &'a Arena) -> Self {
        let values = rows.iter().enumerate().filter_map(|(place, row)| Some((place, column.value(row.record)?)));
        let valid = values.filter(|(_, value)| Quality::of(Some(*value)) == Quality::Valid);
        let mut sorted: Vec<Entry> =
            valid.map(|(row, value)| Entry { row, value, key: key_of(value, arena) }).collect();
        sorted.sort_by(Entry::order);

        let mut groups: Vec<&[Entry]> = sorted.chunk_by(|one, next| one.order(next).is_eq()).collect();
        groups.sort_by_key(|group| (Reverse(group.len()), group[0].row));
        let frequent =
            |group: &&[Entry]| Frequent { value: Clip::cell(group[0].value), count: group.len(), row: group[0].row };
        let has_order = matches!(column.kind, Kind::Number | Kind::Text | Kind::Date | Kind::Datetime);
        let ends = sorted.first().zip(sorted.last()).filter(|_| has_order);
        Profile {
            distinct: groups.len(),
            range: ends.map(|(least, greatest)| (Clip::cell(least.value), Clip::cell(greatest.value))),
            top: groups.iter().take(TOP_VALUES).map(frequent).collect(),
            histogram: histogram(column.kind, &sorted).unwrap_or_default(),
        }
    }
}

struct Entry<'a> {
    row: usize,
    value: Value<'a>,
    /// A number or a text, so that any two of one kind have an order.
    key: Value<'a>,
}

impl Entry<'_> {
    fn order(&self, other: &Self) -> Ordering {
        (self.value.kind() as u8).cmp(&(other.value.kind() as u8)).then_with(|| order(self.key, other.key))
    }
}

fn order(one: Value, other: Value) -> Ordering {
    compare::order(one, other).ok().flatten().unwrap_or(Ordering::Equal)
}

fn key_of<'a>(value: Value<'a>, arena: &'a Arena) -> Value<'a> {
    match value {
        Value::Date(date) => Value::Int(day_of(date)),
        Value::DateTime(moment) => {
            let on_the_clock = moment.local.duration_since(Date::MIN.into()).as_nanos();
            let offset = i128::from(moment.offset_minutes.unwrap_or(0)) * 60_000_000_000;
            Value::Decimal(Decimal::from_i128_with_scale(on_the_clock - offset, 0))
        }
        Value::Bool(_) | Value::List(_) | Value::Record(_) => Value::Text(value.to_plain(arena)),
        _ => value,
    }
}

fn day_of(date: Date) -> i64 {
    date.duration_since(Date::MIN).as_secs() / DAY_SECONDS as i64
}

fn date_of(day: Decimal) -> Date {
    let since = Duration::from_secs(u64::try_from(day).unwrap_or(0) * DAY_SECONDS);
    Date::MIN.saturating_add(since)
}

/// The number that a value is placed by.
fn measure(value: Value<'_>) -> Value<'_> {
    match value {
        Value::Text(text) => Value::Int(text.chars().count() as i64),
        Value::List(items) => Value::Int(items.len() as i64),
        Value::Date(date) => Value::Int(day_of(date)),
        Value::DateTime(moment) => Value::Int(day_of(moment.local.date())),
        number => number,
    }
}

fn histogram(kind: Kind, entries: &[Entry]) -> Option<Vec<Bin>> {
    if matches!(kind, Kind::Any | Kind::Boolean | Kind::Record) {
        return None;
    }
    let mut measures: Vec<Value> = entries.iter().map(|entry| measure(entry.value)).collect();
    measures.sort_by(|one, other| order(*one, *other));
    let decimal = |value: &Value| number::parse_decimal(&value.to_string());
    let (least, greatest) = (decimal(measures.first()?)?, decimal(measures.last()?)?);
    let is_whole = measures.iter().all(|value| decimal(value).is_some_and(|number| number.fract().is_zero()));
    let width = round_width(greatest.checked_sub(least)? / Decimal::from(MOST_BINS), is_whole)?;
    let label = |edge: Decimal| match kind {
        Kind::Date | Kind::Datetime => date_of(edge).to_string(),
        _ => edge.normalize().to_string(),
    };

    let mut from = least.checked_div(width)?.floor().checked_mul(width)?;
    if order(measures[0], Value::Decimal(from)).is_lt() {
        from = from.checked_sub(width)?;
    }
    let (mut rest, mut bins) = (&measures[..], Vec::new());
    while !rest.is_empty() {
        // Where a decimal has no digit left for the width, the edges would never move.
        let to = from.checked_add(width).filter(|to| *to > from)?;
        let count = rest.partition_point(|value| order(*value, Value::Decimal(to)).is_lt());
        bins.push(Bin { from: label(from), to: label(to), count });
        (rest, from) = (&rest[count..], to);
    }
    Some(bins)
}

/// The first of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least as wide as is needed.
fn round_width(needed: Decimal, is_whole: bool) -> Option<Decimal> {
    let smallest = if is_whole || needed.is_zero() { Decimal::ONE } else { Decimal::new(1, Decimal::MAX_SCALE) };
    let powers = std::iter::successors(Some(smallest), |power| Some(power.checked_mul(Decimal::TEN)?.normalize()));
    let widths = powers.flat_map(|power| [1, 2, 5].map(|times| power.checked_mul(times.into())));
    widths.flatten().find(|width| *width >= needed)
}
