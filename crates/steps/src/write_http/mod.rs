//! The `write_http` step: its settings and their check.

mod context;
mod escape;
mod request;
mod template;
mod writer;

use indexmap::IndexMap;
use pipewright_connect::http::HttpConnection;
use pipewright_engine::{About, Action, Checker, Example, Family, Step};
use pipewright_record::{Diagnostic, Path, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

use self::request::RequestTemplate;
use self::writer::HttpWriter;

/// Sends each record to an API. A preview shows the exact request, and sends nothing.
#[derive(Deserialize, JsonSchema)]
pub struct WriteHttp {
    /// The API to send to.
    #[schemars(extend("x-editor" = "connection"))]
    connection: String,
    /// The request that creates or updates a record.
    upsert: Option<RequestSettings>,
    /// The request for a record that has `_deleted: true`.
    delete: Option<RequestSettings>,
    /// How many requests may be under way at once.
    #[serde(default = "usual_concurrency")]
    #[schemars(range(min = 1, max = 512), extend("x-advanced" = true))]
    concurrency: usize,
    /// The fields that tell records apart. Those with the same key are sent one at a time, in order. Without a key,
    /// that goes for those with the same URL.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}, "x-advanced" = true))]
    key: Vec<String>,
}

fn usual_concurrency() -> usize {
    8
}

#[derive(Deserialize, JsonSchema)]
struct RequestSettings {
    /// The HTTP method.
    method: Verb,
    /// What follows the connection's base URL. `{{field}}` inserts a field, as in `/orders/{{id}}`.
    #[schemars(title = "URL", extend("x-editor" = "template"))]
    url: String,
    /// What to send, with `{{field}}` where a field goes. Each value is escaped for its place. Left out, it is the whole
    /// record as JSON, or nothing for GET and DELETE.
    #[schemars(extend("x-editor" = "template"))]
    body: Option<String>,
    /// The type of the body. JSON, XML and forms each have their own escaping.
    #[serde(default = "usual_content_type")]
    #[schemars(extend("x-advanced" = true))]
    content_type: String,
    /// More headers. Their values may hold fields and secrets.
    #[serde(default)]
    #[schemars(extend("additionalProperties" = {"type": "string", "x-editor": "template"}, "x-advanced" = true))]
    headers: IndexMap<String, String>,
}

fn usual_content_type() -> String {
    "application/json".into()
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
        let upsert = self.upsert.map(|settings| RequestTemplate::check(settings, "upsert", checker));
        let delete = self.delete.map(|settings| RequestTemplate::check(settings, "delete", checker));
        let key: Vec<Path> = self.key.iter().map(|field| Path::parse(field)).collect();
        for (place, path) in key.iter().enumerate() {
            checker.field(Setting::from("key").join(place), path);
        }
        let (connection, concurrency) = (connection?, self.concurrency);
        Action::operator(HttpWriter { connection, upsert, delete, key, concurrency, courier: None })
    }
}
