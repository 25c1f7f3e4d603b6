//! The rows that a preview keeps at one port, as bytes.

use pipewright_record::{Arena, Row, codec};

/// Few enough that reading the first rows is cheap, and that long ones overshoot the room by little.
const BLOCK_ROWS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct KeptRows {
    bytes: Vec<u8>,
    count: usize,
}

impl KeptRows {
    /// Takes rows until it has `most`, or `most_bytes` are used up.
    pub(super) fn extend(&mut self, rows: &[Row], most: usize, most_bytes: usize) {
        for block in rows[..rows.len().min(most - self.count)].chunks(BLOCK_ROWS) {
            if self.bytes.len() >= most_bytes {
                return;
            }
            codec::encode(block, &mut self.bytes);
            self.count += block.len();
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Decodes only as far as it is read.
    pub fn rows<'a>(&'a self, arena: &'a Arena) -> impl Iterator<Item = Row<'a>> {
        let mut rest = &self.bytes[..];
        std::iter::from_fn(move || codec::decode(&mut rest, arena)).flatten()
    }
}
