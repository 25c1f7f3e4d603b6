//! Decides how shards divide a plan's records, or which step stands in the way.
//!
//! Every shard runs a side input and all above it whole. Other records are divided where they leave a source or such a
//! step. Steps with a key must agree on fields there, each of which is part of all of their keys.

mod trace;

use pipewright_record::{Diagnostic, Path, SpecialKey};

use self::trace::Root;
use super::{Checked, Input, Node};
use crate::document::Finding;
use crate::step::Guess;
use crate::{Action, Family, Holding, Port, Schedule, Shard, Sharding};

/// A step's part in a run in shards.
#[derive(Clone, Debug, Default)]
pub(crate) struct Share {
    /// As the step declared it, or as is safe.
    pub need: Option<Sharding>,
    pub is_writer: bool,
    pub keeps_other_fields: bool,
    /// Whether every shard takes all records through it.
    pub is_whole: bool,
    /// For a source or a whole step, how the records of each port are divided.
    pub splits: Vec<Split>,
    /// The input fields by which its records were divided. The run makes sure that they still say so.
    pub key: Vec<Path>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Split {
    /// In turn, so that those of other shards are never parsed.
    Chunks,
    Files,
    Ids,
    Key(Vec<Path>),
}

impl Split {
    pub fn described(&self) -> String {
        match self {
            Split::Chunks | Split::Ids => "divided by position".into(),
            Split::Files => "divided by file".into(),
            Split::Key(paths) => {
                let names: Vec<String> = paths.iter().map(|path| format!("`{path}`")).collect();
                format!("divided by a hash of {}", names.join(" and "))
            }
        }
    }
}

/// Where records leave a source, or a step that every shard runs, for steps that get only their shard's.
pub(crate) fn divided_ports(nodes: &[Node]) -> Vec<Input> {
    let is_divided = |port: &Input| {
        let takes_its_share = |below: &Node| !below.share.is_whole && below.main_inputs().contains(port);
        !nodes[port.node].share.is_whole || nodes.iter().any(takes_its_share)
    };
    let ports_of = |node: usize| (0..nodes[node].share.splits.len()).map(move |port| Input { node, port });
    (0..nodes.len()).flat_map(ports_of).filter(is_divided).collect()
}

impl Share {
    /// A step that says nothing is divided only if it is seen to keep nothing, and to change nothing outside.
    pub(super) fn completed(mut self, action: &Action, family: Option<Family>) -> Self {
        self.is_writer = family == Some(Family::Writer);
        if let (None, Action::Operator(operator)) = (&self.need, action) {
            let is_plain = operator.schedule() == Schedule::Parallel && operator.holding() == Holding::Nothing;
            self.need = Some(match (self.is_writer, is_plain && !operator.combines_records()) {
                (false, true) => Sharding::Anyhow,
                (false, false) => Sharding::Never("what it makes of a record depends on other records".into()),
                (true, _) => Sharding::Never("shards would write to the same place".into()),
            });
        }
        self
    }
}

/// A step with a key, and the fields of it that can still be used.
struct Keyed {
    step: usize,
    fields: Vec<(Path, Vec<Root>)>,
    needs_all: bool,
}

struct Refusal {
    step: usize,
    why: String,
}

pub(super) fn check(shard: Shard, guesses: &[Guess], checked: &mut Checked) {
    let nodes = &mut checked.sound.nodes;
    mark_whole(nodes);
    let (mut keyed, mut refusals) = (Vec::new(), Vec::new());
    for step in 0..nodes.len() {
        match key_of(nodes, guesses, step) {
            Ok(key) => keyed.extend(key),
            Err(why) => refusals.push(Refusal { step, why }),
        }
    }
    refusals.extend(agree(nodes, &mut keyed).err());
    let mut help = "Run the pipeline without `--shard`, or move this step to a pipeline of its own.";
    if refusals.is_empty() {
        refusals = assign(nodes, &keyed);
        help = "Give the writer a `key`, add a `dedupe` by the records' id, or write them to a file first.";
    }
    for Refusal { step, why } in &refusals {
        let message = format!("this step cannot run in {} shards: {why}", shard.count);
        let finding = Finding::of_value("type".into(), Diagnostic::error("unshardable", message).help(help));
        checked.report.problems.push(nodes[*step].written.problem(Some(&nodes[*step].id), finding));
    }
    if refusals.is_empty() {
        let sources = nodes.iter().filter(|node| node.inputs.is_empty());
        checked.report.division = sources.map(|node| (node.id.clone(), described(&node.share))).collect();
    }
}

fn mark_whole(nodes: &mut [Node]) {
    for step in (0..nodes.len()).rev() {
        let node = &nodes[step];
        let wholes = if node.share.is_whole { node.inputs.len() } else { node.has_side_input.into() };
        for above in node.inputs[..wholes].iter().map(|input| input.node).collect::<Vec<_>>() {
            nodes[above].share.is_whole = true;
        }
    }
}

fn key_of(nodes: &[Node], guesses: &[Guess], step: usize) -> Result<Option<Keyed>, String> {
    let Share { need, is_whole, is_writer, .. } = &nodes[step].share;
    let needs_all = matches!(need, Some(Sharding::ByStoredKey(_)));
    let writes = *is_writer || !nodes[step].writes.is_empty();
    let paths = match need {
        _ if writes && nodes[step].inputs.is_empty() => {
            return Err("each shard would repeat its request, which is not marked `read_only`".into());
        }
        _ if *is_whole && (writes || needs_all) => {
            return Err("it leads to a side input, so each shard would do all of its work".into());
        }
        _ if *is_whole => return Ok(None),
        None | Some(Sharding::Anyhow) => return Ok(None),
        Some(Sharding::Never(why)) => return Err(why.clone()),
        Some(Sharding::ByKey(paths) | Sharding::ByStoredKey(paths)) => paths.clone(),
        Some(Sharding::ByFile) => {
            let mut line = std::iter::successors(Some(&nodes[step]), |it| Some(&nodes[it.main_inputs().first()?.node]));
            if line.any(|node| node.main_inputs().len() > 1) {
                return Err("branches are merged above it, so a file's records do not come one after another".into());
            }
            vec![Path::key(SpecialKey::FileName.name())]
        }
    };
    let mut why = "it has no key by which to keep related records together".to_string();
    let mut fields: Vec<(Path, Vec<Root>)> = Vec::new();
    for path in &paths {
        match trace::roots(nodes, guesses, step, path) {
            Err(maker) => why = format!("its key `{path}` is not in the source, but comes from `{}`", nodes[maker].id),
            Ok(roots) if roots.iter().any(|(port, own)| roots.iter().any(|it| it.0 == *port && it.1 != *own)) => {
                why = format!("its key `{path}` stands for different fields of the source on different branches");
            }
            Ok(roots) if fields.iter().any(|(_, taken)| taken.iter().any(|root| roots.contains(root))) => {
                why = format!("its key `{path}` repeats another field of the key");
            }
            Ok(roots) => fields.push((path.clone(), roots)),
        }
    }
    let is_enough = !fields.is_empty() && (!needs_all || fields.len() == paths.len());
    if is_enough { Ok(Some(Keyed { step, fields, needs_all })) } else { Err(why) }
}

impl Keyed {
    fn roots(&self) -> impl Iterator<Item = &Root> {
        self.fields.iter().flat_map(|(_, roots)| roots)
    }

    /// Whether it takes records from that port, and has no use for that field of them.
    fn rules_out(&self, root: &Root) -> bool {
        self.roots().any(|(port, _)| *port == root.0) && self.roots().all(|own| own != root)
    }
}

/// Drops fields from keys until all steps that share records have the same.
fn agree(nodes: &[Node], keyed: &mut [Keyed]) -> Result<(), Refusal> {
    loop {
        let disputed = keyed.iter().enumerate().rev().find_map(|(place, own)| {
            own.fields.iter().enumerate().find_map(|(field, (_, roots))| {
                let other = keyed.iter().find(|other| roots.iter().any(|root| other.rules_out(root)))?;
                Some((place, field, other.step))
            })
        });
        let Some((place, field, other)) = disputed else { return Ok(()) };
        let own = &mut keyed[place];
        let (path, _) = own.fields.remove(field);
        if own.fields.is_empty() || own.needs_all {
            let why = format!("it needs the records divided by `{path}`, and `{}` by another key", nodes[other].id);
            return Err(Refusal { step: own.step, why });
        }
    }
}

/// Refuses records that have neither a key nor a place to be relied on. Any other field may differ between readings.
fn assign(nodes: &mut [Node], keyed: &[Keyed]) -> Vec<Refusal> {
    for key in keyed {
        nodes[key.step].share.key = key.fields.iter().map(|(path, _)| path.clone()).collect();
    }
    let mut is_repeatable: Vec<bool> = Vec::new();
    for step in 0..nodes.len() {
        let node = &nodes[step];
        let is_source = node.inputs.is_empty();
        let has_repeatable_input = node.inputs.iter().all(|input| is_repeatable[input.node]);
        is_repeatable.push(if is_source { node.share.need == Some(Sharding::Anyhow) } else { has_repeatable_input });
        let can_skip = is_source && !node.share.is_whole;
        let split = |port| {
            let port = Input { node: step, port };
            let users: Vec<&Keyed> = keyed.iter().filter(|key| key.roots().any(|root| root.0 == port)).collect();
            let roots = users.first().into_iter().flat_map(|key| key.roots()).filter(|root| root.0 == port);
            let paths: Vec<Path> = roots.map(|(_, path)| path.clone()).collect();
            let has_file = paths.iter().any(|path| SpecialKey::named(path.as_str()) == Some(SpecialKey::FileName));
            let is_only_root = |key: &&Keyed| !key.needs_all && key.roots().all(|root| root.0 == port);
            match (paths.is_empty(), is_repeatable[step]) {
                (false, true) if has_file && can_skip && users.iter().all(is_only_root) => Split::Files,
                (false, _) => Split::Key(paths),
                (true, _) if can_skip => Split::Chunks,
                (true, _) => Split::Ids,
            }
        };
        let ports = if node.share.is_whole { node.ports.len() } else { usize::from(is_source) };
        nodes[step].share.splits = (0..ports).map(split).collect();
    }
    // Files are dealt in turn, so no hash says whose a record is.
    for key in keyed {
        if key.roots().any(|(port, _)| nodes[port.node].share.splits[port.port] == Split::Files) {
            nodes[key.step].share.key.clear();
        }
    }
    let why = "each shard may get its records in another order, and no step below has a key to divide them by";
    let is_keyed = |port: &Input| matches!(nodes[port.node].share.splits[port.port], Split::Key(_));
    let loose = divided_ports(nodes).into_iter().filter(|port| !is_repeatable[port.node] && !is_keyed(port));
    loose.map(|port| Refusal { step: port.node, why: why.into() }).collect()
}

fn described(source: &Share) -> String {
    if source.is_whole { "read whole by each shard".into() } else { source.splits[Port::MAIN.0].described() }
}
