//! The file `NAME.tests/CASE.test.json`.

use std::path::Path;

use indexmap::IndexMap;
use pipewright_engine::{Environment, ExcerptPart, Exchange};
use pipewright_record::clock::Timestamp;
use pipewright_record::{Cell, Fault};

use crate::recorded::{Parts, input_of, input_value, list, number, record, text, values};

const VERSION: u64 = 1;
pub const LARGEST_FILE: u64 = 64 << 20;
const KEYS: [&str; 10] =
    ["version", "description", "environment", "params", "now", "masked", "input", "answers", "expect", "failure"];
/// The parts of a question, in the order in which connections put them.
const ASKED: [&str; 7] = ["method", "url", "body", "headers", "table", "columns", "where"];
const ANSWERED: [&str; 9] = ["status", "url", "headers", "body", "json", "base64", "columns", "rows", "refused"];

#[derive(Clone, Default)]
pub struct Case {
    pub description: Option<String>,
    pub environment: Environment,
    pub params: IndexMap<String, String>,
    pub now: Timestamp,
    /// The names of the fields whose values were made up.
    pub masked: Vec<String>,
    pub input: IndexMap<String, Vec<ExcerptPart>>,
    pub answers: Vec<Exchange>,
    pub expected: Outputs,
}

/// What a run gives.
#[derive(Clone, Default, PartialEq)]
pub struct Outputs {
    pub steps: IndexMap<String, Output>,
    /// What ends it early: `step`, `record` and `reason`.
    pub failure: Option<Cell>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Output {
    pub records: Vec<Cell>,
    pub requests: Vec<Cell>,
    /// How many records met each fate that is not plain success.
    pub outcomes: Vec<(String, Cell)>,
}

impl Case {
    pub fn read(path: &Path) -> Result<Self, Fault> {
        let unreadable = |error| Fault::new(format!("the file cannot be read: {error}"));
        if std::fs::metadata(path).map_err(unreadable)?.len() > LARGEST_FILE {
            return Err(Fault::new(format!("the file is larger than the limit of {} MiB", LARGEST_FILE >> 20)));
        }
        let text = std::fs::read_to_string(path).map_err(unreadable)?;
        Self::of(values::parse(text.trim_start_matches('\u{feff}'))?)
    }

    fn of(cell: Cell) -> Result<Self, Fault> {
        if cell.get("version").is_some_and(|version| *version != number(VERSION)) {
            return Err(Fault::new(format!("`version` must be {VERSION}, the only one that this Pipewright knows")));
        }
        let mut file = Parts::of(cell, "", &KEYS)?;
        let named = |name: String| Environment::ALL.into_iter().find(|it| it.name() == name);
        let environment = file.text("environment")?.map_or(Some(Environment::default()), named);
        let now = file.text("now")?.map_or(Some(Timestamp::UNIX_EPOCH), |now| now.parse().ok());
        let param = |(name, value)| (name, if let Cell::Text(text) = value { text } else { values::line(&value) });
        let name = |(_, cell)| if let Cell::Text(name) = cell { Some(name) } else { None };
        let masked = file.list("masked")?.into_iter().map(name).collect::<Option<_>>();
        let input = |(step, input): (String, Cell)| Ok((step.clone(), input_of(input, &format!("input.{step}"))?));
        Ok(Case {
            description: file.text("description")?,
            environment: environment
                .ok_or_else(|| file.wrong("environment", "Development, Test, Acceptance or Production"))?,
            params: file.members("params")?.into_iter().map(param).collect(),
            now: now.ok_or_else(|| file.wrong("now", "a moment such as 2026-01-31T08:00:00Z"))?,
            masked: masked.ok_or_else(|| file.wrong("masked", "a list of names"))?,
            input: file.members("input")?.into_iter().map(input).collect::<Result<_, Fault>>()?,
            answers: file.list("answers")?.into_iter().map(exchange_of).collect::<Result<_, _>>()?,
            expected: Outputs {
                steps: file.members("expect")?.into_iter().map(output_of).collect::<Result<_, _>>()?,
                failure: file.take("failure"),
            },
        })
    }

    pub fn text(&self) -> String {
        let whole = |fields: Vec<(String, Cell)>| Cell::Record { record: fields };
        let exchange = |Exchange { connection, question, answer }: &Exchange| {
            let parts = [("connection", text(&**connection)), ("ask", question.clone()), ("answer", answer.clone())];
            whole(parts.into_iter().map(|(key, cell)| (key.into(), cell)).collect())
        };
        let output = |Output { records, requests, outcomes }: &Output| {
            let (records, requests) = (list(records.iter().cloned()), list(requests.iter().cloned()));
            record([("records", records), ("requests", requests), ("outcomes", whole(outcomes.clone()))])
        };
        values::pretty(&record([
            ("version", number(VERSION)),
            ("description", text(self.description.as_deref())),
            ("environment", text(self.environment.name())),
            ("params", record(self.params.iter().map(|(name, value)| (name, text(&**value))))),
            ("now", text(&*self.now.to_string())),
            ("masked", list(self.masked.iter().map(|name| text(&**name)))),
            ("input", whole(self.input.iter().map(|(step, parts)| (step.clone(), input_value(parts))).collect())),
            ("answers", list(self.answers.iter().map(exchange))),
            ("expect", whole(self.expected.steps.iter().map(|(step, own)| (step.clone(), output(own))).collect())),
            ("failure", self.expected.failure.clone().unwrap_or(Cell::Null)),
        ]))
    }
}

fn exchange_of((place, cell): (String, Cell)) -> Result<Exchange, Fault> {
    let mut exchange = Parts::of(cell, &place, &["connection", "ask", "answer"])?;
    let mut in_order = |key: &str, known: &[&str]| {
        let mut parts = Parts::of(exchange.take(key).unwrap_or(Cell::Null), &exchange.place(key), known)?;
        let record = known.iter().filter_map(|part| Some((part.to_string(), parts.take(part)?))).collect();
        Ok::<_, Fault>(Cell::Record { record })
    };
    let (question, answer) = (in_order("ask", &ASKED)?, in_order("answer", &ANSWERED)?);
    let connection = exchange.text("connection")?.ok_or_else(|| exchange.wrong("connection", "given"))?;
    Ok(Exchange { connection, question, answer })
}

fn output_of((step, cell): (String, Cell)) -> Result<(String, Output), Fault> {
    let mut output = Parts::of(cell, &format!("expect.{step}"), &["records", "requests", "outcomes"])?;
    let mut items = |key| Ok::<_, Fault>(output.list(key)?.into_iter().map(|(_, item)| item).collect());
    let (records, requests) = (items("records")?, items("requests")?);
    let mut outcomes = output.members("outcomes")?;
    outcomes.sort_by(|one, other| one.0.cmp(&other.0));
    Ok((step, Output { records, requests, outcomes }))
}
