//! Finds the types that hold every value of some records without loss.

use std::sync::Arc;

use indexmap::IndexMap;
use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::Type;
use pipewright_record::{DateTime, Fault, Value};

use super::numbers::Numbers;
use super::scalars::EPOCH;
use crate::MOST_COLUMNS;

#[derive(Clone, Default)]
pub(crate) enum Layout {
    #[default]
    Null,
    Bool,
    Number(Numbers),
    Date,
    Timestamp {
        is_utc: bool,
        needs_nanos: bool,
        fit_nanos: bool,
    },
    /// Also for values of several kinds, with lists and records as JSON.
    Text,
    List(Box<Layout>),
    Record {
        members: IndexMap<String, Layout>,
        /// The id of a shape whose keys are the first members, in their order.
        leading_shape: u64,
    },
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

/// A name that is new gets the last place.
fn place_of(members: &mut IndexMap<String, Layout>, name: &str, guess: usize) -> usize {
    let is_in_order = members.get_index(guess).is_some_and(|(own, _)| own == name);
    let place = is_in_order.then_some(guess).or_else(|| members.get_index_of(name));
    place.unwrap_or_else(|| members.insert_full(name.into(), Layout::Null).0)
}

impl Layout {
    pub(super) fn record(members: IndexMap<String, Layout>) -> Layout {
        Layout::Record { members, leading_shape: 0 }
    }

    /// Makes room for a value.
    #[inline]
    pub fn widen(&mut self, value: &Value) {
        match (self, value) {
            (_, Value::Null) | (Layout::Text, _) | (Layout::Bool, Value::Bool(_)) => {}
            (Layout::Number(numbers), Value::Int(int)) => numbers.join(Numbers::of_int(*int)),
            (Layout::Number(numbers), Value::Digits(text)) => numbers.join(Numbers::of_digits(text)),
            (own, _) => own.widen_further(value),
        }
    }

    fn widen_further(&mut self, value: &Value) {
        match (&mut *self, value) {
            (Layout::List(member), Value::List(items)) => items.iter().for_each(|item| member.widen(item)),
            (Layout::Record { members, leading_shape }, Value::Record(record))
                if *leading_shape == record.shape.id() =>
            {
                members.values_mut().zip(record.values).for_each(|(member, value)| member.widen(value));
            }
            (Layout::Record { members, leading_shape }, Value::Record(record)) => {
                let mut is_leading = true;
                for (guess, (key, value)) in record.shape.keys().zip(record.values).enumerate() {
                    let place = place_of(members, key, guess);
                    is_leading &= place == guess;
                    members[place].widen(value);
                }
                if is_leading {
                    *leading_shape = record.shape.id();
                }
            }
            (Layout::Null, Value::List(_) | Value::Record(_)) => {
                *self = Layout::of(value);
                self.widen(value);
            }
            _ => self.join(&Layout::of(value)),
        }
    }

    /// Makes room for the values of another layout. Fields that are new come last.
    pub fn absorb(&mut self, other: &Layout) -> Result<(), Fault> {
        self.join(other);
        if self.field_count() <= MOST_COLUMNS { Ok(()) } else { Err(crate::too_many_columns()) }
    }

    fn field_count(&self) -> usize {
        match self {
            Layout::List(member) => member.field_count(),
            Layout::Record { members, .. } => members.values().map(|member| 1 + member.field_count()).sum(),
            _ => 0,
        }
    }

    /// Of a list or a record, without what is in it.
    fn of(value: &Value) -> Layout {
        match *value {
            Value::Null => Layout::Null,
            Value::Bool(_) => Layout::Bool,
            Value::Int(int) => Layout::Number(Numbers::of_int(int)),
            Value::Decimal(number) => Layout::Number(Numbers::of_decimal(number)),
            Value::Digits(text) => Layout::Number(Numbers::of_digits(text)),
            Value::Text(_) => Layout::Text,
            Value::Date(_) => Layout::Date,
            Value::DateTime(moment) => Layout::Timestamp {
                is_utc: moment.offset_minutes.is_some(),
                needs_nanos: moment.local.subsec_nanosecond() % 1000 != 0,
                fit_nanos: nanoseconds(*value).is_some_and(|nanos| i64::try_from(nanos).is_ok()),
            },
            Value::List(_) => Layout::List(Box::default()),
            Value::Record(_) => Layout::record(IndexMap::new()),
        }
    }

    fn join(&mut self, other: &Layout) {
        use Layout::{Bool, Date, List, Null, Number, Record, Text, Timestamp};
        match (&mut *self, other) {
            (_, Null) | (Bool, Bool) | (Date, Date) => {}
            (Null, _) => *self = other.clone(),
            (List(member), List(other)) => member.join(other),
            (Record { members, .. }, Record { members: others, .. }) => {
                for (guess, (name, other)) in others.iter().enumerate() {
                    let place = place_of(members, name, guess);
                    members[place].join(other);
                }
            }
            (Number(numbers), Number(others)) => numbers.join(*others),
            (
                Timestamp { is_utc, needs_nanos, fit_nanos },
                &Timestamp { is_utc: zoned, needs_nanos: needs, fit_nanos: fit },
            ) if *is_utc == zoned => (*needs_nanos, *fit_nanos) = (*needs_nanos || needs, *fit_nanos && fit),
            // A sheet gives midnight as a date.
            (Date, &Timestamp { is_utc: false, needs_nanos, .. })
            | (&mut Timestamp { is_utc: false, needs_nanos, .. }, Date) => {
                *self = Timestamp { is_utc: false, needs_nanos, fit_nanos: false };
            }
            _ => *self = Text,
        }
    }

    /// `None` for what has columns inside it. Parquet has no record without fields, so that is text.
    pub(super) fn storage(&self) -> Option<Storage> {
        Some(match *self {
            Layout::List(_) => return None,
            Layout::Record { ref members, .. } if !members.is_empty() => return None,
            Layout::Bool => Storage::Bool,
            Layout::Number(numbers) => numbers.storage(),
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
            Layout::Record { members, .. } => members.iter().map(|(name, member)| (name.as_str(), member)).collect(),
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
