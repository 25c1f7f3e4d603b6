//! Reads one file of any text format as chunks.

use std::collections::VecDeque;
use std::io::Read;
use std::sync::Arc;

use pipewright_record::{Arena, Chunk, ChunkReader, Diagnostic, Fault, Fields, Lookup, Parsed, Records};

use crate::text::{Grammar, Input, Piece, Pieces, TextChunk};
use crate::typed::{Column, Evidence};
use crate::{Format, ReadOptions, csv, json, xml};

/// How many records decide the spelling of a column's numbers and dates.
const DECIDING_RECORDS: usize = 10_000;
/// How many records show which fields a file without a header has.
const SURVEYED_RECORDS: usize = 1_000;
/// Either sample ends early once its records take up this much.
const MOST_SAMPLE_BYTES: usize = 8 << 20;
/// A survey gives up on finding its records after this much, as it runs on each edit.
const MOST_SURVEYED_BYTES: u64 = 64 << 20;

pub struct Reader {
    pieces: Pieces,
    /// Pieces that were cut for a sample, or that may hold the last records.
    ahead: VecDeque<Piece>,
    skip_last: usize,
    grammar: Grammar,
    /// Columns whose spelling has yet to be decided. Until then the grammar has none.
    undecided: Vec<Column>,
    header: Option<Fields>,
    warnings: Vec<(&'static str, Diagnostic)>,
}

/// What the start of a file shows.
pub struct Survey {
    pub fields: Fields,
    pub has_records: bool,
    /// Each with the setting that it is about.
    pub warnings: Vec<(&'static str, Diagnostic)>,
}

impl Reader {
    /// Reads as far as the header. `file` is the name for `$fileName` and for messages.
    pub fn open(
        file: &str,
        source: Box<dyn Read + Send>,
        format: Format,
        options: &ReadOptions,
    ) -> Result<Self, Fault> {
        let mut input = Input::open(file, source, |head| match options.encoding {
            None if format == Format::Xml => xml::declared_encoding(head),
            given => Ok(given),
        })?;
        let opened = match format {
            Format::Csv => csv::open(&mut input, options.delimiter, options)?,
            Format::Tsv => csv::open(&mut input, options.delimiter.or(Some(b'\t')), options)?,
            Format::Json => json::open_document(options),
            Format::Jsonl => json::open_lines(&mut input, options)?,
            Format::Xml => xml::open(options),
        };
        let (file, encoding) = (input.file.clone(), input.encoding.name());
        let column = |(name, kind): (&String, &_)| Column::new(name, *kind, options, opened.usual_mark);
        Ok(Reader {
            ahead: VecDeque::new(),
            skip_last: options.skip_last,
            grammar: Grammar { file, encoding, syntax: opened.syntax, columns: Arc::new([]) },
            undecided: options.columns.iter().map(column).collect(),
            header: opened.fields,
            warnings: opened.warnings,
            pieces: Pieces::new(input, opened.cutter, options.chunk_bytes),
        })
    }

    /// Looks at the first records without using them up. A fault is one that is sure to end a run before its first
    /// record; one further on is a warning, so that the records before it can still be previewed.
    pub fn survey(&mut self) -> Result<Survey, Fault> {
        self.read_ahead(SURVEYED_RECORDS, MOST_SURVEYED_BYTES);
        let has_records = self.ready() > 0;
        let mut warnings = self.warnings.clone();
        let mut trouble = self.pieces.ending().cloned().and_then(Result::err);
        if !has_records {
            let fields = self.header.clone().unwrap_or_else(Fields::unknown);
            return trouble.map_or(Ok(Survey { fields, has_records, warnings }), Err);
        }
        self.decide_spellings()?;
        let (arena, mut records) = (Arena::default(), Vec::new());
        for (piece, count) in self.sample(SURVEYED_RECORDS) {
            let mut parsed = self.grammar.records(piece);
            for parsed in std::iter::from_fn(|| parsed.next(&arena)).take(count) {
                match parsed {
                    Parsed::Bad(fault, _) if fault.fatal && records.is_empty() => return Err(fault),
                    Parsed::Bad(fault, _) if fault.fatal => _ = trouble.get_or_insert(fault),
                    Parsed::Good(record) | Parsed::Bad(_, record) => records.push(record),
                }
            }
        }
        warnings.extend(trouble.map(|fault| {
            let help = fault.resolution.clone();
            ("path", Diagnostic { help, ..Diagnostic::warning("bad-file", &fault.reason) })
        }));
        let fields = self.header.clone().unwrap_or_else(|| Fields::sampled(records));
        for column in self.grammar.columns.iter().filter(|_| self.header.is_none()) {
            if let Lookup::Missing(warning) = fields.lookup(&column.path) {
                warnings.push(("columns", Diagnostic { suggestion: None, ..warning }));
            }
        }
        Ok(Survey { fields, has_records, warnings })
    }

    /// How many of the records ahead are sure not to be among the last, which are left out.
    fn ready(&self) -> usize {
        self.ahead.iter().map(|piece| piece.records.len()).sum::<usize>().saturating_sub(self.skip_last)
    }

    fn read_ahead(&mut self, records: usize, most_input: u64) {
        let mut input = 0;
        while self.ready() < records && input < most_input {
            if self.ready() > 0 && self.sample(records).map(|(_, count)| count).sum::<usize>() < self.ready() {
                return;
            }
            let Some(mut piece) = self.pieces.next() else { return };
            input += piece.input_bytes;
            if piece.records.is_empty() {
                piece.bytes = Vec::new();
            }
            self.ahead.push_back(piece);
        }
    }

    /// The pieces ahead, with how many records of each are in the sample. Where pieces end makes no difference to it.
    fn sample(&self, records: usize) -> impl Iterator<Item = (&Piece, usize)> {
        let (mut wanted, mut bytes) = (records.min(self.ready()), 0);
        self.ahead.iter().map(move |piece| {
            let sizes = piece.records.iter().take(wanted).map(|span| {
                bytes += span.len();
                bytes - span.len()
            });
            let count = sizes.take_while(|before| *before < MOST_SAMPLE_BYTES).count();
            wanted -= count;
            (piece, count)
        })
    }

    fn decide_spellings(&mut self) -> Result<(), Fault> {
        if self.undecided.is_empty() {
            return Ok(());
        }
        let mut evidence = vec![Evidence::default(); self.undecided.len()];
        if self.undecided.iter().any(Column::needs_evidence) {
            self.read_ahead(DECIDING_RECORDS, u64::MAX);
            self.each_sampled(&self.grammar, |parsed, arena| {
                if let Parsed::Good(record) = parsed {
                    self.undecided
                        .iter()
                        .zip(&mut evidence)
                        .for_each(|(column, seen)| column.observe(record, seen, arena));
                }
                Ok(())
            })?;
        }
        let columns = self.undecided.iter().zip(&evidence).map(|(column, seen)| column.decided(seen)).collect();
        let grammar = Grammar { columns, ..self.grammar.clone() };
        if evidence.iter().any(Evidence::leaves_doubt) {
            // Parsing finds the doubtful value again, this time with its place, before any record has moved.
            self.each_sampled(&grammar, |parsed, _| match parsed {
                Parsed::Bad(fault, _) if fault.fatal => Err(fault),
                _ => Ok(()),
            })?;
        }
        (self.grammar, self.undecided) = (grammar, Vec::new());
        Ok(())
    }

    fn each_sampled(
        &self,
        grammar: &Grammar,
        mut visit: impl for<'a> FnMut(Parsed<'a>, &'a Arena) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut arena = Arena::default();
        for (piece, count) in self.sample(DECIDING_RECORDS) {
            let mut records = grammar.records(piece);
            std::iter::from_fn(|| records.next(&arena)).take(count).try_for_each(|parsed| visit(parsed, &arena))?;
            arena.reset();
        }
        Ok(())
    }
}

impl ChunkReader for Reader {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        self.decide_spellings()?;
        while self.ahead.front().is_none_or(|first| first.records.len() > self.ready()) {
            let Some(piece) = self.pieces.next() else { break };
            self.ahead.push_back(piece);
        }
        let ready = self.ready();
        let Some(mut piece) = self.ahead.pop_front() else {
            return self.pieces.ending().cloned().unwrap_or(Ok(())).map(|()| None);
        };
        piece.records.truncate(ready);
        Ok(Some(Box::new(TextChunk { grammar: self.grammar.clone(), piece })))
    }
}
