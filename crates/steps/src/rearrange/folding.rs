//! Shows an edit each run of fields that it does not name as one field, and puts the runs back into its result.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use pipewright_record::{Arena, Fault, Path, Record, Segment, Shape, Value};

use super::Edit;

pub(super) struct Folding<E> {
    edit: E,
    /// Every key that a path may stand for at the top of a record.
    named: Arc<Shape>,
    /// A key for each run that there can be, none of which is named.
    run_keys: Vec<String>,
    /// The slots of each run in the record at hand.
    runs: Vec<Range<usize>>,
}

impl<E> Folding<E> {
    pub fn new(edit: E, paths: &[&Path]) -> Self {
        let mut named = IndexSet::new();
        for path in paths {
            named.insert(path.as_str());
            if let [Segment::Key(first), ..] = path.segments() {
                named.insert(first.as_str());
            }
        }
        let free = (0_usize..).map(|number| number.to_string()).filter(|key| !named.contains(key.as_str()));
        Folding { edit, run_keys: free.take(named.len() + 1).collect(), named: Shape::new(named), runs: Vec::new() }
    }
}

impl<E: Edit> Edit for Folding<E> {
    #[inline(never)]
    fn apply<'a>(&mut self, record: Record<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        let Folding { edit, named, run_keys, runs } = self;
        let mut entries = Vec::with_capacity(record.values.len() + named.len());
        runs.clear();
        for (slot, (key, value)) in record.entries().enumerate() {
            match runs.last_mut() {
                _ if named.slot(key).is_some() => entries.push((key, value)),
                Some(run) if run.end == slot => run.end += 1,
                _ => {
                    entries.push((run_keys[runs.len()].as_str(), Value::Int(runs.len() as i64)));
                    runs.push(slot..slot + 1);
                }
            }
        }
        let edited = edit.apply(arena.record_of(&entries), arena)?;
        entries.clear();
        for (key, value) in edited.entries() {
            match value {
                Value::Int(run) if named.slot(key).is_none() => {
                    entries
                        .extend(runs[run as usize].clone().map(|slot| (record.shape.key(slot), record.values[slot])));
                }
                _ => entries.push((key, value)),
            }
        }
        Ok(arena.record_of(&entries))
    }
}
