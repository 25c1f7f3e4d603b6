//! The `http_request` step.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use pipewright_connect::http::{Delivery, Outgoing, Purpose, Session};
use pipewright_engine::Reliance;
use pipewright_engine::{
    About, Action, Checker, Example, Family, Note, Operator, Outcome, Outlet, Port, RunContext, Schedule, Sharding,
    Step, Worker,
};
use pipewright_record::{Accessor, Arena, Fault, Fields, Kind, Path, Row, Value, excerpt, json};
use schemars::JsonSchema;
use serde::Deserialize;
use xxhash_rust::xxh3::Xxh3;

use crate::request::{Question, QuestionSettings, Statuses};

const MOST_ANSWER_BYTES: u64 = 16 << 20;
/// The cache starts afresh once it holds this much.
const MOST_CACHED_BYTES: usize = 32 << 20;
/// Beside its text: its slot in a table that is half empty and held twice while it grows, and its allocation.
const BYTES_OF_AN_ENTRY: usize = 160;
/// For each request in flight, how many records are asked about before their answers are handed on.
const RECORDS_FOR_EACH_SLOT: usize = 16;
const NOT_ASKED: Outcome = Outcome::Named("would_ask");
const TALLIES: [&str; 2] = ["requests", "cache hits"];

/// Asks an API about each record, and adds the answer to it. The same question is asked once in a run.
#[derive(Deserialize, JsonSchema)]
pub struct HttpRequest {
    #[serde(flatten)]
    question: QuestionSettings,
    /// The field that gets the answer: its JSON, or else its text.
    #[serde(default = "usual_into")]
    into: String,
    /// The path to the part of a JSON answer to keep, such as `data.price`.
    #[schemars(title = "Part of the answer to keep")]
    select: Option<String>,
    /// Statuses that give null rather than fail the record, such as `404`.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    continue_on: String,
    /// How many requests may be under way at once.
    #[serde(default = "usual_concurrency")]
    #[schemars(range(min = 1, max = 512), extend("x-advanced" = true))]
    concurrency: usize,
}

fn usual_into() -> String {
    "answer".into()
}

fn usual_concurrency() -> usize {
    8
}

impl Step for HttpRequest {
    const ABOUT: About = About {
        type_name: "http_request",
        title: "Ask API",
        family: Family::Transform,
        icon: "cloud-cog",
        ports: &[],
        starter: r#"{"connection": "", "url": ""}"#,
        example: Example {
            settings: r#"{"connection": "sandbox", "url": "/depots/{{town}}", "select": "id", "into": "depot"}"#,
            input: "{\"town\": \"Oslo\"}\n{\"town\": \"Oslo\"}",
            output: "{\"town\":\"Oslo\",\"depot\":1}\n{\"town\":\"Oslo\",\"depot\":1}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.sharding(Sharding::Anyhow);
        checker.keeps_other_fields();
        let (into, mut output) = (Path::parse(&self.into), checker.input().clone());
        Checker::unwritable(&into).into_iter().for_each(|problem| checker.report("into", problem));
        output.set(&into, Fields::of_kind(Kind::Any));
        checker.output(output);
        let continue_on = Statuses::parse(&self.continue_on).map_err(|problem| checker.report("continue_on", *problem));
        Action::operator(Enricher {
            question: self.question.check(checker)?,
            into,
            select: self.select.as_deref().filter(|path| !path.is_empty()).map(Path::parse),
            continue_on: continue_on.ok()?,
            concurrency: self.concurrency,
            line: None,
            cache: Mutex::default(),
        })
    }
}

/// The text of an answer, or `None` for a tolerated status.
type Reply = Result<Option<Arc<str>>, Fault>;

/// By a hash of the request.
type Cache = HashMap<u128, Option<Arc<str>>>;

struct Enricher {
    question: Question,
    into: Path,
    select: Option<Path>,
    continue_on: Statuses,
    concurrency: usize,
    line: Option<(Arc<Session>, Purpose)>,
    /// With how many bytes it holds.
    cache: Mutex<(Cache, usize)>,
}

impl Operator for Enricher {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.line = self.question.start(run, MOST_ANSWER_BYTES)?;
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        Schedule::InTurn
    }

    fn reliance(&self) -> Reliance {
        Reliance::Nothing
    }

    fn asks_about_each(&self) -> bool {
        self.question.is_read_only
    }

    fn tallies(&self) -> Vec<String> {
        TALLIES.map(String::from).into()
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let (into, select) = (Accessor::new(self.into.clone()), self.select.clone().map(Accessor::new));
        Ok(Box::new(Asker { step: self, fields: self.question.request.accessors(), into, select }))
    }
}

struct Asker<'s> {
    step: &'s Enricher,
    fields: Vec<Accessor>,
    into: Accessor,
    select: Option<Accessor>,
}

impl Worker for Asker<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (question, arena) = (&self.step.question, out.arena());
        let Some((session, purpose)) = &self.step.line else {
            return out.each(rows, |row, out| {
                let request = question.connection.show(&question.fill(&row, &self.fields, arena)?);
                out.note(&row, Note::Request { request, records: 1, is_delete: false });
                out.send(Port::MAIN, row.with(self.into.set(row.record, Value::Null, arena)?));
                Ok(NOT_ASKED)
            });
        };
        // One that may change something goes alone, so that nothing is sent after a failure.
        let together = if question.is_read_only { self.step.concurrency * RECORDS_FOR_EACH_SLOT } else { 1 };
        for rows in rows.chunks(together) {
            let Some(replies) = self.ask(rows, session, *purpose, out) else { return };
            let mut replies = replies.into_iter();
            out.each(rows, |row, out| {
                let answer =
                    replies.next().unwrap_or(Ok(None))?.map_or(Ok(Value::Null), |text| self.value(&text, arena))?;
                out.pass(row.with(self.into.set(row.record, answer, arena)?))
            });
            out.show_progress();
        }
    }
}

impl Asker<'_> {
    /// A reply for each row, unless the run is halted first.
    fn ask<'a>(
        &self,
        rows: &[Row<'a>],
        session: &Session,
        purpose: Purpose,
        out: &mut Outlet<'a>,
    ) -> Option<Vec<Reply>> {
        if out.is_halted() {
            return None;
        }
        let Enricher { question, concurrency, cache, .. } = self.step;
        let (cache, cached_bytes) = &mut *cache.lock();
        if *cached_bytes > MOST_CACHED_BYTES || !question.is_read_only {
            (*cache, *cached_bytes) = Default::default();
        }
        let (mut unasked, arena) = (indexmap::IndexMap::new(), out.arena());
        let mut key_of = |row: &Row<'a>| {
            let request = question.fill(row, &self.fields, arena)?;
            let key = hash(&request);
            let is_new = !cache.contains_key(&key) && unasked.insert(key, request).is_none();
            out.tally(usize::from(!is_new));
            Ok(key)
        };
        let keys: Vec<Result<u128, Fault>> = rows.iter().map(&mut key_of).collect();

        let ask = async |(key, request): (&u128, &Outgoing)| {
            (*key, self.reply(request, question.send(session, request, purpose, 1).await))
        };
        let asking = stream::iter(&unasked).map(ask).buffer_unordered(*concurrency).collect();
        let fresh: HashMap<u128, Reply> = session.wait_for(asking, || out.is_halted())?;
        for (key, text) in fresh.iter().filter_map(|(key, reply)| Some((*key, reply.clone().ok()?))) {
            *cached_bytes += BYTES_OF_AN_ENTRY + text.as_deref().map_or(0, str::len);
            cache.insert(key, text);
        }
        let reply = |key: u128| fresh.get(&key).cloned().unwrap_or_else(|| Ok(cache.get(&key).cloned().flatten()));
        Some(keys.into_iter().map(|key| key.and_then(reply)).collect())
    }

    fn reply(&self, request: &Outgoing, mut delivery: Delivery) -> Reply {
        let connection = &self.step.question.connection;
        match &mut delivery {
            Delivery::Answered(answer) if answer.status.is_success() && !answer.is_cut => {
                Ok(Some(answer.whole_text(&connection.secrets)?.into()))
            }
            Delivery::Answered(answer) if self.step.continue_on.contains(answer.status.as_u16()) => Ok(None),
            _ => Err(delivery.fault(&connection.show(request), &connection.secrets)),
        }
    }

    fn value<'a>(&self, text: &str, arena: &'a Arena) -> Result<Value<'a>, Fault> {
        let text = arena.text(text);
        match (json::parse(text, arena), &self.select) {
            _ if text.is_empty() => Ok(Value::Null),
            (parsed, None) => Ok(parsed.unwrap_or(Value::Text(text))),
            (Ok(Value::Record(answer)), Some(select)) => Ok(select.get(*answer).unwrap_or(Value::Null)),
            (_, Some(_)) => Err(Fault::new(format!("the answer is not a JSON object: {}", excerpt(text)))
                .resolution("Check the `url`, or clear `select`.")
                .setting("select")),
        }
    }
}

fn hash(request: &Outgoing) -> u128 {
    let mut hasher = Xxh3::new();
    let parts = request.headers.values().map(|value| value.as_bytes());
    for part in parts.chain([request.path.as_bytes()]).chain(request.body.as_deref()) {
        hasher.update(&part.len().to_le_bytes());
        hasher.update(part);
    }
    hasher.digest128()
}
