//! A template body of the user's own: rendered once with `properties`, into `dtl` and `rest` transforms.

mod rest;

use std::sync::Arc;

use pipewright_connect::Secrets;
use pipewright_connect::http::is_rehearsal;
use pipewright_connect::http::operations::{Jinja, Tree, Variables};
use pipewright_dtl::{Datasets, Host, NoDatasets, Rules};
use pipewright_engine::{Action, Checker, Ending, Operator, Outcome, Outlet, RunContext, Schedule, Sharding, Worker};
use pipewright_record::{Arena, Diagnostic, Fault, Fields, Path, Record, Row, Setting, Value, json};
use pipewright_state::{Journal, ShareDataset};
use serde_json::{Map, Value as Json};

use self::rest::Rest;
pub use self::rest::Settings as RestSettings;
use super::dataset::Previous;
use super::drive::{Done, Driver, Halt};
use super::identity::{Identity, Key, rounds};
use super::properties::Properties;
use super::values::{ID, LAST_OPERATION};

const SETTING: &str = "template";
const WOULD_SEND: Outcome = Outcome::Named("would_send");

enum Transform {
    Dtl(Rules),
    Rest(Box<Rest>),
}

struct Inline {
    transforms: Vec<Transform>,
    key: Option<Key>,
    id_field: String,
    dataset_name: Option<String>,
    is_rehearsal: bool,
    concurrency: usize,
    datasets: Box<dyn Datasets + Send + Sync>,
    /// In a real run of a body that writes and has a `share_dataset`.
    dataset: Option<ShareDataset>,
    journal: Option<Arc<Journal>>,
}

pub fn check(body: &Json, given: &Map<String, Json>, properties: Properties, checker: &mut Checker) -> Option<Action> {
    checker.output(Fields::unknown());
    let dataset_name = (!properties.share_dataset.is_empty()).then(|| properties.dataset(checker)).flatten();
    let configs = match render(body, given) {
        Ok(Json::Array(configs)) => configs,
        Ok(one) => vec![one],
        Err(problem) => {
            checker.report(SETTING, *problem);
            return None;
        }
    };
    let (transforms, problems) = checker.aside(|checker| {
        let check = |(place, config)| Transform::check(config, &Setting::default().join(place), checker);
        configs.iter().enumerate().map(check).collect::<Vec<_>>()
    });
    for (place, in_key, problem) in problems {
        let transform = place.0.first().and_then(|first| first.parse::<usize>().ok());
        // Only in a transform that Jinja has left as it is written does the place exist in the file.
        let is_as_written = transform.is_some_and(|at| body.get(at) == configs.get(at));
        let setting = place.0.iter().fold(Setting::from(SETTING), |setting, key| setting.join(key));
        match (is_as_written, in_key) {
            (true, true) => checker.report_key(setting, problem),
            (true, false) => checker.report(setting, problem),
            (false, _) => {
                let message = format!("in what the body gives, at `{place}`: {}", problem.message);
                checker.report(SETTING, Diagnostic { message, range: None, suggestion: None, ..problem });
            }
        }
    }
    let inline = Inline {
        transforms: transforms.into_iter().collect::<Option<_>>()?,
        key: properties.primary_key.clone().and_then(Key::new),
        dataset_name,
        is_rehearsal: is_rehearsal(checker),
        concurrency: properties.concurrency(),
        id_field: properties.id_field,
        datasets: Box::new(NoDatasets),
        dataset: None,
        journal: None,
    };
    checker.sharding(if inline.writer().is_some() { Sharding::ByKey(vec![Path::key(ID)]) } else { Sharding::Anyhow });
    inline.writer().into_iter().for_each(|writer| checker.identify(writer.destination()));
    Action::operator(inline)
}

/// A property can be named with or without `properties.` before it.
fn render(body: &Json, given: &Map<String, Json>) -> Result<Json, Box<Diagnostic>> {
    let arena = Arena::default();
    let properties = json::record_from_config(given, &arena);
    let variables = Variables::new(properties, properties.into_value(&arena));
    let failed = |fault: Fault| Box::new(Diagnostic::error("bad-template", format!("the body {fault}")));
    let text = match body {
        Json::String(text) => Jinja::compile(text)?.render(&variables, &Secrets::default()).map_err(failed)?.joined(),
        _ => {
            let tree = tree_of(body)?;
            tree.render(&variables, &Secrets::default(), &arena).map_err(failed)?.unwrap_or(Value::Null).to_string()
        }
    };
    serde_json::from_str(&text).map_err(|error| failed(Fault::new(format!("does not give JSON: {error}"))))
}

fn tree_of(json: &Json) -> Result<Tree, Box<Diagnostic>> {
    let mut first = None;
    let tree = Tree::new(json, &Setting::default(), &mut |text, _| {
        Jinja::compile(text).map_err(|it| _ = first.get_or_insert(it)).ok()
    });
    tree.ok_or_else(|| {
        let problem = first.map_or_else(|| Diagnostic::error("bad-jinja", "this is not valid Jinja"), |it| *it);
        Box::new(Diagnostic { range: None, ..problem })
    })
}

impl Transform {
    fn check(config: &Json, at: &Setting, checker: &mut Checker) -> Option<Transform> {
        let problem = match (config["type"].as_str(), config["rules"].as_object()) {
            (Some("rest"), _) => return Rest::check(config, at, checker).map(|rest| Transform::Rest(rest.into())),
            (Some("dtl"), Some(rules)) if rules.contains_key(pipewright_dtl::DEFAULT_RULE) => {
                return Some(Transform::Dtl(crate::dtl::check_rules(rules, &at.join("rules"), checker)));
            }
            (Some("dtl"), _) => {
                Diagnostic::error("missing-setting", "a `dtl` transform needs `rules`, with one named `default`")
            }
            (other, _) => {
                Diagnostic::unknown("unknown-type", "type of transform", other.unwrap_or_default(), ["dtl", "rest"])
            }
        };
        checker.report(at, problem);
        None
    }
}

impl Inline {
    fn rests(&self) -> impl Iterator<Item = &Rest> {
        self.transforms
            .iter()
            .filter_map(|transform| if let Transform::Rest(rest) = transform { Some(&**rest) } else { None })
    }

    fn writer(&self) -> Option<&Rest> {
        self.rests().find(|rest| rest.writes)
    }

    async fn transform<'a>(
        &'a self,
        input: Record<'a>,
        whose: &str,
        halt: Halt<'_>,
        arena: &'a Arena,
    ) -> Result<Done<'a>, Fault> {
        let mut done = Done::new(Outcome::Handled, [input]);
        for transform in &self.transforms {
            for record in std::mem::take(&mut done.records) {
                match transform {
                    Transform::Dtl(rules) => {
                        let made = rules.transform(record, &Host { arena, datasets: &*self.datasets, caller: None });
                        done.records.extend(made.map_err(|fault| fault.setting(SETTING))?);
                    }
                    Transform::Rest(rest) => rest.apply(record, whose, &mut done, halt, arena).await?,
                }
            }
            // What follows would rest on an answer that there is not.
            if done.outcome == WOULD_SEND {
                return Ok(done);
            }
        }
        self.store(&done.records, arena)?;
        Ok(if done.records.is_empty() { Done { outcome: Outcome::Filtered, ..done } } else { done })
    }

    /// A record that has a `$last_operation` is a row of the share dataset.
    fn store<'a>(&self, records: &[Record<'a>], arena: &'a Arena) -> Result<(), Fault> {
        let Some(dataset) = &self.dataset else { return Ok(()) };
        for record in records.iter().filter(|record| record.get(LAST_OPERATION).is_some()) {
            let identity = Identity::of(*record, self.key.as_ref(), &self.id_field, arena);
            identity.check()?;
            let Some(id) = identity.id else { continue };
            let previous =
                dataset.standings(&[id])?.get(id).map_or(Ok(Previous::none()), |it| Previous::of(it, arena))?;
            dataset.store(previous.row(id, Outcome::Handled, *record, arena))?;
        }
        Ok(())
    }
}

impl Operator for Inline {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        for (place, transform) in self.transforms.iter_mut().enumerate() {
            if let Transform::Rest(rest) = transform {
                rest.start(place, run)?;
            }
        }
        let is_sandbox = self.writer().map_or(self.is_rehearsal, |writer| writer.connection.is_sandbox());
        if self.writer().is_some() {
            let journal = run.service::<Journal>()?;
            let name = self.dataset_name.as_ref().filter(|_| run.write_access().is_some());
            self.dataset =
                name.map(|name| ShareDataset::open(&journal, name, is_sandbox, run.write_access())).transpose()?;
            self.journal = Some(journal);
        }
        self.datasets = super::datasets(run, is_sandbox)?;
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        if self.rests().next().is_some() { Schedule::InTurn } else { Schedule::Parallel }
    }

    fn asks_about_each(&self) -> bool {
        self.rests().next().is_some()
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(self))
    }

    fn finish(&mut self, _ending: &Ending) -> Result<(), Fault> {
        self.rests().flat_map(|rest| &rest.line).try_for_each(|line| line.close())
    }
}

impl Worker for &Inline {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (step, arena): (&'a Inline, _) = (self, out.arena());
        let identity = |row: &Row<'a>| Identity::of(row.record, step.key.as_ref(), &step.id_field, arena);
        let identities: Vec<Identity> = rows.iter().map(identity).collect();
        // Records that cannot be told apart may all be about the same thing.
        let is_one_by_one = step.writer().is_some() && identities.iter().any(|identity| identity.id.is_none());
        let line = step.rests().find_map(|rest| rest.line.as_ref());
        let mut driver = Driver::new(rows, out, line, if is_one_by_one { 1 } else { step.concurrency });
        step.journal.iter().for_each(|journal| driver.leave_out_unchosen(journal));
        for round in rounds(&identities) {
            driver.run(round, async |place, halt| {
                step.transform(rows[place].record, identities[place].id.unwrap_or_default(), halt, arena).await
            });
            step.dataset.iter().try_for_each(ShareDataset::flush).unwrap_or_else(|fault| driver.abort(fault));
        }
        driver.finish();
    }
}
