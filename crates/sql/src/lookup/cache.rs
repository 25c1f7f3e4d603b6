//! Answers by key, within a limit of bytes. When it is full, those that have gone longest without use are forgotten.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// What the table takes for an entry, when it is at its emptiest.
const SLOT_BYTES: usize = 12;
const MOST_RESERVED_BYTES: usize = 64 << 20;

pub struct Cache {
    recent: Generation,
    older: Generation,
    generation_bytes: usize,
    hasher: DefaultHashBuilder,
}

/// Entries lie in one buffer, each as two lengths, a key and an answer: a third of the size of a map of vectors.
#[derive(Default)]
struct Generation {
    bytes: Vec<u8>,
    starts: HashTable<u32>,
}

fn entry(bytes: &[u8], start: u32) -> (&[u8], &[u8]) {
    let bytes = &bytes[start as usize..];
    let length = |at: usize| u32::from_le_bytes(std::array::from_fn(|place| bytes[at + place])) as usize;
    let (key, rest) = bytes[8..].split_at(length(0));
    (key, &rest[..length(4)])
}

impl Generation {
    fn find(&self, hash: u64, key: &[u8]) -> Option<u32> {
        self.starts.find(hash, |start| entry(&self.bytes, *start).0 == key).copied()
    }
}

impl Cache {
    pub fn new(bytes: usize) -> Cache {
        let generation_bytes = (bytes / 2).min(u32::MAX as usize);
        Cache {
            recent: Generation::default(),
            older: Generation::default(),
            generation_bytes,
            hasher: Default::default(),
        }
    }

    pub fn get<'a>(&mut self, key: &[u8], keep: impl FnOnce(&[u8]) -> &'a [u8]) -> Option<&'a [u8]> {
        let hash = self.hasher.hash_one(key);
        if let Some(start) = self.recent.find(hash, key) {
            return Some(keep(entry(&self.recent.bytes, start).1));
        }
        let answer = keep(entry(&self.older.bytes, self.older.find(hash, key)?).1);
        self.put(key, answer);
        Some(answer)
    }

    pub fn put(&mut self, key: &[u8], answer: &[u8]) {
        let size = 8 + key.len() + answer.len() + SLOT_BYTES;
        if size > self.generation_bytes {
            return;
        }
        if self.recent.bytes.len() + self.recent.starts.len() * SLOT_BYTES + size > self.generation_bytes {
            std::mem::swap(&mut self.recent, &mut self.older);
            self.recent.bytes.clear();
            self.recent.starts.clear();
        }
        let (Generation { bytes, starts }, hasher) = (&mut self.recent, &self.hasher);
        // Pages count only once they are used, while each step of growth would leave its old buffer behind.
        bytes.reserve_exact(self.generation_bytes.min(MOST_RESERVED_BYTES).saturating_sub(bytes.len()));
        let start = bytes.len() as u32;
        for part in [&(key.len() as u32).to_le_bytes(), &(answer.len() as u32).to_le_bytes(), key, answer] {
            bytes.extend_from_slice(part);
        }
        starts.insert_unique(hasher.hash_one(key), start, |start| hasher.hash_one(entry(bytes, *start).0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_keeps_what_is_in_use_and_no_more_than_its_limit() {
        let mut cache = Cache::new(4096);
        let has = |cache: &mut Cache, key: &[u8]| cache.get(key, |answer| answer.to_vec().leak()).map(<[u8]>::to_vec);
        cache.put(b"hot", b"kept");
        for number in 0..1000u32 {
            cache.put(&number.to_le_bytes(), b"answer");
            assert_eq!(has(&mut cache, b"hot").unwrap(), b"kept");
        }
        assert_eq!(has(&mut cache, &0u32.to_le_bytes()), None);
        assert!(cache.recent.bytes.len() + cache.older.bytes.len() <= 4096);
    }
}
