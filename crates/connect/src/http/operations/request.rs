//! An operation's request for one record, with each value escaped for its place.

use percent_encoding::utf8_percent_encode;
use pipewright_formats::write_xml_text;
use pipewright_record::{Arena, Fault, Record, Value, json};

use super::jinja::{Rendered, Source, Variables};
use super::{Operation, PayloadType, Tree};
use crate::http::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, Outgoing, URL_COMPONENT, has_dot_segment};
use crate::{MASK, Secrets};

impl Operation {
    /// A `payload` takes the place of the operation's own, and is never read as Jinja.
    pub fn request<'a>(
        &'a self,
        variables: &Variables,
        payload: Option<Value<'a>>,
        secrets: &Secrets,
        arena: &'a Arena,
    ) -> Result<Outgoing, Fault> {
        let render = |tree: &'a Option<Tree>| tree.as_ref().map_or(Ok(None), |it| it.render(variables, secrets, arena));
        let path = self.url.render(variables, secrets).and_then(|url| path_of(&url));
        let mut path = path.map_err(|fault| self.fault("url", &fault))?;
        if let Some(Value::Record(params)) = render(&self.params).map_err(|fault| self.fault("params", &fault))? {
            let query = form_of(*params, arena);
            if !query.is_empty() {
                path.push(if path.contains('?') { '&' } else { '?' });
                path.push_str(&query);
            }
        }
        let headers = render(&self.headers).and_then(|headers| headers_of(headers, arena));
        let mut headers = headers.map_err(|fault| self.fault("headers", &fault))?;
        let payload = match (payload, &self.payload) {
            (Some(payload), _) => Ok(Some(payload)),
            (None, Some(Tree::Text(text))) if self.payload_type == PayloadType::Text => {
                text.render(variables, secrets).and_then(|text| text_of(&text, &headers, arena))
            }
            (None, own) => render(own),
        };
        let body = payload.and_then(|payload| payload.map(|it| self.body(it, &mut headers, arena)).transpose());
        let body = body.map_err(|fault| self.fault("payload", &fault))?.map(Into::into);
        Ok(Outgoing { method: self.method.clone(), path, link: None, headers, body })
    }

    fn body<'a>(&self, payload: Value<'a>, headers: &mut HeaderMap, arena: &'a Arena) -> Result<Vec<u8>, Fault> {
        let mut body = Vec::with_capacity(256);
        let content_type = match (self.payload_type, payload) {
            (PayloadType::Json | PayloadType::JsonTransit, _) => {
                json::write(payload, &mut body);
                "application/json"
            }
            (PayloadType::Text, _) => {
                payload.write_plain(&mut body);
                "text/plain; charset=utf-8"
            }
            (PayloadType::Form, Value::Record(fields)) => {
                body = form_of(*fields, arena).into_bytes();
                "application/x-www-form-urlencoded"
            }
            (PayloadType::MultipartForm, Value::Record(fields)) => {
                let content_type = write_multipart(*fields, arena, &mut body);
                headers.extend(HeaderValue::try_from(content_type).map(|value| (CONTENT_TYPE, value)));
                return Ok(body);
            }
            _ => return Err(Fault::new(format!("is {}, and a form needs a record", payload.kind().described()))),
        };
        headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(content_type));
        Ok(body)
    }

    pub(super) fn fault(&self, setting: &str, fault: &Fault) -> Fault {
        Fault::new(format!("`{setting}` of the operation `{}` {fault}", self.name))
            .error("Bad request")
            .resolution("Correct the record, or that operation in the connection.")
    }
}

fn path_of(url: &Rendered) -> Result<String, Fault> {
    let mut path = String::new();
    for (source, text) in &url.parts {
        match source {
            Source::Data if text.is_empty() && !path.contains('?') => {
                return Err(Fault::new("has an empty value in its path, which would make this another URL"));
            }
            Source::Data => push_escaped(text, &mut path),
            Source::Literal | Source::Own => path.push_str(&text.replace('#', "%23")),
        }
    }
    if has_dot_segment(path.as_bytes()) {
        return Err(Fault::new("has `.` or `..` as a part of its path, which would make this another URL"));
    }
    Ok(path)
}

fn push_escaped(text: &str, out: &mut String) {
    if text == MASK { out.push_str(text) } else { out.extend(utf8_percent_encode(text, URL_COMPONENT)) }
}

/// A list gives its name several times, and null not at all.
fn pairs<'a>(fields: Record<'a>, arena: &'a Arena) -> impl Iterator<Item = (&'a str, &'a str)> {
    fields.shape.keys().zip(fields.values).flat_map(move |(name, value)| {
        let values = if let Value::List(values) = value { values } else { std::slice::from_ref(value) };
        values.iter().filter(|value| !value.is_null()).map(move |value| (name, value.to_plain(arena)))
    })
}

fn form_of<'a>(fields: Record<'a>, arena: &'a Arena) -> String {
    let mut form = String::new();
    for (name, value) in pairs(fields, arena) {
        form.extend((!form.is_empty()).then_some('&'));
        push_escaped(name, &mut form);
        form.push('=');
        push_escaped(value, &mut form);
    }
    form
}

/// Gives the content type. The boundary is the first that no value holds, so the same fields give the same request.
fn write_multipart<'a>(fields: Record<'a>, arena: &'a Arena, body: &mut Vec<u8>) -> String {
    let is_free = |boundary: &String| pairs(fields, arena).all(|(_, value)| !value.contains(boundary.as_str()));
    let boundary = (0_u64..).map(|number| format!("pipewright-{number}-part")).find(is_free).unwrap_or_default();
    for (name, value) in pairs(fields, arena) {
        let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        body.extend(
            format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n").bytes(),
        );
    }
    body.extend(format!("--{boundary}--\r\n").bytes());
    format!("multipart/form-data; boundary={boundary}")
}

fn headers_of<'a>(rendered: Option<Value<'a>>, arena: &'a Arena) -> Result<HeaderMap, Fault> {
    let mut headers = HeaderMap::new();
    let Some(Value::Record(fields)) = rendered else { return Ok(headers) };
    for (name, value) in pairs(*fields, arena) {
        let is_settable = |name: &HeaderName| !matches!(name.as_str(), "content-length" | "transfer-encoding");
        let checked = HeaderName::try_from(name).ok().filter(is_settable);
        let checked = checked.ok_or_else(|| Fault::new("has a name that no header can be given"))?;
        let value = HeaderValue::try_from(value)
            .map_err(|_| Fault::new(format!("has a line break or control character in `{name}`")))?;
        headers.append(checked, value);
    }
    Ok(headers)
}

/// A payload of text, in which values are escaped as its content type asks.
fn text_of<'a>(text: &Rendered, headers: &HeaderMap, arena: &'a Arena) -> Result<Option<Value<'a>>, Fault> {
    let content_type =
        headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default().to_lowercase();
    if text.is_skipped {
        return Ok(None);
    } else if text.is_json || content_type.contains("json") {
        return Ok(Some(Value::Text(arena.text(&text.parsed(arena)?.to_string()))));
    }
    let mut out = Vec::new();
    for (source, part) in &text.parts {
        match source {
            Source::Data if content_type.contains("xml") => {
                if !write_xml_text(part, true, &mut out) {
                    return Err(Fault::new("has a control character, which XML cannot hold"));
                }
            }
            Source::Data if content_type.contains("urlencoded") => {
                out.extend(utf8_percent_encode(part, URL_COMPONENT).flat_map(str::bytes));
            }
            _ => out.extend_from_slice(part.as_bytes()),
        }
    }
    Ok(Some(Value::Text(arena.text(&String::from_utf8_lossy(&out)))))
}
