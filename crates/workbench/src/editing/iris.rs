//! The IRIs that `write_rdf` makes of one record, while their template is typed.

use pipewright_engine::{Cancel, Draft, Note, PreviewOptions};
use serde_json::json;

use super::given::{GivenRecord, first_error, pipeline_around};
use super::{find_step, pipeline_of};
use crate::Workbench;

/// Stands for the subject and the predicate, so that the IRI is tried as an object, which may be none or many.
const FILLER: &str = "urn:pipewright:filler";

impl Workbench {
    /// With the prefixes of `step`. A list gives several, and a field without a value none.
    pub fn try_iri(&self, draft: &Draft, step: &str, record: &GivenRecord, iri: &str) -> Result<Vec<String>, String> {
        let pipeline = pipeline_of(&draft.text)?;
        let prefixes = find_step(&pipeline, step).and_then(|step| step.get("prefixes")).cloned();
        let writer = json!({
            "id": "iri", "type": "write_rdf", "path": "-", "format": "ntriples",
            "prefixes": prefixes.unwrap_or_else(|| json!({})),
            "subjects": [{"iri": FILLER, "pairs": [{"predicate": FILLER, "iri": iri}]}],
        });
        let draft = Draft { text: pipeline_around(&pipeline, record, vec![writer], None).to_string(), ..draft.clone() };
        let mut preview = self.with_given_records().preview(&draft, &PreviewOptions::default(), &Cancel::default());
        let Some(tried) = preview.steps.shift_remove("iri") else {
            return Err(first_error(&preview.check.problems).unwrap_or_default());
        };
        if let Some(failure) = tried.failure {
            return Err(failure.reason);
        }
        let triples = tried.notes.iter().flat_map(|at| match &at.note {
            Note::Output { text, .. } => text.lines(),
            _ => "".lines(),
        });
        Ok(triples.filter_map(|triple| Some(triple.rsplit_once('<')?.1.split_once('>')?.0.into())).collect())
    }
}
