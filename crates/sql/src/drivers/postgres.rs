//! PostgreSQL. Values go both ways as text, which every type has and which loses nothing.

use sqlx::postgres::{PgArguments, PgRow};
use sqlx::query::Query;
use sqlx::{Connection, Executor, PgConnection, Postgres, Row};

use crate::address::Server;
use crate::cast::Param;
use crate::cells::{Batch, Reading};

pub async fn open(server: &Server, name: &str, writes: bool) -> sqlx::Result<PgConnection> {
    let mut own = PgConnection::connect_with(&server.postgres().application_name(name)).await?;
    // The driver sets the zone and the style of dates. A server or a role may have other defaults for these too.
    own.execute("SET bytea_output = hex; SET standard_conforming_strings = on").await?;
    if writes {
        // The lock may be held by another connection of the same run, which would never let go.
        own.execute("SET lock_timeout = '1min'").await?;
    }
    Ok(own)
}

/// Finds the session by its name, as behind a pooler its process may serve someone else by now.
pub async fn interrupt(server: &Server, name: &str) -> sqlx::Result<()> {
    let mut other = open(server, "pipewright", false).await?;
    let cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = $1";
    sqlx::query(cancel).bind(name).execute(&mut other).await?;
    other.close().await
}

pub fn bind<'q>(query: Query<'q, Postgres, PgArguments>, param: &Param) -> Query<'q, Postgres, PgArguments> {
    match param {
        Param::List(items) => query.bind(items.iter().map(Param::text).collect::<Vec<_>>()),
        plain => query.bind(plain.text()),
    }
}

pub fn push(row: &PgRow, column: usize, batch: &mut Batch) -> sqlx::Result<()> {
    match row.try_get_unchecked::<Option<&[u8]>, _>(column)? {
        Some(text) => batch.push(Reading::Text, text),
        None => batch.push(Reading::Null, b""),
    }
    Ok(())
}
