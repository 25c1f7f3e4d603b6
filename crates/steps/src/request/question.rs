//! What the two steps that read from an API share: a request that usually changes nothing.

use std::sync::Arc;
use std::time::Instant;

use jiff::Timestamp;
use pipewright_connect::http::{Delivery, HttpConnection, Method, Outgoing, Purpose, Session};
use pipewright_engine::{Checker, RunContext};
use pipewright_record::{Accessor, Arena, Diagnostic, Fault, Row, Setting};
use pipewright_state::Journal;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Filling, RequestSettings, RequestTemplate};

#[derive(Deserialize, JsonSchema)]
pub struct QuestionSettings {
    /// The API to ask.
    #[schemars(extend("x-editor" = "connection"))]
    connection: String,
    /// The HTTP method.
    #[serde(default)]
    method: Verb,
    #[serde(flatten)]
    request: RequestSettings,
    /// Says that this POST changes nothing, as a search does. Only then is it sent in previews and dry runs, tried
    /// again and cached.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    read_only: bool,
}

#[derive(Clone, Copy, Default, serde::Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Verb {
    #[default]
    Get,
    Head,
    Post,
}

pub struct Question {
    pub connection: Arc<HttpConnection>,
    pub request: RequestTemplate,
    pub is_read_only: bool,
    now: Timestamp,
    /// In a real run, the step under which its requests go into the history.
    logged_as: Option<String>,
}

impl QuestionSettings {
    pub fn check(self, checker: &mut Checker) -> Option<Question> {
        let connection = checker.connection::<HttpConnection>(&self.connection, "an HTTP or sandbox connection");
        let method = match self.method {
            Verb::Get => Method::GET,
            Verb::Head => Method::HEAD,
            Verb::Post => Method::POST,
        };
        let is_read_only = self.read_only || method.is_safe();
        if !is_read_only {
            connection.iter().for_each(|connection| checker.writes(connection.written_with(&["POST"])));
            let warning =
                Diagnostic::warning("may-write", "this POST is not sent in previews, and its run cannot be resumed");
            checker
                .report("method", warning.help("If it changes nothing, set `read_only`. Otherwise use `write_http`."));
        }
        let request = self.request.check(method, &Setting::default(), checker);
        Some(Question { connection: connection?, request, is_read_only, now: Timestamp::default(), logged_as: None })
    }
}

impl Question {
    /// `None` where the request may change something and the run may not.
    pub fn start(&mut self, run: &RunContext, most_bytes: u64) -> Result<Option<(Arc<Session>, Purpose)>, Fault> {
        let journal = run.service::<Journal>()?;
        self.now = journal.started;
        self.logged_as = run.write_access().map(|_| run.place().step_id().into());
        let purpose = match run.write_access() {
            _ if self.is_read_only => Purpose::Read { most_bytes },
            None => return Ok(None),
            Some(_) if journal.is_resuming() => {
                let fault =
                    Fault::new("this step keeps no ledger, so a resumed run would repeat its POST").setting("method");
                return Err(fault.resolution("If it changes nothing, set `read_only`. Otherwise use `write_http`."));
            }
            Some(access) => Purpose::Write { access, is_repeatable: false },
        };
        self.request.secrets().try_for_each(|name| self.connection.secrets.load(name, run))?;
        Ok(Some((self.connection.session(run)?, purpose)))
    }

    /// `records` is how many the request is about.
    pub async fn send(&self, session: &Session, request: &Outgoing, purpose: Purpose, records: usize) -> Delivery {
        let began = Instant::now();
        let mut delivery = session.client.send(request, purpose, &|| false).await;
        if let Some(step) = &self.logged_as {
            self.connection.log(step, request, &mut delivery, records, began);
        }
        delivery
    }

    pub fn fill<'a>(&self, row: &Row<'a>, fields: &[Accessor], arena: &'a Arena) -> Result<Outgoing, Fault> {
        let from = Filling { row, fields, secrets: &self.connection.secrets, now: self.now, arena };
        let item = self.request.item(&from)?;
        let body = self.request.frame(&from, false)?.map(|frame| frame.around([&item[..]]).into());
        Ok(Outgoing { body, ..self.request.head(&from)? })
    }
}
