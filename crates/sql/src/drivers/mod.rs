//! The three drivers behind one face.

mod mysql;
mod postgres;
mod sqlite;

use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use pipewright_engine::Cancel;
use sqlx::{AssertSqlSafe, Column, Connection, Executor, MySqlConnection, PgConnection, Row, SqlSafeStr, Statement};

use crate::Dialect;
use crate::address::Address;
use crate::cast::Param;
use crate::cells::Batch;

pub(crate) enum Link {
    Postgres(PgConnection),
    MySql(MySqlConnection),
    Sqlite(rusqlite::Connection),
}

pub(crate) enum DriverError {
    Server(sqlx::Error),
    Sqlite(rusqlite::Error),
}

impl From<sqlx::Error> for DriverError {
    fn from(error: sqlx::Error) -> Self {
        DriverError::Server(error)
    }
}

impl From<rusqlite::Error> for DriverError {
    fn from(error: rusqlite::Error) -> Self {
        DriverError::Sqlite(error)
    }
}

pub(crate) type Driven<T> = Result<T, DriverError>;

fn only_in(database: &str) -> DriverError {
    sqlx::Error::InvalidArgument(format!("only {database} can do this")).into()
}

impl Link {
    /// Also gives the mark that [`Link::interrupt`] takes.
    pub async fn open(address: &Address, name: String, writes: bool) -> Driven<(Link, String)> {
        Ok(match address {
            Address::File(path) => (Link::Sqlite(sqlite::open(path, writes)?), name),
            Address::Server(server) if server.dialect == Dialect::Postgres => {
                (Link::Postgres(postgres::open(server, &name, writes).await?), name)
            }
            Address::Server(server) => mysql::open(server, writes).await.map(|(own, id)| (Link::MySql(own), id))?,
        })
    }

    /// To be called before each piece of work. SQLite's blocks, and so has to read the flag itself.
    pub fn heed(&mut self, cancel: &Cancel) -> Driven<()> {
        if let Link::Sqlite(own) = self { Ok(sqlite::heed(own, cancel)?) } else { Ok(()) }
    }

    pub async fn execute(&mut self, sql: &str) -> Driven<()> {
        match self {
            Link::Postgres(own) => _ = own.execute(AssertSqlSafe(sql)).await?,
            Link::MySql(own) => _ = own.execute(AssertSqlSafe(sql)).await?,
            Link::Sqlite(own) => sqlite::execute(own, sql)?,
        }
        Ok(())
    }

    pub async fn stream(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        on_row: impl FnMut(&mut Batch) -> bool,
    ) -> Driven<Batch> {
        Ok(match self {
            Link::Postgres(own) => {
                let query = params.iter().fold(sqlx::query(AssertSqlSafe(sql)), postgres::bind);
                gather(query.fetch(own), postgres::push, on_row).await?
            }
            Link::MySql(own) => {
                // Statements for many rows differ in length from one to the next, and would only fill the cache.
                let query = params.iter().fold(sqlx::query(AssertSqlSafe(sql)), mysql::bind);
                gather(query.persistent(params.len() <= 64).fetch(own), mysql::push, on_row).await?
            }
            Link::Sqlite(own) => sqlite::stream(own, sql, params, on_row)?,
        })
    }

    /// Runs a statement of SQLite once for each set of values.
    pub fn run_each(&mut self, sql: &str, params: &[Param]) -> Driven<()> {
        let Link::Sqlite(own) = self else { return Err(only_in("SQLite")) };
        Ok(sqlite::run_each(own, sql, params)?)
    }

    pub async fn column_names(&mut self, sql: &str) -> Driven<Vec<String>> {
        fn named<C: Column>(columns: &[C]) -> Vec<String> {
            columns.iter().map(|column| column.name().into()).collect()
        }
        Ok(match self {
            Link::Postgres(own) => named(own.prepare(AssertSqlSafe(sql).into_sql_str()).await?.columns()),
            Link::MySql(own) => named(own.prepare(AssertSqlSafe(sql).into_sql_str()).await?.columns()),
            Link::Sqlite(own) => sqlite::column_names(own, sql)?,
        })
    }

    /// The ids of the types that PostgreSQL takes a statement's values to have.
    pub async fn param_types(&mut self, sql: &str) -> Driven<Vec<String>> {
        let statement = self.postgres()?.prepare(AssertSqlSafe(sql).into_sql_str()).await?;
        let types = statement.parameters().and_then(|types| types.left()).unwrap_or_default();
        Ok(types.iter().map(|own| own.oid().map_or(0, |id| id.0).to_string()).collect())
    }

    pub async fn copy_in(&mut self, sql: &str, lines: &[u8]) -> Driven<()> {
        let mut copy = self.postgres()?.copy_in_raw(sql).await?;
        copy.send(lines).await?;
        copy.finish().await?;
        Ok(())
    }

    /// Gives each line to `on_line`, until that says no.
    pub async fn copy_out(&mut self, sql: &str, mut on_line: impl FnMut(&[u8]) -> bool) -> Driven<()> {
        let mut lines = self.postgres()?.copy_out_raw(sql).await?;
        while lines.try_next().await?.is_some_and(|line| on_line(&line)) {}
        Ok(())
    }

    fn postgres(&mut self) -> Driven<&mut PgConnection> {
        if let Link::Postgres(own) = self { Ok(own) } else { Err(only_in("PostgreSQL")) }
    }

    pub async fn interrupt(self, address: &Address, mark: &str) -> Driven<()> {
        match (&self, address) {
            (Link::Postgres(_), Address::Server(server)) => Ok(postgres::interrupt(server, mark).await?),
            (Link::MySql(_), Address::Server(server)) => Ok(mysql::interrupt(server, mark).await?),
            // SQLite has stopped by now.
            _ => self.close().await,
        }
    }

    pub async fn close(self) -> Driven<()> {
        match self {
            Link::Postgres(own) => own.close().await?,
            Link::MySql(own) => own.close().await?,
            Link::Sqlite(own) => own.close().map_err(|(_, error)| error)?,
        }
        Ok(())
    }
}

async fn gather<R: Row>(
    mut rows: BoxStream<'_, sqlx::Result<R>>,
    push: fn(&R, usize, &mut Batch) -> sqlx::Result<()>,
    mut on_row: impl FnMut(&mut Batch) -> bool,
) -> sqlx::Result<Batch> {
    let mut batch = Batch::default();
    while let Some(row) = rows.try_next().await? {
        (0..row.len()).try_for_each(|column| push(&row, column, &mut batch))?;
        batch.end_row();
        if !on_row(&mut batch) {
            break;
        }
    }
    Ok(batch)
}
