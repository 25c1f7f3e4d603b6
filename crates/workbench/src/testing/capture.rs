//! Makes a test: reads a sample with its answers, masks them, and works out what to expect from what is left.

use std::path::Path;

use indexmap::IndexMap;
use pipewright_engine::{Cancel, Draft, ExcerptPart, Exchange, Policy, Recording, Stash, Status, StepCounts};
use pipewright_record::{Arena, Cell, Fault, json};
use serde_json::Value as Json;

use super::case::Case;
use super::mask::{Reach, masked};
use super::replay::{Gathered, Replayed};
use crate::Workbench;
use crate::recorded::{Rehearsal, this_second};

/// A test as it came from outside: unmasked, and without expectations.
#[derive(Clone)]
pub struct Capture {
    pub case: Case,
    pub notes: Vec<String>,
}

impl Workbench {
    pub(super) fn capture(&self, draft: &Draft, limit: u64, cancel: &Cancel) -> Result<Capture, Fault> {
        if !(1..=Recording::MOST_RECORDED).contains(&limit) {
            return Err(Fault::new(format!("a test takes from 1 to {} records of a source", Recording::MOST_RECORDED)));
        }
        let (pins, now) = (self.pinned(draft), this_second());
        let recording = Recording::new(Policy::Record, Stash::unlimited(), pins.clone());
        let how = Rehearsal {
            now,
            secrets: &*self.secrets,
            head: Some(limit),
            goes_past_failures: true,
            is_first: true,
            cancel,
        };
        let recorded = Draft { recording: Some(recording.clone()), ..draft.clone() };
        let report = self.rehearse(&recorded, &how, &Gathered::default())?.report;
        if let (Status::Refused, Some(failure)) = (report.status, report.failure) {
            let mut fault = Fault::new(format!("in `{}`, {}", failure.step.unwrap_or_default(), failure.reason));
            fault.resolution = failure.resolution;
            return Err(fault);
        }
        let usage = recording.take_usage();
        usage.gaps.first().map_or(Ok(()), |gap| Err(Fault::new(gap)))?;

        let (mut input, mut notes, mut params) = (IndexMap::new(), Vec::new(), draft.params.clone());
        for step in usage.sources.keys() {
            let Some(excerpt) = usage.excerpts.get(step).or(pins.get(step)) else { continue };
            let mut left = report.steps.get(step).map_or(0, |counts| counts.input as usize);
            if left as u64 == Recording::MOST_RECORDED && limit < Recording::MOST_RECORDED {
                notes.push(format!("Of `{step}`, the test has only the first {left} records, so fewer may match."));
            }
            let mut parts = excerpt.parts();
            for part in &mut parts {
                part.records.truncate(left);
                left -= part.records.len();
                hide_place(part, &mut params);
            }
            parts.retain(|part| !part.records.is_empty());
            input.insert(step.clone(), parts);
        }
        if input.values().all(Vec::is_empty) {
            return Err(Fault::new("the sources give no records, so there is nothing to test"));
        }
        let answers = usage.exchanges.into_values().map(readable).collect();
        let case = Case { environment: draft.environment, params, now, input, answers, ..Case::default() };
        // This proves the recording whole, and sheds the pages that sources were read from.
        let Replayed { used, gaps, .. } = self.replay(draft, &case, cancel)?;
        gaps.first().map_or(Ok(()), |gap| Err(Fault::new(format!("the sample cannot be run again: {gap}"))))?;
        Ok(Capture { case: Case { answers: used, ..case }, notes })
    }

    /// The finished test, and what the user should know of it.
    pub(super) fn complete(
        &self,
        draft: &Draft,
        capture: Capture,
        mask: &[String],
        cancel: &Cancel,
    ) -> Result<Capture, Fault> {
        let Capture { case: original, mut notes } = capture;
        let plain = self.replay(draft, &original, cancel)?;
        let (mut case, replayed) = match mask {
            [] => (original.clone(), plain),
            _ => self.masked_alike(draft, &original, mask, &plain, cancel, &mut notes)?,
        };
        (case.answers, case.expected) = (replayed.used, replayed.outputs);
        if !mask.is_empty() && case.answers.iter().any(|it| it.answer.get("base64").is_some()) {
            return Err(Fault::new("an answer is not text, so it cannot be masked"));
        }
        if !mask.is_empty() && case.answers.iter().any(|it| it.answer.get("body").is_some()) {
            notes.push("An answer is not JSON, so only values that a masked field has were masked in it.".into());
        }
        if let Some(Cell::Text(reason)) = case.expected.failure.as_ref().and_then(|failure| failure.get("reason")) {
            notes.push(format!("The sample ends the run with a failure, which the test now expects: {reason}."));
        }
        // Records that are whole in the pipeline stay there, so that the test notices an edit of them.
        let pipeline: Json = serde_json::from_str(&draft.text).unwrap_or_default();
        for step in pipeline["steps"].as_array().into_iter().flatten().filter(|step| step["type"] == "inline") {
            let (id, written) = (step["id"].as_str().unwrap_or_default(), step["records"].as_array().map(Vec::len));
            let kept = case.input.get(id).map(|parts| parts.iter().map(|part| part.records.len()).sum());
            if kept == written && case.input.get(id) == original.input.get(id) {
                case.input.shift_remove(id);
            }
        }
        Ok(Capture { case, notes })
    }

    /// Masks no more than it takes for the records to go the ways that they went unmasked.
    fn masked_alike(
        &self,
        draft: &Draft,
        original: &Case,
        mask: &[String],
        plain: &Replayed,
        cancel: &Cancel,
        notes: &mut Vec<String>,
    ) -> Result<(Case, Replayed), Fault> {
        let attempt = |reach| {
            let case = masked(original, mask, reach)?;
            self.replay(draft, &case, cancel).map(|replayed| (case, replayed))
        };
        let ways = |counts: &StepCounts| (counts.outcomes.clone(), counts.outputs.clone());
        let strayed = |replayed: &Replayed| {
            let mut steps = plain.counts.iter().zip(replayed.counts.values());
            steps.find(|((_, before), after)| ways(before) != ways(after)).map(|((step, _), _)| step.clone())
        };
        let mut best = attempt(Reach::Keys)?;
        if !best.1.gaps.is_empty() || strayed(&best.1).is_some() {
            let wider = attempt(Reach::Everywhere)?;
            if wider.1.gaps.is_empty() && (strayed(&wider.1).is_none() || !best.1.gaps.is_empty()) {
                best = wider;
            }
        }
        if let Some(gap) = best.1.gaps.first() {
            return Err(Fault::new(format!("with these fields masked, {gap}")).resolution(
                "That question is worked out from a masked field. Leave the field unmasked, or use made-up input.",
            ));
        }
        notes.extend(strayed(&best.1).map(|step| {
            format!("With these fields masked, records go other ways from `{step}` on. The test expects those ways.")
        }));
        Ok(best)
    }
}

/// A whole path or URL would tell of the author's machine, also in a message or in the parameter that gave it.
fn hide_place(part: &mut ExcerptPart, params: &mut IndexMap<String, String>) {
    let Some(whole) = part.file.take() else { return };
    let short = part.file.insert(without_place(whole.clone()));
    for flaw in part.records.iter_mut().filter_map(|record| record.flaw.as_mut()) {
        flaw.reason = flaw.reason.replace(&whole, short);
    }
    let file = Path::new(&whole);
    let leads_there = |value: &&mut String| match value.split_once(['*', '?', '[']) {
        Some((start, _)) => whole.starts_with(start),
        None => file.starts_with(value),
    };
    for value in params.values_mut().filter(leads_there).filter(|value| Path::new(value).is_absolute()) {
        *value = without_place(std::mem::take(value));
    }
}

fn without_place(file: String) -> String {
    if let Some(url) = url::Url::parse(&file).ok().filter(url::Url::has_host) {
        return url[url::Position::BeforePath..].into();
    }
    let name = Path::new(&file).file_name().filter(|_| Path::new(&file).is_absolute());
    name.map(|name| name.to_string_lossy().into_owned()).unwrap_or(file)
}

/// A body of JSON is taken apart, so that it can be read, edited and masked by field.
fn readable(mut exchange: Exchange) -> Exchange {
    if let Cell::Record { record: parts } = &mut exchange.answer {
        parts.retain(|(key, cell)| key != "body" || *cell != Cell::Text(String::new()));
        for (key, cell) in parts.iter_mut().filter(|(key, _)| key == "body") {
            if let Cell::Text(body) = cell
                && let Ok(parsed) = json::parse(body, &Arena::default()).map(Cell::from)
            {
                (*key, *cell) = ("json".into(), parsed);
            }
        }
    }
    exchange
}
