//! Reads how steps are wired, and puts each after its inputs.

use std::collections::{BTreeSet, HashMap};

use pipewright_record::{Diagnostic, Setting, nearest};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::file::{COMMON, File, WIRING};
use crate::document::{Conformer, Finding, Inputs, Wiring};
use crate::{Common, Family, Params, Problem, Registry, StepKind};

pub(super) struct Graph<'r> {
    /// As written.
    pub steps: Vec<Drafted<'r>>,
    /// Places in `steps`. Those in or below a cycle come last.
    pub order: Vec<usize>,
}

pub(super) struct Drafted<'r> {
    pub id: String,
    pub kind: Option<&'r StepKind>,
    pub common: Common,
    pub raw: Json,
    pub links: Vec<Link>,
    pub findings: Vec<Finding>,
    from: Option<Inputs>,
}

pub(super) struct Link {
    pub step: usize,
    pub port: String,
    pub setting: Setting,
    /// A side input comes first among a step's links.
    pub is_side: bool,
}

/// The keys of a step that are not its own settings.
pub(super) fn shared_keys() -> Vec<&'static str> {
    [&*WIRING, &*COMMON].into_iter().flat_map(keys_of).collect()
}

fn keys_of(schema: &Json) -> impl Iterator<Item = &str> {
    schema["properties"].as_object().into_iter().flatten().map(|(key, _)| &**key)
}

pub(super) fn read<'r>(registry: &'r Registry, file: &File, params: &Params, problems: &mut Vec<Problem>) -> Graph<'r> {
    let mut steps = Vec::new();
    let mut places = HashMap::new();
    for (index, raw) in file.document.steps.iter().enumerate() {
        let mut step = draft(registry, raw, params);
        let unnamed = match step.id.as_str() {
            "" => Some(
                Diagnostic::error("bad-id", "a step is an object with an `id`")
                    .help(r#"Add one such as `"id": "read"`."#),
            ),
            id if places.contains_key(id) => Some(Diagnostic::error("bad-id", format!("two steps have the id `{id}`"))),
            _ => None,
        };
        match unnamed {
            Some(problem) => {
                problems.push(file.problem(Finding::of_value(Setting::from("steps").join(index).join("id"), problem)));
            }
            None => {
                if step.id.contains('.') {
                    step.report("id", Diagnostic::error("bad-id", "an id cannot hold a `.`, which starts a port"));
                }
                places.insert(step.id.clone(), steps.len());
                steps.push(step);
            }
        }
    }
    let ids: Vec<String> = steps.iter().map(|step| step.id.clone()).collect();
    steps.iter_mut().enumerate().for_each(|(place, step)| step.link(place, &ids, &places));
    let order = order(&mut steps);
    Graph { steps, order }
}

fn draft<'r>(registry: &'r Registry, raw: &Json, params: &Params) -> Drafted<'r> {
    let mut findings = Vec::new();
    let mut part = |schema: &Json, params| {
        let own: Map<_, _> = keys_of(schema).filter_map(|key| Some((key.into(), raw.get(key)?.clone()))).collect();
        let mut conformer = Conformer::new(params);
        let conformed = conformer.object(&own, schema, &[], &Setting::default());
        findings.extend(conformer.findings);
        Json::from(conformed)
    };
    let Wiring { id, type_name, from } = Wiring::deserialize(part(&WIRING, None)).unwrap_or_default();
    let common = Common::deserialize(part(&COMMON, Some(params))).unwrap_or_default();
    let kind = registry.steps.iter().find(|kind| Some(kind.about.type_name) == type_name.as_deref());
    if let (None, Some(given)) = (kind, &type_name) {
        findings.push(Finding::of_value("type".into(), unknown_type(registry, given)));
    }
    Drafted { id: id.unwrap_or_default(), kind, common, raw: raw.clone(), links: Vec::new(), findings, from }
}

/// A guess such as `write_csv` is no slip for the `write_rdf` that it is nearest to, so all of its kin are named.
fn unknown_type(registry: &Registry, given: &str) -> Diagnostic {
    let known = || registry.steps.iter().map(|kind| kind.about.type_name);
    let problem = Diagnostic::unknown("unknown-type", "type of step", given, known());
    let Some((verb, noun)) = given.split_once('_') else { return problem };
    let nouns: Vec<&str> = known().filter_map(|name| name.strip_prefix(verb)?.strip_prefix('_')).collect();
    if nouns.len() < 2 || nearest(noun, nouns.iter().copied()).is_some() {
        return problem;
    }
    let kin: Vec<String> = nouns.iter().map(|noun| format!("`{verb}_{noun}`")).collect();
    Diagnostic { suggestion: None, ..problem.help(format!("Choose from {}.", kin.join(", "))) }
}

impl Drafted<'_> {
    pub fn report(&mut self, setting: impl Into<Setting>, problem: Diagnostic) {
        self.findings.push(Finding::of_value(setting.into(), problem));
    }

    fn side_input(&self) -> Option<(String, Setting)> {
        let (key, _) = self.kind?.schema["properties"].as_object()?.iter().find(|(_, it)| it["x-editor"] == "step")?;
        Some((self.raw[key].as_str()?.into(), key.as_str().into()))
    }

    fn link(&mut self, place: usize, ids: &[String], places: &HashMap<String, usize>) {
        let is_source = self.kind.is_some_and(|kind| kind.about.family == Family::Source);
        let from = Setting::from("from");
        let named: Vec<(String, Setting)> = match self.from.take() {
            None if is_source || place == 0 => Vec::new(),
            None => vec![(ids[place - 1].clone(), from.clone())],
            Some(Inputs::One(name)) => vec![(name, from.clone())],
            Some(Inputs::Many(names)) => names.into_iter().zip((0..).map(|index| from.join(index))).collect(),
        };
        if is_source && !named.is_empty() {
            return self.report(from, Diagnostic::error("source-with-input", "a source takes no records from a step"));
        }
        if !is_source && named.is_empty() && self.kind.is_some() {
            let problem = Diagnostic::error("not-connected", "no records reach this step");
            return self.report(from, problem.help("Connect a source or another step to it."));
        }
        let side = self.side_input();
        let sides = usize::from(side.is_some());
        for (place, (name, setting)) in side.into_iter().chain(named).enumerate() {
            let is_side = place < sides;
            let (id, port) = name.split_once('.').unwrap_or((&name, "main"));
            match places.get(id) {
                Some(&step)
                    if self.links.iter().any(|link| !link.is_side && link.step == step && link.port == port) =>
                {
                    let message = format!("`{name}` is listed twice, so its records would come twice");
                    self.report(setting, Diagnostic::error("repeated-input", message));
                }
                Some(&step) => self.links.push(Link { step, port: port.into(), setting, is_side }),
                None if name.is_empty() => {
                    self.report(setting, Diagnostic::error("not-connected", "no step is chosen"))
                }
                None => {
                    let problem = Diagnostic::unknown("unknown-step", "step", id, ids.iter().map(|id| &**id));
                    self.report(setting, problem.range(0..id.len()));
                }
            }
        }
    }
}

/// File order as far as the wiring allows. Each cycle is reported once, on a step that is in it.
fn order(steps: &mut [Drafted]) -> Vec<usize> {
    let mut waiting: Vec<usize> = steps.iter().map(|step| step.links.len()).collect();
    let mut below = vec![Vec::new(); steps.len()];
    for (place, step) in steps.iter().enumerate() {
        step.links.iter().for_each(|link| below[link.step].push(place));
    }
    let mut ready: BTreeSet<usize> = (0..steps.len()).filter(|place| waiting[*place] == 0).collect();
    let mut order = Vec::new();
    while let Some(place) = ready.pop_first().or_else(|| break_cycle(steps, &mut waiting)) {
        order.push(place);
        for &next in &below[place] {
            if waiting[next] == 1 {
                ready.insert(next);
            }
            waiting[next] = waiting[next].saturating_sub(1);
        }
    }
    order
}

/// Every step that still waits has an input that waits, so following those leads into a cycle.
fn break_cycle(steps: &mut [Drafted], waiting: &mut [usize]) -> Option<usize> {
    let mut walked = Vec::new();
    let mut place = waiting.iter().position(|inputs| *inputs > 0)?;
    while !walked.contains(&place) {
        walked.push(place);
        place = steps[place].links.iter().map(|link| link.step).find(|above| waiting[*above] > 0)?;
    }
    let cycle = walked.into_iter().skip_while(|walked| *walked != place).chain([place]);
    let mut ids: Vec<&str> = cycle.map(|place| &*steps[place].id).collect();
    ids.reverse();
    let problem = Diagnostic::error("cycle", format!("the steps form a cycle: {}", ids.join(" → ")));
    steps[place].report("from", problem.help("Remove one of these wires."));
    waiting[place] = 0;
    Some(place)
}
