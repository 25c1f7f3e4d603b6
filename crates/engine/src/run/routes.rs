//! Decides what each pass reads, and where its rows go.
//!
//! A step reads its inputs one after another. Rows for the input whose turn it is flow straight through; rows for a
//! later one are spilled, and become the feed of a later pass. So a step has at most one live input in a pass, and two
//! sources that are merged need no spill at all.

use std::collections::HashMap;

use super::shared::Shared;
use crate::check::{Input, Node};
use crate::{Holding, Port, Schedule, Spill};

/// A step, and the place of one of its inputs.
pub(super) type Wire = (usize, usize);

pub(super) enum Entry {
    Source(usize),
    /// Rows that waited on a wire into this step.
    Spilled(usize, Spill),
    /// The whole of this step's side input.
    Side(usize, Spill),
    /// What this step held until its input ended.
    Held(usize),
}

#[derive(Default)]
pub(super) struct Route {
    /// The steps that get rows, each after its input. `None` stands for the pass's spilled rows.
    pub stops: Vec<(usize, Option<Input>)>,
    pub spilled: Vec<(Wire, Input)>,
}

pub(super) struct Routes<'r> {
    nodes: &'r [Node],
    schedules: &'r [Schedule],
    holdings: &'r [Holding],
    /// For each step, whether it gets records. Not all do in a search.
    is_wanted: Vec<bool>,
    /// For each step, whether it has yet to release what it holds.
    is_holding: Vec<bool>,
    /// Last first.
    unread: Vec<usize>,
    /// For each step, the place of the input whose turn it is.
    current: Vec<usize>,
    pub spills: HashMap<Wire, Spill>,
}

impl<'r> Routes<'r> {
    pub fn new(Shared { nodes, schedules, holdings, tap, .. }: &'r Shared) -> Self {
        let is_holding = holdings.iter().map(|holding| *holding != Holding::Nothing).collect();
        let mut unread = sources_as_needed(nodes);
        let is_wanted: Vec<bool> = (0..nodes.len()).map(|step| tap.is_none_or(|tap| tap.wants(step))).collect();
        unread.retain(|source| is_wanted[*source]);
        unread.reverse();
        let (current, spills) = (vec![0; nodes.len()], HashMap::new());
        Routes { nodes, schedules, holdings, is_wanted, is_holding, unread, current, spills }
    }

    pub fn next(&mut self) -> Option<(Entry, Route)> {
        self.spills.retain(|_, spill| !spill.is_empty());
        let mut is_done = Vec::new();
        for (step, node) in self.nodes.iter().enumerate() {
            while let Some(input) = node.inputs.get(self.current[step]) {
                let wire = (step, self.current[step]);
                if self.is_at_side(step) && is_done[input.node] {
                    self.current[step] += 1;
                    return Some((Entry::Side(step, self.spills.remove(&wire).unwrap_or_default()), Route::default()));
                } else if !self.is_at_side(step)
                    && let Some(spill) = self.spills.remove(&wire)
                {
                    return Some((Entry::Spilled(step, spill), self.route(step, vec![(step, None)])));
                } else if !is_done[input.node] {
                    break;
                }
                self.current[step] += 1;
            }
            let has_read_all = self.current[step] == node.inputs.len() && !self.unread.contains(&step);
            if has_read_all && std::mem::take(&mut self.is_holding[step]) {
                return Some((Entry::Held(step), self.route(step, Vec::new())));
            }
            is_done.push(has_read_all);
        }
        self.unread.pop().map(|source| (Entry::Source(source), self.route(source, Vec::new())))
    }

    fn is_at_side(&self, step: usize) -> bool {
        self.nodes[step].has_side_input && self.current[step] == 0
    }

    fn route(&self, first: usize, stops: Vec<(usize, Option<Input>)>) -> Route {
        let mut route = Route { stops, spilled: Vec::new() };
        // For each step that gets rows, how many in-turn steps they have met when they leave it.
        let mut turns_met = HashMap::from([(first, 0)]);
        for (step, node) in self.nodes.iter().enumerate().skip(first + 1).filter(|(step, _)| self.is_wanted[*step]) {
            for (place, input) in node.inputs.iter().enumerate() {
                let Some(&met) = turns_met.get(&input.node) else { continue };
                let holds_all = self.is_holding[input.node] && self.holdings[input.node] == Holding::All;
                if holds_all && Port(input.port) != Port::ERRORS {
                    continue;
                }
                if place == self.current[step] && !self.is_at_side(step) && !self.spills.contains_key(&(step, place)) {
                    turns_met.insert(step, met + usize::from(self.schedules[step] == Schedule::InTurn));
                    route.stops.push((step, Some(*input)));
                } else {
                    route.spilled.push(((step, place), *input));
                }
            }
        }
        // Steps that act on the world go last, so that a failure on another branch still holds them back.
        route.stops.sort_by_key(|(step, _)| turns_met[step]);
        route
    }
}

/// The sources in the order in which merges want their records.
fn sources_as_needed(nodes: &[Node]) -> Vec<usize> {
    let mut is_end = vec![true; nodes.len()];
    nodes.iter().flat_map(|node| &node.inputs).for_each(|input| is_end[input.node] = false);
    let mut pending: Vec<usize> = (0..nodes.len()).rev().filter(|step| is_end[*step]).collect();
    let (mut is_seen, mut sources) = (vec![false; nodes.len()], Vec::new());
    while let Some(step) = pending.pop() {
        if !std::mem::replace(&mut is_seen[step], true) {
            sources.extend(nodes[step].inputs.is_empty().then_some(step));
            pending.extend(nodes[step].inputs.iter().rev().map(|input| input.node));
        }
    }
    sources
}
