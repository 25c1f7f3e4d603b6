//! A writer's upsert and delete, each with its own request and its own way with answers.

use std::sync::Arc;

use pipewright_connect::http::{HeaderName, Method, Outgoing};
use pipewright_engine::Checker;
use pipewright_record::{Diagnostic, Path, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

use super::finalize::{FinalizeSettings, Finalizer};
use super::results::{ResultSettings, Results};
use crate::request::{RequestSettings, RequestTemplate, Statuses};

#[derive(Deserialize, JsonSchema)]
pub struct OperationSettings {
    /// The HTTP method.
    method: Verb,
    #[serde(flatten)]
    request: RequestSettings,
    /// How many records one request may hold, or 0 for all. A field in the URL or a header makes it 1.
    #[serde(default = "one")]
    #[schemars(extend("x-editor" = "batch-size"))]
    max_batch: usize,
    /// How many bytes one body may hold.
    #[schemars(range(min = 1), extend("x-advanced" = true))]
    max_bytes: Option<usize>,
    /// The header by which the API recognises a request that it has had before, such as `Idempotency-Key`. With one,
    /// a POST or PATCH that got no answer can be sent again.
    #[schemars(extend("x-advanced" = true))]
    idempotency_header: Option<String>,
    /// Statuses that do not fail a record, such as `400-403, 409`. They are counted apart, as `tolerated`.
    #[schemars(extend("x-advanced" = true))]
    continue_on: Option<String>,
    /// Where a successful answer says which of its records failed.
    #[schemars(extend("x-advanced" = true))]
    results: Option<ResultSettings>,
    /// What to write to a database after each request.
    #[schemars(extend("x-advanced" = true))]
    finalize: Option<FinalizeSettings>,
}

fn one() -> usize {
    1
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Verb {
    Post,
    Put,
    Patch,
    Delete,
    Get,
}

pub struct Operation {
    /// `upsert` or `delete`.
    pub name: &'static str,
    pub request: RequestTemplate,
    pub max_batch: usize,
    pub max_bytes: usize,
    pub idempotency_header: Option<HeaderName>,
    pub continue_on: Statuses,
    pub results: Option<Results>,
    pub finalizer: Option<Arc<Finalizer>>,
}

impl Operation {
    pub fn check(settings: OperationSettings, name: &'static str, checker: &mut Checker) -> Self {
        let at = Setting::from(name);
        let method = match settings.method {
            Verb::Post => Method::POST,
            Verb::Put => Method::PUT,
            Verb::Patch => Method::PATCH,
            Verb::Delete => Method::DELETE,
            Verb::Get => Method::GET,
        };
        let request = settings.request.check(method, &at, checker);
        let is_single = request.fields_outside_body > 0 || !request.has_body();
        if is_single && settings.max_batch != 1 {
            let why = if request.has_body() { "the URL or a header holds a field" } else { "there is no body" };
            let warning = Diagnostic::warning("single-record", format!("each request holds one record, as {why}"));
            checker.report(at.join("max_batch"), warning);
        }
        let header = |name: String| Outgoing::header_name(&name, at.join("idempotency_header"), checker);
        let idempotency_header = settings.idempotency_header.filter(|name| !name.is_empty()).and_then(header);
        let continue_on = Statuses::parse(&settings.continue_on.unwrap_or_default());
        let finalizer = settings.finalize.and_then(|finalize| finalize.check(at.join("finalize"), checker));
        Operation {
            name,
            request,
            max_batch: if is_single {
                1
            } else {
                Some(settings.max_batch).filter(|most| *most > 0).unwrap_or(usize::MAX)
            },
            max_bytes: settings.max_bytes.unwrap_or(usize::MAX),
            idempotency_header,
            continue_on: continue_on
                .map_err(|problem| checker.report(at.join("continue_on"), *problem))
                .unwrap_or_default(),
            results: settings.results.and_then(|results| results.check(&at.join("results"), checker)),
            finalizer,
        }
    }

    /// Whether sending it again would do its work again, unless the API recognises it.
    pub fn is_post(&self) -> bool {
        !self.request.method.is_idempotent()
    }

    pub fn is_repeatable(&self) -> bool {
        !self.is_post() || self.idempotency_header.is_some()
    }

    /// Whether a resumed run must know of a request that got no answer: not to repeat it, or to repeat it the same.
    pub fn needs_intent(&self) -> bool {
        self.is_post() || self.idempotency_header.is_some()
    }
}

pub struct Operations {
    pub upsert: Option<Operation>,
    pub delete: Option<Operation>,
    pub key: Vec<Path>,
}

impl Operations {
    pub fn all(&self) -> impl Iterator<Item = &Operation> {
        self.upsert.iter().chain(&self.delete)
    }

    pub fn finalizers(&self) -> impl Iterator<Item = &Arc<Finalizer>> {
        self.all().flat_map(|operation| &operation.finalizer)
    }

    pub fn get(&self, is_delete: bool) -> Option<&Operation> {
        if is_delete { self.delete.as_ref() } else { self.upsert.as_ref() }
    }

    /// Adding a delete to a writer does not make it another destination.
    pub fn destination(&self, base: &str) -> String {
        format!("{base} {}", self.all().next().map(|first| first.request.resolved_url()).unwrap_or_default())
    }

    /// Without a key, the fields that tie an upsert to a delete at another URL. With none, all of them keep their order.
    pub fn tying_fields(&self) -> Option<&[Path]> {
        let (upsert, delete) = (&self.upsert.as_ref()?.request, &self.delete.as_ref()?.request);
        let (own, theirs) = (&delete.fields[..delete.fields_in_url], &upsert.fields[..upsert.fields_in_url]);
        let is_same_url = own == theirs && upsert.resolved_url() == delete.resolved_url();
        (self.key.is_empty() && !is_same_url).then_some(own)
    }
}
