//! Reads one section of any format: decides its spellings, and leaves out the records at its ends.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use pipewright_record::{Arena, Chunk, Diagnostic, Fault, Fields, Lookup, Parsed, Record, Records};

use crate::ReadOptions;
use crate::piece::{Piece, Section, Warnings, place_of};
use crate::table::{MOST_FOOT_ROWS, Stray, Usual};
use crate::typed::{Column, Evidence};

/// The first records, or as many as reach this size.
#[derive(Clone, Copy)]
struct Sample {
    records: usize,
    bytes: usize,
}

/// These decide the spelling of a column's numbers and dates.
const DECIDING: Sample = Sample { records: 10_000, bytes: 8 << 20 };
/// These show which fields a file without a header has. Every preview and run waits for them.
const SURVEYED: Sample = Sample { records: 1_000, bytes: 1 << 20 };
/// How far a survey reads in the hope of seeing the end of a table.
const SEARCHED: Sample = Sample { records: 100_000, bytes: 8 << 20 };
/// A survey gives up on finding its records after this much, as it runs on each edit.
const MOST_SURVEYED_BYTES: u64 = 64 << 20;

/// What the start of a file shows.
pub struct Survey {
    pub fields: Fields,
    pub has_records: bool,
    pub warnings: Warnings,
}

/// Some of the records of a piece.
#[derive(Clone)]
struct Slice {
    piece: Arc<dyn Piece>,
    which: Range<usize>,
}

impl Slice {
    fn parse<'a>(&'a self, columns: &'a [Column], arena: &'a Arena) -> impl Iterator<Item = Parsed<'a>> {
        let mut records = self.piece.records(self.which.clone(), columns);
        std::iter::from_fn(move || records.next(arena))
    }

    /// Good or bad, with no column given its type.
    fn as_they_are<'a>(&'a self, arena: &'a Arena) -> impl Iterator<Item = Record<'a>> {
        self.parse(&[], arena).map(|(Parsed::Good(record) | Parsed::Bad(_, record))| record)
    }
}

pub(crate) struct SectionReader {
    file: Arc<str>,
    pub section: Section,
    /// Pieces that were cut for a sample, or that may hold the last records.
    ahead: VecDeque<Slice>,
    ending: Option<Result<(), Fault>>,
    /// How many of the first records have yet to be left out.
    skip_first: usize,
    skip_last: usize,
    columns: Arc<[Column]>,
    /// Columns whose spelling has yet to be decided. Until then there are no others.
    undecided: Vec<Column>,
    inherited: Vec<String>,
    /// What a table's rows are like, from its first rows until its foot has been judged.
    usual: Option<Usual>,
    /// The last pieces that were handed on while the foot has yet to be judged.
    behind: VecDeque<Slice>,
}

impl SectionReader {
    pub fn new(file: &str, section: Section, options: &ReadOptions) -> SectionReader {
        let column = |(name, kind): (&String, &_)| Column::new(name, *kind, options, section.usual_mark);
        SectionReader {
            file: file.into(),
            undecided: options.columns.iter().map(column).collect(),
            section,
            ahead: VecDeque::new(),
            ending: None,
            skip_first: options.skip_first,
            skip_last: options.skip_last,
            columns: Arc::new([]),
            inherited: options.ancestors.keys().cloned().collect(),
            usual: None,
            behind: VecDeque::new(),
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    pub fn survey_header(&self) -> Survey {
        let fields = self.section.header.clone().unwrap_or_else(Fields::unknown);
        Survey { fields, has_records: self.ready() > 0, warnings: self.section.warnings.clone() }
    }

    pub fn survey(&mut self, may_read_on: bool) -> Result<Survey, Fault> {
        self.read_ahead(SURVEYED, MOST_SURVEYED_BYTES);
        let mut survey = self.survey_header();
        if !survey.has_records {
            return self.ending.clone().unwrap_or(Ok(())).map(|()| survey);
        }
        self.decide_spellings()?;
        survey.warnings.extend(self.strays(may_read_on).iter().map(Stray::warning));
        let mut trouble = self.ending.clone().and_then(Result::err);
        let (arena, sample, mut records) = (Arena::default(), self.sample(SURVEYED), Vec::new());
        for parsed in sample.iter().flat_map(|slice| slice.parse(&self.columns, &arena)) {
            match parsed {
                Parsed::Bad(fault, _) if fault.fatal && records.is_empty() => return Err(fault),
                Parsed::Bad(fault, _) if fault.fatal => _ = trouble.get_or_insert(fault),
                Parsed::Good(record) | Parsed::Bad(_, record) => records.push(record),
            }
        }
        survey.warnings.extend(trouble.map(|fault| {
            let help = fault.resolution.clone();
            ("path", Diagnostic { help, ..Diagnostic::warning("bad-file", &fault.reason) })
        }));
        if self.section.header.is_none() {
            survey.fields = Fields::sampled(records);
            survey.warnings.extend(self.unmet_settings(&survey.fields));
        }
        Ok(survey)
    }

    fn unmet_settings(&self, fields: &Fields) -> Warnings {
        let missing = self.columns.iter().filter_map(|column| match fields.lookup(&column.path) {
            Lookup::Missing(warning) => Some(("columns", Diagnostic { suggestion: None, ..warning })),
            _ => None,
        });
        let is_null =
            |name: &&String| fields.members.get(*name).is_some_and(|it| it.kind == pipewright_record::Kind::Null);
        let empty = self.inherited.iter().filter(is_null).map(|name| {
            let warning = Diagnostic::warning("unknown-field", format!("the first records have no value for `{name}`"));
            ("ancestors", warning.help("Give its whole path from the top of the file, as in `select`."))
        });
        missing.chain(empty).collect()
    }

    /// The rows at the ends of a table that do not look like records, as far as they can be seen now.
    pub fn strays(&mut self, may_read_on: bool) -> Vec<Stray> {
        if self.section.header.is_none() {
            return Vec::new();
        }
        if may_read_on {
            self.read_ahead(SURVEYED, MOST_SURVEYED_BYTES);
            if self.section.foot.is_none() && self.may_end_within(SEARCHED) {
                self.read_ahead(SEARCHED, MOST_SURVEYED_BYTES);
            }
        }
        let place = place_of(&self.file, self.section.sheet.as_deref());
        let (usual, units) = self.with_sample(SURVEYED, |records, _| {
            let usual = Usual::of(place, records);
            let units = records.first().and_then(|first| usual.units(*first));
            (usual, units)
        });
        self.usual = Some(usual);
        let foot = self.section.foot.take().map(|piece| Slice { which: 0..piece.count(), piece });
        let end = if self.ending == Some(Ok(())) { self.ahead.iter().cloned().collect() } else { Vec::from_iter(foot) };
        units.into_iter().chain(self.judge_foot(&end, self.skip_last)).collect()
    }

    /// As far as the file's own count and the size of its first records tell.
    fn may_end_within(&self, sample: Sample) -> bool {
        let (seen, bytes) = self.extent(SURVEYED);
        let claimed = self.section.claimed_records;
        claimed <= sample.records && claimed.saturating_mul(bytes) <= sample.bytes.saturating_mul(seen)
    }

    /// Once every chunk has been given.
    pub fn untold_strays(&mut self) -> Option<Stray> {
        let end = Vec::from(std::mem::take(&mut self.behind));
        self.judge_foot(&end, 0)
    }

    fn judge_foot(&mut self, end: &[Slice], left_out: usize) -> Option<Stray> {
        let total: usize = end.iter().map(|slice| slice.which.len()).sum();
        let kept = total.checked_sub(left_out).filter(|kept| *kept > 0)?;
        let (arena, last) = (Arena::default(), cut_to(end.iter(), kept.saturating_sub(MOST_FOOT_ROWS)..kept));
        let records: Vec<Record> = last.iter().flat_map(|slice| slice.as_they_are(&arena)).collect();
        self.usual.take()?.foot(&records, self.skip_last)
    }

    /// Shows the first records as they are in the file.
    fn with_sample<T>(&self, sample: Sample, look: impl for<'a> FnOnce(&[Record<'a>], &'a Arena) -> T) -> T {
        let (arena, sample) = (Arena::default(), self.sample(sample));
        look(&sample.iter().flat_map(|slice| slice.as_they_are(&arena)).collect::<Vec<_>>(), &arena)
    }

    /// As [`SectionReader::with_sample`], for all the records that would decide the spellings.
    pub fn with_deciding<T>(&mut self, look: impl for<'a> FnOnce(&[Record<'a>], &'a Arena) -> T) -> T {
        self.read_ahead(DECIDING, MOST_SURVEYED_BYTES);
        self.with_sample(DECIDING, look)
    }

    /// Leaves more records out of the sample.
    pub fn leave_out(&mut self, first: usize, last: usize) {
        self.read_ahead(Sample { records: DECIDING.records + MOST_FOOT_ROWS, ..DECIDING }, MOST_SURVEYED_BYTES);
        self.ahead = cut_to(self.ahead.iter(), first..usize::MAX).into();
        self.skip_last += last;
    }

    /// How many of the records ahead are sure not to be among the last, which are left out.
    fn ready(&self) -> usize {
        self.ahead.iter().map(|slice| slice.which.len()).sum::<usize>().saturating_sub(self.skip_last)
    }

    /// Takes one more piece, and says how much of the input it stands for.
    fn advance(&mut self) -> Option<u64> {
        if self.ending.is_some() {
            return None;
        }
        let next = self.section.pieces.next();
        let Ok(Some(piece)) = next else {
            self.ending = Some(next.map(drop));
            return None;
        };
        let (skipped, input) = (self.skip_first.min(piece.count()), piece.input_bytes());
        self.skip_first -= skipped;
        self.ahead.push_back(Slice { which: skipped..piece.count(), piece });
        Some(input)
    }

    fn read_ahead(&mut self, sample: Sample, most_input: u64) {
        let mut input = 0;
        while self.ready() < sample.records && input < most_input && self.extent(sample).0 == self.ready() {
            let Some(more) = self.advance() else { return };
            input += more;
        }
    }

    /// The records and the bytes of a sample. Where pieces end makes no difference to them.
    fn extent(&self, sample: Sample) -> (usize, usize) {
        let sizes = self.ahead.iter().flat_map(|slice| slice.which.clone().map(|record| slice.piece.bytes_of(record)));
        let totals = sizes.take(sample.records.min(self.ready())).scan((0, 0), |(records, bytes), size| {
            (*bytes < sample.bytes).then(|| {
                (*records, *bytes) = (*records + 1, *bytes + size);
                (*records, *bytes)
            })
        });
        totals.last().unwrap_or_default()
    }

    fn sample(&self, sample: Sample) -> Vec<Slice> {
        cut_to(self.ahead.iter(), 0..self.extent(sample).0)
    }

    fn decide_spellings(&mut self) -> Result<(), Fault> {
        if self.undecided.is_empty() {
            return Ok(());
        }
        let mut evidence = vec![Evidence::default(); self.undecided.len()];
        if self.undecided.iter().any(Column::needs_evidence) {
            self.read_ahead(DECIDING, u64::MAX);
            self.each_deciding(&[], |parsed, arena| {
                if let Parsed::Good(record) = parsed {
                    let columns = self.undecided.iter().zip(&mut evidence);
                    columns.for_each(|(column, seen)| column.observe(record, seen, arena));
                }
                Ok(())
            })?;
        }
        let columns: Arc<[Column]> =
            self.undecided.iter().zip(&evidence).map(|(column, seen)| column.decided(seen)).collect();
        if evidence.iter().any(Evidence::leaves_doubt) {
            // Parsing finds the doubtful value again, this time with its place, before any record has moved.
            self.each_deciding(&columns, |parsed, _| match parsed {
                Parsed::Bad(fault, _) if fault.fatal => Err(fault),
                _ => Ok(()),
            })?;
        }
        (self.columns, self.undecided) = (columns, Vec::new());
        Ok(())
    }

    fn each_deciding(
        &self,
        columns: &[Column],
        mut visit: impl for<'a> FnMut(Parsed<'a>, &'a Arena) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut arena = Arena::default();
        for slice in self.sample(DECIDING) {
            slice.parse(columns, &arena).try_for_each(|parsed| visit(parsed, &arena))?;
            arena.reset();
        }
        Ok(())
    }

    pub fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        self.decide_spellings()?;
        while self.ahead.front().is_none_or(|first| first.which.len() > self.ready()) && self.advance().is_some() {}
        let ready = self.ready();
        let Some(mut slice) = self.ahead.pop_front() else {
            return self.ending.clone().unwrap_or(Ok(())).map(|()| None);
        };
        slice.which.end = slice.which.end.min(slice.which.start + ready);
        if self.usual.is_some() && !slice.which.is_empty() {
            if slice.which.len() >= MOST_FOOT_ROWS {
                self.behind.clear();
            } else if self.behind.len() == MOST_FOOT_ROWS {
                self.behind.pop_front();
            }
            self.behind.push_back(slice.clone());
        }
        let (file, sheet, columns) = (self.file.clone(), self.section.sheet.clone(), self.columns.clone());
        Ok(Some(Box::new(TypedChunk { file, sheet, columns, slice })))
    }
}

/// The slices that hold these records, counting through all of them.
fn cut_to<'s>(slices: impl Iterator<Item = &'s Slice>, wanted: Range<usize>) -> Vec<Slice> {
    let mut before = 0;
    let cut = slices.map(|Slice { piece, which }| {
        let [start, end] =
            [wanted.start, wanted.end].map(|at| which.start + at.saturating_sub(before).min(which.len()));
        before += which.len();
        Slice { piece: piece.clone(), which: start..end }
    });
    cut.filter(|slice| !slice.which.is_empty()).collect()
}

struct TypedChunk {
    file: Arc<str>,
    sheet: Option<Arc<str>>,
    columns: Arc<[Column]>,
    slice: Slice,
}

impl Chunk for TypedChunk {
    fn count(&self) -> u64 {
        self.slice.which.len() as u64
    }

    fn input_bytes(&self) -> u64 {
        self.slice.piece.input_bytes()
    }

    fn file(&self) -> Option<&str> {
        Some(&self.file)
    }

    fn sheet(&self) -> Option<&str> {
        self.sheet.as_deref()
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault> {
        Ok(self.slice.piece.records(self.slice.which.clone(), &self.columns))
    }
}
