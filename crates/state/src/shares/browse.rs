//! Share datasets as a person looks through them.

use pipewright_record::Fault;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Store;
use crate::database::{Database, params};

const MOST_LISTED: u32 = 500;

#[derive(Debug, Serialize, TS)]
pub struct DatasetSummary {
    pub name: String,
    /// How many rows have each outcome.
    #[ts(type = "[string, number][]")]
    pub outcomes: Vec<(String, i64)>,
}

#[derive(Debug, Deserialize, TS)]
pub struct ShareQuery {
    pub dataset: String,
    /// Empty for any.
    pub outcome: String,
    /// What the `_id` or the generated key starts with.
    pub start: String,
    pub skip: u32,
    pub most: u32,
}

#[derive(Debug, Serialize, TS)]
pub struct ShareListing {
    pub id: String,
    pub key: Option<String>,
    pub outcome: String,
    /// As JSON, in text so that its digits and order last.
    pub record: String,
}

pub struct ShareBrowser(Database);

impl ShareBrowser {
    pub fn open(store: &Store) -> Result<Self, Fault> {
        Database::read_only(store).map(ShareBrowser)
    }

    pub fn datasets(&mut self) -> Result<Vec<DatasetSummary>, Fault> {
        let select =
            "SELECT dataset, outcome, count(*) FROM shares GROUP BY dataset, outcome ORDER BY dataset, outcome";
        let counts: Vec<(String, String, i64)> = self.0.rows(select, params![])?;
        let summary = |counts: &[(String, String, i64)]| DatasetSummary {
            name: counts[0].0.clone(),
            outcomes: counts.iter().map(|(_, outcome, count)| (outcome.clone(), *count)).collect(),
        };
        Ok(counts.chunk_by(|one, other| one.0 == other.0).map(summary).collect())
    }

    /// In the order of their ids.
    pub fn rows(&mut self, query: &ShareQuery) -> Result<Vec<ShareListing>, Fault> {
        let ShareQuery { dataset, outcome, start, skip, most } = query;
        let rows = self.0.rows(
            "SELECT id, key, outcome, record FROM shares WHERE dataset = $1 AND ($2 = '' OR outcome = $2)
             AND (substr(id, 1, length($3)) = $3 OR substr(id, 1, length($3) + 4) = 'key:' || $3
                  OR substr(key, 1, length($3)) = $3)
             ORDER BY id LIMIT $4 OFFSET $5",
            params![dataset, outcome, start, i64::from(*most.min(&MOST_LISTED)), i64::from(*skip)],
        )?;
        Ok(rows.into_iter().map(|(id, key, outcome, record)| ShareListing { id, key, outcome, record }).collect())
    }
}
