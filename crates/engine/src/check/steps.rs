//! Checks each step with the fields that reach it, and plans those that are sound.

use indexmap::IndexMap;
use pipewright_record::{Certainty, Diagnostic, Fields, Setting};
use serde_json::Value as Json;

use super::graph::{Drafted, Graph, shared_keys};
use super::{Checked, FieldInfo, Input, Node, StepReport};
use crate::document::{Conformer, Execution, Written};
use crate::step::{Findings, Scope};
use crate::{Checker, OnError};

/// What the steps below need to know of a step.
struct Seen {
    id: String,
    ports: IndexMap<String, Fields>,
    on_error: OnError,
    /// The strictest of the step's own and those above it.
    execution: Execution,
    /// Its place in the plan, if it has one.
    node: Option<usize>,
    /// Whether `ports` is complete, as it is once the step's own check has run.
    knows_ports: bool,
    used_ports: Vec<usize>,
}

pub(super) fn check(graph: Graph, scope: &Scope, checked: &mut Checked) {
    let shared_keys = shared_keys();
    let mut steps: Vec<Option<Drafted>> = graph.steps.into_iter().map(Some).collect();
    let mut seen: Vec<Option<Seen>> = steps.iter().map(|_| None).collect();
    let mut last_lineage = 0;
    for place in graph.order {
        let Some(mut step) = steps[place].take() else { continue };
        let has_side_input = step.links.first().is_some_and(|link| link.is_side);
        let Gathered { mut input, side_input, inputs, execution } = gather(&mut step, &mut seen);
        input.mark_new(&mut last_lineage);
        let mut findings = Findings::new(&input, step.kind.map_or(&[], |kind| kind.about.ports));
        findings.problems = step.findings;
        let mut written = Written { raw: step.raw, filled: Json::Null };

        // Parking a step must not block the rest, whatever it lacks.
        let is_disabled = execution == Execution::Disabled;
        let mut checker =
            Checker { id: &step.id, scope, input: &input, side_input: &side_input, findings: &mut findings };
        let kind = step.kind.filter(|_| !is_disabled);
        let action =
            kind.and_then(|kind| check_settings(&mut written, &kind.schema, &shared_keys, kind.check, &mut checker));
        let mark = if matches!(action, Some(crate::Action::Source(_))) { checker.mark_source() } else { None };
        let is_writer = kind.is_some_and(|kind| kind.about.family == crate::Family::Writer);
        if is_disabled {
            findings.problems.retain(|finding| finding.diagnostic.code != "not-connected");
            findings.remark = Some("Does not run: this step or one above it is disabled.".into());
        }

        let Findings { problems, mut ports, remark, identity, files, share, writes, .. } = findings;
        ports.values_mut().for_each(|fields| fields.mark_new(&mut last_lineage));
        checked.report.problems.extend(problems.into_iter().map(|finding| written.problem(Some(&step.id), finding)));
        let names: Vec<String> = ports.keys().cloned().collect();
        let (arriving, leaving) = (FieldInfo::all(&input), FieldInfo::all(&ports[0]));
        let report = StepReport { ports: names.clone(), input: arriving, output: leaving, remark };
        checked.report.steps.insert(step.id.clone(), report);

        let (on_error, plan) = (step.common.on_error, &mut checked.sound);
        let knows_ports = action.is_some();
        let node = action.zip(inputs).map(|(action, inputs)| {
            let in_preview = execution == Execution::ValidateAndExecute;
            let fields = if inputs.is_empty() { ports[0].clone() } else { input };
            let share = share.completed(&action, kind.map(|kind| kind.about.family));
            plan.actions.push(action);
            plan.nodes.push(Node {
                id: step.id.clone(),
                inputs,
                has_side_input,
                ports: names,
                on_error,
                in_preview,
                written,
                fields,
                identity,
                files,
                share,
                is_writer,
                mark,
                outputs: Vec::new(),
                writes,
            });
            plan.nodes.len() - 1
        });
        let used_ports = Vec::new();
        seen[place] = Some(Seen { id: step.id, ports, on_error, execution, node, knows_ports, used_ports });
    }
    checked.report.problems.extend(seen.iter().flatten().filter_map(loose_errors));
    for (node, ports) in seen.into_iter().flatten().filter_map(|step| Some((step.node?, step.ports))) {
        checked.sound.nodes[node].outputs = ports.into_values().collect();
    }
}

struct Gathered {
    input: Fields,
    side_input: Fields,
    /// If all of them are planned.
    inputs: Option<Vec<Input>>,
    execution: Execution,
}

fn gather(step: &mut Drafted, seen: &mut [Option<Seen>]) -> Gathered {
    let mut side_input = Fields::unknown();
    let mut execution = step.common.execution;
    let (mut fields, mut inputs): (Vec<Fields>, Vec<Option<Input>>) = Default::default();
    for link in std::mem::take(&mut step.links) {
        let port = seen[link.step].as_mut().and_then(|above| {
            execution = execution.max(above.execution);
            let port = port_of(above, &link.port).map_err(|problem| step.report(&link.setting, *problem)).ok()??;
            above.used_ports.push(port);
            Some((&*above, port))
        });
        let known = port.map_or_else(Fields::unknown, |(above, port)| above.ports[port].clone());
        if link.is_side {
            side_input = known;
        } else {
            fields.push(known);
        }
        inputs.push(port.and_then(|(above, port)| Some(Input { node: above.node?, port })));
    }
    let merged = fields.into_iter().reduce(|mut merged, other| {
        merged.merge(&other);
        merged
    });
    Gathered {
        input: merged.unwrap_or_else(Fields::unknown),
        side_input,
        inputs: inputs.into_iter().collect(),
        execution,
    }
}

fn port_of(above: &Seen, name: &str) -> Result<Option<usize>, Box<Diagnostic>> {
    let id = &above.id;
    match above.ports.get_index_of(name) {
        Some(_) if name == "errors" && above.on_error != OnError::Route => {
            let problem = Diagnostic::error("unrouted-errors", format!("no record leaves `{id}` by `errors`"));
            Err(problem.help(format!("Set `on_error` of `{id}` to `route`.")).into())
        }
        None if above.knows_ports => {
            let problem = Diagnostic::unknown("unknown-port", "port", name, above.ports.keys().map(|port| &**port));
            Err(problem.range(id.len() + 1..id.len() + 1 + name.len()).into())
        }
        found => Ok(found),
    }
}

fn loose_errors(step: &Seen) -> Option<crate::Problem> {
    let errors = step.ports.get_index_of("errors")?;
    if step.on_error != OnError::Route || step.node.is_none() || step.used_ports.contains(&errors) {
        return None;
    }
    let warning = Diagnostic::warning("loose-errors", "failed records are routed, but no step takes them")
        .help(format!("Connect a step to `{}.errors`, or they are only counted.", step.id));
    let finding = crate::document::Finding::of_value("on_error".into(), warning);
    Some(Written::default().problem(Some(&step.id), finding))
}

/// Fills in and checks the settings of a step or connection. `None` if anything is wrong with it.
pub(super) fn check_settings<T>(
    written: &mut Written,
    schema: &Json,
    other_keys: &[&str],
    check: fn(&Json, &mut Checker) -> serde_json::Result<Option<T>>,
    checker: &mut Checker,
) -> Option<T> {
    let mut conformer = Conformer::new(Some(&checker.scope.params));
    written.filled = conformer.object(written.raw.as_object()?, schema, other_keys, &Setting::default()).into();
    checker.findings.problems.extend(conformer.findings);
    checker.findings.typed_paths = conformer.typed_paths;
    checker.mark_settings(&written.filled);
    let checked = check(&written.filled, checker);
    if checker.findings.has_errors() {
        // What was left out may be what made a field, so steps below must not take its absence for a slip.
        checker.findings.ports.values_mut().for_each(|fields| fields.certainty = Certainty::Unknown);
        return None;
    }
    let reason = match checked {
        Ok(Some(checked)) => return Some(checked),
        Ok(None) => "the settings are incomplete".into(),
        Err(error) => error.to_string(),
    };
    checker.report(Setting::default(), Diagnostic::error("bad-settings", reason));
    None
}
