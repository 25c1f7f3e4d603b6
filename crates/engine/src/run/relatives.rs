//! Which steps are above and below a step.

use std::path::Path;

use crate::check::{Input, Node};
use crate::{Place, Port};

pub(super) struct Relatives<'n> {
    pub nodes: &'n [Node],
    pub step: usize,
}

impl<'n> Relatives<'n> {
    /// The places of the steps whose records can reach this one, through side inputs too.
    pub fn above(&self) -> Vec<usize> {
        let mut is_above = vec![false; self.step + 1];
        for (place, node) in self.nodes[..=self.step].iter().enumerate().rev() {
            if place == self.step || is_above[place] {
                node.inputs.iter().for_each(|input| is_above[input.node] = true);
            }
        }
        (0..self.step).filter(|place| is_above[*place]).collect()
    }

    pub fn below(&self) -> Vec<usize> {
        let mut is_reached = vec![false; self.nodes.len()];
        for (place, node) in self.nodes.iter().enumerate().skip(self.step) {
            is_reached[place] = place == self.step || node.inputs.iter().any(|input| is_reached[input.node]);
        }
        (self.step + 1..self.nodes.len()).filter(|place| is_reached[*place]).collect()
    }

    fn at(&self, places: Vec<usize>) -> impl Iterator<Item = &'n Node> {
        places.into_iter().map(|place| &self.nodes[place])
    }
}

impl Place for Relatives<'_> {
    fn step_id(&self) -> &str {
        &self.nodes[self.step].id
    }

    fn is_used(&self, port: Port) -> bool {
        self.nodes.iter().any(|node| node.inputs.contains(&Input { node: self.step, port: port.0 }))
    }

    fn identities_above(&self) -> Vec<&str> {
        self.at(self.above()).filter_map(|node| node.identity.as_deref()).collect()
    }

    fn identities_below(&self) -> Vec<&str> {
        self.at(self.below()).filter_map(|node| node.identity.as_deref()).collect()
    }

    fn files_above(&self) -> Vec<&Path> {
        self.at(self.above()).flat_map(|node| &node.files).map(|file| &**file).collect()
    }

    fn settings_below(&self) -> String {
        self.at(self.below()).map(|node| node.written.filled.to_string()).collect()
    }
}
