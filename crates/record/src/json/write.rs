//! Writes compact JSON.

use super::plain::{plain_length, specials};
use crate::{Pen, Record, Value};

pub fn write(value: Value, out: &mut Vec<u8>) {
    Pen::on(out, |pen| write_value(&value, pen));
}

pub fn write_record(record: Record, out: &mut Vec<u8>) {
    Pen::on(out, |pen| {
        if record.values.is_empty() {
            pen.byte(b'{');
        }
        for (key, value) in record.shape.lead_ins().zip(record.values) {
            key.write(pen);
            write_value(value, pen);
        }
        pen.byte(b'}');
    });
}

#[inline(always)]
fn write_value(value: &Value, pen: &mut Pen) {
    match *value {
        Value::Text(text) => write_quoted(text, pen),
        Value::Int(_) | Value::Digits(_) | Value::Decimal(_) | Value::Bool(_) => value.write_plain_with(pen),
        Value::Null => pen.start_of(b"null", 4),
        Value::Record(record) => pen.aside(|out| write_record(*record, out)),
        Value::List(items) => pen.aside(|out| write_list(items, out)),
        Value::Date(_) | Value::DateTime(_) => pen.aside(|out| write_time(value, out)),
    }
}

#[inline(never)]
fn write_time(time: &Value, out: &mut Vec<u8>) {
    out.push(b'"');
    time.write_plain(out);
    out.push(b'"');
}

#[inline(never)]
fn write_list(items: &[Value], out: &mut Vec<u8>) {
    Pen::on(out, |pen| {
        pen.byte(b'[');
        for (index, item) in items.iter().enumerate() {
            pen.start_of(b",", index.min(1));
            write_value(item, pen);
        }
        pen.byte(b']');
    });
}

pub fn write_text(text: &str, out: &mut Vec<u8>) {
    Pen::on(out, |pen| write_quoted(text, pen));
}

#[inline(always)]
fn write_quoted(text: &str, pen: &mut Pen) {
    if !pen.bytes_unless(specials, *b"\"", text.as_bytes()) {
        pen.aside(|out| write_quoted_escaped(text, out));
    }
}

#[cold]
fn write_quoted_escaped(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    write_escaped(text, out);
    out.push(b'"');
}

/// Appends text as it stands between the quotes of a JSON string.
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
