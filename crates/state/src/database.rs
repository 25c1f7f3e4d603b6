//! One connection to the state's SQLite file, for callers that block.

use std::time::Duration;

use futures_executor::block_on;
use pipewright_record::Fault;
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection, SqliteJournalMode, SqliteSynchronous};
use sqlx::{Connection, SqlSafeStr};

use crate::StateFolder;

const FILE: &str = "state.sqlite";
/// Other pipelines share the file, and one may be storing a great many records.
const BUSY_TIMEOUT: Duration = Duration::from_secs(600);
/// Never edit one that was released: add the next.
const MIGRATIONS: [&str; 1] = [include_str!("../migrations/1_runs.sql")];

pub(crate) struct Database {
    /// Taken only to be closed.
    connection: Option<SqliteConnection>,
    folder: StateFolder,
}

impl Database {
    /// Makes or migrates the file.
    pub fn create(folder: &StateFolder) -> Result<Self, Fault> {
        // SQLite neither waits for nor serialises a change of journal mode or two first migrations.
        let setting_up = folder.open("state.lock")?;
        setting_up.lock().map_err(|error| folder.trouble(error))?;
        // Closing any handle to the file would drop the locks of this process's other connections.
        if !folder.file(FILE).exists() {
            folder.open(FILE)?;
        }
        Self::connect(folder, Self::options(folder).journal_mode(SqliteJournalMode::Wal))?.migrated()
    }

    /// A further connection. With `durable`, a commit outlasts a power cut, and not only the process.
    pub fn another(folder: &StateFolder, durable: bool) -> Result<Self, Fault> {
        let synchronous = if durable { SqliteSynchronous::Full } else { SqliteSynchronous::Normal };
        Self::connect(folder, Self::options(folder).synchronous(synchronous))
    }

    /// A connection that cannot change the state, and finds it empty if there is none.
    pub fn read_only(folder: &StateFolder) -> Result<Self, Fault> {
        if folder.file(FILE).metadata().is_ok_and(|file| file.len() > 0) {
            Self::connect(folder, Self::options(folder).read_only(true))
        } else {
            Self::connect(folder, SqliteConnectOptions::new().filename(":memory:"))?.migrated()
        }
    }

    fn options(folder: &StateFolder) -> SqliteConnectOptions {
        let options = SqliteConnectOptions::new().filename(folder.file(FILE));
        options.busy_timeout(BUSY_TIMEOUT).synchronous(SqliteSynchronous::Normal)
    }

    fn connect(folder: &StateFolder, options: SqliteConnectOptions) -> Result<Self, Fault> {
        let connection = block_on(SqliteConnection::connect_with(&options)).map_err(|error| folder.trouble(error))?;
        Ok(Database { connection: Some(connection), folder: folder.clone() })
    }

    fn migrated(mut self) -> Result<Self, Fault> {
        let migration = |(sql, version): (&'static str, i64)| {
            Migration::new(version, "".into(), MigrationType::Simple, sql.into_sql_str(), false)
        };
        let migrator = Migrator::with_migrations(MIGRATIONS.into_iter().zip(1..).map(migration).collect());
        match self.with(async |db| Ok(migrator.run_direct(None, db, false).await))? {
            Ok(()) => Ok(self),
            Err(MigrateError::VersionMissing(_)) => {
                Err(self.folder.trouble("a newer Pipewright wrote it").resolution("Update Pipewright."))
            }
            Err(error) => Err(self.folder.trouble(error)),
        }
    }

    pub fn with<T>(&mut self, work: impl AsyncFnOnce(&mut SqliteConnection) -> sqlx::Result<T>) -> Result<T, Fault> {
        let connection = self.connection.as_mut().ok_or(sqlx::Error::PoolClosed);
        connection.and_then(|connection| block_on(work(connection))).map_err(|error| self.folder.trouble(error))
    }

    /// As [`Database::with`], all or nothing.
    pub fn change<T>(&mut self, work: impl AsyncFnOnce(&mut SqliteConnection) -> sqlx::Result<T>) -> Result<T, Fault> {
        self.with(async |db| {
            let mut transaction = db.begin_with("BEGIN IMMEDIATE").await?;
            let result = work(&mut transaction).await?;
            transaction.commit().await.map(|()| result)
        })
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // Everything is committed by now. Waiting only lets SQLite tidy its files before the process ends.
        let _ = self.connection.take().map(|connection| block_on(connection.close()));
    }
}

pub(crate) fn decoded<T: serde::de::DeserializeOwned>(json: &str) -> sqlx::Result<T> {
    serde_json::from_str(json).map_err(|error| sqlx::Error::Decode(error.into()))
}

pub(crate) fn encoded(value: &impl serde::Serialize) -> sqlx::Result<String> {
    serde_json::to_string(value).map_err(|error| sqlx::Error::Encode(error.into()))
}
