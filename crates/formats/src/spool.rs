//! Records that wait on disk, for a format that must know all its columns before it writes the first row.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use pipewright_record::codec::Dictionary;
use pipewright_record::{Arena, Record, Value};

/// A part takes commits until it is this large.
const PART_BYTES: u64 = 128 << 10;
/// How many records are unpacked into the arena before it is emptied.
const RECORDS_AT_ONCE: u64 = 32;

pub(crate) struct Spool {
    file: Mutex<File>,
    pub parts: Vec<Part>,
    dictionary: Arc<LazyLock<Dictionary>>,
    is_cancelled: Arc<AtomicBool>,
}

/// What one thread takes at a time.
#[derive(Clone)]
pub(crate) struct Part {
    pub bytes: Range<u64>,
    /// The number of the first record in those bytes, counting from 0.
    first: u64,
    pub records: Range<u64>,
}

impl Part {
    /// The same records, at most so many at a time.
    pub fn cut(&self, most: usize) -> impl Iterator<Item = Part> {
        let from = move |start: u64| Part { records: start..self.records.end.min(start + most as u64), ..self.clone() };
        self.records.clone().step_by(most).map(from)
    }
}

impl Spool {
    pub fn new(dictionary: Arc<LazyLock<Dictionary>>, is_cancelled: Arc<AtomicBool>) -> io::Result<Spool> {
        Ok(Spool { file: Mutex::new(tempfile::tempfile()?), parts: Vec::new(), dictionary, is_cancelled })
    }

    pub fn records(&self) -> u64 {
        self.parts.last().map_or(0, |last| last.records.end)
    }

    /// Takes records that were packed as values with the dictionary.
    pub fn append(&mut self, packed: &[u8], records: u64) -> io::Result<()> {
        let (first, start) = (self.records(), self.parts.last().map_or(0, |last| last.bytes.end));
        let open = self.parts.pop_if(|last| last.bytes.end - last.bytes.start < PART_BYTES);
        let mut part = open.unwrap_or(Part { bytes: start..start, first, records: first..first });
        part.bytes.end += packed.len() as u64;
        part.records.end += records;
        self.parts.push(part);
        self.file.get_mut().write_all(packed)
    }

    /// Visits the records of a part, each with its number.
    pub fn each(
        &self,
        part: &Part,
        mut visit: impl for<'a> FnMut(u64, &'a Record<'a>, &'a Arena) -> io::Result<()>,
    ) -> io::Result<()> {
        if self.is_cancelled.load(Ordering::Relaxed) {
            return Err(io::Error::other("the run was cancelled"));
        }
        let (mut arena, packed) = (Arena::default(), self.read(&part.bytes)?);
        let mut rest = &packed[..];
        for number in part.first..part.records.end {
            if number.is_multiple_of(RECORDS_AT_ONCE) {
                arena.reset();
            }
            match self.dictionary.value(&mut rest, &arena) {
                Some(Value::Record(record)) if number >= part.records.start => visit(number, record, &arena)?,
                Some(Value::Record(_)) => {}
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        }
        Ok(())
    }

    fn read(&self, bytes: &Range<u64>) -> io::Result<Vec<u8>> {
        let mut packed = vec![0; (bytes.end - bytes.start) as usize];
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(bytes.start))?;
        file.read_exact(&mut packed).map(|()| packed)
    }
}
