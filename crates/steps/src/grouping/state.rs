//! What one aggregate has made of some of a cell's records. Merging such states in any order gives one result.

use pipewright_formula::{Reducer, Total};
use pipewright_record::Value;
use pipewright_record::codec::{Packer, read_count, write_count};
use smallvec::SmallVec;

use crate::holding::key::{self, Types};

pub enum State {
    /// For lists and distinct values it stays 0 until their own entries are counted.
    Count(u64),
    Total(Total, u64),
    Pick(Pick),
}

/// The value with the least rank.
#[derive(Default)]
pub struct Pick {
    /// The rank and then the packed value, or nothing. A number fits in place, which spares a wait for memory.
    bytes: SmallVec<[u8; 32]>,
    rank_length: u32,
    pub types: Types,
}

impl Pick {
    pub fn packed(&self) -> Option<&[u8]> {
        (!self.bytes.is_empty()).then(|| &self.bytes[self.rank_length as usize..])
    }

    #[inline]
    fn yields_to(&self, rank: &[u8]) -> bool {
        self.bytes.is_empty() || rank.iter().lt(&self.bytes[..self.rank_length as usize])
    }

    #[inline]
    fn take(&mut self, bytes: &[u8], rank_length: usize) {
        self.bytes.clear();
        self.bytes.extend_from_slice(bytes);
        self.rank_length = rank_length as u32;
    }

    fn bytes_elsewhere(&self) -> usize {
        if self.bytes.spilled() { self.bytes.capacity() } else { 0 }
    }
}

impl State {
    pub fn new(reducer: Reducer) -> Self {
        match reducer {
            Reducer::Count | Reducer::CountIf | Reducer::CountDistinct | Reducer::List => State::Count(0),
            Reducer::Sum | Reducer::Mean => State::Total(Total::default(), 0),
            Reducer::Min | Reducer::Max | Reducer::First | Reducer::Last => State::Pick(Pick::default()),
        }
    }

    /// Something to read, so that the state is fetched from memory.
    #[inline]
    pub fn word(&self) -> u64 {
        match self {
            State::Count(count) | State::Total(_, count) => *count,
            State::Pick(pick) => pick.bytes.first().map_or(0, |byte| u64::from(*byte)),
        }
    }

    /// `rank` is only room to work in. Gives the bytes by which the state grew.
    #[inline]
    pub fn add(
        &mut self,
        reducer: Reducer,
        value: Value,
        position: u64,
        rank: &mut Vec<u8>,
        packer: &mut Packer,
    ) -> usize {
        match self {
            _ if value.is_null() && !matches!(reducer, Reducer::First | Reducer::Last) => {}
            State::Count(count) => *count += 1,
            State::Total(total, count) => {
                total.add(value);
                *count += 1;
            }
            State::Pick(pick) => {
                rank.clear();
                match reducer {
                    Reducer::Min => key::write(value, rank),
                    Reducer::Max => key::write_descending(value, rank),
                    _ => {}
                }
                pick.types = pick.types.and(if rank.is_empty() { Types::default() } else { Types::of(value) });
                rank.extend_from_slice(&(if reducer == Reducer::Last { !position } else { position }).to_be_bytes());
                if pick.yields_to(rank) {
                    let (before, rank_length) = (pick.bytes_elsewhere(), rank.len());
                    packer.value(value, rank);
                    pick.take(rank, rank_length);
                    return pick.bytes_elsewhere() - before;
                }
            }
        }
        0
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            State::Count(count) => write_count(*count, out),
            State::Total(total, count) => {
                total.write(out);
                write_count(*count, out);
            }
            State::Pick(Pick { bytes, rank_length, types }) => {
                out.push(types.0);
                write_count(u64::from(*rank_length), out);
                write_count(bytes.len() as u64, out);
                out.extend_from_slice(bytes);
            }
        }
    }

    /// Takes in the state that was written at the start of `bytes`, which it moves past.
    pub fn merge(&mut self, bytes: &mut &[u8]) -> Option<()> {
        match self {
            State::Count(count) => *count += read_count(bytes)?,
            State::Total(total, count) => {
                total.merge(Total::read(bytes)?);
                *count += read_count(bytes)?;
            }
            State::Pick(pick) => {
                pick.types = pick.types.and(Types(*bytes.split_off_first()?));
                let (rank_length, length) = (read_count(bytes)? as usize, read_count(bytes)? as usize);
                let theirs = bytes.split_off(..length)?;
                if !theirs.is_empty() && pick.yields_to(theirs.get(..rank_length)?) {
                    pick.take(theirs, rank_length);
                }
            }
        }
        Some(())
    }
}
