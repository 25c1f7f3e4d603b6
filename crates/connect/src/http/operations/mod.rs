//! A connection's named operations: requests with Jinja in them, which the `template` step calls.

mod items;
mod jinja;
mod request;
mod tree;

use std::sync::Arc;

use indexmap::IndexMap;
use pipewright_engine::{Checker, schema_of};
use pipewright_record::{Diagnostic, Fault, Frozen, Record, Setting, Value, json, nearest};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value as Json};

pub use self::jinja::{Jinja, Rendered, Variables};
pub use self::tree::Tree;
use super::{HeaderName, Method, Outgoing, Statuses, url_problem};
use crate::Secrets;

pub type Operations = IndexMap<String, Arc<Operation>>;

#[derive(Deserialize, JsonSchema)]
pub struct OperationsSettings {
    /// Named requests for two-way sync, such as `lookup`, `insert`, `update` and `delete`.
    #[serde(default)]
    #[schemars(extend("x-editor" = "operations"))]
    operations: IndexMap<String, OperationSettings>,
}

#[derive(Deserialize, JsonSchema)]
struct OperationSettings {
    /// The HTTP method.
    method: Verb,
    /// What follows the base URL. `{{ entity.id }}` inserts a field of the record, and `{{ properties.name }}` a value
    /// that the step gives.
    #[schemars(title = "URL", extend("x-editor" = "jinja"))]
    url: String,
    /// The path to the part of the answer that holds the record, such as `data`.
    #[schemars(title = "Path to the record in the answer", extend("x-advanced" = true))]
    payload_property: Option<String>,
    /// What to add to the URL's query.
    #[serde(default)]
    #[schemars(title = "Query parameters", extend("x-editor" = "jinja", "x-advanced" = true))]
    params: Map<String, Json>,
    /// More headers. Their values may hold secrets.
    #[serde(default)]
    #[schemars(extend("x-editor" = "jinja", "x-advanced" = true))]
    headers: Map<String, Json>,
    /// What to send where the step gives no `payload`. Each text in it may hold Jinja.
    #[schemars(extend("x-editor" = "jinja", "x-advanced" = true))]
    payload: Option<Json>,
    /// How the payload is written.
    #[serde(default, rename = "payload-type")]
    #[schemars(title = "Type of payload", extend("x-advanced" = true))]
    payload_type: PayloadType,
    /// Values for `{{ properties.name }}`, where the step gives none of that name.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    properties: Map<String, Json>,
    /// The header in which the API takes a key that makes a repeated request harmless, such as `Idempotency-Key`. An
    /// insert that was cut off is then finished by the next run.
    #[schemars(extend("x-advanced" = true))]
    idempotency_header: Option<String>,
    /// Jinja over the answer's `body`. If it gives any text, the request has failed.
    #[schemars(title = "Error in the answer", extend("x-editor" = "jinja", "x-advanced" = true))]
    error_expression: Option<String>,
    /// For an inline template, the statuses that do not fail the record. Left out, `200-299`.
    #[schemars(extend("x-advanced" = true))]
    allowed_status_codes: Option<String>,
    /// For an inline template, the statuses at which the record is dropped.
    #[schemars(extend("x-advanced" = true))]
    ignored_status_codes: Option<String>,
    #[serde(flatten)]
    others: Map<String, Json>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Verb {
    Get,
    Post,
    Put,
    Patch,
    Delete,
    Head,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PayloadType {
    /// JSON, without Sesam's type tags.
    #[default]
    Json,
    /// JSON in which tags such as `~t` stay.
    JsonTransit,
    /// Plain text, or what a `Content-Type` header says.
    Text,
    /// A URL-encoded form.
    Form,
    /// A form in several parts.
    MultipartForm,
}

pub struct Operation {
    pub name: String,
    pub method: Method,
    /// As it is written.
    pub address: String,
    url: Jinja,
    params: Option<Tree>,
    headers: Option<Tree>,
    payload: Option<Tree>,
    pub payload_type: PayloadType,
    pub payload_property: Option<String>,
    properties: Map<String, Json>,
    pub idempotency_header: Option<HeaderName>,
    error_expression: Option<Jinja>,
    pub allowed: Option<Statuses>,
    pub ignored: Option<Statuses>,
}

impl OperationsSettings {
    pub fn check(self, checker: &mut Checker) -> Operations {
        let check =
            |(name, settings): (String, OperationSettings)| Some((name.clone(), settings.check(name, checker)?.into()));
        self.operations.into_iter().filter_map(check).collect()
    }
}

impl OperationSettings {
    fn check(self, name: String, checker: &mut Checker) -> Option<Operation> {
        let at = Setting::from("operations").join(&name);
        if !self.others.is_empty() {
            let schema = schema_of::<OperationSettings>();
            let known = || schema["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
            self.others.keys().for_each(|key| checker.report_key(at.join(key), ignored(key, known())));
        }
        let outside_tags = self.url.split('{').next().unwrap_or_default().replace('$', "x");
        url_problem(outside_tags.as_bytes()).into_iter().for_each(|problem| checker.report(at.join("url"), problem));
        for name in self.headers.keys().filter(|name| !name.contains('{')) {
            Outgoing::header_name(name, at.join("headers").join(name), checker);
        }
        let idempotency_header = self.idempotency_header.filter(|name| !name.is_empty());
        let idempotency_header =
            idempotency_header.and_then(|name| Outgoing::header_name(&name, at.join("idempotency_header"), checker));
        let mut statuses = |text: Option<String>, key: &str| {
            Statuses::parse_any(&text?).map_err(|problem| checker.report(at.join(key), *problem)).ok()
        };
        let allowed = statuses(self.allowed_status_codes, "allowed_status_codes");
        let ignored = statuses(self.ignored_status_codes, "ignored_status_codes");

        let mut compile = |text: &str, at: &Setting| Jinja::check(text, at, checker);
        let mut tree = |json: Option<Json>, key: &str| Tree::new(&json?, &at.join(key), &mut compile);
        let filled = |entries: Map<String, Json>| (!entries.is_empty()).then(|| entries.into());
        let (params, headers) = (tree(filled(self.params), "params"), tree(filled(self.headers), "headers"));
        let payload = tree(self.payload, "payload");
        let error_expression = self.error_expression.and_then(|text| compile(&text, &at.join("error_expression")));
        Some(Operation {
            name,
            method: self.method.into(),
            url: compile(&self.url, &at.join("url"))?,
            address: self.url,
            params,
            headers,
            payload,
            payload_type: self.payload_type,
            payload_property: self.payload_property.filter(|path| !path.is_empty()),
            properties: self.properties,
            idempotency_header,
            error_expression,
            allowed,
            ignored,
        })
    }
}

impl From<Verb> for Method {
    fn from(verb: Verb) -> Method {
        match verb {
            Verb::Get => Method::GET,
            Verb::Post => Method::POST,
            Verb::Put => Method::PUT,
            Verb::Patch => Method::PATCH,
            Verb::Delete => Method::DELETE,
            Verb::Head => Method::HEAD,
        }
    }
}

/// The warning for a key that configs from elsewhere carry, and that means nothing here.
pub fn ignored<'k>(key: &str, known: impl IntoIterator<Item = &'k str>) -> Diagnostic {
    let warning = Diagnostic::warning("ignored-property", format!("`{key}` is ignored"));
    let is_slip = |near: &&str| near.len().abs_diff(key.len()) <= 2;
    match nearest(key, known).filter(is_slip) {
        Some(near) => warning.suggest(near),
        None => warning.help("Remove it."),
    }
}

impl Operation {
    /// The operation's own properties, under those that a step gives.
    pub fn properties_with(&self, given: &Map<String, Json>) -> Option<Frozen> {
        let all = Json::Object(self.properties.clone().into_iter().chain(given.clone()).collect());
        Frozen::build(|arena| Ok::<_, ()>(json::from_config(&all, arena))).ok()
    }

    pub fn has_payload(&self) -> bool {
        self.payload.is_some()
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let trees = [&self.params, &self.headers, &self.payload].into_iter().flatten();
        self.url.secrets().chain(trees.flat_map(Tree::secrets))
    }

    /// What `error_expression` finds wrong with an answer.
    pub fn error_in(&self, variables: &Variables, secrets: &Secrets) -> Result<Option<String>, Fault> {
        let Some(expression) = &self.error_expression else { return Ok(None) };
        let said = expression.render(variables, secrets).map_err(|fault| self.fault("error_expression", &fault))?;
        Ok(Some(secrets.redact(said.joined().trim())).filter(|text| !text.is_empty()))
    }
}

impl<'v> Variables<'v> {
    /// With properties that the pipeline's author wrote.
    pub fn new(entity: Record<'v>, properties: Value<'v>) -> Self {
        let properties = if let Value::Record(properties) = properties { *properties } else { Record::empty() };
        Variables { entity, properties, are_properties_own: true, body: None }
    }
}
