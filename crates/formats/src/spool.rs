//! Records that wait on disk, for a format that must know all its columns before it writes the first row.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use pipewright_record::codec::Dictionary;
use pipewright_record::{Arena, Record, Value};

/// About how much of the spool one thread takes at a time.
const PART_BYTES: u64 = 16 << 20;
/// Records are unpacked until they have taken up this much of a block.
const UNPACKED_BYTES: usize = 128 << 10;

pub(crate) struct Spool {
    file: Mutex<File>,
    /// Where the parts start, and last the end.
    bounds: Vec<u64>,
    pub records: u64,
    dictionary: Arc<LazyLock<Dictionary>>,
    is_cancelled: Arc<AtomicBool>,
}

impl Spool {
    pub fn new(dictionary: Arc<LazyLock<Dictionary>>, is_cancelled: Arc<AtomicBool>) -> io::Result<Spool> {
        Ok(Spool { file: Mutex::new(tempfile::tempfile()?), bounds: vec![0], records: 0, dictionary, is_cancelled })
    }

    /// Takes records that were packed as values with the dictionary.
    pub fn append(&mut self, packed: &[u8], records: u64) -> io::Result<()> {
        let (length, end) = ((packed.len() as u64).to_le_bytes(), self.whole().end);
        if matches!(self.bounds[..], [.., start, _] if end - start < PART_BYTES) {
            self.bounds.pop();
        }
        self.bounds.push(end + (length.len() + packed.len()) as u64);
        self.records += records;
        [&length, packed].iter().try_for_each(|bytes| self.file.get_mut().write_all(bytes))
    }

    pub fn whole(&self) -> Range<u64> {
        0..self.bounds.last().copied().unwrap_or(0)
    }

    pub fn parts(&self) -> impl Iterator<Item = Range<u64>> {
        self.bounds.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// Visits the records of a part or of the whole, some at a time.
    pub fn each_block(
        &self,
        mut part: Range<u64>,
        mut visit: impl for<'a> FnMut(&[Record<'a>], &'a Arena) -> io::Result<()>,
    ) -> io::Result<()> {
        let (mut arena, mut block) = (Arena::default(), Vec::new());
        while !part.is_empty() {
            part.start = self.read(part.start, &mut block)?;
            let mut rest = &block[..];
            while !rest.is_empty() {
                if self.is_cancelled.load(Ordering::Relaxed) {
                    return Err(io::Error::other("the run was cancelled"));
                }
                arena.reset();
                let (mut records, later) = (Vec::new(), rest.len().saturating_sub(UNPACKED_BYTES));
                while rest.len() > later {
                    let Some(Value::Record(record)) = self.dictionary.value(&mut rest, &arena) else {
                        return Err(io::ErrorKind::InvalidData.into());
                    };
                    records.push(*record);
                }
                visit(&records, &arena)?;
            }
        }
        Ok(())
    }

    /// Gives where the next block starts.
    fn read(&self, start: u64, block: &mut Vec<u8>) -> io::Result<u64> {
        let (mut file, mut length) = (self.file.lock(), [0; 8]);
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut length)?;
        block.resize(u64::from_le_bytes(length) as usize, 0);
        file.read_exact(block)?;
        Ok(start + (length.len() + block.len()) as u64)
    }
}
