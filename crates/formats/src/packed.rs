//! Gzip, and the limit on how far any compressed file may swell.

use std::io::{self, Cursor, Read, Write};

use flate2::read::MultiGzDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};

use crate::crew;

const GZIP_MARK: [u8; 2] = [0x1f, 0x8b];
/// Deflate, with no flags or time, from an unknown system.
const GZIP_HEADER: [u8; 10] = [GZIP_MARK[0], GZIP_MARK[1], 8, 0, 0, 0, 0, 0, 0, 0xff];
const PACKED_AT_ONCE: u64 = 256 << 10;
/// The usual 6 makes files a fifth smaller, and a run that writes them take up to four times as long.
pub(crate) const DEFLATE_LEVEL: u32 = 2;
/// Real data shrinks to a tenth or a fiftieth. Deflate can reach a thousandth, but only for one thing repeated.
const MOST_SWELLING: u64 = 300;
/// Below this, the swelling does no harm.
const FREE_BYTES: u64 = 128 << 20;

/// The most that so many compressed bytes may unpack to.
pub(crate) fn most_unpacked(packed: u64) -> u64 {
    FREE_BYTES.max(packed.saturating_mul(MOST_SWELLING))
}

pub(crate) fn check_swelling(packed: u64, unpacked: u64) -> io::Result<()> {
    if unpacked <= most_unpacked(packed) {
        return Ok(());
    }
    let free = FREE_BYTES >> 20;
    Err(io::Error::other(format!(
        "it unpacks to over {free} MiB and {MOST_SWELLING} times its size, which is the limit"
    )))
}

pub(crate) fn is_gzip(head: &[u8]) -> bool {
    head.starts_with(&GZIP_MARK)
}

/// Compresses blocks side by side, and joins them as one member, since some programs read only a file's first.
pub(crate) fn pack(plain: &mut impl Read, out: &mut (dyn Write + Send)) -> io::Result<()> {
    let blocks = std::iter::from_fn(|| {
        let mut block = Vec::with_capacity(PACKED_AT_ONCE as usize);
        let read = plain.by_ref().take(PACKED_AT_ONCE).read_to_end(&mut block);
        read.map(|length| (length > 0).then_some(block)).transpose()
    });
    let packer = || DeflateEncoder::new(Vec::new(), Compression::new(DEFLATE_LEVEL));
    let deflate = |block: io::Result<Vec<u8>>| {
        let (block, mut packer, mut sum) = (block?, packer(), Crc::new());
        sum.update(&block);
        packer.write_all(&block)?;
        // This ends on a whole byte, and leaves the stream open.
        Ok((packer.flush_finish()?, sum))
    };
    out.write_all(&GZIP_HEADER)?;
    let mut ends = [(out, Crc::new())];
    crew::in_order(blocks, deflate, &mut ends, |(out, total), (packed, sum): &(Vec<u8>, Crc)| {
        total.combine(sum);
        out.write_all(packed)
    })?;
    let [(out, total)] = ends;
    out.write_all(&[&packer().finish()?[..], &total.sum().to_le_bytes(), &total.amount().to_le_bytes()].concat())
}

/// A limit that is never reached, so that it counts what has been read.
type Counted = io::Take<io::Chain<Cursor<Vec<u8>>, Box<dyn Read + Send>>>;

/// A file's bytes, unpacked if they start as gzip does, whatever the file is called.
pub(crate) enum Unpacked {
    Plain(Counted),
    Gzip { decoder: Box<MultiGzDecoder<Counted>>, given: u64 },
}

impl Unpacked {
    pub fn new(mut source: Box<dyn Read + Send>) -> io::Result<Unpacked> {
        let mut head = Vec::new();
        source.by_ref().take(GZIP_MARK.len() as u64).read_to_end(&mut head)?;
        let (is_packed, whole) = (is_gzip(&head), Cursor::new(head).chain(source).take(u64::MAX));
        Ok(match is_packed {
            true => Unpacked::Gzip { decoder: Box::new(MultiGzDecoder::new(whole)), given: 0 },
            false => Unpacked::Plain(whole),
        })
    }

    /// Appends up to so many bytes. A plain file is read without first clearing the room for them.
    pub fn append(&mut self, most: usize, buffer: &mut Vec<u8>) -> io::Result<usize> {
        match self {
            Unpacked::Plain(source) => source.take(most as u64).read_to_end(buffer),
            Unpacked::Gzip { .. } => self.take(most as u64).read_to_end(buffer),
        }
    }

    /// How much of the file itself has been read.
    pub fn consumed(&self) -> u64 {
        u64::MAX
            - match self {
                Unpacked::Plain(source) => source.limit(),
                Unpacked::Gzip { decoder, .. } => decoder.get_ref().limit(),
            }
    }
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (length, given) = match self {
            Unpacked::Plain(source) => return source.read(buffer),
            Unpacked::Gzip { decoder, given } => {
                let length = decoder.read(buffer).map_err(|error| match error.kind() {
                    io::ErrorKind::UnexpectedEof => io::Error::other("the compressed file is cut off"),
                    _ => error,
                })?;
                *given += length as u64;
                (length, *given)
            }
        };
        check_swelling(self.consumed(), given).map(|()| length)
    }
}
