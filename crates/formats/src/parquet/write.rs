//! Takes records apart into columns, and writes them a row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArrayType, DoubleType, FixedLenByteArrayType, Int32Type, Int64Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use pipewright_record::{Arena, Value};

use super::layout::{Layout, Storage, nanoseconds};
use super::scalars::{NANOS_A_DAY, Stored};
use crate::MOST_COLUMNS;
use crate::digits::Digits;
use crate::spool::Spool;

/// How much memory a row group may take before it is written.
const GROUP_BYTES: usize = 64 << 20;

pub(crate) fn write(spool: &Spool, expected_columns: &[Vec<String>], out: &mut (dyn Write + Send)) -> io::Result<()> {
    let (mut layout, mut fields) = (Layout::Null, 0);
    spool.each(|record, arena| {
        layout.widen(record.into_value(arena), &mut fields, arena);
        match fields {
            ..=MOST_COLUMNS => Ok(()),
            _ => Err(io::Error::other(format!(
                "the records have over {MOST_COLUMNS} different fields, which is the limit"
            ))),
        }
    })?;
    match (spool.records, fields) {
        (0, _) => {
            layout = Layout::Record(expected_columns.iter().map(|keys| (keys[0].clone(), Layout::Null)).collect())
        }
        (_, 0) => return Err(io::Error::other("the records have no fields, and Parquet needs a column")),
        _ => {}
    }
    let schema = layout.fields().and_then(|fields| Type::group_type_builder("schema").with_fields(fields).build());
    let properties = Arc::new(WriterProperties::builder().set_compression(Compression::SNAPPY).build());
    let mut file = SerializedFileWriter::new(out, Arc::new(schema.map_err(failed)?), properties).map_err(failed)?;
    let (mut root, mut held) = (Node::of(&layout), 0);
    spool.each(|record, arena| {
        held += root.push(record.into_value(arena), Levels { defined: -1, repeated: 0, lists: 0 }, arena);
        if held >= GROUP_BYTES {
            held = 0;
            write_group(&mut root, &mut file).map_err(failed)?;
        }
        Ok(())
    })?;
    if held > 0 {
        write_group(&mut root, &mut file).map_err(failed)?;
    }
    file.close().map(drop).map_err(failed)
}

fn failed(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    }
}

fn write_group<W: Write + Send>(root: &mut Node, file: &mut SerializedFileWriter<W>) -> Result<()> {
    let (mut group, mut leaves) = (file.next_row_group()?, Vec::new());
    root.collect(&mut leaves);
    for leaf in leaves {
        let Leaf { definitions, repetitions, values, .. } = std::mem::replace(leaf, Leaf::new(leaf.storage));
        let Some(mut column) = group.next_column()? else { break };
        let (defined, repeated) = (Some(&definitions[..]), Some(&repetitions[..]));
        match values {
            Stored::Bool(all) => column.typed::<BoolType>().write_batch(&all, defined, repeated),
            Stored::Int32(all) => column.typed::<Int32Type>().write_batch(&all, defined, repeated),
            Stored::Int64(all) => column.typed::<Int64Type>().write_batch(&all, defined, repeated),
            Stored::Double(all) => column.typed::<DoubleType>().write_batch(&all, defined, repeated),
            Stored::Bytes(all) => column.typed::<ByteArrayType>().write_batch(&all, defined, repeated),
            Stored::Fixed(all) => column.typed::<FixedLenByteArrayType>().write_batch(&all, defined, repeated),
            Stored::Int96(_) | Stored::Float(_) => unreachable!("no storage uses these"),
        }?;
        column.close()?;
    }
    group.close().map(drop)
}

/// The levels of what holds a value, and how many lists are around it.
#[derive(Clone, Copy)]
struct Levels {
    defined: i16,
    repeated: i16,
    lists: i16,
}

enum Node {
    Leaf(Leaf),
    List(Box<Node>),
    Record(Vec<(String, Node)>),
}

impl Node {
    fn of(layout: &Layout) -> Node {
        match (layout.storage(), layout) {
            (Some(storage), _) => Node::Leaf(Leaf::new(storage)),
            (None, Layout::List(member)) => Node::List(Box::new(Node::of(member))),
            (None, _) => Node::Record(
                layout.members().into_iter().map(|(name, member)| (name.into(), Node::of(member))).collect(),
            ),
        }
    }

    /// Gives about how much memory the value takes.
    fn push<'a>(&mut self, value: Value<'a>, above: Levels, arena: &'a Arena) -> usize {
        let present = Levels { defined: above.defined + i16::from(!value.is_null()), ..above };
        match (self, value) {
            (Node::Leaf(leaf), _) => leaf.push(value, present, arena),
            (Node::List(member), Value::List(items @ [_, ..])) => {
                let first = Levels { defined: present.defined + 1, lists: above.lists + 1, ..above };
                let later = Levels { repeated: first.lists, ..first };
                items
                    .iter()
                    .enumerate()
                    .map(|(at, item)| member.push(*item, if at == 0 { first } else { later }, arena))
                    .sum()
            }
            (Node::List(member), _) => member.push(Value::Null, present, arena),
            (Node::Record(members), _) => {
                let field = |key| if let Value::Record(record) = value { record.get(key) } else { None };
                members
                    .iter_mut()
                    .map(|(key, member)| member.push(field(key).unwrap_or(Value::Null), present, arena))
                    .sum()
            }
        }
    }

    fn collect<'n>(&'n mut self, leaves: &mut Vec<&'n mut Leaf>) {
        match self {
            Node::Leaf(leaf) => leaves.push(leaf),
            Node::List(member) => member.collect(leaves),
            Node::Record(members) => members.iter_mut().for_each(|(_, member)| member.collect(leaves)),
        }
    }
}

struct Leaf {
    storage: Storage,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    values: Stored,
}

impl Leaf {
    fn new(storage: Storage) -> Leaf {
        let values = match storage {
            Storage::Bool => Stored::Bool(Vec::new()),
            Storage::Date => Stored::Int32(Vec::new()),
            Storage::Int | Storage::Decimal { .. } | Storage::Timestamp { .. } => Stored::Int64(Vec::new()),
            Storage::WideDecimal { .. } => Stored::Fixed(Vec::new()),
            Storage::Double => Stored::Double(Vec::new()),
            Storage::Text => Stored::Bytes(Vec::new()),
        };
        Leaf { storage, definitions: Vec::new(), repetitions: Vec::new(), values }
    }

    fn push<'a>(&mut self, value: Value<'a>, levels: Levels, arena: &'a Arena) -> usize {
        const FITS: &str = "the layout was made to hold every value";
        self.definitions.push(levels.defined);
        self.repetitions.push(levels.repeated);
        let whole = || {
            match (self.storage, value) {
                (Storage::Int, Value::Int(int)) => Some(int.into()),
                (Storage::Date, _) => nanoseconds(value).map(|nanos| nanos / NANOS_A_DAY),
                (Storage::Timestamp { tick, .. }, _) => nanoseconds(value).map(|nanos| nanos / tick),
                (Storage::Decimal { scale, .. } | Storage::WideDecimal { scale, .. }, _) => {
                    Digits::of(value.to_plain(arena)).scaled(scale)
                }
                _ => Digits::of(value.to_plain(arena)).scaled(0),
            }
            .expect(FITS)
        };
        match &mut self.values {
            _ if value.is_null() => return 4,
            Stored::Bool(all) => all.push(value == Value::Bool(true)),
            Stored::Int32(all) => all.push(whole() as i32),
            Stored::Int64(all) => all.push(whole() as i64),
            Stored::Double(all) => all.push(value.to_plain(arena).parse().expect(FITS)),
            Stored::Fixed(all) => all.push(whole().to_be_bytes().to_vec().into()),
            Stored::Bytes(all) => {
                let text = value.to_plain(arena);
                all.push(text.into());
                return 64 + text.len();
            }
            Stored::Int96(_) | Stored::Float(_) => unreachable!("no storage uses these"),
        }
        16
    }
}
