//! The records and requests of both versions, on disk, and how to bring together those that belong together.

use std::collections::HashMap;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use tempfile::SpooledTempFile;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

const KEPT_IN_MEMORY: usize = 256 << 10;
const PARTS: u64 = 64;
/// What an entry takes in memory beside its text.
const ENTRY_BYTES: u64 = 64;

#[derive(Clone, Default)]
pub struct Entry {
    pub is_new: bool,
    /// The records of one end, or its requests.
    pub stream: u32,
    pub source: u32,
    pub id: u64,
    pub text: Vec<u8>,
}

pub type Key = fn(&Entry) -> u128;

/// Gets an old entry and a new one, of which one may be missing.
type OnPair<'v> = &'v mut dyn FnMut(Option<&Entry>, Option<&Entry>) -> io::Result<()>;

impl Entry {
    /// Which input record it came from.
    pub fn origin(&self) -> u128 {
        u128::from(self.stream) << 96 | u128::from(self.source) << 64 | u128::from(self.id)
    }

    pub fn content(&self) -> u128 {
        xxh3_128_with_seed(&self.text, self.stream.into())
    }

    pub fn origin_and_content(&self) -> u128 {
        xxh3_128_with_seed(&self.text, xxh3_64_with_seed(&self.origin().to_le_bytes(), 0))
    }
}

pub struct Pile {
    file: BufWriter<SpooledTempFile>,
    count: u64,
    bytes: u64,
    /// How large a pile may be to be worked on in memory.
    budget: u64,
}

impl Pile {
    pub fn new(budget: u64) -> Self {
        Pile {
            file: BufWriter::with_capacity(32 << 10, SpooledTempFile::new(KEPT_IN_MEMORY)),
            count: 0,
            bytes: 0,
            budget,
        }
    }

    pub fn push(&mut self, entry: &Entry) -> io::Result<()> {
        self.count += 1;
        self.bytes += ENTRY_BYTES + entry.text.len() as u64;
        self.file.write_all(&entry.origin().to_le_bytes())?;
        self.file.write_all(&((entry.text.len() as u64) << 1 | u64::from(entry.is_new)).to_le_bytes())?;
        self.file.write_all(&entry.text)
    }

    fn each(&mut self, mut visit: impl FnMut(&Entry) -> io::Result<()>) -> io::Result<()> {
        self.file.rewind()?;
        let (mut file, mut entry) = (BufReader::with_capacity(64 << 10, self.file.get_mut()), Entry::default());
        for _ in 0..self.count {
            let (mut origin, mut length) = ([0; 16], [0; 8]);
            file.read_exact(&mut origin).and_then(|()| file.read_exact(&mut length))?;
            let (origin, length) = (u128::from_le_bytes(origin), u64::from_le_bytes(length));
            (entry.stream, entry.source, entry.id) = ((origin >> 96) as u32, (origin >> 64) as u32, origin as u64);
            entry.is_new = length & 1 == 1;
            entry.text.resize((length >> 1) as usize, 0);
            file.read_exact(&mut entry.text)?;
            visit(&entry)?;
        }
        Ok(())
    }

    /// Hands over parts that fit the budget, or cannot be split further. Entries with one key are in one part, in order.
    fn split(mut self, key: Key, depth: u64, take: &mut dyn FnMut(Pile) -> io::Result<()>) -> io::Result<()> {
        if self.bytes <= self.budget {
            return take(self);
        }
        let mut parts: Vec<Pile> = (0..PARTS).map(|_| Pile::new(self.budget)).collect();
        self.each(|entry| parts[(xxh3_64_with_seed(&key(entry).to_le_bytes(), depth) % PARTS) as usize].push(entry))?;
        let count = self.count;
        drop(self);
        parts
            .into_iter()
            .try_for_each(|part| if part.count == count { take(part) } else { part.split(key, depth + 1, take) })
    }

    /// What is left when each old entry has gone with a new one of the same key.
    pub fn without_pairs(self, key: Key, goes_on: &dyn Fn() -> io::Result<()>) -> io::Result<Pile> {
        let mut rest = Pile::new(self.budget);
        self.split(key, 0, &mut |mut part| {
            goes_on()?;
            let mut surplus: HashMap<u128, i64> = HashMap::new();
            let sign = |entry: &Entry| if entry.is_new { 1 } else { -1 };
            part.each(|entry| {
                *surplus.entry(key(entry)).or_default() += sign(entry);
                Ok(())
            })?;
            part.each(|entry| match surplus.get_mut(&key(entry)).filter(|left| left.signum() == sign(entry)) {
                Some(left) => {
                    *left -= sign(entry);
                    rest.push(entry)
                }
                None => Ok(()),
            })
        })?;
        Ok(rest)
    }

    /// Shows the old and the new entries of each origin side by side.
    pub fn each_pair(self, visit: OnPair) -> io::Result<()> {
        self.split(Entry::origin, 0, &mut |mut part| {
            let mut entries = Vec::new();
            part.each(|entry| {
                entries.push(entry.clone());
                Ok(())
            })?;
            entries.sort_by_key(|entry| (entry.origin(), entry.is_new));
            for group in entries.chunk_by(|one, other| one.origin() == other.origin()) {
                let (old, new) = group.split_at(group.partition_point(|entry| !entry.is_new));
                (0..old.len().max(new.len())).try_for_each(|place| visit(old.get(place), new.get(place)))?;
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pairs_do_not_depend_on_how_much_fits_in_memory() {
        for budget in [1 << 30, 2_000] {
            let mut pile = Pile::new(budget);
            for (is_new, id) in [false, true].into_iter().flat_map(|is_new| (0..3_000).map(move |id| (is_new, id))) {
                let text = if is_new && id % 100 == 0 { b"changed".to_vec() } else { b"same".to_vec() };
                if id != if is_new { 7 } else { 2_999 } {
                    pile.push(&Entry { is_new, id, text, ..Entry::default() }).unwrap();
                }
            }
            let mut pairs = Vec::new();
            let mut note = |old: Option<&Entry>, new: Option<&Entry>| {
                pairs.push((old.map(|it| it.id), new.map(|it| it.id)));
                Ok(())
            };
            pile.without_pairs(Entry::origin_and_content, &|| Ok(())).unwrap().each_pair(&mut note).unwrap();
            pairs.sort_unstable();
            let mut expected: Vec<_> = (0..30).map(|step| (Some(step * 100), Some(step * 100))).collect();
            expected.extend([(Some(7), None), (None, Some(2_999))]);
            expected.sort_unstable();
            assert_eq!(pairs, expected);
        }
    }
}
