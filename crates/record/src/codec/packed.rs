//! Rows one at a time, so that they can be put in another order. What many rows share is kept once, in a dictionary.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hashbrown::HashMap;

use super::{Decoder, Encoder, Known, Numbering, SPELT};
use crate::{Arena, Origin, Row, Shape, Value};

/// Shapes and origins beyond these limits are spelt out in each row, as some JSON has ids for keys.
const MOST_ENTRIES: usize = 1_024;
const MOST_KEY_BYTES: usize = 1 << 20;

/// Shared by all threads. It only grows, so it is read without a lock.
pub struct Dictionary {
    shapes: Box<[OnceLock<Arc<Shape>>]>,
    origins: Box<[OnceLock<OwnedOrigin>]>,
    index: Mutex<Index>,
}

#[derive(Default)]
struct Index {
    shapes: HashMap<Arc<Shape>, u64>,
    origins: HashMap<OwnedOrigin, u64>,
    key_bytes: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct OwnedOrigin {
    source: String,
    environment: String,
    file: Option<String>,
    sheet: Option<String>,
}

impl OwnedOrigin {
    fn of(&Origin { source, environment, file, sheet }: &Origin) -> Self {
        let (file, sheet) = (file.map(Into::into), sheet.map(Into::into));
        OwnedOrigin { source: source.into(), environment: environment.into(), file, sheet }
    }

    fn borrowed(&self) -> Origin<'_> {
        let OwnedOrigin { source, environment, file, sheet } = self;
        Origin { source, environment, file: file.as_deref(), sheet: sheet.as_deref() }
    }
}

impl Default for Dictionary {
    fn default() -> Self {
        Dictionary {
            shapes: (0..MOST_ENTRIES).map(|_| OnceLock::new()).collect(),
            origins: (0..MOST_ENTRIES).map(|_| OnceLock::new()).collect(),
            index: Mutex::default(),
        }
    }
}

impl Dictionary {
    pub fn packer(&self) -> Packer<'_> {
        Packer { dictionary: self, encoder: Encoder::new(Numbering::Shared(self, Default::default())), origin: None }
    }

    /// The row at the start of `bytes`, which it moves past. `None` if it is damaged.
    #[inline]
    pub fn row<'a, 'b: 'a>(&'a self, bytes: &mut &'b [u8], arena: &'a Arena) -> Option<Row<'a>> {
        Decoder::read(bytes, Known::Shared(self), arena, |decoder| {
            let origin = match decoder.count()? {
                SPELT => decoder.origin()?,
                number => self.origins.get(number as usize - 1)?.get()?.borrowed(),
            };
            Some(Row { origin: arena.bump().alloc(origin), id: decoder.count()?, record: decoder.record()? })
        })
    }

    /// As [`Dictionary::row`], for what [`Packer::value`] wrote.
    #[inline]
    pub fn value<'a, 'b: 'a>(&'a self, bytes: &mut &'b [u8], arena: &'a Arena) -> Option<Value<'a>> {
        Decoder::read(bytes, Known::Shared(self), arena, Decoder::value)
    }

    pub(super) fn shape(&self, place: usize) -> Option<&Shape> {
        self.shapes.get(place)?.get().map(|shape| &**shape)
    }

    pub(super) fn number_shape(&self, shape: &Shape) -> u64 {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(number) = index.shapes.get(shape) {
            return *number;
        }
        let place = index.shapes.len();
        if place == MOST_ENTRIES || index.key_bytes > MOST_KEY_BYTES {
            return SPELT;
        }
        index.key_bytes += shape.keys().map(|key| key.len() + size_of::<Box<str>>()).sum::<usize>();
        self.shapes[place].get_or_init(|| shape.to_shared());
        *index.shapes.entry(shape.to_shared()).or_insert(place as u64 + 1)
    }

    fn number_origin(&self, origin: &OwnedOrigin) -> u64 {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        match (index.origins.get(origin), index.origins.len()) {
            (Some(number), _) => *number,
            (None, MOST_ENTRIES) => SPELT,
            (None, place) => {
                self.origins[place].get_or_init(|| origin.clone());
                *index.origins.entry(origin.clone()).or_insert(place as u64 + 1)
            }
        }
    }
}

/// Holds caches, so each worker makes its own.
pub struct Packer<'d> {
    dictionary: &'d Dictionary,
    encoder: Encoder<'d>,
    origin: Option<(OwnedOrigin, u64)>,
}

impl Packer<'_> {
    #[inline]
    pub fn row(&mut self, row: &Row, out: &mut Vec<u8>) {
        let number = match &self.origin {
            Some((last, number)) if last.borrowed() == *row.origin => *number,
            _ => {
                let origin = OwnedOrigin::of(row.origin);
                let number = self.dictionary.number_origin(&origin);
                self.origin.insert((origin, number)).1
            }
        };
        self.encoder.count(number);
        if number == SPELT {
            self.encoder.origin(row.origin);
        }
        self.encoder.count(row.id);
        self.encoder.record(row.record);
        self.encoder.finish(out);
    }

    #[inline]
    pub fn value(&mut self, value: Value, out: &mut Vec<u8>) {
        self.encoder.value(value);
        self.encoder.finish(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_back_the_same_after_the_dictionary_is_full() {
        let (dictionary, arena) = (Dictionary::default(), Arena::default());
        let mut packer = dictionary.packer();
        for id in 0..2 * MOST_ENTRIES as u64 {
            let name = format!("å{id}");
            let origin = Origin { file: Some(&name), ..Origin::default() };
            let record = arena.record([(&*name, Value::Text(&name))]);
            let mut bytes = Vec::new();
            packer.row(&Row { record, id, origin: &origin }, &mut bytes);
            let row = dictionary.row(&mut &bytes[..], &arena).unwrap();
            assert_eq!((row.record, row.id, row.origin), (record, id, &origin));
        }
    }
}
