//! What `check` knows of the records at a step, before any run.

use indexmap::IndexMap;

use crate::{Diagnostic, Kind, Path, Segment, Severity, SpecialKey, Value, nearest};

/// A sample of JSON with ids for keys would otherwise list them all.
const MOST_SAMPLED_MEMBERS: usize = 5_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// Anything may be there, as after a script.
    Unknown,
    /// This is what the first records had.
    Sampled,
    /// There is this and nothing else, as in a table. Any value may still be null.
    Fixed,
}

/// A record or one of its fields.
#[derive(Clone, Debug, PartialEq)]
pub struct Fields {
    pub kind: Kind,
    /// How sure `kind` and the list of `members` are.
    pub certainty: Certainty,
    /// The fields of a record, or of the records in a list.
    pub members: IndexMap<String, Fields>,
    /// The same number wherever a value stands unchanged, under whatever name. 0 until [`Fields::mark_new`].
    pub lineage: u64,
}

pub enum Lookup {
    Found(Fields),
    /// An error where the fields are fixed, else a warning. It suggests the nearest real path.
    Missing(Diagnostic),
    Unknown,
}

impl Fields {
    pub fn new(kind: Kind, certainty: Certainty) -> Self {
        Fields { kind, certainty, members: IndexMap::new(), lineage: 0 }
    }

    /// Records of which nothing is known.
    pub fn unknown() -> Self {
        Fields::new(Kind::Record, Certainty::Unknown)
    }

    /// A value that is sure to be of this kind or null. Of what it holds, nothing is known.
    pub fn of_kind(kind: Kind) -> Self {
        let opaque = matches!(kind, Kind::Any | Kind::List | Kind::Record);
        Fields::new(kind, if opaque { Certainty::Unknown } else { Certainty::Fixed })
    }

    pub fn table<N: Into<String>>(columns: impl IntoIterator<Item = (N, Kind)>) -> Self {
        let members = columns.into_iter().map(|(name, kind)| (name.into(), Fields::of_kind(kind))).collect();
        Fields { members, ..Fields::new(Kind::Record, Certainty::Fixed) }
    }

    /// Everything that some sample records have between them.
    pub fn sampled<'a>(records: impl IntoIterator<Item = crate::Record<'a>>) -> Self {
        let mut fields = Fields::new(Kind::Null, Certainty::Sampled);
        records.into_iter().for_each(|record| fields.observe(Value::Record(&record)));
        if fields.kind == Kind::Null { Fields::unknown() } else { fields }
    }

    fn observe(&mut self, value: Value) {
        self.kind = either(self.kind, value.kind());
        self.observe_members(value);
    }

    fn observe_members(&mut self, value: Value) {
        match value {
            Value::List(items) => items.iter().for_each(|item| self.observe_members(*item)),
            Value::Record(record) => {
                for (slot, (key, value)) in record.entries().enumerate() {
                    // Most records have the keys of the first, which spares a hash.
                    if let Some((_, member)) = self.members.get_index_mut(slot).filter(|(own, _)| *own == key) {
                        member.observe(value);
                    } else if let Some(member) = self.members.get_mut(key) {
                        member.observe(value);
                    } else if self.members.len() < MOST_SAMPLED_MEMBERS {
                        let member = self.members.entry(key.into());
                        member.or_insert(Fields::new(Kind::Null, Certainty::Sampled)).observe(value);
                    } else {
                        self.certainty = Certainty::Unknown;
                    }
                }
            }
            _ => {}
        }
    }

    /// Widens these fields to cover records that may instead look like `other`.
    pub fn merge(&mut self, other: &Fields) {
        self.kind = either(self.kind, other.kind);
        self.certainty = self.certainty.min(other.certainty);
        if self.lineage != other.lineage {
            self.lineage = 0;
        }
        for (name, theirs) in &other.members {
            self.members.entry(name.clone()).and_modify(|own| own.merge(theirs)).or_insert_with(|| theirs.clone());
        }
    }

    /// The kind, if a run cannot find another one but null.
    pub fn sure_kind(&self) -> Kind {
        if self.certainty == Certainty::Fixed { self.kind } else { Kind::Any }
    }

    pub fn lookup(&self, path: &Path) -> Lookup {
        if let [Segment::Key(key)] = path.segments()
            && let Some(special) = SpecialKey::named(key)
        {
            let kind = if special == SpecialKey::RecordId { Kind::Number } else { Kind::Text };
            return Lookup::Found(Fields::of_kind(kind));
        }
        let mut holder = self;
        for (level, segment) in path.segments().iter().enumerate() {
            let Segment::Key(key) = segment else { continue };
            if let Some(found) = path.literal_from(level).and_then(|literal| holder.members.get(literal)) {
                return Lookup::Found(found.clone());
            }
            match holder.members.get(key) {
                Some(member) => holder = member,
                None if holder.certainty == Certainty::Unknown || holder.kind == Kind::Null => return Lookup::Unknown,
                None if key == "$text" && holder.kind == Kind::Text => {}
                None => return Lookup::Missing(holder.missing(path, level, key)),
            }
        }
        match path.segments().last() {
            Some(Segment::Key(_)) => Lookup::Found(holder.clone()),
            _ => Lookup::Found(Fields { kind: Kind::Any, ..holder.clone() }),
        }
    }

    fn missing(&self, path: &Path, level: usize, key: &str) -> Diagnostic {
        let below: Vec<Path> = self.paths().into_iter().map(|(path, _)| path).collect();
        let mut problem = match nearest_path(key, &below) {
            Some(near) => {
                let segments = [&path.segments()[..level], near.segments(), &path.segments()[level + 1..]].concat();
                Diagnostic::error("unknown-field", "").suggest(Path::of(segments).as_str())
            }
            None => Diagnostic::unknown("unknown-field", "field", key, below.iter().map(plain_name)),
        };
        if self.certainty == Certainty::Fixed {
            problem.message = format!("there is no field `{path}`");
        } else {
            problem.severity = Severity::Warning;
            problem.message = format!("the first records have no field `{path}`");
        }
        problem
    }

    /// Notes that a step sets the path.
    pub fn set(&mut self, path: &Path, field: Fields) {
        let mut holder = self;
        for (level, segment) in path.segments().iter().enumerate() {
            let key = match segment {
                Segment::Key(key) => key,
                Segment::Each => continue,
                Segment::Index(_) => {
                    *holder = Fields::of_kind(Kind::List);
                    return;
                }
            };
            if let Some(slot) = path.literal_from(level).and_then(|literal| holder.members.get_index_of(literal)) {
                holder.members[slot] = field;
                return;
            }
            holder.lineage = 0;
            if holder.kind != Kind::List {
                holder.kind = Kind::Record;
            }
            let certainty = holder.certainty;
            holder = holder.members.entry(key.clone()).or_insert(Fields::new(Kind::Record, certainty));
        }
        *holder = field;
    }

    /// Notes that a step removes the path.
    pub fn remove(&mut self, path: &Path) {
        let mut holder = self;
        for (level, segment) in path.segments().iter().enumerate() {
            let key = match segment {
                Segment::Key(key) => key,
                Segment::Each => continue,
                Segment::Index(_) => return,
            };
            if path.literal_from(level).is_some_and(|literal| holder.members.shift_remove(literal).is_some()) {
                return;
            }
            if level + 1 == path.segments().len() {
                holder.members.shift_remove(key);
                return;
            }
            let Some(member) = holder.members.get_mut(key) else { return };
            holder = member;
        }
    }

    /// Gives each field that has no lineage one of its own, counting on from `last`.
    pub fn mark_new(&mut self, last: &mut u64) {
        if self.lineage == 0 {
            *last += 1;
            self.lineage = *last;
        }
        self.members.values_mut().for_each(|member| member.mark_new(last));
    }

    /// Where the value of this lineage stands, outside lists.
    pub fn path_of(&self, lineage: u64) -> Option<Path> {
        self.members.iter().filter(|(_, member)| member.kind != Kind::List).find_map(|(name, member)| {
            let below =
                if member.lineage == lineage { Vec::new() } else { member.path_of(lineage)?.segments().to_vec() };
            Some(Path::of([Segment::Key(name.clone())].into_iter().chain(below).collect()))
        })
    }

    /// Every path outside lists with its kind, parents first.
    pub fn paths(&self) -> Vec<(Path, Kind)> {
        fn collect(holder: &Fields, above: &[Segment], paths: &mut Vec<(Path, Kind)>) {
            for (name, member) in &holder.members {
                let segments = [above, &[Segment::Key(name.clone())]].concat();
                paths.push((Path::of(segments.clone()), member.kind));
                if member.kind != Kind::List {
                    collect(member, &segments, paths);
                }
            }
        }
        let mut paths = Vec::new();
        collect(self, &[], &mut paths);
        paths
    }
}

/// A path is known by its last key, and as a whole. Of two that are as near, the shallower is meant.
fn nearest_path<'p>(key: &str, paths: &'p [Path]) -> Option<&'p Path> {
    let last_key = |path: &'p Path| match path.segments().last() {
        Some(Segment::Key(last)) => Some((last.as_str(), path)),
        _ => None,
    };
    let whole = paths.iter().filter(|path| path.segments().len() > 1).map(|path| (path.as_str(), path));
    let mut names: Vec<_> = paths.iter().filter_map(last_key).chain(whole).collect();
    names.sort_by_key(|(_, path)| path.segments().len());
    let near = nearest(key, names.iter().map(|(name, _)| *name))?;
    names.iter().find(|(name, _)| *name == near).map(|(_, path)| *path)
}

fn plain_name(path: &Path) -> &str {
    if let [Segment::Key(key)] = path.segments() { key } else { path.as_str() }
}

fn either(one: Kind, other: Kind) -> Kind {
    match (one, other) {
        (Kind::Null, kind) | (kind, Kind::Null) => kind,
        _ if one == other => one,
        _ => Kind::Any,
    }
}
