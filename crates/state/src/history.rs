//! The runs of one pipeline, and the records that each could not handle.

use futures_util::TryStreamExt;
use indexmap::IndexMap;
use pipewright_engine::{Trouble, Troubles};
use pipewright_record::Fault;
use serde::{Deserialize, Serialize};
use sqlx::query_as;
use ts_rs::TS;

use crate::StateFolder;
use crate::database::{Database, decoded};

/// What a run was called with, so that it can be resumed with the same.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Call {
    pub params: IndexMap<String, String>,
    #[ts(type = "number | null")]
    pub from_record_id: Option<u64>,
    #[ts(type = "number | null")]
    pub head: Option<u64>,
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
    database: Database,
    pipeline: String,
}

impl History {
    pub fn open(folder: &StateFolder, pipeline: &str) -> Result<Self, Fault> {
        Ok(History { database: Database::read_only(folder)?, pipeline: pipeline.into() })
    }

    /// The latest first.
    pub fn runs(&mut self) -> Result<Vec<RunSummary>, Fault> {
        self.database.with(async |db| {
            let rows: Vec<(i64, String, String, String, i64, Option<String>)> = query_as(
                "SELECT id, started, coalesce(status, 'unfinished'), call,
                        (SELECT coalesce(sum(records), 0) FROM troubles WHERE run = runs.id), report
                 FROM runs WHERE pipeline = ? ORDER BY id DESC",
            )
            .bind(&self.pipeline)
            .fetch_all(db)
            .await?;
            let summary = |(id, started, status, call, troubles, report): (_, _, _, String, _, Option<String>)| {
                let report = report.as_deref().map(decoded).transpose()?;
                Ok(RunSummary { id, started, status, call: decoded(&call)?, troubles, report })
            };
            rows.into_iter().map(summary).collect()
        })
    }

    /// The run with this number, or else the latest.
    pub fn run(&mut self, id: Option<i64>) -> Result<RunSummary, Fault> {
        self.runs()?.into_iter().find(|run| id.is_none_or(|id| id == run.id)).ok_or_else(|| {
            let which = id.map_or("has not run yet".into(), |id| format!("has no run {id}"));
            Fault::new(format!("{} {which} in this environment", self.pipeline))
                .resolution("See `pipewright runs list`, and check `--env` and `--state`.")
        })
    }

    /// Visits a run's troubles from the one at `skip` on, for as long as `visit` gives true.
    pub fn troubles(&mut self, run: i64, mut skip: usize, mut visit: impl FnMut(Trouble) -> bool) -> Result<(), Fault> {
        self.database.with(async |db| {
            let query = query_as("SELECT records, list FROM troubles WHERE run = ? ORDER BY id").bind(run);
            let mut blocks = query.fetch(db);
            while let Some((records, list)) = blocks.try_next().await? {
                let (records, list): (u32, Vec<u8>) = (records, list);
                if skip < records as usize
                    && !unpacked(&list).map_err(sqlx::Error::Decode)?.into_iter().skip(skip).all(&mut visit)
                {
                    break;
                }
                skip = skip.saturating_sub(records as usize);
            }
            Ok(())
        })
    }
}

fn unpacked(list: &[u8]) -> Result<Vec<Trouble>, sqlx::error::BoxDynError> {
    Ok(Troubles::read(str::from_utf8(&lz4_flex::decompress_size_prepended(list)?)?)?)
}
