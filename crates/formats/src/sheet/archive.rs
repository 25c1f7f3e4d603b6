//! The parts of a zipped workbook, which may unpack only so far.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use hashbrown::HashMap;
use memchr::memmem;
use zip::ZipArchive;

use crate::packed::check_swelling;
use crate::stock::Source;
use crate::xml::events::{Event, each_event};

const SEARCHED_AT_ONCE: u64 = 128 << 10;

pub(super) struct Archive {
    zip: ZipArchive<Box<dyn Source>>,
    /// By their names in lower case, as programs do not keep to one spelling.
    places: HashMap<String, usize>,
    pub size: u64,
    /// What an archive claims need not be true, so what it gives is counted.
    unpacked: u64,
}

struct Counted<'a, R> {
    part: R,
    size: u64,
    unpacked: &'a mut u64,
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.part.read(buffer)?;
        *self.unpacked += length as u64;
        check_swelling(self.size, *self.unpacked).map(|()| length)
    }
}

fn folded(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches('/').to_ascii_lowercase()
}

impl Archive {
    pub fn open(source: Box<dyn Source>, size: u64) -> io::Result<Archive> {
        let zip = ZipArchive::new(source)?;
        check_swelling(size, zip.decompressed_size().map_or(0, |claimed| claimed.try_into().unwrap_or(u64::MAX)))?;
        let places = zip.file_names_raw().map(|name| folded(&String::from_utf8_lossy(name))).zip(0..).collect();
        Ok(Archive { zip, places, size, unpacked: 0 })
    }

    pub fn has(&self, part: &str) -> bool {
        self.places.contains_key(&folded(part))
    }

    /// As UTF-8. A part that is not there is empty.
    fn read(&mut self, part: &str) -> io::Result<Box<dyn Read + '_>> {
        let Some(&place) = self.places.get(&folded(part)) else { return Ok(Box::new(io::empty())) };
        let counted = Counted { part: self.zip.by_index(place)?, size: self.size, unpacked: &mut self.unpacked };
        let mut bytes = BufReader::with_capacity(1 << 10, counted);
        match Encoding::for_bom(bytes.fill_buf()?) {
            Some((encoding, _)) if encoding != UTF_8 => {
                let mut whole = Vec::new();
                bytes.read_to_end(&mut whole)?;
                Ok(Box::new(Cursor::new(encoding.decode(&whole).0.into_owned())))
            }
            _ => Ok(Box::new(bytes)),
        }
    }

    /// Goes on to the end of the part, so that all of it is counted and its checksum is tested.
    pub fn has_text(&mut self, part: &str, text: &str) -> io::Result<bool> {
        let (mut source, mut buffer, mut is_found) = (self.read(part)?, Vec::new(), false);
        while source.by_ref().take(SEARCHED_AT_ONCE).read_to_end(&mut buffer)? > 0 {
            is_found = is_found || memmem::find(&buffer, text.as_bytes()).is_some();
            buffer.drain(..buffer.len().saturating_sub(text.len()));
        }
        Ok(is_found)
    }

    pub fn walk(&mut self, part: &str, mut visit: impl FnMut(Event)) -> io::Result<()> {
        self.try_walk(part, |event| {
            visit(event);
            Ok(true)
        })
    }

    /// Until `visit` says false.
    pub fn try_walk(&mut self, part: &str, visit: impl FnMut(Event) -> io::Result<bool>) -> io::Result<()> {
        each_event(self.read(part)?, visit)
    }

    /// For reading a part once more, which does not count a second time.
    pub fn again<T>(&mut self, read: impl FnOnce(&mut Archive) -> T) -> T {
        let counted = std::mem::take(&mut self.unpacked);
        let result = read(self);
        self.unpacked = counted;
        result
    }
}
