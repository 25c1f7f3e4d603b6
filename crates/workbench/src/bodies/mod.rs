//! Writes the body template of an HTTP writer from a list of fields.

mod sql;
mod tree;

use pipewright_steps::SqlDialect;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use ts_rs::TS;

use self::sql::Sql;
use self::tree::{Tree, xml_name};

#[derive(Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum BodyKind {
    /// With `is_batch`, a list of documents.
    Json { is_batch: bool },
    /// With a `root`, that element holds one `element` for each record of a batch.
    Xml { element: String, root: Option<String> },
    Sql {
        statement: Statement,
        #[ts(type = "\"ansi\" | \"mysql\" | \"databricks\"")]
        dialect: SqlDialect,
        /// May be `schema.table`.
        table: String,
        /// Paths. Needed for all but an append.
        key: Vec<String>,
        /// The JSON key that takes the statement, such as `statement`. Without one, the body is plain SQL.
        json_key: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Statement {
    Append,
    Merge,
    Delete,
}

#[derive(Debug, Serialize, TS)]
pub struct GeneratedBody {
    pub body: String,
    pub content_type: &'static str,
}

/// `fields` are paths. The error is a sentence for the user.
pub fn generate_body(kind: &BodyKind, fields: &[String]) -> Result<GeneratedBody, String> {
    let names = match kind {
        BodyKind::Sql { table, key, json_key, .. } => key.iter().chain([table]).chain(json_key).collect(),
        _ => Vec::new(),
    };
    let means_something =
        |name: &&String| ["{{", "}}", "${"].iter().any(|mark| name.contains(mark)) || has_function(name);
    if let Some(name) = fields.iter().chain(names).find(means_something) {
        return Err(format!("The name `{name}` would be read as part of the template. Rename it first."));
    }
    if fields.is_empty() && !matches!(kind, BodyKind::Sql { statement: Statement::Delete, .. }) {
        return Err("Choose at least one field.".into());
    }
    let (body, content_type) = match kind {
        BodyKind::Json { is_batch: false } => (Tree::of(fields).json(0), "application/json"),
        BodyKind::Json { is_batch: true } => {
            (format!("[\n  @concatjson({})\n]", Tree::of(fields).json(1)), "application/json")
        }
        BodyKind::Xml { element, root: None } => (Tree::of(fields).xml(element, 0), "application/xml"),
        BodyKind::Xml { element, root: Some(root) } => {
            let (root, each) = (xml_name(root), Tree::of(fields).xml(element, 1));
            (format!("<{root}>\n@concatxml({each})\n</{root}>"), "application/xml")
        }
        BodyKind::Sql { statement, dialect, table, key, json_key } => {
            let sql =
                Sql { dialect: *dialect, in_json: json_key.is_some() }.statement(*statement, table, fields, key)?;
            match json_key {
                Some(key) => (format!("{{\n  {}: \"#singleline({sql})\"\n}}", Json::from(&**key)), "application/json"),
                None => (sql, "application/sql"),
            }
        }
    };
    Ok(GeneratedBody { body, content_type })
}

/// Whether the text holds something like `@name(` or `#name(`.
fn has_function(text: &str) -> bool {
    let is_call =
        |rest: &str| rest.trim_start_matches(|it: char| it.is_ascii_lowercase() || it == '_').starts_with('(');
    text.split(['@', '#']).skip(1).any(is_call)
}

fn marker(path: &str) -> String {
    format!("{{{{{path}}}}}")
}
