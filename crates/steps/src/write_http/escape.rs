//! Writes a value so that, where it stands, it is only ever a value.

use percent_encoding::utf8_percent_encode;
use pipewright_connect::MASK;
use pipewright_connect::http::URL_COMPONENT;
use pipewright_record::{Arena, Value, json};

use super::context::Context;

/// The error reads on from the value's name: "`id` *is empty*".
pub fn write<'a>(value: Value<'a>, context: Context, arena: &'a Arena, out: &mut Vec<u8>) -> Result<(), &'static str> {
    if context == Context::JsonValue {
        json::write(value, out);
        return Ok(());
    }
    let text = value.to_plain(arena);
    match context {
        Context::UrlPath if text.is_empty() => return Err("is empty, which would make this another URL"),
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

/// A parser turns a bare carriage return into a line feed, and any line break or tab in an attribute into a space.
fn write_xml(text: &str, in_attribute: bool, out: &mut Vec<u8>) -> Result<(), &'static str> {
    for character in text.chars() {
        let mut buffer = [0; 4];
        let written = match character {
            '&' => "&amp;",
            '<' => "&lt;",
            '>' => "&gt;",
            '\r' => "&#13;",
            '"' if in_attribute => "&quot;",
            '\'' if in_attribute => "&apos;",
            '\n' if in_attribute => "&#10;",
            '\t' if in_attribute => "&#9;",
            '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}' => {
                return Err("has a control character, which XML cannot hold");
            }
            _ => character.encode_utf8(&mut buffer),
        };
        out.extend_from_slice(written.as_bytes());
    }
    Ok(())
}
