//! Keys in memory, numbered in the order in which they came.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};
use pipewright_record::small;

/// Most keys are this short, and stand in their slot: a look-up then waits for memory once rather than twice.
const SHORT: usize = 11;

#[derive(Default)]
pub struct KeyTable {
    /// Each long key, after its length.
    long_keys: Vec<u8>,
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

struct Slot {
    /// A short key padded with zeros, or where a long one starts. The last byte is the length, or more than `SHORT`.
    place: [u8; SHORT + 1],
    number: u32,
}

impl Slot {
    #[inline]
    fn key<'k>(&'k self, long_keys: &'k [u8]) -> &'k [u8] {
        let number_at = |bytes: &[u8]| bytes.first_chunk().map_or(0, |number| usize::from_le_bytes(*number));
        match usize::from(self.place[SHORT]) {
            length @ ..=SHORT => &self.place[..length],
            _ => {
                let rest = &long_keys[number_at(&self.place)..];
                &rest[size_of::<usize>()..][..number_at(rest)]
            }
        }
    }
}

#[inline]
fn padded(bytes: &[u8], length: u8) -> [u8; SHORT + 1] {
    let (first, rest) = bytes.split_at(bytes.len().min(8));
    let mut place = [0; SHORT + 1];
    place[..8].copy_from_slice(&small::word(first).to_le_bytes());
    place[8..].copy_from_slice(&(small::word(rest) as u32 | u32::from(length) << 24).to_le_bytes());
    place
}

/// A key, made ready to be looked up in one table.
#[derive(Clone, Copy)]
struct Probe<'k> {
    key: &'k [u8],
    hash: u64,
    short: Option<[u8; SHORT + 1]>,
}

impl Probe<'_> {
    #[inline]
    fn finds(&self, slot: &Slot, long_keys: &[u8]) -> bool {
        self.short.map_or_else(|| slot.key(long_keys) == self.key, |place| slot.place == place)
    }
}

impl KeyTable {
    /// The memory to claim for it, which allows for the moment when it doubles. Endless once numbers run out.
    pub fn weight(&self) -> usize {
        let is_exhausted = self.slots.len() > i32::MAX as usize;
        if is_exhausted { usize::MAX / 1024 } else { 2 * (self.long_keys.len() + self.slots.allocation_size()) }
    }

    #[inline]
    fn probe<'k>(&self, key: &'k [u8]) -> Probe<'k> {
        Probe {
            key,
            hash: self.hasher.hash_one(key),
            short: (key.len() <= SHORT).then(|| padded(key, key.len() as u8)),
        }
    }

    #[inline]
    fn find(&self, probe: &Probe) -> Option<usize> {
        self.slots.find(probe.hash, |slot| probe.finds(slot, &self.long_keys)).map(|slot| slot.number as usize)
    }

    #[inline]
    pub fn get(&self, key: &[u8]) -> Option<usize> {
        self.find(&self.probe(key))
    }

    /// With nothing else between the look-ups, the processor waits for the memory of many at once.
    pub fn get_all(&self, keys: &Keys) -> Vec<Option<usize>> {
        let probes: Vec<Probe> = keys.iter().map(|key| self.probe(key)).collect();
        probes.iter().map(|probe| self.find(probe)).collect()
    }

    /// The key's number, and whether it is new.
    #[inline]
    pub fn insert(&mut self, key: &[u8]) -> (usize, bool) {
        let (probe, number) = (self.probe(key), self.slots.len());
        let KeyTable { long_keys, slots, hasher } = self;
        match slots.entry(probe.hash, |slot| probe.finds(slot, long_keys), |slot| hasher.hash_one(slot.key(long_keys)))
        {
            Entry::Occupied(known) => (known.get().number as usize, false),
            Entry::Vacant(free) => {
                let place = probe.short.unwrap_or_else(|| {
                    let start = long_keys.len();
                    long_keys.extend_from_slice(&key.len().to_le_bytes());
                    long_keys.extend_from_slice(key);
                    padded(&start.to_le_bytes(), u8::MAX)
                });
                free.insert(Slot { place, number: number as u32 });
                (number, true)
            }
        }
    }

    /// In the order of their numbers.
    pub fn keys(&self) -> Vec<&[u8]> {
        let mut keys = vec![&[][..]; self.slots.len()];
        self.slots.iter().for_each(|slot| keys[slot.number as usize] = slot.key(&self.long_keys));
        keys
    }
}

/// The keys of a batch of rows.
#[derive(Default)]
pub struct Keys {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Keys {
    /// Replaces the keys with one for each item, which `write` appends.
    #[inline]
    pub fn fill<T>(&mut self, items: &[T], mut write: impl FnMut(&T, &mut Vec<u8>)) {
        self.bytes.clear();
        self.ends.clear();
        for item in items {
            write(item, &mut self.bytes);
            self.ends.push(self.bytes.len());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        let mut start = 0;
        self.ends.iter().map(move |&end| &self.bytes[std::mem::replace(&mut start, end)..end])
    }
}
