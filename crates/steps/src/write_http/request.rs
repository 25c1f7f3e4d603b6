//! One of a writer's two requests: checked once, filled for each record.

use pipewright_connect::http::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, Method, Outgoing};
use pipewright_engine::Checker;
use pipewright_record::{Diagnostic, Fault, Path, Setting, json};
use serde::de::IgnoredAny;

use super::context::Syntax;
use super::template::{Filling, Template};
use super::{RequestSettings, Verb};

pub struct RequestTemplate {
    method: Method,
    url: Template,
    headers: Vec<(HeaderName, Template)>,
    content_type: Option<HeaderValue>,
    body: Body,
    /// Every field that the templates read.
    pub fields: Vec<Path>,
}

enum Body {
    None,
    Record,
    Template(Template),
}

impl RequestTemplate {
    pub(super) fn check(settings: RequestSettings, name: &str, checker: &mut Checker) -> Self {
        let at = |setting: &str| Setting::from(name).join(setting);
        let mut fields = Vec::new();

        let url = Template::check(&settings.url, Syntax::Url, at("url"), &mut fields, checker);
        url_problem(&url.specimen()).into_iter().for_each(|problem| checker.report(at("url"), problem));

        let mut headers = Vec::new();
        for (name, text) in &settings.headers {
            let setting = at("headers").join(name);
            let value = Template::check(text, Syntax::Header, setting.clone(), &mut fields, checker);
            if HeaderValue::try_from(value.specimen()).is_err() {
                checker.report(&setting, Diagnostic::error("bad-header", "a header cannot hold a line break"));
            } else if name.eq_ignore_ascii_case(CONTENT_TYPE.as_str()) {
                let problem = Diagnostic::error("bad-header", "the content type is not set among the headers");
                checker.report_key(&setting, problem.help("Set `content_type`, which also decides the escaping."));
            }
            headers.extend(Outgoing::header_name(name, setting, checker).map(|name| (name, value)));
        }

        let syntax = Syntax::of_content_type(&settings.content_type);
        let body = match (&settings.body, settings.method) {
            (None, Verb::Get | Verb::Delete) => Body::None,
            (None, _) if syntax == Syntax::Json => Body::Record,
            (None, _) => {
                let problem = Diagnostic::error("missing-setting", "only a JSON body can be made from the record");
                checker.report(at("body"), problem.help("Write the `body`."));
                Body::None
            }
            (Some(text), _) if text.is_empty() => Body::None,
            (Some(text), _) => {
                let body = Template::check(text, syntax, at("body"), &mut fields, checker);
                let problem = (syntax == Syntax::Json).then(|| json_problem(&body.specimen())).flatten();
                problem.into_iter().for_each(|problem| checker.report(at("body"), problem));
                Body::Template(body)
            }
        };
        let content_type = HeaderValue::try_from(&settings.content_type).ok();
        if content_type.is_none() {
            checker.report(at("content_type"), Diagnostic::error("bad-header", "this cannot be a content type"));
        }

        let method = match settings.method {
            Verb::Post => Method::POST,
            Verb::Put => Method::PUT,
            Verb::Patch => Method::PATCH,
            Verb::Delete => Method::DELETE,
            Verb::Get => Method::GET,
        };
        RequestTemplate { method, url, headers, content_type, body, fields }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let body = if let Body::Template(body) = &self.body { Some(body) } else { None };
        self.headers.iter().map(|(_, value)| value).chain([&self.url]).chain(body).flat_map(Template::secrets)
    }

    pub fn fill(&self, from: &Filling) -> Result<Outgoing, Fault> {
        let path = self.url.fill(from)?;
        if has_dot_segment(&path) {
            let fault = Fault::new("a field makes part of the path `.` or `..`, which would make this another URL");
            return Err(self.url.fault(fault.resolution("Correct the record, or filter it out above this step.")));
        }
        let body = match &self.body {
            Body::None => None,
            Body::Template(body) => Some(body.fill(from)?),
            Body::Record => {
                let mut body = Vec::with_capacity(256);
                json::write_record(from.row.record, &mut body);
                Some(body)
            }
        };
        let mut headers = HeaderMap::new();
        if let (Some(_), Some(content_type)) = (&body, &self.content_type) {
            headers.insert(CONTENT_TYPE, content_type.clone());
        }
        for (name, template) in &self.headers {
            let value = HeaderValue::try_from(template.fill(from)?);
            headers.append(name, value.map_err(|error| template.fault(Fault::new(error.to_string())))?);
        }
        let path = String::from_utf8_lossy(&path).into_owned();
        Ok(Outgoing { method: self.method.clone(), path, headers, body: body.map(Into::into) })
    }
}

/// URL parsers and servers fold these away, whichever way the dots are spelt.
fn has_dot_segment(url: &[u8]) -> bool {
    let path = url.split(|byte| *byte == b'?').next().unwrap_or_default();
    let is_dots = |segment| matches!(&*std::borrow::Cow::from(percent_encoding::percent_decode(segment)), b"." | b"..");
    path.split(|byte| matches!(byte, b'/' | b'\\')).any(is_dots)
}

fn url_problem(specimen: &[u8]) -> Option<Diagnostic> {
    let (cause, help) = if specimen.starts_with(b"http://") || specimen.starts_with(b"https://") {
        ("this is a whole URL", "Put its start in the connection's `base_url`, and keep the rest here.")
    } else if specimen.contains(&b'#') {
        ("what follows a `#` would never be sent", "Write `%23` for the character.")
    } else if has_dot_segment(specimen) {
        ("a path cannot hold `.` or `..` as a part", "Write the path in full.")
    } else {
        return None;
    };
    Some(Diagnostic::error("bad-url", cause).help(help))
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
