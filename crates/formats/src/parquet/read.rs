//! Reads a Parquet file a few thousand rows at a time.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::SchemaDescPtr;
use pipewright_record::{Arena, Fault, MAX_DEPTH, Parsed, Records};

use super::assemble::{Assembler, Leaf, Node};
use super::scalars::{Meaning, Stored};
use crate::json::as_record;
use crate::packed::check_swelling;
use crate::piece::{Piece, Pieces, Section, guarded, unreadable};
use crate::stock::Stock;
use crate::text::Flaw;
use crate::typed::{Column, retype};
use crate::{DecimalMark, MAX_RECORD_BYTES, ReadOptions};

/// Pieces start this small and grow, as only the values show how large they are without their dictionary.
const FIRST_ROWS: usize = 32;

pub(crate) fn open(name: &str, file: File, options: &ReadOptions) -> Result<Section, Fault> {
    let (stock, size) = Stock::of(file).map_err(|error| unreadable(name, error))?;
    let reader = match stock {
        Stock::Small(bytes) => SerializedFileReader::new(bytes).map(|it| Box::new(it) as Box<dyn FileReader>),
        Stock::Large(file) => SerializedFileReader::new(file).map(|it| Box::new(it) as _),
    };
    let reader = reader.map_err(|error| unreadable(name, error))?;
    for group in reader.metadata().row_groups() {
        let unpacked = group.columns().iter().fold(0, |sum: u64, it| sum.saturating_add(it.uncompressed_size() as u64));
        check_swelling(size, unpacked).map_err(|error| unreadable(name, error))?;
    }
    let (about, rows) = (reader.metadata().file_metadata(), reader.metadata().file_metadata().num_rows());
    let root = Node::root(about.schema()).ok_or_else(|| {
        unreadable(name, format!("it has a group without fields, or is nested more than {MAX_DEPTH} levels deep"))
    })?;
    let plan = Arc::new(Plan { name: name.into(), schema: about.schema_descr_ptr(), root });
    let input_per_row = size as f64 / rows.max(1) as f64;
    let chunk_bytes = options.chunk_bytes;
    let pieces = Groups {
        reader,
        plan,
        chunk_bytes,
        input_per_row,
        next_group: 0,
        columns: Vec::new(),
        left: 0,
        row_bytes: 1,
        most_rows: FIRST_ROWS,
        done: 0,
    };
    let (pieces, usual_mark) = (Box::new(pieces), Some(DecimalMark::Point));
    Ok(Section { pieces, sheet: None, header: None, usual_mark, warnings: Vec::new(), foot: None, claimed_records: 0 })
}

struct Plan {
    name: String,
    schema: SchemaDescPtr,
    root: Node,
}

struct Groups {
    reader: Box<dyn FileReader>,
    plan: Arc<Plan>,
    chunk_bytes: usize,
    input_per_row: f64,
    next_group: usize,
    /// The columns of the current row group, how many rows they have left, and about how large each is.
    columns: Vec<ColumnReader>,
    left: usize,
    row_bytes: usize,
    /// For the next piece, as the last one suggests.
    most_rows: usize,
    done: u64,
}

impl Pieces for Groups {
    fn next(&mut self) -> Result<Option<Arc<dyn Piece>>, Fault> {
        let plan = self.plan.clone();
        guarded(&plan.name, || self.read().map_err(|error| unreadable(&plan.name, error)))
    }
}

impl Groups {
    fn read(&mut self) -> ParquetResult<Option<Arc<dyn Piece>>> {
        while self.left == 0 {
            if self.next_group == self.reader.num_row_groups() {
                return Ok(None);
            }
            self.open_group()?;
        }
        let rows = (self.chunk_bytes / self.row_bytes).min(self.most_rows).clamp(1, self.left);
        let leaf = |(reader, about): (&mut ColumnReader, &Arc<_>)| read_leaf(reader, Meaning::of(about), rows);
        let leaves: Vec<Leaf> =
            self.columns.iter_mut().zip(self.plan.schema.columns()).map(leaf).collect::<ParquetResult<_>>()?;
        let text_bytes = leaves.iter().map(|leaf| leaf.values.text_bytes()).sum::<usize>() / rows;
        self.most_rows = (self.chunk_bytes / text_bytes.max(1)).clamp(1, 4 * self.most_rows);
        let before = self.done;
        (self.left, self.done) = (self.left - rows, before + rows as u64);
        let [start, end] = [before, self.done].map(|rows| (rows as f64 * self.input_per_row).round() as u64);
        let (plan, row_bytes) = (self.plan.clone(), self.row_bytes.max(text_bytes));
        Ok(Some(Arc::new(Rows { plan, leaves, before, rows, row_bytes, input_bytes: end - start })))
    }

    fn open_group(&mut self) -> ParquetResult<()> {
        let group = self.reader.get_row_group(self.next_group)?;
        self.next_group += 1;
        self.left = usize::try_from(group.metadata().num_rows())?;
        let sizes =
            group.metadata().columns().iter().map(|it| it.uncompressed_size().max(it.num_values().saturating_mul(8)));
        self.row_bytes = (usize::try_from(sizes.fold(0, i64::saturating_add))? / self.left.max(1)).max(8);
        if self.left > 0 && self.row_bytes > MAX_RECORD_BYTES {
            return Err(ParquetError::General(format!(
                "its records are over the limit of {} MiB",
                MAX_RECORD_BYTES >> 20
            )));
        }
        self.columns =
            (0..group.num_columns()).map(|column| group.get_column_reader(column)).collect::<ParquetResult<_>>()?;
        Ok(())
    }
}

fn read_leaf(reader: &mut ColumnReader, meaning: Meaning, rows: usize) -> ParquetResult<Leaf> {
    fn read<T: DataType>(
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        levels: &mut [Vec<i16>; 2],
    ) -> ParquetResult<Vec<T::T>> {
        let ([definitions, repetitions], mut values) = (levels, Vec::with_capacity(rows));
        match reader.read_records(rows, Some(definitions), Some(repetitions), &mut values)? {
            (read, ..) if read == rows => Ok(values),
            _ => Err(ParquetError::General("a column has fewer rows than the file says".into())),
        }
    }
    let mut levels = Default::default();
    let values = match reader {
        ColumnReader::BoolColumnReader(reader) => Stored::Bool(read(reader, rows, &mut levels)?),
        ColumnReader::Int32ColumnReader(reader) => Stored::Int32(read(reader, rows, &mut levels)?),
        ColumnReader::Int64ColumnReader(reader) => Stored::Int64(read(reader, rows, &mut levels)?),
        ColumnReader::Int96ColumnReader(reader) => Stored::Int96(read(reader, rows, &mut levels)?),
        ColumnReader::FloatColumnReader(reader) => Stored::Float(read(reader, rows, &mut levels)?),
        ColumnReader::DoubleColumnReader(reader) => Stored::Double(read(reader, rows, &mut levels)?),
        ColumnReader::ByteArrayColumnReader(reader) => Stored::of_arrays(read(reader, rows, &mut levels)?, meaning),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => Stored::Fixed(read(reader, rows, &mut levels)?),
    };
    let [definitions, repetitions] = levels;
    Ok(Leaf { meaning, definitions, repetitions, values })
}

struct Rows {
    plan: Arc<Plan>,
    leaves: Vec<Leaf>,
    /// How many rows the file has before these.
    before: u64,
    rows: usize,
    row_bytes: usize,
    input_bytes: u64,
}

impl Piece for Rows {
    fn count(&self) -> usize {
        self.rows
    }

    fn bytes_of(&self, _record: usize) -> usize {
        self.row_bytes
    }

    fn input_bytes(&self) -> u64 {
        self.input_bytes
    }

    fn records<'c>(&'c self, which: Range<usize>, columns: &'c [Column]) -> Box<dyn Records<'c> + 'c> {
        let (mut assembler, arena) = (Assembler::new(&self.leaves), Arena::default());
        (0..which.start).for_each(|_| _ = assembler.group(&self.plan.root, &arena));
        assembler.trouble = None;
        Box::new(RowRecords { rows: self, which, columns, assembler })
    }
}

struct RowRecords<'c> {
    rows: &'c Rows,
    which: Range<usize>,
    columns: &'c [Column],
    assembler: Assembler<'c>,
}

impl<'c> Records<'c> for RowRecords<'c> {
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'c: 'a,
    {
        let (row, plan) = (self.rows.before + self.which.next()? as u64 + 1, &self.rows.plan);
        let record = as_record(self.assembler.group(&plan.root, arena), arena);
        let typed = match self.assembler.trouble.take() {
            None => retype(record, self.columns, arena),
            Some((leaf, cause)) => Err((
                Flaw::in_column(&plan.schema.column(leaf).path().string(), Fault::new(cause).error("Bad cell")),
                record,
            )),
        };
        Some(typed.map_or_else(|(flaw, record)| Parsed::Bad(flaw.in_row(&plan.name, row), record), Parsed::Good))
    }
}
