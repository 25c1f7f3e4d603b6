//! The records of a section that have been cut but not handed on, without those that are left out at its ends.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use pipewright_record::{Arena, Fault, Parsed, Record};

use crate::ReadOptions;
use crate::piece::{Piece, Pieces};
use crate::typed::Column;

/// The first records, or as many as reach this size.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub records: usize,
    pub bytes: usize,
}

/// Some of the records of a piece.
#[derive(Clone)]
pub(super) struct Slice {
    pub piece: Arc<dyn Piece>,
    pub which: Range<usize>,
}

impl Slice {
    pub fn parse<'a>(&'a self, columns: &'a [Column], arena: &'a Arena) -> impl Iterator<Item = Parsed<'a>> {
        let mut records = self.piece.records(self.which.clone(), columns);
        std::iter::from_fn(move || records.next(arena))
    }
}

/// Shows records as they are in the file: good or bad, and with no column given its type.
pub(super) fn with_records<T>(slices: &[Slice], look: impl for<'a> FnOnce(&[Record<'a>], &'a Arena) -> T) -> T {
    let arena = Arena::default();
    let parsed = slices.iter().flat_map(|slice| slice.parse(&[], &arena));
    look(&parsed.map(|(Parsed::Good(record) | Parsed::Bad(_, record))| record).collect::<Vec<_>>(), &arena)
}

pub(super) fn count<'s>(slices: impl IntoIterator<Item = &'s Slice>) -> usize {
    slices.into_iter().map(|slice| slice.which.len()).sum()
}

/// The slices that hold these records, counting through all of them.
pub(super) fn cut_to<'s>(slices: impl Iterator<Item = &'s Slice>, wanted: Range<usize>) -> Vec<Slice> {
    let mut before = 0;
    let cut = slices.map(|Slice { piece, which }| {
        let [start, end] =
            [wanted.start, wanted.end].map(|at| which.start + at.saturating_sub(before).min(which.len()));
        before += which.len();
        Slice { piece: piece.clone(), which: start..end }
    });
    cut.filter(|slice| !slice.which.is_empty()).collect()
}

pub(super) struct Ahead {
    pieces: Box<dyn Pieces>,
    pub slices: VecDeque<Slice>,
    pub ending: Option<Result<(), Fault>>,
    /// How many of the first records have yet to be left out.
    skip_first: usize,
    pub skip_last: usize,
}

impl Ahead {
    pub fn new(pieces: Box<dyn Pieces>, &ReadOptions { skip_first, skip_last, .. }: &ReadOptions) -> Ahead {
        Ahead { pieces, slices: VecDeque::new(), ending: None, skip_first, skip_last }
    }

    /// How many of the records are sure not to be among the last, which are left out.
    pub fn ready(&self) -> usize {
        count(&self.slices).saturating_sub(self.skip_last)
    }

    /// Takes one more piece, and says how much of the input it stands for.
    fn advance(&mut self) -> Option<u64> {
        if self.ending.is_some() {
            return None;
        }
        let next = self.pieces.next();
        let Ok(Some(piece)) = next else {
            self.ending = Some(next.map(drop));
            return None;
        };
        let (skipped, input) = (self.skip_first.min(piece.count()), piece.input_bytes());
        self.skip_first -= skipped;
        self.slices.push_back(Slice { which: skipped..piece.count(), piece });
        Some(input)
    }

    pub fn read(&mut self, sample: Sample, most_input: u64) {
        let mut input = 0;
        while self.ready() < sample.records && input < most_input && self.extent(sample).0 == self.ready() {
            let Some(more) = self.advance() else { return };
            input += more;
        }
    }

    /// The records and the bytes of a sample. Where pieces end makes no difference to them.
    pub fn extent(&self, sample: Sample) -> (usize, usize) {
        let sizes = self.slices.iter().flat_map(|slice| slice.which.clone().map(|record| slice.piece.bytes_of(record)));
        let totals = sizes.take(sample.records.min(self.ready())).scan((0, 0), |(records, bytes), size| {
            (*bytes < sample.bytes).then(|| {
                (*records, *bytes) = (*records + 1, *bytes + size);
                (*records, *bytes)
            })
        });
        totals.last().unwrap_or_default()
    }

    pub fn sample(&self, sample: Sample) -> Vec<Slice> {
        cut_to(self.slices.iter(), 0..self.extent(sample).0)
    }

    /// Reads on until the first slice is ready with so many more records behind it, or the section ends.
    pub fn read_past_first(&mut self, more: usize) {
        while self.slices.front().is_none_or(|first| first.which.len() + more > self.ready())
            && self.advance().is_some()
        {}
    }

    pub fn take_first(&mut self) -> Result<Option<Slice>, Fault> {
        let ready = self.ready();
        let Some(mut slice) = self.slices.pop_front() else {
            return self.ending.clone().unwrap_or(Ok(())).map(|()| None);
        };
        slice.which.end = slice.which.end.min(slice.which.start + ready);
        Ok(Some(slice))
    }
}
