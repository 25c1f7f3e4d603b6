//! Rows as bytes, exactly, for the temporary files of one run. The form is never stored, so it has no version.
//!
//! All texts come first and together, so that they are checked as UTF-8 in one go.

mod packed;

use hashbrown::HashMap;

use crate::{Arena, Date, DateTime, Decimal, Origin, Pen, Record, Row, Shape, ShapeCache, Value};
pub use packed::{Dictionary, Packer};

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const INT: u8 = 3;
const DECIMAL: u8 = 4;
const DIGITS: u8 = 5;
const TEXT: u8 = 6;
const DATE: u8 = 7;
const DATETIME: u8 = 8;
const LIST: u8 = 9;
const RECORD: u8 = 10;

/// In place of the number of a shape or an origin: it follows in full.
const SPELT: u64 = 0;

/// Appends a block that [`decode`] reads. It spells each shape once, and an origin only where it changes.
pub fn encode(rows: &[Row], out: &mut Vec<u8>) {
    let mut encoder = Encoder::new(Numbering::Own(HashMap::new()));
    let mut origin = None;
    encoder.count(rows.len() as u64);
    for row in rows {
        let last = origin.replace(row.origin);
        let changed = !last.is_some_and(|last| std::ptr::eq(last, row.origin) || last == row.origin);
        encoder.tags.push(changed.into());
        if changed {
            encoder.origin(row.origin);
        }
        encoder.count(row.id);
        encoder.record(row.record);
    }
    encoder.finish(out);
}

/// The block at the start of `bytes`, which it moves past. `None` if the block is damaged.
pub fn decode<'a, 'b: 'a>(bytes: &mut &'b [u8], arena: &'a Arena) -> Option<Vec<Row<'a>>> {
    Decoder::read(bytes, Known::Own(Vec::new()), arena, |decoder| {
        let mut origin = None;
        let mut rows = Vec::new();
        for _ in 0..decoder.count()? {
            if decoder.take()? == [1] {
                origin = Some(&*arena.bump().alloc(decoder.origin()?));
            }
            rows.push(Row { origin: origin?, id: decoder.count()?, record: decoder.record()? });
        }
        Some(rows)
    })
}

enum Numbering<'d> {
    Own(HashMap<u64, u64>),
    Shared(&'d Dictionary, ShapeCache<u64>),
}

struct Encoder<'d> {
    texts: Vec<u8>,
    tags: Vec<u8>,
    shapes: Numbering<'d>,
}

/// Seven bits to a byte, so that a small number is short.
#[inline]
pub fn write_count(mut count: u64, out: &mut Vec<u8>) {
    while count >= 0x80 {
        out.push(count as u8 | 0x80);
        count >>= 7;
    }
    out.push(count as u8);
}

/// What [`write_count`] put at the start of `bytes`, which it moves past.
#[inline]
pub fn read_count(bytes: &mut &[u8]) -> Option<u64> {
    let (mut count, mut shift) = (0, 0);
    loop {
        let byte = *bytes.split_off_first()?;
        count |= u64::from(byte & 0x7f).checked_shl(shift)?;
        if byte < 0x80 {
            return Some(count);
        }
        shift += 7;
    }
}

impl<'d> Encoder<'d> {
    fn new(shapes: Numbering<'d>) -> Self {
        Encoder { texts: Vec::new(), tags: Vec::new(), shapes }
    }

    #[inline]
    fn finish(&mut self, out: &mut Vec<u8>) {
        write_count(self.texts.len() as u64, out);
        out.append(&mut self.texts);
        out.append(&mut self.tags);
    }

    #[inline]
    fn count(&mut self, count: u64) {
        write_count(count, &mut self.tags);
    }

    #[inline]
    fn text(&mut self, text: &str) {
        self.count(text.len() as u64);
        Pen::on(&mut self.texts, |pen| pen.bytes(text.as_bytes()));
    }

    fn origin(&mut self, &Origin { source, environment, file, sheet }: &Origin) {
        for part in [Some(source), Some(environment), file, sheet] {
            self.value(part.map_or(Value::Null, Value::Text));
        }
    }

    fn record(&mut self, Record { shape, values }: Record) {
        let number = match &mut self.shapes {
            Numbering::Shared(dictionary, cache) => *cache.get(shape, || dictionary.number_shape(shape)),
            Numbering::Own(numbers) => numbers.get(&shape.id()).copied().unwrap_or_else(|| {
                numbers.insert(shape.id(), numbers.len() as u64 + 1);
                SPELT
            }),
        };
        self.count(number);
        if number == SPELT {
            self.count(shape.len() as u64);
            shape.keys().for_each(|key| self.text(key));
        }
        self.values(values);
    }

    fn values(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.value(*value));
    }

    fn date(&mut self, date: Date) {
        let [low, high] = date.year().to_le_bytes();
        self.tags.extend_from_slice(&[low, high, date.month() as u8, date.day() as u8]);
    }

    #[inline]
    fn tagged(&mut self, tag: u8) -> &mut Self {
        self.tags.push(tag);
        self
    }

    #[inline(always)]
    fn value(&mut self, value: Value) {
        match value {
            Value::Null => self.tags.push(NULL),
            Value::Bool(truth) => self.tags.push(if truth { TRUE } else { FALSE }),
            Value::Int(int) => self.tagged(INT).count(int as u64),
            Value::Decimal(decimal) => self.tagged(DECIMAL).tags.extend_from_slice(&decimal.serialize()),
            Value::Digits(digits) => self.tagged(DIGITS).text(digits),
            Value::Text(text) => self.tagged(TEXT).text(text),
            Value::Date(date) => self.tagged(DATE).date(date),
            Value::DateTime(DateTime { local, offset_minutes }) => {
                self.tagged(DATETIME).date(local.date());
                self.tags.extend_from_slice(&[local.hour() as u8, local.minute() as u8, local.second() as u8]);
                self.count(local.subsec_nanosecond() as u64);
                self.count(offset_minutes.map_or(0, |minutes| u64::from(minutes as u16) + 1));
            }
            Value::Record(record) => self.tagged(RECORD).record(*record),
            Value::List(items) => {
                self.tagged(LIST).count(items.len() as u64);
                self.values(items);
            }
        }
    }
}

enum Known<'a> {
    Own(Vec<&'a Shape>),
    Shared(&'a Dictionary),
}

struct Decoder<'a> {
    texts: &'a str,
    tags: &'a [u8],
    arena: &'a Arena,
    shapes: Known<'a>,
}

impl<'a> Decoder<'a> {
    #[inline]
    fn read<'b: 'a, T>(
        bytes: &mut &'b [u8],
        shapes: Known<'a>,
        arena: &'a Arena,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let mut decoder = Decoder { texts: "", tags: bytes, arena, shapes };
        let length = decoder.length()?;
        decoder.texts = simdutf8::basic::from_utf8(decoder.tags.split_off(..length)?).ok()?;
        let read = read(&mut decoder)?;
        *bytes = &bytes[bytes.len() - decoder.tags.len()..];
        Some(read)
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (taken, rest) = self.tags.split_first_chunk()?;
        self.tags = rest;
        Some(*taken)
    }

    #[inline]
    fn count(&mut self) -> Option<u64> {
        read_count(&mut self.tags)
    }

    /// A count of things that take at least a byte each.
    #[inline]
    fn length(&mut self) -> Option<usize> {
        usize::try_from(self.count()?).ok().filter(|length| *length <= self.tags.len())
    }

    #[inline]
    fn text(&mut self) -> Option<&'a str> {
        let length = self.count()? as usize;
        let (text, rest) = self.texts.split_at_checked(length)?;
        self.texts = rest;
        Some(text)
    }

    fn origin(&mut self) -> Option<Origin<'a>> {
        let mut part = || self.value().map(|value| if let Value::Text(text) = value { Some(text) } else { None });
        Some(Origin { source: part()??, environment: part()??, file: part()?, sheet: part()? })
    }

    fn values(&mut self, length: usize) -> Option<&'a [Value<'a>]> {
        let values = self.arena.bump().alloc_slice_fill_copy(length, Value::Null);
        for value in values.iter_mut() {
            *value = self.value()?;
        }
        Some(values)
    }

    fn record(&mut self) -> Option<Record<'a>> {
        let shape = match (self.count()?, &self.shapes) {
            (SPELT, _) => self.spelt_shape()?,
            (number, Known::Own(shapes)) => *shapes.get(number as usize - 1)?,
            (number, &Known::Shared(dictionary)) => dictionary.shape(number as usize - 1)?,
        };
        Some(Record { shape, values: self.values(shape.len())? })
    }

    #[cold]
    fn spelt_shape(&mut self) -> Option<&'a Shape> {
        let keys = (0..self.length()?).map(|_| self.text()).collect::<Option<Vec<_>>>()?;
        let shape = self.arena.shape(keys.iter().copied());
        if let Known::Own(shapes) = &mut self.shapes {
            shapes.push(shape);
        }
        Some(shape)
    }

    fn date(&mut self) -> Option<Date> {
        let [low, high, month, day] = self.take()?;
        Date::new(i16::from_le_bytes([low, high]), month as i8, day as i8).ok()
    }

    fn datetime(&mut self) -> Option<DateTime> {
        let (date, [hour, minute, second]) = (self.date()?, self.take()?);
        let time = jiff::civil::Time::new(hour as i8, minute as i8, second as i8, self.count()? as i32).ok()?;
        let offset_minutes = self.count()?.checked_sub(1).map(|minutes| minutes as i16);
        Some(DateTime { local: date.to_datetime(time), offset_minutes })
    }

    #[inline(always)]
    fn value(&mut self) -> Option<Value<'a>> {
        Some(match self.take::<1>()?[0] {
            NULL => Value::Null,
            FALSE => Value::Bool(false),
            TRUE => Value::Bool(true),
            INT => Value::Int(self.count()? as i64),
            DECIMAL => Value::Decimal(Decimal::deserialize(self.take()?)),
            DIGITS => Value::Digits(self.text()?),
            TEXT => Value::Text(self.text()?),
            DATE => Value::Date(self.date()?),
            DATETIME => Value::DateTime(self.datetime()?),
            LIST => Value::List(self.length().and_then(|length| self.values(length))?),
            RECORD => self.record()?.into_value(self.arena),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_value_comes_back_the_same() {
        let arena = Arena::default();
        let moment = |text| Value::DateTime(DateTime::parse_iso(text).unwrap());
        let inner = arena.record([("a", Value::Int(-5)), ("b", Value::Digits("1.10e400"))]).into_value(&arena);
        let items = [inner, inner, Value::Null, Value::Bool(true), Value::Decimal(Decimal::new(-1500, 3))];
        let record = arena.record([
            ("text", Value::Text("Łódź")),
            ("list", Value::List(&items)),
            ("day", Value::Date("2026-03-31".parse().unwrap())),
            ("zoned", moment("2026-03-31T08:15:00.25-03:30")),
            ("local", moment("2026-03-31T08:15:00")),
        ]);
        let origin = Origin { source: "read", environment: "Test", file: Some("a.csv"), sheet: None };
        let mut bytes = Vec::new();
        encode(&[Row { record, id: 1, origin: &origin }, Row { record, id: 300, origin: &origin }], &mut bytes);

        let rows = decode(&mut &bytes[..], &arena).unwrap();
        assert_eq!((rows.len(), rows[1].id, rows[1].origin), (2, 300, &origin));
        assert_eq!(rows[1].record, record);
        assert_eq!(rows[1].record.to_string(), record.to_string());
        assert!(decode(&mut &bytes[..bytes.len() - 1], &arena).is_none());
    }
}
