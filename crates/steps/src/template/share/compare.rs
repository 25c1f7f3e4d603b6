//! Optimistic locking: holds what was read against what the API has now, and against what we want it to have.

use pipewright_dtl::untagged;
use pipewright_formula::compare::same;
use pipewright_record::{Arena, Record, Value};

use crate::template::values::*;

pub const SKIP_LOCKING: &str = "$unsafe_skip_optimistic_locking";

pub struct Comparison<'a> {
    input: Record<'a>,
    found: Record<'a>,
    read: Value<'a>,
    now: Value<'a>,
    wanted: Value<'a>,
    /// Whether a field that is missing counts as null. In Sesam's projection it does not.
    is_lenient: bool,
    arena: &'a Arena,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Finding {
    ModifiedInSystem,
    NeedsUpdate,
    NotChanged,
}

/// What the API's record shows of an edit.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    NotMade,
    Made,
    Unknown,
}

impl<'a> Comparison<'a> {
    /// `replaces` says that an update would wipe out the fields that it does not send.
    pub fn new(input: Record<'a>, found: Option<Record<'a>>, replaces: bool, arena: &'a Arena) -> Self {
        let found = found.unwrap_or_else(Record::empty);
        let without_notes = |record| only(record, |key| !key.starts_with("sesam_"), arena);
        let based_on = input.get(BASED_ON).and_then(as_record).map(without_notes);
        let listed = given(input, BASED_ON_PROPERTIES);
        let paths: Vec<&str> = listed.iter().flat_map(items).map(|path| path.to_plain(arena)).collect();
        let is_projected = listed.is_some() && paths != [EVERYTHING];
        let (now, wanted) = match based_on {
            _ if is_projected => (project(found, "", &paths, arena), without_notes(project(input, "", &paths, arena))),
            Some(read) if listed.is_none() => {
                (within(found, read, arena), only(input, |key| read.get(key).is_some(), arena))
            }
            _ => {
                let wanted = only(input, is_data, arena);
                let matters = |key: &str| replaces || wanted.get(key).or_else(|| based_on?.get(key)).is_some();
                (only(found, |key| is_data(key) && matters(key), arena), wanted)
            }
        };
        let read = based_on.map_or(Value::Null, |read| read.into_value(arena));
        Comparison {
            input,
            found,
            read,
            now: now.into_value(arena),
            wanted: wanted.into_value(arena),
            is_lenient: !is_projected,
            arena,
        }
    }

    pub fn finding(&self) -> Finding {
        if !self.agree(self.now, self.read) {
            Finding::ModifiedInSystem
        } else if !self.agree(self.wanted, self.read) {
            Finding::NeedsUpdate
        } else {
            Finding::NotChanged
        }
    }

    /// Each field that the record edits, with a list of the value that was read and the one that is wanted. `None` if
    /// the record cannot come to be updated, whatever the API has.
    pub fn change(&self) -> Option<Record<'a>> {
        let (read, wanted) = (as_record(self.read), as_record(self.wanted)?);
        let edited = |(key, new): (&'a str, Value<'a>)| {
            let old = read.and_then(|read| read.get(key)).unwrap_or(Value::Null);
            (!self.agree(old, new)).then(|| (key, Value::List(self.arena.values(&[old, new]))))
        };
        let is_due = is_true(self.input, SKIP_LOCKING) || read.is_some() && !self.agree(self.wanted, self.read);
        is_due.then(|| self.arena.record(wanted.entries().filter_map(edited)))
    }

    /// For what [`Comparison::change`] gave, also in an earlier run.
    pub fn standing(&self, change: Record<'a>) -> Standing {
        let now = |key: &str| as_record(self.now).and_then(|now| now.get(key)).unwrap_or(Value::Null);
        let has = |side: usize| {
            change.entries().all(|(key, pair)| items(&pair).get(side).is_some_and(|it| self.agree(*it, now(key))))
        };
        match (has(0), has(1)) {
            (true, false) => Standing::NotMade,
            (false, true) => Standing::Made,
            _ => Standing::Unknown,
        }
    }

    /// Whether the API has all that the record says, also in the fields that are not compared.
    pub fn is_already_there(&self) -> bool {
        let is_there = |(key, own)| !is_data(key) || self.agree(own, self.found.get(key).unwrap_or(Value::Null));
        given(self.input, "$payload").is_none()
            && self.agree(self.now, self.wanted)
            && self.input.entries().all(is_there)
    }

    /// The top-level fields that have changed in the API. `None` without a `$based_on`.
    pub fn changed_fields(&self) -> Option<Vec<&'a str>> {
        let (read, now) = (as_record(self.read)?, as_record(self.now)?);
        let keys = read.shape.keys().chain(now.shape.keys().filter(|key| read.get(key).is_none()));
        let differs = |key: &&str| match (read.get(key), now.get(key)) {
            (Some(read), Some(now)) => !self.agree(read, now),
            (read, now) => !self.is_lenient || read.or(now) != Some(Value::Null),
        };
        Some(keys.filter(differs).collect())
    }

    pub fn to_value(&self, finding: Finding) -> Value<'a> {
        let result = match finding {
            Finding::ModifiedInSystem => "modified-in-system",
            Finding::NeedsUpdate => "needs-update",
            Finding::NotChanged => "entity-not-changed",
        };
        let fields = [
            ("$based_on_source", self.read),
            ("$based_on_lookup", self.now),
            ("$based_on_update", self.wanted),
            ("$result", Value::Text(result)),
        ];
        self.arena.record(fields).into_value(self.arena)
    }

    fn agree(&self, one: Value<'a>, other: Value<'a>) -> bool {
        match (one, other) {
            (Value::Record(one), Value::Record(other)) => {
                let is_idle = |value: Value| self.is_lenient && value.is_null();
                one.entries().all(|(key, own)| other.get(key).map_or(is_idle(own), |theirs| self.agree(own, theirs)))
                    && other.entries().all(|(key, theirs)| is_idle(theirs) || one.get(key).is_some())
            }
            (Value::List(one), Value::List(other)) => {
                one.len() == other.len() && one.iter().zip(other).all(|(own, theirs)| self.agree(*own, *theirs))
            }
            _ => one == other || same(untagged(one, self.arena), untagged(other, self.arena)),
        }
    }
}

/// Of `found`, the keys that `read` has, at every depth.
fn within<'a>(found: Record<'a>, read: Record<'a>, arena: &'a Arena) -> Record<'a> {
    arena.record(read.entries().filter_map(|(key, old)| match (old, found.get(key)?) {
        (Value::Record(old), Value::Record(new)) if !old.values.is_empty() => {
            Some((key, within(*new, *old, arena).into_value(arena)))
        }
        (_, new) => Some((key, new)),
    }))
}

/// Sesam's projection, quirks and all, as its connectors make `$based_on` in the same way.
fn project<'a>(record: Record<'a>, above: &str, paths: &[&str], arena: &'a Arena) -> Record<'a> {
    let kept = |(key, value): (&'a str, Value<'a>)| {
        let key = key.rsplit(':').next().unwrap_or(key);
        if !paths.iter().any(|path| path.strip_prefix(above).is_some_and(|rest| rest.starts_with(key))) {
            return None;
        }
        let inner = |inner: &Record<'a>| project(*inner, &format!("{above}{key}."), paths, arena);
        let value = match value {
            Value::Record(record) => inner(record).into_value(arena),
            Value::List(items @ [Value::Record(_), ..]) => collapse(
                &items.iter().filter_map(|item| as_record(*item)).map(|item| inner(&item)).collect::<Vec<_>>(),
                arena,
            ),
            plain => plain,
        };
        let is_empty =
            matches!(value, Value::Null | Value::Text("") | Value::List([]) | Value::Record(Record { values: [], .. }));
        (!is_empty).then_some((key, value))
    };
    arena.record(record.entries().filter_map(kept))
}

/// One record with each key's values gathered in a list, unless there is only one.
fn collapse<'a>(records: &[Record<'a>], arena: &'a Arena) -> Value<'a> {
    let mut gathered: indexmap::IndexMap<&str, Vec<Value>> = indexmap::IndexMap::new();
    records.iter().flat_map(Record::entries).for_each(|(key, value)| gathered.entry(key).or_default().push(value));
    let one = |values: &[Value<'a>]| if let [only] = values { *only } else { Value::List(arena.values(values)) };
    arena.record(gathered.iter().map(|(key, values)| (*key, one(values)))).into_value(arena)
}
