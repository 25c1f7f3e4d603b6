//! The `write_http` step: its settings and their check.
//!
//! The `batcher` decides in input order what becomes of each record, an `errand` sends one batch, and the `writer`
//! gives each record its outcome.

mod batch;
mod batcher;
mod errand;
mod finalize;
mod operation;
pub mod results;
mod sharding;
mod verdicts;
mod writer;

use pipewright_connect::http::HttpConnection;
use pipewright_engine::{About, Action, Checker, Example, Family, Step};
use pipewright_record::{Diagnostic, Fields, Kind, Lookup, Path, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use self::batch::doubtful;
use self::operation::{Operation, OperationSettings, Operations};
use self::writer::HttpWriter;

/// Sends records to an API, one or many at a time. A preview shows the exact request, and sends nothing.
#[derive(Deserialize, JsonSchema)]
pub struct WriteHttp {
    /// The API to send to.
    #[schemars(extend("x-editor" = "connection"))]
    connection: String,
    /// The request that creates or updates records.
    upsert: Option<OperationSettings>,
    /// The request for records that have `_deleted: true`.
    delete: Option<OperationSettings>,
    /// The fields that tell records apart. Those with the same key are sent in order, and others at the same time. It
    /// also lets a run be resumed after its input was corrected.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}))]
    key: Vec<String>,
    /// How many requests may be under way at once.
    #[serde(default = "usual_concurrency")]
    #[schemars(range(min = 1, max = 512), extend("x-advanced" = true))]
    concurrency: usize,
    /// The field that gives later steps the `status` and `body` of the answer.
    #[serde(default = "usual_into")]
    #[schemars(extend("x-advanced" = true))]
    into: String,
}

fn usual_concurrency() -> usize {
    8
}

fn usual_into() -> String {
    "response".into()
}

impl Step for WriteHttp {
    const ABOUT: About = About {
        type_name: "write_http",
        title: "Send to API",
        family: Family::Writer,
        icon: "send",
        ports: &[],
        starter: r#"{"connection": "", "upsert": {"method": "POST", "url": "/records"}}"#,
        example: Example {
            settings: r#"{"connection": "sandbox", "upsert": {"method": "PUT", "url": "/parts/{{sku}}", "body": "{\"name\": \"{{name}}\", \"stock\": {{stock}}}"}}"#,
            input: r#"{"sku": "K 7/2", "name": "2\" pipe", "stock": 12}"#,
            output: "PUT /parts/K%207%2F2\ncontent-type: application/json\n\n{\"name\": \"2\\\" pipe\", \"stock\": 12}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        let connection = checker.connection::<HttpConnection>(&self.connection, "an HTTP or sandbox connection");
        if self.upsert.is_none() && self.delete.is_none() {
            let problem = Diagnostic::error("missing-setting", "there is no request to send");
            checker.report("upsert", problem.help("Give `upsert`, `delete` or both."));
        }
        let upsert = self.upsert.map(|settings| Operation::check(settings, "upsert", checker));
        let delete = self.delete.map(|settings| Operation::check(settings, "delete", checker));
        let key: Vec<Path> = self.key.iter().map(|field| Path::parse(field)).collect();
        for (place, path) in key.iter().enumerate() {
            checker.field(Setting::from("key").join(place), path);
        }
        let into = Path::parse(&self.into);
        declare_response(&into, checker);

        let operations = Operations { upsert, delete, key };
        let connection = connection?;
        let destination = operations.destination(connection.base());
        checker.identify(&destination);
        checker.sharding(operations.sharding());
        checker.keeps_other_fields();
        let methods: Vec<_> = operations.all().map(|operation| operation.request.method.as_str()).collect();
        checker.writes(connection.written_with(&methods));
        let (operations, concurrency) = (Some(operations), self.concurrency);
        Action::operator(HttpWriter { connection, operations, destination, into, concurrency, running: None })
    }
}

fn declare_response(into: &Path, checker: &mut Checker) {
    let mut output = checker.input().clone();
    let response = Fields::table([("status", Kind::Number), ("body", Kind::Any)]);
    if let Some(problem) = Checker::unwritable(into) {
        checker.report("into", problem);
    } else if matches!(output.lookup(into), Lookup::Found(old) if !old.members.keys().eq(response.members.keys())) {
        let warning = Diagnostic::warning("overwrites-field", format!("for later steps, the answer replaces `{into}`"));
        checker.report("into", warning.help("Set `into` to another name."));
    }
    output.set(into, response);
    checker.output(output);
}
