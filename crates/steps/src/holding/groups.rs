//! Brings the entries of each key together, and works through the keys on several threads.

use std::hash::BuildHasher;
use std::panic::resume_unwind;

use hashbrown::DefaultHashBuilder;
use pipewright_engine::spill_trouble;
use pipewright_record::Fault;

use super::Room;
use super::merge::Merge;
use super::sorter::{Intake, Sorter};

/// Each lane has a block of each run in memory while it is merged.
const MOST_LANES: usize = 8;

#[derive(Default)]
pub struct Grouper {
    sorter: Sorter,
    hasher: DefaultHashBuilder,
}

impl Grouper {
    pub fn new(room: &Room) -> Self {
        Grouper { sorter: Sorter::with_lanes(room, room.threads.clamp(1, MOST_LANES)), hasher: Default::default() }
    }

    pub fn room(&self) -> &Room {
        self.sorter.room()
    }

    pub fn intake(&self) -> GrouperIntake<'_> {
        GrouperIntake { grouper: self, intake: self.sorter.intake() }
    }

    /// Runs `work` on each lane's whole groups, and gives the sorter that has what it made of them.
    pub fn scan(&self, work: impl Fn(Members, &mut Intake) -> Result<(), Fault> + Sync) -> Result<Sorter, Fault> {
        let results = Sorter::new(self.room());
        let scan_lane = |lane| {
            let mut intake = results.intake();
            work(Members(self.sorter.merge(lane)?), &mut intake)?;
            intake.flush()
        };
        std::thread::scope(|scope| {
            let start = |lane| std::thread::Builder::new().spawn_scoped(scope, move || scan_lane(lane));
            let others = (1..self.sorter.lanes()).map(start).collect::<Result<Vec<_>, _>>().map_err(spill_trouble)?;
            scan_lane(0)?;
            others.into_iter().try_for_each(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;
        Ok(results)
    }
}

pub struct GrouperIntake<'g> {
    grouper: &'g Grouper,
    intake: Intake<'g>,
}

impl GrouperIntake<'_> {
    /// `order` places the entry within its group. As with keys, none may be the start of another.
    #[inline]
    pub fn push(&mut self, group: &[u8], order: &[u8], payload: impl FnOnce(&mut Vec<u8>)) -> Result<(), Fault> {
        let lane = self.grouper.hasher.hash_one(group) % self.grouper.sorter.lanes() as u64;
        self.intake.push(&[&[lane as u8], group, order, &(group.len() as u32).to_le_bytes()], payload)
    }

    pub fn flush(&mut self) -> Result<(), Fault> {
        self.intake.flush()
    }
}

pub struct Members(Merge);

pub struct Member<'m> {
    pub starts_group: bool,
    pub order: &'m [u8],
    pub payload: &'m [u8],
}

impl Members {
    pub fn each(mut self, mut visit: impl FnMut(Member) -> Result<(), Fault>) -> Result<(), Fault> {
        // With its lane, which no group's key is without.
        let mut current = Vec::new();
        while let Some(slice) = self.0.next_slice()? {
            for entry in slice.sorted().iter_from(0) {
                let (key, length) = entry.key().split_last_chunk().ok_or_else(super::damaged)?;
                let (group, order) = key.split_at(1 + u32::from_le_bytes(*length) as usize);
                let starts_group = group != current;
                if starts_group {
                    group.clone_into(&mut current);
                }
                visit(Member { starts_group, order, payload: entry.payload() })?;
            }
        }
        Ok(())
    }
}
