//! Writes records to a table in bulk, inside the one transaction that a connection's writers share.

mod cascades;
mod create;
mod stand_in;
mod statements;
mod target;

use std::ops::Range;

use pipewright_engine::WriteAccess;
use pipewright_record::Fault;
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use cascades::Cascades;
pub use create::Survey;
pub(crate) use stand_in::StandIn;
pub use target::{Rows, Target};

use self::target::{Run, refusal};
use crate::database::Transaction;
use crate::{Database, Dialect, Session, Table, TableName, Trouble};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WriteMode {
    #[default]
    Append,
    Upsert,
    Replace,
}

pub struct LoadOptions {
    pub table: TableName,
    pub mode: WriteMode,
    pub key: Vec<String>,
    pub create: bool,
}

impl LoadOptions {
    /// Changes nothing. `None` for a table that is to be made.
    pub fn inspect(&self, database: &Database) -> Result<Option<Target>, Fault> {
        if self.create && database.is_missing() {
            Ok(None)
        } else {
            Ok(self.target(&self.table, &mut database.reader())?)
        }
    }

    /// `stored_in` is the table or its stand-in.
    fn target(&self, stored_in: &TableName, session: &mut Session) -> Result<Option<Target>, Trouble> {
        let table = match session.table(stored_in)? {
            Some(table) => Table { name: self.table.clone(), ..table },
            None if self.create && self.mode == WriteMode::Upsert && self.key.is_empty() => {
                return Err(Fault::new("a new table for upserts needs a `key`").setting("key").into());
            }
            None if self.create => return Ok(None),
            None => session.existing_table(&self.table).map_err(|trouble| {
                let mut fault = Fault::from(trouble);
                let advice = fault.resolution.take().map(|advice| advice + " ").unwrap_or_default();
                fault.resolution(advice + "To have the table made, set `create`.")
            })?,
        };
        if !session.can_undo(stored_in)? {
            let fault =
                Fault::new(format!("`{}` has no transactions, so a failed run could not be undone", self.table));
            return Err(fault.resolution("Change the table's engine to InnoDB.").setting("table").into());
        }
        let target = Target::new(table, session.dialect(), self.mode, &self.key)?;
        Ok(Some(Target {
            stored_in: stored_in.clone(),
            refers_to_itself: session.refers_to_itself(stored_in)?,
            ..target
        }))
    }

    /// For a MySQL table that is missing, and that no other run makes while this one waits for the name.
    fn stand_in(
        &self,
        access: WriteAccess,
        made: &[StandIn],
        holder: &mut Session,
        maker: &mut Session,
    ) -> Result<Option<StandIn>, Trouble> {
        if !self.create || maker.table(&self.table)?.is_some() {
            return Ok(None);
        }
        let stand_in = StandIn::of(&self.table, access, maker)?;
        if !made.iter().any(|other| other.name == stand_in.name) {
            stand_in.claim(holder, maker)?;
        }
        Ok(maker.table(&self.table)?.is_none().then_some(stand_in))
    }
}

pub struct Load {
    database: Database,
    pub target: Target,
    /// Whether a table that is being replaced had rows.
    pub has_emptied: bool,
}

impl Load {
    /// Makes or empties the table as needed. `None` if there is neither a table nor a column to make one of.
    pub fn begin(
        database: &Database,
        access: WriteAccess,
        options: &LoadOptions,
        survey: &Survey,
    ) -> Result<Option<Load>, Fault> {
        let (dialect, mut shared) = (database.dialect(), database.transaction.lock());
        let Transaction { session, made, cascades, .. } = &mut *shared;
        let session = match session {
            Some(session) => session,
            none => {
                let mut session = database.writer(access);
                session.begin(if dialect == Dialect::Sqlite { "BEGIN IMMEDIATE" } else { "BEGIN" })?;
                none.insert(session)
            }
        };
        // In MySQL, making a table would commit the transaction, which also sees no table that is newer than itself.
        let mut apart = (dialect == Dialect::MySql).then(|| database.writer(access));
        let stand_in = apart.as_mut().map_or(Ok(None), |maker| options.stand_in(access, made, session, maker))?;
        let name = stand_in.as_ref().map_or(&options.table, |stand_in| &stand_in.name);
        let maker = apart.as_mut().unwrap_or(&mut *session);
        let (mut target, mut has_emptied) = (options.target(name, maker)?, false);
        if target.is_none() {
            let Some(create) = survey.statement(name, &options.key, maker)? else { return Ok(None) };
            maker.execute(&create)?;
            made.extend(stand_in.clone());
            stand_in.iter().try_for_each(|stand_in| stand_in.rehearse(maker))?;
            target = options.target(name, maker)?;
        } else if options.mode == WriteMode::Replace {
            let table = name.quoted(dialect);
            if dialect == Dialect::Postgres {
                // Or two runs at once would each keep their own rows. Readers are not held up.
                session.execute(&format!("LOCK TABLE {table} IN SHARE ROW EXCLUSIVE MODE"))?;
            }
            has_emptied = session.has_rows(name)?;
            cascades.before_emptying(name, session)?;
            session.execute(&format!("DELETE FROM {table}"))?;
        }
        let Some(target) = target else { return Ok(None) };
        Ok(Some(Load { database: database.clone(), target, has_emptied }))
    }

    /// Adds the database's refusals to those of `rows`. With `stops`, it goes no further than the first.
    pub fn write(&self, rows: &mut Rows, stops: bool) -> Result<(), Fault> {
        let mut shared = self.database.transaction.lock();
        let session = shared.session.as_mut().ok_or(Trouble::Lost("its transaction was undone".into()))?;
        let mut attempt =
            Attempt { target: &self.target, session, refusals: &mut rows.refusals, stops, is_over: false };
        for run in &rows.runs {
            let (count, most) = (run.places.len(), self.target.most_rows(run));
            for start in (0..count).step_by(most) {
                attempt.write(run, start..count.min(start.saturating_add(most)))?;
            }
        }
        Ok(())
    }

    /// Also meets now what PostgreSQL would leave until the commit, when other writers have published.
    pub fn check_constraints(&self) -> Result<(), Fault> {
        let mut shared = self.database.transaction.lock();
        shared.cascades.check()?;
        match shared.session.as_mut().filter(|session| session.dialect() == Dialect::Postgres) {
            Some(session) => Ok(session.execute("SET CONSTRAINTS ALL IMMEDIATE")?),
            None => Ok(()),
        }
    }
}

struct Attempt<'w> {
    target: &'w Target,
    session: &'w mut Session,
    refusals: &'w mut [Option<Fault>],
    stops: bool,
    is_over: bool,
}

impl Attempt<'_> {
    /// Rows that the database refuses are halved until those at fault stand alone.
    fn write(&mut self, run: &Run, rows: Range<usize>) -> Result<(), Trouble> {
        if self.is_over {
            return Ok(());
        }
        self.session.execute("SAVEPOINT attempt")?;
        let cause = match self.target.write(self.session, run, rows.clone()) {
            Err(Trouble::Refused(cause)) => cause,
            written => return written.and_then(|()| self.session.execute("RELEASE SAVEPOINT attempt")),
        };
        let undone = self.session.execute("ROLLBACK TO SAVEPOINT attempt; RELEASE SAVEPOINT attempt");
        undone.map_err(|_| Trouble::Failed(cause.clone()))?;
        if rows.len() == 1 {
            let reason = format!("`{}` refuses the record: {}", self.target.table.name, self.target.explained(cause));
            self.refusals[run.places[rows.start]] = Some(refusal(reason));
            self.is_over = self.stops;
            return Ok(());
        }
        let middle = rows.start + rows.len() / 2;
        self.write(run, rows.start..middle)?;
        self.write(run, middle..rows.end)
    }
}
