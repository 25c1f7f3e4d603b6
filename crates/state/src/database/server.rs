//! One environment's state as a schema in PostgreSQL.

use std::io;
use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use futures_executor::block_on;
use pipewright_engine::{Cancel, Environment};
use pipewright_record::Fault;
use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection, query};
use tokio::runtime::{Builder, Runtime};
use tokio::task::coop::unconstrained;
use xxhash_rust::xxh3::xxh3_64;

use super::{Database, params};

pub(crate) const GO_ON: &str = "Run it again with the same `--job`, or `--resume`.";
const CONNECTING: Duration = Duration::from_secs(20);
const LOOK_UP_INTERVAL: Duration = Duration::from_millis(200);

/// Only watches sockets and timers: queries are polled by the threads that wait for them.
static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).thread_name("pipewright-state").enable_all().build()
});

#[derive(Clone)]
pub(crate) struct Server {
    options: Arc<PgConnectOptions>,
    shown: Arc<str>,
    schema: Arc<str>,
    /// Set when the run has lost its lock. From then on none of its connections asks or waits for anything.
    pub cut_off: Cancel,
}

impl Server {
    pub fn new(options: PgConnectOptions, shown: String, environment: Environment) -> Self {
        let schema = format!("pipewright_{}", environment.name().to_lowercase()).into();
        let options = options.application_name("pipewright-state").into();
        Server { options, shown: shown.into(), schema, cut_off: Cancel::default() }
    }

    /// The key of an advisory lock, which is for the whole database.
    pub fn lock_key(&self, name: &str) -> i64 {
        xxh3_64(format!("{}\n{name}", self.schema).as_bytes()) as i64
    }

    pub(super) fn connect(&self) -> Result<PgConnection, Fault> {
        let connect = async {
            let mut connection = PgConnection::connect_with(&self.options).await?;
            // Without keepalives, a machine that vanishes would keep its locks for hours. A server's own defaults
            // may let a commit be lost, or hide from a change what was stored while it waited for its turn.
            let settings = query(
                "SELECT set_config('search_path', $1, false), set_config('jit', 'off', false),
                        set_config('tcp_keepalives_idle', '30', false), set_config('tcp_keepalives_count', '3', false),
                        set_config('tcp_keepalives_interval', '10', false),
                        set_config('default_transaction_isolation', 'read committed', false),
                        set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)",
            );
            settings.bind(&*self.schema).execute(&mut connection).await.map(|_| connection)
        };
        self.wait(connect, CONNECTING).map_err(|error| self.trouble(error))
    }

    /// Keeps others from setting up, and makes the schema. One that is there needs no right to make schemas.
    pub(super) fn set_up(&self, database: &mut Database) -> Result<(), Fault> {
        database.execute("SELECT pg_advisory_lock($1)", params![self.lock_key("set up")])?;
        match database.row::<(bool,)>("SELECT true FROM pg_namespace WHERE nspname = $1", params![&*self.schema])? {
            Some(_) => Ok(()),
            None => database.script(&format!("CREATE SCHEMA {}", self.schema)),
        }
    }

    pub(super) fn end_set_up(&self, database: &mut Database) -> Result<(), Fault> {
        database.execute("SELECT pg_advisory_unlock($1)", params![self.lock_key("set up")]).map(drop)
    }

    pub(super) fn has_tables(&self, database: &mut Database) -> Result<bool, Fault> {
        let select = "SELECT true FROM pg_tables WHERE schemaname = $1 AND tablename = 'runs'";
        Ok(database.row::<(bool,)>(select, params![&*self.schema])?.is_some())
    }

    /// Blocks, also on a thread of another runtime, whose budget for tasks must not hold this one up.
    pub(super) fn wait<T>(&self, work: impl Future<Output = sqlx::Result<T>>, most: Duration) -> sqlx::Result<T> {
        let _entered = RUNTIME.as_ref().map_err(|error| io::Error::other(error.to_string()))?.enter();
        let (mut work, began) = (pin!(work), Instant::now());
        block_on(unconstrained(async {
            while began.elapsed() < most && !self.cut_off.is_cancelled() {
                if let Ok(result) = tokio::time::timeout(LOOK_UP_INTERVAL, &mut work).await {
                    return result;
                }
            }
            Err(no_answer())
        }))
    }

    pub(super) fn lost(&self, error: &io::Error) -> Fault {
        let cause =
            if error.kind() == io::ErrorKind::UnexpectedEof { "the server hung up" } else { &error.to_string() };
        self.trouble(format!("its connection was lost: {cause}")).resolution(GO_ON)
    }

    pub fn trouble(&self, error: impl std::fmt::Display) -> Fault {
        Fault::new(format!("the run state in {} cannot be used: {error}", self.shown))
            .error("Run state")
            .resolution(format!(
                "Check the URL in `--state`, that the server can be reached, and that the user may make tables in the \
                 schema `{}`.",
                self.schema
            ))
            .fatal()
    }
}

pub(super) fn no_answer() -> sqlx::Error {
    io::Error::new(io::ErrorKind::TimedOut, "the server does not answer").into()
}
