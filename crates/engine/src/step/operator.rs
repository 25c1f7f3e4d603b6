//! What a checked step does in a run.

use pipewright_record::{ChunkReader, Fault, Fields, Row};

use super::{Blocks, Outlet, Reliance, RunContext};

pub enum Action {
    Source(Box<dyn Source>),
    Operator(Box<dyn Operator>),
}

impl Action {
    pub fn source(source: impl Source + 'static) -> Option<Action> {
        Some(Action::Source(Box::new(source)))
    }

    pub fn operator(operator: impl Operator + 'static) -> Option<Action> {
        Some(Action::Operator(Box::new(operator)))
    }
}

pub trait Source: Send {
    /// Called before any record of the run moves, so a fault here refuses the run.
    fn open(self: Box<Self>, run: &RunContext) -> Result<Reading, Fault>;
}

pub struct Reading {
    pub chunks: Box<dyn ChunkReader>,
    /// What the chunks' input bytes will add up to, where that is known.
    pub total_bytes: Option<u64>,
}

/// A step for the length of one run, shared by all threads. If the run fails, it is dropped without `publish`.
pub trait Operator: Send + Sync {
    /// Called before any record of the run moves, so a fault here refuses the run.
    fn start(&mut self, _run: &RunContext) -> Result<(), Fault> {
        Ok(())
    }

    /// Called on each thread that gets records for this step.
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault>;

    fn schedule(&self) -> Schedule {
        Schedule::Parallel
    }

    /// How many records a batch should have for this step to do well, if more than is usual.
    fn wanted_batch(&self) -> u64 {
        0
    }

    /// Names for the step's own counters, which [`Outlet::tally`] takes by position.
    fn tallies(&self) -> Vec<String> {
        Vec::new()
    }

    /// Takes the whole of the step's side input, before any other record comes. Each block is one or more calls'
    /// worth of [`pipewright_record::codec::decode`].
    fn load(&self, _rows: Blocks) -> Result<(), Fault> {
        Ok(())
    }

    /// Whether [`Operator::lost`] is to be called.
    fn watches_losses(&self) -> bool {
        false
    }

    /// A record failed, was rejected or went undelivered at a step above or below. Called on any thread.
    fn lost(&self, _row: &Row, _loss: Loss) {}

    /// Whether it makes one record of many, which then has the id of only one of them.
    fn combines_records(&self) -> bool {
        false
    }

    fn holding(&self) -> Holding {
        Holding::Nothing
    }

    /// Asked before `start`, to know which records to read along with one that the user follows.
    fn reliance(&self) -> Reliance {
        match (self.holding(), self.schedule()) {
            (Holding::All, _) => Reliance::All,
            (_, Schedule::Parallel) => Reliance::Nothing,
            _ => Reliance::Earlier,
        }
    }

    /// Whether each record may cost a request, in a preview too.
    fn asks_about_each(&self) -> bool {
        false
    }

    /// Called once the input has ended, if the step holds anything. `None` if nothing is left to give.
    fn release(&self, _ending: &Ending) -> Result<Option<Box<dyn Release>>, Fault> {
        Ok(None)
    }

    /// Every record has passed. Whatever can still fail belongs here rather than in `publish`.
    fn finish(&mut self, _ending: &Ending) -> Result<(), Fault> {
        Ok(())
    }

    /// Every step has finished without a fault: make the output visible.
    fn publish(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Schedule {
    /// Batches come to any worker at any time.
    Parallel,
    /// Batches come in input order, to one worker at a time, until it returns or calls [`Outlet::end_turn`].
    InTurn,
    /// One worker gets every batch of the run, in input order.
    OneWorker,
}

#[derive(Clone, Copy)]
pub enum Loss<'l> {
    /// With what is known of the fields of the lost record.
    Above(&'l Fields),
    Below,
    /// Below, in a pipeline where one record may stand for many of those that passed.
    Untraced,
}

/// What a step gives only after its input has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    Nothing,
    Some,
    /// As a sort does. Such a step's result in a preview rests on the sample.
    All,
}

/// Cuts what a step held into chunks, on one thread at a time.
pub trait Release: Send {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Released>>, Fault>;
}

pub trait Released: Send {
    /// Sends out about `most` more records, on any worker. False once the chunk has none left.
    fn give<'a>(&'a mut self, most: usize, out: &mut Outlet<'a>) -> Result<bool, Fault>;
}

pub struct Ending {
    /// Whether a source above this step was read only in part.
    pub is_partial: bool,
    /// How many records the sources above this step gave.
    pub source_records: u64,
}

/// A step on one thread, with its caches and buffers.
pub trait Worker {
    /// Gives each row one outcome, usually through [`Outlet::each`]. What it sends on may borrow from the worker.
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>);

    /// Called after each chunk's batches, in input order and on one thread at a time: the moment to write a buffer.
    fn commit(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    /// This worker may get no more records: the moment to hand what it has gathered to its operator.
    fn end_pass(&mut self) -> Result<(), Fault> {
        Ok(())
    }
}
