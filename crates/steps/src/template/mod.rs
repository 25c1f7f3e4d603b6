//! The `template` step: Sesam's collect, defaults and share templates, or a body of one's own.
//!
//! Each makes a future for every record, which `drive` keeps under way on the worker's own thread, so that they can
//! borrow the batch. Requests leave by a `line`.

mod call;
mod collect;
mod dataset;
mod defaults;
mod drive;
mod identity;
mod inline;
mod line;
mod properties;
mod share;
mod values;

use pipewright_connect::http::operations::ignored;
use pipewright_engine::{About, Action, Checker, Example, Family, Step, schema_of};
use pipewright_record::Diagnostic;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

pub use self::dataset::datasets;
use self::inline::RestSettings;
use self::properties::Properties;

const COLLECT: &str = "transform-collect-rest";
const DEFAULTS: &str = "transform-defaults-rest";
const SHARE: &str = "transform-share-rest";

type Check = fn(Properties, &mut Checker) -> Option<Action>;

/// Keeps records in step with an API in both directions, without overwriting others' changes or inserting twice.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-presets" = presets()))]
pub struct Template {
    /// `transform-collect-rest`, `transform-defaults-rest`, `transform-share-rest`, or a body of your own: Jinja that
    /// gives a list of `dtl` and `rest` transforms.
    #[schemars(title = "What it does", extend("x-editor" = "sync-template", "x-rest" = schema_of::<RestSettings>()))]
    template: Json,
    /// The template's settings.
    #[serde(default)]
    #[schemars(with = "Properties", extend("x-editor" = "sync-properties"))]
    properties: Map<String, Json>,
    /// Ignored. A run's history has its requests.
    #[schemars(extend("x-advanced" = true))]
    trace: Option<Json>,
}

/// The step as the palette offers it.
fn presets() -> Json {
    json!([
        {
            "title": "Collect from API", "icon": "scan-eye", "template": COLLECT,
            "summary": "Notes what each record from an API looks like now, so that it can be shared back safely, and finds where those that you inserted came from.",
            "starter": {"template": COLLECT, "properties": {"primary_key": "id", "share_dataset": "records", "attach_based_on": true}},
        },
        {
            "title": "Fill in API defaults", "icon": "file-plus", "template": DEFAULTS,
            "summary": "Completes each new record with the API's default values. The record's own values win.",
            "starter": {"template": DEFAULTS, "properties": {"primary_key": "id"}},
        },
        {
            "title": "Share with API", "icon": "cloud-sync", "template": SHARE,
            "summary": "Inserts, updates and deletes records in an API. It overwrites nothing that has changed there, and inserts nothing twice.",
            "starter": {"template": SHARE, "properties": {"primary_key": "id", "share_dataset": "records"}},
        },
    ])
}

impl Step for Template {
    const ABOUT: About = About {
        type_name: "template",
        title: "Two-way sync",
        family: Family::Transform,
        icon: "cloud-sync",
        ports: &[],
        starter: r#"{"template": "transform-share-rest", "properties": {"primary_key": "id", "share_dataset": "records"}}"#,
        example: Example {
            settings: r#"{"template": "transform-collect-rest", "properties": {"primary_key": "id", "share_dataset": "parts", "attach_based_on": true}}"#,
            input: r#"{"id": 7, "stock": 12}"#,
            output: r#"{"id":7,"stock":12,"$based_on":{"id":7,"stock":12},"$based_on_properties":["*"]}"#,
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        if self.trace.is_some() {
            checker.report_key("trace", ignored("trace", []));
        }
        let properties = Properties::read(&self.properties, checker)?;
        let (short_name, check): (&str, Check) = match self.template.as_str() {
            Some(COLLECT) => ("collect", collect::check),
            Some(DEFAULTS) => ("defaults", defaults::check),
            Some(SHARE) => ("share", share::check),
            Some(name) if !name.contains(['{', '[']) => {
                let problem = Diagnostic::unknown("unknown-choice", "template", name, [COLLECT, DEFAULTS, SHARE]);
                checker.report("template", problem);
                return None;
            }
            _ => return inline::check(&self.template, &self.properties, properties, checker),
        };
        Properties::warn_of_ignored(&self.properties, short_name, checker);
        check(properties, checker)
    }
}
