//! Applies a mapping to records.

use std::cmp::Reverse;

use indexmap::IndexMap;
use pipewright_engine::{Operator, Outlet, Worker};
use pipewright_record::{Accessor, Arena, Fault, Path, Record, Row, Segment, Value};

use crate::rearrange::{Edit, Holders, Rearranger};

#[derive(Clone)]
pub struct Move {
    pub from: Path,
    /// `None` removes the field.
    pub to: Option<Path>,
}

#[derive(Default)]
pub struct Mapping {
    moves: Vec<Move>,
    /// A list, and the mapping of each record in it.
    lists: Vec<(Path, Mapping)>,
}

impl Mapping {
    /// False if the move would cross into or out of a list.
    pub fn add(&mut self, one: Move) -> bool {
        let (list, from, to) = match (one.from.around_each(), one.to.as_ref().map(Path::around_each)) {
            (None, None | Some(None)) => {
                self.moves.push(one);
                return true;
            }
            (Some((list, from)), None) => (list, from, None),
            (Some((list, from)), Some(Some((same, to)))) if same == list => (list, from, Some(to)),
            _ => return false,
        };
        if ![&from].into_iter().chain(&to).all(|path| matches!(path.segments(), [Segment::Key(_), ..])) {
            return false;
        }
        let place = self.lists.iter().position(|(own, _)| *own == list).unwrap_or_else(|| {
            self.lists.push((list, Mapping::default()));
            self.lists.len() - 1
        });
        self.lists[place].1.add(Move { from, to })
    }

    fn mapper(&self) -> Mapper {
        let paths = self.moves.iter().flat_map(|one| [&one.from].into_iter().chain(&one.to));
        Mapper {
            moves: Rearranger::new(Moves::of(&self.moves), paths),
            lists: self.lists.iter().map(|(list, inner)| (Accessor::new(list.clone()), inner.mapper())).collect(),
        }
    }
}

impl Operator for Mapping {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(self.mapper()))
    }
}

struct Mapper {
    moves: Rearranger<Moves>,
    lists: Vec<(Accessor, Mapper)>,
}

impl Worker for Mapper {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let mut holders = Vec::new();
        out.each(rows, |row, out| out.pass(row.with(self.map(row, &mut holders, out.arena())?)));
    }
}

impl Mapper {
    /// Lists come first, as their own paths may be about to change.
    #[inline(always)]
    fn map<'a>(&mut self, mut row: Row<'a>, holders: &mut Holders<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        if !self.lists.is_empty() {
            row.record = self.map_lists(row, holders, arena)?;
        }
        self.moves.apply(row, holders, arena)
    }

    fn map_lists<'a>(
        &mut self,
        mut row: Row<'a>,
        holders: &mut Holders<'a>,
        arena: &'a Arena,
    ) -> Result<Record<'a>, Fault> {
        for (list, inner) in &mut self.lists {
            let mut member = |value: Value<'a>| match value {
                Value::Record(record) => Ok(inner.map(row.with(*record), holders, arena)?.into_value(arena)),
                other => Ok::<_, Fault>(other),
            };
            let mapped = match list.get(row.record) {
                Some(Value::List(items)) => {
                    Value::List(arena.bump().alloc_slice_try_fill_iter(items.iter().map(|item| member(*item)))?)
                }
                // XML gives a lone element where it would give a list of several.
                Some(lone) => member(lone)?,
                None => continue,
            };
            row.record = list.set(row.record, mapped, arena)?;
        }
        Ok(row.record)
    }
}

struct Moves(Vec<(Accessor, Option<Accessor>)>);

impl Moves {
    fn of(moves: &[Move]) -> Self {
        Moves(moves.iter().map(|one| (Accessor::new(one.from.clone()), one.to.clone().map(Accessor::new))).collect())
    }
}

impl Edit for Moves {
    fn apply<'a>(&mut self, record: Record<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        let present: Vec<_> =
            self.0.iter().filter_map(|(from, to)| Some((from, to.as_ref(), from.get(record)?))).collect();
        let mut leaving: Vec<&Accessor> = present.iter().map(|(from, ..)| *from).collect();
        leaving.sort_by_cached_key(|from| Reverse(indexes(from.path())));
        let staying = leaving.iter().fold(record, |rest, from| from.remove(rest, arena));

        let mut mapped = staying;
        let mut renames: IndexMap<&[Segment], Vec<(&Path, &Path)>> = IndexMap::new();
        for (from, to, value) in present {
            let Some(to) = to else { continue };
            mapped = to.set(mapped, value, arena)?;
            let (from, to) = (from.path(), to.path());
            let shared = from.segments().iter().zip(to.segments()).take_while(|(one, other)| one == other).count();
            let level = shared.min(from.segments().len() - 1).min(to.segments().len() - 1);
            renames.entry(&to.segments()[..level]).or_default().push((from, to));
        }
        for (above, renames) in renames {
            let holder = (!above.is_empty()).then(|| Accessor::new(Path::of(above.to_vec())));
            let inside = |outer: Record<'a>| match holder.as_ref().map(|holder| holder.get(outer)) {
                None => Some(outer),
                Some(Some(Value::Record(inner))) => Some(*inner),
                Some(_) => None,
            };
            let (Some(original), Some(staying), Some(new)) = (inside(record), inside(staying), inside(mapped)) else {
                continue;
            };
            let ordered = keep_places(original, staying, new, &renames, above.len(), arena);
            mapped = holder.map_or(Ok(ordered), |holder| holder.set(mapped, ordered.into_value(arena), arena))?;
        }
        Ok(mapped)
    }
}

/// Puts each new key of one record where the first field that moved into it stood.
fn keep_places<'a>(
    original: Record,
    staying: Record,
    mapped: Record<'a>,
    renames: &[(&Path, &Path)],
    level: usize,
    arena: &'a Arena,
) -> Record<'a> {
    let slot = |record: Record, path: &Path| {
        let key = if let Segment::Key(key) = &path.segments()[level] { Some(&**key) } else { None };
        path.literal_from(level).into_iter().chain(key).find_map(|key| record.shape.slot(key))
    };
    let stood_at = |key| staying.shape.slot(key).and(original.shape.slot(key));
    let mut places: Vec<Option<usize>> = mapped.shape.keys().map(stood_at).collect();
    for (from, to) in renames {
        if let Some(new) = slot(mapped, to) {
            places[new] = places[new].or(slot(original, from));
        }
    }
    let mut entries: Vec<_> = places.into_iter().zip(mapped.entries()).collect();
    entries.sort_by_key(|(place, _)| place.unwrap_or(usize::MAX));
    arena.record(entries.into_iter().map(|(_, entry)| entry))
}

/// Members of a list are removed from the last, so that the indexes of the others hold.
fn indexes(path: &Path) -> Vec<usize> {
    let index = |segment: &Segment| if let Segment::Index(index) = segment { Some(*index) } else { None };
    path.segments().iter().filter_map(index).collect()
}

#[cfg(test)]
mod tests {
    use pipewright_record::{Origin, json};

    use super::*;

    #[test]
    fn a_recipe_gives_what_the_edit_gives_while_records_take_turns() {
        let paths = ["a", "b", "a.b", "a.b.c", "b.a", "c[0]", "c[1].a", "d.e", "0"];
        let records = [
            r#"{"a": 1, "b": "x"}"#,
            r#"{"a": null, "b": {"a": 2}}"#,
            r#"{"a": {"b": 3, "z": 4}, "b": {"a": 5}}"#,
            r#"{"a": {"b": {"c": 6}}, "b": 7}"#,
            r#"{"a.b": 8, "c": [9, {"a": 10}], "a": {"b": 11}}"#,
            r#"{"a.b": 12, "c": [13], "a": "y"}"#,
            r#"{"x": 1, "1": 0, "b": 1, "y": 2, "0": 3, "z": 0, "a": {"b": 4}, "2": 5, "w": 6}"#,
        ];
        let (arena, origin) = (Arena::default(), Origin::default());
        let records = records.map(|text| json::record_from_config(&serde_json::from_str(text).unwrap(), &arena));
        for (from, to) in paths.into_iter().flat_map(|from| paths.map(|to| (from, to))) {
            let mut mapping = Mapping::default();
            mapping.add(Move { from: Path::parse(from), to: (from != to).then(|| Path::parse(to)) });
            let (mut mapper, mut holders) = (mapping.mapper(), Vec::new());
            let mut map = |record| mapper.map(Row { record, id: 1, origin: &origin }, &mut holders, &arena).ok();
            let edited = records.map(|record| Moves::of(&mapping.moves).apply(record, &arena).ok());
            assert_eq!(records.map(&mut map), edited, "{from} to {to}");
            assert_eq!(records.map(&mut map), edited, "{from} to {to}");
            assert_eq!(records.map(|record| [map(record), map(record)]), edited.map(|it| [it; 2]), "{from} to {to}");
        }
    }
}
