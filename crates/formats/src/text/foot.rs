//! The end of a long table, read out of turn so that the check can point out a row of totals.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::{Cutter, Grammar, Position, TextPiece};
use crate::packed::is_gzip;
use crate::piece::Piece;

const FOOT_BYTES: u64 = 16 << 10;

pub(crate) struct Foot(Vec<u8>);

impl Foot {
    /// `None` for a file that is short or compressed. The file is left at its start.
    pub fn of(file: &mut File) -> io::Result<Option<Foot>> {
        let Some(start) = file.metadata()?.len().checked_sub(FOOT_BYTES) else { return Ok(None) };
        let (mut mark, mut bytes) = ([0; 2], Vec::new());
        file.read_exact(&mut mark)?;
        file.seek(SeekFrom::Start(start))?;
        file.take(FOOT_BYTES).read_to_end(&mut bytes)?;
        file.rewind()?;
        Ok((!is_gzip(&mark)).then_some(Foot(bytes)))
    }

    /// Starts at the first line before which no quote is open, counting from the end.
    pub(super) fn cut(self, cutter: &mut dyn Cutter, grammar: &Arc<Grammar>) -> Option<Arc<dyn Piece>> {
        let text =
            grammar.encoding.is_ascii_compatible().then(|| grammar.encoding.decode_without_bom_handling(&self.0).0)?;
        let mut is_quoted = text.matches('"').count() % 2 == 1;
        let start = text.bytes().position(|byte| {
            is_quoted ^= byte == b'"';
            matches!(byte, b'\n' | b'\r') && !is_quoted
        })?;
        let (bytes, mut records) = (text.as_bytes()[start..].to_vec(), Vec::new());
        cutter.cut(&bytes, true, &mut records).ok()?;
        let (grammar, heritages) = (grammar.clone(), Vec::new());
        Some(Arc::new(TextPiece { grammar, bytes, start: Position::START, records, heritages, input_bytes: 0 }))
    }
}
