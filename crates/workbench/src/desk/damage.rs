//! Tells a file that the designer can edit from one that it must leave alone.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use pipewright_engine::Outline;
use serde_json::Value as Json;

use crate::{FileError, PipelineFile};

pub(super) fn read_whole(path: &Path) -> Result<PipelineFile, FileError> {
    let damaged = |flaw| FileError::Damaged { path: path.into(), flaw };
    let file = PipelineFile::open(path).map_err(|error| match &error {
        FileError::Read { cause, .. } if cause.kind() == ErrorKind::InvalidData => {
            bad_byte(path).map_or(error, damaged)
        }
        _ => error,
    })?;
    parse(&file.text).map(|_| file).map_err(damaged)
}

/// Refuses a place that holds a damaged file, which may be all that is left of a pipeline.
pub(super) fn spare(path: &Path) -> Result<(), FileError> {
    match read_whole(path) {
        Err(damaged @ FileError::Damaged { .. }) if fs::metadata(path).is_ok_and(|it| it.len() > 0) => Err(damaged),
        _ => Ok(()),
    }
}

/// The pipeline in a text, or where and why there is none.
pub(super) fn parse(text: &str) -> Result<Json, String> {
    let pipeline: Json = serde_json::from_str(text).map_err(|error| {
        let told = error.to_string();
        let cause = told.split(" at line ").next().unwrap_or_default().replace("EOF", "the text ends");
        format!("line {}, column {}: {cause}", error.line(), error.column())
    })?;
    let Some(steps) = pipeline["steps"].as_array() else { return Err("it has no list of `steps`".into()) };
    let Some(outline) = Outline::of(text) else { return Err("it is nested too deeply".into()) };
    let at =
        |setting, cause| format!("{}: {cause}", place_after(&text[..outline.find(None, setting, true, None).start]));
    if let Some(setting) = outline.repeated.first() {
        let key = setting.0.last().map_or("", String::as_str);
        return Err(at(setting, format!("the key `{key}` stands twice")));
    }
    match steps.iter().position(|step| !step.is_object()) {
        Some(place) => Err(at(&crate::Setting::from("steps").join(place), "a step must be an object".into())),
        None => Ok(pipeline),
    }
}

fn bad_byte(path: &Path) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    Some(format!("{}: this is not UTF-8 text", place_after(bytes.utf8_chunks().next()?.valid())))
}

fn place_after(before: &str) -> String {
    let (line, column) = Outline::position_after(before);
    format!("line {line}, column {column}")
}
