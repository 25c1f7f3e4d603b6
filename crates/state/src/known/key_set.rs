//! A set of keys that moves to a temporary file once it is large.

use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use pipewright_record::Fault;
use tempfile::SpooledTempFile;
use xxhash_rust::xxh3::xxh3_128;

/// Of a key's hash. Two of a billion keys have the same in one of 100 billion runs.
const SLOT_BYTES: usize = 12;
const BUCKET_BYTES: usize = 64 * SLOT_BYTES;
const KEPT_IN_MEMORY: usize = 3 << 20;
const FREE: Slot = [0; SLOT_BYTES];

type Slot = [u8; SLOT_BYTES];

/// A hash table whose buckets are read whole. When one is full, each is split in two.
pub(super) struct KeySet {
    buckets: SpooledTempFile,
    /// How many bits of a hash choose its bucket.
    bits: u32,
    is_empty: bool,
}

impl Default for KeySet {
    fn default() -> Self {
        KeySet { buckets: SpooledTempFile::new(KEPT_IN_MEMORY), bits: 0, is_empty: true }
    }
}

impl KeySet {
    pub fn contains(&mut self, key: &str) -> Result<bool, Fault> {
        let slot = slot_of(key);
        Ok(!self.is_empty && self.bucket_of(slot).map_err(trouble)?.as_chunks().0.contains(&slot))
    }

    /// False if it was there already.
    pub fn insert(&mut self, key: &str) -> Result<bool, Fault> {
        self.put(slot_of(key)).map_err(trouble)
    }

    fn put(&mut self, slot: Slot) -> io::Result<bool> {
        if std::mem::take(&mut self.is_empty) {
            self.buckets.write_all(&[0; BUCKET_BYTES])?;
        }
        loop {
            let bucket = self.bucket_of(slot)?;
            match bucket.as_chunks().0.iter().enumerate().find(|(_, own)| **own == slot || **own == FREE) {
                Some((place, &FREE)) => {
                    self.buckets.seek(SeekFrom::Start(self.start_of(slot) + (place * SLOT_BYTES) as u64))?;
                    return self.buckets.write_all(&slot).map(|()| true);
                }
                Some(_) => return Ok(false),
                None => self.split()?,
            }
        }
    }

    fn start_of(&self, slot: Slot) -> u64 {
        number_of(slot, self.bits) * BUCKET_BYTES as u64
    }

    fn bucket_of(&mut self, slot: Slot) -> io::Result<[u8; BUCKET_BYTES]> {
        let mut bucket = [0; BUCKET_BYTES];
        self.buckets.seek(SeekFrom::Start(self.start_of(slot)))?;
        self.buckets.read_exact(&mut bucket).map(|()| bucket)
    }

    fn split(&mut self) -> io::Result<()> {
        self.buckets.rewind()?;
        let room = if BUCKET_BYTES << self.bits < KEPT_IN_MEMORY { KEPT_IN_MEMORY } else { 0 };
        let (mut old, mut new) = (BufReader::new(&mut self.buckets), BufWriter::new(SpooledTempFile::new(room)));
        let mut bucket = [0; BUCKET_BYTES];
        for _ in 0..1_u64 << self.bits {
            old.read_exact(&mut bucket)?;
            let (mut halves, mut filled) = ([[FREE; BUCKET_BYTES / SLOT_BYTES]; 2], [0; 2]);
            for slot in bucket.as_chunks().0.iter().take_while(|slot| **slot != FREE) {
                let half = (number_of(*slot, self.bits + 1) & 1) as usize;
                halves[half][filled[half]] = *slot;
                filled[half] += 1;
            }
            new.write_all(halves.as_flattened().as_flattened())?;
        }
        self.buckets = new.into_inner()?;
        self.bits += 1;
        Ok(())
    }
}

/// Never [`FREE`].
fn slot_of(key: &str) -> Slot {
    let hash = (xxh3_128(key.as_bytes()) | 1).to_le_bytes();
    std::array::from_fn(|place| hash[place])
}

fn number_of(slot: Slot, bits: u32) -> u64 {
    let [_, _, _, _, last @ ..] = slot;
    u64::from_le_bytes(last).unbounded_shr(u64::BITS - bits)
}

fn trouble(error: io::Error) -> Fault {
    Fault::new(format!("the keys of this run cannot be kept in a temporary file: {error}"))
        .resolution("Free some space, or set `TMPDIR` to another folder.")
        .fatal()
}

#[cfg(test)]
mod tests {
    #[test]
    fn keys_are_kept_through_every_split_and_the_move_to_a_file() {
        let (mut set, keys) = (super::KeySet::default(), || (0..200_000).map(|number| number.to_string()));
        assert!(!set.contains("0").unwrap());
        assert!(keys().all(|key| set.insert(&key).unwrap()) && set.buckets.is_rolled());
        assert!(keys().step_by(7).all(|key| !set.insert(&key).unwrap() && set.contains(&key).unwrap()));
        assert!(keys().step_by(7).all(|key| !set.contains(&format!("-{key}")).unwrap()));
    }
}
