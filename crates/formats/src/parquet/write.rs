//! Writes spooled records as row groups. Some threads take records apart while others encode the columns.

use std::io::{self, Write};
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Type as Physical};
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescriptor, Type};
use pipewright_record::Value;

use super::layout::Layout;
use super::shred::{Levels, Node, Strip};
use crate::crew;
use crate::spool::{Part, Spool};

/// About how much of the spool makes a row group.
const GROUP_BYTES: u64 = 16 << 20;
/// The most values that one thread takes apart at a time, counting the nulls.
const VALUES_AT_ONCE: usize = 512 << 10;
/// What the open pages of all columns may take. The library would let each have a megabyte.
const OPEN_PAGE_BYTES: usize = 4 << 20;
/// Each takes 70 KiB before its first value. Columns of text get them first.
const MOST_DICTIONARIES: usize = 512;

/// `layout` holds every record of the spool.
pub(crate) fn write(
    spool: &Spool,
    mut layout: Layout,
    expected_columns: &[Vec<String>],
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    if spool.records() == 0 {
        layout = Layout::record(expected_columns.iter().map(|keys| (keys[0].clone(), Layout::Null)).collect());
    } else if layout.storage().is_some() {
        return Err(io::Error::other("the records have no fields, and Parquet needs a column"));
    }
    let root = layout.fields().and_then(|fields| Type::group_type_builder("schema").with_fields(fields).build());
    let schema = SchemaDescriptor::new(Arc::new(root.map_err(failed)?));
    let [plain, with_dictionary] = [false, true].map(|it| properties(schema.num_columns(), it));
    let mut file = SerializedFileWriter::new(out, schema.root_schema_ptr(), plain.clone()).map_err(failed)?;
    let mut favoured: Vec<usize> = (0..schema.num_columns()).collect();
    favoured.sort_by_key(|place| schema.column(*place).physical_type() != Physical::BYTE_ARRAY);
    favoured.truncate(MOST_DICTIONARIES);
    let groups = Groups { spool, layout, schema, plain, with_dictionary, favoured };
    for parts in spool.parts.chunk_by(|one, next| one.bytes.start / GROUP_BYTES == next.bytes.start / GROUP_BYTES) {
        append(groups.encode(parts)?, &mut file).map_err(failed)?;
    }
    file.close().map(drop).map_err(failed)
}

/// There is no index of pages, as it would stay in memory until the file ends.
fn properties(columns: usize, has_dictionary: bool) -> WriterPropertiesPtr {
    let page_bytes = (OPEN_PAGE_BYTES / columns.max(1)).clamp(8 << 10, 256 << 10);
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_dictionary_enabled(has_dictionary)
        .set_data_page_size_limit(page_bytes)
        // Until its page is whole, a value with a dictionary takes a word.
        .set_data_page_row_count_limit(page_bytes / size_of::<u64>())
        .set_dictionary_page_size_limit(page_bytes)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    Arc::new(properties.build())
}

fn failed(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    }
}

/// A column of one row group.
type Encoded = (Bytes, ColumnCloseResult);

fn append<W: Write + Send>(columns: Vec<Encoded>, file: &mut SerializedFileWriter<W>) -> Result<()> {
    let mut group = file.next_row_group()?;
    columns.into_iter().try_for_each(|(bytes, about)| group.append_column(&bytes, about))?;
    group.close().map(drop)
}

struct Groups<'s> {
    spool: &'s Spool,
    layout: Layout,
    schema: SchemaDescriptor,
    plain: WriterPropertiesPtr,
    with_dictionary: WriterPropertiesPtr,
    /// The columns that may have a dictionary.
    favoured: Vec<usize>,
}

/// A column while its row group is encoded. Its first values decide what kind of writer gets the sink.
struct Column<'s> {
    place: usize,
    sink: Option<&'s mut TrackedWrite<Vec<u8>>>,
    writer: Option<ColumnWriter<'s>>,
}

impl Groups<'_> {
    fn encode(&self, parts: &[Part]) -> io::Result<Vec<Encoded>> {
        let mut sinks: Vec<_> = self.schema.columns().iter().map(|_| TrackedWrite::new(Vec::new())).collect();
        let rows_at_once = (VALUES_AT_ONCE / sinks.len()).max(1);
        let mut columns: Vec<Column> = sinks
            .iter_mut()
            .enumerate()
            .map(|(place, sink)| Column { place, sink: Some(sink), writer: None })
            .collect();
        crew::in_order(
            parts.iter().flat_map(|part| part.cut(rows_at_once)),
            |part| self.shred(&part),
            &mut columns,
            |column, strips| self.add(&strips[column.place], column).map_err(failed),
        )?;
        let closed = crew::side_by_side(columns.into_iter().filter_map(|it| it.writer).collect(), ColumnWriter::close);
        let columns = sinks.into_iter().zip(closed).map(|(sink, about)| Ok((sink.into_inner()?.into(), about?)));
        columns.collect::<Result<_>>().map_err(failed)
    }

    fn shred(&self, part: &Part) -> io::Result<Vec<Strip>> {
        let (mut root, mut strips) = (Node::of(&self.layout, part.records.clone().count()), Vec::new());
        self.spool.each(part, |_, record, arena| {
            root.push(&Value::Record(record), Levels::ROOT, arena);
            Ok(())
        })?;
        root.into_strips(&mut strips);
        Ok(strips)
    }

    fn add(&self, strip: &Strip, column: &mut Column) -> Result<()> {
        if let Some(sink) = column.sink.take() {
            let has_dictionary = self.favoured.contains(&column.place) && strip.has_repeats();
            let properties = if has_dictionary { &self.with_dictionary } else { &self.plain };
            let pages = Box::new(SerializedPageWriter::new(sink));
            column.writer = Some(get_column_writer(self.schema.column(column.place), properties.clone(), pages));
        }
        column.writer.as_mut().map_or(Ok(()), |writer| strip.write(writer))
    }
}
