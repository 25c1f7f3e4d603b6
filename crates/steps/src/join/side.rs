//! The records that are looked up: in a table while they fit the budget, and else sorted by key.

use std::sync::Arc;

use indexmap::IndexSet;
use pipewright_engine::{Blocks, Claim};
use pipewright_record::codec::Dictionary;
use pipewright_record::{Fault, Row, Shape, Value, excerpt};

use super::{CONVERT, Plan};
use crate::deletion::DeletionMark;
use crate::holding::key::{KeyReader, Types};
use crate::holding::{Grouper, GrouperIntake, KeyTable, Keys, each_loaded, warm};

/// With more matches for one key, the records made of one batch could outgrow any budget.
const MOST_MATCHES_IN_TABLE: u32 = 64;
/// A record without a match gets a null for at most this many fields, as some JSON has ids for keys.
const MOST_NULL_FIELDS: usize = 16_384;

/// What an entry's order starts with. In a group, the records looked up come before those that look.
pub const LOOKED_UP: u8 = 0;
pub const LOOKING: u8 = 1;

pub struct Side {
    /// For each field of the key, its one type.
    pub types: Vec<Types>,
    /// Every field that any of the records has.
    pub shape: Arc<Shape>,
    /// `None` if the records are in the grouper.
    pub table: Option<Table>,
}

pub struct Table {
    keys: KeyTable,
    /// For each key.
    chains: Vec<Chain>,
    links: Vec<Link>,
    rows: Vec<u8>,
    claim: Claim,
}

#[derive(Clone, Copy)]
struct Chain {
    first: Link,
    /// The place in `links` of the last row, if there are several.
    last: u32,
    length: u32,
}

#[derive(Clone, Copy)]
struct Link {
    start: usize,
    length: u32,
    next: u32,
}

impl Table {
    /// The number of each key that has rows.
    pub fn find_all(&self, keys: &Keys) -> Vec<Option<usize>> {
        let numbers = self.keys.get_all(keys);
        warm(numbers.iter().flatten().map(|number| self.chains[*number].length.into()));
        let ends = |Link { start, length, .. }| u64::from(self.rows[start] ^ self.rows[start + length as usize - 1]);
        warm(numbers.iter().flatten().map(|number| ends(self.chains[*number].first)));
        numbers
    }

    /// Packed, and in order.
    #[inline]
    pub fn rows_of(&self, number: usize) -> impl Iterator<Item = &[u8]> {
        let Chain { first: mut link, length, .. } = self.chains[number];
        (0..length).map(move |place| {
            if place > 0 {
                link = self.links[link.next as usize];
            }
            &self.rows[link.start..][..link.length as usize]
        })
    }

    /// Gives the count of rows that the key now has.
    fn insert(&mut self, key: &[u8], row: &[u8]) -> u32 {
        let link = Link { start: self.rows.len(), length: row.len() as u32, next: 0 };
        self.rows.extend_from_slice(row);
        let (number, is_new) = self.keys.insert(key);
        if is_new {
            self.chains.push(Chain { first: link, last: 0, length: 1 });
            return 1;
        }
        let (chain, place) = (&mut self.chains[number], self.links.len() as u32);
        let last = if chain.length == 1 { &mut chain.first } else { &mut self.links[chain.last as usize] };
        (last.next, chain.last, chain.length) = (place, place, chain.length + 1);
        self.links.push(link);
        chain.length
    }

    fn fits(&mut self) -> bool {
        let own = self.rows.len() + size_of_val(&self.chains[..]) + size_of_val(&self.links[..]);
        self.links.len() < u32::MAX as usize && self.claim.try_resize(self.keys.weight() + 2 * own)
    }

    fn move_to(self, intake: &mut GrouperIntake) -> Result<(), Fault> {
        self.keys.keys().into_iter().enumerate().try_for_each(|(number, key)| {
            self.rows_of(number).zip(0..).try_for_each(|(row, place)| push_packed(key, place, row, intake))
        })
    }
}

/// An entry's place within its group.
pub fn order(role: u8, position: u64) -> [u8; 9] {
    let mut order = [role; 9];
    order[1..].copy_from_slice(&position.to_be_bytes());
    order
}

fn push_packed(key: &[u8], position: u64, row: &[u8], intake: &mut GrouperIntake) -> Result<(), Fault> {
    intake.push(key, &order(LOOKED_UP, position), |bytes| bytes.extend_from_slice(row))
}

impl Side {
    pub fn load(blocks: Blocks, plan: &Plan, dictionary: &Dictionary, grouper: &Grouper) -> Result<Side, Fault> {
        let (fields, deletion) = (KeyReader::new(&plan.side_key), DeletionMark::default());
        let (mut packer, mut intake) = (dictionary.packer(), grouper.intake());
        let (keys, chains, links, rows) = Default::default();
        let mut table = Some(Table { keys, chains, links, rows, claim: grouper.room().budget.claim() });
        let mut types = vec![Types::default(); plan.side_key.len()];
        let mut names: IndexSet<String, hashbrown::DefaultHashBuilder> = plan.side_columns.iter().cloned().collect();
        let (mut key, mut packed, mut position, mut last_shape) = (Vec::new(), Vec::new(), 0, 0);

        each_loaded(blocks, grouper.room(), |row, _| {
            let shape = row.record.shape;
            if std::mem::replace(&mut last_shape, shape.id()) != shape.id() && names.len() < MOST_NULL_FIELDS {
                for key in shape.keys() {
                    if !names.contains(key) {
                        names.insert(key.into());
                    }
                }
            }
            if deletion.is_on(row.record) || fields.values(row).any(|value| value.is_null()) {
                return Ok(());
            }
            for (place, value) in fields.values(row).enumerate() {
                let earlier = std::mem::replace(&mut types[place], Types::of(value));
                if earlier.and(types[place]).is_mixed() {
                    return Err(mixed(plan, place, row, value, earlier));
                }
            }
            key.clear();
            fields.write(row, &mut key);
            packed.clear();
            packer.row(row, &mut packed);
            position += 1;
            let Some(kept) = &mut table else { return push_packed(&key, position, &packed, &mut intake) };
            match kept.insert(&key, &packed) {
                2.. if !plan.many => Err(repeated(plan, row)),
                ..=MOST_MATCHES_IN_TABLE if kept.fits() => Ok(()),
                _ => table.take().map_or(Ok(()), |table| table.move_to(&mut intake)),
            }
        })?;
        intake.flush()?;
        Ok(Side { types, shape: Shape::new(names), table })
    }
}

fn mixed(plan: &Plan, place: usize, row: &Row, value: Value, earlier: Types) -> Fault {
    let (field, with, id) = (&plan.side_key[place], &plan.with, row.id);
    let (now, shown, earlier) = (Types::of(value).described(), excerpt(&value.to_string()), earlier.described());
    Fault::new(format!("`{field}` of `{with}` is {now} ({shown}) in record {id}, but {earlier} in earlier ones"))
        .error("Wrong type")
        .resolution(CONVERT)
        .setting(&plan.settings[place])
}

/// `row` is the second with its key.
pub fn repeated(plan: &Plan, row: &Row) -> Fault {
    let fields = KeyReader::new(&plan.side_key);
    let spell = |(path, value): (_, Value)| format!("`{path}` = {}", excerpt(&value.to_string()));
    let key = plan.side_key.iter().zip(fields.values(row)).map(spell).collect::<Vec<_>>().join(" and ");
    Fault::new(format!("`{}` has the key {key} more than once: record {} is a duplicate", plan.with, row.id))
        .error("Repeated key")
        .resolution("Remove the duplicates with a `dedupe` step, or set `many` to get a record for each match.")
        .setting("with")
}
