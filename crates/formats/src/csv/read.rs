//! Reads a table's header, and its rows as records.

use std::sync::Arc;

use pipewright_record::{Arena, Fault, Kind, Record, Shape, Value, excerpt};

use super::dialect::Dialect;
use super::layout::Layout;
use crate::names::make_distinct;
use crate::piece::Warnings;
use crate::table::{Header, Heading};
use crate::text::{Flaw, Input, Opened, RecordParser, RecordText, Refusal, Syntax, shown};
use crate::typed::Column;
use crate::{DecimalMark, MAX_RECORD_BYTES, ReadOptions};

/// How much of a file shows its layout.
const HEAD_BYTES: usize = 64 << 10;

pub(crate) fn open(input: &mut Input, delimiter: Option<u8>, options: &ReadOptions) -> Result<Opened, Fault> {
    let hinted = skip_delimiter_hint(input)?;
    skip_to_line(input, options.header_row.unwrap_or(0))?;
    let (arena, mut wanted) = (Arena::default(), HEAD_BYTES);
    let layout = loop {
        let (head, at_end) = input.peek(wanted)?;
        let head = arena.bump().alloc_slice_copy(head);
        let layout = Layout::of(head, at_end, delimiter.or(hinted), options, &arena);
        if at_end || !layout.head.rows.is_empty() || wanted >= MAX_RECORD_BYTES {
            break layout;
        }
        wanted *= 8;
    };
    let mut warnings = Vec::new();
    let mut table = Table { dialect: layout.dialect, shape: Shape::new::<&str>([]), declared_slots: Vec::new() };
    let mut fields = None;
    if !layout.head.rows.is_empty() {
        let (names, header_end) = header(input, &layout, options, &mut warnings)?;
        let heading = Heading::declare(names, Kind::Text, &input.file, options)?;
        (table.shape, table.declared_slots, fields) = (heading.shape, heading.declared_slots, Some(heading.fields));
        input.skip(header_end);
    }
    // Spreadsheets turn to semicolons where the comma is the decimal mark, but other programs use them anywhere.
    let usual_mark = (layout.dialect.delimiter == b',').then_some(DecimalMark::Point);
    Ok(Opened { cutter: Box::new(layout.dialect), syntax: Arc::new(table), fields, usual_mark, warnings })
}

/// Passes over a first line such as `sep=;`, which is there for Excel.
fn skip_delimiter_hint(input: &mut Input) -> Result<Option<u8>, Fault> {
    let (head, _) = input.peek(HEAD_BYTES)?;
    let line = head.split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
    let bare = line.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(line);
    let Some((start, [delimiter, rest @ ..])) = bare.split_at_checked(4) else { return Ok(None) };
    let is_mark = *delimiter == b'\t' || delimiter.is_ascii_punctuation() && *delimiter != b'"';
    if !start.eq_ignore_ascii_case(b"sep=") || !is_mark || rest.iter().any(|byte| byte != delimiter && *byte != b' ') {
        return Ok(None);
    }
    let (delimiter, length) = (*delimiter, line.len());
    input.skip(length);
    Ok(Some(delimiter))
}

fn skip_to_line(input: &mut Input, line: u64) -> Result<(), Fault> {
    while input.position().line < line {
        let (head, _) = input.peek(4096)?;
        if head.is_empty() {
            let fault = Fault::new(format!("{} ends before line {line}, which `header_row` names", input.file));
            return Err(fault.error("No header").setting("header_row").fatal());
        }
        let length = memchr::memchr2(b'\n', b'\r', head).map_or(head.len(), |end| end + 1);
        input.skip(length);
    }
    Ok(())
}

/// The distinct names of the columns, and where the records start.
fn header(
    input: &mut Input,
    layout: &Layout,
    options: &ReadOptions,
    warnings: &mut Warnings,
) -> Result<(Vec<String>, usize), Fault> {
    let (Header::At(place) | Header::InDoubt(place)) = layout.head.header;
    let (row, span) = (&layout.head.rows[place], &layout.spans[place]);
    let (start, encoding) = (input.position(), input.encoding.name());
    let head = input.peek(span.end)?.0.to_vec();
    let text = &head[span.clone()];
    // NUL bytes among the names are UTF-16 without its mark, or not text at all.
    let unreadable = |at| input.fault(Flaw::not_in_encoding(text, at, encoding).moved_by(span.start));
    let text = str::from_utf8(text).map_err(|error| unreadable(error.valid_up_to()))?;
    if let Some(at) = text.find('\0') {
        return Err(unreadable(at));
    }
    let split = layout.dialect.split(RecordText { text, onward: text.as_bytes() }, &Arena::default(), |_| ());
    split.map_err(|flaw| input.fault(flaw.moved_by(span.start)))?;
    let locate =
        |row: usize| (start.after(&head[..layout.spans[row].start]).line, shown(&head[layout.spans[row].clone()]));
    layout.head.settle(&input.file, "line", locate, warnings)?;
    let used = layout.head.rows[place..].iter().map(|row| row.extent()).max().unwrap_or(0);
    if options.header_row == Some(0) {
        return Ok((make_distinct(&vec![""; used]), 0));
    }
    Ok((make_distinct(&row.cells[..used.min(row.cells.len())]), span.end))
}

struct Table {
    dialect: Dialect,
    shape: Arc<Shape>,
    /// The place of each declared column.
    declared_slots: Vec<usize>,
}

impl Syntax for Table {
    fn parser<'s>(&'s self, columns: &'s [Column]) -> Box<dyn RecordParser + 's> {
        Box::new(RowParser { table: self, columns })
    }
}

struct RowParser<'s> {
    table: &'s Table,
    columns: &'s [Column],
}

impl RecordParser for RowParser<'_> {
    fn parse<'a>(&mut self, row: RecordText<'a>, arena: &'a Arena) -> Result<Record<'a>, Refusal<'a>> {
        let shape = arena.hold(&self.table.shape);
        let values = arena.bump().alloc_slice_fill_copy(shape.len(), Value::Null);
        let Filled { is_short, overflows } =
            fill(self.table.dialect, row, values, arena).map_err(|flaw| (flaw, row.unparsed(arena)))?;
        if is_short && row.onward.len() == row.text.len() {
            return Err((cut_off(row), self.as_it_came(row, arena)));
        }
        if overflows {
            return Err(self.too_many_cells(row, arena));
        }
        for (column, &slot) in self.columns.iter().zip(&self.table.declared_slots) {
            column.convert(&mut values[slot], arena).map_err(|flaw| (flaw, self.as_it_came(row, arena)))?;
        }
        Ok(Record { shape, values })
    }
}

struct Filled {
    is_short: bool,
    overflows: bool,
}

/// Apart from its caller, so that its loop has the registers to itself.
#[inline(never)]
fn fill<'a>(dialect: Dialect, row: RecordText<'a>, values: &mut [Value<'a>], arena: &'a Arena) -> Result<Filled, Flaw> {
    let (mut slots, mut overflows) = (values.iter_mut(), false);
    dialect.split(row, arena, |cell| match slots.next() {
        _ if cell.is_empty() => {}
        Some(slot) => *slot = Value::Text(cell),
        None => overflows = true,
    })?;
    Ok(Filled { is_short: slots.len() > 0, overflows })
}

/// Spreadsheets leave out empty cells at the end of a row, but then they end the line.
#[cold]
fn cut_off(row: RecordText) -> Flaw {
    let reason = format!("the file ends in the middle of the row `{}`, so it may be cut off", excerpt(row.text));
    let resolution = "Export the file again. If the row is whole, end its line; if it is a note, set `skip_last`.";
    Flaw::on_line(0, Fault::new(reason).error("Cut-off file").resolution(resolution))
}

impl RowParser<'_> {
    /// Every cell of a row as text, with names made up for those beyond the header.
    #[cold]
    fn as_it_came<'a>(&self, row: RecordText<'a>, arena: &'a Arena) -> Record<'a> {
        let mut values = Vec::new();
        let _ = self.table.dialect.split(row, arena, |cell| {
            values.push(if cell.is_empty() { Value::Null } else { Value::Text(cell) });
        });
        let mut names: Vec<&str> = self.table.shape.keys().collect();
        let width = values.iter().rposition(|value| !value.is_null()).map_or(0, |last| last + 1).max(names.len());
        names.resize(width, "");
        values.resize(width, Value::Null);
        arena.record(make_distinct(&names).iter().map(String::as_str).zip(values))
    }

    #[cold]
    fn too_many_cells<'a>(&self, row: RecordText<'a>, arena: &'a Arena) -> Refusal<'a> {
        let (record, width) = (self.as_it_came(row, arena), self.table.shape.len());
        let cells = record.values.len();
        let last = record.values.last().map_or("", |value| value.to_plain(arena));
        let reason =
            format!("the row has {cells} cells but the header has {width}: `{}` is in column {cells}", excerpt(last));
        let resolution = "Put quotes around a cell that holds the delimiter, or name the column in the header. \
                          If the table was misjudged, set `delimiter` or `header_row`.";
        (Flaw::on_line(0, Fault::new(reason).error("Too many cells").resolution(resolution)), record)
    }
}
