//! A join in a run. Records stream past a table of the other side, or wait to be matched by sorting if there is none.

use std::sync::{Arc, OnceLock};

use pipewright_engine::{Blocks, Ending, Holding, Operator, Outcome, Outlet, Port, Release, RunContext, Worker};
use pipewright_record::codec::{Dictionary, Packer};
use pipewright_record::{Arena, Fault, Record, Row, Shape, excerpt};

use super::combine::Combiner;
use super::side::{self, LOOKED_UP, LOOKING, Side};
use super::{JoinKind, Plan, mismatch};
use crate::holding::key::{KeyReader, Types};
use crate::holding::{Finisher, Grouper, GrouperIntake, Intake, Keys, Members, Positions, Room, damaged};

pub struct Joining {
    plan: Arc<Plan>,
    side: OnceLock<Side>,
    grouper: Grouper,
    dictionary: Arc<Dictionary>,
}

impl Joining {
    pub fn new(plan: Plan) -> Self {
        Joining { plan: Arc::new(plan), side: OnceLock::new(), grouper: Grouper::default(), dictionary: Arc::default() }
    }

    fn side(&self) -> Result<&Side, Fault> {
        self.side.get().ok_or_else(|| Fault::new(format!("the records of `{}` were not read", self.plan.with)))
    }

    fn pairing(&self, side: &Side) -> impl Fn() -> Pairing + use<> {
        let (plan, dictionary, side_shape) = (self.plan.clone(), self.dictionary.clone(), side.shape.clone());
        move || Pairing {
            plan: plan.clone(),
            dictionary: dictionary.clone(),
            side_shape: side_shape.clone(),
            combiner: Combiner::default(),
        }
    }

    /// Makes an entry of each row and match: whether it is the row's first, the row, and the match if there is one.
    fn match_up(&self, members: Members, intake: &mut Intake) -> Result<(), Fault> {
        let room = self.grouper.room();
        let (mut matches, mut ends) = (Vec::new(), Vec::new());
        members.each(|member| {
            if member.starts_group {
                matches.clear();
                ends.clear();
            }
            if member.order.first() == Some(&LOOKED_UP) {
                if !member.starts_group && !self.plan.many {
                    let arena = Arena::default();
                    let row = self.dictionary.row(&mut { member.payload }, &arena).ok_or_else(damaged)?;
                    return Err(side::repeated(&self.plan, &row));
                }
                matches.extend_from_slice(member.payload);
                ends.push(matches.len());
                if matches.len() + size_of_val(&ends[..]) > room.most_at_once() {
                    let what = format!("the records of `{}` that share one key take", self.plan.with);
                    return Err(room.refusal(&what, "Match on more fields"));
                }
                return Ok(());
            }
            let mut start = 0;
            for (place, &end) in (0u64..).zip(if ends.is_empty() { &[0][..] } else { &ends }) {
                intake.push(&[&member.order[1..], &place.to_be_bytes()], |bytes| {
                    bytes.push((place == 0).into());
                    bytes.extend_from_slice(member.payload);
                    bytes.extend_from_slice(&matches[start..end]);
                })?;
                start = end;
            }
            Ok(())
        })
    }
}

impl Operator for Joining {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.grouper = Grouper::new(&Room::of(run));
        Ok(())
    }

    fn load(&self, rows: Blocks) -> Result<(), Fault> {
        let side = Side::load(rows, &self.plan, &self.dictionary, &self.grouper)?;
        self.side.get_or_init(|| side);
        Ok(())
    }

    fn holding(&self) -> Holding {
        Holding::Some
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let side = self.side()?;
        Ok(Box::new(Joiner {
            side,
            pairing: self.pairing(side)(),
            fields: KeyReader::new(&self.plan.own_key),
            keys: Keys::default(),
            positions: Positions::default(),
            packer: self.dictionary.packer(),
            intake: self.grouper.intake(),
        }))
    }

    fn release(&self, _ending: &Ending) -> Result<Option<Box<dyn Release>>, Fault> {
        match self.side()? {
            Side { table: Some(_), .. } => Ok(None),
            side => self.grouper.scan(|members, intake| self.match_up(members, intake))?.release(self.pairing(side)),
        }
    }
}

struct Joiner<'s> {
    side: &'s Side,
    pairing: Pairing,
    fields: KeyReader,
    keys: Keys,
    positions: Positions,
    packer: Packer<'s>,
    intake: GrouperIntake<'s>,
}

impl Worker for Joiner<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let Joiner { side, pairing, fields, keys, positions, packer, intake } = self;
        let (pairing, mut position) = (&*pairing, positions.take(rows, out));
        // No key of the other side has a null in it, so such a key finds nothing.
        keys.fill(rows, |row, key| fields.write(row, key));
        let Some(table) = &side.table else {
            let mut keys = keys.iter();
            return out.each(rows, |row, _| {
                let key = keys.next().unwrap_or_default();
                pairing.expect_types(fields, &side.types, &row)?;
                position += 1;
                intake.push(key, &side::order(LOOKING, position), |bytes| packer.row(&row, bytes))?;
                Ok(Outcome::Held)
            });
        };
        let mut numbers = table.find_all(keys).into_iter();
        out.each(rows, |row, out| {
            let number = numbers.next().flatten();
            pairing.expect_types(fields, &side.types, &row)?;
            let Some(number) = number else { return Ok(pairing.unmatched(row, out)) };
            table.rows_of(number).try_for_each(|found| pairing.matched(row, found, out)).ok_or_else(damaged)?;
            Ok(Outcome::Handled)
        });
    }

    fn end_pass(&mut self) -> Result<(), Fault> {
        self.intake.flush()
    }
}

/// Sends out rows whose matches are known.
struct Pairing {
    plan: Arc<Plan>,
    dictionary: Arc<Dictionary>,
    side_shape: Arc<Shape>,
    combiner: Combiner,
}

impl Pairing {
    #[inline]
    fn expect_types(&self, fields: &KeyReader, types: &[Types], row: &Row) -> Result<(), Fault> {
        let mut pairs = fields.values(row).zip(types).enumerate();
        let Some((place, (value, theirs))) = pairs.find(|(_, (own, theirs))| Types::of(*own).and(**theirs).is_mixed())
        else {
            return Ok(());
        };
        let Plan { own_key, side_key, with, settings, .. } = &*self.plan;
        let own_is = format!("{} ({})", Types::of(value).described(), excerpt(&value.to_string()));
        Err(mismatch(&own_key[place], &own_is, &side_key[place], theirs.described(), with).setting(&settings[place]))
    }

    #[inline]
    fn matched<'a>(&'a self, row: Row<'a>, mut packed: &'a [u8], out: &mut Outlet<'a>) -> Option<()> {
        self.send(row, self.dictionary.row(&mut packed, out.arena())?.record, out);
        Some(())
    }

    fn unmatched<'a>(&'a self, row: Row<'a>, out: &mut Outlet<'a>) -> Outcome {
        if self.plan.kind == JoinKind::Left {
            self.send(row, Record { shape: &self.side_shape, values: &[] }, out);
        }
        out.send(self.plan.unmatched, row);
        Outcome::Named("unmatched")
    }

    #[inline]
    fn send<'a>(&self, row: Row<'a>, side: Record<'a>, out: &mut Outlet<'a>) {
        out.send(Port::MAIN, row.with(self.combiner.combine(row.record, side, &self.plan.naming, out.arena())));
    }
}

impl Finisher for Pairing {
    fn give<'a>(&'a self, mut payload: &'a [u8], out: &mut Outlet<'a>) -> Option<()> {
        let is_first = *payload.split_off_first()? == 1;
        let row = self.dictionary.row(&mut payload, out.arena())?;
        let outcome = match payload {
            [] => self.unmatched(row, out),
            found => self.matched(row, found, out).map(|()| Outcome::Handled)?,
        };
        if is_first {
            out.resolve(row, Ok(outcome));
        }
        Some(())
    }
}
