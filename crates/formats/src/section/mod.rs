//! Reads one section of any format: decides its spellings, and sees to the rows at its end.

mod ahead;
mod survey;

use std::sync::Arc;

use pipewright_record::{Arena, Chunk, Fault, Fields, Parsed, Records};

use crate::piece::{Piece, Section, Warnings, place_of};
use crate::table::{MOST_FOOT_ROWS, Stray, Usual};
use crate::typed::{Column, Evidence};
use crate::{DecimalMark, ReadOptions};
use ahead::{Ahead, Sample, Slice, count, cut_to, with_records};
pub use survey::Survey;

/// These decide the spelling of a column's numbers and dates.
const DECIDING: Sample = Sample { records: 10_000, bytes: 8 << 20 };
/// The foot of a table, and enough rows above it to show what the others are like.
const LAST_ROWS: usize = 2 * MOST_FOOT_ROWS;

/// What it has of a [`Section`] is told there.
pub(crate) struct SectionReader {
    file: Arc<str>,
    pub sheet: Option<Arc<str>>,
    pub header: Option<Fields>,
    pub usual_mark: Option<DecimalMark>,
    warnings: Warnings,
    foot: Option<Arc<dyn Piece>>,
    claimed_records: usize,
    ahead: Ahead,
    columns: Arc<[Column]>,
    /// Columns whose spelling has yet to be decided. Until then there are no others.
    undecided: Vec<Column>,
    inherited: Vec<String>,
    /// What a table's rows are like, if it has been surveyed.
    usual: Option<Usual>,
    refuses_totals: bool,
    /// Whether the last rows have yet to be judged. Until then none of them is handed on.
    is_foot_due: bool,
    /// What the foot has shown that a survey could not see.
    pub untold: Option<Stray>,
}

impl SectionReader {
    pub fn new(file: &str, section: Section, options: &ReadOptions) -> SectionReader {
        let Section { pieces, sheet, header, usual_mark, warnings, foot, claimed_records } = section;
        let column = |(name, kind): (&String, &_)| Column::new(name, *kind, options, usual_mark);
        SectionReader {
            file: file.into(),
            is_foot_due: options.refuses_totals && header.is_some(),
            sheet,
            header,
            usual_mark,
            warnings,
            foot,
            claimed_records,
            ahead: Ahead::new(pieces, options),
            columns: Arc::new([]),
            undecided: options.columns.iter().map(column).collect(),
            inherited: options.ancestors.keys().cloned().collect(),
            usual: None,
            refuses_totals: options.refuses_totals,
            untold: None,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.ahead.ending.is_some()
    }

    fn place(&self) -> String {
        place_of(&self.file, self.sheet.as_deref())
    }

    fn is_refused(&self, stray: &Stray) -> bool {
        self.refuses_totals && stray.has_total
    }

    /// The totals and notes at the end of a table, if that can be seen by now.
    fn judge_foot(&mut self) -> Option<Stray> {
        let foot = self.foot.take().map(|piece| Slice { which: 0..piece.count(), piece });
        let has_ended = self.ahead.ending == Some(Ok(()));
        let end = if has_ended { self.ahead.slices.iter().cloned().collect() } else { Vec::from_iter(foot) };
        let kept = count(&end).checked_sub(self.ahead.skip_last).filter(|kept| *kept > 0)?;
        self.is_foot_due = false;
        with_records(&cut_to(end.iter(), kept.saturating_sub(LAST_ROWS)..kept), |last, _| {
            let foot = &last[last.len().saturating_sub(MOST_FOOT_ROWS)..];
            match &self.usual {
                Some(usual) => usual.foot(foot, self.ahead.skip_last),
                None if foot.iter().any(|row| Usual::may_be_total(*row)) => {
                    Usual::of(self.place(), last).foot(foot, self.ahead.skip_last)
                }
                None => None,
            }
        })
    }

    fn decide_spellings(&mut self) -> Result<(), Fault> {
        if self.undecided.is_empty() {
            return Ok(());
        }
        let mut evidence = vec![Evidence::default(); self.undecided.len()];
        if self.undecided.iter().any(Column::needs_evidence) {
            self.ahead.read(DECIDING, u64::MAX);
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
        for slice in self.ahead.sample(DECIDING) {
            slice.parse(columns, &arena).try_for_each(|parsed| visit(parsed, &arena))?;
            arena.reset();
        }
        Ok(())
    }

    /// Cuts what the next chunk needs.
    pub fn cut_ahead(&mut self) {
        self.ahead.read_past_first(if self.is_foot_due { LAST_ROWS } else { 0 });
    }

    pub fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        self.decide_spellings()?;
        self.cut_ahead();
        if self.is_foot_due
            && let Some(stray) = self.judge_foot()
        {
            if self.is_refused(&stray) {
                return Err(stray.fault());
            }
            self.untold = Some(stray);
        }
        let (file, sheet, columns) = (self.file.clone(), self.sheet.clone(), self.columns.clone());
        Ok(self.ahead.take_first()?.map(|slice| Box::new(TypedChunk { file, sheet, columns, slice }) as _))
    }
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
