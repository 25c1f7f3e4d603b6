//! Makes an edit that only moves values quick, so that a step writes its logic once, plainly, and pays for it rarely.
//!
//! A record whose shapes were met before follows a recipe. Any other has the fields that the edit does not name folded
//! away, which leaves so few arrangements that those have recipes, however much the records vary.

mod folding;
mod recipes;

use pipewright_record::{Accessor, Arena, Fault, Path, Record, Row, Segment, SpecialKey};

use self::folding::Folding;
pub use self::recipes::Holders;
use self::recipes::Recipes;

/// It may look at lengths, at the keys that its paths name, and at whether something on the way down a path is null. It
/// may not look at other values, and treats all other keys alike.
pub trait Edit {
    fn apply<'a>(&mut self, record: Record<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault>;
}

pub struct Rearranger<E> {
    /// The special keys among the paths. They are added to the record, so that the edit finds them like any field.
    specials: Vec<Accessor>,
    recipes: Recipes<Folding<Recipes<E>>>,
}

impl<E: Edit> Rearranger<E> {
    /// `paths` are all that the edit reads or writes.
    pub fn new<'p>(edit: E, paths: impl IntoIterator<Item = &'p Path>) -> Self {
        let paths = Vec::from_iter(paths);
        let is_special =
            |path: &&Path| matches!(path.segments(), [Segment::Key(key)] if SpecialKey::named(key).is_some());
        Rearranger {
            specials: paths.iter().copied().filter(is_special).cloned().map(Accessor::new).collect(),
            recipes: Recipes::new(Folding::new(Recipes::new(edit, &paths), &paths), &paths),
        }
    }

    /// `holders` is only room to work in, kept by the caller for the length of a batch.
    #[inline(always)]
    pub fn apply<'a>(
        &mut self,
        row: Row<'a>,
        holders: &mut Holders<'a>,
        arena: &'a Arena,
    ) -> Result<Record<'a>, Fault> {
        let mut record = row.record;
        for special in &self.specials {
            if let Some(value) = special.read(&row) {
                record = special.set(record, value, arena)?;
            }
        }
        self.recipes.follow(record, holders, arena)
    }
}
