//! Bytes by key in a temporary file, with a fixed amount of memory however many there are.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

const CHAINS: usize = 1 << 20;
/// A key, where the entry before it in its chain ends, and its length. It follows the entry's bytes.
const FOOT_BYTES: usize = 32;

#[derive(Default)]
pub(super) struct Shelf {
    file: Option<File>,
    length: u64,
    /// Where the last entry of each chain ends, or 0.
    chains: Vec<u64>,
}

impl Shelf {
    pub fn put(&mut self, key: u128, mut bytes: Vec<u8>) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        self.chains.resize(CHAINS, 0);
        let (chain, length) = (&mut self.chains[key as usize % CHAINS], bytes.len() as u64);
        bytes.extend(key.to_le_bytes().into_iter().chain(chain.to_le_bytes()).chain(length.to_le_bytes()));
        file.seek(SeekFrom::Start(self.length))?;
        file.write_all(&bytes)?;
        self.length += bytes.len() as u64;
        *chain = self.length;
        Ok(())
    }

    pub fn get(&mut self, key: u128) -> io::Result<Option<Vec<u8>>> {
        let Some(file) = &mut self.file else { return Ok(None) };
        let (mut end, mut foot) = (self.chains[key as usize % CHAINS], [0; FOOT_BYTES]);
        while end > 0 {
            let foot_start = file.seek(SeekFrom::Start(end - FOOT_BYTES as u64))?;
            file.read_exact(&mut foot)?;
            let number = |at: usize| u64::from_le_bytes(std::array::from_fn(|place| foot[at + place]));
            if foot[..16] == key.to_le_bytes() {
                let mut bytes = vec![0; number(24) as usize];
                file.seek(SeekFrom::Start(foot_start - number(24)))?;
                return file.read_exact(&mut bytes).map(|()| Some(bytes));
            }
            end = number(16);
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_share_a_chain_keep_their_own_bytes() {
        let (mut shelf, key) = (Shelf::default(), |number: u128| 7 + number * CHAINS as u128);
        (0..3).for_each(|number| shelf.put(key(number), vec![number as u8; number as usize]).unwrap());
        let found: Vec<_> = (0..4).map(|number| shelf.get(key(number)).unwrap()).collect();
        assert_eq!(found, [Some(vec![]), Some(vec![1]), Some(vec![2, 2]), None]);
    }
}
