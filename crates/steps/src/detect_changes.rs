//! The `detect_changes` step.

use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_engine::{
    About, Action, Checker, Ending, Example, Family, Holding, Loss, Mode, Operator, Outcome, Outlet, Port, Release,
    Released, RunContext, Schedule, Sharding, Step, Worker,
};
use pipewright_record::{
    Accessor, Arena, Cell, DELETED, Diagnostic, Fault, Fields, Kind, Lookup, Origin, Path, Record, Row, Setting, Value,
    excerpt, json,
};
use pipewright_state::{Change, Journal, Known, Sighting};
use schemars::JsonSchema;
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_64;

use crate::deletion::DeletionMark;
use crate::request::required;

const NEW: Outcome = Outcome::Named("new");
const CHANGED: Outcome = Outcome::Named("changed");
const UNCHANGED: Outcome = Outcome::Named("unchanged");
const DELETES_IN_A_CHUNK: u32 = 2_000;

/// Passes only the records that are new or have changed since they were last delivered.
#[derive(Deserialize, JsonSchema)]
pub struct DetectChanges {
    /// The fields that tell records apart.
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}))]
    key: Vec<String>,
    /// Whether to add a record with `_deleted: true` and its last values for each key that is gone.
    #[serde(default)]
    deletes: bool,
    /// A name for the source, where each export has a new file name. Left out, another file is another source.
    #[schemars(extend("x-advanced" = true))]
    source: Option<String>,
}

impl Step for DetectChanges {
    const ABOUT: About = About {
        type_name: "detect_changes",
        title: "Only changes",
        family: Family::Logic,
        icon: "git-compare-arrows",
        ports: &[],
        starter: r#"{"key": []}"#,
        example: Example {
            settings: r#"{"key": ["sku"], "deletes": true}"#,
            input: r#"{"sku": "K7", "stock": 12}"#,
            output: "{\"sku\":\"K7\",\"stock\":12}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        if self.key.is_empty() {
            checker.report("key", Diagnostic::error("no-fields", "no field is chosen").help("Name the records' id."));
        }
        let key: Vec<Path> = self.key.iter().map(|field| Path::parse(field)).collect();
        let lineage = |(place, path)| checker.field(Setting::from("key").join(place), path).lineage;
        let lineages = key.iter().enumerate().map(lineage).collect();
        checker.sharding(Sharding::ByStoredKey(key.clone()));
        checker.keeps_other_fields();
        if self.deletes {
            let mut output = checker.input().clone();
            output.set(&Path::key(DELETED), Fields::of_kind(Kind::Boolean));
            checker.output(output);
        }
        Action::operator(Detector { settings: self, key, lineages, losses: Mutex::default(), run: None })
    }
}

struct Detector {
    settings: DetectChanges,
    key: Vec<Path>,
    /// By which the key is found in records that were lost further up, under whatever name it had there.
    lineages: Vec<u64>,
    losses: Mutex<Losses>,
    run: Option<Arc<Run>>,
}

struct Run {
    known: Mutex<Known>,
    journal: Arc<Journal>,
    step: String,
    environment: &'static str,
    mode: Mode,
}

#[derive(Default)]
struct Losses {
    /// The first that could not be noted.
    fault: Option<Fault>,
    /// Whether a record was lost whose key cannot be told. Any key that seems gone may be its own.
    has_unknown_key: bool,
    /// Whether something was lost below that may stand for any record, so that none counts as delivered.
    has_untraced: bool,
    was_partial: bool,
}

impl Losses {
    fn keep(&mut self, noted: Result<(), Fault>) {
        self.fault = self.fault.take().or(noted.err());
    }

    fn were_noted(&self) -> Result<(), Fault> {
        self.fault.clone().map_or(Ok(()), Err)
    }
}

impl Detector {
    fn run(&self) -> Result<&Arc<Run>, Fault> {
        self.run.as_ref().ok_or_else(|| Fault::new("the step was not started"))
    }
}

impl Operator for Detector {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        let (journal, place) = (run.service::<Journal>()?, run.place());
        let (step, mut below) = (place.step_id(), place.identities_below());
        below.sort_unstable();
        let above = self.settings.source.as_deref().map_or_else(|| place.identities_above(), |source| vec![source]);
        let scope = serde_json::json!([step, self.settings.key, above, below]).to_string();
        let known =
            Known::open(&journal, &scope, &place.settings_below(), run.write_access(), run.mode() == Mode::Preview)?;
        if known.steps_were_edited && !journal.recovery.resync {
            journal.notice(format!(
                "The steps below `{step}` were edited, and unchanged records have not been through them since. To send \
                 every record again, run with `--resync`."
            ));
        }
        let (environment, mode) = (run.environment().name(), run.mode());
        self.run = Some(Arc::new(Run { known: Mutex::new(known), journal, step: step.into(), environment, mode }));
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::InTurn
    }

    fn holding(&self) -> Holding {
        Holding::Some
    }

    fn watches_losses(&self) -> bool {
        true
    }

    fn lost(&self, row: &Row, loss: Loss) {
        let (Some(run), mut losses) = (&self.run, self.losses.lock()) else { return };
        let fields = match loss {
            Loss::Above(fields) => fields,
            Loss::Below => return losses.keep(run.known.lock().lose(row.origin.source, row.id)),
            Loss::Untraced => return losses.has_untraced = true,
        };
        let accessor = |lineage: &u64| fields.path_of(*lineage).map(Accessor::new);
        let accessors: Option<Vec<_>> = self.lineages.iter().map(accessor).collect();
        // A value that is not yet of its column's kind is a bad cell, which may be a known key misspelt.
        let is_sound = |field: &Accessor| match (fields.lookup(field.path()), field.read(row)) {
            (Lookup::Found(known), Some(value)) => [Kind::Any, value.kind()].contains(&known.kind),
            _ => false,
        };
        match accessors.filter(|key| key.iter().all(is_sound)).and_then(|key| key_of(&key, row, &Arena::default()).ok())
        {
            Some(key) => losses.keep(run.known.lock().spare(&key)),
            None => losses.has_unknown_key = true,
        }
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let key = self.key.iter().cloned().map(Accessor::new).collect();
        Ok(Box::new(Comparer { run: self.run()?, losses: &self.losses, key, deletion: DeletionMark::default() }))
    }

    fn release(&self, ending: &Ending) -> Result<Option<Box<dyn Release>>, Fault> {
        let (run, mut losses) = (self.run()?, self.losses.lock());
        losses.was_partial = ending.is_partial;
        if !self.settings.deletes || run.mode == Mode::Preview {
            return Ok(None);
        }
        losses.were_noted()?;
        let (total, gone) = run.known.lock().find_gone()?;
        if gone > 0 && (ending.is_partial || losses.has_unknown_key) {
            let why = if ending.is_partial {
                "only part of the input was read"
            } else {
                "a record whose key cannot be told failed or was rejected"
            };
            run.journal.notice(format!("`{}` did not see {gone} known keys, and deleted none, as {why}.", run.step));
            return Ok(None);
        }
        if gone * 2 > total && !run.journal.recovery.allow_mass_delete {
            return Err(Fault::new(format!(
                "{gone} of the {total} known records are gone from the input, so none was deleted"
            ))
            .error("Too many deletes")
            .resolution("Check that the input is whole. If it is, run again with `--resume --allow-mass-delete`.")
            .setting("deletes"));
        }
        Ok(Some(Box::new(Gone { run: run.clone(), last_key: String::new(), next_id: 1 })))
    }

    fn finish(&mut self, _ending: &Ending) -> Result<(), Fault> {
        self.losses.lock().were_noted()
    }

    fn publish(&mut self) -> Result<(), Fault> {
        let (run, losses) = (self.run()?, self.losses.lock());
        if losses.has_untraced {
            return Ok(());
        }
        run.known.lock().remember(run.journal.recovery.resync && !losses.was_partial)
    }
}

/// As text, so that declaring a column's type does not make every record another one.
fn key_of<'a>(key: &[Accessor], row: &Row<'a>, arena: &'a Arena) -> Result<String, Fault> {
    let part = |field| match required(field, row)?.to_plain(arena) {
        "" => Err(Fault::new(format!("the key `{}` is empty", field.path())).resolution("Give each record a key.")),
        text => Ok(Value::Text(text)),
    };
    let parts = key.iter().map(part).collect::<Result<Vec<_>, _>>().map_err(|fault| fault.setting("key"))?;
    Ok(Value::List(&parts).to_string())
}

struct Comparer<'c> {
    run: &'c Run,
    losses: &'c Mutex<Losses>,
    key: Vec<Accessor>,
    deletion: DeletionMark,
}

impl Worker for Comparer<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        match self.compare(rows, out.arena()) {
            Err(fault) => out.abort(fault),
            Ok(outcomes) => {
                let mut outcomes = outcomes.into_iter();
                out.each(rows, |row, out| {
                    let outcome = outcomes.next().unwrap_or(Ok(Outcome::Stopped))?;
                    if outcome != UNCHANGED {
                        out.send(Port::MAIN, row);
                    }
                    Ok(outcome)
                });
            }
        }
    }
}

impl Comparer<'_> {
    fn compare<'a>(&self, rows: &[Row<'a>], arena: &'a Arena) -> Result<Vec<Result<Outcome, Fault>>, Fault> {
        let keys: Vec<_> = rows.iter().map(|row| key_of(&self.key, row, arena)).collect();
        self.losses.lock().has_unknown_key |= keys.iter().any(Result::is_err);
        let mut known = self.run.known.lock();
        let mut sightings = known.sight(&keys.iter().flatten().map(String::as_str).collect::<Vec<_>>())?.into_iter();

        let (mut changes, mut text) = (Vec::new(), Vec::new());
        let mut judge = |row: &Row<'a>, key: &Result<String, Fault>| {
            let key = arena.text(key.as_ref().map_err(Fault::clone)?);
            text.clear();
            json::write_record(row.record, &mut text);
            let is_deletion = self.deletion.is_on(row.record);
            let content = (!is_deletion).then(|| xxh3_64(&text) as i64);
            let outcome = match sightings.next() {
                None | Some(Sighting::Repeated) => {
                    let fault =
                        Fault::new(format!("an earlier record has the same key, {}", excerpt(key))).setting("key");
                    return Err(fault.resolution("Add a field to the key, or remove duplicates above this step."));
                }
                Some(Sighting::New) => NEW,
                Some(Sighting::Known(last @ Some(_))) if last == content && !self.run.journal.recovery.resync => {
                    return Ok(UNCHANGED);
                }
                Some(Sighting::Known(_)) => CHANGED,
            };
            let record = match str::from_utf8(&text) {
                Ok(json) if !row.record.values.iter().any(has_time) => arena.text(json),
                _ => arena.text(&serde_json::to_string(&Cell::fields(row.record)).map_err(damaged)?),
            };
            changes.push(Change { key, content, record, source: row.origin.source, id: row.id });
            Ok(outcome)
        };
        let outcomes = rows.iter().zip(&keys).map(|(row, key)| judge(row, key)).collect();
        known.pass(&changes).map(|()| outcomes)
    }
}

/// JSON would make text of it, so such a record is stored as a list of cells.
fn has_time(value: &Value) -> bool {
    match value {
        Value::Date(_) | Value::DateTime(_) => true,
        Value::List(items) => items.iter().any(has_time),
        Value::Record(record) => record.values.iter().any(has_time),
        _ => false,
    }
}

fn restored<'a>(stored: &'a str, arena: &'a Arena) -> Result<Record<'a>, Fault> {
    let value = match stored.starts_with('{') {
        true => json::parse(stored, arena).map_err(damaged)?,
        false => Cell::Record { record: serde_json::from_str(stored).map_err(damaged)? }.copy_into(arena),
    };
    if let Value::Record(record) = value { Ok(*record) } else { Err(damaged("it is no record")) }
}

fn damaged(error: impl std::fmt::Display) -> Fault {
    Fault::new(format!("a record in the run state is damaged: {error}")).fatal()
}

/// The keys that this run did not see.
struct Gone {
    run: Arc<Run>,
    last_key: String,
    next_id: u64,
}

impl Release for Gone {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Released>>, Fault> {
        let (mut known, first_id) = (self.run.known.lock(), self.next_id);
        let gone = known.gone(&self.last_key, DELETES_IN_A_CHUNK)?;
        let Some((last_key, _)) = gone.last() else { return Ok(None) };
        (self.last_key, self.next_id) = (last_key.clone(), first_id + gone.len() as u64);
        let changes = gone.iter().zip(first_id..);
        let changes =
            changes.map(|((key, record), id)| Change { key, content: None, record, source: &self.run.step, id });
        known.pass(&changes.collect::<Vec<_>>())?;
        let records = gone.into_iter().map(|(_, record)| record).collect();
        Ok(Some(Box::new(Deletions { run: self.run.clone(), records, first_id })))
    }
}

struct Deletions {
    run: Arc<Run>,
    records: Vec<String>,
    first_id: u64,
}

impl Released for Deletions {
    fn give<'a>(&'a mut self, _most: usize, out: &mut Outlet<'a>) -> Result<bool, Fault> {
        let (arena, deleted) = (out.arena(), Accessor::new(Path::key(DELETED)));
        let origin = Origin { source: &self.run.step, environment: self.run.environment, ..Origin::default() };
        let origin = &*arena.bump().alloc(origin);
        for (stored, id) in self.records.iter().zip(self.first_id..) {
            let record = deleted.set(restored(stored, arena)?, Value::Bool(true), arena)?;
            out.send(Port::MAIN, Row { record, id, origin });
        }
        Ok(false)
    }
}
