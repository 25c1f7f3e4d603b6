//! Writes compact JSON.

use super::plain::{plain_length, specials};
use crate::{Record, Value, short};

pub fn write(value: Value, out: &mut Vec<u8>) {
    match value {
        Value::Text(text) => write_text(text, out),
        Value::Null => out.extend_from_slice(b"null"),
        Value::Record(record) => write_record(*record, out),
        Value::List(items) => write_list(items, out),
        Value::Date(_) | Value::DateTime(_) => {
            out.push(b'"');
            value.write_plain(out);
            out.push(b'"');
        }
        Value::Bool(_) | Value::Int(_) | Value::Decimal(_) | Value::Digits(_) => value.write_plain(out),
    }
}

pub fn write_record(record: Record, out: &mut Vec<u8>) {
    if record.values.is_empty() {
        out.push(b'{');
    }
    for (key, value) in record.shape.json_keys().iter().zip(record.values) {
        key.write(out);
        match *value {
            Value::Text(text) => write_text(text, out),
            Value::Int(_) | Value::Digits(_) => value.write_plain(out),
            other => write(other, out),
        }
    }
    out.push(b'}');
}

fn write_list(items: &[Value], out: &mut Vec<u8>) {
    out.push(b'[');
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(*item, out);
    }
    out.push(b']');
}

#[inline(always)]
pub fn write_text(text: &str, out: &mut Vec<u8>) {
    if !short::append_unless(specials, *b"\"", text.as_bytes(), out) {
        out.push(b'"');
        write_escaped(text, out);
        out.push(b'"');
    }
}

/// Appends text as it stands between the quotes of a JSON string.
#[inline(never)]
pub fn write_escaped(text: &str, out: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    loop {
        let (plain, after) = rest.split_at(plain_length(rest));
        out.extend_from_slice(plain);
        let Some((special, after)) = after.split_first() else { return };
        match *special {
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            control @ 0..0x20 => out.extend_from_slice(format!("\\u{control:04x}").as_bytes()),
            mark => out.extend_from_slice(&[b'\\', mark]),
        }
        rest = after;
    }
}
