//! Writes the body template of an HTTP writer from a list of fields.

use indexmap::IndexMap;
use pipewright_record::{Path, Segment};
use pipewright_steps::SqlDialect;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use ts_rs::TS;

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

/// Fields by their keys. A field that is chosen with some of its own fields is written as those.
#[derive(Default)]
struct Tree {
    path: String,
    members: IndexMap<String, Tree>,
}

impl Tree {
    fn of(fields: &[String]) -> Tree {
        let mut root = Tree::default();
        for field in fields {
            let name = |segment: &Segment| if let Segment::Key(key) = segment { Some(key.clone()) } else { None };
            let names: Option<Vec<String>> = Path::parse(field).segments().iter().map(name).collect();
            let names = names.unwrap_or_else(|| vec![field.clone()]);
            names.into_iter().fold(&mut root, |tree, name| tree.members.entry(name).or_default()).path = field.clone();
        }
        root
    }

    fn json(&self, depth: usize) -> String {
        if self.members.is_empty() {
            return marker(&self.path);
        }
        let indent = "  ".repeat(depth);
        let member =
            |(name, tree): (&String, &Tree)| format!("{indent}  {}: {}", Json::from(&**name), tree.json(depth + 1));
        format!("{{\n{}\n{indent}}}", self.members.iter().map(member).collect::<Vec<_>>().join(",\n"))
    }

    /// As XML is read: `@name` is an attribute, and `$text` the text beside attributes.
    fn xml(&self, name: &str, depth: usize) -> String {
        let (name, indent) = (xml_name(name), "  ".repeat(depth));
        let (mut attributes, mut content) = (String::new(), Vec::new());
        for (key, tree) in self.members.iter().filter(|(key, _)| *key != "$text") {
            match key.strip_prefix('@').filter(|_| tree.members.is_empty()) {
                Some(key) => attributes.push_str(&format!(" {}=\"{}\"", xml_name(key), marker(&tree.path))),
                None => content.push(tree.xml(key, depth + 1)),
            }
        }
        let text = self.members.get("$text").or(self.members.is_empty().then_some(self));
        let text = text.map(|tree| marker(&tree.path)).unwrap_or_default();
        let content = if content.is_empty() { String::new() } else { format!("\n{}\n{indent}", content.join("\n")) };
        format!("{indent}<{name}{attributes}>{text}{content}</{name}>")
    }
}

fn xml_name(name: &str) -> String {
    let name = name.replace(|character: char| !character.is_alphanumeric() && !"_-.".contains(character), "_");
    if name.starts_with(|first: char| first.is_alphabetic() || first == '_') { name } else { format!("_{name}") }
}

struct Sql {
    dialect: SqlDialect,
    in_json: bool,
}

impl Sql {
    fn name(&self, name: &str) -> String {
        let quote = if self.dialect == SqlDialect::Ansi { "\"" } else { "`" };
        let quoted = format!("{quote}{}{quote}", name.replace(quote, &quote.repeat(2)));
        let escaped = Json::from(&*quoted).to_string();
        if self.in_json { escaped[1..escaped.len() - 1].into() } else { quoted }
    }

    fn column(&self, field: &str) -> String {
        match Path::parse(field).segments() {
            [Segment::Key(key)] => self.name(key),
            _ => self.name(&field.replace('.', "_")),
        }
    }

    fn statement(
        &self,
        statement: Statement,
        table: &str,
        fields: &[String],
        key: &[String],
    ) -> Result<String, String> {
        if table.trim().is_empty() {
            return Err("Name the table.".into());
        } else if key.is_empty() && statement != Statement::Append {
            return Err("Choose the key by which rows are matched.".into());
        }
        let table = table.split('.').map(|part| self.name(part.trim())).collect::<Vec<_>>().join(".");
        let others: Vec<String> = fields.iter().filter(|field| !key.contains(field)).cloned().collect();
        let all = match statement {
            Statement::Append => fields.to_vec(),
            Statement::Merge => [key, &others].concat(),
            Statement::Delete => key.to_vec(),
        };
        let list = |fields: &[String], between: &str, spell: &dyn Fn(&str, &str) -> String| {
            fields.iter().map(|field| spell(&self.column(field), field)).collect::<Vec<_>>().join(between)
        };
        let rows = list(&all, ", ", &|column, field| format!("{} AS {column}", marker(field)));
        let (rows, columns) = (format!("@sql_unionall(SELECT {rows})"), list(&all, ", ", &|column, _| column.into()));
        let matched = |target: &str| list(key, " AND ", &|column, _| format!("{target}.{column} = source.{column}"));
        let assigned = |fields| list(fields, ", ", &|column, _| format!("{column} = source.{column}"));
        Ok(match (statement, self.dialect) {
            (Statement::Append, _) => format!("INSERT INTO {table} ({columns})\n{rows}"),
            (Statement::Delete, _) => {
                format!(
                    "DELETE FROM {table} WHERE EXISTS (SELECT 1 FROM (\n{rows}\n) AS source WHERE {})",
                    matched(&table)
                )
            }
            (Statement::Merge, SqlDialect::Mysql) => format!(
                "INSERT INTO {table} ({columns}) SELECT * FROM (\n{rows}\n) AS source\nON DUPLICATE KEY UPDATE {}",
                assigned(if others.is_empty() { key } else { &others })
            ),
            (Statement::Merge, _) => {
                let update = format!("\nWHEN MATCHED THEN UPDATE SET {}", assigned(&others));
                format!(
                    "MERGE INTO {table} AS target USING (\n{rows}\n) AS source ON {}{}\nWHEN NOT MATCHED THEN INSERT ({columns}) VALUES ({})",
                    matched("target"),
                    if others.is_empty() { "" } else { &update },
                    list(&all, ", ", &|column, _| format!("source.{column}"))
                )
            }
        })
    }
}
