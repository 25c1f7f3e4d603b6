//! A piece of a file as a worker parses it.

use std::ops::Range;
use std::slice;
use std::sync::Arc;

use pipewright_record::{Arena, Chunk, Fault, Parsed, Record, Records};

use super::{Flaw, Piece, Position, RecordParser, RecordText, Syntax};
use crate::typed::Column;

/// All that it takes to parse the pieces of one file.
#[derive(Clone)]
pub(crate) struct Grammar {
    pub file: Arc<str>,
    pub encoding: &'static str,
    pub syntax: Arc<dyn Syntax>,
    pub columns: Arc<[Column]>,
}

impl Grammar {
    pub fn records<'c>(&'c self, piece: &'c Piece) -> impl Records<'c> {
        PieceRecords {
            grammar: self,
            bytes: &piece.bytes,
            text: simdutf8::basic::from_utf8(&piece.bytes).unwrap_or_default(),
            spans: piece.records.iter(),
            parser: self.syntax.parser(&self.columns),
            counted: (0, piece.start),
        }
    }
}

pub(crate) struct TextChunk {
    pub grammar: Grammar,
    pub piece: Piece,
}

impl Chunk for TextChunk {
    fn count(&self) -> u64 {
        self.piece.records.len() as u64
    }

    fn input_bytes(&self) -> u64 {
        self.piece.input_bytes
    }

    fn file(&self) -> Option<&str> {
        Some(&self.grammar.file)
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault> {
        Ok(Box::new(self.grammar.records(&self.piece)))
    }
}

struct PieceRecords<'c> {
    grammar: &'c Grammar,
    bytes: &'c [u8],
    /// Empty if the bytes are not all UTF-8. Each record is then tested by itself.
    text: &'c str,
    spans: slice::Iter<'c, Range<usize>>,
    parser: Box<dyn RecordParser + 'c>,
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
        let parsed = match self.text.get(span.clone()).map_or_else(|| str::from_utf8(&onward[..span.len()]), Ok) {
            Ok(text) => self.parser.parse(RecordText { text, onward }, arena),
            Err(error) => {
                Err((Flaw::not_in_encoding(onward, error.valid_up_to(), self.grammar.encoding), Record::empty()))
            }
        };
        Some(match parsed {
            Ok(record) => Parsed::Good(record),
            Err((flaw, record)) => Parsed::Bad(self.placed(flaw.moved_by(span.start), span.end), record),
        })
    }
}

impl PieceRecords<'_> {
    #[cold]
    fn placed(&mut self, flaw: Flaw, record_end: usize) -> Fault {
        let (offset, position) = self.counted;
        self.counted = (flaw.offset, position.after(&self.bytes[offset..flaw.offset]));
        let onward = &self.bytes[flaw.offset..record_end];
        flaw.placed(&self.grammar.file, self.counted.1, onward)
    }
}
