//! Rows that have to wait, on disk once there are many.

use std::io::{self, Read, Seek, Write};

use pipewright_record::Fault;
use tempfile::SpooledTempFile;

const KEPT_IN_MEMORY: usize = 1 << 20;

/// Blocks of bytes, usually rows from [`pipewright_record::codec`]. The file has no name, so it is gone however
/// the process ends.
pub struct Spill {
    file: SpooledTempFile,
    blocks: u64,
}

impl Default for Spill {
    fn default() -> Self {
        Spill { file: SpooledTempFile::new(KEPT_IN_MEMORY), blocks: 0 }
    }
}

impl Spill {
    pub fn is_empty(&self) -> bool {
        self.blocks == 0
    }

    pub fn push(&mut self, block: &[u8]) -> Result<(), Fault> {
        self.blocks += 1;
        self.file.write_all(&block.len().to_le_bytes()).and_then(|()| self.file.write_all(block)).map_err(trouble)
    }

    pub fn into_blocks(mut self) -> Result<Blocks, Fault> {
        self.file.rewind().map_err(trouble)?;
        Ok(Blocks(self))
    }
}

/// A spill's blocks, in the order in which they were pushed.
pub struct Blocks(Spill);

impl Blocks {
    pub fn next_block(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        let Blocks(Spill { file, blocks: left @ 1.. }) = self else { return Ok(None) };
        *left -= 1;
        let mut length = [0; size_of::<usize>()];
        file.read_exact(&mut length).map_err(trouble)?;
        let mut block = vec![0; usize::from_le_bytes(length)];
        file.read_exact(&mut block).map_err(trouble)?;
        Ok(Some(block))
    }
}

/// The fault for a temporary file that cannot be written or read back.
pub fn trouble(error: io::Error) -> Fault {
    Fault::new(format!("records that wait at this step cannot be kept in {}: {error}", std::env::temp_dir().display()))
        .resolution("Free some space there, or set TMPDIR to another folder.")
}
