//! Old and new names of fields, and what they make of a path.

use pipewright_record::{Path, Segment};
use serde_json::Value as Json;

#[derive(Clone, Debug, PartialEq)]
pub struct Rename {
    pub from: Path,
    pub to: Path,
    /// Why the new name cannot simply be put for the old one from here on.
    pub obstacle: Option<String>,
}

/// They apply at once, so that two fields can swap their names.
#[derive(Clone, Debug, Default)]
pub struct Renames(pub Vec<Rename>);

impl Renames {
    /// The rename of the field or of the nearest record around it, and the path that it gives.
    pub fn of(&self, path: &Path) -> Option<(&Rename, Path)> {
        let all = self.0.iter().filter_map(|rename| Some((rename, moved(path, &rename.from, &rename.to)?)));
        all.max_by_key(|(rename, _)| rename.from.segments().len())
    }

    /// A rename holds after a merge only if it holds for every input.
    pub fn merged(inputs: Vec<Renames>) -> Renames {
        let mut all: Vec<Rename> = Vec::new();
        for rename in inputs.iter().flat_map(|input| &input.0) {
            if all.iter().all(|known| known.from != rename.from) {
                let is_everywhere = inputs.iter().all(|input| input.0.contains(rename));
                let partly = (!is_everywhere).then(|| "only some of the merged records have the new name".into());
                all.push(Rename { obstacle: rename.obstacle.clone().or(partly), ..rename.clone() });
            }
        }
        Renames(all)
    }

    /// Takes account of a step that gives a field a value of its own.
    pub fn redefine(&mut self, field: &Path, step: &str) {
        self.0.retain(|rename| !is_within(&rename.from, field));
        for rename in self.0.iter_mut().filter(|rename| is_within(&rename.to, field)) {
            rename.obstacle.get_or_insert_with(|| format!("the step `{step}` sets `{field}` to something else"));
        }
    }

    /// The same renames, where both names are given another place, or none.
    pub fn placed(&self, place: impl Fn(&Path) -> Option<Path>) -> Renames {
        let one =
            |it: &Rename| Some(Rename { from: place(&it.from)?, to: place(&it.to)?, obstacle: it.obstacle.clone() });
        Renames(self.0.iter().filter_map(one).collect())
    }

    pub fn under(&self, holder: &[Segment]) -> Renames {
        self.placed(|path| Some(Path::of([holder, path.segments()].concat())))
    }
}

pub fn is_within(path: &Path, holder: &Path) -> bool {
    moved(path, holder, holder).is_some()
}

/// Where `path` is once `from` has become `to`, unless it is not within `from`.
pub fn moved(path: &Path, from: &Path, to: &Path) -> Option<Path> {
    let is_literally =
        |one: &Path, other: &Path| matches!(one.segments(), [Segment::Key(key)] if other.literal_from(0) == Some(key));
    if is_literally(path, from) || is_literally(from, path) {
        return Some(to.clone());
    }
    let (head, rest) = path.segments().split_at_checked(from.segments().len())?;
    let mut members = Vec::new();
    for (own, wanted) in head.iter().zip(from.segments()) {
        match (own, wanted) {
            (Segment::Index(_) | Segment::Each, Segment::Each) => members.push(own),
            _ if own == wanted => {}
            _ => return None,
        }
    }
    if rest.is_empty() && members.is_empty() {
        return Some(to.clone());
    }
    let mut members = members.into_iter();
    let start = to.segments().iter().map(|it| if *it == Segment::Each { members.next().unwrap_or(it) } else { it });
    Some(Path::of(start.chain(rest).cloned().collect()))
}

/// What a mapping calls a field, unless it removes it.
pub fn mapped(map: &Json, path: &Path) -> Option<Path> {
    let moves = map.as_object().into_iter().flatten().map(|(from, to)| (Path::parse(from), to));
    match moves.filter(|(from, _)| is_within(path, from)).max_by_key(|(from, _)| from.segments().len()) {
        Some((from, to)) => moved(path, &from, &Path::parse(to.as_str()?)),
        None => Some(path.clone()),
    }
}

fn is_target(map: &Json, path: &Path) -> bool {
    keys_of(map).filter_map(|source| map[source].as_str()).any(|target| Path::parse(target) == *path)
}

pub fn keys_of(object: &Json) -> impl Iterator<Item = &String> {
    object.as_object().into_iter().flat_map(|it| it.keys())
}

/// How the names of what a step gives differ between two versions of it.
pub fn renames_between(before: &Json, after: &Json) -> Renames {
    let mut pairs = Vec::new();
    if after["type"] == "map_fields" {
        for source in keys_of(&before["map"]).chain(keys_of(&after["map"])).map(|key| Path::parse(key)) {
            pairs.extend(mapped(&before["map"], &source).zip(mapped(&after["map"], &source)));
        }
        // A target that another source has taken over is still what later steps mean.
        pairs.retain(|(old, _)| !(is_target(&before["map"], old) && is_target(&after["map"], old)));
    } else if keys_of(&before["set"]).count() == keys_of(&after["set"]).count() {
        let places = keys_of(&before["set"]).zip(keys_of(&after["set"]));
        let renamed = places.filter(|(old, new)| after["set"].get(old).is_none() && before["set"].get(new).is_none());
        pairs.extend(renamed.map(|(old, new)| (Path::parse(old), Path::parse(new))));
    }
    let changed = pairs.into_iter().filter(|(from, to)| from != to && !to.as_str().is_empty());
    Renames(changed.map(|(from, to)| Rename { from, to, obstacle: None }).collect())
}
