//! Records that wait on disk, for a format that must know all its columns before it writes the first row.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pipewright_record::{Arena, Origin, Record, Row, codec};

pub(crate) struct Spool {
    file: File,
    pub records: u64,
    pub is_cancelled: Arc<AtomicBool>,
}

pub(crate) fn encode(record: Record, out: &mut Vec<u8>) {
    codec::encode(&[Row { record, id: 0, origin: &Origin::default() }], out);
}

impl Spool {
    pub fn new(is_cancelled: Arc<AtomicBool>) -> io::Result<Spool> {
        Ok(Spool { file: tempfile::tempfile()?, records: 0, is_cancelled })
    }

    pub fn append(&mut self, encoded: &[u8], records: u64) -> io::Result<()> {
        self.records += records;
        self.file.write_all(&(encoded.len() as u64).to_le_bytes())?;
        self.file.write_all(encoded)
    }

    pub fn each(&self, mut visit: impl for<'a> FnMut(Record<'a>, &'a Arena) -> io::Result<()>) -> io::Result<()> {
        let (mut file, mut arena, mut block) = (BufReader::new(&self.file), Arena::default(), Vec::new());
        file.rewind()?;
        while !file.fill_buf()?.is_empty() {
            if self.is_cancelled.load(Ordering::Relaxed) {
                return Err(io::Error::other("the run was cancelled"));
            }
            let mut length = [0; 8];
            file.read_exact(&mut length)?;
            block.resize(u64::from_le_bytes(length) as usize, 0);
            file.read_exact(&mut block)?;
            let mut rest = &block[..];
            while !rest.is_empty() {
                let rows = codec::decode(&mut rest, &arena).ok_or(io::ErrorKind::InvalidData)?;
                rows.iter().try_for_each(|row| visit(row.record, &arena))?;
            }
            arena.reset();
        }
        Ok(())
    }
}
