//! The `inline` source.

use pipewright_engine::{About, Action, Checker, Example, Family, Reading, RunContext, Sharding, Source, Step};
use pipewright_record::{Arena, Chunk, ChunkReader, Fault, Fields, Parsed, Records, json};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

const RECORDS_IN_A_CHUNK: usize = 1_000;

/// Gives records that are written in the pipeline itself: a small table, or a few cases to try.
#[derive(Deserialize, JsonSchema)]
pub struct Inline {
    /// The records, in order.
    #[schemars(extend("x-editor" = "records"))]
    records: Vec<Map<String, Json>>,
}

impl Step for Inline {
    const ABOUT: About = About {
        type_name: "inline",
        title: "Typed records",
        family: Family::Source,
        icon: "table",
        ports: &[],
        starter: r#"{"records": [{"id": 1, "name": "First record"}]}"#,
        example: Example {
            settings: r#"{"records": [{"code": "NO", "vat": 0.25}, {"code": "DE", "vat": 0.190}]}"#,
            input: "",
            output: "{\"code\":\"NO\",\"vat\":0.25}\n{\"code\":\"DE\",\"vat\":0.190}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.sharding(Sharding::Anyhow);
        let arena = Arena::default();
        checker.output(Fields::sampled(self.records.iter().map(|record| json::record_from_config(record, &arena))));
        Action::source(self)
    }
}

impl Source for Inline {
    fn open(self: Box<Self>, _run: &RunContext) -> Result<Reading, Fault> {
        Ok(Reading { chunks: Box::new(Unread(self.records.into_iter())), total_bytes: Some(0) })
    }
}

struct Unread(std::vec::IntoIter<Map<String, Json>>);

impl ChunkReader for Unread {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        let records: Vec<_> = self.0.by_ref().take(RECORDS_IN_A_CHUNK).collect();
        Ok(if records.is_empty() { None } else { Some(Box::new(Inline { records })) })
    }
}

impl Chunk for Inline {
    fn count(&self) -> u64 {
        self.records.len() as u64
    }

    fn input_bytes(&self) -> u64 {
        0
    }

    fn records(&self) -> Result<Box<dyn Records<'_> + '_>, Fault> {
        Ok(Box::new(Unparsed(self.records.iter())))
    }
}

struct Unparsed<'chunk>(std::slice::Iter<'chunk, Map<String, Json>>);

impl<'chunk> Records<'chunk> for Unparsed<'chunk> {
    fn next<'a>(&mut self, arena: &'a Arena) -> Option<Parsed<'a>>
    where
        'chunk: 'a,
    {
        Some(Parsed::Good(json::record_from_config(self.0.next()?, arena)))
    }
}
