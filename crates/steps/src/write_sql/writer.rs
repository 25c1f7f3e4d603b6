//! Holds records until the input has ended, so the transaction is short and a new table can fit every value.

use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_engine::{
    Ending, Holding, Mode, Note, Operator, Outcome, Outlet, Policy, Release, RunContext, Spill, Worker, WriteAccess,
};
use pipewright_record::{DELETED, Fault, Row, codec};
use pipewright_sql::{Database, Load, LoadOptions, SqlConnection, Survey, Target, WriteMode};
use pipewright_state::{Append, Journal};

use super::loading::{Loader, Loading};

/// About this much goes to the database at a time.
const BLOCK_BYTES: usize = 256 << 10;
const SKIPPED: Outcome = Outcome::Named("skipped");

pub struct TableWriter {
    connection: Arc<SqlConnection>,
    options: LoadOptions,
    allow_empty: bool,
    is_dry_run: bool,
    /// As the run found it, or `None` if it is to be made. Only a preview goes on with a fault.
    target: Result<Option<Arc<Target>>, Fault>,
    /// Whether an earlier run has added the rows.
    is_skipped: bool,
    /// Only a run that is to write has one.
    real: Option<Real>,
    held: Mutex<Held>,
    loading: Mutex<Option<Arc<Loading>>>,
}

struct Real {
    database: Database,
    access: WriteAccess,
    journal: Arc<Journal>,
}

#[derive(Default)]
struct Held {
    spill: Spill,
    block: Vec<u8>,
    survey: Survey,
}

impl TableWriter {
    pub fn new(connection: Arc<SqlConnection>, options: LoadOptions, allow_empty: bool, survey: Survey) -> Self {
        let held = Mutex::new(Held { survey, ..Held::default() });
        let (is_dry_run, is_skipped, real, loading) = Default::default();
        TableWriter { connection, options, allow_empty, is_dry_run, is_skipped, target: Ok(None), real, held, loading }
    }

    /// The other modes give the same table when they are repeated.
    fn append(&self) -> Option<Append> {
        let append = || Append { database: self.connection.identity(), table: self.options.table.to_string() };
        (self.options.mode == WriteMode::Append).then(append)
    }
}

impl Operator for TableWriter {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        let database = self.connection.database(&|name| run.secret(name), run.cancel());
        let inspect = || Ok(self.options.inspect(&database.clone()?)?.map(Arc::new));
        let LoadOptions { table, mode, key, create } = &self.options;
        self.target = match &self.connection.outside {
            None => inspect(),
            // A test holds the records to write, and nothing of the table.
            Some(outside) if matches!(outside.policy(), Policy::Record | Policy::Replay) => Ok(None),
            Some(outside) => {
                outside.remember(&format!("{table} {} {key:?} {create}", *mode as u8), run.cancel(), inspect)
            }
        };
        self.is_dry_run = run.mode() == Mode::DryRun;
        if let (Ok(database), Some(access)) = (database, run.write_access()) {
            let journal = run.service::<Journal>()?;
            self.is_skipped = !self.append().map_or(Ok(true), |append| journal.may_append(&append))?;
            self.real = (!self.is_skipped).then_some(Real { database, access, journal });
        }
        self.target.as_ref().err().filter(|_| run.mode() != Mode::Preview).cloned().map_or(Ok(()), Err)
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let target = self.target.as_ref().map_err(Fault::clone)?.as_deref();
        Ok(match self.real {
            Some(_) => {
                let survey = self.options.create.then(Survey::default).filter(|_| target.is_none());
                Box::new(Holder { held: &self.held, block: Vec::new(), survey })
            }
            None if self.is_skipped => Box::new(Skipper),
            None => Box::new(Rehearser { target, options: &self.options }),
        })
    }

    fn tallies(&self) -> Vec<String> {
        Vec::from_iter((self.is_dry_run && self.options.mode == WriteMode::Upsert).then(|| "deletes".into()))
    }

    fn holding(&self) -> Holding {
        if self.real.is_some() { Holding::All } else { Holding::Nothing }
    }

    fn release(&self, _ending: &Ending) -> Result<Option<Box<dyn Release>>, Fault> {
        let Some(Real { database, access, .. }) = &self.real else { return Ok(None) };
        let Held { mut spill, block, survey } = std::mem::take(&mut *self.held.lock());
        if !block.is_empty() {
            spill.push(&block)?;
        }
        let Some(load) = Load::begin(database, *access, &self.options, &survey)? else {
            let nothing = Fault::new("the records have no fields to make a table of").setting("create");
            return if spill.is_empty() { Ok(None) } else { Err(nothing) };
        };
        let loading = self.loading.lock().insert(Arc::new(Loading::new(load))).clone();
        Ok(Some(Box::new(Loader::new(loading, spill.into_blocks()?))))
    }

    fn finish(&mut self, ending: &Ending) -> Result<(), Fault> {
        let Some(loading) = self.loading.get_mut() else { return Ok(()) };
        let (written, refused) = loading.counts();
        if loading.load.has_emptied && written == 0 && (ending.source_records == 0 || refused > 0) && !self.allow_empty
        {
            let cause = if refused > 0 { "every record was refused" } else { "the sources gave no records" };
            return Err(Fault::new(format!("{cause}, so `{}`, which has rows, was left as it is", self.options.table))
                .error("No records")
                .resolution("See why. If the table may be emptied, set `allow_empty`.")
                .setting("allow_empty"));
        }
        loading.load.check_constraints()?;
        if let (Some(real), Some(append), 1..) = (&self.real, self.append(), written) {
            real.journal.expect_append(append);
        }
        Ok(())
    }

    fn publish(&mut self) -> Result<(), Fault> {
        let Some(Real { database, journal, .. }) = &self.real else { return Ok(()) };
        journal.before_commit(&self.connection.identity())?;
        database.commit()
    }
}

impl Drop for TableWriter {
    fn drop(&mut self) {
        self.real.iter().for_each(|real| real.database.roll_back());
    }
}

struct Holder<'w> {
    held: &'w Mutex<Held>,
    block: Vec<u8>,
    survey: Option<Survey>,
}

impl Worker for Holder<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        codec::encode(rows, &mut self.block);
        out.each(rows, |row, out| {
            self.survey.iter_mut().for_each(|survey| survey.observe(row.record, out.arena()));
            Ok(Outcome::Held)
        });
    }

    fn commit(&mut self) -> Result<(), Fault> {
        let Held { spill, block, survey } = &mut *self.held.lock();
        self.survey.iter_mut().for_each(|own| survey.merge(std::mem::take(own)));
        block.append(&mut self.block);
        if block.len() >= BLOCK_BYTES {
            spill.push(block)?;
            block.clear();
        }
        Ok(())
    }
}

struct Skipper;

impl Worker for Skipper {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        out.each(rows, |row, out| out.pass(row).map(|_| SKIPPED));
    }
}

/// In a preview or a dry run, finds what can be known without writing.
struct Rehearser<'w> {
    target: Option<&'w Target>,
    options: &'w LoadOptions,
}

impl Worker for Rehearser<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let prepared = self.target.map(|target| target.prepare(rows.iter().map(|row| row.record), out.arena()));
        out.tally_many(0, prepared.as_ref().map_or(0, |prepared| prepared.deletes() as u64));
        let lacks_mark = self.target.is_none() && self.options.create && self.options.mode != WriteMode::Upsert;
        let mut refusals = prepared.into_iter().flat_map(|prepared| prepared.refusals);
        out.each(rows, |row, out| {
            refusals.next().flatten().map_or(Ok(()), Err)?;
            if lacks_mark && row.record.get(DELETED).is_some() {
                let fault = Fault::new(format!("a new table gets no column `{DELETED}`")).error("Row refused");
                return Err(fault.resolution("To delete rows, set `mode` to `upsert`.").setting("table"));
            }
            if out.is_preview() {
                out.note(&row, Note::Output { target: self.options.table.to_string(), text: row.record.to_string() });
            }
            out.pass(row)
        });
    }
}
