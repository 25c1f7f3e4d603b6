//! What goes before a value in a JSON object: `{"a":`, then `,"b":`.

use crate::{Pen, Shape};

const BLOCK: usize = 16;

pub(crate) struct LeadIn {
    pub length: usize,
    /// For a short one, its bytes padded with zeros and a mask of them. It is then copied and compared without a call.
    block: [u8; BLOCK],
    mask: u128,
    /// Empty for a short one.
    long: Box<[u8]>,
}

impl LeadIn {
    pub fn all_of(shape: &Shape) -> Box<[LeadIn]> {
        let mut bytes = Vec::with_capacity(4 * BLOCK);
        let lead_in = |(slot, key)| {
            bytes.clear();
            bytes.push(if slot == 0 { b'{' } else { b',' });
            super::write_text(key, &mut bytes);
            bytes.push(b':');
            let length = bytes.len();
            let long = if length > BLOCK { bytes[..].into() } else { Box::default() };
            bytes.extend_from_slice(&[0; BLOCK]);
            let (block, mask) = (bytes.first_chunk().copied(), u128::MAX >> (BLOCK.saturating_sub(length) * 8));
            LeadIn { length, block: block.unwrap_or_default(), mask, long }
        };
        shape.keys().enumerate().map(lead_in).collect()
    }

    pub fn bytes(&self) -> &[u8] {
        self.block.get(..self.length).unwrap_or(&self.long)
    }

    #[inline(always)]
    pub fn write(&self, pen: &mut Pen) {
        match self.length {
            length @ ..=BLOCK => pen.start_of(&self.block, length),
            _ => pen.bytes(&self.long),
        }
    }

    #[inline(always)]
    pub fn starts(&self, text: &[u8]) -> bool {
        match text.first_chunk() {
            Some(block) if self.length <= BLOCK => {
                u128::from_le_bytes(*block) & self.mask == u128::from_le_bytes(self.block)
            }
            _ => text.starts_with(self.bytes()),
        }
    }
}
