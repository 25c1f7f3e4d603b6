//! A set of named rules, and applying one.

use indexmap::IndexMap;
use pipewright_record::{Arena, DELETED, Diagnostic, Fault, Record, Setting, Value, excerpt};
use serde_json::{Map, Value as Json};

use crate::compile::Compiler;
use crate::expression::Expression;
use crate::machine::{Frame, Machine, Stop};
use crate::names::Names;
use crate::typed::dict;
use crate::{Dataset, Datasets, Namespaces, NoDatasets};

/// The rule with which a transform starts.
pub const DEFAULT_RULE: &str = "default";

pub struct Rules {
    named: IndexMap<String, Expression>,
    datasets: Vec<Dataset>,
    source_keys: Vec<(Setting, String)>,
    namespaces: Option<Namespaces>,
    setting: Setting,
}

/// What rules are given beside their source.
#[derive(Clone, Copy)]
pub struct Host<'a, 'h> {
    pub arena: &'a Arena,
    pub datasets: &'h dyn Datasets,
    /// The `_S` and `_T` that `_P` and `_R` lead to. Without them, the rule is the outermost.
    pub caller: Option<(Value<'a>, Value<'a>)>,
}

impl<'a> Host<'a, '_> {
    pub fn new(arena: &'a Arena) -> Self {
        Host { arena, datasets: &NoDatasets, caller: None }
    }
}

#[derive(Debug)]
pub struct Applied<'a> {
    /// `None` after `filter` or `discard`.
    pub target: Option<Record<'a>>,
    /// Whether it was `filter`, which in Sesam also deletes what was stored.
    pub filtered: bool,
    pub created: Vec<Record<'a>>,
}

impl Rules {
    /// `at` is the setting that holds the rules. They may be applied only if there is no error.
    pub fn compile(rules: &Map<String, Json>, at: &Setting) -> (Rules, Vec<(Setting, Diagnostic)>) {
        let (mut compiler, mut named, mut source_keys) = (Compiler::new(rules), IndexMap::new(), Vec::new());
        for (name, rule) in rules {
            named.insert(name.clone(), compiler.statements(rule, &at.join(name)));
            source_keys.extend(compiler.source_keys.drain(..).filter(|_| name == DEFAULT_RULE));
        }
        let rules = Rules { named, datasets: compiler.datasets, source_keys, namespaces: None, setting: at.clone() };
        (rules, compiler.problems)
    }

    pub fn with_namespaces(self, namespaces: Option<Namespaces>) -> Self {
        Rules { namespaces, ..self }
    }

    pub fn has(&self, name: &str) -> bool {
        self.named.contains_key(name)
    }

    /// Each place where a dataset is read.
    pub fn datasets(&self) -> &[Dataset] {
        &self.datasets
    }

    /// Each place where the rule `default` reads a field of its source, and that field.
    pub fn source_keys(&self) -> &[(Setting, String)] {
        &self.source_keys
    }

    /// An error for each dataset that is read and not known.
    pub fn check_datasets(&self, known: &[&str]) -> Vec<(Setting, Diagnostic)> {
        let problem = |Dataset { name, setting }: &Dataset| {
            let problem = Diagnostic::unknown("unknown-dataset", "dataset", name, known.iter().copied());
            // The setting may hold an alias too, so the nearest name cannot simply take its place.
            (setting.clone(), Diagnostic { suggestion: None, ..problem })
        };
        self.datasets.iter().filter(|dataset| !known.contains(&dataset.name.as_str())).map(problem).collect()
    }

    pub fn apply<'a>(&'a self, name: &str, source: Value<'a>, host: &Host<'a, '_>) -> Result<Applied<'a>, Fault> {
        let placed =
            |fault: Fault| if fault.setting.0.is_empty() { fault.setting(self.setting.join(name)) } else { fault };
        let missing = || Fault::new(format!("there is no rule `{}`", excerpt(name))).setting(&self.setting);
        let rule = self.named.get_index_of(name).ok_or_else(missing)?;
        let names = Names { namespaces: self.namespaces.as_ref(), arena: host.arena };
        let machine = Machine::new(&self.named, names, host.datasets);
        let caller = host.caller.map(|(source, target)| {
            let frame = Frame::new(source, None);
            frame.target.borrow_mut().extend(dict(target).into_iter().flat_map(Record::entries));
            frame
        });
        let (target, filtered) = match machine.run(rule, source, caller.as_ref()) {
            Ok(target) => (Some(target), false),
            Err(Stop::Filtered) => (None, true),
            Err(Stop::Discarded) => (None, false),
            Err(Stop::Fault(fault)) => return Err(placed(fault)),
        };
        let release = |record: Record<'a>| {
            machine.release(record.into_value(host.arena)).map(|it| dict(it).map_or(record, |it| *it)).map_err(placed)
        };
        let created = machine.created.take().into_iter().map(release).collect::<Result<_, _>>()?;
        Ok(Applied { target: target.map(release).transpose()?, filtered, created })
    }

    /// A whole transform: what the rule `default` creates, then its target, which keeps `_id` and `_deleted`.
    pub fn transform<'a>(&'a self, record: Record<'a>, host: &Host<'a, '_>) -> Result<Vec<Record<'a>>, Fault> {
        let Applied { target, mut created, .. } = self.apply(DEFAULT_RULE, record.into_value(host.arena), host)?;
        created.extend(target.map(|target| {
            let lacking = |key| Some((key, record.get(key).filter(|_| target.get(key).is_none())?));
            match (lacking("_id"), lacking(DELETED)) {
                (None, None) => target,
                (id, deleted) => host.arena.record(id.into_iter().chain(target.entries()).chain(deleted)),
            }
        }));
        Ok(created)
    }
}
