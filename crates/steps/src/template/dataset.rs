//! Share datasets as the templates and `hops` read and write them.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_dtl::{Datasets, Probe};
use pipewright_engine::{Outcome, RunContext};
use pipewright_record::{Arena, Fault, Record, Value, json};
use pipewright_state::{Journal, ShareDataset, ShareRow, Standing};

use super::identity::spelled;
use super::values::{GENERATED_ID, ID, ORIGIN, as_record, given, only};

/// What a row hands on to the next one of its `_id`.
const CARRIED: [&str; 4] = [GENERATED_ID, ORIGIN, "$truncation", "$success"];
/// A join that no index serves reads the whole dataset for each record.
const MOST_SCANNED_ROWS: usize = 10_000;

/// What the dataset knows of one `_id`.
#[derive(Clone, Copy)]
pub struct Previous<'a> {
    pub version: i64,
    /// Set while an insert is in doubt: its idempotency key, or nothing.
    pub intent: Option<&'a str>,
    /// A hash of the last insert that arrived.
    pub inserted: Option<i64>,
    /// The [`CARRIED`] fields of its row.
    pub carried: Record<'a>,
}

impl<'a> Previous<'a> {
    pub fn none() -> Self {
        Previous { version: 0, intent: None, inserted: None, carried: Record::empty() }
    }

    pub fn of(standing: &Standing, arena: &'a Arena) -> Result<Self, Fault> {
        let Standing { version, intent, inserted, carried } = standing;
        let intent = intent.as_deref().map(|intent| arena.text(intent));
        Ok(Previous { version: *version, intent, inserted: *inserted, carried: parsed(carried, arena)? })
    }

    /// The stored form of a new row that keeps this standing.
    pub fn row(&self, id: &str, outcome: Outcome, record: Record<'a>, arena: &'a Arena) -> ShareRow {
        let carried = only(record, |key| CARRIED.contains(&key), arena).to_string();
        ShareRow {
            id: id.into(),
            key: given(record, GENERATED_ID).map(|key| spelled(key, arena)),
            standing: Standing {
                version: self.version,
                intent: self.intent.map(Into::into),
                inserted: self.inserted,
                carried,
            },
            outcome: outcome.name(),
            record: record.to_string(),
        }
    }
}

pub fn parsed<'a>(text: &str, arena: &'a Arena) -> Result<Record<'a>, Fault> {
    let record = json::parse(arena.text(text), arena).ok().and_then(as_record);
    record.ok_or_else(|| Fault::new("a row of the share dataset is damaged, or nested too deeply").fatal())
}

/// Every share dataset of the run's state, each opened when it is first read.
struct Stored {
    journal: Arc<Journal>,
    is_sandbox: bool,
    open: Mutex<HashMap<String, Arc<ShareDataset>>>,
}

pub fn datasets(run: &RunContext, is_sandbox: bool) -> Result<Box<dyn Datasets + Send + Sync>, Fault> {
    Ok(Box::new(Stored { journal: run.service::<Journal>()?, is_sandbox, open: Mutex::default() }))
}

impl Stored {
    fn dataset(&self, name: &str) -> Result<Arc<ShareDataset>, Fault> {
        let mut open = self.open.lock();
        if !open.contains_key(name) {
            open.insert(name.into(), ShareDataset::open(&self.journal, name, self.is_sandbox, None)?.into());
        }
        Ok(open[name].clone())
    }
}

impl Datasets for Stored {
    fn rows<'a>(&self, name: &str, probe: Option<Probe<'a, '_>>, arena: &'a Arena) -> Result<Vec<Record<'a>>, Fault> {
        let dataset = self.dataset(name)?;
        let rows = match probe {
            Some(Probe { field: ID, values }) => {
                let ids = values.iter().map(|id| id.to_plain(arena)).filter(|id| !id.contains('\0'));
                dataset.records_of(&ids.map(|id| id.strip_prefix("~:").unwrap_or(id)).collect::<Vec<_>>())?
            }
            Some(Probe { field: GENERATED_ID, values }) => {
                let whole = spelled(Value::List(arena.values(values)), arena);
                dataset.records_with_keys(
                    &values.iter().map(|key| spelled(*key, arena)).chain([whole]).collect::<Vec<_>>(),
                )?
            }
            _ => dataset.all_records(MOST_SCANNED_ROWS)?.ok_or_else(|| {
                Fault::new(format!("`{name}` has more than {MOST_SCANNED_ROWS} rows, too many to read for each record"))
                    .resolution("Join on its `_id` or `$generated_id`.")
                    .fatal()
            })?,
        };
        rows.iter().map(|row| parsed(row, arena)).collect()
    }
}
