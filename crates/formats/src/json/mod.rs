//! JSON documents and JSON Lines.

mod document;
mod lines;

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use pipewright_record::json::Parser;
use pipewright_record::{Arena, Fault, Record, Shape, Value};

use crate::ReadOptions;
use crate::ancestors::Ancestors;
use crate::select::Selection;
use crate::text::{Cutter, Flaw, Input, Opened, RecordParser, RecordText, Refusal, Syntax};
use crate::typed::{Column, retype};
use document::DocumentCutter;

pub(crate) fn open_document(options: &ReadOptions) -> Result<Opened, Fault> {
    let cutter = DocumentCutter::new(Selection::new(options.select.as_deref()), Ancestors::new(options)?);
    Ok(Opened::tree(cutter, Json { records_are_lines: false }))
}

/// How many objects the lists at each path have, as far as the text is sound.
pub(crate) fn count_records(head: &[u8]) -> IndexMap<String, usize> {
    let mut cutter = DocumentCutter::new(Selection::nothing(), Ancestors::default());
    let _ = cutter.cut(head, false, &mut Vec::new());
    cutter.selection.alternatives
}

/// A document is any number of values, so it also serves for lines with a `select`, and for an array misnamed as lines.
pub(crate) fn open_lines(input: &mut Input, options: &ReadOptions) -> Result<Opened, Fault> {
    if options.select.is_some() || !options.ancestors.is_empty() || lines::is_one_array(input.peek(64 << 10)?.0) {
        return open_document(options);
    }
    Ok(Opened::tree(lines::LineCutter, Json { records_are_lines: true }))
}

/// A value as a record: one that is not a record already becomes `{"value": …}`.
#[inline]
pub(crate) fn as_record<'a>(value: Value<'a>, arena: &'a Arena) -> Record<'a> {
    static WRAPPER: LazyLock<Arc<Shape>> = LazyLock::new(|| Shape::new(["value"]));
    match value {
        Value::Record(record) => *record,
        other => Record { shape: &WRAPPER, values: arena.values(&[other]) },
    }
}

fn bad_json(offset: usize, cause: &str) -> Flaw {
    Flaw::not_valid("JSON", offset, cause)
}

#[derive(Clone, Copy)]
struct Json {
    /// Only then is the next record sure to start in the right place after a bad one.
    records_are_lines: bool,
}

impl Syntax for Json {
    fn parser<'s>(&'s self, columns: &'s [Column]) -> Box<dyn RecordParser + 's> {
        Box::new(JsonParser { syntax: *self, parser: Parser::default(), columns })
    }
}

struct JsonParser<'s> {
    syntax: Json,
    parser: Parser,
    columns: &'s [Column],
}

impl RecordParser for JsonParser<'_> {
    fn parse<'a>(&mut self, source: RecordText<'a>, arena: &'a Arena) -> Result<Record<'a>, Refusal<'a>> {
        let mut value = Value::Null;
        self.parser.parse_into(&mut value, source.text, arena).map_err(|error| {
            let mut flaw = bad_json(error.offset, &error.cause);
            flaw.fault.fatal = !self.syntax.records_are_lines;
            (flaw, source.unparsed(arena))
        })?;
        match &value {
            Value::Record(record) if self.columns.is_empty() => Ok(**record),
            other => retype(as_record(*other, arena), self.columns, arena),
        }
    }
}
