//! Picks the followed record, and what is made of it, from all that passes in a preview.

use std::mem::take;
use std::ops::Range;

use parking_lot::Mutex;
use pipewright_record::{Cell, Fields, Row};

use super::changes::{self, Leaves};
use super::company::{self, Dependence, Need};
use super::{Arrival, Departure, FollowOptions, Refusal, Visit};
use crate::check::Input;
use crate::run::{Failure, NoteAt, Tap};
use crate::step::ERROR_KEYS;
use crate::{Action, Note, OnError, Plan, Port, Reckoning, Reliance};

/// At one step.
const MOST_DEPARTURES: usize = 50;
const MOST_REMARKS: usize = 500;

pub(super) struct Follower {
    windows: Vec<Range<u64>>,
    stations: Mutex<Vec<Station>>,
}

/// A step, and what has been seen of the record there.
struct Station {
    id: String,
    inputs: Vec<Input>,
    has_side_input: bool,
    ports: Vec<(String, Fields)>,
    on_error: OnError,
    reliance: Reliance,
    needs: Vec<Need>,
    /// The source and id under which the record came. Below a group, they are those of the group's first record.
    names: Vec<(String, u64)>,
    groups: Vec<Vec<u8>>,
    /// Each with its port.
    left: Vec<(usize, Vec<(String, Cell)>)>,
    departed: usize,
    highest_id: u64,
    requests: Requests,
    reckonings: Vec<Reckoning>,
    notes: Vec<Note>,
}

/// A request is noted with its first record, and its records leave in order. So counting both tells which one has ours.
#[derive(Default)]
struct Requests {
    passed: usize,
    own_turns: Vec<usize>,
    covered: usize,
    places: Vec<usize>,
    is_in_last: bool,
}

impl Station {
    fn knows(&self, source: &str, id: u64) -> bool {
        self.names.iter().any(|(own_source, own_id)| *own_id == id && own_source == source)
    }

    fn is_own(&mut self, port: usize, row: &Row) -> bool {
        match &mut self.reliance {
            Reliance::Group { of_result, .. } if Port(port) == Port::MAIN => self.groups.contains(&of_result(row)),
            _ => self.knows(row.origin.source, row.id),
        }
    }

    fn receive(&mut self, from: Input, row: &Row) {
        if !self.inputs[self.has_side_input.into()..].contains(&from) {
            return;
        }
        if !self.knows(row.origin.source, row.id) {
            self.names.push((row.origin.source.into(), row.id));
        }
        if let Reliance::Group { of_member, .. } = &mut self.reliance {
            self.groups.push(of_member(row));
        }
    }
}

impl Follower {
    /// `None` if the plan lacks the source.
    pub fn new(plan: &mut Plan, options: &FollowOptions) -> Option<Self> {
        let followed = plan.nodes.iter().position(|node| node.id == options.source && node.inputs.is_empty())?;
        let operators = plan.actions.iter().map(|it| if let Action::Operator(own) = it { Some(own) } else { None });
        let asks = operators.clone().flatten().any(|operator| operator.asks_about_each());
        let reliances: Vec<_> = operators.map(|it| it.map_or(Reliance::Nothing, |own| own.reliance())).collect();
        let needs = company::needs(&plan.nodes, &reliances, followed);
        let windows = company::windows(&needs, followed, options, asks);
        let stations = plan.nodes.iter_mut().zip(reliances).zip(needs).map(|((node, reliance), needs)| Station {
            id: node.id.clone(),
            inputs: node.inputs.clone(),
            has_side_input: node.has_side_input,
            ports: node.ports.iter().cloned().zip(take(&mut node.outputs)).collect(),
            on_error: node.on_error,
            reliance,
            needs,
            names: Vec::from_iter((node.id == options.source).then(|| (node.id.clone(), options.id))),
            groups: Vec::new(),
            left: Vec::new(),
            departed: 0,
            highest_id: 0,
            requests: Requests::default(),
            reckonings: Vec::new(),
            notes: Vec::new(),
        });
        Some(Follower { windows, stations: Mutex::new(stations.collect()) })
    }

    pub fn note(&self, step: &str, NoteAt { id, source, note }: NoteAt) {
        let mut stations = self.stations.lock();
        let Some(station) = stations.iter_mut().find(|station| station.id == step) else { return };
        let is_own = match &note {
            Note::Request { records, .. } if matches!(station.reliance, Reliance::Batch(_)) => {
                let Requests { own_turns, covered, places, is_in_last, .. } = &mut station.requests;
                let turn = own_turns.iter().find(|turn| (*covered..*covered + records).contains(turn));
                places.extend(turn.map(|turn| turn - *covered + 1));
                (*covered, *is_in_last) = (*covered + records, turn.is_some());
                turn.is_some()
            }
            _ => station.knows(&source, id),
        };
        if is_own && station.notes.len() < MOST_REMARKS {
            station.notes.push(note);
        }
    }

    pub fn into_visits(self) -> Vec<Visit> {
        let stations = self.stations.into_inner();
        stations.iter().filter_map(|station| visit(station, &stations, &self.windows)).collect()
    }
}

impl Tap for Follower {
    fn windows(&self) -> Option<Vec<Range<u64>>> {
        Some(self.windows.clone())
    }

    fn rows(&self, step: usize, port: usize, rows: &[Row]) {
        let mut stations = self.stations.lock();
        let Some((station, below)) = stations[step..].split_first_mut() else { return };
        for row in rows {
            station.highest_id = station.highest_id.max(row.id);
            let turn = station.requests.passed;
            station.requests.passed += usize::from(Port(port) == Port::MAIN);
            if !station.is_own(port, row) {
                continue;
            }
            station.departed += 1;
            if station.left.len() < MOST_DEPARTURES {
                station.requests.own_turns.extend((Port(port) == Port::MAIN).then_some(turn));
                station.left.push((port, Cell::fields(row.record)));
                below.iter_mut().for_each(|next| next.receive(Input { node: step, port }, row));
            }
        }
    }

    fn follows(&self, step: usize, row: &Row) -> bool {
        self.stations.lock()[step].knows(row.origin.source, row.id)
    }

    fn reckoning(&self, step: usize, reckoning: Reckoning) {
        let reckonings = &mut self.stations.lock()[step].reckonings;
        reckonings.extend((reckonings.len() < MOST_REMARKS).then_some(reckoning));
    }

    /// That of the followed record shows at its port, and those of the others are no part of its story.
    fn failure(&self, _step: usize, _failure: Failure) {}

    fn rests_on_sample(&self, _step: usize) {}
}

fn visit(station: &Station, stations: &[Station], windows: &[Range<u64>]) -> Option<Visit> {
    let arrivals_by = |inputs: &[Input]| {
        let mut arrivals = Vec::new();
        for input in inputs {
            let above = &stations[input.node];
            let (port, known) = &above.ports[input.port];
            for (departure, (_, fields)) in above.left.iter().enumerate().filter(|(_, left)| left.0 == input.port) {
                let arrival = Arrival { step: above.id.clone(), port: port.clone(), departure };
                arrivals.push((arrival, Leaves::of(fields, known)));
            }
        }
        arrivals
    };
    let (side, main) = station.inputs.split_at(station.has_side_input.into());
    let is_looked_up = !main.is_empty() && station.names.is_empty();
    let (arrivals, before): (Vec<_>, Vec<_>) = arrivals_by(if is_looked_up { side } else { main }).into_iter().unzip();
    if arrivals.is_empty() && station.left.is_empty() {
        return None;
    }

    let mut is_taken = vec![false; before.len()];
    let departure = |(port, fields): &(usize, Vec<(String, Cell)>)| {
        let (name, known) = &station.ports[*port];
        let refused = refusal(name, fields).zip(known.members.get("original"));
        let (refusal, after) = match refused {
            Some(((refusal, original), known)) => (Some(refusal), Leaves::of(original, known)),
            None => (None, Leaves::of(fields, known)),
        };
        let likeness = |place: &usize| (before[*place].likeness(&after), !is_taken[*place], usize::MAX - place);
        let arrival = (0..before.len()).max_by_key(likeness);
        arrival.into_iter().for_each(|place| is_taken[place] = true);
        let is_group = matches!(station.reliance, Reliance::Group { .. });
        let fields = changes::between(arrival.map_or(&after, |place| &before[place]), &after, is_group);
        Departure { port: name.clone(), arrival, fields, refusal }
    };
    let departures = station.left.iter().map(departure).collect();

    let is_unmet = |need: &Need| {
        let window = &windows[need.source];
        let looks_further = need.later == u64::MAX || (need.later > 0 && station.requests.is_in_last);
        window.start > 1 || (looks_further && stations[need.source].highest_id + 1 >= window.end)
    };
    Some(Visit {
        step: station.id.clone(),
        arrivals,
        is_looked_up,
        departures,
        departed: station.departed,
        reckonings: station.reckonings.clone(),
        notes: station.notes.clone(),
        places: station.requests.places.clone(),
        dependence: Dependence::of(&station.reliance).filter(|_| !is_looked_up),
        is_unsure: !is_looked_up && station.needs.iter().any(is_unmet),
        stops_on_error: station.on_error == OnError::Stop,
    })
}

/// Why a record left by a port for errors, and the record as it came.
fn refusal<'f>(port: &str, fields: &'f [(String, Cell)]) -> Option<(Refusal, &'f [(String, Cell)])> {
    let is_wrapped = matches!(port, "errors" | "rejected") && fields.iter().map(|(key, _)| key).eq(ERROR_KEYS);
    let [error, reason, resolution, _, (_, Cell::Record { record })] = fields else { return None };
    let text = |(_, cell): &(String, Cell)| if let Cell::Text(text) = cell { Some(text.clone()) } else { None };
    is_wrapped.then_some((Refusal { error: text(error)?, reason: text(reason)?, resolution: text(resolution) }, record))
}
