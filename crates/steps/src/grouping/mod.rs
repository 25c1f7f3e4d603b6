//! Makes one record of each group of records, for `aggregate` and `pivot`.
//!
//! Each worker reduces its records in a table of its own, which it empties into a grouper when memory or the input runs
//! out. The parts of each group are then merged, and the groups sorted by their first records. A group has one cell, or
//! in a pivot one for each column. Lists and distinct values travel as entries of their own, so they can go to disk too.

mod columns;
mod gather;
mod settle;
mod state;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pipewright_engine::{Checker, Ending, Holding, Operator, Outcome, Outlet, Release, RunContext, Sharding, Worker};
use pipewright_engine::{GroupKey, Reliance};
use pipewright_formula::{Aggregate, Params};
use pipewright_record::codec::Dictionary;
use pipewright_record::{Accessor, Arena, DELETED, Fault, Fields, Origin, Path, Record, Row, Segment, Setting, Value};

pub use self::columns::Columns;
use self::gather::Gatherer;
pub use self::settle::Group;
use crate::holding::{Finisher, Grouper, Room, key};

/// The fields that records are grouped by.
#[derive(Default)]
pub struct By {
    paths: Vec<Path>,
    /// Where each stands in the group's record.
    targets: Vec<Path>,
}

impl By {
    /// Notes each field in `output`.
    pub fn check(names: &[String], output: &mut Fields, checker: &mut Checker) -> By {
        let mut by = By::default();
        for (place, name) in names.iter().enumerate() {
            let (path, field) = key::checked_field(name, Setting::from("by").join(place), checker);
            let has_index = path.segments().iter().any(|segment| matches!(segment, Segment::Index(_)));
            let is_flat = has_index || checker.input().members.contains_key(name);
            let target = if is_flat { Path::key(name) } else { path.clone() };
            output.set(&target, field);
            by.paths.push(path);
            by.targets.push(target);
        }
        checker.sharding(Sharding::ByKey(by.paths.clone()));
        by
    }
}

pub struct Plan {
    pub by: By,
    /// With the setting that has each.
    pub aggregates: Vec<(Aggregate, Setting)>,
    pub columns: Option<Columns>,
    pub params: Params,
}

impl Plan {
    fn takes_deletions(&self) -> bool {
        self.by.paths.iter().any(|path| path.as_str() == DELETED)
    }
}

/// How a step makes a group's record.
pub trait Layout: Send + Sync + 'static {
    type Builder: Builder;

    /// Called once the input has ended.
    fn builders(self: Arc<Self>, plan: &Arc<Plan>) -> impl Fn() -> Self::Builder + Send + 'static;
}

pub trait Builder: Send + 'static {
    /// `head` has the fields that the records are grouped by.
    fn build<'a>(&'a self, head: Row<'a>, group: &Group<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault>;
}

pub struct Grouping<L> {
    plan: Arc<Plan>,
    layout: Arc<L>,
    grouper: Grouper,
    dictionary: Arc<Dictionary>,
    has_groups: AtomicBool,
    environment: &'static str,
}

impl<L> Grouping<L> {
    pub fn new(plan: Plan, layout: L) -> Self {
        let (grouper, dictionary, has_groups, environment) = Default::default();
        Grouping { plan: Arc::new(plan), layout: Arc::new(layout), grouper, dictionary, has_groups, environment }
    }

    fn gatherer(&self) -> Gatherer<'_> {
        Gatherer::new(&self.plan, &self.dictionary, &self.grouper, &self.has_groups)
    }
}

impl<L: Layout> Operator for Grouping<L> {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        (self.grouper, self.environment) = (Grouper::new(&Room::of(run)), run.environment().name());
        Ok(())
    }

    fn combines_records(&self) -> bool {
        true
    }

    fn reliance(&self) -> Reliance {
        let key_at = |paths: &[Path]| -> GroupKey {
            let reader = key::KeyReader::new(paths);
            Box::new(move |row| {
                let mut key = Vec::new();
                reader.write(row, &mut key);
                key
            })
        };
        Reliance::Group { of_member: key_at(&self.plan.by.paths), of_result: key_at(&self.plan.by.targets) }
    }

    fn holding(&self) -> Holding {
        Holding::All
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(self.gatherer()))
    }

    fn release(&self, _ending: &Ending) -> Result<Option<Box<dyn Release>>, Fault> {
        let (plan, dictionary, room) = (self.plan.clone(), self.dictionary.clone(), self.grouper.room().clone());
        if plan.by.paths.is_empty() && plan.columns.is_none() && !self.has_groups.load(Ordering::Relaxed) {
            let origin = Origin { environment: self.environment, ..Origin::default() };
            self.gatherer().add_empty_group(&Row { record: Record::empty(), id: 1, origin: &origin })?;
        }
        let groups = self.grouper.scan(|members, intake| settle::merge(members, &plan, &dictionary, &room, intake))?;
        let builder = self.layout.clone().builders(&plan);
        groups.release(move || Finishing {
            targets: plan.by.targets.iter().cloned().map(Accessor::new).collect(),
            builder: builder(),
            plan: plan.clone(),
            dictionary: dictionary.clone(),
            room: room.clone(),
        })
    }
}

struct Finishing<B> {
    plan: Arc<Plan>,
    dictionary: Arc<Dictionary>,
    room: Room,
    targets: Vec<Accessor>,
    builder: B,
}

impl<B: Builder> Finisher for Finishing<B> {
    fn give<'a>(&'a self, payload: &'a [u8], out: &mut Outlet<'a>) -> Option<()> {
        let arena = out.arena();
        let mut group = Group::read(payload, &self.plan, &self.dictionary, &self.room, arena)?;
        let set = |record, (target, value): (&Accessor, &Value<'a>)| target.set(record, *value, arena);
        let record = self.targets.iter().zip(group.by).try_fold(Record::empty(), set);
        let head = group.first.with(*record.as_ref().unwrap_or(&Record::empty()));
        let built = match record.err().or(group.fault.take()) {
            Some(fault) => Err(fault),
            None => self.builder.build(head, &group, arena),
        };
        let outcome: Result<Outcome, Fault> = built.and_then(|record| out.pass(head.with(record)));
        out.resolve_group(head, group.records, outcome.map_err(|fault| in_group(fault, head.record)));
        Some(())
    }
}

fn in_group(mut fault: Fault, head: Record) -> Fault {
    if !head.values.is_empty() {
        fault.reason = format!("in the group {}, {}", pipewright_record::excerpt(&head.to_string()), fault.reason);
    }
    fault
}
