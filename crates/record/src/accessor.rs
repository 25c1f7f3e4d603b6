//! Reads and writes one path, resolving it to slots once for each shape.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use crate::{Arena, Fault, Path, Record, Row, Segment, Shape, ShapeCache, SpecialKey, Value};

const RECENT_SHAPES: usize = 128;

/// Holds caches, so each worker makes its own.
pub struct Accessor {
    path: Path,
    special: Option<SpecialKey>,
    is_one_key: bool,
    levels: Box<[Level]>,
}

struct Level {
    /// A shape's id and the place in it, by that id. Trying the last shape first was slower where shapes alternate, as
    /// when rules add fields to some records and not to others.
    recent: [Cell<(u64, Place)>; RECENT_SHAPES],
    with_key: RefCell<ShapeCache<Arc<Shape>>>,
    without_key: RefCell<ShapeCache<Arc<Shape>>>,
}

impl Default for Level {
    fn default() -> Self {
        let (with_key, without_key) = Default::default();
        Level { recent: [const { Cell::new((0, Place::Absent)) }; RECENT_SHAPES], with_key, without_key }
    }
}

#[derive(Clone, Copy)]
enum Place {
    Absent,
    /// The path ends at this slot.
    End(usize),
    /// The path goes on inside this slot.
    Within(usize),
}

impl Accessor {
    pub fn new(path: Path) -> Self {
        let special = match path.segments() {
            [Segment::Key(key)] => SpecialKey::named(key),
            _ => None,
        };
        let is_one_key = matches!(path.segments(), [Segment::Key(_)]);
        Accessor { special, is_one_key, levels: path.segments().iter().map(|_| Level::default()).collect(), path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The value at the path, which may be a special key.
    #[inline(always)]
    pub fn read<'a>(&self, row: &Row<'a>) -> Option<Value<'a>> {
        self.special.map_or_else(|| self.find(&row.record).copied(), |key| row.special(key))
    }

    /// As [`Accessor::read`], with null for a field that is missing.
    #[inline(always)]
    pub fn read_or_null<'a>(&self, row: &Row<'a>) -> Value<'a> {
        match self.special {
            None => *self.find(&row.record).unwrap_or(&Value::Null),
            Some(key) => row.special(key).unwrap_or(Value::Null),
        }
    }

    #[inline(always)]
    pub fn get<'a>(&self, record: Record<'a>) -> Option<Value<'a>> {
        self.find(&record).copied()
    }

    /// Only the usual case is inlined: a field at the top, in a shape that was met before.
    #[inline(always)]
    fn find<'a>(&self, record: &Record<'a>) -> Option<&'a Value<'a>> {
        match self.levels.first()?.recent[record.shape.id() as usize % RECENT_SHAPES].get() {
            (id, Place::End(slot)) if id == record.shape.id() => record.values.get(slot),
            _ => self.search(0, record),
        }
    }

    #[inline(never)]
    fn search<'a>(&self, mut level: usize, mut record: &Record<'a>) -> Option<&'a Value<'a>> {
        loop {
            match self.place(level, record.shape) {
                Place::End(slot) => return Some(&record.values[slot]),
                Place::Absent => return None,
                Place::Within(slot) => match &record.values[slot] {
                    Value::Record(inner) => (level, record) = (level + 1, *inner),
                    other => return self.get_within(level + 1, other),
                },
            }
        }
    }

    /// A copy of the record with the value at the path. A new key goes last, and missing records on the way are made.
    #[inline(always)]
    pub fn set<'a>(&self, record: Record<'a>, value: Value<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        match self.place(0, record.shape) {
            Place::End(slot) => Ok(Record { values: replaced(record.values, slot, value, arena), ..record }),
            Place::Absent if self.is_one_key => Ok(self.with_new_key(0, record, value, arena)),
            _ => self.set_in(0, record, value, arena),
        }
    }

    /// A copy of the record without the path, or the record itself if it has none.
    pub fn remove<'a>(&self, record: Record<'a>, arena: &'a Arena) -> Record<'a> {
        self.remove_in(0, record, arena).unwrap_or(record)
    }

    #[inline(always)]
    fn place(&self, level: usize, shape: &Shape) -> Place {
        let known = &self.levels[level].recent[shape.id() as usize % RECENT_SHAPES];
        if known.get().0 != shape.id() {
            known.set((shape.id(), self.resolve(level, shape)));
        }
        known.get().1
    }

    #[cold]
    fn resolve(&self, level: usize, shape: &Shape) -> Place {
        let literal = self.path.literal_from(level).and_then(|key| shape.slot(key));
        match (literal, &self.path.segments()[level]) {
            (Some(slot), _) => Place::End(slot),
            (None, Segment::Key(key)) if self.is_last(level) => shape.slot(key).map_or(Place::Absent, Place::End),
            (None, Segment::Key(key)) => shape.slot(key).map_or(Place::Absent, Place::Within),
            (None, _) => Place::Absent,
        }
    }

    fn is_last(&self, level: usize) -> bool {
        level + 1 == self.levels.len()
    }

    #[inline(never)]
    fn get_within<'a>(&self, level: usize, holder: &'a Value<'a>) -> Option<&'a Value<'a>> {
        match (holder, self.path.segments().get(level)) {
            (_, None) => Some(holder),
            (Value::Record(record), _) => self.search(level, record),
            (Value::List(items), Some(Segment::Index(index))) => self.get_within(level + 1, items.get(*index)?),
            // An XML element has `$text` only beside attributes, so both spellings must read alike.
            (Value::Text(_), Some(Segment::Key(key))) if key == "$text" && self.is_last(level) => Some(holder),
            _ => None,
        }
    }

    fn set_in<'a>(
        &self,
        level: usize,
        record: Record<'a>,
        value: Value<'a>,
        arena: &'a Arena,
    ) -> Result<Record<'a>, Fault> {
        let (slot, value) = match (self.place(level, record.shape), &self.path.segments()[level]) {
            (Place::End(slot), _) => (slot, value),
            (Place::Within(slot), _) => (slot, self.set_within(level + 1, record.values[slot], value, arena)?),
            (Place::Absent, Segment::Key(_)) => {
                let is_last = self.is_last(level);
                let value = if is_last { value } else { self.set_within(level + 1, Value::Null, value, arena)? };
                return Ok(self.with_new_key(level, record, value, arena));
            }
            (Place::Absent, _) => return Err(self.blocked(level, "a record, not a list")),
        };
        Ok(Record { values: replaced(record.values, slot, value, arena), ..record })
    }

    #[inline(always)]
    fn with_new_key<'a>(&self, level: usize, record: Record<'a>, value: Value<'a>, arena: &'a Arena) -> Record<'a> {
        let widened = || {
            let key = if let Segment::Key(key) = &self.path.segments()[level] { key } else { "" };
            arena.shape(record.shape.keys().chain([key])).to_shared()
        };
        let shape = arena.hold(self.levels[level].with_key.borrow_mut().get(record.shape, widened));
        Record { shape, values: appended(record.values, value, arena) }
    }

    fn set_within<'a>(
        &self,
        level: usize,
        holder: Value<'a>,
        value: Value<'a>,
        arena: &'a Arena,
    ) -> Result<Value<'a>, Fault> {
        match (holder, self.path.segments().get(level)) {
            (_, None) => Ok(value),
            (Value::Record(record), _) => Ok(self.set_in(level, *record, value, arena)?.into_value(arena)),
            (Value::Null, Some(Segment::Key(_))) => {
                Ok(self.set_in(level, Record::empty(), value, arena)?.into_value(arena))
            }
            (Value::Null, Some(Segment::Index(_))) => self.set_within(level, Value::List(&[]), value, arena),
            (Value::List(items), Some(&Segment::Index(index))) if index <= items.len() => {
                let old = items.get(index).copied();
                let new = self.set_within(level + 1, old.unwrap_or(Value::Null), value, arena)?;
                Ok(Value::List(old.map_or_else(|| appended(items, new, arena), |_| replaced(items, index, new, arena))))
            }
            (Value::List(items), Some(Segment::Index(_))) => {
                Err(self.blocked(level, &format!("a list of only {}", items.len())))
            }
            _ => Err(self.blocked(level, holder.kind().described())),
        }
    }

    fn blocked(&self, level: usize, what: &str) -> Fault {
        let holder = Path::of(self.path.segments()[..level].to_vec());
        Fault::new(format!("`{}` cannot be set, because `{holder}` is {what}", self.path))
            .resolution(format!("Choose another field, or rename or remove `{holder}` first."))
    }

    fn remove_in<'a>(&self, level: usize, record: Record<'a>, arena: &'a Arena) -> Option<Record<'a>> {
        match self.place(level, record.shape) {
            Place::Absent => None,
            Place::Within(slot) => {
                let inner = self.remove_within(level + 1, record.values[slot], arena)?;
                Some(Record { values: replaced(record.values, slot, inner, arena), ..record })
            }
            Place::End(slot) => {
                let mut shapes = self.levels[level].without_key.borrow_mut();
                let keys = record.shape.keys().enumerate().filter(|(own, _)| *own != slot).map(|(_, key)| key);
                let shape = arena.hold(shapes.get(record.shape, || arena.shape(keys).to_shared()));
                Some(Record { shape, values: without(record.values, slot, arena) })
            }
        }
    }

    fn remove_within<'a>(&self, level: usize, holder: Value<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        match (holder, &self.path.segments()[level]) {
            (Value::Record(record), _) => Some(self.remove_in(level, *record, arena)?.into_value(arena)),
            (Value::List(items), &Segment::Index(index)) if index < items.len() => {
                Some(Value::List(if self.is_last(level) {
                    without(items, index, arena)
                } else {
                    replaced(items, index, self.remove_within(level + 1, items[index], arena)?, arena)
                }))
            }
            _ => None,
        }
    }
}

#[inline]
fn replaced<'a>(values: &[Value<'a>], slot: usize, value: Value<'a>, arena: &'a Arena) -> &'a [Value<'a>] {
    let copy = arena.values(values);
    copy[slot] = value;
    copy
}

#[inline]
fn appended<'a>(values: &[Value<'a>], value: Value<'a>, arena: &'a Arena) -> &'a [Value<'a>] {
    let mut longer = bumpalo::collections::Vec::with_capacity_in(values.len() + 1, arena.bump());
    longer.extend_from_slice_copy(values);
    longer.push(value);
    longer.into_bump_slice()
}

fn without<'a>(values: &[Value<'a>], slot: usize, arena: &'a Arena) -> &'a [Value<'a>] {
    arena.bump().alloc_slice_fill_with(values.len() - 1, |index| values[index + usize::from(index >= slot)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json;

    fn record<'a>(text: &str, arena: &'a Arena) -> Record<'a> {
        json::record_from_config(&serde_json::from_str(text).unwrap(), arena)
    }

    fn at(path: &str) -> Accessor {
        Accessor::new(Path::parse(path))
    }

    #[test]
    fn a_literal_key_wins_over_nesting_in_each_shape() {
        let arena = Arena::default();
        let path = at("a.b");
        assert_eq!(path.get(record(r#"{"a": {"b": 1}}"#, &arena)), Some(Value::Int(1)));
        assert_eq!(path.get(record(r#"{"a": {"b": 1}, "a.b": 2}"#, &arena)), Some(Value::Int(2)));
        assert_eq!(path.get(record(r#"{"a": 5}"#, &arena)), None);
        assert_eq!(at("x[1].a.b").get(record(r#"{"x": [0, {"a.b": 3}]}"#, &arena)), Some(Value::Int(3)));
    }

    #[test]
    fn setting_makes_what_is_missing_and_overwrites_nothing_on_the_way() {
        let arena = Arena::default();
        let start = record(r#"{"n": 1, "list": [1], "none": null}"#, &arena);
        let set = |path| at(path).set(start, Value::Int(9), &arena).map(|record| record.to_string());
        assert_eq!(set("n").unwrap(), r#"{"n":9,"list":[1],"none":null}"#);
        assert_eq!(set("none.a[0]").unwrap(), r#"{"n":1,"list":[1],"none":{"a":[9]}}"#);
        assert_eq!(set("list[1]").unwrap(), r#"{"n":1,"list":[1,9],"none":null}"#);
        assert_eq!(set("n.x").unwrap_err().reason, "`n.x` cannot be set, because `n` is a number");
        assert!(set("list[4000000000]").unwrap_err().reason.contains("only 1"));
    }

    #[test]
    fn removing_leaves_the_rest_in_order() {
        let arena = Arena::default();
        let start = record(r#"{"a": {"b": 1, "c": [1, 2]}, "d": 2}"#, &arena);
        let remove = |path| at(path).remove(start, &arena).to_string();
        assert_eq!(remove("a.b"), r#"{"a":{"c":[1,2]},"d":2}"#);
        assert_eq!(remove("a.c[0]"), r#"{"a":{"b":1,"c":[2]},"d":2}"#);
        assert_eq!(remove("d.e"), start.to_string());
    }
}
