//! A pipeline that passed its check.

use std::path::PathBuf;
use std::sync::Arc;

use pipewright_record::Fields;

use crate::document::Written;
use crate::step::Connections;
use crate::{Action, Environment, OnError};

pub struct Plan {
    pub(crate) name: Option<String>,
    pub(crate) environment: Environment,
    /// Each after its inputs.
    pub(crate) nodes: Vec<Node>,
    /// One for each node.
    pub(crate) actions: Vec<Action>,
    pub(crate) connections: Connections,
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Input {
    pub node: usize,
    pub port: usize,
}

impl Plan {
    pub(super) fn empty(environment: Environment) -> Self {
        Plan { name: None, environment, nodes: Vec::new(), actions: Vec::new(), connections: Connections::new() }
    }

    /// The checked connections of one type.
    pub fn connections<T: Send + Sync + 'static>(&self) -> Vec<Arc<T>> {
        self.connections.values().filter_map(|connection| connection.clone()?.downcast().ok()).collect()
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
