//! The columns of a pivot, which are named by the values of one field.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use parking_lot::Mutex;
use pipewright_record::{DELETED, Fault, Kind, Path, SpecialKey, Value, excerpt};

/// As many as a spreadsheet has.
const MOST_COLUMNS: usize = 16_384;

pub struct Columns {
    pub field: Path,
    /// If there are any, no other may turn up.
    listed: IndexSet<String>,
    /// The fields that the records are grouped by.
    taken: HashSet<String>,
    /// With the position of the first record that has each.
    found: Mutex<HashMap<String, u64>>,
}

impl Columns {
    pub fn new(field: Path, listed: IndexSet<String>, taken: HashSet<String>) -> Self {
        Columns { field, listed, taken, found: Mutex::default() }
    }

    /// Why a name cannot be that of a column, if there is a reason.
    pub fn objection(&self, name: &str) -> Option<&'static str> {
        match name {
            "" => Some("it is empty"),
            _ if self.taken.contains(name) => Some("a field in `by` has that name"),
            _ if name == DELETED || SpecialKey::named(name).is_some() => Some("that name has a meaning of its own"),
            _ if !self.listed.is_empty() && !self.listed.contains(name) => Some("it is not among the `columns`"),
            _ => None,
        }
    }

    /// Called for each worker's first record with a name.
    pub(super) fn admit(&self, value: Value, name: &str, position: u64) -> Result<(), Fault> {
        let is_plain = !matches!(value.kind(), Kind::List | Kind::Record);
        if let Some(why) = self.objection(name).or((!is_plain).then_some("it is not a single value")) {
            let shown = excerpt(&value.to_string());
            return Err(Fault::new(format!("`{}` is {shown}, which cannot name a column: {why}", self.field))
                .error("Bad column name")
                .resolution("Give it another value with a formula, or filter such records out.")
                .setting("names_from"));
        }
        let mut found = self.found.lock();
        found.entry(name.into()).and_modify(|first| *first = position.min(*first)).or_insert(position);
        if found.len() > MOST_COLUMNS {
            return Err(Fault::new(format!("`{}` has more than {MOST_COLUMNS} values to make columns of", self.field))
                .resolution("Take the names from a field with fewer values, and put this one in `by`.")
                .setting("names_from")
                .fatal());
        }
        Ok(())
    }

    /// As listed, or else in the order of first appearance.
    pub fn names(&self) -> Vec<String> {
        if !self.listed.is_empty() {
            return self.listed.iter().cloned().collect();
        }
        let mut found: Vec<_> = self.found.lock().iter().map(|(name, first)| (*first, name.clone())).collect();
        found.sort_unstable();
        found.into_iter().map(|(_, name)| name).collect()
    }
}
