//! Merges the parts of each group into one entry that has its results, and reads such an entry.

use pipewright_formula::{Reducer, Trouble};
use pipewright_record::codec::{Dictionary, Packer, read_count, write_count};
use pipewright_record::{Arena, Fault, Row, Value};

use super::Plan;
use super::gather::STATES;
use super::state::State;
use crate::holding::{Intake, Members, Room, damaged};

// What a result starts with.
const VALUE: u8 = 0;
const LIST: u8 = 1;
const TOO_MANY_DIGITS: u8 = 2;
const MIXED_TYPES: u8 = 3;
const TOO_LARGE: u8 = 4;

pub fn merge(
    members: Members,
    plan: &Plan,
    dictionary: &Dictionary,
    room: &Room,
    out: &mut Intake,
) -> Result<(), Fault> {
    let mut merger = Merger {
        plan,
        packer: dictionary.packer(),
        most_listed: room.most_at_once(),
        order: Vec::new(),
        cell: None,
        head: Vec::new(),
        states: Vec::new(),
        lists: vec![Vec::new(); plan.aggregates.len()],
        group: Vec::new(),
        group_first: u64::MAX,
    };
    members.each(|member| {
        let (&kind, payload) = member.payload.split_first().ok_or_else(damaged)?;
        let is_repeat = !member.starts_group && member.order == merger.order;
        if member.starts_group {
            merger.end_group(out)?;
        } else if kind == STATES && !is_repeat {
            merger.end_cell();
        }
        member.order.clone_into(&mut merger.order);
        match kind {
            STATES => merger.add_states(payload),
            _ if is_repeat => Some(()),
            _ => merger.add_member(payload),
        }
        .ok_or_else(damaged)
    })?;
    merger.end_group(out)
}

struct Merger<'m> {
    plan: &'m Plan,
    packer: Packer<'m>,
    most_listed: usize,
    /// Of the last entry.
    order: Vec<u8>,
    /// The position of its first record, and its count of records.
    cell: Option<(u64, u64)>,
    head: Vec<u8>,
    states: Vec<State>,
    /// For each aggregate, its packed members.
    lists: Vec<Vec<u8>>,
    /// The cells that have ended.
    group: Vec<u8>,
    group_first: u64,
}

impl Merger<'_> {
    fn add_states(&mut self, mut bytes: &[u8]) -> Option<()> {
        if self.cell.is_none() {
            self.states.extend(self.plan.aggregates.iter().map(|(aggregate, _)| State::new(aggregate.reducer)));
        }
        let (first, records) = self.cell.get_or_insert((u64::MAX, 0));
        let position = read_count(&mut bytes)?;
        *records += read_count(&mut bytes)?;
        self.states.iter_mut().try_for_each(|state| state.merge(&mut bytes))?;
        if position < *first {
            *first = position;
            bytes.clone_into(&mut self.head);
        }
        Some(())
    }

    fn add_member(&mut self, mut bytes: &[u8]) -> Option<()> {
        let slot = read_count(&mut bytes)? as usize;
        let State::Count(count) = self.states.get_mut(slot)? else { return None };
        *count += 1;
        if self.group.len() + weight(&self.lists[slot], *count) <= self.most_listed {
            self.lists[slot].extend_from_slice(bytes);
        }
        Some(())
    }

    fn end_cell(&mut self) {
        let Some((first, records)) = self.cell.take() else { return };
        let (out, room_left) = (&mut self.group, self.most_listed);
        self.group_first = self.group_first.min(first);
        write_count(first, out);
        write_count(records, out);
        out.extend_from_slice(&self.head);
        for ((state, list), (aggregate, _)) in self.states.drain(..).zip(&mut self.lists).zip(&self.plan.aggregates) {
            let result = match (&state, aggregate.reducer) {
                (&State::Count(count), Reducer::List) => {
                    if out.len() + weight(list, count) > room_left {
                        out.push(TOO_LARGE);
                    } else {
                        out.push(LIST);
                        write_count(count, out);
                        out.extend_from_slice(list);
                    }
                    list.clear();
                    continue;
                }
                (&State::Count(count), _) => Ok(Value::Int(count as i64)),
                (State::Total(total, count), Reducer::Mean) => total.mean(*count).map_err(|_| TOO_MANY_DIGITS),
                (State::Total(total, _), _) => total.sum().map_err(|_| TOO_MANY_DIGITS),
                (State::Pick(pick), _) if pick.types.is_mixed() => Err(MIXED_TYPES),
                (State::Pick(pick), _) => match pick.packed() {
                    Some(packed) => {
                        out.push(VALUE);
                        out.extend_from_slice(packed);
                        continue;
                    }
                    None => Ok(Value::Null),
                },
            };
            out.push(result.err().unwrap_or(VALUE));
            result.into_iter().for_each(|value| self.packer.value(value, out));
        }
    }

    fn end_group(&mut self, out: &mut Intake) -> Result<(), Fault> {
        self.end_cell();
        if self.group.is_empty() {
            return Ok(());
        }
        let first = std::mem::replace(&mut self.group_first, u64::MAX);
        out.push(&[&first.to_be_bytes()], |bytes| bytes.append(&mut self.group))
    }
}

/// What a list takes once it is unpacked.
fn weight(packed: &[u8], members: u64) -> usize {
    packed.len() + members as usize * size_of::<Value>()
}

pub struct Group<'a> {
    /// Has the special keys of the first record.
    pub(super) first: Row<'a>,
    pub(super) by: &'a [Value<'a>],
    pub(super) records: u64,
    pub(super) fault: Option<Fault>,
    pub cells: Vec<Cell<'a>>,
}

pub struct Cell<'a> {
    /// Empty outside a pivot.
    pub column: &'a str,
    pub records: u64,
    /// One for each aggregate.
    pub results: &'a [Value<'a>],
}

impl<'a> Group<'a> {
    pub(super) fn read(
        mut bytes: &'a [u8],
        plan: &Plan,
        dictionary: &'a Dictionary,
        room: &Room,
        arena: &'a Arena,
    ) -> Option<Self> {
        let (mut cells, mut fault, mut earliest) = (Vec::new(), None, None);
        while !bytes.is_empty() {
            let (position, records) = (read_count(&mut bytes)?, read_count(&mut bytes)?);
            let row = dictionary.row(&mut bytes, arena)?;
            let Value::List([by @ .., column]) = dictionary.value(&mut bytes, arena)? else { return None };
            if earliest.is_none_or(|(first, _, _)| position < first) {
                earliest = Some((position, row, by));
            }
            let results = arena.bump().alloc_slice_fill_copy(plan.aggregates.len(), Value::Null);
            for (result, (aggregate, setting)) in results.iter_mut().zip(&plan.aggregates) {
                let read = match *bytes.split_off_first()? {
                    VALUE => Ok(dictionary.value(&mut bytes, arena)?),
                    LIST => Ok(read_list(&mut bytes, dictionary, arena)?),
                    TOO_MANY_DIGITS => Err(aggregate.explain(Trouble::TooManyDigits)),
                    MIXED_TYPES => Err(aggregate.explain(Trouble::Clash)),
                    _ => Err(room.refusal(&format!("the values of `{}` take", aggregate.name), "Make smaller groups")),
                };
                match read {
                    Ok(value) => *result = value,
                    Err(met) => _ = fault.get_or_insert(met.setting(setting)),
                }
            }
            cells.push(Cell { column: if let Value::Text(name) = column { name } else { "" }, records, results });
        }
        let (_, first, by) = earliest?;
        Some(Group { first, by, records: cells.iter().map(|cell| cell.records).sum(), fault, cells })
    }
}

fn read_list<'a>(bytes: &mut &'a [u8], dictionary: &'a Dictionary, arena: &'a Arena) -> Option<Value<'a>> {
    let length = usize::try_from(read_count(bytes)?).ok().filter(|length| *length <= bytes.len())?;
    let members = arena.bump().alloc_slice_fill_copy(length, Value::Null);
    for member in members.iter_mut() {
        *member = dictionary.value(bytes, arena)?;
    }
    Some(Value::List(members))
}
