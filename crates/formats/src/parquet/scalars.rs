//! What the stored values of a column mean.

use bumpalo::format;
use jiff::SignedDuration;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::data_type::{ByteArray, FixedLenByteArray, Int96};
use parquet::schema::types::ColumnDescriptor;
use pipewright_record::{Arena, DateTime, Decimal, Value};

pub(super) const EPOCH: jiff::civil::DateTime = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0);
const EPOCH_JULIAN_DAY: i128 = 2_440_588;
pub(super) const NANOS_A_DAY: i128 = 86_400_000_000_000;

const SHORT_TEXT_BYTES: usize = 128;
const NOT_UTF8: &str = "the text is not UTF-8";

pub(super) enum Stored {
    Bool(Vec<bool>),
    Int32(Vec<i32>),
    Int64(Vec<i64>),
    Int96(Vec<Int96>),
    Float(Vec<f32>),
    Double(Vec<f64>),
    Bytes(Vec<ByteArray>),
    /// Short texts one after another, with where each starts and the last ends.
    Texts(String, Vec<usize>),
    Fixed(Vec<FixedLenByteArray>),
}

impl Stored {
    /// Short texts are copied. They are then tested as UTF-8 in one go, and no two threads keep count of who has a page.
    pub fn of_arrays(arrays: Vec<ByteArray>, meaning: Meaning) -> Stored {
        let total: usize = arrays.iter().map(ByteArray::len).sum();
        if !matches!(meaning, Meaning::Text) || total > arrays.len() * SHORT_TEXT_BYTES {
            return Stored::Bytes(arrays);
        }
        let (mut bytes, mut bounds) = (Vec::with_capacity(total), Vec::with_capacity(arrays.len() + 1));
        bounds.push(0);
        for array in &arrays {
            bytes.extend_from_slice(array.data());
            bounds.push(bytes.len());
        }
        simdutf8::basic::from_utf8(&bytes).map_or(Stored::Bytes(arrays), |text| Stored::Texts(text.into(), bounds))
    }

    pub fn text_bytes(&self) -> usize {
        match self {
            Stored::Bytes(all) => all.iter().map(ByteArray::len).sum(),
            Stored::Texts(all, _) => all.len(),
            _ => 0,
        }
    }
}

/// Times have the nanoseconds in one of their ticks.
#[derive(Clone, Copy)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Text,
    Uuid,
    Half,
    Decimal { scale: usize },
    Date,
    Time { tick: i128 },
    Timestamp { tick: i128, is_utc: bool },
}

impl Meaning {
    /// Older files have only the converted type.
    pub fn of(column: &ColumnDescriptor) -> Meaning {
        use ConvertedType as Old;
        let tick = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(own)), _) => {
                Meaning::Timestamp { tick: tick(&own.unit), is_utc: own.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(own)), _) => Meaning::Time { tick: tick(&own.unit) },
            (Some(LogicalType::Uuid), _) => Meaning::Uuid,
            (Some(LogicalType::Float16), _) => Meaning::Half,
            (_, Old::DECIMAL) => Meaning::Decimal { scale: column.type_scale().clamp(0, 1000) as usize },
            (_, Old::DATE) => Meaning::Date,
            (_, Old::UTF8 | Old::ENUM | Old::JSON) => Meaning::Text,
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Meaning::Unsigned,
            (_, Old::TIME_MILLIS) => Meaning::Time { tick: 1_000_000 },
            (_, Old::TIME_MICROS) => Meaning::Time { tick: 1_000 },
            (_, Old::TIMESTAMP_MILLIS) => Meaning::Timestamp { tick: 1_000_000, is_utc: true },
            (_, Old::TIMESTAMP_MICROS) => Meaning::Timestamp { tick: 1_000, is_utc: true },
            _ => Meaning::Plain,
        }
    }

    /// Puts a value in its slot, or says what is wrong with it. The commonest kinds are made in place.
    #[inline(always)]
    pub fn put<'a>(
        &self,
        stored: &'a Stored,
        at: usize,
        slot: &mut Value<'a>,
        arena: &'a Arena,
    ) -> Result<(), &'static str> {
        match (stored, self) {
            (Stored::Texts(all, bounds), _) if at + 1 < bounds.len() => {
                *slot = Value::Text(all.get(bounds[at]..bounds[at + 1]).ok_or(NOT_UTF8)?);
            }
            (Stored::Int64(all), Meaning::Plain) if at < all.len() => *slot = Value::Int(all[at]),
            (Stored::Int32(all), Meaning::Plain) if at < all.len() => *slot = Value::Int(all[at].into()),
            (Stored::Int64(all), &Meaning::Decimal { scale: scale @ 1..=18 }) if at < all.len() => {
                *slot = Value::Decimal(Decimal::new(all[at], scale as u32));
            }
            _ => *slot = self.value(stored, at, arena)?,
        }
        Ok(())
    }

    #[inline(never)]
    fn value<'a>(self, stored: &'a Stored, at: usize, arena: &'a Arena) -> Result<Value<'a>, &'static str> {
        const ABSENT: &str = "the value is missing from the file";
        match (stored, self) {
            (Stored::Bool(all), _) => all.get(at).map(|truth| Value::Bool(*truth)).ok_or(ABSENT),
            (Stored::Int32(all), Meaning::Unsigned) => {
                self.whole(all.get(at).ok_or(ABSENT)?.cast_unsigned().into(), arena)
            }
            (Stored::Int64(all), Meaning::Unsigned) => {
                self.whole(all.get(at).ok_or(ABSENT)?.cast_unsigned().into(), arena)
            }
            (Stored::Int32(all), _) => self.whole((*all.get(at).ok_or(ABSENT)?).into(), arena),
            (Stored::Int64(all), _) => self.whole((*all.get(at).ok_or(ABSENT)?).into(), arena),
            (Stored::Int96(all), _) => {
                let &[low, high, day] = all.get(at).ok_or(ABSENT)?.data() else { return Err(ABSENT) };
                let nanos =
                    (i128::from(day) - EPOCH_JULIAN_DAY) * NANOS_A_DAY + (i128::from(high) << 32 | i128::from(low));
                Meaning::Timestamp { tick: 1, is_utc: false }.whole(nanos, arena)
            }
            (Stored::Float(all), _) => all.get(at).map(|number| float(*number, arena)).ok_or(ABSENT),
            (Stored::Double(all), _) => all.get(at).map(|number| float(*number, arena)).ok_or(ABSENT),
            (Stored::Bytes(all), _) => self.bytes(all.get(at).ok_or(ABSENT)?.data(), arena),
            (Stored::Texts(..), _) => Err(ABSENT),
            (Stored::Fixed(all), _) => self.bytes(all.get(at).ok_or(ABSENT)?.data(), arena),
        }
    }

    fn whole(self, number: i128, arena: &Arena) -> Result<Value<'_>, &'static str> {
        let after_epoch = |nanos: i128| {
            let seconds = i64::try_from(nanos.div_euclid(1_000_000_000)).ok();
            let length = seconds.map(|seconds| SignedDuration::new(seconds, nanos.rem_euclid(1_000_000_000) as i32));
            length.and_then(|length| EPOCH.checked_add(length).ok()).ok_or("the date is beyond the year 9999")
        };
        Ok(match self {
            Meaning::Date => Value::Date(after_epoch(number.saturating_mul(NANOS_A_DAY))?.date()),
            Meaning::Time { tick } => Value::Text(arena.text(&after_epoch(number * tick)?.time().to_string())),
            Meaning::Timestamp { tick, is_utc } => {
                Value::DateTime(DateTime { local: after_epoch(number * tick)?, offset_minutes: is_utc.then_some(0) })
            }
            Meaning::Decimal { scale: scale @ 1.. }
                if let Ok(decimal) = Decimal::try_from_i128_with_scale(number, scale as u32) =>
            {
                Value::Decimal(decimal)
            }
            Meaning::Decimal { scale: scale @ 1.. } => {
                let mut digits = format!(in arena.bump(), "{:01$}", number, scale + 1 + usize::from(number < 0));
                digits.insert(digits.len() - scale, '.');
                Value::Digits(digits.into_bump_str())
            }
            _ => i64::try_from(number).map_or_else(|_| Value::Digits(arena.text(&number.to_string())), Value::Int),
        })
    }

    fn bytes<'a>(self, bytes: &'a [u8], arena: &'a Arena) -> Result<Value<'a>, &'static str> {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| std::format!("{byte:02x}")).collect::<String>();
        match (self, bytes) {
            (Meaning::Decimal { .. }, _) => {
                let sign = -i128::from(bytes.first().is_some_and(|first| *first >= 0x80));
                let number =
                    bytes.iter().try_fold(sign, |number, byte| number.checked_mul(256)?.checked_add((*byte).into()));
                self.whole(number.ok_or("the decimal has over 38 digits, which is the limit")?, arena)
            }
            (Meaning::Uuid, _) if bytes.len() == 16 => {
                Ok(Value::Text(arena.text(&[0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-"))))
            }
            (Meaning::Half, &[low, high]) => Ok(float(half::f16::from_le_bytes([low, high]).to_f32(), arena)),
            (_, _) if let Ok(text) = simdutf8::basic::from_utf8(bytes) => Ok(Value::Text(text)),
            (Meaning::Text, _) => Err(NOT_UTF8),
            _ => Ok(Value::Text(arena.text(&std::format!("\\x{}", hex(bytes))))),
        }
    }
}

/// The fewest digits that give the same float back.
fn float(number: impl ryu::Float, arena: &Arena) -> Value<'_> {
    match ryu::Buffer::new().format(number) {
        "NaN" => Value::Null,
        "inf" => Value::Text("Infinity"),
        "-inf" => Value::Text("-Infinity"),
        digits => Value::Digits(arena.text(digits)),
    }
}
