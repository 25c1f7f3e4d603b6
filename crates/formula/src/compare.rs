//! Equality and order by meaning: `1.0` equals `1`, and numbers of any length compare exactly.

use std::cmp::Ordering;
use std::hash::BuildHasher;

use jiff::SignedDuration;
use jiff::civil::{self, Time};
use pipewright_record::{DateTime, Kind, Value};

use crate::Trouble;
use crate::arithmetic::Short;

/// `==`. Null equals only null, and kinds that cannot be equal are trouble rather than false.
#[inline]
pub fn equal(left: Value, right: Value) -> Result<bool, Trouble> {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => Ok(left == right),
        (Value::Null, other) | (other, Value::Null) => Ok(other.is_null()),
        (Value::List(_), Value::List(_)) | (Value::Record(_), Value::Record(_)) => Ok(same_members(left, right)),
        _ => Ok(order(left, right)? == Some(Ordering::Equal)),
    }
}

/// Equality for which different kinds are just different.
pub fn same(left: Value, right: Value) -> bool {
    equal(left, right).unwrap_or(false)
}

fn same_members(left: Value, right: Value) -> bool {
    match (left, right) {
        (Value::List(left), Value::List(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(one, other)| same(*one, *other))
        }
        (Value::Record(left), Value::Record(right)) => {
            left.values.len() == right.values.len()
                && left.entries().all(|(key, one)| right.get(key).is_some_and(|other| same(one, other)))
        }
        _ => false,
    }
}

/// The order of two values; `None` if either is null. Text is ordered by code point.
#[inline]
pub fn order(left: Value, right: Value) -> Result<Option<Ordering>, Trouble> {
    match (left, right) {
        (Value::Int(left), Value::Int(right)) => Ok(Some(left.cmp(&right))),
        (Value::Text(left), Value::Text(right)) => Ok(Some(left.cmp(right))),
        (Value::Null, _) | (_, Value::Null) => Ok(None),
        (Value::Bool(left), Value::Bool(right)) => Ok(Some(left.cmp(&right))),
        _ => match Short::aligned(left, right) {
            Some((left, right, _)) => Ok(Some(left.cmp(&right))),
            None => order_slowly(left, right).map(Some),
        },
    }
}

fn order_slowly(left: Value, right: Value) -> Result<Ordering, Trouble> {
    match (left.kind(), right.kind()) {
        (Kind::Number, Kind::Number) => Ok(Scientific::of(left).order(&Scientific::of(right))),
        (Kind::Date | Kind::Datetime | Kind::Text, Kind::Date | Kind::Datetime | Kind::Text) => {
            Ok(elapsed(moment(right)?, moment(left)?)?.cmp(&SignedDuration::ZERO))
        }
        _ => Err(Trouble::Clash),
    }
}

/// Where a list has the value. It is trouble if no member is even of a kind to compare with.
pub(crate) fn position(items: &[Value], sought: Value) -> Result<Option<usize>, Trouble> {
    let (mut trouble, mut compared) = (None, false);
    for (index, item) in items.iter().enumerate() {
        match equal(sought, *item) {
            Ok(true) => return Ok(Some(index)),
            Ok(false) => compared |= !item.is_null(),
            Err(met) => trouble = Some(met),
        }
    }
    trouble.filter(|_| !compared).map_or(Ok(None), Err)
}

/// A hash that is equal for values that are the same, and of the same kinds throughout.
pub(crate) fn fingerprint(value: Value, hasher: &impl BuildHasher) -> u64 {
    match value {
        Value::Null => 0,
        Value::Bool(truth) => hasher.hash_one(truth),
        Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => hasher.hash_one(Scientific::of(value)),
        Value::Text(text) => hasher.hash_one(text),
        Value::Date(date) => hasher.hash_one(date),
        Value::DateTime(DateTime { local, offset_minutes }) => {
            let offset = SignedDuration::from_mins(offset_minutes.unwrap_or(0).into());
            hasher.hash_one(local.duration_since(civil::DateTime::ZERO) - offset)
        }
        Value::List(items) => items.iter().fold(1, |hash, item| hasher.hash_one((hash, fingerprint(*item, hasher)))),
        Value::Record(record) => {
            let fields = record.entries().map(|(key, value)| hasher.hash_one((key, fingerprint(value, hasher))));
            fields.fold(2, u64::wrapping_add)
        }
    }
}

/// A number of any length as 0.`digits` × 10^`exponent`, with no zeros at either end of the digits.
#[derive(PartialEq, Eq, Hash)]
struct Scientific {
    sign: i8,
    exponent: i64,
    digits: String,
}

impl Scientific {
    fn of(number: Value) -> Self {
        let text = number.to_string();
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let farthest = if exponent.starts_with('-') { i64::MIN } else { i64::MAX };
        let unsigned = mantissa.trim_start_matches('-');
        let all = unsigned.replace('.', "");
        let digits = all.trim_start_matches('0');
        if digits.is_empty() {
            return Scientific { sign: 0, exponent: 0, digits: String::new() };
        }
        let point = unsigned.find('.').unwrap_or(unsigned.len()) as i64 - (all.len() - digits.len()) as i64;
        Scientific {
            sign: if mantissa.starts_with('-') { -1 } else { 1 },
            exponent: exponent.parse().unwrap_or(farthest).saturating_add(point),
            digits: digits.trim_end_matches('0').into(),
        }
    }

    fn order(&self, other: &Self) -> Ordering {
        let size = (self.exponent, &self.digits).cmp(&(other.exponent, &other.digits));
        self.sign.cmp(&other.sign).then(if self.sign < 0 { size.reverse() } else { size })
    }
}

/// A date or a datetime. A date stands for its midnight in whatever zone it is set against.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub local: civil::DateTime,
    pub offset_minutes: Option<i16>,
    pub has_time: bool,
}

impl Moment {
    pub fn value(self) -> Value<'static> {
        match self.has_time {
            true => Value::DateTime(DateTime { local: self.local, offset_minutes: self.offset_minutes }),
            false => Value::Date(self.local.date()),
        }
    }
}

/// Text counts when it is ISO 8601, which leaves nothing to guess.
pub(crate) fn moment(value: Value) -> Result<Moment, Trouble> {
    let (DateTime { local, offset_minutes }, has_time) = match value {
        Value::Date(date) => (DateTime { local: date.to_datetime(Time::midnight()), offset_minutes: None }, false),
        Value::DateTime(moment) => (moment, true),
        Value::Text(text) => (DateTime::parse_iso(text).ok_or(Trouble::NotIsoDate)?, text.contains(['T', 't', ' '])),
        _ => return Err(Trouble::Clash),
    };
    Ok(Moment { local, offset_minutes, has_time })
}

pub(crate) fn elapsed(from: Moment, to: Moment) -> Result<SignedDuration, Trouble> {
    let on_the_clock = to.local.duration_since(from.local);
    match (from.offset_minutes, to.offset_minutes) {
        (Some(from), Some(to)) => Ok(on_the_clock - SignedDuration::from_mins(i64::from(to) - i64::from(from))),
        (Some(_), None) | (None, Some(_)) if from.has_time && to.has_time => Err(Trouble::ZoneOnOneSide),
        _ => Ok(on_the_clock),
    }
}
