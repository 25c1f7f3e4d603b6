//! Sorted runs of entries, in blocks that stay in memory while the budget lasts and go to one file after that.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use parking_lot::Mutex;
use pipewright_engine::{Claim, spill_trouble};
use pipewright_record::Fault;

use super::Room;
use super::entries::Entry;

pub type Run = VecDeque<Block>;

pub struct Block {
    place: Place,
    /// Where its last entry starts.
    pub last: usize,
}

impl Block {
    pub fn length(&self) -> usize {
        match &self.place {
            Place::Memory { bytes, .. } => bytes.len(),
            Place::Disk { length, .. } => *length,
        }
    }
}

enum Place {
    Memory { bytes: Vec<u8>, _claim: Claim },
    Disk { start: u64, length: usize },
}

/// However many runs there are, it has one file open. That has no name, so it is gone however the process ends.
#[derive(Default)]
pub struct Store {
    pub room: Room,
    file: Mutex<Option<File>>,
}

impl Store {
    pub fn new(room: Room) -> Self {
        Store { room, file: Mutex::default() }
    }

    pub fn block_bytes(&self) -> usize {
        (self.room.buffer_bytes() / 8).min(32 << 10)
    }

    /// Adds entries to a run, all of whose own come before them.
    pub fn append<'e>(&self, run: &mut Run, entries: impl Iterator<Item = Entry<'e>>) -> Result<(), Fault> {
        let (size, mut entries) = (self.block_bytes(), entries.peekable());
        let mut bytes = Vec::new();
        while let Some(entry) = entries.next() {
            let last = bytes.len();
            if last == 0 {
                bytes.reserve_exact(size.max(entry.0.len()));
            }
            bytes.extend_from_slice(entry.0);
            if entries.peek().is_none_or(|next| bytes.len() + next.0.len() > size) {
                run.push_back(Block { place: self.keep(&mut bytes).map_err(trouble)?, last });
            }
        }
        Ok(())
    }

    /// Leaves `bytes` empty.
    fn keep(&self, bytes: &mut Vec<u8>) -> io::Result<Place> {
        let mut claim = self.room.budget.claim();
        // Blocks are freed in another order than they were made, and the allocator holds on to what lies between.
        if claim.try_resize(bytes.capacity() / 2 * 3) {
            return Ok(Place::Memory { bytes: std::mem::take(bytes), _claim: claim });
        }
        let mut file = self.file.lock();
        let file = match &mut *file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let place = Place::Disk { start: file.seek(SeekFrom::End(0))?, length: bytes.len() };
        file.write_all(bytes)?;
        bytes.clear();
        Ok(place)
    }

    pub fn fetch(&self, block: Block) -> Result<Vec<u8>, Fault> {
        match block.place {
            Place::Memory { bytes, .. } => Ok(bytes),
            Place::Disk { start, length } => self.read(start, length).map_err(trouble),
        }
    }

    fn read(&self, start: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let mut file = self.file.lock();
        let file = file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

fn trouble(error: io::Error) -> Fault {
    spill_trouble(error).fatal()
}
