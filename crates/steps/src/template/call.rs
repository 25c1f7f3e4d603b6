//! An operation of a connection as one step uses it.

use std::sync::Arc;

use pipewright_connect::http::operations::{Operation, Variables};
use pipewright_connect::http::{HttpConnection, Method, Statuses};
use pipewright_engine::Checker;
use pipewright_record::{Diagnostic, Frozen, Record, Setting};
use serde_json::{Map, Value as Json};

use super::properties::at;

pub struct Call {
    pub operation: Arc<Operation>,
    pub properties: Frozen,
    /// Any other status fails the record. `None` allows all.
    pub allowed: Option<Statuses>,
    /// Allowed too, for the caller to drop the record at.
    pub ignored: Statuses,
    /// The part of a successful answer that counts.
    pub payload_property: Option<String>,
    /// The setting that names it.
    pub setting: Setting,
}

pub fn connection(name: &str, checker: &mut Checker) -> Option<Arc<HttpConnection>> {
    checker.connection_at(at("rest_system"), name, "an HTTP or sandbox connection")
}

impl Call {
    pub fn check(
        connection: &HttpConnection,
        name: &str,
        properties: &Map<String, Json>,
        setting: Setting,
        checker: &mut Checker,
    ) -> Option<Call> {
        let Some(operation) = connection.operations.get(name) else {
            let known = connection.operations.keys().map(String::as_str);
            let mut problem = Diagnostic::unknown("unknown-operation", "operation", name, known);
            problem.help.get_or_insert("Add it to the connection's `operations`.".into());
            checker.report(setting, problem);
            return None;
        };
        Some(Call {
            operation: operation.clone(),
            properties: operation.properties_with(properties)?,
            allowed: None,
            ignored: Statuses::default(),
            payload_property: operation.payload_property.clone(),
            setting,
        })
    }

    /// For one that previews send too.
    pub fn reading(self, checker: &mut Checker) -> Self {
        let Operation { name, method, .. } = &*self.operation;
        if !method.is_safe() && method != Method::POST {
            let problem =
                Diagnostic::error("may-write", format!("`{name}` is a {method}, and this operation must only read"));
            checker
                .report(&self.setting, problem.help("Previews send it. Choose a GET, or a POST that changes nothing."));
        }
        self
    }

    pub fn allowing(self, statuses: &str) -> Self {
        Call { allowed: Statuses::parse_any(statuses).ok(), ..self }
    }

    pub fn allows(&self, status: u16) -> bool {
        self.allowed.as_ref().is_none_or(|allowed| allowed.contains(status)) || self.ignored.contains(status)
    }

    pub fn variables<'v>(&'v self, entity: Record<'v>) -> Variables<'v> {
        Variables::new(entity, self.properties.get())
    }
}
