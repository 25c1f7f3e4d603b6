//! The folder of one environment's state.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use pipewright_engine::Environment;
use pipewright_record::Fault;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone)]
pub struct StateFolder(PathBuf);

impl StateFolder {
    /// Nothing is made until something is to be kept.
    pub fn new(root: &Path, environment: Environment) -> Self {
        StateFolder(root.join(environment.name()))
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Opens a file that only its owner can read, in a folder that git ignores.
    pub(crate) fn open(&self, name: &str) -> Result<File, Fault> {
        let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folder.mode(0o700);
            file.mode(0o600);
        }
        let mut open = || {
            if !self.file(".gitignore").exists() {
                folder.recursive(true).create(&self.0)?;
                fs::write(self.file(".gitignore"), "*\n")?;
            }
            file.create(true).append(true).open(self.file(name))
        };
        open().map_err(|error: io::Error| self.trouble(error))
    }

    /// Held until the file is dropped or the process ends, however it ends. `None` if another holds it.
    pub(crate) fn lock(&self, pipeline: &str) -> Result<Option<File>, Fault> {
        let file = self.open(&format!("{:016x}.lock", xxh3_64(pipeline.as_bytes())))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(self.trouble(error)),
        }
    }

    pub(crate) fn trouble(&self, error: impl std::fmt::Display) -> Fault {
        Fault::new(format!("the run state in {} cannot be used: {error}", self.0.display()))
            .error("Run state")
            .resolution("Make that folder writable and free some space, or choose another with `--state`.")
            .fatal()
    }
}
