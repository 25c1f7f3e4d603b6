//! Counts how the records or the requests of one end differ.

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use pipewright_record::{Cell, Fault};
use serde::Serialize;
use ts_rs::TS;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::pile::Entry;
use crate::recorded::{Difference, DifferenceKind, values};

const EXAMPLES_OF_EACH_KIND: usize = 3;
const MOST_FIELDS_IN_AN_EXAMPLE: usize = 20;
/// Some JSON has ids for keys.
const MOST_COUNTED_FIELDS: usize = 200;
const OTHER_FIELDS: &str = "(other fields)";

#[derive(Debug, Default, Serialize, TS)]
pub struct Changes {
    #[ts(type = "number")]
    pub old: u64,
    #[ts(type = "number")]
    pub new: u64,
    #[ts(type = "number")]
    pub added: u64,
    #[ts(type = "number")]
    pub removed: u64,
    #[ts(type = "number")]
    pub changed: u64,
    /// Whether the same come in another order.
    pub is_reordered: bool,
    /// The field that changes most often is first.
    pub fields: Vec<FieldCount>,
    /// The first few of each kind.
    pub examples: Vec<Difference>,
}

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct FieldCount {
    pub path: String,
    #[ts(type = "number")]
    pub count: u64,
}

impl Changes {
    pub fn is_same(&self) -> bool {
        self.added + self.removed + self.changed == 0 && !self.is_reordered
    }
}

/// By source, record id and the order in which they were found.
type Examples = BTreeMap<(u32, u64, u64), Difference>;

#[derive(Default)]
pub struct Tally {
    /// For the old and the new version, how many entries it has and a digest of them in order.
    sides: [(u64, u64); 2],
    /// By kind, how many differences there are, and the first few.
    kinds: [(u64, Examples); 3],
    fields: IndexMap<String, u64>,
}

impl Tally {
    pub fn see(&mut self, entry: &Entry) {
        let (count, digest) = &mut self.sides[usize::from(entry.is_new)];
        (*count, *digest) = (*count + 1, xxh3_64_with_seed(&entry.text, *digest));
    }

    pub fn differ(
        &mut self,
        old: Option<&Entry>,
        new: Option<&Entry>,
        subject: impl FnOnce(&Entry) -> String,
    ) -> Result<(), Fault> {
        let Some(entry) = old.or(new) else { return Ok(()) };
        let kind = DifferenceKind::of(old.is_some(), new.is_some());
        let (count, examples) = &mut self.kinds[kind as usize];
        *count += 1;
        let key = (entry.source, entry.id, *count);
        let is_example = examples.keys().nth(EXAMPLES_OF_EACH_KIND - 1).is_none_or(|last| key < *last);
        if !is_example && kind != DifferenceKind::Changed {
            return Ok(());
        }
        let parsed = |side: Option<&Entry>| -> Result<Option<Cell>, Fault> {
            side.map(|entry| values::parse(&String::from_utf8_lossy(&entry.text))).transpose()
        };
        let mut difference = Difference::of(subject(entry), parsed(old)?.as_ref(), parsed(new)?.as_ref());
        if kind == DifferenceKind::Changed {
            for field in difference.fields.iter().map(|it| it.field.as_str()).collect::<IndexSet<_>>() {
                let has_room = self.fields.len() < MOST_COUNTED_FIELDS || self.fields.contains_key(field);
                *self.fields.entry(if has_room { field } else { OTHER_FIELDS }.into()).or_default() += 1;
            }
        }
        if is_example {
            difference.fields.truncate(MOST_FIELDS_IN_AN_EXAMPLE);
            examples.insert(key, difference);
            if examples.len() > EXAMPLES_OF_EACH_KIND {
                examples.pop_last();
            }
        }
        Ok(())
    }

    pub fn into_changes(self) -> Changes {
        let ([(old, old_digest), (new, new_digest)], [changed, added, removed]) =
            (self.sides, self.kinds.each_ref().map(|it| it.0));
        let mut fields: Vec<_> = self.fields.into_iter().map(|(path, count)| FieldCount { path, count }).collect();
        fields.sort_by(|one, other| other.count.cmp(&one.count).then_with(|| one.path.cmp(&other.path)));
        let is_reordered = changed + added + removed == 0 && old_digest != new_digest;
        let examples = self.kinds.into_iter().flat_map(|(_, examples)| examples.into_values()).collect();
        Changes { old, new, added, removed, changed, is_reordered, fields, examples }
    }
}
