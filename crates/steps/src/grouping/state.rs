//! What one aggregate has made of some of a cell's records. Merging such states in any order gives one result.

use pipewright_formula::{Reducer, Total};
use pipewright_record::Value;
use pipewright_record::codec::Packer;

use crate::holding::key::{self, Types};
use crate::holding::{read_number, write_number};

const USUAL_VALUE_BYTES: usize = 18;

pub enum State {
    /// For lists and distinct values it stays 0 until their own entries are counted.
    Count(u64),
    Total(Total, u64),
    Pick(Pick),
}

/// The value with the least rank.
#[derive(Default)]
pub struct Pick {
    /// The rank and then the packed value, or nothing.
    bytes: Vec<u8>,
    rank_length: u32,
    /// The start of the rank, which turns most values away without a look at `bytes`.
    prefix: u64,
    pub types: Types,
}

impl Pick {
    pub fn packed(&self) -> Option<&[u8]> {
        (!self.bytes.is_empty()).then(|| &self.bytes[self.rank_length as usize..])
    }

    #[inline]
    fn offer(&mut self, rank: &[u8], types: Types, pack: impl FnOnce(&mut Vec<u8>)) {
        self.types = self.types.and(types);
        // A rank ends with a position, so only that of no value is shorter than a prefix.
        let Some(prefix) = read_number(&mut { rank }) else { return };
        let is_less = || prefix < self.prefix || *rank < self.bytes[..self.rank_length as usize];
        if self.bytes.is_empty() || (prefix <= self.prefix && is_less()) {
            self.bytes.clear();
            self.bytes.reserve(rank.len() + USUAL_VALUE_BYTES);
            self.bytes.extend_from_slice(rank);
            (self.prefix, self.rank_length) = (prefix, rank.len() as u32);
            pack(&mut self.bytes);
        }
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
            State::Pick(pick) => pick.prefix,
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
                let types = if rank.is_empty() { Types::default() } else { Types::of(value) };
                write_number(if reducer == Reducer::Last { !position } else { position }, rank);
                let before = pick.bytes.capacity();
                pick.offer(rank, types, |bytes| packer.value(value, bytes));
                return pick.bytes.capacity() - before;
            }
        }
        0
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            State::Count(count) => write_number(*count, out),
            State::Total(total, count) => {
                total.write(out);
                write_number(*count, out);
            }
            State::Pick(Pick { bytes, rank_length, types, .. }) => {
                out.push(types.0);
                write_number(u64::from(*rank_length), out);
                write_number(bytes.len() as u64, out);
                out.extend_from_slice(bytes);
            }
        }
    }

    /// Takes in the state that was written at the start of `bytes`, which it moves past.
    pub fn merge(&mut self, bytes: &mut &[u8]) -> Option<()> {
        match self {
            State::Count(count) => *count += read_number(bytes)?,
            State::Total(total, count) => {
                total.merge(Total::read(bytes)?);
                *count += read_number(bytes)?;
            }
            State::Pick(pick) => {
                let types = Types(*bytes.split_off_first()?);
                let (rank_length, length) = (read_number(bytes)? as usize, read_number(bytes)? as usize);
                let (rank, packed) = bytes.split_off(..length)?.split_at_checked(rank_length)?;
                pick.offer(rank, types, |bytes| bytes.extend_from_slice(packed));
            }
        }
        Some(())
    }
}
