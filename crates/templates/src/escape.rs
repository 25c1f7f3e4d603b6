//! Writes a value so that, where it stands, it is only ever a value.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pipewright_formats::write_xml_text;
use pipewright_record::{Arena, Value, json};

use crate::context::Context;
use crate::sql::{self, SqlPlace};

/// What stands for a secret wherever it is shown.
pub const MASK: &str = "********";

/// What is escaped in one part of a path or query: all but the unreserved characters of RFC 3986.
pub const URL_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Where a marker stands.
#[derive(Clone, Copy, Debug)]
pub struct Spot {
    pub context: Context,
    /// The SQL that the context holds, if any.
    pub sql: Option<SqlPlace>,
    /// Whether line breaks in the value become spaces.
    pub is_flattened: bool,
    /// Whether the user asked for no escaping.
    pub is_raw: bool,
}

impl Spot {
    pub fn plainly(context: Context) -> Self {
        Spot { context, sql: None, is_flattened: false, is_raw: false }
    }

    /// The error reads on from the value's name: "`id` *is empty*".
    pub fn write<'a>(self, mut value: Value<'a>, arena: &'a Arena, out: &mut Vec<u8>) -> Result<(), &'static str> {
        if let (true, Value::Text(text)) = (self.is_flattened, value) {
            value = Value::Text(arena.text(&on_one_line(text)));
        }
        match (self.is_raw, self.sql) {
            (true, _) if self.context == Context::Header => write(value, self.context, arena, out),
            (true, _) if self.context == Context::UrlPath && value.to_plain(arena).is_empty() => Err(EMPTY_IN_PATH),
            (true, _) => write(value, Context::Plain, arena, out),
            (false, Some(place)) => {
                write(Value::Text(arena.text(&sql::literal(value, place, arena)?)), self.context, arena, out)
            }
            (false, None) => write(value, self.context, arena, out),
        }
    }
}

const EMPTY_IN_PATH: &str = "is empty, which would make this another URL";

pub fn on_one_line(text: &str) -> String {
    text.replace("\r\n", " ").replace(['\r', '\n'], " ")
}

fn write<'a>(value: Value<'a>, context: Context, arena: &'a Arena, out: &mut Vec<u8>) -> Result<(), &'static str> {
    if context == Context::JsonValue {
        json::write(value, out);
        return Ok(());
    }
    let text = value.to_plain(arena);
    match context {
        Context::UrlPath if text.is_empty() => return Err(EMPTY_IN_PATH),
        Context::UrlPath | Context::UrlQuery if text != MASK => {
            utf8_percent_encode(text, URL_COMPONENT).for_each(|part| out.extend_from_slice(part.as_bytes()));
        }
        Context::Header if text.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t') => {
            return Err("has a line break or control character, which no header can hold");
        }
        Context::JsonString => json::write_escaped(text, out),
        Context::XmlText | Context::XmlAttribute(_) => write_xml(text, context != Context::XmlText, out)?,
        Context::XmlCdata => {
            out.extend_from_slice(b"]]>");
            write_xml(text, false, out)?;
            out.extend_from_slice(b"<![CDATA[");
        }
        _ => out.extend_from_slice(text.as_bytes()),
    }
    Ok(())
}

fn write_xml(text: &str, in_attribute: bool, out: &mut Vec<u8>) -> Result<(), &'static str> {
    write_xml_text(text, in_attribute, out).then_some(()).ok_or("has a control character, which XML cannot hold")
}
