//! How a record differs after a step.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use pipewright_record::{Cell, Fields, Path, Segment};
use serde::Serialize;
use ts_rs::TS;

/// Past this many new fields, renames are not looked for among equal values, which compares each with each.
const MOST_GUESSED: usize = 1_000;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct FieldChange {
    pub path: String,
    pub value: Cell,
    #[serde(flatten)]
    pub change: Change,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum Change {
    Same,
    Added,
    Changed {
        old_value: Cell,
    },
    /// A guess rests on the value alone, where lineage is not known, as in and after a script.
    Renamed {
        old_path: String,
        is_guess: bool,
    },
    Removed,
}

/// The lineage of a field or of the nearest record around it that has one, and the keys from there on.
type Descent = (u64, Vec<Segment>);

/// A record's values by path, with nested records opened up.
pub(super) struct Leaves<'r>(IndexMap<String, (&'r Cell, Option<Descent>)>);

impl<'r> Leaves<'r> {
    pub fn of(fields: &'r [(String, Cell)], known: &Fields) -> Self {
        let mut leaves = Leaves(IndexMap::new());
        leaves.collect(fields, &[], Some(known), None);
        leaves
    }

    fn collect(
        &mut self,
        fields: &'r [(String, Cell)],
        at: &[Segment],
        known: Option<&Fields>,
        outer: Option<&Descent>,
    ) {
        for (key, cell) in fields {
            let and_key = |keys: &[Segment]| [keys, &[Segment::Key(key.clone())]].concat();
            let known = known.and_then(|holder| holder.members.get(key));
            let own = known.map(|field| (field.lineage, Vec::new()));
            let descent = own.or_else(|| outer.map(|(lineage, keys)| (*lineage, and_key(keys))));
            match cell {
                Cell::Record { record } if !record.is_empty() => {
                    self.collect(record, &and_key(at), known, descent.as_ref());
                }
                _ => _ = self.0.insert(Path::of(and_key(at)).to_string(), (cell, descent)),
            }
        }
    }

    /// How many values the two have in common, under the same name or by descent.
    pub fn likeness(&self, after: &Leaves) -> usize {
        let descents = self.by_descent();
        let is_kept = |(path, (cell, descent)): &(&String, &(&Cell, Option<Descent>))| {
            let ancestors = descent.as_ref().and_then(|descent| descents.get(descent)).into_iter().flatten();
            ancestors.chain([path]).any(|path| self.value(path) == Some(cell))
        };
        after.0.iter().filter(is_kept).count()
    }

    fn value(&self, path: &str) -> Option<&'r Cell> {
        self.0.get(path).map(|(cell, _)| *cell)
    }

    fn descent(&self, path: &str) -> Option<&Descent> {
        self.0.get(path)?.1.as_ref()
    }

    fn by_descent(&self) -> HashMap<&Descent, Vec<&String>> {
        let mut paths: HashMap<_, Vec<_>> = HashMap::new();
        for (path, (_, descent)) in &self.0 {
            descent.iter().for_each(|descent| paths.entry(descent).or_default().push(path));
        }
        paths
    }
}

/// A group is new but for its key, so a value that it shares with one member is no sign of a rename.
pub(super) fn between(before: &Leaves, after: &Leaves, is_group: bool) -> Vec<FieldChange> {
    let (ancestors, mut moved) = (before.by_descent(), HashSet::new());
    let mut fields: Vec<FieldChange> = Vec::new();
    for (path, (value, descent)) in &after.0 {
        let has_moved = |old: &&&String| {
            before.descent(path) != descent.as_ref()
                && after.descent(old) != descent.as_ref()
                && before.value(old) == Some(value)
                && !moved.contains(**old)
        };
        let old_path = descent.as_ref().and_then(|descent| ancestors.get(descent)?.iter().find(has_moved));
        let change = match (old_path, before.value(path)) {
            (Some(old), _) => {
                moved.insert((*old).clone());
                Change::Renamed { old_path: (*old).clone(), is_guess: false }
            }
            (None, Some(old)) if old == *value => Change::Same,
            (None, Some(old)) => Change::Changed { old_value: old.clone() },
            (None, None) => Change::Added,
        };
        fields.push(FieldChange { path: path.clone(), value: (*value).clone(), change });
    }
    let gone = before.0.iter().filter(|(path, _)| !after.0.contains_key(*path) && !moved.contains(*path));
    let removed = |(path, (value, _)): (&String, &(&Cell, _))| FieldChange {
        path: path.clone(),
        value: (*value).clone(),
        change: Change::Removed,
    };
    let mut gone: Vec<_> = gone.map(removed).collect();
    if !is_group {
        guess_renames(&mut fields, &mut gone);
    }
    fields.extend(gone);
    fields
}

/// Only where exactly one field with a value went and exactly one came. With more, which became which cannot be told.
fn guess_renames(fields: &mut [FieldChange], gone: &mut Vec<FieldChange>) {
    let added: Vec<usize> = (0..fields.len()).filter(|place| fields[*place].change == Change::Added).collect();
    for &place in added.iter().filter(|_| added.len() <= MOST_GUESSED) {
        let value = &fields[place].value;
        let mut origins = (0..gone.len()).filter(|old| gone[*old].value == *value);
        let is_alone = || *value != Cell::Null && added.iter().all(|it| *it == place || fields[*it].value != *value);
        if let (Some(old), None) = (origins.next(), origins.next())
            && is_alone()
        {
            fields[place].change = Change::Renamed { old_path: gone.remove(old).path, is_guess: true };
        }
    }
}
