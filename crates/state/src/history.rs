//! The runs of one pipeline, and the records that each could not handle.

use indexmap::IndexMap;
use pipewright_engine::{OutsideWrite, Trouble, Troubles};
use pipewright_record::Fault;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Store;
use crate::database::{Database, decoded, params};

/// What a run was called with, so that it can be resumed with the same.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Call {
    pub params: IndexMap<String, String>,
    #[ts(type = "number | null")]
    pub from_record_id: Option<u64>,
    #[ts(type = "number | null")]
    pub head: Option<u64>,
    /// The id that a scheduler gave to this run and its retries.
    #[ts(optional = nullable)]
    pub job: Option<String>,
    /// What it set out to change in APIs, databases and files.
    pub writes: Vec<OutsideWrite>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct RunSummary {
    #[ts(type = "number")]
    pub id: i64,
    /// In UTC, as ISO 8601.
    pub started: String,
    /// As in its report, or `unfinished` while it runs and after it was killed.
    pub status: String,
    pub call: Call,
    /// How many records failed, were rejected or are in doubt.
    #[ts(type = "number")]
    pub troubles: i64,
    #[ts(as = "Option<pipewright_engine::RunReport>")]
    pub report: Option<serde_json::Value>,
}

/// Reads, and changes nothing.
pub struct History {
    pub(crate) database: Database,
    pipeline: String,
    shard: String,
}

impl History {
    pub fn open(store: &Store, pipeline: &str) -> Result<Self, Fault> {
        Ok(History { database: Database::read_only(store)?, pipeline: pipeline.into(), shard: store.shard.to_string() })
    }

    /// The latest first.
    pub fn runs(&mut self) -> Result<Vec<RunSummary>, Fault> {
        let rows: Vec<(i64, String, String, String, i64, Option<String>)> = self.database.rows(
            "SELECT id, started, coalesce(status, 'unfinished'), call,
                    (SELECT CAST(coalesce(sum(records), 0) AS BIGINT) FROM troubles WHERE run = runs.id), report
             FROM runs WHERE pipeline = $1 AND shard = $2 ORDER BY id DESC",
            params![&self.pipeline, &self.shard],
        )?;
        let summary = |(id, started, status, call, troubles, report): (_, _, _, String, _, Option<String>)| {
            let report = report.as_deref().map(decoded).transpose()?;
            Ok(RunSummary { id, started, status, call: decoded(&call)?, troubles, report })
        };
        rows.into_iter().map(summary).collect()
    }

    /// The run with this number, or else the latest.
    pub fn run(&mut self, id: Option<i64>) -> Result<RunSummary, Fault> {
        self.runs()?.into_iter().find(|run| id.is_none_or(|id| id == run.id)).ok_or_else(|| {
            let which = id.map_or("has not run yet".into(), |id| format!("has no run {id}"));
            Fault::new(format!("{} {which} in this environment", self.pipeline))
                .resolution("See `pipewright runs list`, and check `--env`, `--state` and `--shard`.")
        })
    }

    /// Visits a run's troubles from the one at `skip` on, for as long as `visit` gives true.
    pub fn troubles(&mut self, run: i64, mut skip: usize, mut visit: impl FnMut(Trouble) -> bool) -> Result<(), Fault> {
        let select = "SELECT records, list FROM troubles WHERE run = $1 ORDER BY id";
        self.database.each(select, params![run], |(records, list): (i64, Vec<u8>)| {
            let goes_on = skip >= records as usize
                || unpacked(&list).map_err(sqlx::Error::Decode)?.into_iter().skip(skip).all(&mut visit);
            skip = skip.saturating_sub(records as usize);
            Ok(goes_on)
        })
    }
}

fn unpacked(list: &[u8]) -> Result<Vec<Trouble>, sqlx::error::BoxDynError> {
    Ok(Troubles::read(str::from_utf8(&lz4_flex::decompress_size_prepended(list)?)?)?)
}
