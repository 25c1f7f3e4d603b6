//! The records that failed, were rejected or are in doubt, as they are kept after a run.

use pipewright_record::{Fault, Row, Value, json};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Outcome;

/// A record that a run kept. A sample of those that went well has no reason.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Trouble {
    pub step: String,
    /// The id of the record's source step.
    pub source: String,
    #[ts(type = "number")]
    pub record_id: u64,
    pub outcome: String,
    pub error: Option<String>,
    pub reason: String,
    pub resolution: Option<String>,
    /// The record as JSON, in text so that its digits and order last.
    pub record: String,
    pub request: Option<String>,
    pub response: Option<String>,
}

/// Some troubles in their stored form, which later versions must go on reading: for each, a line with a JSON list of
/// what happened, and a line with the record. A rule may reject a great many, so making them allocates nothing.
#[derive(Default)]
pub struct Troubles {
    pub count: u32,
    pub lines: Vec<u8>,
}

impl Troubles {
    pub(super) fn push(&mut self, step: &str, row: &Row, outcome: Outcome, fault: &Fault) {
        let [error, resolution, request, response] = [&fault.error, &fault.resolution, &fault.request, &fault.response]
            .map(|text| text.as_deref().map_or(Value::Null, Value::Text));
        let [step, source, outcome, reason] = [step, row.origin.source, outcome.name(), &fault.reason].map(Value::Text);
        let happened = [step, source, Value::Int(row.id as i64), outcome, error, reason, resolution, request, response];
        for value in [Value::List(&happened), Value::Record(&row.record)] {
            json::write(value, &mut self.lines);
            self.lines.push(b'\n');
        }
        self.count += 1;
    }

    pub fn read(lines: &str) -> serde_json::Result<Vec<Trouble>> {
        let mut lines = lines.lines();
        let trouble = |(happened, record): (&str, &str)| {
            let (step, source, record_id, outcome, error, reason, resolution, request, response) =
                serde_json::from_str(happened)?;
            let record = record.into();
            Ok(Trouble { step, source, record_id, outcome, error, reason, resolution, record, request, response })
        };
        std::iter::from_fn(|| lines.next().zip(lines.next())).map(trouble).collect()
    }
}
