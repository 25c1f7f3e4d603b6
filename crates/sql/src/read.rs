//! A query's rows as a source's chunks, read in a transaction that can change nothing.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::JoinHandle;

use pipewright_engine::{Blocks, Cancel, Spill};
use pipewright_record::{Arena, Chunk, ChunkReader, Fault, Shape, Value, json};

use crate::block::{Block, Layout};
use crate::cast::Param;
use crate::catalogue::{base_type, postgres_reading};
use crate::cells::Batch;
use crate::dialect::joined;
use crate::script::Statement;
use crate::session::CANCEL_POLL;
use crate::{Database, Dialect, Script, Session, Trouble};

const BLOCK_BYTES: usize = 128 << 10;
const BLOCKS_AHEAD: usize = 4;

#[derive(Clone)]
pub struct Query {
    pub script: Script,
    pub values: Vec<serde_json::Value>,
}

impl Query {
    /// Has the database check the query without running it.
    pub fn prepare(self, database: &Database) -> Result<Prepared, Fault> {
        let refused = |cause: &str| Fault::new(cause).error("Bad SQL").setting("query");
        let [mut statement] = <[Statement; 1]>::try_from(self.script.statements(database.dialect())?)
            .map_err(|_| refused("the query must be one statement"))?;
        let (mut session, arena) = (database.reader(), Arena::default());
        let layout = match ["SELECT", "WITH", "VALUES", "TABLE"].contains(&&*statement.first_word()) {
            true => describe(&mut statement, &values(&self.values, &arena), &mut session, &arena),
            false => return Err(refused("the query must be a `SELECT`, as a source changes nothing")),
        };
        let layout = Arc::new(layout.map_err(in_query)?);
        if layout.shape.is_empty() {
            return Err(refused("the query gives no columns"));
        }
        Ok(Prepared { database: database.clone(), statement, values: self.values, layout, limit: None })
    }
}

fn in_query(trouble: Trouble) -> Fault {
    match trouble {
        Trouble::Refused(_) | Trouble::Failed(_) => Fault::from(trouble).setting("query"),
        other => other.into(),
    }
}

fn values<'a>(values: &[serde_json::Value], arena: &'a Arena) -> Vec<Value<'a>> {
    values.iter().map(|value| json::from_config(value, arena)).collect()
}

fn describe(statement: &mut Statement, values: &[Value], own: &mut Session, arena: &Arena) -> Result<Layout, Trouble> {
    let dialect = own.dialect();
    if dialect != Dialect::Postgres {
        return Ok(Layout { shape: distinct(own.column_names(&statement.bound(dialect))?), copied: None });
    }
    // This also proves that the text is one whole query, so it can stand in brackets. It has no columns of its own,
    // which matters since the driver fails on types that it does not know.
    statement.learn_types(own, values, "DECLARE own CURSOR FOR ")?;
    let params = statement.params(values, dialect, arena);
    let query = statement.bound(dialect);
    let nulls = format!("(SELECT q.* FROM (SELECT) one LEFT JOIN (SELECT * FROM ({query}) q LIMIT 0) q ON true)");
    own.begin("BEGIN READ ONLY")?;
    let names = own.names(&format!("SELECT json_object_keys(row_to_json(r.*)) FROM {nulls} r"), &params)?;
    if names.is_empty() {
        return Ok(Layout { shape: distinct(names), copied: None });
    }
    let columns = || (0..names.len()).map(|place| format!("c{place}"));
    let types = joined(columns().map(|column| base_type(&format!("pg_typeof(r.{column})::oid"))), ", ");
    let types = own.names(&format!("SELECT {types} FROM {nulls} r({})", joined(columns(), ", ")), &params)?;
    Ok(Layout { copied: Some(types.iter().map(|name| postgres_reading(name)).collect()), shape: distinct(names) })
}

/// A join often has a name twice. The second `id` becomes `id_2`.
fn distinct(mut names: Vec<String>) -> Arc<Shape> {
    let (mut taken, mut seen): (HashSet<String>, _) = (names.iter().cloned().collect(), HashSet::new());
    for name in names.iter_mut().filter(|name| !seen.insert(name.to_string())) {
        *name =
            (2..).map(|count| format!("{name}_{count}")).find(|free| taken.insert(free.clone())).unwrap_or_default();
    }
    Shape::new(names)
}

pub struct Prepared {
    database: Database,
    statement: Statement,
    values: Vec<serde_json::Value>,
    layout: Arc<Layout>,
    limit: Option<u64>,
}

impl Prepared {
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.layout.shape.keys()
    }

    /// The query starts when the first chunk is wanted. With a limit, the database plans for that many rows.
    pub fn chunks(self, limit: Option<u64>) -> Box<dyn ChunkReader> {
        let (layout, cancel) = (self.layout.clone(), self.database.cancel.clone());
        let limit = limit.filter(|limit| i64::try_from(*limit).is_ok());
        Box::new(Reader { layout, cancel, state: State::Waiting(Box::new(Prepared { limit, ..self })) })
    }

    /// Gives blocks to `sink` until that says no.
    fn stream(&self, session: &mut Session, sink: &mut dyn FnMut(Vec<u8>) -> bool) -> Result<(), Trouble> {
        let (dialect, arena) = (session.dialect(), Arena::default());
        let params = self.statement.params(&values(&self.values, &arena), dialect, &arena);
        if dialect == Dialect::Postgres {
            return self.copy(session, &params, sink);
        }
        if dialect == Dialect::MySql {
            let limit = self.limit.unwrap_or(u64::MAX);
            session.begin(&format!("SET sql_select_limit = {limit}; START TRANSACTION READ ONLY"))?;
        }
        let mut left = self.limit.unwrap_or(u64::MAX);
        let mut send = |batch: Batch| batch.ends.is_empty() || sink(Block::pack(batch.bytes, batch.ends.len()));
        let rest = session.stream(&self.statement.bound(dialect), &params, |batch| {
            left = left.saturating_sub(1);
            (batch.bytes.len() < BLOCK_BYTES || send(std::mem::take(batch))) && left > 0
        })?;
        send(rest);
        Ok(())
    }

    /// COPY is PostgreSQL's fastest way out, but takes no values. They are bound to settings of the transaction.
    fn copy(&self, own: &mut Session, params: &[Param], sink: &mut dyn FnMut(Vec<u8>) -> bool) -> Result<(), Trouble> {
        own.begin("BEGIN READ ONLY")?;
        let set = "SELECT set_config('pipewright.v' || n - 1, v, true) FROM unnest($1::text[]) WITH ORDINALITY s(v, n)";
        own.run(set, &[Param::List(params)])?;
        let mut query = self.statement.spelt(|place| match params[place] {
            Param::Null => self.statement.cast(place, "NULL"),
            _ => self.statement.cast(place, &format!("current_setting('pipewright.v{place}')")),
        });
        if let Some(limit) = self.limit {
            query = format!("SELECT * FROM ({query}) q LIMIT {limit}");
        }
        let (mut lines, mut rows) = (Vec::new(), 0);
        let on_line = |line: &[u8]| {
            lines.extend_from_slice(line);
            rows += 1;
            lines.len() < BLOCK_BYTES || {
                let full = std::mem::replace(&mut lines, Vec::with_capacity(BLOCK_BYTES + 4096));
                sink(Block::pack(full, std::mem::take(&mut rows)))
            }
        };
        own.wait(async |link| link.copy_out(&format!("COPY ({query}) TO STDOUT"), on_line).await)?;
        if rows > 0 {
            sink(Block::pack(lines, rows));
        }
        Ok(())
    }

    /// A SQLite file cannot be written while it is read, so it is read to the end before any record moves.
    fn spool(&self) -> Result<Blocks, Fault> {
        let (mut spill, mut kept) = (Spill::default(), Ok(()));
        let mut keep = |block: Vec<u8>| {
            kept = spill.push(&block);
            kept.is_ok()
        };
        let read = self.database.through(&mut self.database.reader(), |session| {
            session.execute("PRAGMA query_only = ON")?;
            self.stream(session, &mut keep).and(session.execute("PRAGMA query_only = OFF"))
        });
        read.map_err(in_query).and(kept).and_then(|()| spill.into_blocks())
    }

    fn start(mut self) -> Result<State, Fault> {
        if self.database.dialect() == Dialect::Sqlite {
            return self.spool().map(State::Spooled);
        }
        let (stop, (sender, blocks)) = (Cancel::default(), mpsc::sync_channel(BLOCKS_AHEAD));
        self.database.cancel = stop.clone();
        let read = move || {
            let (mut session, mut is_wanted) = (self.database.reader(), true);
            let read = self.stream(&mut session, &mut |block| {
                is_wanted = sender.send(Ok(Some(block))).is_ok();
                is_wanted
            });
            if is_wanted {
                session.close()
            } else {
                session.interrupt()
            }
            let _ = sender.send(read.map(|()| None).map_err(in_query));
        };
        let thread = std::thread::Builder::new().name("pipewright-query".into()).spawn(read);
        let thread = thread.map_err(|error| Fault::new(format!("no thread could be started: {error}")))?;
        Ok(State::Streaming { blocks, stop, thread })
    }
}

struct Reader {
    layout: Arc<Layout>,
    cancel: Cancel,
    state: State,
}

enum State {
    Waiting(Box<Prepared>),
    Spooled(Blocks),
    Streaming { blocks: Receiver<Result<Option<Vec<u8>>, Fault>>, stop: Cancel, thread: JoinHandle<()> },
    Ended,
}

impl ChunkReader for Reader {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        self.state = match std::mem::replace(&mut self.state, State::Ended) {
            State::Waiting(prepared) => prepared.start()?,
            started => started,
        };
        let packed = match &mut self.state {
            State::Spooled(blocks) => blocks.next_block()?,
            State::Streaming { blocks, .. } => loop {
                match blocks.recv_timeout(CANCEL_POLL) {
                    Ok(block) => break block?,
                    Err(_) if self.cancel.is_cancelled() => return Err(Trouble::Cancelled.into()),
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => return Err(Fault::new("the query ended before its rows")),
                }
            },
            State::Waiting(_) | State::Ended => None,
        };
        Ok(packed.map(|packed| Box::new(Block::unpack(packed, self.layout.clone())) as _))
    }
}

impl Drop for Reader {
    /// Waits until the server has been told, as the process may be about to end.
    fn drop(&mut self) {
        if let State::Streaming { blocks, stop, thread } = std::mem::replace(&mut self.state, State::Ended) {
            stop.cancel();
            drop(blocks);
            let _ = thread.join();
        }
    }
}
