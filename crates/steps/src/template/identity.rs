//! What tells records apart: the API's key, our `_id`, and the order that those which share one must keep.

use std::collections::HashMap;

use pipewright_record::{Accessor, Arena, Fault, Path, Record, Value, excerpt};
use xxhash_rust::xxh3::xxh3_128;

use super::properties::Names;
use super::values::{ID, dotted, given, items};

/// In bytes. A database's index takes little more.
const LONGEST_ID: usize = 1_000;

pub struct Key {
    names: Vec<String>,
    /// A list of names gives a list of values, even if it has only one.
    is_list: bool,
}

impl Key {
    pub fn new(names: Names) -> Option<Key> {
        let key = match names {
            Names::One(name) => Key { names: vec![name], is_list: false },
            Names::Several(names) => Key { names, is_list: true },
        };
        (!key.names.is_empty() && !key.names.iter().any(String::is_empty)).then_some(key)
    }

    pub fn paths(&self) -> Vec<Path> {
        self.names.iter().map(|name| Path::parse(name)).collect()
    }

    fn parts<'a>(&self, record: Record<'a>) -> impl Iterator<Item = Option<Value<'a>>> {
        self.names.iter().map(move |name| dotted(record, name).filter(|value| !value.is_null()))
    }

    /// `None` unless every part is there.
    pub fn of<'a>(&self, record: Record<'a>, arena: &'a Arena) -> Option<Value<'a>> {
        if !self.is_list {
            return self.parts(record).next()?;
        }
        Some(Value::List(arena.values(&self.parts(record).collect::<Option<Vec<_>>>()?)))
    }

    pub fn is_wholly_missing(&self, record: Record) -> bool {
        self.parts(record).all(|part| part.is_none())
    }

    /// Whether a top-level field is a part of the key, or holds one.
    pub fn is_in(&self, field: &str) -> bool {
        self.names
            .iter()
            .any(|name| name.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
    }

    pub fn removed_from<'a>(&self, record: Record<'a>, arena: &'a Arena) -> Record<'a> {
        self.paths().into_iter().fold(record, |record, path| Accessor::new(path).remove(record, arena))
    }

    /// As it reads in a message.
    pub fn described(&self) -> String {
        format!("`{}`", self.names.join("`, `"))
    }
}

/// A key's value as short text. `41` and `"41"` are the same, as they are in a URL.
pub fn spelled<'a>(key: Value<'a>, arena: &'a Arena) -> String {
    let escaped = |part: &Value<'a>| part.to_plain(arena).replace('%', "%25").replace(',', "%2C").replace('\0', "%00");
    let text = items(&key).iter().map(escaped).collect::<Vec<_>>().join(",");
    if text.len() > LONGEST_ID / 2 { format!("%{:032x}", xxh3_128(text.as_bytes())) } else { text }
}

/// Every name that one record goes by.
#[derive(Default)]
pub struct Identity<'a> {
    /// Of its row in the share dataset: its `_id`, or failing that its key.
    pub id: Option<&'a str>,
    /// The other `_id`s that it has had, from `$ids`.
    pub aliases: Vec<&'a str>,
    /// `key:` and its key in the API.
    by_key: Option<&'a str>,
}

impl<'a> Identity<'a> {
    pub fn of(record: Record<'a>, key: Option<&Key>, id_field: &str, arena: &'a Arena) -> Self {
        let own = given(record, ID).or_else(|| dotted(record, id_field).filter(|_| !id_field.is_empty()));
        let own = own.map(|id| id.to_plain(arena)).filter(|id| !id.is_empty());
        let by_key = key.and_then(|key| key.of(record, arena));
        let by_key = by_key.map(|key| arena.text(&format!("key:{}", spelled(key, arena))));
        let ids = record.get("$ids").unwrap_or(Value::Null);
        let aliases = items(&ids).iter().map(|id| id.to_plain(arena)).map(|id| id.strip_prefix("~:").unwrap_or(id));
        let aliases = aliases.filter(|alias| Some(*alias) != own && is_storable(alias)).collect();
        Identity { id: own.or(by_key), aliases, by_key }
    }

    /// Those under which the dataset may know it.
    pub fn ids(&self) -> impl Iterator<Item = &'a str> {
        self.id.filter(|id| is_storable(id)).into_iter().chain(self.aliases.iter().copied())
    }

    pub fn check(&self) -> Result<(), Fault> {
        let Some(id) = self.id.filter(|id| !is_storable(id)) else { return Ok(()) };
        Err(Fault::new(format!("the `_id` {} has a NUL or more than {LONGEST_ID} bytes", excerpt(id))).error("Bad _id"))
    }
}

fn is_storable(id: &str) -> bool {
    !id.is_empty() && id.len() <= LONGEST_ID && !id.contains('\0')
}

/// The places of the records, in groups that can be under way together. A record comes in a later group than each
/// earlier one with which it shares a name.
pub fn rounds(identities: &[Identity]) -> Vec<Vec<usize>> {
    let mut next_for: HashMap<&str, usize> = HashMap::with_capacity(identities.len() * 2);
    let mut rounds: Vec<Vec<usize>> = Vec::new();
    for (place, identity) in identities.iter().enumerate() {
        let names = || identity.ids().chain(identity.by_key);
        let round = names().filter_map(|name| next_for.get(name).copied()).max().unwrap_or(0);
        next_for.extend(names().map(|name| (name, round + 1)));
        if round == rounds.len() {
            rounds.push(Vec::new());
        }
        rounds[round].push(place);
    }
    rounds
}
