//! Finds the types that hold every value of some records without loss.

use std::sync::Arc;

use indexmap::IndexMap;
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::Type;
use pipewright_record::{DateTime, Fault, Value};

use super::scalars::EPOCH;
use crate::MOST_COLUMNS;
use crate::digits::Digits;

/// As many as other programs read.
const MOST_DIGITS: i64 = 38;
const DIGITS_OF_64_BITS: i64 = 18;
/// Every number with no more digits comes back from a double as it was.
const DIGITS_OF_A_DOUBLE: usize = 15;

#[derive(Default)]
pub(crate) enum Layout {
    #[default]
    Null,
    Bool,
    Number {
        whole: i64,
        scale: i64,
        are_ints: bool,
        fit_doubles: bool,
    },
    Date,
    Timestamp {
        is_utc: bool,
        needs_nanos: bool,
        fit_nanos: bool,
    },
    /// Also for values of several kinds, with lists and records as JSON.
    Text,
    List(Box<Layout>),
    Record(IndexMap<String, Layout>),
}

/// How the values of a column are stored.
#[derive(Clone, Copy)]
pub(super) enum Storage {
    Bool,
    Int,
    Decimal { precision: i64, scale: i64 },
    WideDecimal { precision: i64, scale: i64 },
    Double,
    Date,
    Timestamp { is_utc: bool, tick: i128 },
    Text,
}

/// Since 1970, in UTC if the time has a zone.
pub(super) fn nanoseconds(value: Value) -> Option<i128> {
    let DateTime { local, offset_minutes } = match value {
        Value::Date(day) => DateTime { local: day.into(), offset_minutes: None },
        Value::DateTime(moment) => moment,
        _ => return None,
    };
    Some(local.duration_since(EPOCH).as_nanos() - i128::from(offset_minutes.unwrap_or(0)) * 60_000_000_000)
}

impl Layout {
    /// Makes room for a value.
    pub fn widen(&mut self, value: Value) {
        match (&mut *self, value) {
            (_, Value::Null) | (Layout::Text, _) => {}
            (Layout::Null, Value::List(_)) => {
                *self = Layout::List(Box::default());
                self.widen(value);
            }
            (Layout::Null, Value::Record(_)) => {
                *self = Layout::Record(IndexMap::new());
                self.widen(value);
            }
            (Layout::List(member), Value::List(items)) => items.iter().for_each(|item| member.widen(*item)),
            (Layout::Record(members), Value::Record(record)) => {
                for (guess, (key, value)) in record.entries().enumerate() {
                    let is_in_order = members.get_index(guess).is_some_and(|(own, _)| own == key);
                    let place = is_in_order.then_some(guess).or_else(|| members.get_index_of(key));
                    let place = place.unwrap_or_else(|| members.insert_full(key.into(), Layout::Null).0);
                    members[place].widen(value);
                }
            }
            (own, _) => *own = std::mem::take(own).joined(Layout::of_scalar(value)),
        }
    }

    /// Makes room for the values of later records.
    pub fn absorb(&mut self, later: Layout) -> Result<(), Fault> {
        *self = std::mem::take(self).joined(later);
        if self.field_count() <= MOST_COLUMNS { Ok(()) } else { Err(crate::too_many_columns()) }
    }

    fn field_count(&self) -> usize {
        match self {
            Layout::List(member) => member.field_count(),
            Layout::Record(members) => members.values().map(|member| 1 + member.field_count()).sum(),
            _ => 0,
        }
    }

    fn of_scalar(value: Value) -> Layout {
        match value {
            Value::Bool(_) => Layout::Bool,
            Value::Int(int) => {
                let whole = int.unsigned_abs().checked_ilog10().map_or(0, |power| i64::from(power) + 1);
                Layout::Number { whole, scale: 0, are_ints: true, fit_doubles: whole <= DIGITS_OF_A_DOUBLE as i64 }
            }
            Value::Decimal(_) => Layout::of_scalar(Value::Digits(&value.to_string())),
            Value::Digits(text) => {
                let digits = Digits::of(text);
                let comes_back =
                    |double: f64| Digits::of(&format!("{double:e}")).significant().eq(digits.significant());
                let fit_doubles = digits.significant().count() <= DIGITS_OF_A_DOUBLE && digits.point.abs() < 300
                    || text.parse().is_ok_and(comes_back);
                let are_ints = digits.scale() == 0 && text.parse::<i64>().is_ok();
                Layout::Number { whole: digits.whole_digits(), scale: digits.scale(), are_ints, fit_doubles }
            }
            Value::Date(_) => Layout::Date,
            Value::DateTime(moment) => Layout::Timestamp {
                is_utc: moment.offset_minutes.is_some(),
                needs_nanos: moment.local.subsec_nanosecond() % 1000 != 0,
                fit_nanos: nanoseconds(value).is_some_and(|nanos| i64::try_from(nanos).is_ok()),
            },
            _ => Layout::Text,
        }
    }

    fn joined(self, other: Layout) -> Layout {
        use Layout::{Bool, Date, List, Null, Number, Record, Text, Timestamp};
        match (self, other) {
            (Null, other) | (other, Null) | (Bool, other @ Bool) | (Date, other @ Date) => other,
            (List(member), List(later)) => List(Box::new(member.joined(*later))),
            (Record(mut members), Record(later)) => {
                for (name, later) in later {
                    let own = members.entry(name).or_default();
                    *own = std::mem::take(own).joined(later);
                }
                Record(members)
            }
            (
                Number { whole, scale, are_ints, fit_doubles },
                Number { whole: more, scale: finer, are_ints: ints, fit_doubles: fit },
            ) => Number {
                whole: whole.max(more),
                scale: scale.max(finer),
                are_ints: are_ints && ints,
                fit_doubles: fit_doubles && fit,
            },
            (
                Timestamp { is_utc, needs_nanos, fit_nanos },
                Timestamp { is_utc: zoned, needs_nanos: needs, fit_nanos: fit },
            ) if is_utc == zoned => {
                Timestamp { is_utc, needs_nanos: needs_nanos || needs, fit_nanos: fit_nanos && fit }
            }
            // A sheet gives midnight as a date.
            (Date, Timestamp { is_utc: false, needs_nanos, .. })
            | (Timestamp { is_utc: false, needs_nanos, .. }, Date) => {
                Timestamp { is_utc: false, needs_nanos, fit_nanos: false }
            }
            _ => Text,
        }
    }

    /// `None` for what has columns inside it. Parquet has no record without fields, so that is text.
    pub(super) fn storage(&self) -> Option<Storage> {
        Some(match *self {
            Layout::List(_) => return None,
            Layout::Record(ref members) if !members.is_empty() => return None,
            Layout::Bool => Storage::Bool,
            Layout::Number { are_ints: true, .. } => Storage::Int,
            Layout::Number { whole, scale, .. } if whole + scale <= DIGITS_OF_64_BITS => {
                Storage::Decimal { precision: DIGITS_OF_64_BITS, scale }
            }
            Layout::Number { whole, scale, .. } if whole + scale <= MOST_DIGITS => {
                Storage::WideDecimal { precision: MOST_DIGITS, scale }
            }
            Layout::Number { fit_doubles: true, .. } => Storage::Double,
            Layout::Date => Storage::Date,
            Layout::Timestamp { is_utc, needs_nanos: false, .. } => Storage::Timestamp { is_utc, tick: 1000 },
            Layout::Timestamp { is_utc, fit_nanos: true, .. } => Storage::Timestamp { is_utc, tick: 1 },
            _ => Storage::Text,
        })
    }

    /// The layouts directly inside this one, by their names in the schema.
    fn members(&self) -> Vec<(&str, &Layout)> {
        match self {
            Layout::List(member) => vec![("element", member)],
            Layout::Record(members) => members.iter().map(|(name, member)| (name.as_str(), member)).collect(),
            _ => Vec::new(),
        }
    }

    pub fn fields(&self) -> Result<Vec<Arc<Type>>> {
        self.members().into_iter().map(|(name, member)| member.field(name).map(Arc::new)).collect()
    }

    /// Any field may be null.
    fn field(&self, name: &str) -> Result<Type> {
        let Some(storage) = self.storage() else {
            let group = Type::group_type_builder(name).with_repetition(Repetition::OPTIONAL);
            if !matches!(self, Layout::List(_)) {
                return group.with_fields(self.fields()?).build();
            }
            let entry =
                Type::group_type_builder("list").with_repetition(Repetition::REPEATED).with_fields(self.fields()?);
            return group
                .with_logical_type(Some(LogicalType::List))
                .with_fields(vec![Arc::new(entry.build()?)])
                .build();
        };
        let of = |physical, logical| Type::primitive_type_builder(name, physical).with_logical_type(logical);
        let decimal = |physical, precision: i64, scale: i64| {
            let (precision, scale) = (precision as i32, scale as i32);
            of(physical, Some(LogicalType::decimal(scale, precision))).with_precision(precision).with_scale(scale)
        };
        let field = match storage {
            Storage::Bool => of(Physical::BOOLEAN, None),
            Storage::Int => of(Physical::INT64, None),
            Storage::Decimal { precision, scale } => decimal(Physical::INT64, precision, scale),
            Storage::WideDecimal { precision, scale } => {
                decimal(Physical::FIXED_LEN_BYTE_ARRAY, precision, scale).with_length(16)
            }
            Storage::Double => of(Physical::DOUBLE, None),
            Storage::Date => of(Physical::INT32, Some(LogicalType::Date)),
            Storage::Timestamp { is_utc, tick } => {
                let unit = if tick == 1 { TimeUnit::NANOS } else { TimeUnit::MICROS };
                of(Physical::INT64, Some(LogicalType::timestamp(is_utc, unit)))
            }
            Storage::Text => of(Physical::BYTE_ARRAY, Some(LogicalType::String)),
        };
        field.with_repetition(Repetition::OPTIONAL).build()
    }
}
