//! Declared columns in nested records, where a column is a path.

use pipewright_record::{Arena, Path, Record, Segment, Value};

use super::Column;
use crate::names::are_alike;
use crate::text::{Flaw, Refusal};

type Change<'c, 'a> = dyn FnMut(Value<'a>) -> Result<Value<'a>, Flaw> + 'c;

#[inline]
pub(crate) fn retype<'a>(record: Record<'a>, columns: &[Column], arena: &'a Arena) -> Result<Record<'a>, Refusal<'a>> {
    let retype_one = |record, column: &Column| map(record, &column.path, arena, &mut |value| column.read(value, arena));
    columns.iter().try_fold(record, retype_one).map_err(|flaw| (flaw, record))
}

/// The record with a change to each value at a path. The path goes on into each member of a list, and into the text
/// of an XML element that has attributes. Keys are matched as a table's columns are.
pub(super) fn map<'a>(
    record: Record<'a>,
    path: &Path,
    arena: &'a Arena,
    change: &mut Change<'_, 'a>,
) -> Result<Record<'a>, Flaw> {
    Mapping { path, arena, change }.record(record, 0)
}

struct Mapping<'m, 'a> {
    path: &'m Path,
    arena: &'a Arena,
    change: &'m mut Change<'m, 'a>,
}

impl<'a> Mapping<'_, 'a> {
    fn record(&mut self, record: Record<'a>, level: usize) -> Result<Record<'a>, Flaw> {
        let (segments, mut shape) = (self.path.segments(), record.shape);
        let literal = (level < segments.len()).then(|| shape.slot(self.path.literal_from(level)?)).flatten();
        let (slot, next) = match (literal, segments.get(level)) {
            (Some(slot), _) => (Some(slot), segments.len()),
            (None, None) => (shape.slot("$text"), level),
            (None, Some(Segment::Key(key))) => {
                let alike = || {
                    let slot = record.shape.keys().position(|own| are_alike(own, key))?;
                    let respelt = record.shape.keys().enumerate().map(|(at, own)| if at == slot { key } else { own });
                    shape = self.arena.shape(respelt);
                    Some(slot)
                };
                (record.shape.slot(key).or_else(alike), level + 1)
            }
            (None, Some(_)) => (None, level),
        };
        let Some(slot) = slot else { return Ok(record) };
        let values = self.arena.values(record.values);
        values[slot] = self.value(values[slot], next)?;
        Ok(Record { shape, values })
    }

    fn value(&mut self, value: Value<'a>, level: usize) -> Result<Value<'a>, Flaw> {
        let is_element = |record: &Record| record.shape.keys().all(|key| key == "$text" || key.starts_with('@'));
        match (value, self.path.segments().get(level)) {
            (Value::List(items), segment) => {
                let items = self.arena.values(items);
                let next = level + usize::from(matches!(segment, Some(Segment::Each | Segment::Index(_))));
                for (index, item) in items.iter_mut().enumerate() {
                    if !matches!(segment, Some(Segment::Index(chosen)) if *chosen != index) {
                        *item = self.value(*item, next)?;
                    }
                }
                Ok(Value::List(items))
            }
            // A lone XML element stands where others have a list.
            (_, Some(Segment::Each | Segment::Index(0))) => self.value(value, level + 1),
            (Value::Record(record), segment) if segment.is_some() || is_element(record) => {
                Ok(self.record(*record, level)?.into_value(self.arena))
            }
            (_, None) => (self.change)(value),
            (_, Some(Segment::Key(key))) if key == "$text" => self.value(value, level + 1),
            _ => Ok(value),
        }
    }
}
