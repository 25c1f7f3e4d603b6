//! One connection to the state, in SQLite or PostgreSQL, for callers that block. Each query is written once.

mod dialect;
mod folder;
mod params;
mod server;

use std::time::Duration;

use futures_executor::block_on;
use futures_util::TryStreamExt;
use pipewright_record::Fault;
use sqlx::migrate::{Migrate, MigrateError, Migration, MigrationType, Migrator};
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Connection, FromRow, PgConnection, SqlSafeStr, SqliteConnection, raw_sql};

use self::dialect::Dialect;
pub(crate) use self::folder::Folder;
use self::params::bound;
pub(crate) use self::params::{Param, params};
pub(crate) use self::server::{GO_ON, Server};
use crate::Store;
use crate::store::Home;

/// Other pipelines share the database, and one may be storing a great many records.
const PATIENCE: Duration = Duration::from_secs(600);
/// In SQLite's dialect. Never edit one that was released: add the next.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/1_runs.sql"),
    include_str!("../../migrations/2_shares.sql"),
    include_str!("../../migrations/3_details.sql"),
    include_str!("../../migrations/4_retries.sql"),
    include_str!("../../migrations/5_passing.sql"),
];

/// A tuple of `i64`, `bool`, `String`, `Vec<u8>` and options of those.
pub(crate) trait Columns: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow> {}

impl<T: for<'r> FromRow<'r, SqliteRow> + for<'r> FromRow<'r, PgRow>> Columns for T {}

pub(crate) struct Database {
    /// `None` once a server has failed to answer in time, as the answer might still come.
    link: Option<Link>,
    store: Store,
    pub patience: Duration,
}

enum Link {
    Sqlite(SqliteConnection),
    Postgres(Box<PgConnection>, Server),
}

/// The same work on either kind of connection. In it, `wait!` blocks until a future has ended.
macro_rules! on_link {
    ($database:ident, |$connection:ident, $dialect:ident, $wait:ident| $work:expr) => {{
        let result: sqlx::Result<_> = match &mut $database.link {
            Some(Link::Sqlite($connection)) => {
                macro_rules! $wait {
                    ($future:expr) => {
                        block_on($future)
                    };
                }
                let $dialect = Dialect::Sqlite;
                $work
            }
            Some(Link::Postgres(boxed, server)) => {
                let patience = $database.patience;
                macro_rules! $wait {
                    ($future:expr) => {
                        server.wait($future, patience)
                    };
                }
                let ($connection, $dialect) = (&mut **boxed, Dialect::Postgres);
                $work
            }
            None => Err(server::no_answer()),
        };
        result.map_err(|error| $database.failed(error))
    }};
}

impl Database {
    /// Makes or migrates the tables. With `durable`, a commit outlasts a power cut, and not only the process.
    pub fn create(store: &Store, durable: bool) -> Result<Self, Fault> {
        match &store.home {
            Home::Folder(folder) => {
                let _setting_up = folder.set_up()?;
                Self::of(Link::Sqlite(folder.connect_first(durable)?), store).migrated()
            }
            Home::Server(server) => {
                let mut database = Self::another(store, durable)?;
                server.set_up(&mut database)?;
                let mut database = database.migrated()?;
                server.end_set_up(&mut database).map(|()| database)
            }
        }
    }

    /// A further connection, once [`Database::create`] has made one.
    pub fn another(store: &Store, durable: bool) -> Result<Self, Fault> {
        let link = match &store.home {
            Home::Folder(folder) => Link::Sqlite(folder.connect(durable)?),
            Home::Server(server) => Link::Postgres(server.connect()?.into(), server.clone()),
        };
        Ok(Self::of(link, store))
    }

    /// A connection that makes nothing, and finds the state empty if there is none.
    pub fn read_only(store: &Store) -> Result<Self, Fault> {
        let found = match &store.home {
            Home::Folder(folder) => folder.connect_to_read()?.map(|own| Self::of(Link::Sqlite(own), store)),
            Home::Server(server) => {
                let mut database = Self::another(store, false)?;
                server.has_tables(&mut database)?.then_some(database)
            }
        };
        found.map_or_else(|| Self::empty(store), Ok)
    }

    fn empty(store: &Store) -> Result<Self, Fault> {
        let in_memory = sqlx::sqlite::SqliteConnectOptions::new().filename(":memory:");
        let connection = block_on(SqliteConnection::connect_with(&in_memory)).map_err(|error| store.trouble(error))?;
        Self::of(Link::Sqlite(connection), store).migrated()
    }

    fn of(link: Link, store: &Store) -> Self {
        Database { link: Some(link), store: store.clone(), patience: PATIENCE }
    }

    fn migrated(mut self) -> Result<Self, Fault> {
        let database = &mut self;
        match on_link!(database, |connection, dialect, wait| wait!(migrate(connection, dialect)))? {
            Ok(()) => Ok(self),
            Err(MigrateError::VersionMissing(_)) => {
                Err(self.store.trouble("a newer Pipewright wrote it").resolution("Update Pipewright."))
            }
            Err(error) => Err(self.store.trouble(error)),
        }
    }

    /// Whether it has all tables. A connection that only reads may find those of an earlier version.
    pub fn is_migrated(&mut self) -> Result<bool, Fault> {
        let (migrations,): (i64,) = self.one("SELECT count(*) FROM _sqlx_migrations", params![])?;
        Ok(migrations as usize >= MIGRATIONS.len())
    }

    fn failed(&mut self, error: sqlx::Error) -> Fault {
        let Home::Server(server) = &self.store.home else { return self.store.trouble(error) };
        let cause = match error {
            sqlx::Error::Io(error) => error,
            // The server is shutting down, or has ended the session.
            sqlx::Error::Database(error) if error.code().is_some_and(|code| code.starts_with("57P")) => {
                std::io::Error::other(error.message().to_string())
            }
            other => return server.trouble(other),
        };
        self.link = None;
        server.lost(&cause)
    }

    /// Statements without parameters, such as those that make temporary tables.
    pub fn script(&mut self, sql: &str) -> Result<(), Fault> {
        on_link!(self, |connection, dialect, wait| {
            wait!(raw_sql(AssertSqlSafe(dialect.tables(sql))).execute(connection)).map(drop)
        })
    }

    /// Settings for PostgreSQL's planner, which has no statistics of tables that a run has just filled.
    pub fn advise_planner(&mut self, settings: &str) -> Result<(), Fault> {
        if matches!(self.link, Some(Link::Postgres(..))) { self.script(settings) } else { Ok(()) }
    }

    /// For work that looks up keys all over large tables, where SQLite's usual 2 MB would be read again and again.
    pub fn widen_cache(&mut self) -> Result<(), Fault> {
        let is_sqlite = matches!(self.link, Some(Link::Sqlite(_)));
        if is_sqlite { self.script("PRAGMA cache_size = -6000") } else { Ok(()) }
    }

    /// Gives the number of rows that were changed. Parameters are `$1` and so on, and see [`Dialect::query`].
    pub fn execute(&mut self, sql: &'static str, params: &[Param]) -> Result<u64, Fault> {
        on_link!(self, |connection, dialect, wait| {
            wait!(bound(dialect.query(sql), params).execute(connection)).map(|done| done.rows_affected())
        })
    }

    /// Visits rows as they come, for as long as `visit` gives true.
    pub fn each<T: Columns>(
        &mut self,
        sql: &'static str,
        params: &[Param],
        mut visit: impl FnMut(T) -> sqlx::Result<bool>,
    ) -> Result<(), Fault> {
        on_link!(self, |connection, dialect, wait| {
            let mut rows = bound(dialect.query(sql), params).fetch(connection);
            let mut next = || wait!(rows.try_next())?.map_or(Ok(false), |row| visit(T::from_row(&row)?));
            std::iter::repeat_with(&mut next).find(|goes_on| !matches!(goes_on, Ok(true))).transpose().map(drop)
        })
    }

    pub fn rows<T: Columns>(&mut self, sql: &'static str, params: &[Param]) -> Result<Vec<T>, Fault> {
        on_link!(self, |connection, dialect, wait| {
            let rows = wait!(bound(dialect.query(sql), params).fetch_all(connection));
            rows.and_then(|rows| rows.iter().map(T::from_row).collect())
        })
    }

    /// For a query that gives at most one row.
    pub fn row<T: Columns>(&mut self, sql: &'static str, params: &[Param]) -> Result<Option<T>, Fault> {
        Ok(self.rows(sql, params)?.pop())
    }

    pub fn one<T: Columns>(&mut self, sql: &'static str, params: &[Param]) -> Result<T, Fault> {
        self.row(sql, params)?.ok_or_else(|| self.store.trouble(sqlx::Error::RowNotFound))
    }

    /// Within a change, waits for all others that have this name. In SQLite, every change does.
    pub fn take_turn(&mut self, name: &str) -> Result<(), Fault> {
        let Some(Link::Postgres(_, server)) = &self.link else { return Ok(()) };
        let key = server.lock_key(&format!("turn\n{name}"));
        self.execute("SELECT pg_advisory_xact_lock($1)", params![key]).map(drop)
    }

    /// All or nothing.
    pub fn change<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        self.script(if matches!(self.link, Some(Link::Sqlite(_))) { "BEGIN IMMEDIATE" } else { "BEGIN" })?;
        let result = work(self).and_then(|result| self.script("COMMIT").map(|()| result));
        // The first fault is the one to tell, and a broken connection has rolled back by itself.
        result.inspect_err(|_| _ = self.script("ROLLBACK"))
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // Everything is committed by now. Waiting only lets the database tidy up before the process ends.
        let _ = match self.link.take() {
            Some(Link::Sqlite(connection)) => block_on(connection.close()),
            Some(Link::Postgres(connection, server)) => server.wait(connection.close(), Duration::from_secs(1)),
            None => Ok(()),
        };
    }
}

async fn migrate(connection: &mut impl Migrate, dialect: Dialect) -> sqlx::Result<Result<(), MigrateError>> {
    let migration = |(sql, version): (&&str, i64)| {
        let sql = AssertSqlSafe(dialect.tables(sql)).into_sql_str();
        Migration::new(version, "".into(), MigrationType::Simple, sql, false)
    };
    let mut migrator = Migrator::with_migrations(MIGRATIONS.iter().zip(1..).map(migration).collect());
    // The caller holds a lock that covers more. That of sqlx would also wait for other programs' migrations.
    migrator.set_locking(false);
    Ok(migrator.run_direct(None, connection, false).await)
}

pub(crate) fn decoded<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, Fault> {
    serde_json::from_str(json).map_err(|error| Fault::new(format!("the run state is damaged: {error}")).fatal())
}

pub(crate) fn encoded(value: &impl serde::Serialize) -> Result<String, Fault> {
    serde_json::to_string(value).map_err(|error| Fault::new(format!("the run state cannot be made: {error}")).fatal())
}
