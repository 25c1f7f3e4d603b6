//! A file that is read out of order, as a workbook or Parquet is.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};

use bytes::Bytes;

/// Up to here, one call to the system for the whole file costs less than one for each of its parts.
const SMALL_BYTES: u64 = 1 << 20;

pub(crate) enum Stock {
    Small(Bytes),
    Large(File),
}

pub(crate) trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

impl Stock {
    /// With its size.
    pub fn of(file: File) -> io::Result<(Stock, u64)> {
        let size = file.metadata()?.len();
        if size > SMALL_BYTES {
            return Ok((Stock::Large(file), size));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes)?;
        Ok((Stock::Small(bytes.into()), size))
    }

    pub fn into_source(self) -> Box<dyn Source> {
        match self {
            Stock::Small(bytes) => Box::new(Cursor::new(bytes)),
            Stock::Large(file) => Box::new(BufReader::new(file)),
        }
    }
}
