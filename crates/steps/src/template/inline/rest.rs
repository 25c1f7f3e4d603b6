//! A `rest` transform of an inline body: calls an operation for a record, and adds the answer to it.

use std::sync::Arc;

use pipewright_connect::http::operations::{PayloadType, Tree, Variables, ignored};
use pipewright_connect::http::{HttpConnection, Statuses};
use pipewright_dtl::untagged;
use pipewright_engine::{Checker, RunContext};
use pipewright_record::{Arena, Diagnostic, Fault, Record, Setting, Value};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::{SETTING, WOULD_SEND, tree_of};
use crate::template::call::Call;
use crate::template::drive::{Done, Halt};
use crate::template::line::{Line, Written};
use crate::template::values::*;

#[derive(Deserialize, JsonSchema)]
pub struct Settings {
    #[schemars(title = "API", extend("x-editor" = "connection"))]
    system: String,
    /// Left out, each record names one in its field `operation`.
    #[schemars(extend("x-editor" = "sync-operation"))]
    operation: Option<String>,
    #[schemars(title = "Field for the answer", extend("default" = "response"))]
    response_property: Option<String>,
    /// Values for `{{ properties.name }}` in the operation.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    properties: Map<String, Json>,
    /// The same for every record. A record's own field `payload` goes before it, and the operation's payload after it.
    #[schemars(extend("x-advanced" = true))]
    payload: Option<Json>,
    #[schemars(title = "Path to the record in the answer", extend("x-advanced" = true))]
    payload_property: Option<String>,
    /// Previews make only the calls that change nothing. Left out, those are GET and HEAD.
    #[schemars(title = "Changes something", extend("x-advanced" = true))]
    side_effects: Option<bool>,
    #[schemars(title = "Field for the status", extend("x-advanced" = true))]
    response_status_property: Option<String>,
    /// Each item of the answer goes on in place of the record.
    #[serde(default)]
    #[schemars(title = "Replace the record", extend("x-advanced" = true))]
    replace_entity: bool,
    /// Any other fails the record. Left out, those of the operation.
    #[schemars(title = "Statuses to accept", extend("x-advanced" = true))]
    allowed_status_codes: Option<String>,
    #[schemars(title = "Statuses that drop the record", extend("x-advanced" = true))]
    ignored_status_codes: Option<String>,
    /// Other records pass without a call.
    #[schemars(title = "Only for some records", extend("x-advanced" = true))]
    trigger_on: Option<Trigger>,
    #[serde(flatten)]
    others: Map<String, Json>,
}

#[derive(Deserialize, JsonSchema)]
struct Trigger {
    #[schemars(title = "Field", extend("x-editor" = "field", "default" = "_trigger"))]
    key: Option<String>,
    /// What it must hold, where `*` stands for any text.
    value: Json,
}

pub struct Rest {
    pub connection: Arc<HttpConnection>,
    pub writes: bool,
    pub line: Option<Line>,
    settings: Settings,
    calls: Vec<Call>,
    payload: Option<Tree>,
    /// The field, and what it must match.
    trigger: Option<(String, glob::Pattern)>,
}

impl Rest {
    pub fn check(config: &Json, at: &Setting, checker: &mut Checker) -> Option<Rest> {
        let report =
            |error: serde_json::Error| checker.report(at, Diagnostic::error("bad-settings", error.to_string()));
        let settings: Settings = serde_json::from_value(config.clone()).map_err(report).ok()?;
        for key in settings.others.keys().filter(|key| !["type", "comment", "description"].contains(&key.as_str())) {
            checker.report_key(at.join(key), ignored(key, []));
        }
        let connection: Arc<HttpConnection> =
            checker.connection_at(at.join("system"), &settings.system, "an HTTP or sandbox connection")?;
        let mut statuses = |text: &Option<String>, key: &str| {
            text.as_deref()
                .map(Statuses::parse_any)
                .transpose()
                .map_err(|problem| checker.report(at.join(key), *problem))
                .ok()
        };
        let allowed = statuses(&settings.allowed_status_codes, "allowed_status_codes")?;
        let ignored = statuses(&settings.ignored_status_codes, "ignored_status_codes")?;
        let payload = settings.payload.as_ref().map(tree_of).transpose();
        let payload = payload.map_err(|problem| checker.report(at.join("payload"), *problem)).ok()?;

        let call = |name: &String| {
            let call = Call::check(&connection, name, &settings.properties, at.join("operation"), checker)?;
            let mut call = if settings.side_effects == Some(false) { call.reading(checker) } else { call };
            call.allowed = allowed.clone().or(call.operation.allowed.clone()).or(Statuses::parse_any("200-299").ok());
            call.ignored = ignored.clone().or(call.operation.ignored.clone()).unwrap_or_default();
            call.payload_property = settings.payload_property.clone().or(call.payload_property);
            call.setting = SETTING.into();
            Some(call)
        };
        let every = connection.operations.keys().filter(|_| settings.operation.is_none());
        let calls: Vec<Call> = settings.operation.iter().chain(every).map(call).collect::<Option<_>>()?;
        let writing = calls.iter().filter(|call| settings.is_write(call));
        let methods: indexmap::IndexSet<&str> = writing.map(|call| call.operation.method.as_str()).collect();
        let writes = !methods.is_empty();
        if writes {
            checker.writes(connection.written_with(&Vec::from_iter(methods)));
        }
        let trigger = settings.trigger_on.as_ref().and_then(Trigger::compiled);
        Some(Rest { connection, writes, line: None, settings, calls, payload, trigger })
    }

    pub fn destination(&self) -> String {
        format!("{} at {}", self.settings.operation.as_deref().unwrap_or("operations"), self.connection.base())
    }

    pub fn start(&mut self, place: usize, run: &RunContext) -> Result<(), Fault> {
        let (writes, reads): (Vec<&Call>, _) = self.calls.iter().partition(|call| self.settings.is_write(call));
        let mut line = Line::open(&self.connection, reads, writes, run)?;
        if self.writes {
            line.keep_account(&format!("transform {place}: {}", self.destination()), true, run)?;
        }
        self.line = Some(line);
        Ok(())
    }

    /// Adds what it makes of the record to `done`.
    pub async fn apply<'a>(
        &'a self,
        record: Record<'a>,
        whose: &str,
        done: &mut Done<'a>,
        halt: Halt<'_>,
        arena: &'a Arena,
    ) -> Result<(), Fault> {
        let is_triggered = self.trigger.as_ref().is_none_or(|(key, pattern)| {
            dotted(record, key).is_some_and(|value| !value.is_null() && pattern.matches(value.to_plain(arena)))
        });
        let Some(line) = self.line.as_ref().filter(|_| is_triggered) else {
            done.records.push(record);
            return Ok(());
        };
        let call = self.call_for(record)?;
        let mut variables = call.variables(record);
        if let Some(own) = record.get("properties").and_then(as_record) {
            let properties = with(variables.properties, own.entries(), arena);
            variables = Variables { properties, are_properties_own: false, ..variables };
        }
        let payload = match (given(record, "payload"), &self.payload) {
            (None, Some(tree)) => tree
                .render(&variables, &self.connection.secrets, arena)
                .map_err(|fault| Fault::new(format!("the transform's `payload` {fault}")).setting(SETTING))?,
            (own, _) => own.filter(|_| !call.operation.method.is_safe()),
        };
        let keeps_tags = call.operation.payload_type == PayloadType::JsonTransit;
        let payload = payload.map(|payload| if keeps_tags { payload } else { untagged(payload, arena) });
        let Written { reply, note } = if self.settings.is_write(call) {
            line.write(call, variables, line.request(call, &variables, payload, arena)?, whose, halt, arena).await?
        } else {
            Written { reply: Some(line.read(call, variables, payload, halt, arena).await?), note: None }
        };
        done.notes.extend(note);
        match reply {
            Some(reply) if call.ignored.contains(reply.status) => {}
            Some(reply) => done.records.extend(self.settings.answered(record, reply.status, reply.body, arena)),
            None => {
                done.outcome = WOULD_SEND;
                done.records.push(record);
            }
        }
        Ok(())
    }

    fn call_for(&self, record: Record) -> Result<&Call, Fault> {
        let named = record.get("operation").unwrap_or(Value::Null);
        let is_meant = |call: &&Call| self.settings.operation.is_some() || named == Value::Text(&call.operation.name);
        self.calls.iter().find(is_meant).ok_or_else(|| {
            Fault::new(format!("its `operation` is {named}, which the connection `{}` lacks", self.settings.system))
                .setting(SETTING)
        })
    }
}

impl Settings {
    fn is_write(&self, call: &Call) -> bool {
        self.side_effects.unwrap_or(!call.operation.method.is_safe())
    }

    fn answered<'a>(&self, record: Record<'a>, status: u16, body: Value<'a>, arena: &'a Arena) -> Vec<Record<'a>> {
        let response = self.response_property.as_deref().unwrap_or("response");
        if !self.replace_entity {
            let status = self.response_status_property.as_deref().zip(Some(Value::Int(status.into())));
            return vec![with(record, [(response, body)].into_iter().chain(status), arena)];
        }
        let id = only(record, |key| key == ID, arena);
        let entity = |item: &Value<'a>| {
            as_record(*item).map_or_else(|| with(id, [(response, *item)], arena), |it| with(id, it.entries(), arena))
        };
        items(&body).iter().map(entity).collect()
    }
}

impl Trigger {
    /// Only `*` is special.
    fn compiled(&self) -> Option<(String, glob::Pattern)> {
        let text = self.value.as_str().map_or_else(|| self.value.to_string(), Into::into);
        let mut pattern = text.split('*').map(glob::Pattern::escape).collect::<Vec<_>>().join("*");
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        Some((self.key.clone().unwrap_or_else(|| "_trigger".into()), glob::Pattern::new(&pattern).ok()?))
    }
}
