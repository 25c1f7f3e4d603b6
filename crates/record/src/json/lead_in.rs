//! What goes before a value in a JSON object: `{"a":`, then `,"b":`.

const BLOCK: usize = 16;

pub(crate) struct LeadIn {
    pub bytes: Box<[u8]>,
    /// For a short one, its bytes padded with zeros and a mask of them. It is then copied and compared without a call.
    block: u128,
    mask: u128,
}

impl LeadIn {
    pub fn new(slot: usize, key: &str) -> Self {
        let mut bytes = Vec::with_capacity(key.len() + 4);
        bytes.push(if slot == 0 { b'{' } else { b',' });
        super::write_text(key, &mut bytes);
        bytes.push(b':');
        let block = bytes.iter().take(BLOCK).rev().fold(0, |block, byte| block << 8 | u128::from(*byte));
        LeadIn { block, mask: u128::MAX >> (BLOCK.saturating_sub(bytes.len()) * 8), bytes: bytes.into() }
    }

    #[inline(always)]
    pub fn write(&self, out: &mut Vec<u8>) {
        if self.bytes.len() > BLOCK {
            return out.extend_from_slice(&self.bytes);
        }
        let end = out.len() + self.bytes.len();
        out.extend_from_slice(&self.block.to_le_bytes());
        out.truncate(end);
    }

    #[inline(always)]
    pub fn starts(&self, text: &[u8]) -> bool {
        match text.first_chunk() {
            Some(block) if self.bytes.len() <= BLOCK => u128::from_le_bytes(*block) & self.mask == self.block,
            _ => text.starts_with(&self.bytes),
        }
    }
}
