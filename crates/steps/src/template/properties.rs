//! The properties of all three templates. Each says in `x-templates` which of them read it.

use std::sync::LazyLock;

use pipewright_connect::http::operations::ignored;
use pipewright_engine::{Checker, schema_of};
use pipewright_record::{Diagnostic, Setting};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::identity::Key;

const USUAL_CONCURRENCY: usize = 8;

pub const ITEM_RULES: [&str; 3] = ["lookup_rewrite", "lookup_rewrite_based_on", "lookup_rewrite_update"];
pub const LOOKUP_RULES: [&str; 1] = ["rewrite_lookup"];
pub const PAYLOAD_RULES: [&str; 3] =
    ["rewrite_insert_payload", "rewrite_update_payload", "rewrite_update_payload_after_patch"];
pub const MUTATION_RULES: [&str; 3] = ["rewrite_insert", "rewrite_update", "rewrite_delete"];

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Names {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize, JsonSchema)]
#[schemars(extend("additionalProperties" = true))]
pub struct Properties {
    /// The HTTP or sandbox connection whose `operations` are called.
    #[serde(default)]
    #[schemars(title = "API", extend("x-templates" = ["collect", "defaults", "share"], "x-editor" = "connection"))]
    pub rest_system: String,
    /// The field, or fields, by which the API knows a record.
    #[schemars(title = "Key in the API")]
    #[schemars(extend("x-templates" = ["collect", "defaults", "share"], "x-editor" = "sync-key"))]
    pub primary_key: Option<Names>,
    /// The name under which share remembers what it did with each record. Give collect the same.
    #[serde(default)]
    #[schemars(title = "Share dataset", extend("x-templates" = ["collect", "share"], "x-editor" = "sync-dataset"))]
    pub share_dataset: String,
    /// The field that gives `_id` to a record that has none. A record is inserted once for each `_id`.
    #[serde(default)]
    #[schemars(title = "Field that identifies a new record", extend("x-templates" = ["share"], "x-editor" = "field"))]
    pub id_field: String,
    /// Adds `$based_on`, by which share can tell whether the API's record has changed since.
    #[serde(default)]
    #[schemars(title = "Remember what was read", extend("x-templates" = ["collect"]))]
    pub attach_based_on: bool,
    /// The operation that answers with the default values.
    #[schemars(title = "Operation for the defaults")]
    #[schemars(extend("x-templates" = ["defaults"], "x-editor" = "sync-operation"))]
    pub operation: Option<String>,
    /// The operation that reads one record. Left out, share uses `lookup`, and collect looks nothing up.
    #[schemars(title = "Operation to look up")]
    #[schemars(extend("x-templates" = ["collect", "share"], "x-editor" = "sync-operation"))]
    pub operation_lookup: Option<String>,
    /// Left out, `insert`.
    #[schemars(title = "Operation to insert", extend("x-templates" = ["share"], "x-editor" = "sync-operation"))]
    pub operation_insert: Option<String>,
    /// Left out, `update`.
    #[schemars(title = "Operation to update", extend("x-templates" = ["share"], "x-editor" = "sync-operation"))]
    pub operation_update: Option<String>,
    /// Left out, `delete`.
    #[schemars(title = "Operation to delete", extend("x-templates" = ["share"], "x-editor" = "sync-operation"))]
    pub operation_delete: Option<String>,
    /// Whether records with `_deleted: true` are deleted in the API. Otherwise they are held back and listed.
    #[serde(default)]
    #[schemars(title = "Send deletes", extend("x-templates" = ["share"]))]
    pub enable_deletes: bool,
    /// Lays the changes over what the lookup gave, for an API whose update replaces the record.
    #[serde(default)]
    #[schemars(title = "Update with the whole record", extend("x-templates" = ["share"]))]
    pub client_side_patching: bool,
    /// Whether the key is part of the data rather than made by the API.
    #[serde(default)]
    #[schemars(title = "New records bring their own key", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub is_natural_key: bool,
    /// Where the answer to an insert has the new key, if not under the same name.
    #[schemars(title = "Key in the answer to an insert")]
    #[schemars(extend("x-templates" = ["share"], "x-editor" = "sync-key", "x-advanced" = true))]
    pub primary_key_insert: Option<Names>,
    /// After a crash, it is asked whether an insert arrived. It answers with that record, or with 404 or an empty list.
    #[schemars(title = "Operation to find an insert in doubt")]
    #[schemars(extend("x-templates" = ["share"], "x-editor" = "sync-operation", "x-advanced" = true))]
    pub operation_lookup_insert: Option<String>,
    /// Looks up only deleted records. One that the API still has gets `_deleted: false`.
    #[schemars(title = "Operation to verify deletes")]
    #[schemars(extend("x-templates" = ["collect"], "x-editor" = "sync-operation", "x-advanced" = true))]
    pub operation_lookup_delete: Option<String>,
    /// Keeps the record as it was before the lookup.
    #[serde(default)]
    #[schemars(title = "Field for the record as it came", extend("x-templates" = ["collect"], "x-advanced" = true))]
    pub original_property: String,
    /// Left out, the payload is the request's body. Under another name, the operation's own `payload` can take it from
    /// `entity`.
    #[schemars(title = "Name of the payload", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub payload_property: Option<String>,
    /// Values for `{{ properties.name }}` in that operation.
    #[serde(default)]
    #[schemars(title = "Properties for the operation", extend("x-templates" = ["defaults"], "x-advanced" = true))]
    pub operation_properties: Map<String, Json>,
    /// Values for `{{ properties.name }}` in that operation.
    #[serde(default)]
    #[schemars(title = "Properties for the lookup", extend("x-templates" = ["collect", "share"], "x-advanced" = true))]
    pub operation_lookup_properties: Map<String, Json>,
    /// Values for `{{ properties.name }}` in that operation.
    #[serde(default)]
    #[schemars(title = "Properties for the insert", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub operation_insert_properties: Map<String, Json>,
    /// Values for `{{ properties.name }}` in that operation.
    #[serde(default)]
    #[schemars(title = "Properties for the update", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub operation_update_properties: Map<String, Json>,
    /// Values for `{{ properties.name }}` in that operation.
    #[serde(default)]
    #[schemars(title = "Properties for the delete", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub operation_delete_properties: Map<String, Json>,
    /// Values for `{{ properties.name }}` in that operation.
    #[serde(default)]
    #[schemars(title = "Properties for finding an insert", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub operation_lookup_insert_properties: Map<String, Json>,
    /// Values for `{{ properties.name }}` in that operation.
    #[serde(default)]
    #[schemars(title = "Properties for verifying deletes", extend("x-templates" = ["collect"], "x-advanced" = true))]
    pub operation_lookup_delete_properties: Map<String, Json>,
    /// As in `200-299,404`. Any other fails the record. Left out, all are allowed.
    #[schemars(title = "Statuses allowed for the lookup", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub lookup_allowed_status_codes: Option<String>,
    /// As in `200-299,404`. Any other fails the record. Left out, all are allowed.
    #[schemars(title = "Statuses allowed for the insert", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub insert_allowed_status_codes: Option<String>,
    /// As in `200-299,404`. Any other fails the record. Left out, all are allowed.
    #[schemars(title = "Statuses allowed for the update", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub update_allowed_status_codes: Option<String>,
    /// As in `200-299,404`. Any other fails the record. Left out, all are allowed.
    #[schemars(title = "Statuses allowed for the delete", extend("x-templates" = ["share"], "x-advanced" = true))]
    pub delete_allowed_status_codes: Option<String>,
    /// DTL that picks and rewrites the item that is compared or patched.
    #[serde(default)]
    #[schemars(title = "Rules for each item looked up")]
    #[schemars(extend("x-templates" = ["share"], "x-editor" = "dtl", "x-rules" = ITEM_RULES, "x-advanced" = true))]
    pub rules: Map<String, Json>,
    /// DTL whose result is merged over `response_status` and `response_body`.
    #[serde(default)]
    #[schemars(title = "Rules for the lookup's answer")]
    #[schemars(extend("x-templates" = ["share"], "x-editor" = "dtl", "x-rules" = LOOKUP_RULES, "x-advanced" = true))]
    pub rewrite_rules_lookup: Map<String, Json>,
    /// DTL whose `$payload` is what is sent.
    #[serde(default)]
    #[schemars(title = "Rules for payloads")]
    #[schemars(extend("x-templates" = ["share"], "x-editor" = "dtl", "x-rules" = PAYLOAD_RULES, "x-advanced" = true))]
    pub rewrite_rules_payload: Map<String, Json>,
    /// DTL whose result is merged over `response_status` and `response_body`.
    #[serde(default)]
    #[schemars(title = "Rules for the answers to writes")]
    #[schemars(extend("x-templates" = ["share"], "x-editor" = "dtl", "x-rules" = MUTATION_RULES, "x-advanced" = true))]
    pub rewrite_rules_mutation: Map<String, Json>,
    /// How many records may be under way at once. Left out, 8.
    #[schemars(title = "Records at once", range(min = 1, max = 512))]
    #[schemars(extend("x-templates" = ["collect", "defaults", "share"], "x-advanced" = true))]
    pub concurrency: Option<usize>,
}

pub fn at(name: &str) -> Setting {
    Setting::from("properties").join(name)
}

pub fn report_missing(name: &str, what: &str, checker: &mut Checker) {
    checker.report(at(name), Diagnostic::error("missing-setting", format!("`{name}` is missing: give {what}")));
}

impl Properties {
    pub fn read(given: &Map<String, Json>, checker: &mut Checker) -> Option<Self> {
        let report = |error: serde_json::Error| {
            checker.report("properties", Diagnostic::error("bad-settings", error.to_string()))
        };
        serde_json::from_value(given.clone().into()).map_err(report).ok()
    }

    /// `template` is `collect`, `defaults` or `share`.
    pub fn warn_of_ignored(given: &Map<String, Json>, template: &str, checker: &mut Checker) {
        static SCHEMA: LazyLock<Json> = LazyLock::new(schema_of::<Properties>);
        let is_read =
            |schema: &Json| schema["x-templates"].as_array().is_some_and(|all| all.contains(&template.into()));
        let all = SCHEMA["properties"].as_object().into_iter().flatten();
        let read: Vec<&str> = all.filter(|(_, schema)| is_read(schema)).map(|(name, _)| &**name).collect();
        for name in given.keys().filter(|name| !read.contains(&name.as_str())) {
            checker.report_key(at(name), ignored(name, read.iter().copied().filter(|near| !given.contains_key(*near))));
        }
    }

    pub fn key(&self, checker: &mut Checker) -> Option<Key> {
        let key = self.primary_key.clone().and_then(Key::new);
        if key.is_none() {
            report_missing("primary_key", "the field by which the API knows a record", checker);
        }
        key
    }

    pub fn dataset(&self, checker: &mut Checker) -> Option<String> {
        if self.share_dataset.is_empty() {
            report_missing("share_dataset", "a name, the same for collect and share", checker);
            return None;
        }
        checker.shared::<crate::dtl::KnownDatasets>().add(&self.share_dataset);
        Some(self.share_dataset.clone())
    }

    pub fn concurrency(&self) -> usize {
        self.concurrency.unwrap_or(USUAL_CONCURRENCY)
    }
}
