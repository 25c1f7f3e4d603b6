//! Pipeline files on disk: open, save, and save under another name.

mod format;
mod relocate;
mod settings;
mod translate;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::{fs, path};

use pipewright_engine::Draft;
use pipewright_record::Fault;
use serde::Serialize;
use serde_json::Value as Json;
use ts_rs::TS;

use crate::Workbench;
use crate::saved_as::Parting;
pub(crate) use format::pretty;
pub use relocate::path_setting;
pub(crate) use relocate::relocate;
pub(crate) use settings::{Spelling, certificate_options, file_settings, inside, sqlite_parts};
pub use translate::{ExportTarget, Translated, Untranslatable};

const LARGEST_FILE: u64 = 16 << 20;

#[derive(Clone, Debug, Serialize, TS)]
pub struct PipelineFile {
    pub path: PathBuf,
    /// Where the relative paths in it start.
    pub folder: PathBuf,
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("`{}` cannot be read: {cause}.", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("`{}` cannot be written: {cause}.", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("`{}` exists already.", .0.display())]
    Exists(PathBuf),
    #[error("The pipeline is not valid JSON: {0}.")]
    NotJson(#[from] serde_json::Error),
    #[error("`{}` is in the way: no export wrote it as it is now. Nothing was written. Choose another folder.", .0.display())]
    InTheWay(PathBuf),
    #[error("`{}` is damaged, and was left as it is: {flaw}.", path.display())]
    Damaged { path: PathBuf, flaw: String },
    #[error("This pipeline has no file. Use Save as.")]
    NoFile,
    #[error("The file has changed on disk since it was opened. Load it, or save over it, first.")]
    Changed,
    #[error("Another window has restored or discarded this work.")]
    Taken,
    #[error("The clipboard holds no steps. Copy some first, or the text of a pipeline.")]
    NoSteps,
    #[error("There is no example named `{0}`.")]
    NoSuchExample(String),
}

impl From<FileError> for Fault {
    fn from(error: FileError) -> Self {
        Fault::new(error.to_string().trim_end_matches('.'))
    }
}

impl PipelineFile {
    pub fn open(path: &Path) -> Result<Self, FileError> {
        read_text(path)
            .and_then(|text| Self::at(path, text))
            .map_err(|cause| FileError::Read { path: path.into(), cause })
    }

    /// Writes the pipeline in its one standard layout. The old file stays whole until the new one is.
    pub fn save(path: &Path, text: &str) -> Result<Self, FileError> {
        Self::write(path, &serde_json::from_str(text)?)
    }

    fn write(path: &Path, pipeline: &Json) -> Result<Self, FileError> {
        let text = format::pretty(pipeline);
        let written = replace(path, &text).and_then(|()| Self::at(path, text));
        written.map_err(|cause| FileError::Write { path: path.into(), cause })
    }

    fn at(path: &Path, text: String) -> io::Result<Self> {
        let path = path::absolute(path)?;
        Ok(PipelineFile { folder: path.parent().unwrap_or(&path).into(), path, text })
    }
}

impl Workbench {
    /// Saves a draft somewhere else, with its paths rewritten to lead to the same files from there.
    pub fn save_as(&self, draft: &Draft, path: &Path) -> Result<PipelineFile, FileError> {
        let mut pipeline = serde_json::from_str(&draft.text)?;
        let old_folder = draft.folder.as_deref().unwrap_or(Path::new("."));
        relocate::relocate(&mut pipeline, &self.catalogue(), old_folder, folder_of(path));
        let unwritable = |cause| FileError::Write { path: path.into(), cause };
        let parting = Parting::of(self, draft, &pipeline, &path::absolute(path).map_err(unwritable)?);
        parting.leave_note().map_err(unwritable)?;
        PipelineFile::write(path, &pipeline).inspect(|_| parting.take_state_along())
    }
}

/// Whether a path from `folder` leads out of it, also through a link. It may be a pattern, or not exist yet.
pub(crate) fn is_outside(path: &Path, folder: &Path) -> bool {
    let whole = folder.join(path);
    let found = whole.ancestors().find_map(|start| Some((start.canonicalize().ok()?, whole.strip_prefix(start).ok()?)));
    found.zip(folder.canonicalize().ok()).is_none_or(|((start, rest), folder)| {
        !start.starts_with(folder) || rest.components().any(|part| part == path::Component::ParentDir)
    })
}

/// It may be a pipe, whose size is not known before it is read.
fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if fs::File::open(path)?.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
        return Err(io::Error::other(format!(
            "it is too large to be a pipeline, which has at most {} MiB",
            LARGEST_FILE >> 20
        )));
    }
    let not_text = |_| io::Error::new(io::ErrorKind::InvalidData, "it is not text in UTF-8");
    let text = String::from_utf8(bytes).map_err(not_text)?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a folder whose files git passes over.
pub(crate) fn make_untracked_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join(".gitignore"), "*\n")
}

/// Replaces what a link points at rather than the link, and keeps the file's permissions.
pub(crate) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    staged(&target, text)?.persist(&target)?;
    Ok(())
}

/// Replaces a file in one step with one that only its owner can read, as a temporary file is from the start.
pub(crate) fn replace_privately(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut fresh = tempfile::NamedTempFile::new_in(folder_of(path))?;
    fresh.write_all(content)?;
    fresh.as_file().sync_all()?;
    fresh.persist(path)?;
    Ok(())
}

/// By which a file's content is known again.
pub(crate) fn fingerprint(content: impl AsRef<[u8]>) -> String {
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(content.as_ref()))
}

/// The text in a temporary file beside the target, safely on disk.
fn staged(target: &Path, text: &str) -> io::Result<tempfile::NamedTempFile> {
    let create = |name: &Path| fs::File::create_new(name);
    let mut fresh = tempfile::Builder::new().prefix(".pipewright-").make_in(folder_of(target), create)?;
    if let Ok(old) = fs::metadata(target) {
        fresh.as_file().set_permissions(old.permissions())?;
    }
    fresh.write_all(text.as_bytes())?;
    fresh.as_file().sync_all()?;
    Ok(fresh)
}

#[cfg(test)]
mod tests;
