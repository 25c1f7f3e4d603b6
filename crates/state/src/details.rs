//! What the latest runs keep beside their reports. It is large beside those, and so is dropped sooner.

use pipewright_record::Fault;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::database::{decoded, encoded, params};
use crate::{History, Journal};

const KEPT_DETAILS: u32 = 20;

impl Journal {
    /// Does nothing for a run that is not in the history.
    pub fn keep_details(&self, details: &impl Serialize) -> Result<(), Fault> {
        let Some(run) = self.run_id() else { return Ok(()) };
        let body = lz4_flex::compress_prepend_size(encoded(details)?.as_bytes());
        let stored = self.with_open(|open| {
            open.lease.database.lock().change(|db| {
                db.execute("INSERT INTO details (run, body) VALUES ($1, $2)", params![run, &body])?;
                db.execute(
                    "WITH own AS (SELECT id FROM runs WHERE pipeline = $1 AND shard = $2)
                     DELETE FROM details WHERE run IN (SELECT id FROM own)
                     AND run NOT IN (SELECT id FROM own ORDER BY id DESC LIMIT $3)",
                    params![&self.pipeline, &self.store.shard.to_string(), KEPT_DETAILS],
                )
            })
        });
        stored.map(drop)
    }
}

impl History {
    pub fn details<T: DeserializeOwned>(&mut self, run: i64) -> Result<Option<T>, Fault> {
        let read = |(body,): (Vec<u8>,)| {
            let text = lz4_flex::decompress_size_prepended(&body);
            let text = text.map_err(|error| Fault::new(format!("the details of run {run} are damaged: {error}")))?;
            decoded(&String::from_utf8_lossy(&text))
        };
        self.database.row("SELECT body FROM details WHERE run = $1", params![run])?.map(read).transpose()
    }
}
