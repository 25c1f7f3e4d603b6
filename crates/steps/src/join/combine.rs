//! Makes one record of two, so that no field of either overwrites one of the other.

use std::cell::RefCell;
use std::sync::Arc;

use hashbrown::HashSet;
use pipewright_record::{Arena, DELETED, Fields, Path, Record, Segment, Shape, ShapeCache, Value};

/// Pairs of shapes are forgotten once they have this many keys between them.
const MOST_KEYS: usize = 65_536;

#[derive(Clone)]
pub struct Naming {
    prefix: String,
    /// Goes before a name that is taken.
    qualifier: String,
    /// Fields of the other side that would only repeat the key.
    left_out: HashSet<String>,
    /// Names that some records have, which are avoided in all, so that a field has one name throughout.
    taken: HashSet<String>,
}

impl Naming {
    pub fn new(with: &str, prefix: String, side_key: &[Path], input: &Fields) -> Self {
        let name = |path: &Path| match path.segments() {
            [Segment::Key(key)] => key.clone(),
            _ => path.to_string(),
        };
        Naming {
            prefix,
            qualifier: format!("{}_", with.replace('.', "_")),
            left_out: side_key.iter().map(name).chain([DELETED.into()]).collect(),
            taken: input.members.keys().cloned().collect(),
        }
    }

    /// The slot and the new name of each field of the other side that is added.
    pub fn added<'k>(&self, own: &Shape, side: impl Iterator<Item = &'k str>) -> Vec<(usize, String)> {
        let mut used = HashSet::new();
        let wanted = side.enumerate().filter(|(_, key)| !self.left_out.contains(*key));
        let mut added: Vec<_> = wanted.map(|(slot, key)| (slot, [&self.prefix, key].concat())).collect();
        let mut is_free =
            |name: &String| !self.taken.contains(name) && own.slot(name).is_none() && used.insert(name.clone());
        let clashing: Vec<_> = added.iter_mut().filter(|(_, name)| !is_free(name)).collect();
        for (_, name) in clashing {
            while !is_free(name) {
                name.insert_str(0, &self.qualifier);
            }
        }
        added
    }

    /// Says what becomes of each name that is taken.
    pub fn renamed<'k>(&self, side: impl Iterator<Item = &'k str>) -> Vec<String> {
        let keys: Vec<&str> = side.collect();
        let added = self.added(Shape::empty(), keys.iter().copied());
        let changed = added.iter().filter(|(slot, name)| name.len() != self.prefix.len() + keys[*slot].len());
        changed.map(|(slot, name)| format!("`{}` comes as `{name}`", keys[*slot])).collect()
    }
}

struct Layout {
    shape: Arc<Shape>,
    side_slots: Vec<usize>,
}

/// Holds caches, so each worker makes its own.
#[derive(Default)]
pub struct Combiner(RefCell<(ShapeCache<ShapeCache<Layout>>, usize)>);

impl Combiner {
    /// Values that `side` is short of are null.
    #[inline]
    pub fn combine<'a>(&self, own: Record<'a>, side: Record<'a>, naming: &Naming, arena: &'a Arena) -> Record<'a> {
        let (layouts, keys) = &mut *self.0.borrow_mut();
        if *keys > MOST_KEYS {
            (*layouts, *keys) = Default::default();
        }
        let Layout { shape, side_slots } = layouts.get(own.shape, ShapeCache::default).get(side.shape, || {
            let added = naming.added(own.shape, side.shape.keys());
            let shape = arena.shape(own.shape.keys().chain(added.iter().map(|(_, name)| &**name))).to_shared();
            *keys += shape.len() + 1;
            Layout { shape, side_slots: added.iter().map(|(slot, _)| *slot).collect() }
        });
        let values = arena.bump().alloc_slice_fill_copy(shape.len(), Value::Null);
        let (first, rest) = values.split_at_mut(own.values.len());
        first.copy_from_slice(own.values);
        for (value, slot) in rest.iter_mut().zip(side_slots.iter()) {
            *value = side.values.get(*slot).copied().unwrap_or(Value::Null);
        }
        Record { shape: arena.hold(shape), values }
    }
}
