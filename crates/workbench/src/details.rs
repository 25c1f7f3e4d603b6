//! The records and requests behind the counts of a run.

use std::sync::Arc;

use pipewright_connect::http::{HttpConnection, Traffic};
use pipewright_engine::{Draft, RunReport, Trouble};
use pipewright_record::Fault;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Workbench;

/// What a run keeps of what went well. What did not is kept whole, as troubles.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Details {
    samples: Vec<Trouble>,
    traffic: Traffic,
}

impl Details {
    pub fn of(report: &mut RunReport, connections: &[Arc<HttpConnection>]) -> Self {
        let mut traffic = Traffic::default();
        for own in connections.iter().map(|connection| connection.take_traffic()) {
            traffic.total += own.total;
            traffic.first.extend(own.first);
        }
        Details { samples: std::mem::take(&mut report.samples), traffic }
    }
}

/// One of a run's counts.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct Count {
    pub step: String,
    /// Without one, all that came to the step.
    pub outcome: Option<String>,
}

impl Workbench {
    /// A page of the records that a run kept for a count: its troubles first, and then its samples.
    pub fn counted_records(
        &self,
        draft: &Draft,
        run: i64,
        count: &Count,
        skip: usize,
        most: usize,
    ) -> Result<Vec<Trouble>, Fault> {
        let (mut history, mut page, mut seen) = (self.history(draft)?, Vec::new(), 0);
        let mut visit = |record: Trouble| {
            if record.step == count.step && count.outcome.as_ref().is_none_or(|own| *own == record.outcome) {
                seen += 1;
                page.extend((seen > skip && page.len() < most).then_some(record));
            }
            page.len() < most
        };
        history.troubles(run, 0, &mut visit)?;
        history.details::<Details>(run)?.unwrap_or_default().samples.into_iter().all(visit);
        Ok(page)
    }

    /// The first requests of a run with their answers. `None` for a run that was killed, or is no longer a recent one.
    pub fn traffic(&self, draft: &Draft, run: i64) -> Result<Option<Traffic>, Fault> {
        Ok(self.history(draft)?.details::<Details>(run)?.map(|details| details.traffic))
    }
}
