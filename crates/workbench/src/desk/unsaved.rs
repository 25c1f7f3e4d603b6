//! Keeps a window's unsaved work, and finds that of windows that ended without saving or discarding it.
//!
//! A window holds a lock for as long as its process lives, so work beside a lock that nobody holds was left behind.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use pipewright_engine::Draft;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use ts_rs::TS;

use super::{Desk, Paper, ticket_of};
use crate::FileError;

const FOLDER: &str = "unsaved";

/// The lock, from when there is first something to keep.
#[derive(Default)]
pub(super) struct Session(Mutex<Option<NamedTempFile>>);

#[derive(Serialize, Deserialize)]
struct Kept {
    text: String,
    folder: PathBuf,
    name: String,
    paper: Paper,
    at: u64,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct KeptWork {
    pub id: String,
    /// The pipeline's own name.
    pub title: Option<String>,
    pub path: Option<PathBuf>,
    /// Of the last edit, in seconds since 1970.
    #[ts(type = "number")]
    pub at: u64,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Restored {
    pub text: String,
    pub path: Option<PathBuf>,
    pub folder: PathBuf,
    /// The name by which its run state is known.
    pub name: String,
    pub ticket: String,
}

impl Desk {
    /// Keeps a draft in place of what this window kept before. `None` says that nothing is unsaved.
    pub fn keep_unsaved(&self, draft: Option<&Draft>) -> Result<(), FileError> {
        let mut lock = self.session.0.lock();
        let kept = match draft {
            Some(draft) => self.own_id(&mut lock).and_then(|id| self.drawer.write(&work(&id), &self.kept(draft))),
            None => lock.take().map_or(Ok(()), |lock| remove(&self.drawer.path(&work(&id_of(lock.path()))))),
        };
        kept.map_err(|cause| FileError::Write { path: self.drawer.path(FOLDER), cause })
    }

    /// The latest first.
    pub fn left_behind(&self) -> Vec<KeptWork> {
        let paths = fs::read_dir(self.drawer.path(FOLDER)).into_iter().flatten().flatten().map(|entry| entry.path());
        let ids = paths.filter(|path| path.extension().is_some_and(|it| it == "json")).map(|path| id_of(&path));
        let described = |id: String| {
            let Kept { text, paper, at, .. } = self.drawer.read(&work(&id))?;
            let pipeline: serde_json::Value = serde_json::from_str(&text).ok()?;
            let title = pipeline["name"].as_str().filter(|name| !name.is_empty()).map(Into::into);
            Some(KeptWork { id, title, path: paper.file.map(|(path, _)| path), at })
        };
        let mut found: Vec<_> = ids.filter(|id| !self.is_in_use(id)).filter_map(described).collect();
        found.sort_by_key(|work| std::cmp::Reverse(work.at));
        found
    }

    /// Makes the work this window's own. It is on disk throughout, and only one window can get it.
    pub fn restore(&self, id: &str) -> Result<Restored, FileError> {
        self.require_left(id)?;
        let own = self.own_id(&mut self.session.0.lock());
        let own = work(&own.map_err(|cause| FileError::Write { path: self.drawer.path(FOLDER), cause })?);
        fs::rename(self.drawer.path(&work(id)), self.drawer.path(&own)).map_err(|_| FileError::Taken)?;
        let _ = remove(&self.drawer.path(&lock(id)));
        let Kept { text, folder, name, paper, .. } = self.drawer.read(&own).ok_or(FileError::Taken)?;
        let path = paper.file.clone().map(|(path, _)| path);
        Ok(Restored { text, path, folder, name, ticket: self.issue(paper) })
    }

    pub fn discard(&self, id: &str) -> Result<(), FileError> {
        self.require_left(id)?;
        let removed = [work(id), lock(id)].iter().try_for_each(|name| remove(&self.drawer.path(name)));
        removed.map_err(|cause| FileError::Write { path: self.drawer.path(FOLDER), cause })
    }

    fn require_left(&self, id: &str) -> Result<(), FileError> {
        self.left_behind().iter().any(|work| work.id == id).then_some(()).ok_or(FileError::Taken)
    }

    fn is_in_use(&self, id: &str) -> bool {
        // Shared, so that two windows that look at once do not take each other for its owner.
        File::open(self.drawer.path(&lock(id))).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    fn own_id(&self, held: &mut Option<NamedTempFile>) -> io::Result<String> {
        if let Some(lock) = held {
            return Ok(id_of(lock.path()));
        }
        let mut builder = tempfile::Builder::new();
        let lock = builder.prefix("").rand_bytes(12).suffix(".lock").tempfile_in(self.drawer.folder(FOLDER)?)?;
        lock.as_file().lock()?;
        Ok(id_of(held.insert(lock).path()))
    }

    fn kept(&self, draft: &Draft) -> Kept {
        Kept {
            text: draft.text.clone(),
            folder: draft.folder.clone().unwrap_or_default(),
            name: draft.name.clone().unwrap_or_default(),
            paper: self.paper(ticket_of(draft)),
            at: SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        }
    }
}

fn work(id: &str) -> String {
    format!("{FOLDER}/{id}.json")
}

fn lock(id: &str) -> String {
    format!("{FOLDER}/{id}.lock")
}

fn id_of(path: &std::path::Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into()
}

fn remove(path: &std::path::Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
