//! Masks the secrets that a page echoes. Only its records show them all, as its bytes may be packed or escaped.

use std::sync::Arc;

use pipewright_connect::Mask;
use pipewright_record::{Arena, Chunk, Fault, Parsed, Records};

pub(super) struct MaskedChunk {
    chunk: Box<dyn Chunk>,
    mask: Arc<Mask>,
    sheet: Option<String>,
}

impl MaskedChunk {
    pub fn over(chunk: Box<dyn Chunk>, mask: Arc<Mask>) -> Box<dyn Chunk> {
        if mask.is_empty() {
            return chunk;
        }
        Box::new(MaskedChunk { sheet: chunk.sheet().map(|name| mask.data(name.into())), chunk, mask })
    }
}

impl Chunk for MaskedChunk {
    fn count(&self) -> u64 {
        self.chunk.count()
    }

    fn input_bytes(&self) -> u64 {
        self.chunk.input_bytes()
    }

    fn file(&self) -> Option<&str> {
        self.chunk.file()
    }

    fn sheet(&self) -> Option<&str> {
        self.sheet.as_deref()
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault> {
        let records = self.chunk.records().map_err(|fault| self.mask.fault(fault))?;
        Ok(Box::new(MaskedRecords { records, mask: &self.mask }))
    }
}

struct MaskedRecords<'c> {
    records: Box<dyn Records<'c> + 'c>,
    mask: &'c Mask,
}

impl<'c> Records<'c> for MaskedRecords<'c> {
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'c: 'a,
    {
        Some(match self.records.next(arena)? {
            Parsed::Good(record) => Parsed::Good(self.mask.record(record, arena)),
            Parsed::Bad(fault, record) => Parsed::Bad(self.mask.fault(fault), self.mask.remains(record, arena)),
        })
    }
}
