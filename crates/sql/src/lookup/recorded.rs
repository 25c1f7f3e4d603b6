//! A lookup through a recording, which opens the database only for the keys that it has no answer to.

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use pipewright_engine::{Cancel, Outside, Policy};
use pipewright_record::{Arena, Cell, Fault, Value};

use super::{Answer, Answers, BATCH_RECORDS, Lookup, LookupOptions};
use crate::Database;

/// What a step looks up with.
pub enum Lookups {
    Direct(Box<Lookup>),
    Recorded(Box<Recorded>),
}

pub struct Recorded {
    outside: Outside,
    cancel: Cancel,
    /// It may lack a secret, which matters only once it is needed.
    database: Result<Database, Fault>,
    options: LookupOptions,
    names: Vec<String>,
    live: OnceLock<Result<Lookup, Fault>>,
}

impl Lookups {
    /// With the names of the columns that it gives.
    pub fn open(
        database: Result<Database, Fault>,
        options: LookupOptions,
        outside: Option<Outside>,
        cancel: &Cancel,
    ) -> Result<(Lookups, Vec<String>), Fault> {
        let chosen = options.output_fields.clone();
        let Some(outside) = outside else {
            let lookup = Lookup::open(database?, options)?;
            let names = if chosen.is_empty() { lookup.output_names().map(String::from).collect() } else { chosen };
            return Ok((Lookups::Direct(lookup.into()), names));
        };
        let mut recorded =
            Recorded { outside, cancel: cancel.clone(), database, options, names: chosen, live: OnceLock::new() };
        if recorded.names.is_empty() {
            recorded.names = recorded.all_columns()?;
        }
        let names = recorded.names.clone();
        Ok((Lookups::Recorded(recorded.into()), names))
    }

    pub fn wanted_batch(&self) -> u64 {
        if let Lookups::Direct(lookup) = self { lookup.wanted_batch() } else { BATCH_RECORDS }
    }

    /// As [`Lookup::answer`].
    pub fn answer<'a>(&self, values: &[Value<'a>], arena: &'a Arena) -> Result<Answers<'a>, Fault> {
        match self {
            Lookups::Direct(lookup) => lookup.answer(values, arena),
            Lookups::Recorded(recorded) => recorded.answer(values, arena),
        }
    }
}

impl Recorded {
    fn live(&self) -> Result<&Lookup, Fault> {
        let open = || Lookup::open(self.database.clone()?, self.options.clone());
        self.live.get_or_init(open).as_ref().map_err(Fault::clone)
    }

    /// A failure is remembered by the lookup's table and columns, as it follows from those and not from the question.
    fn ask<T>(&self, question: &Cell, ask: impl FnOnce(&Lookup) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.outside.policy() == Policy::Replay {
            return Err(self.outside.miss(question));
        }
        let lookup = self.question(&vec![Value::Null; self.options.key_columns.len()]);
        self.outside.attempt(&lookup, &self.cancel, || ask(self.live()?))
    }

    fn all_columns(&self) -> Result<Vec<String>, Fault> {
        let question = record([self.table()]);
        let answer = match self.outside.recall(&question)? {
            Some(answer) => answer,
            None => {
                let answer =
                    Arc::new(self.ask(&question, |live| Ok(record([("columns", texts(live.output_names()))])))?);
                self.outside.keep(&question, answer.clone(), false)?;
                answer
            }
        };
        let name = |cell: &Cell| if let Cell::Text(name) = cell { Some(name.clone()) } else { None };
        let names = list_at(&answer, "columns").and_then(|names| names.iter().map(name).collect::<Option<Vec<_>>>());
        names.filter(|names| !names.is_empty()).ok_or_else(|| self.unusable("has no list of `columns`"))
    }

    fn table(&self) -> (&'static str, Cell) {
        ("table", Cell::Text(self.options.table.to_string()))
    }

    fn question(&self, key: &[Value]) -> Cell {
        let conditions = self.options.key_columns.iter().cloned().zip(key.iter().map(|value| (*value).into()));
        let columns = texts(self.names.iter().map(String::as_str));
        record([self.table(), ("columns", columns), ("where", Cell::Record { record: conditions.collect() })])
    }

    fn answer<'a>(&self, values: &[Value<'a>], arena: &'a Arena) -> Result<Answers<'a>, Fault> {
        let keys: Vec<&[Value]> = values.chunks(self.options.key_columns.len()).collect();
        let (mut places, mut distinct) = (HashMap::new(), Vec::new());
        let mut place_of = |key: &&'_ [Value<'a>]| {
            let spelling = serde_json::to_vec(&Cell::from(Value::List(key))).unwrap_or_default();
            *places.entry(spelling).or_insert_with(|| {
                distinct.push(key.to_vec());
                distinct.len() - 1
            })
        };
        let order: Vec<usize> = keys.iter().map(&mut place_of).collect();

        // Null equals nothing, so there is nothing to ask.
        let recall = |key: &Vec<Value>| match key.iter().any(Value::is_null) {
            true => Ok(Some(Arc::new(record([("rows", Cell::List { list: Vec::new() })])))),
            false => self.outside.recall(&self.question(key)),
        };
        let mut known = distinct.iter().map(recall).collect::<Result<Vec<_>, _>>()?;
        let unknown: Vec<usize> = (0..known.len()).filter(|place| known[*place].is_none()).collect();
        let mut queries = 0;
        if let Some(first) = unknown.first() {
            let asked: Vec<Value> = unknown.iter().flat_map(|place| distinct[*place].iter().copied()).collect();
            let fresh = self.ask(&self.question(&distinct[*first]), |live| live.answer(&asked, arena))?;
            queries = fresh.queries;
            for (place, answer) in unknown.iter().zip(&fresh.answers) {
                let answer = known[*place].insert(Arc::new(self.kept(answer))).clone();
                self.outside.keep(&self.question(&distinct[*place]), answer, false)?;
            }
        }
        let restored = known.iter().flatten().map(|answer| self.restored(answer, arena));
        let restored = restored.collect::<Result<Vec<_>, _>>()?;
        let answers = order.iter().map(|place| restored[*place]).collect();
        Ok(Answers { answers, queries, cache_hits: (keys.len() - unknown.len()) as u64 })
    }

    fn kept(&self, answer: &Answer) -> Cell {
        let row = |row: &[Value]| Cell::Record {
            record: self.names.iter().cloned().zip(row.iter().map(|value| (*value).into())).collect(),
        };
        record([match answer {
            Answer::Rows(values) => ("rows", Cell::List { list: values.chunks(self.names.len()).map(row).collect() }),
            Answer::Refused(cause) => ("refused", Cell::Text((*cause).into())),
        }])
    }

    fn restored<'a>(&self, answer: &Cell, arena: &'a Arena) -> Result<Answer<'a>, Fault> {
        if let Some(Cell::Text(cause)) = answer.get("refused") {
            return Ok(Answer::Refused(arena.text(cause)));
        }
        let mut values = Vec::new();
        for row in list_at(answer, "rows").ok_or_else(|| self.unusable("has no list of `rows`"))? {
            for name in &self.names {
                let cell = row.get(name).ok_or_else(|| self.unusable(&format!("has a row without `{name}`")))?;
                values.push(cell.copy_into(arena));
            }
        }
        Ok(Answer::Rows(arena.values(&values)))
    }

    fn unusable(&self, what: &str) -> Fault {
        Fault::new(format!("a recorded answer of `{}` {what}", self.options.table)).fatal()
    }
}

fn record<const N: usize>(parts: [(&str, Cell); N]) -> Cell {
    Cell::Record { record: parts.into_iter().map(|(key, cell)| (key.into(), cell)).collect() }
}

fn texts<'t>(texts: impl Iterator<Item = &'t str>) -> Cell {
    Cell::List { list: texts.map(|text| Cell::Text(text.into())).collect() }
}

fn list_at<'c>(cell: &'c Cell, key: &str) -> Option<&'c [Cell]> {
    if let Cell::List { list } = cell.get(key)? { Some(list) } else { None }
}
