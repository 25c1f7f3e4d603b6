//! An HTTP request as a step's settings describe it: checked once, and filled for each record.

mod question;

use indexmap::IndexMap;
use pipewright_connect::http::{
    CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, Method, Outgoing, has_dot_segment, url_problem,
};
use pipewright_engine::{Checker, Piece};
use pipewright_record::{Accessor, Diagnostic, Fault, Path, Setting, json};
use pipewright_templates::{Parser, Syntax, Template};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

pub use pipewright_connect::http::Statuses;
pub use pipewright_templates::{Filling, Frame, SqlDialect, required};
pub use question::{Question, QuestionSettings};

/// The settings that every request has but its method, for a step to flatten into its own.
#[derive(Deserialize, JsonSchema)]
pub struct RequestSettings {
    /// What follows the connection's base URL. `{{field}}` inserts a field, as in `/orders/{{id}}`.
    #[schemars(title = "URL", extend("x-editor" = "template"))]
    pub url: String,
    /// What to send, with `{{field}}` where a field goes. Each value is escaped for its place. Left out, it is the whole
    /// record as JSON, or nothing for GET and DELETE.
    #[schemars(extend("x-editor" = "template"))]
    pub body: Option<String>,
    /// The type of the body. JSON, XML and forms each have their own escaping.
    #[serde(default = "usual_content_type")]
    #[schemars(extend("x-advanced" = true))]
    pub content_type: String,
    /// More headers. Their values may hold fields and secrets.
    #[serde(default)]
    #[schemars(extend("additionalProperties" = {"type": "string", "x-editor": "template"}, "x-advanced" = true))]
    pub headers: IndexMap<String, String>,
    /// How text is escaped in the SQL that the body holds.
    #[schemars(title = "SQL dialect", extend("x-advanced" = true))]
    pub sql_dialect: Option<SqlDialect>,
}

const USUAL_CONTENT_TYPE: &str = "application/json";

fn usual_content_type() -> String {
    USUAL_CONTENT_TYPE.into()
}

pub struct RequestTemplate {
    pub method: Method,
    url: Template,
    headers: Vec<(HeaderName, Template)>,
    content_type: Option<HeaderValue>,
    body: Body,
    /// Every field that the templates read: the URL's, the headers', then the body's.
    pub fields: Vec<Path>,
    pub fields_in_url: usize,
    pub fields_outside_body: usize,
}

enum Body {
    None,
    Record { is_lines: bool },
    Template(Template),
}

/// What the templates of one request share.
struct Reader<'r, 'c> {
    checker: &'r mut Checker<'c>,
    /// Every field that they read.
    fields: Vec<Path>,
}

impl Reader<'_, '_> {
    fn read(&mut self, text: &str, syntax: Syntax, dialect: Option<SqlDialect>, setting: Setting) -> Template {
        let pieces = self.checker.pieces(&setting, text);
        let mut parser = Parser::new(syntax, dialect, setting.clone(), self.checker.input(), &mut self.fields);
        for (range, piece) in pieces {
            match piece {
                Piece::Text(text) => parser.text(&text, range.start),
                Piece::Param { name, value } => parser.param(&name, &value, range),
                Piece::Secret(name) => parser.secret(name, range),
            }
        }
        let (template, problems) = parser.end();
        problems.into_iter().for_each(|problem| self.checker.report(&setting, problem));
        template
    }
}

impl RequestSettings {
    /// `at` is where these settings stand in the step.
    pub fn check(self, method: Method, at: &Setting, checker: &mut Checker) -> RequestTemplate {
        let mut reader = Reader { checker, fields: Vec::new() };
        let url = reader.read(&self.url, Syntax::Url, None, at.join("url"));
        let problem = url.specimen().and_then(|specimen| url_problem(&specimen));
        problem.into_iter().for_each(|problem| reader.checker.report(at.join("url"), problem));
        let fields_in_url = reader.fields.len();

        let header =
            |(name, text): (&String, &String)| check_header(name, text, at.join("headers").join(name), &mut reader);
        let headers = self.headers.iter().filter_map(header).collect();
        let fields_outside_body = reader.fields.len();

        let body = self.check_body(&method, at, &mut reader);
        // A static value has no count of its copies, for which the threads that send requests would contend.
        let content_type = match &*self.content_type {
            USUAL_CONTENT_TYPE => Some(HeaderValue::from_static(USUAL_CONTENT_TYPE)),
            other => HeaderValue::try_from(other).ok(),
        };
        if content_type.is_none() {
            reader
                .checker
                .report(at.join("content_type"), Diagnostic::error("bad-header", "this cannot be a content type"));
        }
        RequestTemplate {
            method,
            url,
            headers,
            content_type,
            body,
            fields: reader.fields,
            fields_in_url,
            fields_outside_body,
        }
    }

    fn check_body(&self, method: &Method, at: &Setting, reader: &mut Reader) -> Body {
        let syntax = Syntax::of_content_type(&self.content_type);
        let content_type = self.content_type.to_lowercase();
        if self.sql_dialect.is_some() && !matches!(syntax, Syntax::Json | Syntax::Plain) {
            let problem = Diagnostic::error("bad-body", "SQL can be sent in JSON or as plain text only");
            reader.checker.report(at.join("sql_dialect"), problem);
        } else if self.sql_dialect.is_none() && content_type.contains("/sql") {
            let problem = Diagnostic::error("missing-setting", "a body of SQL needs `sql_dialect`");
            reader.checker.report(at.join("sql_dialect"), problem);
        }
        match &self.body {
            None if [Method::GET, Method::HEAD, Method::DELETE].contains(method) => Body::None,
            None if syntax == Syntax::Json => {
                Body::Record { is_lines: content_type.contains("ndjson") || content_type.contains("jsonl") }
            }
            None => {
                let problem = Diagnostic::error("missing-setting", "only a JSON body can be made from the record");
                reader.checker.report(at.join("body"), problem.help("Write the `body`."));
                Body::None
            }
            Some(text) if text.is_empty() => Body::None,
            Some(text) => {
                let body = reader.read(text, syntax, self.sql_dialect, at.join("body"));
                let problem = body.specimen().filter(|_| syntax == Syntax::Json).and_then(|it| json_problem(&it));
                problem.into_iter().for_each(|problem| reader.checker.report(at.join("body"), problem));
                Body::Template(body)
            }
        }
    }
}

fn check_header(name: &str, text: &str, setting: Setting, reader: &mut Reader) -> Option<(HeaderName, Template)> {
    let value = reader.read(text, Syntax::Header, None, setting.clone());
    if value.specimen().is_some_and(|specimen| HeaderValue::try_from(specimen).is_err()) {
        reader.checker.report(&setting, Diagnostic::error("bad-header", "a header cannot hold a line break"));
    } else if name.eq_ignore_ascii_case(CONTENT_TYPE.as_str()) {
        let problem = Diagnostic::error("bad-header", "the content type is not set among the headers");
        reader.checker.report_key(&setting, problem.help("Set `content_type`, which also decides the escaping."));
    }
    Outgoing::header_name(name, setting, reader.checker).map(|name| (name, value))
}

impl RequestTemplate {
    fn templates(&self) -> impl Iterator<Item = &Template> {
        let body = if let Body::Template(body) = &self.body { Some(body) } else { None };
        self.headers.iter().map(|(_, value)| value).chain([&self.url]).chain(body)
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.templates().flat_map(Template::secrets)
    }

    /// For a worker's [`Filling`].
    pub fn accessors(&self) -> Vec<Accessor> {
        self.fields.iter().cloned().map(Accessor::new).collect()
    }

    /// The URL with parameters filled in and an `x` for anything else.
    pub fn resolved_url(&self) -> String {
        String::from_utf8_lossy(&self.url.specimen().unwrap_or_default()).into()
    }

    /// As [`RequestTemplate::resolved_url`], with the headers and the body.
    pub fn resolved(&self) -> String {
        let specimens = self.templates().filter_map(Template::specimen).collect::<Vec<_>>();
        String::from_utf8_lossy(&specimens.join(&b'\n')).into()
    }

    pub fn has_body(&self) -> bool {
        !matches!(self.body, Body::None)
    }

    pub fn sends_whole_record(&self) -> bool {
        matches!(self.body, Body::Record { .. })
    }

    /// The request without its body.
    pub fn head(&self, from: &Filling) -> Result<Outgoing, Fault> {
        let path = self.url.item(from)?;
        if has_dot_segment(&path) {
            let fault = Fault::new("a field makes part of the path `.` or `..`, which would make this another URL");
            return Err(self.url.fault(fault.resolution("Correct the record, or filter it out above this step.")));
        }
        // Thousands of requests wait at a time, and a map that grows by itself starts far larger.
        let mut headers = HeaderMap::with_capacity(self.headers.len() + 1);
        if let Some(content_type) = self.content_type.as_ref().filter(|_| self.has_body()) {
            headers.insert(CONTENT_TYPE, content_type.clone());
        }
        for (name, template) in &self.headers {
            let value = HeaderValue::try_from(template.item(from)?);
            headers.append(name, value.map_err(|error| template.fault(Fault::new(error.to_string())))?);
        }
        let path = String::from_utf8_lossy(&path).into_owned();
        Ok(Outgoing { method: self.method.clone(), path, link: None, headers, body: None })
    }

    /// What one record adds to the body.
    pub fn item(&self, from: &Filling) -> Result<Vec<u8>, Fault> {
        let mut item = Vec::new();
        match &self.body {
            Body::None => {}
            Body::Record { .. } => json::write_record(from.row.record, &mut item),
            Body::Template(body) => item = body.item(from)?,
        }
        Ok(item)
    }

    /// `None` for a request without a body. Whole records that may be several go in a list, however many there are.
    pub fn frame(&self, from: &Filling, may_be_several: bool) -> Result<Option<Frame>, Fault> {
        match &self.body {
            Body::None => Ok(None),
            Body::Record { is_lines: false } if may_be_several => {
                Ok(Some(Frame { before: "[".into(), between: ",", after: "]".into() }))
            }
            Body::Record { .. } => Ok(Some(Frame { between: "\n", ..Frame::default() })),
            Body::Template(body) => body.frame(from).map(Some),
        }
    }
}

/// Several values in a row are JSON Lines.
fn json_problem(specimen: &[u8]) -> Option<Diagnostic> {
    let error = serde_json::Deserializer::from_slice(specimen).into_iter::<IgnoredAny>().find_map(Result::err)?;
    let cause = error.to_string();
    // The column is that of the specimen, which is not the template's.
    let cause = cause.split(" column ").next().unwrap_or_default();
    let help = r#"Write a field as `"name": "{{name}}"` for text, or as `"qty": {{qty}}` to keep its type."#;
    Some(Diagnostic::error("bad-body", format!("the body would not be valid JSON: {cause}")).help(help))
}
