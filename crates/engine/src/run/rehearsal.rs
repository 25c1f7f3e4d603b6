//! A dry run in which the shell sees the records that reach the ends of the graph.

use std::num::NonZero;

use pipewright_record::{Fault, Row};

use super::{Failure, Limits, RunOptions, RunReport, Surroundings, Tap};
use crate::check::Input;
use crate::{Mode, Plan, Port};

pub trait Witness: Sync {
    /// Some records of one of [`Plan::ends`], in the order of the run.
    fn rows(&self, end: &str, rows: &[Row]);

    /// A record failed, and the run goes on.
    fn failed(&self, _step: &str, _row: &Row, _fault: &Fault) {}
}

struct Watch<'w> {
    /// A port, and the end that its records count for.
    wires: Vec<(Input, String)>,
    steps: Vec<String>,
    witness: &'w dyn Witness,
}

impl Tap for Watch<'_> {
    fn rows(&self, node: usize, port: usize, rows: &[Row]) {
        let ends = self.wires.iter().filter(|(wire, _)| *wire == Input { node, port } && !rows.is_empty());
        ends.for_each(|(_, end)| self.witness.rows(end, rows));
    }

    fn tolerated(&self, step: usize, row: &Row, fault: &Fault) {
        self.witness.failed(&self.steps[step], row, fault);
    }

    fn failure(&self, _step: usize, _failure: Failure) {}

    fn rests_on_sample(&self, _step: usize) {}
}

impl Plan {
    /// The writers, and the loose ports of steps whose main port leads nowhere, as `id` or `id.port`.
    pub fn ends(&self) -> Vec<String> {
        let ends: indexmap::IndexSet<String> = self.end_wires().into_iter().map(|(_, end)| end).collect();
        ends.into_iter().collect()
    }

    /// Shows what goes into each writer, and what comes out of each other end. It keeps to one thread, so that the
    /// order is always the same and a fixed clock holds throughout.
    pub fn rehearse(self, options: &RunOptions, around: Surroundings, witness: &dyn Witness) -> RunReport {
        let limits = Limits { threads: NonZero::<usize>::MIN, ..options.limits };
        let steps = self.nodes.iter().map(|node| node.id.clone()).collect();
        let watch = Watch { wires: self.end_wires(), steps, witness };
        self.execute(Mode::DryRun, &RunOptions { dry_run: true, limits, ..options.clone() }, around, Some(&watch))
    }

    fn end_wires(&self) -> Vec<(Input, String)> {
        let is_taken = |wire: Input| self.nodes.iter().any(|node| node.inputs.contains(&wire));
        let mut wires = Vec::new();
        for (place, node) in self.nodes.iter().enumerate() {
            let wire = |port| Input { node: place, port };
            if node.is_writer {
                let inputs = node.inputs.iter().skip(node.has_side_input.into());
                wires.extend(inputs.map(|input| (*input, node.id.clone())));
            } else if !is_taken(wire(Port::MAIN.0)) {
                // A step such as `route` sends everything by ports of its own, which are ends where nothing takes them.
                let name =
                    |port: usize| if port == 0 { node.id.clone() } else { format!("{}.{}", node.id, node.ports[port]) };
                let loose = (0..node.ports.len()).filter(|port| *port != Port::ERRORS.0 && !is_taken(wire(*port)));
                wires.extend(loose.map(|port| (wire(port), name(port))));
            }
        }
        wires
    }
}
