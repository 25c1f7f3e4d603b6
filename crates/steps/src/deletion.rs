//! Records that stand for a deletion.

use pipewright_record::{Accessor, Arena, DELETED, Fault, Path, Record, Value};

/// Holds a cache, so each worker makes its own.
pub struct DeletionMark(Accessor);

impl Default for DeletionMark {
    fn default() -> Self {
        DeletionMark(Accessor::new(Path::key(DELETED)))
    }
}

impl DeletionMark {
    #[inline]
    pub fn is_on(&self, record: Record) -> bool {
        matches!(self.0.get(record), Some(Value::Bool(true)))
    }

    /// Marks what was made of a deletion as one too, unless it says for itself whether it is.
    #[inline]
    pub fn carry<'a>(&self, from: Record, made: Record<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        if self.is_on(from) && made.get(DELETED).is_none() {
            self.0.set(made, Value::Bool(true), arena)
        } else {
            Ok(made)
        }
    }
}
