//! Run state is known by a file's name and folder, so a file that was saved under another has none. It gets a note of
//! what the earlier file had delivered, and does not send that again unasked.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pipewright_engine::{Draft, Environment, OutsideWrite, Status, WriteKind};
use pipewright_record::Fault;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Workbench;
use crate::files::{make_untracked_folder, replace};
use crate::runs::name_of;
use crate::store::STATE_FOLDER;

#[derive(Serialize, Deserialize)]
struct Delivery {
    /// The name of the file whose state knows of it.
    by: String,
    write: OutsideWrite,
}

/// What one file in one environment would repeat.
pub(crate) struct LeftBehind(Option<PathBuf>);

impl LeftBehind {
    pub fn of(draft: &Draft) -> Self {
        let name = format!("{}-{}", draft.environment.name(), name_of(draft));
        LeftBehind(draft.folder.as_ref().map(|folder| folder.join(STATE_FOLDER).join("saved-as").join(name)))
    }

    fn read(&self) -> Vec<Delivery> {
        self.0.as_ref().and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok()).unwrap_or_default()
    }

    fn add(&self, mut deliveries: Vec<Delivery>) -> io::Result<()> {
        let Some(file) = self.0.as_ref().filter(|_| !deliveries.is_empty()) else { return Ok(()) };
        deliveries.extend(self.read());
        make_untracked_folder(file.parent().unwrap_or(file))?;
        replace(file, &serde_json::to_string(&deliveries)?)
    }

    /// Refuses a run that would add to a place what the earlier file has added there.
    pub fn guard(&self, writes: &[OutsideWrite]) -> Result<(), Fault> {
        let is_repeated = |own: &Delivery| writes.iter().any(|write| adds(write) && write.place == own.write.place);
        let Some(Delivery { by, write }) = self.read().into_iter().find(is_repeated) else { return Ok(()) };
        let reason = format!(
            "this file was saved from {by} without its run state, and would deliver the same records to {} again",
            write.place
        );
        let resolution = format!("Go on with {by}, or send everything again with `--fresh`.");
        Err(Fault::new(reason).error("Delivered under another name").resolution(resolution))
    }

    pub fn forget(&self) {
        // At worst, the user is asked once more.
        self.0.iter().for_each(|file| _ = fs::remove_file(file));
    }
}

/// Whether doing it twice leaves two of everything.
fn adds(write: &OutsideWrite) -> bool {
    match write.kind {
        WriteKind::Api => write.action.contains("POST") || write.action.contains("PATCH"),
        WriteKind::Database => write.action.starts_with("adds rows"),
        WriteKind::File | WriteKind::Sandbox => false,
    }
}

impl Workbench {
    /// Leaves the note for a draft that is about to be saved at `path`.
    pub(crate) fn note_left_behind(&self, draft: &Draft, pipeline: &Json, path: &Path) -> io::Result<()> {
        let (folder, name) = (path.parent(), path.file_name().map(|name| name.to_string_lossy().into_owned()));
        let real = |folder: Option<&Path>| folder.and_then(|folder| folder.canonicalize().ok());
        let stays = real(folder) == real(draft.folder.as_deref());
        if stays && name == draft.name {
            return Ok(());
        }
        // Known records belong to the file, and share datasets to the folder.
        let is_stateful =
            |step: &Json| step["type"] == "detect_changes" || (!stays && step["template"] == "transform-share-rest");
        let remembers = pipeline["steps"].as_array().into_iter().flatten().any(is_stateful);
        Environment::ALL.into_iter().try_for_each(|environment| {
            let old = Draft { environment, ..draft.clone() };
            let new = Draft { folder: folder.map(Into::into), name: name.clone(), ..old.clone() };
            let mut runs = self.history(&old).and_then(|mut history| history.runs()).unwrap_or_default();
            if !remembers {
                // A plain run after one that went well sends everything again under either name.
                runs.truncate(1);
                runs.retain(|run| serde_json::json!(Status::Succeeded) != *run.status || run.troubles > 0);
            }
            let mut deliveries = LeftBehind::of(&old).read();
            for write in runs.into_iter().flat_map(|run| run.call.writes).filter(adds) {
                if deliveries.iter().all(|known| known.write != write) {
                    deliveries.push(Delivery { by: name_of(draft).into(), write });
                }
            }
            LeftBehind::of(&new).add(deliveries)
        })
    }
}
