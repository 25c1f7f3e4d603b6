//! Which other records must be read along with the followed one.

use std::ops::Range;

use serde::Serialize;
use ts_rs::TS;

use super::FollowOptions;
use crate::Reliance;
use crate::check::Node;
use crate::run::relatives::Relatives;
use crate::run::shared::PREVIEWED_SIDE_RECORDS;

/// On either side of the followed record, unless the user asks for all.
const MOST_NEIGHBOURS: u64 = 5_000;
/// Where each of them may cost a request.
const MOST_NEIGHBOURS_ASKED_ABOUT: u64 = 200;
/// Of the records after the followed one, many may be dropped before they can join its batch.
const READ_FOR_EACH_IN_BATCH: u64 = 10;

/// How other records bear on what a step makes of the followed one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Dependence {
    Earlier,
    Batch,
    All,
    Group,
}

impl Dependence {
    pub(super) fn of(reliance: &Reliance) -> Option<Self> {
        match reliance {
            Reliance::Nothing | Reliance::Order => None,
            Reliance::Earlier => Some(Dependence::Earlier),
            Reliance::Batch(_) => Some(Dependence::Batch),
            Reliance::All => Some(Dependence::All),
            Reliance::Group { .. } => Some(Dependence::Group),
        }
    }
}

/// What one step needs of one source.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Need {
    pub source: usize,
    /// How many records after the followed one, besides all before it.
    pub later: u64,
    pub is_side: bool,
}

/// For each step, what it needs to treat a record of `followed` truly.
pub(super) fn needs(nodes: &[Node], reliances: &[Reliance], followed: usize) -> Vec<Vec<Need>> {
    let mut needs = vec![Vec::new(); nodes.len()];
    let with_those_above = |step| Relatives { nodes, step }.above().into_iter().chain([step]);
    let sources_of = |step| with_those_above(step).filter(|above| nodes[*above].inputs.is_empty());
    for step in (Relatives { nodes, step: followed }).below() {
        let (side, main) = nodes[step].inputs.split_at(nodes[step].has_side_input.into());
        if !main.iter().any(|input| sources_of(input.node).any(|source| source == followed)) {
            continue;
        }
        let is_reordered = || {
            let mut above = main.iter().flat_map(|input| with_those_above(input.node));
            above.any(|above| matches!(reliances[above], Reliance::Order | Reliance::Group { .. }))
        };
        let later = match reliances[step] {
            Reliance::Nothing | Reliance::Order => None,
            Reliance::Earlier if !is_reordered() => Some(0),
            Reliance::Batch(most) if !is_reordered() => Some(most.saturating_mul(READ_FOR_EACH_IN_BATCH)),
            _ => Some(u64::MAX),
        };
        let of_sides = side.iter().flat_map(|input| sources_of(input.node));
        needs[step].extend(of_sides.map(|source| Need { source, later: u64::MAX, is_side: true }));
        for (source, later) in main.iter().flat_map(|input| sources_of(input.node)).filter_map(|it| Some((it, later?)))
        {
            needs[step].push(Need { source, later: if source == followed { later } else { u64::MAX }, is_side: false });
        }
    }
    needs
}

/// For each source, the ids to read.
pub(super) fn windows(needs: &[Vec<Need>], followed: usize, options: &FollowOptions, asks: bool) -> Vec<Range<u64>> {
    let usual = if asks { MOST_NEIGHBOURS_ASKED_ABOUT } else { MOST_NEIGHBOURS };
    let (id, most) = (options.id.max(1), if options.in_full { u64::MAX } else { usual });
    let mut windows = vec![1..1; needs.len()];
    windows[followed] = id..id.saturating_add(1);
    for &Need { source, later, is_side } in needs.iter().flatten() {
        let last = match (source == followed, is_side) {
            (true, _) if options.in_full && later > 0 => u64::MAX,
            (true, _) => id.saturating_add(later.min(most)),
            (false, true) => most.max(PREVIEWED_SIDE_RECORDS),
            (false, false) => most,
        };
        let first = if source == followed { id.saturating_sub(most).max(1) } else { 1 };
        windows[source] = first..windows[source].end.max(last.saturating_add(1));
    }
    windows
}
