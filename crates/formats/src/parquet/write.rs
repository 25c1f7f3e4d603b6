//! Writes spooled records, each part of the spool as a row group.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::layout::Layout;
use super::shred::{Levels, Node};
use crate::crew;
use crate::spool::Spool;

/// How many values are gathered before they are encoded, counting the nulls.
const VALUES_AT_ONCE: usize = 32 << 10;
/// The library would let each column gather a megabyte for its page, and another for its dictionary.
const PAGE_BYTES: usize = 256 << 10;

/// `layout` holds every record of the spool.
pub(crate) fn write(
    spool: &Spool,
    mut layout: Layout,
    expected_columns: &[Vec<String>],
    out: &mut (dyn Write + Send),
) -> io::Result<()> {
    if spool.records == 0 {
        layout = Layout::Record(expected_columns.iter().map(|keys| (keys[0].clone(), Layout::Null)).collect());
    } else if layout.storage().is_some() {
        return Err(io::Error::other("the records have no fields, and Parquet needs a column"));
    }
    let schema = layout.fields().and_then(|fields| Type::group_type_builder("schema").with_fields(fields).build());
    let schema = Arc::new(schema.map_err(failed)?);
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let properties = properties.set_data_page_size_limit(PAGE_BYTES).set_dictionary_page_size_limit(PAGE_BYTES);
    let properties = Arc::new(properties.build());
    let mut file = SerializedFileWriter::new(out, schema.clone(), properties.clone()).map_err(failed)?;
    let groups = Groups { spool, layout, schema: SchemaDescriptor::new(schema), properties };
    crew::in_order(spool.parts(), |part| groups.encode(part), |columns| append(columns, &mut file).map_err(failed))?;
    file.close().map(drop).map_err(failed)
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
    properties: WriterPropertiesPtr,
}

impl Groups<'_> {
    fn encode(&self, part: Range<u64>) -> io::Result<Vec<Encoded>> {
        let mut sinks: Vec<_> = self.schema.columns().iter().map(|_| TrackedWrite::new(Vec::new())).collect();
        let mut writers = Vec::new();
        for (column, sink) in self.schema.columns().iter().zip(&mut sinks) {
            let pages = Box::new(SerializedPageWriter::new(sink));
            writers.push(get_column_writer(column.clone(), self.properties.clone(), pages));
        }
        let (mut root, rows_at_once) = (Node::of(&self.layout), (VALUES_AT_ONCE / writers.len()).max(64));
        self.spool.each_block(part, |records, arena| {
            records.chunks(rows_at_once).try_for_each(|records| {
                records.iter().for_each(|record| root.push(record.into_value(arena), Levels::ROOT, arena));
                root.drain(&mut writers.iter_mut()).map_err(failed)
            })
        })?;
        let closed: Vec<_> = writers.into_iter().map(ColumnWriter::close).collect();
        let columns = sinks.into_iter().zip(closed).map(|(sink, about)| Ok((sink.into_inner()?.into(), about?)));
        columns.collect::<Result<_>>().map_err(failed)
    }
}
