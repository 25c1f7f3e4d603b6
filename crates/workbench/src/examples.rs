//! The examples in `pipelines/`, built in so that a first launch has something to run.

use std::fs;
use std::path::Path;

use serde::Serialize;
use serde_json::Value as Json;
use ts_rs::TS;

use crate::{FileError, PipelineFile};

#[derive(Clone, Debug, Serialize, TS)]
pub struct BuiltInExample {
    pub name: String,
    pub title: String,
    pub description: String,
    /// The type of each of its steps.
    pub step_types: Vec<String>,
}

struct Folder {
    name: &'static str,
    pipeline: &'static str,
    data: &'static [(&'static str, &'static str)],
}

macro_rules! folder {
    ($name:literal, $($data:literal),*) => {
        Folder {
            name: $name,
            pipeline: include_str!(concat!("../../../pipelines/", $name, "/", $name, ".pipeline.json")),
            data: &[
                $(($data, include_str!(concat!("../../../pipelines/", $name, "/", $data))),)*
                (
                    concat!($name, ".tests/sample.test.json"),
                    include_str!(concat!("../../../pipelines/", $name, "/", $name, ".tests/sample.test.json")),
                ),
            ],
        }
    };
}

const FOLDERS: [Folder; 4] = [
    folder!("parts-to-api", "parts.csv"),
    folder!("monthly-orders", "customers.csv", "orders.csv"),
    folder!("sensor-alerts", "readings.xml"),
    folder!("two-way-deals", "offline-edits.jsonl"),
];

impl BuiltInExample {
    pub fn all() -> Vec<Self> {
        let text = |value: &Json| value.as_str().unwrap_or_default().to_owned();
        let describe = |folder: &Folder| {
            let pipeline: Json = serde_json::from_str(folder.pipeline).unwrap_or_default();
            let steps = pipeline["steps"].as_array().into_iter().flatten();
            BuiltInExample {
                name: folder.name.into(),
                title: text(&pipeline["name"]),
                description: text(&pipeline["description"]),
                step_types: steps.map(|step| text(&step["type"])).collect(),
            }
        };
        FOLDERS.iter().map(describe).collect()
    }

    /// Opens the user's own copy of an example, in a folder under `parent`. Files that are there already stay as they are.
    pub fn open(name: &str, parent: &Path) -> Result<PipelineFile, FileError> {
        let example = FOLDERS.iter().find(|it| it.name == name).ok_or_else(|| FileError::NoSuchExample(name.into()))?;
        let (folder, file_name) = (parent.join(name), format!("{name}.pipeline.json"));
        for (file, text) in example.data.iter().copied().chain([(file_name.as_str(), example.pipeline)]) {
            let path = folder.join(file);
            if !path.exists() {
                let written =
                    fs::create_dir_all(path.parent().unwrap_or(&folder)).and_then(|()| fs::write(&path, text));
                written.map_err(|cause| FileError::Write { path, cause })?;
            }
        }
        PipelineFile::open(&folder.join(file_name))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use pipewright_engine::{Cancel, Draft, RunOptions, Status};

    use super::*;
    use crate::{Vault, Workbench};

    #[test]
    fn each_example_runs_without_a_problem_and_is_laid_out_as_the_designer_saves_it() {
        let parent = tempfile::tempdir().unwrap();
        let workbench = Workbench::new(Arc::new(Vault::new(None)));
        for example in BuiltInExample::all() {
            let PipelineFile { path, folder, text } = BuiltInExample::open(&example.name, parent.path()).unwrap();
            assert_eq!(PipelineFile::save(&path, &text).unwrap().text, text);
            let draft = Draft { text, folder: Some(folder), ..Draft::default() };
            let report = workbench.run(&draft, &RunOptions::default(), &Cancel::default(), &|_| {});
            assert_eq!((report.status, &report.problems[..]), (Status::Succeeded, &[][..]), "{report:?}");
            assert!(report.steps.values().all(|counts| counts.input > 0), "{report:?}");
        }
    }

    #[test]
    fn an_edited_copy_is_not_overwritten() {
        let parent = tempfile::tempdir().unwrap();
        let first = BuiltInExample::open("parts-to-api", parent.path()).unwrap();
        fs::write(&first.path, "edited").unwrap();
        assert_eq!(BuiltInExample::open("parts-to-api", parent.path()).unwrap().text, "edited");
    }
}
