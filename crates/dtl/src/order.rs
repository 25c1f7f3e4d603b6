//! DTL's one order over values of every type.

use std::cmp::Ordering;

use pipewright_formula::compare;
use pipewright_record::{Record, Value};

use crate::typed::{Typed, typed};

/// Equality by meaning, at any depth: `1.0` is `1`, a tagged time is that datetime, and the order of keys is nothing.
pub fn same(left: Value, right: Value) -> bool {
    order(left, right).is_eq()
}

pub(crate) fn order(left: Value, right: Value) -> Ordering {
    match (typed(left), typed(right)) {
        (Typed::Boolean(left), Typed::Boolean(right)) => left.cmp(&right),
        (Typed::Number(left), Typed::Number(right)) => {
            compare::order(left, right).ok().flatten().unwrap_or(Ordering::Equal)
        }
        (Typed::Time(left), Typed::Time(right)) => left.cmp(&right),
        (Typed::Uuid(left), Typed::Uuid(right))
        | (Typed::Ni(left), Typed::Ni(right))
        | (Typed::Uri(left), Typed::Uri(right))
        | (Typed::String(left), Typed::String(right))
        | (Typed::Bytes(left), Typed::Bytes(right)) => left.cmp(right),
        (Typed::Dict(left), Typed::Dict(right)) => by_key(left).cmp(&by_key(right)),
        (Typed::List(left), Typed::List(right)) => {
            left.iter().copied().map(Ordered).cmp(right.iter().copied().map(Ordered))
        }
        (left, right) => rank(left).cmp(&rank(right)),
    }
}

pub(crate) fn by_key<'a>(record: &Record<'a>) -> Vec<(&'a str, Ordered<'a>)> {
    let mut entries: Vec<_> = record.entries().map(|(key, value)| (key, Ordered(value))).collect();
    entries.sort_unstable_by_key(|entry| entry.0);
    entries
}

fn rank(value: Typed) -> u8 {
    match value {
        Typed::Null => 0,
        Typed::Boolean(_) => 1,
        Typed::Number(_) => 2,
        Typed::Time(_) => 3,
        Typed::Uuid(_) => 4,
        Typed::Ni(_) => 5,
        Typed::Uri(_) => 6,
        Typed::String(_) => 7,
        Typed::Dict(_) => 8,
        Typed::List(_) => 9,
        Typed::Bytes(_) => 10,
    }
}

/// A value as the key of a set or a sort.
#[derive(Clone, Copy)]
pub(crate) struct Ordered<'a>(pub Value<'a>);

impl Ord for Ordered<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        order(self.0, other.0)
    }
}

impl PartialOrd for Ordered<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ordered<'_> {
    fn eq(&self, other: &Self) -> bool {
        same(self.0, other.0)
    }
}

impl Eq for Ordered<'_> {}
