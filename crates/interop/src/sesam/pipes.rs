//! Pipes and their transforms as steps.

use std::collections::{HashMap, HashSet};

use pipewright_dtl::Rules;
use pipewright_record::{Setting, excerpt};
use serde_json::{Map, Value as Json, json};

use super::carrier::{Carrier, plain_name};
use super::config::{Config, listed, take, take_object, take_text};
use crate::names::{Taken, slug};

struct Pipe {
    id: String,
    /// As notes call it.
    described: String,
    source: Config,
    transforms: Vec<Config>,
    /// The dataset that it fills, unless it has another kind of sink.
    dataset: Option<String>,
    namespaces: Option<Json>,
}

struct Builder<'b> {
    carrier: &'b mut Carrier,
    connections: &'b Map<String, Json>,
    share_datasets: HashSet<String>,
    ids: Taken,
    steps: Vec<Json>,
}

/// A pipe that reads the dataset of one before it is wired to that. Other sources and sinks become JSON Lines files.
pub(super) fn steps(configs: Vec<Config>, connections: &Map<String, Json>, carrier: &mut Carrier) -> Vec<Json> {
    let pipes = in_order(configs.into_iter().map(|config| Pipe::read(config, carrier)).collect());
    let shared =
        pipes.iter().flat_map(|pipe| &pipe.transforms).filter_map(|it| it.get("properties")?["share_dataset"].as_str());
    let share_datasets = shared.map(String::from).collect();
    let mut builder = Builder { carrier, connections, share_datasets, ids: Taken::default(), steps: Vec::new() };
    let last_reader: HashMap<_, _> =
        pipes.iter().zip(0..).filter_map(|(pipe, at)| Some((pipe.reads()?.to_string(), at))).collect();
    let (mut ends, mut has_output) = (HashMap::<String, String>::new(), false);
    for (mut pipe, place) in pipes.into_iter().zip(0..) {
        let mut last = match pipe.reads().and_then(|dataset| ends.get(dataset)) {
            Some(end) => {
                pipe.source.retain(|key, _| key != "type" && key != "dataset");
                builder.carrier.leave(&pipe.source, &format!("the source of {}", pipe.described));
                end.clone()
            }
            None => builder.source(&mut pipe),
        };
        for transform in std::mem::take(&mut pipe.transforms) {
            let (name, step) = builder.transform(transform, &pipe);
            last = builder.add(&name, Some(&last), step);
        }
        if pipe.dataset.as_ref().and_then(|dataset| last_reader.get(dataset)).is_none_or(|reader| *reader <= place) {
            let path =
                if std::mem::replace(&mut has_output, true) { format!("{}.jsonl", slug(&pipe.id)) } else { "-".into() };
            let path = builder.carrier.file("output", path);
            builder.carrier.note(format!("The records of {} are written as JSON Lines to `{path}`.", pipe.described));
            builder.add("write", Some(&last), json!({"type": "write_file", "path": path, "format": "jsonl"}));
        }
        ends.extend(pipe.dataset.map(|dataset| (dataset, last)));
    }
    builder.steps
}

/// Each pipe after the one whose dataset it reads, unless they read each other's.
fn in_order(pipes: Vec<Pipe>) -> Vec<Pipe> {
    let fillers: HashMap<&str, usize> =
        pipes.iter().zip(0..).filter_map(|(pipe, at)| Some((pipe.dataset.as_deref()?, at))).collect();
    let (mut order, mut placed) = (Vec::new(), HashSet::new());
    for start in 0..pipes.len() {
        let upstream = std::iter::successors(Some(start), |at| fillers.get(pipes[*at].reads()?).copied());
        order.extend(upstream.take_while(|at| placed.insert(*at)).collect::<Vec<_>>().into_iter().rev());
    }
    let mut pipes: Vec<_> = pipes.into_iter().map(Some).collect();
    order.into_iter().filter_map(|at| pipes[at].take()).collect()
}

fn unchained(transforms: Json) -> Vec<Config> {
    let opened = |mut transform: Json| match transform {
        _ if transform["type"] == "chained" => unchained(transform["transforms"].take()),
        Json::Object(config) => vec![config],
        _ => vec![Config::new()],
    };
    listed(transforms).into_iter().flat_map(opened).collect()
}

impl Pipe {
    fn read(mut config: Config, carrier: &mut Carrier) -> Pipe {
        config.shift_remove("type");
        let id = take_text(&mut config, "_id");
        let described =
            id.as_ref().map_or("the pipeline".into(), |id| format!("the pipe `{}`", excerpt(&plain_name(id))));
        let mut sink = take_object(&mut config, "sink").unwrap_or_default();
        let dataset = match take_text(&mut sink, "type").filter(|kind| kind != "dataset") {
            Some(kind) => {
                carrier.note(format!("Not carried over: the `{}` sink of {described}.", excerpt(&kind)));
                None
            }
            None => {
                let dataset = take_text(&mut sink, "dataset").or(id.clone());
                carrier.leave(&sink, &format!("the sink of {described}"));
                dataset
            }
        };
        let id = id.unwrap_or("pipeline".into());
        let namespaces = (take(&mut config, "namespaced_identifiers", Json::as_bool) == Some(true)).then(|| {
            carrier.note(format!(
                "Not carried over from {described}: adding namespaces at its source and removing them at its sink."
            ));
            let given = take_object(&mut config, "namespaces").unwrap_or_default();
            let named = |key| given.get(key).and_then(Json::as_str).unwrap_or(&id);
            json!({"identity": carrier.text(named("identity")), "property": carrier.text(named("property"))})
        });
        let mut source = take_object(&mut config, "source").unwrap_or_default();
        let filter = |subset| json!({"type": "dtl", "rules": {"default": [["filter", subset], ["copy", "*"]]}});
        let transforms =
            unchained(json!([source.shift_remove("subset").map(filter), config.shift_remove("transform")]));
        carrier.leave(&config, &described);
        Pipe { id: plain_name(&id), described, source, transforms, dataset, namespaces }
    }

    fn reads(&self) -> Option<&str> {
        self.source.get("dataset")?.as_str().filter(|_| self.source.get("type").is_some_and(|kind| kind == "dataset"))
    }
}

impl Builder<'_> {
    /// Gives the new step's id.
    fn add(&mut self, name: &str, from: Option<&str>, mut settings: Json) -> String {
        let id = self.ids.unused(slug(name), "_");
        let mut step = json!({"id": id, "type": settings["type"].take()});
        if let Some(from) = from {
            step["from"] = from.into();
        }
        settings
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, _)| *key != "type")
            .for_each(|(key, it)| step[key] = it.clone());
        self.steps.push(step);
        id
    }

    fn source(&mut self, pipe: &mut Pipe) -> String {
        let (kind, of) = (take_text(&mut pipe.source, "type"), &pipe.described);
        if let (Some("embedded"), Some(records)) = (kind.as_deref(), pipe.source.shift_remove("entities")) {
            self.carrier.leave(&pipe.source, &format!("the source of {of}"));
            let records = self.carrier.value("", records);
            return self.add("read", None, json!({"type": "inline", "records": records}));
        }
        let is_first = self.steps.iter().all(|step| step["type"] != "read_file");
        let path =
            self.carrier.file("input", if is_first { "-".into() } else { format!("{}.in.jsonl", slug(&pipe.id)) });
        self.carrier.note(match kind {
            Some(kind) => {
                format!("Not carried over: the `{}` source of {of}. It reads JSON Lines from `{path}`.", excerpt(&kind))
            }
            None => format!("The records of {of} are read as JSON Lines from `{path}`."),
        });
        self.add("read", None, json!({"type": "read_file", "path": path, "format": "jsonl"}))
    }

    /// What to call the step, and its settings.
    fn transform(&mut self, mut config: Config, pipe: &Pipe) -> (String, Json) {
        let kind = take_text(&mut config, "type").unwrap_or("unknown".into());
        let of = format!("the `{}` transform of {}", excerpt(&kind), pipe.described);
        let (name, mut step) = match kind.as_str() {
            "dtl" => (kind, self.dtl(&mut config, pipe)),
            "template" => self.template(&mut config),
            "rest" => return (kind, self.rest(config)),
            _ => {
                // Records that skipped a transform would be wrong, so none may pass.
                self.carrier.note(format!("Not carried over: {of}. The step in its place fails until you replace it."));
                let message = format!("Sesam's {} transform was not imported; replace this step", slug(&kind));
                return (kind, json!({"type": "dtl", "rules": {"default": [["fail!", message]]}}));
            }
        };
        if let Some(text) = take_text(&mut config, "description").or_else(|| take_text(&mut config, "comment")) {
            step["description"] = self.carrier.value("", text.into());
        }
        self.carrier.leave(&config, &of);
        (name, step)
    }

    fn dtl(&mut self, config: &mut Config, pipe: &Pipe) -> Json {
        let rules = take_object(config, "rules").unwrap_or_default();
        let compiled = Rules::compile(&rules, &Setting::default()).0;
        let mut read: Vec<_> =
            compiled.datasets().iter().map(|it| &it.name).filter(|it| self.share_datasets.contains(*it)).collect();
        read.sort();
        read.dedup();
        let mut step = json!({"type": "dtl", "rules": self.carrier.value("", rules.into())});
        if !read.is_empty() {
            step["datasets"] = read.into_iter().map(|name| self.carrier.text(name)).collect();
        }
        if let Some(namespaces) = &pipe.namespaces {
            step["namespaces"] = namespaces.clone();
        }
        step
    }

    fn template(&mut self, config: &mut Config) -> (String, Json) {
        let template = config.shift_remove("template").unwrap_or_default();
        let built_in = template.as_str().and_then(|name| name.strip_prefix("transform-")?.strip_suffix("-rest"));
        let name = built_in.unwrap_or("template").into();
        let mut properties = take_object(config, "properties").unwrap_or_default();
        self.connect(properties.get_mut("rest_system"));
        let (template, properties) = (self.carrier.value("", template), self.carrier.value("", properties.into()));
        (name, json!({"type": "template", "template": template, "properties": properties}))
    }

    /// A `rest` transform runs as the one transform of an inline template, whose check names what it ignores.
    fn rest(&mut self, mut config: Config) -> Json {
        self.connect(config.get_mut("system"));
        config.insert("type".into(), "rest".into());
        let transform = self.carrier.value("", config.into());
        json!({"type": "template", "template": format!("{{% raw %}}[{transform}]{{% endraw %}}"), "properties": {}})
    }

    /// Turns the id of a system into the name of its connection.
    fn connect(&mut self, system: Option<&mut Json>) {
        if let Some(Json::String(system)) = system {
            *system = plain_name(system);
            if !self.connections.contains_key(system) {
                let system = excerpt(system);
                self.carrier.note(format!(
                    "Add an HTTP connection `{system}` with its operations, or import its `system:rest` too."
                ));
            }
        }
    }
}
