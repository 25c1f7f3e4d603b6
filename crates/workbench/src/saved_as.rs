//! Run state is known by a file's name and folder. It moves with a pipeline that has no other file. Otherwise it stays, as
//! two files must not both go on from it, and the new one gets a note that keeps it from delivering again unasked.

use std::path::{Path, PathBuf};
use std::{fs, io};

use pipewright_engine::{Draft, Environment, OutsideWrite};
use pipewright_record::Fault;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::Workbench;
use crate::files::{make_untracked_folder, replace};
use crate::recorded::file_of;
use crate::runs::{has_succeeded, name_of};
use crate::store::STATE_FOLDER;

#[derive(PartialEq, Serialize, Deserialize)]
struct Delivery {
    /// The name of the file whose state knows of it, if there is that file.
    by: Option<String>,
    write: OutsideWrite,
    /// Whether only that state can tell which records to delete there.
    has_deletes: bool,
}

/// What one file in one environment would repeat or miss.
pub(crate) struct LeftBehind(Option<PathBuf>);

impl LeftBehind {
    pub fn of(draft: &Draft) -> Self {
        let name = format!("{}-{}", draft.environment.name(), name_of(draft));
        LeftBehind(draft.folder.as_ref().map(|folder| folder.join(STATE_FOLDER).join("saved-as").join(name)))
    }

    fn read(&self) -> Vec<Delivery> {
        self.0.as_ref().and_then(|file| serde_json::from_slice(&fs::read(file).ok()?).ok()).unwrap_or_default()
    }

    fn write(&self, deliveries: &[Delivery]) -> io::Result<()> {
        let Some(file) = self.0.as_ref().filter(|file| !deliveries.is_empty() || file.exists()) else { return Ok(()) };
        make_untracked_folder(file.parent().unwrap_or(file))?;
        replace(file, &serde_json::to_string(deliveries)?)
    }

    /// Refuses a run that would add to a place what the earlier file has added there, or miss its deletes.
    pub fn guard(&self, writes: &[OutsideWrite]) -> Result<(), Fault> {
        for Delivery { by, write: OutsideWrite { place, adds, .. }, has_deletes } in self.read() {
            let there = || writes.iter().filter(|write| write.place == place);
            let harm = if adds && there().any(|write| write.adds) {
                format!("would deliver the same records to {place} again")
            } else if has_deletes && there().next().is_some() {
                format!("would never delete from {place} the records that have gone since")
            } else {
                continue;
            };
            let (from, advice) = match by {
                Some(by) => (format!(" from {by}"), format!("Go on with {by}, or send")),
                None => (String::new(), "If that does no harm, send".into()),
            };
            return Err(Fault::new(format!("this file was saved{from} without its run state, and {harm}"))
                .error("Delivered under another name")
                .resolution(format!("{advice} everything again with `--fresh`.")));
        }
        Ok(())
    }

    pub fn forget(&self) {
        // At worst, the user is asked once more.
        self.0.iter().for_each(|file| _ = fs::remove_file(file));
    }
}

/// A draft on its way to another name or folder.
pub(crate) struct Parting<'w> {
    workbench: &'w Workbench,
    /// The old draft and the new one, in each environment. None if it is saved where it was.
    drafts: Vec<(Draft, Draft)>,
    /// The file that stays behind.
    earlier: Option<String>,
    /// Whether it knows records from run to run in a way that cannot move.
    remembers: bool,
    has_deletes: bool,
}

impl<'w> Parting<'w> {
    pub fn of(workbench: &'w Workbench, draft: &Draft, pipeline: &Json, path: &Path) -> Self {
        let (folder, name) = (path.parent(), path.file_name().map(|name| name.to_string_lossy().into_owned()));
        let real = |folder: Option<&Path>| folder.and_then(|folder| folder.canonicalize().ok());
        let stays = real(folder) == real(draft.folder.as_deref());
        let in_both = |environment| {
            let old = Draft { environment, ..draft.clone() };
            (old.clone(), Draft { folder: folder.map(Into::into), name: name.clone(), ..old })
        };
        let steps = || pipeline["steps"].as_array().into_iter().flatten();
        // Known records belong to the file and its paths, and share datasets to the folder.
        let detectors = || steps().filter(|step| step["type"] == "detect_changes");
        let leaves_shares = !stays && steps().any(|step| step["template"] == "transform-share-rest");
        Parting {
            workbench,
            drafts: if stays && name == draft.name { Vec::new() } else { Environment::ALL.map(in_both).into() },
            earlier: file_of(draft).and(draft.name.clone()),
            remembers: leaves_shares || detectors().next().is_some(),
            has_deletes: detectors().any(|step| !matches!(step["deletes"], Json::Null | Json::Bool(false))),
        }
    }

    /// Comes before the file is written, so that it is never without its note.
    pub fn leave_note(&self) -> io::Result<()> {
        self.drafts.iter().try_for_each(|(old, new)| {
            let mut runs = self.workbench.history(old).and_then(|mut history| history.runs()).unwrap_or_default();
            if !self.remembers {
                // A plain run after one that went well sends everything again under either name.
                runs.truncate(1);
                runs.retain(|run| !has_succeeded(run) || run.troubles > 0);
            }
            let writes = runs.into_iter().flat_map(|run| run.call.writes);
            let own = writes.filter(|write| write.adds || self.has_deletes && write.is_live()).map(|write| Delivery {
                by: self.earlier.clone(),
                write,
                has_deletes: self.has_deletes,
            });
            let mut deliveries = LeftBehind::of(new).read();
            for delivery in LeftBehind::of(old).read().into_iter().chain(own) {
                if !deliveries.contains(&delivery) {
                    deliveries.push(delivery);
                }
            }
            LeftBehind::of(new).write(&deliveries)
        })
    }

    /// Where the state cannot move, the note stays.
    pub fn take_state_along(&self) {
        for (old, new) in self.drafts.iter().filter(|_| self.earlier.is_none()) {
            if self.move_state(old, new).unwrap_or(false) {
                let note = LeftBehind::of(new);
                let _ = note.write(&Vec::from_iter(note.read().into_iter().filter(|it| it.by.is_some())));
            }
        }
    }

    fn move_state(&self, old: &Draft, new: &Draft) -> Result<bool, Fault> {
        let (from, to) = (self.workbench.store(old)?, self.workbench.store(new)?);
        from.copy_tokens(&to)?;
        Ok(!self.remembers && from.hand_over(name_of(old), &to, name_of(new))?)
    }
}
