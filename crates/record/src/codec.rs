//! Rows as bytes, exactly, for the temporary files of one run. The form is never stored, so it has no version.

use hashbrown::HashMap;

use crate::{Arena, DateTime, Decimal, Origin, Record, Row, Shape, Value};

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

/// Appends a block that [`decode`] reads. It spells each shape once, and an origin only where it changes.
pub fn encode(rows: &[Row], out: &mut Vec<u8>) {
    let mut encoder = Encoder { out, shapes: HashMap::new() };
    let mut origin = None;
    encoder.count(rows.len() as u64);
    for row in rows {
        let changed = !origin.replace(row.origin).is_some_and(|last| std::ptr::eq(last, row.origin));
        encoder.out.push(changed.into());
        if changed {
            let Origin { source, environment, file, sheet } = *row.origin;
            for part in [Some(source), Some(environment), file, sheet] {
                encoder.value(part.map_or(Value::Null, Value::Text));
            }
        }
        encoder.count(row.id);
        encoder.record(row.record);
    }
}

/// The block at the start of `bytes`, which it moves past. `None` if the block is damaged.
pub fn decode<'a, 'b: 'a>(bytes: &mut &'b [u8], arena: &'a Arena) -> Option<Vec<Row<'a>>> {
    let mut decoder = Decoder { bytes, arena, shapes: Vec::new() };
    let mut origin = None;
    let mut rows = Vec::new();
    for _ in 0..decoder.count()? {
        if decoder.take(1)? == [1] {
            let mut part =
                || decoder.value().map(|value| if let Value::Text(text) = value { Some(text) } else { None });
            let read = Origin { source: part()??, environment: part()??, file: part()?, sheet: part()? };
            origin = Some(&*arena.bump().alloc(read));
        }
        rows.push(Row { origin: origin?, id: decoder.count()?, record: decoder.record()? });
    }
    *bytes = &bytes[bytes.len() - decoder.bytes.len()..];
    Some(rows)
}

struct Encoder<'o> {
    out: &'o mut Vec<u8>,
    shapes: HashMap<u64, u64>,
}

impl Encoder<'_> {
    fn count(&mut self, mut count: u64) {
        while count >= 0x80 {
            self.out.push(count as u8 | 0x80);
            count >>= 7;
        }
        self.out.push(count as u8);
    }

    fn text(&mut self, text: &str) {
        self.count(text.len() as u64);
        self.out.extend_from_slice(text.as_bytes());
    }

    fn record(&mut self, record: Record) {
        let next = self.shapes.len() as u64;
        let number = *self.shapes.entry(record.shape.id()).or_insert(next);
        self.count(number);
        if number == next {
            self.count(record.shape.len() as u64);
            record.shape.keys().for_each(|key| self.text(key));
        }
        record.values.iter().for_each(|value| self.value(*value));
    }

    fn tagged(&mut self, tag: u8) -> &mut Self {
        self.out.push(tag);
        self
    }

    fn value(&mut self, value: Value) {
        match value {
            Value::Null => self.out.push(NULL),
            Value::Bool(truth) => self.out.push(if truth { TRUE } else { FALSE }),
            Value::Int(int) => self.tagged(INT).count(int as u64),
            Value::Decimal(decimal) => self.tagged(DECIMAL).out.extend_from_slice(&decimal.serialize()),
            Value::Digits(digits) => self.tagged(DIGITS).text(digits),
            Value::Text(text) => self.tagged(TEXT).text(text),
            Value::Date(date) => self.tagged(DATE).text(&date.to_string()),
            Value::DateTime(moment) => self.tagged(DATETIME).text(&moment.to_string()),
            Value::Record(record) => self.tagged(RECORD).record(*record),
            Value::List(items) => {
                self.tagged(LIST).count(items.len() as u64);
                items.iter().for_each(|item| self.value(*item));
            }
        }
    }
}

struct Decoder<'a> {
    bytes: &'a [u8],
    arena: &'a Arena,
    shapes: Vec<&'a Shape>,
}

impl<'a> Decoder<'a> {
    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.bytes.split_off(..length)
    }

    fn count(&mut self) -> Option<u64> {
        let mut count = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.take(1)?[0];
            count |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(count);
            }
        }
        None
    }

    /// A count of things that take at least a byte each.
    fn length(&mut self) -> Option<usize> {
        usize::try_from(self.count()?).ok().filter(|length| *length <= self.bytes.len())
    }

    fn text(&mut self) -> Option<&'a str> {
        let length = self.length()?;
        str::from_utf8(self.take(length)?).ok()
    }

    fn values(&mut self, length: usize) -> Option<&'a [Value<'a>]> {
        let values = self.arena.bump().alloc_slice_fill_copy(length, Value::Null);
        for value in values.iter_mut() {
            *value = self.value()?;
        }
        Some(values)
    }

    fn record(&mut self) -> Option<Record<'a>> {
        let number = self.count()? as usize;
        if number == self.shapes.len() {
            let keys = (0..self.length()?).map(|_| self.text()).collect::<Option<Vec<_>>>()?;
            self.shapes.push(self.arena.shape(keys.iter().copied()));
        }
        let shape = *self.shapes.get(number)?;
        Some(Record { shape, values: self.values(shape.len())? })
    }

    fn value(&mut self) -> Option<Value<'a>> {
        Some(match self.take(1)?[0] {
            NULL => Value::Null,
            FALSE => Value::Bool(false),
            TRUE => Value::Bool(true),
            INT => Value::Int(self.count()? as i64),
            DECIMAL => Value::Decimal(Decimal::deserialize(self.take(16)?.try_into().ok()?)),
            DIGITS => Value::Digits(self.text()?),
            TEXT => Value::Text(self.text()?),
            DATE => Value::Date(self.text()?.parse().ok()?),
            DATETIME => Value::DateTime(DateTime::parse_iso(self.text()?)?),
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
