//! A piece of a file as a worker parses it.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use encoding_rs::Encoding;
use pipewright_record::{Arena, Fault, Parsed, Record, Records, Setting, Value};

use super::{Flaw, Position, RecordParser, RecordText, Refusal, Syntax};
use crate::ancestors::Heritage;
use crate::piece::Piece;
use crate::typed::{Column, retype};

/// All that it takes to parse the pieces of one file.
pub(super) struct Grammar {
    pub file: Arc<str>,
    pub encoding: &'static Encoding,
    pub syntax: Arc<dyn Syntax>,
    /// The fields that come from ancestors.
    pub inherited: Vec<String>,
}

pub(super) struct TextPiece {
    pub grammar: Arc<Grammar>,
    pub bytes: Vec<u8>,
    pub start: Position,
    pub records: Vec<Range<usize>>,
    /// One for each record, or none.
    pub heritages: Vec<Heritage>,
    pub input_bytes: u64,
}

impl Piece for TextPiece {
    fn count(&self) -> usize {
        self.records.len()
    }

    fn bytes_of(&self, record: usize) -> usize {
        self.records[record].len()
    }

    fn input_bytes(&self) -> u64 {
        self.input_bytes
    }

    fn records<'c>(&'c self, which: Range<usize>, columns: &'c [Column]) -> Box<dyn Records<'c> + 'c> {
        Box::new(PieceRecords {
            grammar: &self.grammar,
            bytes: &self.bytes,
            text: simdutf8::basic::from_utf8(&self.bytes).unwrap_or_default(),
            spans: self.records[which.clone()].iter(),
            heritages: self.heritages.get(which).unwrap_or_default().iter(),
            // What is inherited is given its type with the rest, once it has joined them.
            parser: self.grammar.syntax.parser(if self.heritages.is_empty() { columns } else { &[] }),
            columns,
            counted: (0, self.start),
        })
    }
}

struct PieceRecords<'c> {
    grammar: &'c Grammar,
    bytes: &'c [u8],
    /// Empty if the bytes are not all UTF-8. Each record is then tested by itself.
    text: &'c str,
    spans: slice::Iter<'c, Range<usize>>,
    heritages: slice::Iter<'c, Heritage>,
    parser: Box<dyn RecordParser + 'c>,
    columns: &'c [Column],
    /// How far lines have been counted, which only a fault needs.
    counted: (usize, Position),
}

impl<'c> Records<'c> for PieceRecords<'c> {
    #[inline]
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'c: 'a,
    {
        let span = self.spans.next()?;
        let onward = &self.bytes[span.start..];
        let mut parsed = match self.text.get(span.clone()).map_or_else(|| str::from_utf8(&onward[..span.len()]), Ok) {
            Ok(text) => match self.parser.parse(RecordText { text, onward }, arena) {
                Ok(record) if self.heritages.len() == 0 => return Some(Parsed::Good(record)),
                other => other,
            },
            Err(error) => {
                let (bytes, encoding) = (&onward[..span.len()], self.grammar.encoding.name());
                Err((Flaw::not_in_encoding(bytes, error.valid_up_to(), encoding), Record::empty()))
            }
        };
        if let Some(heritage) = self.heritages.next() {
            parsed = parsed.and_then(|record| self.inherit(record, heritage, arena));
        }
        Some(match parsed {
            Ok(record) => Parsed::Good(record),
            Err((flaw, record)) => Parsed::Bad(self.placed(flaw.moved_by(span.start), span.end), record),
        })
    }
}

impl PieceRecords<'_> {
    #[inline(never)]
    fn inherit<'a>(
        &mut self,
        own: Record<'a>,
        heritage: &'a Heritage,
        arena: &'a Arena,
    ) -> Result<Record<'a>, Refusal<'a>> {
        let names = self.grammar.inherited.iter().map(String::as_str);
        let values = arena.bump().alloc_slice_fill_copy(own.values.len() + heritage.len(), Value::Null);
        let (first, added) = values.split_at_mut(own.values.len());
        first.copy_from_slice(own.values);
        for ((name, slot), value) in names.clone().zip(heritage.iter()).zip(added) {
            if own.shape.slot(name).is_some() {
                let fault = Fault::new("the record has a field of this name already").error("Repeated field");
                let fault = fault.resolution("Choose another name in `ancestors`.");
                return Err((Flaw::in_column(name, fault.setting(Setting::from("ancestors").join(name))), own));
            }
            if let Some(Some(text)) = slot.get() {
                let holder = self.parser.parse(RecordText { text, onward: text.as_bytes() }, arena);
                let holder = holder.map_err(|(flaw, _)| (Flaw::in_column(name, flaw.fault), own))?;
                *value = holder.values.first().copied().unwrap_or(Value::Null);
            }
        }
        retype(Record { shape: arena.shape(own.shape.keys().chain(names)), values }, self.columns, arena)
    }

    #[cold]
    fn placed(&mut self, flaw: Flaw, record_end: usize) -> Fault {
        let (offset, position) = self.counted;
        self.counted = (flaw.offset, position.after(&self.bytes[offset..flaw.offset]));
        let onward = &self.bytes[flaw.offset..record_end];
        flaw.placed(&self.grammar.file, self.counted.1, onward)
    }
}
