//! Declared columns in nested records, where a column is a path.

use pipewright_record::{Arena, Path, Record, Segment, Shape, Value};

use super::Column;
use crate::names::are_alike;
use crate::text::{Flaw, Refusal};

type Change<'c, 'a> = dyn FnMut(Value<'a>) -> Result<Value<'a>, Flaw> + 'c;

#[inline]
pub(crate) fn retype<'a>(record: Record<'a>, columns: &[Column], arena: &'a Arena) -> Result<Record<'a>, Refusal<'a>> {
    if columns.is_empty() {
        return Ok(record);
    }
    let (mut shape, values) = (record.shape, arena.values(record.values));
    for column in columns {
        let change = &mut |value| column.read(value, arena);
        Mapping { path: &column.path, arena, change }.fields(&mut shape, values, 0).map_err(|flaw| (flaw, record))?;
    }
    Ok(Record { shape, values })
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
        let (mut shape, values) = (record.shape, self.arena.values(record.values));
        self.fields(&mut shape, values, level)?;
        Ok(Record { shape, values })
    }

    fn fields(&mut self, respelt: &mut &'a Shape, values: &mut [Value<'a>], level: usize) -> Result<(), Flaw> {
        let (segments, shape) = (self.path.segments(), *respelt);
        let literal = (level < segments.len()).then(|| shape.slot(self.path.literal_from(level)?)).flatten();
        let (slot, next) = match (literal, segments.get(level)) {
            (Some(slot), _) => (Some(slot), segments.len()),
            (None, None) => (shape.slot("$text"), level),
            (None, Some(Segment::Key(key))) => {
                let alike = || {
                    let slot = shape.keys().position(|own| are_alike(own, key))?;
                    *respelt =
                        self.arena.shape(shape.keys().enumerate().map(|(at, own)| if at == slot { key } else { own }));
                    Some(slot)
                };
                (shape.slot(key).or_else(alike), level + 1)
            }
            (None, Some(_)) => (None, level),
        };
        if let Some(slot) = slot {
            values[slot] = self.value(values[slot], next)?;
        }
        Ok(())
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
