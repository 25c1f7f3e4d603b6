//! The three drivers behind one face.

mod mysql;
mod postgres;
mod sqlite;

use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use pipewright_engine::Cancel;
use sqlx::{
    AssertSqlSafe, Column, Connection, Executor, MySqlConnection, PgConnection, Row, SqlSafeStr, SqliteConnection,
    Statement,
};

use crate::Dialect;
use crate::address::Address;
use crate::cast::Param;
use crate::cells::Batch;

pub(crate) enum Link {
    Postgres(PgConnection),
    MySql(MySqlConnection),
    Sqlite(SqliteConnection),
}

impl Link {
    /// Also gives the mark that [`Link::interrupt`] takes.
    pub async fn open(address: &Address, name: String, writes: bool, cancel: &Cancel) -> sqlx::Result<(Link, String)> {
        Ok(match address {
            Address::File(path) => (Link::Sqlite(sqlite::open(path, writes, cancel.clone()).await?), name),
            Address::Server(server) if server.dialect == Dialect::Postgres => {
                (Link::Postgres(postgres::open(server, &name, writes).await?), name)
            }
            Address::Server(server) => mysql::open(server, writes).await.map(|(own, id)| (Link::MySql(own), id))?,
        })
    }

    pub async fn execute(&mut self, sql: &str) -> sqlx::Result<()> {
        match self {
            Link::Postgres(own) => own.execute(AssertSqlSafe(sql)).await.map(drop),
            Link::MySql(own) => own.execute(AssertSqlSafe(sql)).await.map(drop),
            Link::Sqlite(own) => own.execute(AssertSqlSafe(sql)).await.map(drop),
        }
    }

    pub async fn stream(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
        on_row: impl FnMut(&mut Batch) -> bool,
    ) -> sqlx::Result<Batch> {
        // Statements for many rows differ in length from one to the next, and would only fill the drivers' caches.
        let is_kept = params.len() <= 64;
        match self {
            Link::Postgres(own) => {
                let query = params.iter().fold(sqlx::query(AssertSqlSafe(sql)), postgres::bind);
                gather(query.fetch(own), postgres::push, on_row).await
            }
            Link::MySql(own) => {
                let query = params.iter().fold(sqlx::query(AssertSqlSafe(sql)), mysql::bind);
                gather(query.persistent(is_kept).fetch(own), mysql::push, on_row).await
            }
            Link::Sqlite(own) => {
                let query = params.iter().fold(sqlx::query(AssertSqlSafe(sql)), sqlite::bind);
                gather(query.persistent(is_kept).fetch(own), sqlite::push, on_row).await
            }
        }
    }

    pub async fn column_names(&mut self, sql: &str) -> sqlx::Result<Vec<String>> {
        fn named<C: Column>(columns: &[C]) -> Vec<String> {
            columns.iter().map(|column| column.name().into()).collect()
        }
        let sql = AssertSqlSafe(sql).into_sql_str();
        Ok(match self {
            Link::Postgres(own) => named(own.prepare(sql).await?.columns()),
            Link::MySql(own) => named(own.prepare(sql).await?.columns()),
            Link::Sqlite(own) => named(own.prepare(sql).await?.columns()),
        })
    }

    /// The ids of the types that PostgreSQL takes a statement's values to have.
    pub async fn param_types(&mut self, sql: &str) -> sqlx::Result<Vec<String>> {
        let statement = self.postgres()?.prepare(AssertSqlSafe(sql).into_sql_str()).await?;
        let types = statement.parameters().and_then(|types| types.left()).unwrap_or_default();
        Ok(types.iter().map(|own| own.oid().map_or(0, |id| id.0).to_string()).collect())
    }

    pub async fn copy_in(&mut self, sql: &str, lines: &[u8]) -> sqlx::Result<()> {
        let mut copy = self.postgres()?.copy_in_raw(sql).await?;
        copy.send(lines).await?;
        copy.finish().await.map(drop)
    }

    /// Gives each line to `on_line`, until that says no.
    pub async fn copy_out(&mut self, sql: &str, mut on_line: impl FnMut(&[u8]) -> bool) -> sqlx::Result<()> {
        let mut lines = self.postgres()?.copy_out_raw(sql).await?;
        while lines.try_next().await?.is_some_and(|line| on_line(&line)) {}
        Ok(())
    }

    fn postgres(&mut self) -> sqlx::Result<&mut PgConnection> {
        match self {
            Link::Postgres(own) => Ok(own),
            _ => Err(sqlx::Error::InvalidArgument("only PostgreSQL can do this".into())),
        }
    }

    pub async fn interrupt(self, address: &Address, mark: &str) -> sqlx::Result<()> {
        match (&self, address) {
            (Link::Postgres(_), Address::Server(server)) => postgres::interrupt(server, mark).await,
            (Link::MySql(_), Address::Server(server)) => mysql::interrupt(server, mark).await,
            // SQLite reads the flag itself.
            _ => self.close().await,
        }
    }

    pub async fn close(self) -> sqlx::Result<()> {
        match self {
            Link::Postgres(own) => own.close().await,
            Link::MySql(own) => own.close().await,
            Link::Sqlite(own) => own.close().await,
        }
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
