//! One worker's table of cells.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use pipewright_engine::{Claim, Outcome, Outlet, Worker};
use pipewright_formula::{Evaluator, Reducer};
use pipewright_record::codec::{Dictionary, Packer, write_count};
use pipewright_record::{Accessor, Arena, Fault, Record, Row, Value};

use super::Plan;
use super::state::State;
use crate::deletion::DeletionMark;
use crate::holding::key::{self, KeyReader};
use crate::holding::{Grouper, GrouperIntake, KeyTable, Keys, Positions, Room, warm};

/// What a payload starts with, and what follows the column in an entry's order. So a cell's states come first.
pub const STATES: u8 = 0;
pub const MEMBER: u8 = 1;

pub struct Gatherer<'s> {
    by: KeyReader,
    column: Option<Accessor>,
    /// The column names that this worker has had admitted.
    admitted: KeyTable,
    arguments: Vec<Evaluator>,
    /// Unless deletions are groups of their own.
    deletion: Option<DeletionMark>,
    positions: Positions,
    keys: Keys,
    table: Table<'s>,
}

struct Table<'s> {
    plan: &'s Plan,
    room: &'s Room,
    has_groups: &'s AtomicBool,
    cells: Cells,
    claim: Claim,
    scratch: Vec<u8>,
    packer: Packer<'s>,
    intake: GrouperIntake<'s>,
}

#[derive(Default)]
struct Cells {
    keys: KeyTable,
    cells: Vec<Cell>,
    /// How many records each cell has. They are apart from the cells, which adding a record then need not fetch.
    counts: Vec<u64>,
    /// For each cell, one for each aggregate.
    states: Vec<State>,
    heads: Vec<u8>,
    /// The distinct values that were sent on already.
    distinct: KeyTable,
    picked_bytes: usize,
}

struct Cell {
    first: u64,
    group_length: usize,
    /// The first record's special keys, and its values of `by` with the column's name after them.
    head: Range<usize>,
}

/// A group's key, and then its column's.
#[derive(Clone, Copy)]
struct CellKey<'k> {
    bytes: &'k [u8],
    group_length: usize,
}

impl<'s> Gatherer<'s> {
    pub fn new(plan: &'s Plan, dictionary: &'s Dictionary, grouper: &'s Grouper, has_groups: &'s AtomicBool) -> Self {
        let (room, packer, intake) = (grouper.room(), dictionary.packer(), grouper.intake());
        let (cells, scratch) = Default::default();
        Gatherer {
            by: KeyReader::new(&plan.by.paths),
            column: plan.columns.as_ref().map(|columns| Accessor::new(columns.field.clone())),
            admitted: KeyTable::default(),
            arguments: plan.aggregates.iter().map(|(it, _)| it.argument.evaluator(&plan.params)).collect(),
            deletion: (!plan.takes_deletions()).then(DeletionMark::default),
            positions: Positions::default(),
            keys: Keys::default(),
            table: Table { plan, room, has_groups, cells, claim: room.budget.claim(), scratch, packer, intake },
        }
    }

    /// So that a count of no records is 0, rather than no record.
    pub fn add_empty_group(mut self, row: &Row) -> Result<(), Fault> {
        self.table.cell(CellKey { bytes: &[], group_length: 0 }, row, 0, &[Value::Null]);
        self.end_pass()
    }
}

impl Worker for Gatherer<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let Gatherer { by, column, admitted, arguments, deletion, positions, keys, table } = self;
        let (plan, arguments, arena) = (table.plan, &*arguments, out.arena());
        let name_of = |row: &Row<'a>| column.as_ref().map(|column| column.read_or_null(row));
        let mut group_lengths = Vec::with_capacity(rows.len());
        keys.fill(rows, |row, key| {
            let start = key.len();
            by.write(row, key);
            group_lengths.push(key.len() - start);
            name_of(row).into_iter().for_each(|name| key::write(Value::Text(name.to_plain(arena)), key));
        });
        if let Err(fault) = table.make_room() {
            return out.each(rows, |_, _| Err(fault.clone()));
        }
        let mut found = keys.iter().zip(group_lengths).zip(table.find_all(keys));
        let (mut position, mut values) = (positions.take(rows, out), Vec::new());
        out.each(rows, |row, _| {
            let ((bytes, group_length), cell) = found.next().unwrap_or_default();
            position += 1;
            if deletion.as_ref().is_some_and(|deletion| deletion.is_on(row.record)) {
                return Err(is_deletion());
            }
            // Whatever can fail comes first, so that a record that fails counts nowhere.
            values.clear();
            for (argument, (aggregate, setting)) in arguments.iter().zip(&plan.aggregates) {
                let value = argument.eval(&row, arena).and_then(|value| aggregate.admit(value));
                values.push(value.map_err(|fault| fault.setting(setting))?);
            }
            let mut name = "";
            if let Some((value, columns)) = name_of(&row).zip(plan.columns.as_ref()) {
                name = value.to_plain(arena);
                if admitted.get(name.as_bytes()).is_none() || matches!(value, Value::List(_) | Value::Record(_)) {
                    columns.admit(value, name, position)?;
                    admitted.insert(name.as_bytes());
                }
            }
            let key = CellKey { bytes, group_length };
            let cell = cell.unwrap_or_else(|| table.cell(key, &row, position, head_values(by, &row, name, arena)));
            table.add(cell, key, position, &values)?;
            Ok(Outcome::Held)
        });
    }

    fn end_pass(&mut self) -> Result<(), Fault> {
        self.table.empty()?;
        self.table.intake.flush()
    }
}

fn head_values<'a>(by: &KeyReader, row: &Row<'a>, name: &'a str, arena: &'a Arena) -> &'a [Value<'a>] {
    let mut values = by.values(row);
    arena.bump().alloc_slice_fill_with(values.len() + 1, |_| values.next().unwrap_or(Value::Text(name)))
}

#[cold]
fn is_deletion() -> Fault {
    Fault::new("the record has `_deleted: true`, so it stands for a deletion and is not data to count")
        .error("Deleted record")
        .resolution("Leave such records out with the filter `_deleted != true`, or add `_deleted` to `by`.")
}

impl Table<'_> {
    /// The number of each key's cell, if it has one yet.
    fn find_all(&self, keys: &Keys) -> Vec<Option<usize>> {
        let (Cells { counts, states, .. }, width) = (&self.cells, self.plan.aggregates.len());
        let numbers = self.cells.keys.get_all(keys);
        warm(numbers.iter().flatten().map(|number| counts[*number]));
        warm(numbers.iter().flatten().flat_map(|number| &states[number * width..][..width]).map(State::word));
        numbers
    }

    /// The number of the key's cell, which is made if there is none.
    fn cell(&mut self, CellKey { bytes, group_length }: CellKey, row: &Row, first: u64, head: &[Value]) -> usize {
        let Cells { keys, cells, counts, states, heads, .. } = &mut self.cells;
        let (number, is_new) = keys.insert(bytes);
        if is_new {
            let start = heads.len();
            self.packer.row(&row.with(Record::empty()), heads);
            self.packer.value(Value::List(head), heads);
            cells.push(Cell { first, group_length, head: start..heads.len() });
            counts.push(0);
            states.extend(self.plan.aggregates.iter().map(|(aggregate, _)| State::new(aggregate.reducer)));
        }
        number
    }

    #[inline]
    fn add(&mut self, cell: usize, key: CellKey, position: u64, values: &[Value]) -> Result<(), Fault> {
        self.cells.counts[cell] += 1;
        for (slot, ((aggregate, _), &value)) in self.plan.aggregates.iter().zip(values).enumerate() {
            match aggregate.reducer {
                Reducer::CountDistinct if value.is_null() => {}
                Reducer::CountDistinct => self.send_member(key, slot, None, value)?,
                Reducer::List => self.send_member(key, slot, Some(position), value)?,
                reducer => {
                    let state = &mut self.cells.states[cell * values.len() + slot];
                    self.cells.picked_bytes += state.add(reducer, value, position, &mut self.scratch, &mut self.packer);
                }
            }
        }
        Ok(())
    }

    /// A member of a list has a position, and a distinct value has none.
    fn send_member(&mut self, key: CellKey, slot: usize, position: Option<u64>, value: Value) -> Result<(), Fault> {
        let whole = &mut self.scratch;
        key.bytes.clone_into(whole);
        whole.push(MEMBER);
        whole.extend_from_slice(&(slot as u32).to_be_bytes());
        match position {
            Some(position) => whole.extend_from_slice(&position.to_be_bytes()),
            None => key::write(value, whole),
        }
        if position.is_none() && !self.cells.distinct.insert(whole).1 {
            return Ok(());
        }
        let (group, order) = whole.split_at(key.group_length);
        self.intake.push(group, order, |bytes| {
            bytes.push(MEMBER);
            write_count(slot as u64, bytes);
            if position.is_some() {
                self.packer.value(value, bytes);
            }
        })
    }

    fn make_room(&mut self) -> Result<(), Fault> {
        let Cells { keys, cells, counts, states, heads, distinct, picked_bytes } = &self.cells;
        let own = size_of_val(&cells[..]) + size_of_val(&counts[..]) + size_of_val(&states[..]) + heads.len();
        let weight = keys.weight() + distinct.weight() + own / 2 * 3 + picked_bytes;
        let is_small = weight < self.room.buffer_bytes();
        if is_small || (weight < self.room.share() / 3 * 2 && self.claim.try_resize(weight)) {
            return Ok(());
        }
        self.empty()
    }

    fn empty(&mut self) -> Result<(), Fault> {
        let Cells { keys, cells, counts, states, heads, .. } = std::mem::take(&mut self.cells);
        self.has_groups.fetch_or(!cells.is_empty(), Ordering::Relaxed);
        let width = self.plan.aggregates.len();
        for (number, key) in keys.keys().into_iter().enumerate() {
            let Cell { first, group_length, head } = &cells[number];
            let (group, column) = key.split_at(*group_length);
            column.clone_into(&mut self.scratch);
            self.scratch.push(STATES);
            self.intake.push(group, &self.scratch, |bytes| {
                bytes.push(STATES);
                write_count(*first, bytes);
                write_count(counts[number], bytes);
                states[number * width..][..width].iter().for_each(|state| state.write(bytes));
                bytes.extend_from_slice(&heads[head.clone()]);
            })?;
        }
        self.claim.resize(0);
        Ok(())
    }
}
