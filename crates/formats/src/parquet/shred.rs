//! Takes records apart into columns, with their definition and repetition levels.

use bytes::Bytes;
use hashbrown::HashSet;
use indexmap::IndexMap;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use pipewright_record::{Arena, Value};

use super::layout::{Layout, Storage, nanoseconds};
use super::scalars::NANOS_A_DAY;
use crate::digits::Digits;

const FITS: &str = "the layout was made to hold every value";
/// How many values show whether a column repeats itself.
const JUDGED_VALUES: usize = 1_024;

/// The levels of what holds a value, and how many lists are around it.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    defined: i16,
    repeated: i16,
    lists: i16,
}

impl Levels {
    pub const ROOT: Levels = Levels { defined: -1, repeated: 0, lists: 0 };

    #[inline]
    fn with(self, value: &Value) -> Levels {
        Levels { defined: self.defined + i16::from(!value.is_null()), ..self }
    }
}

pub(super) enum Node<'l> {
    Leaf(Strip<Vec<u8>>),
    List(Box<Node<'l>>),
    Record {
        names: &'l IndexMap<String, Layout>,
        /// Each with its slot in the last shape.
        members: Vec<(Node<'l>, Option<usize>)>,
        last_shape: u64,
    },
}

impl<'l> Node<'l> {
    /// With room for so many records.
    pub fn of(layout: &'l Layout, rows: usize) -> Self {
        match (layout.storage(), layout) {
            (None, Layout::List(member)) => Node::List(Box::new(Node::of(member, rows))),
            (None, Layout::Record { members: names, .. }) => {
                let members = names.values().map(|member| (Node::of(member, rows), None)).collect();
                Node::Record { names, members, last_shape: 0 }
            }
            (storage, _) => Node::Leaf(Strip {
                storage: storage.unwrap_or(Storage::Text),
                definitions: Vec::with_capacity(rows),
                repetitions: Vec::new(),
                words: Vec::with_capacity(rows),
                bytes: Vec::new(),
            }),
        }
    }

    pub fn push<'a>(&mut self, value: &Value<'a>, above: Levels, arena: &'a Arena) {
        let present = above.with(value);
        match (self, value) {
            (Node::Leaf(leaf), _) => leaf.push(value, present, arena),
            (Node::List(member), Value::List([first, others @ ..])) => {
                let inside = Levels { defined: present.defined + 1, lists: above.lists + 1, ..above };
                member.push(first, inside, arena);
                others.iter().for_each(|item| member.push(item, Levels { repeated: inside.lists, ..inside }, arena));
            }
            (Node::List(member), _) => member.push(&Value::Null, Levels { lists: above.lists + 1, ..present }, arena),
            (Node::Record { names, members, last_shape }, Value::Record(record)) => {
                if std::mem::replace(last_shape, record.shape.id()) != record.shape.id() {
                    members.iter_mut().for_each(|(_, slot)| *slot = None);
                    for (slot, key) in record.shape.keys().enumerate() {
                        members[names.get_index_of(key).expect(FITS)].1 = Some(slot);
                    }
                }
                for (member, slot) in members {
                    match (member, slot.map_or(&Value::Null, |slot| &record.values[slot])) {
                        (Node::Leaf(leaf), value) => leaf.push(value, present.with(value), arena),
                        (member, value) => member.push(value, present, arena),
                    }
                }
            }
            (Node::Record { members, .. }, _) => {
                members.iter_mut().for_each(|(member, _)| member.push(&Value::Null, present, arena));
            }
        }
    }

    /// Appends what each leaf has gathered, in the order of the columns.
    pub fn into_strips(self, strips: &mut Vec<Strip>) {
        match self {
            Node::Leaf(Strip { storage, definitions, repetitions, words, bytes }) => {
                strips.push(Strip { storage, definitions, repetitions, words, bytes: bytes.into() });
            }
            Node::List(member) => member.into_strips(strips),
            Node::Record { members, .. } => members.into_iter().for_each(|(member, _)| member.into_strips(strips)),
        }
    }
}

/// Some rows of one column.
pub(super) struct Strip<Buffer = Bytes> {
    storage: Storage,
    definitions: Vec<i16>,
    /// Empty for a column that is in no list.
    repetitions: Vec<i16>,
    /// For each value that is not null: itself, its bits, or where it ends in `bytes`.
    words: Vec<i64>,
    bytes: Buffer,
}

impl Strip<Vec<u8>> {
    #[inline(always)]
    fn push<'a>(&mut self, value: &Value<'a>, levels: Levels, arena: &'a Arena) {
        self.definitions.push(levels.defined);
        if levels.lists > 0 {
            self.repetitions.push(levels.repeated);
        }
        let word = match (self.storage, value) {
            (_, Value::Null) => return,
            (Storage::Int, Value::Int(int)) => *int,
            (Storage::Text, _) => {
                value.write_plain(&mut self.bytes);
                self.bytes.len() as i64
            }
            _ => self.word_of(*value, arena),
        };
        self.words.push(word);
    }

    fn word_of<'a>(&mut self, value: Value<'a>, arena: &'a Arena) -> i64 {
        let scaled = |scale: i64| match value {
            Value::Int(int) => i128::from(int) * 10_i128.pow(scale as u32),
            Value::Decimal(number) => number.mantissa() * 10_i128.pow(scale as u32 - number.scale()),
            _ => Digits::of(value.to_plain(arena)).scaled(scale).expect(FITS),
        };
        match self.storage {
            Storage::Int => scaled(0) as i64,
            Storage::Decimal { scale, .. } => scaled(scale) as i64,
            Storage::Double => value.to_plain(arena).parse::<f64>().expect(FITS).to_bits().cast_signed(),
            Storage::Date => (nanoseconds(value).expect(FITS) / NANOS_A_DAY) as i64,
            Storage::Timestamp { tick, .. } => (nanoseconds(value).expect(FITS) / tick) as i64,
            Storage::WideDecimal { scale, .. } => {
                self.bytes.extend(scaled(scale).to_be_bytes());
                self.bytes.len() as i64
            }
            Storage::Bool | Storage::Text => (value == Value::Bool(true)).into(),
        }
    }
}

impl Strip {
    /// Whether a dictionary is likely to pay. One that does not is the dearest part of encoding.
    pub fn has_repeats(&self) -> bool {
        let judged = self.words.len().min(JUDGED_VALUES);
        let distinct = match self.bytes.is_empty() {
            true => self.words[..judged].iter().collect::<HashSet<_>>().len(),
            false => self.spans().take(judged).map(|span| &self.bytes[span]).collect::<HashSet<_>>().len(),
        };
        distinct * 10 <= judged * 9
    }

    pub fn write(&self, writer: &mut ColumnWriter) -> Result<()> {
        let (defined, repeated) =
            (Some(&self.definitions[..]), Some(&self.repetitions[..]).filter(|it| !it.is_empty()));
        match writer {
            ColumnWriter::Int64ColumnWriter(writer) => writer.write_batch(&self.words, defined, repeated),
            ColumnWriter::Int32ColumnWriter(writer) => {
                writer.write_batch(&self.each(|it| it as i32), defined, repeated)
            }
            ColumnWriter::BoolColumnWriter(writer) => writer.write_batch(&self.each(|it| it == 1), defined, repeated),
            ColumnWriter::DoubleColumnWriter(writer) => {
                writer.write_batch(&self.each(|it| f64::from_bits(it.cast_unsigned())), defined, repeated)
            }
            ColumnWriter::ByteArrayColumnWriter(writer) => writer.write_batch(&self.arrays(), defined, repeated),
            ColumnWriter::FixedLenByteArrayColumnWriter(writer) => {
                writer.write_batch(&self.arrays(), defined, repeated)
            }
            _ => unreachable!("no storage uses the others"),
        }
        .map(drop)
    }

    fn each<T>(&self, value: impl FnMut(i64) -> T) -> Vec<T> {
        self.words.iter().copied().map(value).collect()
    }

    fn spans(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        let mut start = 0;
        self.words.iter().map(move |end| std::mem::replace(&mut start, *end as usize)..*end as usize)
    }

    /// They share one buffer, as one for each would cost more than encoding them.
    fn arrays<T: From<ByteArray>>(&self) -> Vec<T> {
        self.spans().map(|span| ByteArray::from(self.bytes.slice(span)).into()).collect()
    }
}
