//! Tells a shard's own chunks and records from those of the others.

use std::borrow::Cow;
use std::collections::BTreeSet;

use pipewright_record::{Accessor, Arena, Chunk, Fault, Path, Row, Value};

use super::relatives::Relatives;
use super::shared::Shared;
use crate::check::{Input, Node, Split, divided_ports};
use crate::step::Host;
use crate::{Plan, Reading, Shard};

/// With less input than this for each shard, there are too few chunks to deal evenly, and parsing all costs little.
const FEWEST_DEALT_BYTES: u64 = 2 << 20;

/// What must be the same for all shards, or they would miss or repeat records.
pub struct Division<'p> {
    /// By what each source is divided.
    pub method: String,
    /// Those in which a record's place decides its shard. Where its key does, they may be corrected meanwhile.
    pub files: Vec<&'p std::path::Path>,
}

impl Plan {
    /// `None` for a whole run.
    pub fn division(&self) -> Option<Division<'_>> {
        if self.shard.count == 1 {
            return None;
        }
        let (nodes, mut method, mut dealt) = (&self.nodes[..], String::new(), BTreeSet::new());
        for Input { node, port } in divided_ports(nodes) {
            let split = &nodes[node].share.splits[port];
            method += &format!("{}\n", split.described());
            if !matches!(split, Split::Key(_)) {
                dealt.extend(Relatives { nodes, step: node }.above().into_iter().chain([node]));
            }
        }
        let files = dealt.into_iter().flat_map(|step| &nodes[step].files).map(|file| &**file).collect();
        Some(Division { method, files })
    }
}

/// For each source that is divided as it is read, how.
pub(super) fn source_splits(nodes: &[Node], readings: &[Option<Reading>], shard: Shard) -> Vec<Option<Split>> {
    let split = |(node, reading): (&Node, &Option<Reading>)| {
        let bytes = reading.as_ref()?.total_bytes.unwrap_or(0);
        match node.share.splits.first().filter(|_| !node.share.is_whole)? {
            Split::Chunks if bytes < FEWEST_DEALT_BYTES * u64::from(shard.count) => Some(Split::Ids),
            other => Some(other.clone()),
        }
    };
    nodes.iter().zip(readings).map(split).collect()
}

/// Deals a source's chunks, or its files, to the shards in turn.
#[derive(Default)]
pub(super) struct Dealer {
    dealt: u64,
    file: Option<String>,
}

impl Dealer {
    pub fn is_own(&mut self, chunk: &dyn Chunk, split: Option<&Split>, shard: Shard) -> bool {
        match split {
            Some(Split::Files) if self.dealt > 0 && chunk.file() == self.file.as_deref() => {}
            Some(Split::Files) => (self.dealt, self.file) = (self.dealt + 1, chunk.file().map(Into::into)),
            Some(Split::Chunks) => self.dealt += 1,
            _ => return true,
        }
        shard.has(self.dealt - 1)
    }
}

/// Picks a shard's records one by one.
pub(super) struct Sieve {
    shard: Shard,
    by: By,
}

enum By {
    Id,
    Key(Vec<Accessor>),
}

impl Sieve {
    /// `None` where whole chunks are dealt.
    pub fn of(split: &Split, shard: Shard) -> Option<Self> {
        match split {
            Split::Chunks | Split::Files => None,
            Split::Ids => Some(Sieve { shard, by: By::Id }),
            Split::Key(paths) => Some(Self::by_key(paths, shard)),
        }
    }

    fn by_key(paths: &[Path], shard: Shard) -> Self {
        Sieve { shard, by: By::Key(paths.iter().cloned().map(Accessor::new).collect()) }
    }

    fn is_own<'a>(&self, row: &Row<'a>, arena: &'a Arena) -> bool {
        self.shard.has(match &self.by {
            By::Id => row.id.wrapping_sub(1),
            By::Key(key) => Shard::bucket(key.iter().map(|field| plain(field, row, arena))),
        })
    }

    /// Such a record goes to one shard, and may yet be the one that any other shard knows by its real key.
    fn lacks_key<'a>(&self, row: &Row<'a>, arena: &'a Arena) -> bool {
        matches!(&self.by, By::Key(key) if key.iter().any(|field| plain(field, row, arena).is_empty()))
    }
}

impl Shared<'_> {
    /// Those of the rows on a wire that are for this shard. They are divided here if every shard runs the step above.
    pub fn own_rows<'r, 'a>(
        &self,
        host: &dyn Host,
        step: usize,
        from: Input,
        rows: &'r [Row<'a>],
        arena: &'a Arena,
    ) -> Cow<'r, [Row<'a>]> {
        let (above, below) = (&self.nodes[from.node].share, &self.nodes[step].share);
        let split = above.splits.get(from.port).filter(|_| above.is_whole && !below.is_whole);
        let Some(sieve) = split.and_then(|split| Sieve::of(split, self.shard)) else { return rows.into() };
        rows.iter().filter(|row| self.is_own(host, from.node, &sieve, row, false, arena)).copied().collect()
    }

    /// Steps that delete what they do not see must hear of another shard's record too, if its key is in doubt.
    pub fn is_own<'a>(
        &self,
        host: &dyn Host,
        step: usize,
        sieve: &Sieve,
        row: &Row<'a>,
        is_bad: bool,
        arena: &'a Arena,
    ) -> bool {
        let is_own = sieve.is_own(row, arena);
        if !is_own && !self.watchers[step].is_empty() && (is_bad || sieve.lacks_key(row, arena)) {
            host.lose(step, row, None);
        }
        is_own
    }
}

fn plain<'a>(field: &Accessor, row: &Row<'a>, arena: &'a Arena) -> &'a str {
    match field.read(row) {
        None | Some(Value::Null) => "",
        Some(Value::Int(int)) => arena.text(itoa::Buffer::new().format(int)),
        Some(value) => value.to_plain(arena),
    }
}

/// The check traces a key from what it knows of the fields. Should a step have changed it after all, the run must end.
pub(super) fn stray<'a>(node: &Node, rows: &[Row<'a>], shard: Shard, arena: &'a Arena) -> Option<(u64, Fault)> {
    let sieve = (!node.share.key.is_empty()).then(|| Sieve::by_key(&node.share.key, shard))?;
    let row = rows.iter().find(|row| !sieve.is_own(row, arena))?;
    let fault = Fault::new("the record's key has changed since the source, and now belongs to another shard");
    Some((row.id, fault.error("Wrong shard").resolution("Run the pipeline without `--shard`.")))
}
