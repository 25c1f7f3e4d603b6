//! A pipeline as a folder that an engineer can run elsewhere. All files are made in memory, so that they can be shown first.

mod deployment;
mod folder;
mod mentions;
mod packing;
mod schedule;
mod shipment;
mod vetting;

use std::path::Path;

use pipewright_engine::{Draft, Problem};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use ts_rs::TS;

use self::deployment::Deployment;
use self::packing::Packer;
use crate::Workbench;
use crate::files::pretty;

const MOST_SHOWN_BYTES: usize = 20_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Platform {
    #[default]
    Bundle,
    Docker,
    Systemd,
    Kubernetes,
    Spark,
}

/// The environment and the values of parameters are those of the draft.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct ExportOptions {
    pub platform: Platform,
    /// The five fields of a crontab.
    pub schedule: Option<String>,
    pub shards: Option<u32>,
    pub image: Option<String>,
    pub with_tests: bool,
    /// Leaves out the small data files that are in the pipeline's folder.
    pub without_data: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Export {
    /// A name for its folder.
    pub folder: String,
    pub files: Vec<ExportedFile>,
    pub params: Vec<NeededParam>,
    /// The environment variables from which the runner reads its secrets.
    pub secrets: Vec<String>,
    /// What the user should know of it, as sentences.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct ExportedFile {
    /// From the export's folder, with `/`.
    pub path: String,
    pub size: usize,
    /// Its start, if it is text.
    pub start: Option<String>,
    #[serde(skip)]
    pub content: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct NeededParam {
    pub name: String,
    /// `None` if it must be given where the pipeline runs.
    pub value: Option<String>,
    /// Whether the pipeline file has no value for it, though the export may have been given one.
    pub is_open: bool,
    /// For a path, what it leads to.
    pub purpose: Option<String>,
    /// For a path or an open one, the environment variable that gives it.
    pub variable: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum NotExported {
    #[error("{}", .0.iter().map(told).collect::<Vec<_>>().join("\n"))]
    Problems(Vec<Problem>),
    #[error("{0}")]
    Refused(String),
}

fn told(Problem { step, setting, message, help, .. }: &Problem) -> String {
    let place = step.iter().cloned().chain((!setting.0.is_empty()).then(|| setting.to_string()));
    let place: Vec<String> = place.map(|part| format!("`{part}`")).collect();
    let place = if place.is_empty() { String::new() } else { format!("In {}: ", place.join(", ")) };
    format!("{place}{message}. {}", help.as_deref().unwrap_or_default()).trim_end().into()
}

impl From<String> for NotExported {
    fn from(reason: String) -> Self {
        NotExported::Refused(reason)
    }
}

impl ExportedFile {
    fn new(path: String, content: impl Into<Vec<u8>>) -> Self {
        let content = content.into();
        let text = str::from_utf8(&content).ok().filter(|text| !text.contains('\0'));
        let start = text.map(|text| text[..text.floor_char_boundary(MOST_SHOWN_BYTES)].into());
        ExportedFile { path, size: content.len(), start, content }
    }
}

impl Workbench {
    /// Writes nothing: see [`Export::save`].
    pub fn export(&self, draft: &Draft, options: &ExportOptions) -> Result<Export, NotExported> {
        let file_name = draft.name.as_deref().and_then(|name| Path::new(name).file_name()?.to_str());
        let file_name = file_name.unwrap_or("untitled.pipeline.json");
        let deployment = Deployment::of(file_name, draft.environment, options)?;
        let pipeline: Json = serde_json::from_str(&draft.text).unwrap_or_default();
        let mentions = mentions::find(&pipeline, &self.catalogue());
        let mut notes = Vec::from_iter(self.vet(draft, &pipeline, &mentions, deployment.shards)?);

        let mut packed = Packer::new(draft, options, pipeline).pack(mentions)?;
        if options.with_tests {
            packed.add_tests(file_name)?;
            notes.extend((!packed.has_tests).then(|| "The pipeline has no tests to take along.".into()));
        }
        vetting::refuse_leaks(&packed.pipeline, &packed.shipment)?;
        let text = pretty(&packed.pipeline);
        let bundled = Draft { text: text.clone(), environment: draft.environment, ..Draft::default() };
        let secrets: Vec<String> =
            pipewright_engine::secrets_of(&bundled).keys().map(|name| format!("PIPEWRIGHT_SECRET_{name}")).collect();
        let params = packed.needs(&pipewright_engine::params_of(&bundled))?;
        notes.extend(packed.notes());

        let mut files = deployment.files(&packed, &params, &secrets, &notes)?;
        let contents = [(file_name.to_string(), text.into_bytes())].into_iter().chain(packed.shipment.files);
        files.extend(contents.map(|(path, content)| ExportedFile::new(deployment.in_bundle(&path), content)));
        let folder = format!("{}-{:?}", deployment.name, options.platform).to_lowercase();
        let mut export = Export { folder, files, params, secrets, notes };
        export.add_manifest(draft.environment)?;
        Ok(export)
    }
}
