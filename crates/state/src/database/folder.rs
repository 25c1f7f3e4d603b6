//! One environment's state as a folder: a SQLite file, and files to lock.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use futures_executor::block_on;
use pipewright_engine::Environment;
use pipewright_record::Fault;
use sqlx::Connection;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection, SqliteJournalMode, SqliteSynchronous};

const FILE: &str = "state.sqlite";

#[derive(Clone)]
pub(crate) struct Folder(PathBuf);

impl Folder {
    pub fn new(root: &Path, environment: Environment) -> Self {
        Folder(root.join(environment.name()))
    }

    /// Opens a file that only its owner can read, in a folder that git ignores.
    pub fn open(&self, name: &str) -> Result<File, Fault> {
        let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folder.mode(0o700);
            file.mode(0o600);
        }
        let mut open = || {
            if !self.0.join(".gitignore").exists() {
                folder.recursive(true).create(&self.0)?;
                fs::write(self.0.join(".gitignore"), "*\n")?;
            }
            file.create(true).read(true).append(true).open(self.0.join(name))
        };
        open().map_err(|error: io::Error| self.trouble(error))
    }

    pub fn file_names(&self) -> Result<Vec<String>, Fault> {
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into());
        fs::read_dir(&self.0).and_then(|entries| entries.map(name).collect()).map_err(|error| self.trouble(error))
    }

    /// Waits for the lock. It is held until the file is dropped or the process ends, however it ends.
    pub fn lock(&self, name: &str) -> Result<File, Fault> {
        let file = self.open(name)?;
        file.lock().map(|()| file).map_err(|error| self.trouble(error))
    }

    /// `None` if another holds it.
    pub fn try_lock(&self, name: &str) -> Result<Option<File>, Fault> {
        let file = self.open(name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(self.trouble(error)),
        }
    }

    /// Keeps others from setting up. SQLite neither waits for nor serialises a change of journal mode or two first
    /// migrations.
    pub fn set_up(&self) -> Result<File, Fault> {
        self.lock("state.lock")
    }

    pub(super) fn connect_first(&self, durable: bool) -> Result<SqliteConnection, Fault> {
        // Closing any handle to the file would drop the locks of this process's other connections.
        if !self.0.join(FILE).exists() {
            self.open(FILE)?;
        }
        self.connect_with(&self.options(durable).journal_mode(SqliteJournalMode::Wal))
    }

    pub(super) fn connect(&self, durable: bool) -> Result<SqliteConnection, Fault> {
        self.connect_with(&self.options(durable))
    }

    pub(super) fn connect_to_read(&self) -> Result<Option<SqliteConnection>, Fault> {
        let exists = self.0.join(FILE).metadata().is_ok_and(|file| file.len() > 0);
        exists.then(|| self.connect_with(&self.options(false).read_only(true))).transpose()
    }

    fn options(&self, durable: bool) -> SqliteConnectOptions {
        let synchronous = if durable { SqliteSynchronous::Full } else { SqliteSynchronous::Normal };
        let options = SqliteConnectOptions::new().filename(self.0.join(FILE)).busy_timeout(super::PATIENCE);
        // On macOS, a plain sync leaves the data in the drive's cache.
        options.synchronous(synchronous).pragma("fullfsync", if durable { "ON" } else { "OFF" })
    }

    fn connect_with(&self, options: &SqliteConnectOptions) -> Result<SqliteConnection, Fault> {
        block_on(SqliteConnection::connect_with(options)).map_err(|error| self.trouble(error))
    }

    pub fn trouble(&self, error: impl std::fmt::Display) -> Fault {
        Fault::new(format!("the run state in {} cannot be used: {error}", self.0.display()))
            .error("Run state")
            .resolution("Make that folder writable and free some space, or choose another with `--state`.")
            .fatal()
    }
}
