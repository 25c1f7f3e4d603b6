//! Rows of a log of requests that wait in an open transaction. Those that a kill takes with it are logged by the next run.

use pipewright_record::Fault;

use crate::Journal;
use crate::database::params;

const ROWS_AT_ONCE: u32 = 256;

impl Journal {
    /// `log` names the log within the pipeline.
    pub fn keep_unlogged(&self, log: &str, row: &str) -> Result<(), Fault> {
        let insert = "INSERT INTO unlogged (pipeline, shard, log, entry) VALUES ($1, $2, $3, $4)";
        let shard = &self.store.shard.to_string();
        self.with_open(|open| {
            open.lease.database.lock().execute(insert, params![&self.pipeline, shard, log, row]).map(drop)
        })
    }

    /// Visits the rows that were kept, in their order.
    pub fn each_unlogged(&self, log: &str, mut visit: impl FnMut(&str) -> Result<(), Fault>) -> Result<(), Fault> {
        let select = "SELECT id, entry FROM unlogged WHERE pipeline = $1 AND shard = $2 AND log = $3 AND id > $4
                      ORDER BY id LIMIT $5";
        let (shard, mut after) = (&self.store.shard.to_string(), 0_i64);
        loop {
            let rows: Vec<(i64, String)> = self.with_open(|open| {
                open.lease.database.lock().rows(select, params![&self.pipeline, shard, log, after, ROWS_AT_ONCE])
            })?;
            let Some((last, _)) = rows.last() else { return Ok(()) };
            rows.iter().try_for_each(|(_, row)| visit(row))?;
            after = *last;
        }
    }

    /// The log has them for good.
    pub fn forget_unlogged(&self, log: &str) -> Result<(), Fault> {
        let delete = "DELETE FROM unlogged WHERE pipeline = $1 AND shard = $2 AND log = $3";
        let shard = &self.store.shard.to_string();
        self.with_open(|open| open.lease.database.lock().execute(delete, params![&self.pipeline, shard, log]).map(drop))
    }
}
