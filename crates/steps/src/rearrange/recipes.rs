//! Turns an edit into a permutation, worked out once for each arrangement of shapes.
//!
//! The edit is run on a stand-in record whose values say where they came from. What it makes of the stand-in is the
//! recipe for every record of the same shapes.

use std::hash::BuildHasher;
use std::sync::Arc;

use hashbrown::HashMap;
use pipewright_record::{Arena, Fault, Path, Quota, Record, Segment, Shape, ShapeCache, Value};

use super::Edit;

const MOST_MET: usize = 2_048;

pub(super) struct Recipes<E> {
    edit: E,
    paths: usize,
    reach: Reach,
    /// Of the last record that had a recipe, with the place of that.
    last: (Signature, usize),
    spare: Signature,
    places: HashMap<Signature, usize>,
    /// Hashes of signatures that were met once. A recipe pays only from its second record, which may never come.
    met: Vec<u64>,
    recipes: Vec<(Arc<Shape>, Recipe)>,
    quota: Quota<65_536>,
}

/// The values of each record and list that the paths reach into, outermost first.
pub type Holders<'a> = Vec<&'a [Value<'a>]>;

/// All that an edit may have looked at in a record.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Signature {
    shape: u64,
    /// The holder and slot of each value that a path goes down into, and the [`sign`] of that value.
    below: Vec<(u32, u32, u64)>,
}

impl Signature {
    #[inline(always)]
    fn fits<'a>(&self, record: Record<'a>, holders: &mut Holders<'a>) -> bool {
        holders.clear();
        holders.push(record.values);
        if self.shape != record.shape.id() {
            return false;
        }
        for &(holder, slot, own) in &self.below {
            if sign(&holders[holder as usize][slot as usize], holders) != own {
                return false;
            }
        }
        true
    }
}

/// The value's kind, with its shape or length if it has one. Such a value joins the holders.
#[inline(always)]
fn sign<'a>(value: &Value<'a>, holders: &mut Holders<'a>) -> u64 {
    let (values, detail) = match *value {
        Value::Record(record) => (record.values, record.shape.id()),
        Value::List(items) => (items, items.len() as u64),
        _ => return value.kind() as u64,
    };
    holders.push(values);
    detail << 8 | value.kind() as u64
}

/// For the values of one record or list.
struct Recipe {
    /// For each, its slot in the record itself. Where there is no such slot, it is null or among those below.
    slots: Vec<u32>,
    /// The place, holder and slot of each that comes from further down.
    raised: Vec<(u32, u32, u32)>,
    /// The place of each record or list that is made anew, with the shape of a record.
    nested: Vec<(usize, Option<Arc<Shape>>, Recipe)>,
}

impl<E: Edit> Recipes<E> {
    pub fn new(edit: E, paths: &[&Path]) -> Self {
        let mut reach = Reach::default();
        paths.iter().for_each(|path| reach.add(path.segments()));
        let (last, spare, places, recipes, quota) = Default::default();
        Recipes { edit, paths: paths.len(), reach, last, spare, places, met: vec![0; MOST_MET], recipes, quota }
    }

    /// Runs the edit itself on a record that has no recipe.
    #[inline(always)]
    pub fn follow<'a>(
        &mut self,
        record: Record<'a>,
        holders: &mut Holders<'a>,
        arena: &'a Arena,
    ) -> Result<Record<'a>, Fault> {
        if !self.last.0.fits(record, holders) && !self.turn_to(record, holders, arena) {
            return self.edit.apply(record, arena);
        }
        let (shape, recipe) = &self.recipes[self.last.1];
        Ok(Record { shape: arena.hold(shape), values: recipe.follow(holders, arena) })
    }

    /// Makes the record's recipe the last one, if it has one. An edit that fails has none: the stand-in would misname the
    /// kind of the value in the way.
    #[inline(never)]
    fn turn_to<'a>(&mut self, record: Record<'a>, holders: &mut Holders<'a>, arena: &'a Arena) -> bool {
        holders.truncate(1);
        self.spare.shape = record.shape.id();
        self.spare.below.clear();
        self.reach.gather(Value::Record(&record), holders, &mut self.spare);
        let place = self.places.get(&self.spare).copied().or_else(|| self.learn(record, holders, arena));
        let Some(place) = place else { return false };
        std::mem::swap(&mut self.spare, &mut self.last.0);
        self.last.1 = place;
        true
    }

    #[cold]
    fn learn<'a>(&mut self, record: Record<'a>, holders: &Holders, arena: &'a Arena) -> Option<usize> {
        let hash = self.places.hasher().hash_one(&self.spare);
        if std::mem::replace(&mut self.met[hash as usize % MOST_MET], hash) != hash {
            return None;
        }
        let size = self.paths + holders.iter().map(|values| values.len()).sum::<usize>();
        if !self.quota.admits(size, || (self.last, self.places, self.recipes) = Default::default()) {
            return None;
        }
        let Value::Record(stand_in) = self.reach.stand_in(record.into_value(arena), &mut 0, arena)? else {
            return None;
        };
        let edited = self.edit.apply(*stand_in, arena).ok()?;
        self.places.insert(self.spare.clone(), self.recipes.len());
        self.recipes.push((edited.shape.to_shared(), Recipe::of(edited.values)));
        Some(self.recipes.len() - 1)
    }
}

impl<E: Edit> Edit for Recipes<E> {
    fn apply<'a>(&mut self, record: Record<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        self.follow(record, &mut Vec::new(), arena)
    }
}

impl Recipe {
    fn of(values: &[Value]) -> Recipe {
        let mut recipe = Recipe { slots: Vec::new(), raised: Vec::new(), nested: Vec::new() };
        for (place, value) in values.iter().enumerate() {
            let (mark, nested) = match *value {
                Value::Int(mark) => (Some(mark), None),
                Value::Text(mark) => (mark.parse().ok(), None),
                Value::Record(record) => (None, Some((Some(record.shape.to_shared()), record.values))),
                Value::List(items) => (None, Some((None, items))),
                _ => (None, None),
            };
            let source = mark.map(|mark| ((mark >> 32) as u32, mark as u32));
            recipe.slots.push(if let Some((0, slot)) = source { slot } else { u32::MAX });
            recipe.raised.extend(source.filter(|it| it.0 > 0).map(|(holder, slot)| (place as u32, holder, slot)));
            recipe.nested.extend(nested.map(|(shape, inner)| (place, shape, Recipe::of(inner))));
        }
        recipe
    }

    #[inline(always)]
    fn follow<'a>(&self, holders: &[&[Value<'a>]], arena: &'a Arena) -> &'a [Value<'a>] {
        let values = self.take(holders, arena);
        for (place, shape, recipe) in &self.nested {
            let inner =
                if recipe.nested.is_empty() { recipe.take(holders, arena) } else { recipe.descend(holders, arena) };
            let record = |shape| Record { shape: arena.hold(shape), values: inner }.into_value(arena);
            values[*place] = shape.as_ref().map_or(Value::List(inner), record);
        }
        values
    }

    #[inline(never)]
    fn descend<'a>(&self, holders: &[&[Value<'a>]], arena: &'a Arena) -> &'a [Value<'a>] {
        self.follow(holders, arena)
    }

    #[inline(always)]
    fn take<'a>(&self, holders: &[&[Value<'a>]], arena: &'a Arena) -> &'a mut [Value<'a>] {
        let (own, slots) = (holders[0], &self.slots[..]);
        let values = (arena.bump())
            .alloc_slice_fill_with(slots.len(), |place| *own.get(slots[place] as usize).unwrap_or(&Value::Null));
        for &(place, holder, slot) in &self.raised {
            values[place as usize] = holders[holder as usize][slot as usize];
        }
        values
    }
}

/// The members of one value that some path goes down into.
#[derive(Default)]
struct Reach {
    members: Vec<(Segment, Reach)>,
    /// For each member, its slot.
    slots: ShapeCache<Vec<Option<usize>>>,
}

impl Reach {
    fn add(&mut self, segments: &[Segment]) {
        let [first, rest @ ..] = segments else { return };
        if !rest.is_empty() {
            let place = self.members.iter().position(|(own, _)| own == first).unwrap_or_else(|| {
                self.members.push((first.clone(), Reach::default()));
                self.members.len() - 1
            });
            self.members[place].1.add(rest);
        }
    }

    #[inline(always)]
    fn each_member(&mut self, holder: Value, mut visit: impl FnMut(usize, &mut Reach)) {
        let Reach { members, slots } = self;
        match holder {
            _ if members.is_empty() => {}
            Value::Record(record) => {
                let slot = |(segment, _): &(Segment, Reach)| match segment {
                    Segment::Key(key) => record.shape.slot(key),
                    _ => None,
                };
                let slots = slots.get(record.shape, || members.iter().map(slot).collect());
                slots.iter().zip(members).for_each(|(slot, (_, reach))| _ = slot.map(|slot| visit(slot, reach)));
            }
            Value::List(items) => members.iter_mut().for_each(|(segment, reach)| match segment {
                Segment::Index(index) if *index < items.len() => visit(*index, reach),
                _ => {}
            }),
            _ => {}
        }
    }

    /// Notes what lies below a value, which is the last of the holders if it has members.
    fn gather(&mut self, holder: Value, holders: &mut Holders, signature: &mut Signature) {
        let number = holders.len() - 1;
        self.each_member(holder, |slot, reach| {
            let value = &holders[number][slot];
            signature.below.push((number as u32, slot as u32, sign(value, holders)));
            reach.gather(*value, holders, signature);
        });
    }

    /// The record or list with each value replaced by a mark of its holder and slot, numbered as `gather` does.
    fn stand_in<'a>(&mut self, holder: Value<'a>, holders: &mut i64, arena: &'a Arena) -> Option<Value<'a>> {
        let values = match holder {
            Value::Record(record) => record.values,
            Value::List(items) => items,
            _ => return None,
        };
        let first_mark = *holders << 32;
        *holders += 1;
        let marks = arena.bump().alloc_slice_fill_with(values.len(), |slot| Value::Int(first_mark + slot as i64));
        self.each_member(holder, |slot, reach| {
            marks[slot] = match values[slot] {
                Value::Null => Value::Null,
                Value::Text(_) => Value::Text(marks[slot].to_plain(arena)),
                inner => reach.stand_in(inner, holders, arena).unwrap_or(marks[slot]),
            };
        });
        Some(match holder {
            Value::Record(record) => Record { values: marks, ..*record }.into_value(arena),
            _ => Value::List(marks),
        })
    }
}
