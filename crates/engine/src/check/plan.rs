//! A pipeline that passed its check.

use std::path::PathBuf;
use std::sync::Arc;

use pipewright_record::Fields;

use crate::document::Written;
use crate::step::Connections;
use crate::{Action, Environment, OnError, OutsideWrite, Shard};

pub struct Plan {
    pub(crate) name: Option<String>,
    pub(crate) environment: Environment,
    pub(crate) shard: Shard,
    /// The parameters that are yet to be given a value.
    pub(crate) placeholders: Vec<String>,
    /// Each after its inputs.
    pub(crate) nodes: Vec<Node>,
    /// One for each node.
    pub(crate) actions: Vec<Action>,
    pub(crate) connections: Connections,
    pub(crate) recording: Option<Arc<crate::Recording>>,
}

pub(crate) struct Node {
    pub id: String,
    pub inputs: Vec<Input>,
    /// Whether the first input is a side input, which is loaded whole.
    pub has_side_input: bool,
    pub ports: Vec<String>,
    pub on_error: OnError,
    /// False for an `execute_only` step and all below it.
    pub in_preview: bool,
    pub written: Written,
    /// Of the records that come in, or that a source gives.
    pub fields: Fields,
    pub identity: Option<String>,
    pub files: Vec<PathBuf>,
    pub share: super::Share,
    pub is_writer: bool,
    /// By which a recording knows a source that reads from outside.
    pub mark: Option<u128>,
    /// Of the records that leave by each port.
    pub outputs: Vec<Fields>,
    pub writes: Vec<OutsideWrite>,
}

impl Node {
    /// All but a side input.
    pub fn main_inputs(&self) -> &[Input] {
        &self.inputs[self.has_side_input.into()..]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Input {
    pub node: usize,
    pub port: usize,
}

impl Plan {
    pub(super) fn empty(environment: Environment) -> Self {
        Plan {
            name: None,
            environment,
            shard: Shard::WHOLE,
            placeholders: Vec::new(),
            nodes: Vec::new(),
            actions: Vec::new(),
            connections: Connections::new(),
            recording: None,
        }
    }

    /// The checked connections of one type.
    pub fn connections<T: Send + Sync + 'static>(&self) -> Vec<Arc<T>> {
        self.connections.values().filter_map(|connection| connection.clone()?.downcast().ok()).collect()
    }

    /// What a real run changes, with the id of the step that does it.
    pub fn writes(&self) -> impl Iterator<Item = (&str, &OutsideWrite)> {
        self.nodes.iter().flat_map(|node| node.writes.iter().map(|write| (node.id.as_str(), write)))
    }

    /// Has every step go on past failed records, and gives the ids of those that would have stopped.
    pub fn go_past_failures(&mut self) -> Vec<String> {
        let stopping = self.nodes.iter_mut().filter(|node| node.on_error == OnError::Stop);
        let relax = |node: &mut Node| {
            node.on_error = OnError::Discard;
            node.id.clone()
        };
        stopping.map(relax).collect()
    }

    /// The plan without the steps that a preview skips.
    pub(crate) fn for_preview(self) -> Plan {
        let mut places = Vec::new();
        let (mut nodes, mut actions) = (Vec::new(), Vec::new());
        for (mut node, action) in self.nodes.into_iter().zip(self.actions) {
            places.push(nodes.len());
            if node.in_preview {
                node.inputs.iter_mut().for_each(|input| input.node = places[input.node]);
                nodes.push(node);
                actions.push(action);
            }
        }
        Plan { nodes, actions, ..self }
    }
}
