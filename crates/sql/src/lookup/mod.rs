//! Finds the rows for many keys with one query, and remembers the answers.

mod cache;
mod query;
mod recorded;

use std::time::{Duration, Instant};

use hashbrown::HashMap;
use parking_lot::Mutex;
use pipewright_record::{Arena, Fault, Setting, Value};

pub use query::shown_query;
pub use recorded::Lookups;

use self::cache::Cache;
use self::query::KeyQuery;
use crate::cast::{Family, Param, cast, plain};
use crate::cells::Cells;
use crate::habit::{cuts_seconds, is_rounded};
use crate::session::CANCEL_POLL;
use crate::{Database, Dialect, Session, Table, TableName, Trouble};

/// How many rows the keys of one batch may match between them.
const MOST_MATCHES: usize = 2_000_000;
/// So many records share a query, unless the cache knows all their keys.
const BATCH_RECORDS: u64 = 5_000;
/// A wide table has fewer records in a batch, so that their answers hold about this many values.
const BATCH_VALUES: u64 = 50_000;
/// Starts an answer that is the database's reason to refuse a key. No cell starts so.
const REFUSED: u8 = 0xff;

#[derive(Clone)]
pub struct LookupOptions {
    pub table: TableName,
    /// None means all.
    pub output_fields: Vec<String>,
    pub key_columns: Vec<String>,
    pub retries: u32,
    pub retry_interval: Duration,
    pub cache_bytes: usize,
}

impl LookupOptions {
    /// The places of the output columns and of the key columns, or a fault for each name that the table lacks.
    pub fn places(&self, table: &Table) -> Result<(Vec<usize>, Vec<usize>), Vec<Fault>> {
        let mut faults = Vec::new();
        let mut find = |name: &String, setting| table.find(name, setting).map_err(|fault| faults.push(fault)).ok();
        let mut outputs: Vec<usize> = (self.output_fields.iter().enumerate())
            .filter_map(|(place, name)| find(name, Setting::from("output_fields").join(place)))
            .collect();
        let keys = (self.key_columns.iter().enumerate())
            .filter_map(|(place, name)| find(name, Setting::from("conditions").join(place).join("column")))
            .collect();
        if self.output_fields.is_empty() {
            outputs.extend(0..table.columns.len());
        }
        if faults.is_empty() { Ok((outputs, keys)) } else { Err(faults) }
    }
}

#[derive(Clone, Copy)]
pub enum Answer<'a> {
    /// The values of each matching row, one row after another.
    Rows(&'a [Value<'a>]),
    /// Why the key cannot be a value of its column.
    Refused(&'a str),
}

pub struct Answers<'a> {
    pub answers: Vec<Answer<'a>>,
    pub queries: u64,
    pub cache_hits: u64,
}

pub struct Lookup {
    database: Database,
    options: LookupOptions,
    query: KeyQuery,
    /// One lock for both, so that two threads never ask for the same key.
    shared: Mutex<(Session, Cache)>,
}

struct Key<'a> {
    /// Empty if there is no need to ask.
    params: &'a [Param<'a>],
    /// What the cache knows it by.
    spelling: &'a [u8],
    /// Why it does not fit its column.
    flaw: Option<&'a str>,
}

impl Lookup {
    pub fn open(database: Database, options: LookupOptions) -> Result<Lookup, Fault> {
        let mut session = database.reader();
        let table = persist(&database, &options, || session.existing_table(&options.table))?;
        let (outputs, keys) = options.places(&table).map_err(|mut faults| faults.swap_remove(0))?;
        let columns = |places: Vec<usize>| places.into_iter().map(|place| table.columns[place].clone()).collect();
        let keys: Vec<_> = columns(keys);
        let indexes = persist(&database, &options, || session.indexes_on(&options.table, &keys))?;
        let query = KeyQuery::new(&table, columns(outputs), keys, &indexes, database.dialect());
        Ok(Lookup { query, shared: Mutex::new((session, Cache::new(options.cache_bytes))), database, options })
    }

    pub fn output_names(&self) -> impl Iterator<Item = &str> {
        self.query.outputs.iter().map(|column| &*column.name)
    }

    /// How many records are best looked up together. Without an index, each batch costs a read of the whole table.
    fn wanted_batch(&self) -> u64 {
        match (self.query.is_surely_indexed, self.query.dialect) {
            (false, _) => BATCH_RECORDS,
            (true, Dialect::Sqlite) => 0,
            (true, _) => BATCH_RECORDS.min(BATCH_VALUES / self.query.outputs.len() as u64),
        }
    }

    /// Takes a value for each condition of each record, and gives an answer for each record.
    pub fn answer<'a>(&self, values: &[Value<'a>], arena: &'a Arena) -> Result<Answers<'a>, Fault> {
        let mut spelling = Vec::new();
        let keys: Vec<Key> =
            values.chunks(self.query.keys.len()).map(|values| self.key(values, &mut spelling, arena)).collect();
        let mut result = Answers { answers: Vec::with_capacity(keys.len()), queries: 0, cache_hits: 0 };
        let found = self.find(&keys, &mut result, arena)?;

        let (mut values, mut matches) = (Vec::new(), 0);
        for (key, bytes) in keys.iter().zip(found) {
            result.answers.push(match (bytes, key.flaw) {
                ([REFUSED, cause @ ..], _) => Answer::Refused(str::from_utf8(cause).unwrap_or_default()),
                ([], Some(flaw)) => Answer::Refused(flaw),
                _ => {
                    let mut cells = Cells(bytes);
                    values.clear();
                    while !cells.0.is_empty() {
                        values.extend(self.query.outputs.iter().map(|column| cells.value(column.reading, arena)));
                        matches += 1;
                    }
                    Answer::Rows(arena.values(&values))
                }
            });
            if matches > MOST_MATCHES {
                return Err(too_many());
            }
        }
        Ok(result)
    }

    fn key<'a>(&self, values: &[Value<'a>], spelling: &mut Vec<u8>, arena: &'a Arena) -> Key<'a> {
        let dialect = self.query.dialect;
        let mut key = Key { params: &[], spelling: &[], flaw: None };
        if values.iter().any(Value::is_null) {
            return key;
        }
        let params = arena.bump().alloc_slice_fill_copy(values.len(), Param::Null);
        spelling.clear();
        for ((param, value), column) in params.iter_mut().zip(values).zip(&self.query.keys) {
            *param = match cast(*value, column, dialect, arena) {
                // No value of the column has that many places.
                Ok(param) if is_rounded(param, column) || cuts_seconds(param, column) => return key,
                Ok(param) => param,
                Err(flaw) => {
                    key.flaw = Some(arena.text(&flaw));
                    // Any column of SQLite can hold any value.
                    match plain(*value, Family::Any, dialect, arena).filter(|_| dialect == Dialect::Sqlite) {
                        Some(param) => param,
                        None => return key,
                    }
                }
            };
            spell(*param, spelling);
        }
        Key { params, spelling: arena.bump().alloc_slice_copy(spelling), ..key }
    }

    /// For each key, the cells of its rows.
    fn find<'a>(&self, keys: &[Key<'a>], counts: &mut Answers, arena: &'a Arena) -> Result<Vec<&'a [u8]>, Fault> {
        let (session, cache) = &mut *self.shared.lock();
        let mut found: Vec<&[u8]> = vec![&[]; keys.len()];
        let (mut numbers, mut asked, mut waiting) = (HashMap::new(), Vec::new(), Vec::new());
        for (place, key) in keys.iter().enumerate().filter(|(_, key)| !key.params.is_empty()) {
            counts.cache_hits += 1;
            match cache.get(key.spelling, |answer| arena.bump().alloc_slice_copy(answer)) {
                Some(answer) => found[place] = answer,
                None => {
                    let number = numbers.entry(key.spelling).or_insert_with(|| {
                        asked.push(key.params);
                        asked.len() - 1
                    });
                    waiting.push((place, *number));
                }
            }
        }
        counts.cache_hits -= asked.len() as u64;
        let (mut answers, most): (Vec<&[u8]>, _) = (vec![&[]; asked.len()], self.query.most_keys());
        for (keys, answers) in asked.chunks(most).zip(answers.chunks_mut(most)) {
            self.ask(session, keys, answers, &mut counts.queries, arena)?;
        }
        numbers.into_iter().for_each(|(spelling, number)| cache.put(spelling, answers[number]));
        waiting.into_iter().for_each(|(place, number)| found[place] = answers[number]);
        Ok(found)
    }

    /// A batch that the database refuses is halved until the keys at fault stand alone.
    fn ask<'a>(
        &self,
        session: &mut Session,
        keys: &[&[Param<'a>]],
        answers: &mut [&'a [u8]],
        queries: &mut u64,
        arena: &'a Arena,
    ) -> Result<(), Fault> {
        let (sql, params) = self.query.for_keys(keys, arena);
        let fetched = persist(&self.database, &self.options, || {
            *queries += 1;
            let within_limit = |batch: &mut crate::cells::Batch| batch.ends.len() <= MOST_MATCHES;
            self.database.through(session, |session| session.stream(&sql, &params, within_limit))
        });
        match fetched {
            Ok(batch) if batch.ends.len() > MOST_MATCHES => {
                session.interrupt();
                return Err(too_many());
            }
            Ok(batch) => {
                let numbered = |mut cells: Cells<'a>| {
                    let number = str::from_utf8(cells.next()?.1).ok()?.parse::<usize>().ok()?;
                    Some((number - 1, cells.0))
                };
                let bytes = &*arena.bump().alloc_slice_copy(&batch.bytes);
                let mut rows: Vec<_> = batch.rows_in(bytes).filter_map(numbered).collect();
                rows.sort_by_key(|(place, _)| *place);
                for rows in rows.chunk_by(|one, other| one.0 == other.0) {
                    answers[rows[0].0] = match rows {
                        [(_, cells)] => cells,
                        _ => arena.bump().alloc_slice_copy(&rows.iter().map(|row| row.1).collect::<Vec<_>>().concat()),
                    };
                }
            }
            Err(Trouble::Refused(cause)) if keys.len() == 1 => {
                answers[0] = arena.bump().alloc_slice_copy(&[&[REFUSED], cause.as_bytes()].concat());
            }
            Err(Trouble::Refused(_)) => {
                let half = keys.len().div_ceil(2);
                for (keys, answers) in keys.chunks(half).zip(answers.chunks_mut(half)) {
                    self.ask(session, keys, answers, queries, arena)?;
                }
            }
            Err(trouble) => return Err(trouble.into()),
        }
        Ok(())
    }
}

fn too_many() -> Fault {
    let fault = Fault::new(format!("one batch of records matches more than {MOST_MATCHES} rows"));
    fault.resolution("Add a condition, so that each record matches fewer.").setting("conditions").fatal()
}

fn spell(param: Param, out: &mut Vec<u8>) {
    let mut put = |tag: u8, bytes: &[u8]| {
        out.push(tag);
        out.extend((bytes.len() as u32).to_le_bytes());
        out.extend_from_slice(bytes);
    };
    match param {
        Param::Null | Param::List(_) => put(0, &[]),
        Param::Int(int) => put(1, &int.to_le_bytes()),
        Param::Unsigned(int) => put(2, &int.to_le_bytes()),
        Param::Float(float) => put(3, &float.to_le_bytes()),
        Param::Text(text) => put(4, text.as_bytes()),
        Param::Bytes(bytes) => put(5, bytes),
    }
}

/// Tries again after a failure. A connection that was lost is opened again once without counting as a retry.
fn persist<T>(
    database: &Database,
    options: &LookupOptions,
    mut attempt: impl FnMut() -> Result<T, Trouble>,
) -> Result<T, Trouble> {
    let (mut retries, mut may_reopen) = (options.retries, true);
    loop {
        match attempt() {
            Err(Trouble::Lost(_)) if may_reopen => may_reopen = false,
            Err(Trouble::Lost(_) | Trouble::Unreachable(_) | Trouble::Failed(_)) if retries > 0 => {
                retries -= 1;
                let began = Instant::now();
                while let Some(left) = options.retry_interval.checked_sub(began.elapsed())
                    && !database.cancel.is_cancelled()
                {
                    std::thread::sleep(left.min(CANCEL_POLL));
                }
            }
            result => return result,
        }
    }
}
