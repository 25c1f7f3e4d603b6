//! Writes an export into a folder, and touches nothing there that is the user's.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pipewright_engine::Environment;
use serde_json::{Value as Json, json};

use super::{Export, ExportedFile};
use crate::FileError;
use crate::files::{fingerprint, pretty};

/// Lists what the export needs for programs to read, and by which a later export knows the files that it may replace.
const MANIFEST: &str = "export.json";

impl Export {
    pub(super) fn add_manifest(&mut self, environment: Environment) -> Result<(), String> {
        let files: BTreeMap<_, _> = self.files.iter().map(|file| (&file.path, fingerprint(&file.content))).collect();
        let manifest = json!({
            "pipewright": env!("CARGO_PKG_VERSION"), "environment": environment,
            "params": self.params, "secrets": self.secrets, "files": files,
        });
        self.files.push(ExportedFile::new(MANIFEST.into(), pretty(&manifest)));
        let mut names = HashSet::new();
        match self.files.iter().find(|file| !names.insert(file.path.to_lowercase())) {
            Some(file) => Err(format!("The export needs the name `{}` for two files. Rename yours.", file.path)),
            None => Ok(()),
        }
    }

    /// With `may_replace`, it replaces the files of an earlier export that nobody has edited. If any other file is in the
    /// way, nothing is written.
    pub fn save(&self, folder: &Path, may_replace: bool) -> Result<(), FileError> {
        if folder.is_file() {
            return Err(FileError::InTheWay(folder.into()));
        }
        let earlier =
            fs::read(folder.join(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice::<Json>(&bytes).ok());
        let earlier = earlier.filter(|it| it["pipewright"].is_string() && it["files"].is_object()).unwrap_or_default();
        let (mut changed, mut replaced) = (Vec::new(), None);
        for file in &self.files {
            let path = folder.join(&file.path);
            if let Some(obstacle) = obstacle(folder, Path::new(&file.path)) {
                return Err(FileError::InTheWay(obstacle));
            }
            match fs::read(&path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(cause) => return Err(FileError::Read { path, cause }),
                Ok(old) if old == file.content => continue,
                Ok(old) if earlier["files"][&file.path] == fingerprint(&old) => {
                    replaced = replaced.or(Some(path.clone()))
                }
                Ok(_) if file.path == MANIFEST && !earlier.is_null() => replaced = replaced.or(Some(path.clone())),
                Ok(_) => return Err(FileError::InTheWay(path)),
            }
            changed.push((path, file));
        }
        if let Some(path) = replaced.filter(|_| !may_replace) {
            return Err(FileError::Exists(path));
        }
        changed
            .into_iter()
            .try_for_each(|(path, file)| write(&path, file).map_err(|cause| FileError::Write { path, cause }))
    }
}

/// A link, or anything else but plain folders on the way to a plain file.
fn obstacle(folder: &Path, file: &Path) -> Option<PathBuf> {
    let is_odd = |way: &&Path| {
        let found = fs::symlink_metadata(folder.join(way));
        found.is_ok_and(|found| if *way == file { !found.is_file() } else { !found.is_dir() })
    };
    file.ancestors().filter(|way| *way != Path::new("")).find(is_odd).map(|way| folder.join(way))
}

fn write(path: &Path, file: &ExportedFile) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if file.path.ends_with(".sh") { 0o777 } else { 0o666 });
    let mut fresh = tempfile::Builder::new().prefix(".pipewright-").make_in(folder, |name| options.open(name))?;
    fresh.write_all(&file.content)?;
    fresh.persist(path)?;
    Ok(())
}
