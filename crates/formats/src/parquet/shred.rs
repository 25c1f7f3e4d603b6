//! Takes records apart into columns, with their definition and repetition levels.

use bytes::Bytes;
use indexmap::IndexMap;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::Result;
use pipewright_record::{Arena, Value};

use super::layout::{Layout, Storage, nanoseconds};
use super::scalars::NANOS_A_DAY;
use crate::digits::Digits;

const FITS: &str = "the layout was made to hold every value";

/// The levels of what holds a value, and how many lists are around it.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    defined: i16,
    repeated: i16,
    lists: i16,
}

impl Levels {
    pub const ROOT: Levels = Levels { defined: -1, repeated: 0, lists: 0 };
}

pub(super) enum Node<'l> {
    Leaf(Leaf),
    List(Box<Node<'l>>),
    Record {
        names: &'l IndexMap<String, Layout>,
        /// Each with its slot in the last shape.
        members: Vec<(Node<'l>, Option<usize>)>,
        last_shape: u64,
    },
}

impl<'l> Node<'l> {
    pub fn of(layout: &'l Layout) -> Self {
        match (layout.storage(), layout) {
            (None, Layout::List(member)) => Node::List(Box::new(Node::of(member))),
            (None, Layout::Record(names)) => {
                Node::Record { names, members: names.values().map(|it| (Node::of(it), None)).collect(), last_shape: 0 }
            }
            (storage, _) => Node::Leaf(Leaf::new(storage.unwrap_or(Storage::Text))),
        }
    }

    pub fn push<'a>(&mut self, value: Value<'a>, above: Levels, arena: &'a Arena) {
        let present = Levels { defined: above.defined + i16::from(!value.is_null()), ..above };
        match (self, value) {
            (Node::Leaf(leaf), _) => leaf.push(value, present, arena),
            (Node::List(member), Value::List([first, others @ ..])) => {
                let inside = Levels { defined: present.defined + 1, lists: above.lists + 1, ..above };
                member.push(*first, inside, arena);
                others.iter().for_each(|item| member.push(*item, Levels { repeated: inside.lists, ..inside }, arena));
            }
            (Node::List(member), _) => member.push(Value::Null, present, arena),
            (Node::Record { names, members, last_shape }, Value::Record(record)) => {
                if std::mem::replace(last_shape, record.shape.id()) != record.shape.id() {
                    members.iter_mut().for_each(|(_, slot)| *slot = None);
                    for (slot, key) in record.shape.keys().enumerate() {
                        members[names.get_index_of(key).expect(FITS)].1 = Some(slot);
                    }
                }
                for (member, slot) in members {
                    member.push(slot.map_or(Value::Null, |slot| record.values[slot]), present, arena);
                }
            }
            (Node::Record { members, .. }, _) => {
                members.iter_mut().for_each(|(member, _)| member.push(Value::Null, present, arena));
            }
        }
    }

    /// Hands what each leaf has gathered to the next writer.
    pub fn drain(&mut self, writers: &mut std::slice::IterMut<ColumnWriter>) -> Result<()> {
        match self {
            Node::Leaf(leaf) => writers.next().map_or(Ok(()), |writer| leaf.drain(writer)),
            Node::List(member) => member.drain(writers),
            Node::Record { members, .. } => members.iter_mut().try_for_each(|(member, _)| member.drain(writers)),
        }
    }
}

pub(super) struct Leaf {
    storage: Storage,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// For each value that is not null: itself, its bits, or where it ends in `bytes`.
    words: Vec<i64>,
    bytes: Vec<u8>,
}

impl Leaf {
    fn new(storage: Storage) -> Leaf {
        Leaf { storage, definitions: Vec::new(), repetitions: Vec::new(), words: Vec::new(), bytes: Vec::new() }
    }

    fn push<'a>(&mut self, value: Value<'a>, levels: Levels, arena: &'a Arena) {
        self.definitions.push(levels.defined);
        self.repetitions.push(levels.repeated);
        let scaled = |scale| Digits::of(value.to_plain(arena)).scaled(scale).expect(FITS);
        self.words.push(match (self.storage, value) {
            (_, Value::Null) => return,
            (Storage::Bool, _) => (value == Value::Bool(true)).into(),
            (Storage::Int, Value::Int(int)) => int,
            (Storage::Int, _) => scaled(0) as i64,
            (Storage::Decimal { scale, .. }, _) => scaled(scale) as i64,
            (Storage::Double, _) => value.to_plain(arena).parse::<f64>().expect(FITS).to_bits().cast_signed(),
            (Storage::Date, _) => (nanoseconds(value).expect(FITS) / NANOS_A_DAY) as i64,
            (Storage::Timestamp { tick, .. }, _) => (nanoseconds(value).expect(FITS) / tick) as i64,
            (Storage::WideDecimal { scale, .. }, _) => {
                self.bytes.extend(scaled(scale).to_be_bytes());
                self.bytes.len() as i64
            }
            (Storage::Text, _) => {
                value.write_plain(&mut self.bytes);
                self.bytes.len() as i64
            }
        });
    }

    fn drain(&mut self, writer: &mut ColumnWriter) -> Result<()> {
        let (defined, repeated) = (Some(&self.definitions[..]), Some(&self.repetitions[..]));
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
        }?;
        self.definitions.clear();
        self.repetitions.clear();
        self.words.clear();
        self.bytes.clear();
        Ok(())
    }

    fn each<T>(&self, value: impl FnMut(i64) -> T) -> Vec<T> {
        self.words.iter().copied().map(value).collect()
    }

    /// They share one buffer, as one for each would cost more than encoding them.
    fn arrays<T: From<ByteArray>>(&self) -> Vec<T> {
        let (bytes, mut start) = (Bytes::copy_from_slice(&self.bytes), 0);
        self.each(|end| ByteArray::from(bytes.slice(std::mem::replace(&mut start, end as usize)..end as usize)).into())
    }
}
