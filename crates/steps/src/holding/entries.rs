//! Keys with their payloads, laid end to end as they are in memory and on disk.

use pipewright_record::Fault;

/// The lengths of the key and of the whole entry.
const HEADER: usize = 8;

#[derive(Clone, Copy)]
pub struct Entry<'e>(pub &'e [u8]);

impl<'e> Entry<'e> {
    /// The entry at the start of `bytes`.
    #[inline]
    pub fn first(bytes: &'e [u8]) -> Self {
        Entry(&bytes[..length_at(bytes, 4)])
    }

    #[inline]
    pub fn all(mut bytes: &'e [u8]) -> impl Iterator<Item = Entry<'e>> {
        std::iter::from_fn(move || {
            let entry = (!bytes.is_empty()).then(|| Entry::first(bytes))?;
            bytes = &bytes[entry.0.len()..];
            Some(entry)
        })
    }

    #[inline]
    pub fn key(self) -> &'e [u8] {
        &self.0[HEADER..HEADER + length_at(self.0, 0)]
    }

    #[inline]
    pub fn payload(self) -> &'e [u8] {
        &self.0[HEADER + length_at(self.0, 0)..]
    }
}

#[inline]
fn length_at(bytes: &[u8], at: usize) -> usize {
    bytes[at..].first_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize)
}

/// Most comparisons are settled by the start of the key, without a look at the entry.
#[derive(Clone, Copy)]
struct Handle {
    prefix: [u64; 2],
    start: usize,
}

impl Handle {
    #[inline]
    fn prefix(&self) -> u128 {
        u128::from(self.prefix[0]) << 64 | u128::from(self.prefix[1])
    }
}

#[inline]
fn prefix_of(key: &[u8]) -> [u64; 2] {
    let start = key.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; 16];
        padded[..key.len()].copy_from_slice(key);
        padded
    });
    let prefix = u128::from_be_bytes(start);
    [(prefix >> 64) as u64, prefix as u64]
}

#[derive(Default)]
pub struct Entries {
    bytes: Vec<u8>,
    handles: Vec<Handle>,
}

impl Entries {
    pub fn with_capacity(bytes: usize) -> Self {
        Entries { bytes: Vec::with_capacity(bytes), handles: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.handles.len()
    }

    #[inline]
    pub fn weight(&self) -> usize {
        self.bytes.len() + size_of_val(&self.handles[..])
    }

    /// Once it is clear that entries are many, takes the room in one go: doubling leaves a trail of used memory.
    #[inline]
    pub fn expect_to_reach(&mut self, bytes: usize) {
        if self.bytes.capacity() < bytes && self.bytes.len() > bytes / 64 {
            self.bytes.reserve_exact(bytes - self.bytes.len());
        }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.handles.clear();
    }

    #[inline]
    pub fn push(&mut self, key: &[&[u8]], payload: impl FnOnce(&mut Vec<u8>)) -> Result<(), Fault> {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; HEADER]);
        key.iter().for_each(|part| self.bytes.extend_from_slice(part));
        let key_length = self.bytes.len() - start - HEADER;
        payload(&mut self.bytes);
        let entry = &mut self.bytes[start..];
        let length =
            u32::try_from(entry.len()).map_err(|_| Fault::new("a record of over 4 GB cannot be held").fatal())?;
        entry[..4].copy_from_slice(&(key_length as u32).to_le_bytes());
        entry[4..HEADER].copy_from_slice(&length.to_le_bytes());
        self.handles.push(Handle { prefix: prefix_of(Entry(entry).key()), start });
        Ok(())
    }

    /// Takes whole entries.
    pub fn extend(&mut self, entries: &[u8]) {
        let mut start = self.bytes.len();
        self.bytes.extend_from_slice(entries);
        for entry in Entry::all(entries) {
            self.handles.push(Handle { prefix: prefix_of(entry.key()), start });
            start += entry.0.len();
        }
    }

    pub fn sort(&mut self) {
        let key = |handle: &Handle| Entry::first(&self.bytes[handle.start..]).key();
        self.handles.sort_unstable_by_key(Handle::prefix);
        for tied in self.handles.chunk_by_mut(|one, other| one.prefix == other.prefix).filter(|tied| tied.len() > 1) {
            tied.iter_mut().for_each(|handle| handle.prefix = prefix_of(key(handle).get(16..).unwrap_or_default()));
            tied.sort_unstable_by(|one, other| {
                one.prefix().cmp(&other.prefix()).then_with(|| key(one).cmp(key(other)))
            });
        }
    }

    pub fn iter_from(&self, place: usize) -> impl Iterator<Item = Entry<'_>> {
        self.handles[place..].iter().map(|handle| Entry::first(&self.bytes[handle.start..]))
    }
}
