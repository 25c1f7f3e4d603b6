//! Drives a cutter over a file.

use std::ops::Range;

use pipewright_record::Fault;

use super::flaw::SHOWN_BYTES;
use super::{Cutter, Flaw, Input, Position, shown};
use crate::MAX_RECORD_BYTES;

/// Pieces start this small and double, so that the first records of a huge file come at once.
const FIRST_PIECE_BYTES: usize = 16 << 10;

/// Bytes that hold whole records, or none at all while a cutter passes over something long.
pub(crate) struct Piece {
    pub bytes: Vec<u8>,
    pub start: Position,
    pub records: Vec<Range<usize>>,
    pub input_bytes: u64,
}

pub(crate) struct Pieces {
    input: Input,
    cutter: Box<dyn Cutter>,
    size: usize,
    full_size: usize,
    /// How the file ended. The records before a fault are handed on first.
    ending: Option<Result<(), Fault>>,
}

impl Pieces {
    pub fn new(input: Input, cutter: Box<dyn Cutter>, full_size: usize) -> Pieces {
        let full_size = full_size.clamp(1, MAX_RECORD_BYTES);
        Pieces { input, cutter, size: full_size.min(FIRST_PIECE_BYTES), full_size, ending: None }
    }

    pub fn ending(&self) -> Option<&Result<(), Fault>> {
        self.ending.as_ref()
    }

    fn cut(&mut self, records: &mut Vec<Range<usize>>) -> Result<usize, Fault> {
        let mut wanted = self.size;
        self.size = (self.size * 2).min(self.full_size);
        loop {
            let (bytes, at_end) = self.input.peek(wanted)?;
            let flaw = match self.cutter.cut(bytes, at_end, records) {
                Ok(_) if at_end => {
                    self.ending = Some(Ok(()));
                    return Ok(bytes.len());
                }
                Ok(0) if wanted < MAX_RECORD_BYTES => {
                    wanted = (wanted * 2).min(MAX_RECORD_BYTES);
                    continue;
                }
                Ok(0) => {
                    let (start, limit) = (shown(bytes), MAX_RECORD_BYTES >> 20);
                    let fault =
                        Fault::new(format!("the record that starts `{start}` is over the limit of {limit} MiB"));
                    Flaw::on_line(0, fault.error("Record too large").resolution(self.cutter.advice_on_size()))
                }
                Ok(length) => return Ok(length),
                Err(flaw) => flaw,
            };
            self.input.peek(flaw.offset + SHOWN_BYTES)?;
            return Err(self.input.fault(flaw));
        }
    }
}

impl Iterator for Pieces {
    type Item = Piece;

    fn next(&mut self) -> Option<Piece> {
        if self.ending.is_some() {
            return None;
        }
        let mut records = Vec::new();
        let length = self.cut(&mut records).unwrap_or_else(|fault| {
            self.ending = Some(Err(fault));
            records.last().map_or(0, |record| self.input.buffered().min(record.end + 1))
        });
        Some(self.input.take(length, records))
    }
}
