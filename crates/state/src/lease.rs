//! The lock that keeps runs apart, which frees itself however its holder ends.
//!
//! A run holds its shard alone, and the number of shards together with the other shards. Runs that divide the records
//! in different ways would share keys, so they cannot overlap at all.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pipewright_engine::{Cancel, Shard};
use pipewright_record::Fault;
use xxhash_rust::xxh3::xxh3_64;

use crate::Store;
use crate::database::{Database, Folder, GO_ON, Server, params};
use crate::store::Home;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// A run gives up well before the server takes it for dead, so that it has stopped when the next one starts.
const LONGEST_SILENCE: Duration = Duration::from_secs(15);
const DEAD_AFTER: Duration = Duration::from_secs(60);
/// How long a server may take to notice that a process has ended.
const NOTICING: Duration = Duration::from_secs(2);
const NEXT_TRY: Duration = Duration::from_millis(100);

pub(crate) struct Lease {
    /// On a server, the connection that holds the lock. What is written through it is written under the lock.
    pub database: Arc<Mutex<Database>>,
    watch: Arc<Watch>,
    /// Dropping it ends the heartbeat.
    _beating: Option<mpsc::Sender<()>>,
    /// Dropped after the database.
    _files: Vec<File>,
}

#[derive(Default)]
struct Watch {
    /// Until records move, a long query is no sign of a dead server.
    is_strict: AtomicBool,
    loss: OnceLock<Fault>,
}

impl Lease {
    /// `None` if another run is in the way. With `outwaits_dead`, it waits for as long as the lock of a machine that has
    /// vanished can last. Losing the lock cancels the run.
    pub fn take(store: &Store, pipeline: &str, outwaits_dead: bool, cancel: &Cancel) -> Result<Option<Lease>, Fault> {
        let lease = |database, _files| Lease {
            database: Arc::new(Mutex::new(database)),
            watch: Arc::default(),
            _beating: None,
            _files,
        };
        match &store.home {
            Home::Folder(folder) => lock_files(folder, pipeline, store.shard)?
                .map(|files| Ok(lease(Database::create(store, false)?, files)))
                .transpose(),
            Home::Server(server) => {
                let mut database = Database::create(store, true)?;
                let deadline = Instant::now() + NOTICING + DEAD_AFTER * u32::from(outwaits_dead);
                while !lock_session(&mut database, server, pipeline, store.shard)? {
                    if Instant::now() > deadline || cancel.is_cancelled() {
                        return Ok(None);
                    }
                    std::thread::sleep(NEXT_TRY);
                }
                lease(database, Vec::new()).kept_alive(server, cancel).map(Some)
            }
        }
    }

    fn kept_alive(mut self, server: &Server, cancel: &Cancel) -> Result<Self, Fault> {
        // Before PostgreSQL 14, keepalives alone find a dead client.
        let timeout = "SELECT set_config(name, $1, false) FROM pg_settings WHERE name = 'idle_session_timeout'";
        self.database.lock().execute(timeout, params![&DEAD_AFTER.as_millis().to_string()])?;
        let (beating, ended) = mpsc::channel();
        let (database, watch) = (Arc::downgrade(&self.database), self.watch.clone());
        let (own_server, cancel) = (server.clone(), cancel.clone());
        let beat = move || {
            while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout)
                && let Some(database) = database.upgrade()
            {
                let is_strict = watch.is_strict.load(Ordering::Relaxed);
                let is_held = database.try_lock_for(LONGEST_SILENCE).map_or(!is_strict, |mut it| ping(&mut it).is_ok());
                if !is_held && ended.try_recv() == Err(mpsc::TryRecvError::Empty) {
                    let fault = own_server.trouble("the connection that held this run's lock was lost, so it stopped");
                    watch.loss.get_or_init(|| fault.resolution(GO_ON));
                    cancel.cancel();
                    return own_server.cut_off.cancel();
                }
            }
        };
        let thread = std::thread::Builder::new().name("pipewright-lease".into());
        thread.spawn(beat).map_err(|error| server.trouble(error))?;
        self._beating = Some(beating);
        Ok(self)
    }

    pub fn records_move(&self) {
        self.watch.is_strict.store(true, Ordering::Relaxed);
    }

    pub fn loss(&self) -> Option<&Fault> {
        self.watch.loss.get()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // A connection that is only closed keeps its locks for a moment longer.
        if let (Some(_), Some(mut database)) = (self._beating.take(), self.database.try_lock_for(NOTICING)) {
            database.patience = NOTICING;
            let _ = unlock_session(&mut database);
        }
    }
}

fn ping(database: &mut Database) -> Result<(), Fault> {
    let patience = std::mem::replace(&mut database.patience, LONGEST_SILENCE);
    let answered = database.script("SELECT 1");
    database.patience = patience;
    answered
}

fn lock_files(folder: &Folder, pipeline: &str, shard: Shard) -> Result<Option<Vec<File>>, Fault> {
    let start = format!("{:016x}", xxh3_64(pipeline.as_bytes()));
    let (any_count, own_count) = (format!("{start}.of-"), format!("{start}.of-{}.lock", shard.count));
    // Trying another's lock holds it for a moment, which a third must not take for a run.
    let _alone = folder.set_up()?;
    for other in folder.file_names()?.iter().filter(|name| name.starts_with(&any_count) && **name != own_count) {
        if folder.try_lock(other)?.is_none() {
            return Ok(None);
        }
    }
    let shared = folder.open(&own_count)?;
    shared.lock_shared().map_err(|error| folder.trouble(error))?;
    Ok(folder.try_lock(&format!("{start}.{}.lock", shard.index))?.map(|own| vec![own, shared]))
}

fn lock_session(database: &mut Database, server: &Server, pipeline: &str, shard: Shard) -> Result<bool, Fault> {
    let (own, family) = (server.lock_key(&format!("{pipeline}\n{shard}")), server.lock_key(pipeline) & 0x7fff_ffff);
    let (is_taken,): (bool,) = database.one(
        "SELECT pg_try_advisory_lock($1) AND pg_try_advisory_lock_shared(CAST($2 AS int), CAST($3 AS int))",
        params![own, family, shard.count],
    )?;
    let (is_alone,): (bool,) = database.one(
        "SELECT NOT EXISTS (SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
         WHERE datname = current_database() AND locktype = 'advisory' AND objsubid = 2
         AND CAST(classid AS bigint) = $1 AND CAST(objid AS bigint) <> $2)",
        params![family, shard.count],
    )?;
    if is_taken && is_alone { Ok(true) } else { unlock_session(database).map(|()| false) }
}

fn unlock_session(database: &mut Database) -> Result<(), Fault> {
    database.script("SELECT pg_advisory_unlock_all()")
}
