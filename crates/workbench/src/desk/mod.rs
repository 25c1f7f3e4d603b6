//! The pipelines that a designer's window has open: what their files held, what they may connect to, and what is kept
//! of them in the app's data folder.

mod clipboard;
mod damage;
mod drawer;
mod reach;
mod scrub;
mod trust;
mod unsaved;

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_engine::{Draft, Registry};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::files::fingerprint;
use crate::{FileError, PipelineFile, Workbench};
pub use clipboard::Copied;
use drawer::Drawer;
pub use reach::{Host, HostRole, Reach};
use trust::Allowed;
pub use unsaved::{KeptWork, Restored};

const RECENT: &str = "recent.json";
const MOST_RECENT: usize = 8;

pub struct Desk {
    registry: Registry,
    drawer: Drawer,
    /// By ticket. A draft names its own, so one that is still on its way is never judged as the next pipeline.
    papers: Mutex<HashMap<String, Paper>>,
    session: unsaved::Session,
}

/// What is known of one open pipeline. The default is for one of unknown origin.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Paper {
    /// Its file, and the fingerprint of what that held when it was last read or written here.
    file: Option<(PathBuf, String)>,
    allowed: Allowed,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Opened {
    pub file: PipelineFile,
    /// What its drafts carry.
    pub ticket: String,
}

/// How a pipeline's file compares with what was last read or written here.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum OnDisk {
    Same,
    Changed,
    Gone,
    Damaged { message: String },
}

impl Workbench {
    /// From now on, a draft uses a connection only if the desk allows it.
    pub fn behind(mut self, desk: Arc<Desk>) -> Self {
        self.registry.gate = Some(desk);
        self
    }
}

impl Desk {
    /// Nothing is made in the folder until there is something to keep.
    pub fn new(data_folder: PathBuf) -> Self {
        let (registry, drawer) = (pipewright_steps::registry(), Drawer::new(data_folder));
        Desk { registry, drawer, papers: Mutex::default(), session: unsaved::Session::default() }
    }

    /// The ticket of an empty pipeline, in which all is the user's own.
    pub fn begin(&self) -> String {
        self.issue(Paper { file: None, allowed: Allowed::EVERYTHING })
    }

    pub fn open(&self, path: &Path) -> Result<Opened, FileError> {
        let file = damage::read_whole(path)?;
        let paper = Paper { file: Some(marked(&file)), allowed: self.allowed_in(&file) };
        self.note_recent(&file.path);
        Ok(Opened { file, ticket: self.issue(paper) })
    }

    /// The files that were last opened or saved and are still there, the latest first.
    pub fn recent(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.drawer.read(RECENT).unwrap_or_default();
        paths.retain(|path| path.is_file());
        paths
    }

    pub fn open_recent(&self, path: &Path) -> Result<Opened, FileError> {
        match self.recent().iter().any(|known| known == path) {
            true => self.open(path),
            false => Err(FileError::Read { path: path.into(), cause: ErrorKind::NotFound.into() }),
        }
    }

    /// The file as it is now. The old ticket stays as it was, for a window that keeps its own version after all.
    pub fn reload(&self, ticket: &str) -> Result<Opened, FileError> {
        let old = self.paper(ticket);
        let opened = self.open(&old.file.ok_or(FileError::NoFile)?.0)?;
        let agreed = self.agreed_for(&opened.file.path);
        self.amend(&opened.ticket, |paper| paper.allowed.follow(old.allowed, agreed));
        Ok(opened)
    }

    pub fn on_disk(&self, ticket: &str) -> OnDisk {
        let Some((path, known)) = self.paper(ticket).file else { return OnDisk::Same };
        match damage::read_whole(&path) {
            Ok(file) if fingerprint(&file.text) == known => OnDisk::Same,
            Ok(_) => OnDisk::Changed,
            Err(FileError::Read { cause, .. }) if cause.kind() == ErrorKind::NotFound => OnDisk::Gone,
            Err(error) => OnDisk::Damaged { message: error.to_string() },
        }
    }

    /// For work that uses a draft's file under the draft's ticket, which knows nothing of another's change to it.
    pub fn require_unchanged(&self, draft: &Draft) -> Result<(), FileError> {
        if self.on_disk(ticket_of(draft)) == OnDisk::Same { Ok(()) } else { Err(FileError::Changed) }
    }

    /// Writes a draft to its file, or says what is in the way. Another's change gives way to `overwrite`; damage never.
    pub fn save(&self, draft: &Draft, overwrite: bool) -> Result<OnDisk, FileError> {
        let (path, _) = self.paper(ticket_of(draft)).file.ok_or(FileError::NoFile)?;
        match self.on_disk(ticket_of(draft)) {
            OnDisk::Changed if !overwrite => Ok(OnDisk::Changed),
            damaged @ OnDisk::Damaged { .. } => Ok(damaged),
            _ => {
                self.note_saved(draft, &PipelineFile::save(&path, &draft.text)?);
                Ok(OnDisk::Same)
            }
        }
    }

    pub fn save_as(&self, workbench: &Workbench, draft: &Draft, path: &Path) -> Result<PipelineFile, FileError> {
        damage::spare(path)?;
        workbench.save_as(draft, path).inspect(|file| self.note_saved(draft, file))
    }

    fn note_saved(&self, draft: &Draft, file: &PipelineFile) {
        self.amend(ticket_of(draft), |paper| paper.file = Some(marked(file)));
        self.remember_saved(file, self.paper(ticket_of(draft)).allowed);
        self.note_recent(&file.path);
    }

    fn note_recent(&self, path: &Path) {
        let others = self.recent().into_iter().filter(|known| known != path);
        let paths: Vec<_> = [path.into()].into_iter().chain(others).take(MOST_RECENT).collect();
        // The list is a convenience, and no reason for an open or a save to fail.
        let _ = self.drawer.write(RECENT, &paths);
    }

    fn issue(&self, paper: Paper) -> String {
        let mut papers = self.papers.lock();
        let ticket = format!("paper-{}", papers.len());
        papers.insert(ticket.clone(), paper);
        ticket
    }

    fn paper(&self, ticket: &str) -> Paper {
        self.papers.lock().get(ticket).cloned().unwrap_or_default()
    }

    fn amend(&self, ticket: &str, change: impl FnOnce(&mut Paper)) {
        change(self.papers.lock().entry(ticket.into()).or_default());
    }
}

fn ticket_of(draft: &Draft) -> &str {
    draft.ticket.as_deref().unwrap_or_default()
}

fn marked(file: &PipelineFile) -> (PathBuf, String) {
    (file.path.clone(), fingerprint(&file.text))
}
