//! Drives a cutter over a file.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use pipewright_record::Fault;

use super::flaw::SHOWN_BYTES;
use super::{Cutter, Flaw, Grammar, Input, TextPiece, shown};
use crate::MAX_RECORD_BYTES;
use crate::ancestors::is_known;
use crate::piece::{Piece, Pieces};

/// Pieces start this small and double, so that the first records of a huge file come at once.
const FIRST_PIECE_BYTES: usize = 16 << 10;

/// How much of a file may wait for an ancestor's value that stands after it.
const MOST_WAITING_BYTES: usize = 256 << 20;

pub(super) struct TextPieces {
    grammar: Arc<Grammar>,
    /// Pieces whose ancestors have yet to give their values.
    waiting: VecDeque<TextPiece>,
    waiting_bytes: usize,
    input: Input,
    cutter: Box<dyn Cutter>,
    size: usize,
    full_size: usize,
    /// How the file ended. The records before a fault are handed on first.
    ending: Option<Result<(), Fault>>,
}

impl TextPieces {
    pub fn new(input: Input, cutter: Box<dyn Cutter>, grammar: Arc<Grammar>, full_size: usize) -> Self {
        let (full_size, waiting) = (full_size.clamp(1, MAX_RECORD_BYTES), VecDeque::new());
        let size = full_size.min(FIRST_PIECE_BYTES);
        TextPieces { grammar, waiting, waiting_bytes: 0, input, cutter, size, full_size, ending: None }
    }

    fn cut_piece(&mut self) {
        let mut records = Vec::new();
        let length = self.cut(&mut records).unwrap_or_else(|fault| {
            self.ending = Some(Err(fault));
            records.last().map_or(0, |record| self.input.buffered().min(record.end + 1))
        });
        let start = self.input.position();
        let (bytes, input_bytes) = self.input.take(length);
        let bytes = if records.is_empty() { Vec::new() } else { bytes };
        self.waiting_bytes += bytes.len();
        let (grammar, heritages) = (self.grammar.clone(), self.cutter.heritages());
        self.waiting.push_back(TextPiece { grammar, bytes, start, records, heritages, input_bytes });
        if self.waiting_bytes > MOST_WAITING_BYTES {
            let limit = MOST_WAITING_BYTES >> 20;
            let fault = Fault::new(format!(
                "a value in `ancestors` has not come within {limit} MiB of its first record, which is the limit"
            ));
            let fault = fault.error("Ancestor too far").resolution("See that its path is right.").setting("ancestors");
            self.ending = Some(Err(self.input.fault(Flaw::on_line(0, fault))));
        }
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

impl Pieces for TextPieces {
    fn next(&mut self) -> Result<Option<Arc<dyn Piece>>, Fault> {
        let is_ready = |piece: &TextPiece| piece.heritages.last().is_none_or(is_known);
        while self.ending.is_none() && !self.waiting.front().is_some_and(is_ready) {
            self.cut_piece();
        }
        let Some(mut piece) = self.waiting.pop_front() else {
            return self.ending.clone().unwrap_or(Ok(())).map(|()| None);
        };
        self.waiting_bytes -= piece.bytes.len();
        // The file has broken off before these records got their values.
        if let Some(unknown) = piece.heritages.iter().position(|heritage| !is_known(heritage)) {
            piece.records.truncate(unknown);
            self.waiting.clear();
        }
        Ok(Some(Arc::new(piece)))
    }
}
