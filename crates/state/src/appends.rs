//! Keeps a run that goes on with an earlier one from adding that one's rows to a table again.
//!
//! A table's commit and the state's cannot be one, so an append is entered just before it is committed.

use pipewright_engine::InDoubt;
use pipewright_record::Fault;

use crate::Journal;
use crate::database::{Database, params};

/// A table that a step adds rows to.
#[derive(Clone)]
pub struct Append {
    /// The same for all steps whose rows are committed together.
    pub database: String,
    pub table: String,
}

impl Append {
    fn destination(&self) -> String {
        format!("{} {}", self.database, self.table)
    }
}

/// The runs of this shard, and those that divided the records in another way.
macro_rules! related_runs {
    () => {
        "run IN (SELECT id FROM runs WHERE pipeline = $1 AND (shard = $2 OR shard NOT LIKE $3))"
    };
}

impl Journal {
    /// False if the user has said that the table has the rows. Refuses a run that would add them again unasked.
    pub fn may_append(&self, append: &Append) -> Result<bool, Fault> {
        let Ok(open) = &*self.open.lock() else { return Ok(true) };
        let earlier: Option<(i64, bool)> = open.lease.database.lock().row(
            concat!(
                "SELECT run, is_finished FROM appends WHERE ",
                related_runs!(),
                " AND destination = $4 ORDER BY is_finished, run DESC LIMIT 1"
            ),
            params![&self.pipeline, &self.store.shard.to_string(), &self.same_division(), &append.destination()],
        )?;
        let Some((run, is_finished)) = earlier.filter(|_| !self.recovery.fresh) else { return Ok(true) };
        let table = &append.table;
        let (reason, advice) = match is_finished {
            true => (
                format!("run {run} has added its rows to `{table}`, and this run would add them again"),
                "Leave the table as it is with `--in-doubt skip`, or add all rows again with `--in-doubt resend`.",
            ),
            false => (
                format!("run {run} did not finish, but may have added its rows to `{table}`"),
                "The table has all of them or none. If it has them, go on with `--in-doubt skip`, and if not, with \
                 `--in-doubt resend`.",
            ),
        };
        match (self.is_resuming(), self.recovery.in_doubt) {
            (false, _) if is_finished => Ok(true),
            (false, _) => Err(Fault::new(reason)
                .error("Unfinished run")
                .resolution("Go on from there with `--resume`, or add all rows again with `--fresh`.")),
            (true, None) => Err(Fault::new(reason).error("Records in doubt").resolution(advice)),
            (true, Some(InDoubt::Resend)) => Ok(true),
            (true, Some(InDoubt::Skip)) => {
                self.notice(format!("The table `{table}` was left as run {run} left it."));
                Ok(false)
            }
        }
    }

    /// The rows are loaded, and the next commit in their database will hold them, whichever step makes it.
    pub fn expect_append(&self, append: Append) {
        self.appends.lock().push(append);
    }

    pub fn before_commit(&self, database: &str) -> Result<(), Fault> {
        let appends: Vec<Append> = self.appends.lock().extract_if(.., |it| it.database == database).collect();
        let Some(run) = self.run_id().filter(|_| !appends.is_empty()) else { return Ok(()) };
        let insert = "INSERT INTO appends (run, destination, is_finished) VALUES ($1, $2, false)";
        self.database_under_lock(true)?.lock().change(|db| {
            appends.iter().try_for_each(|append| db.execute(insert, params![run, &append.destination()]).map(drop))
        })
    }

    pub(crate) fn forget_appends(&self, db: &mut Database) -> Result<(), Fault> {
        self.change_appends(concat!("DELETE FROM appends WHERE ", related_runs!()), db)
    }

    pub(crate) fn finish_appends(&self, db: &mut Database) -> Result<(), Fault> {
        self.change_appends(concat!("UPDATE appends SET is_finished = true WHERE ", related_runs!()), db)
    }

    fn change_appends(&self, sql: &'static str, db: &mut Database) -> Result<(), Fault> {
        db.execute(sql, params![&self.pipeline, &self.store.shard.to_string(), &self.same_division()]).map(drop)
    }
}
