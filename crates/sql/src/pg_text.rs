//! PostgreSQL's text formats: the lines of COPY, and arrays.

use pipewright_record::{Arena, Value};

use crate::cast::Param;
use crate::cells::Reading;

/// The text of a field of a COPY line, or `None` for null.
pub(crate) fn read_field<'a>(field: &'a str, arena: &'a Arena) -> Option<&'a str> {
    if field == "\\N" {
        return None;
    }
    let (mut text, mut letters) = (String::with_capacity(field.len()), field.chars());
    while let Some(letter) = letters.next() {
        text.push(match letter {
            '\\' => match letters.next().unwrap_or('\\') {
                'b' => '\u{8}',
                'f' => '\u{c}',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\u{b}',
                other => other,
            },
            other => other,
        });
    }
    Some(arena.text(&text))
}

pub(crate) fn write_line(row: &[Param], out: &mut Vec<u8>) {
    for param in row {
        match *param {
            Param::Null => out.extend_from_slice(b"\\N"),
            Param::Int(int) => Value::Int(int).write_plain(out),
            _ => write_text(&param.text().unwrap_or_default(), out),
        }
        out.push(b'\t');
    }
    out.pop();
    out.push(b'\n');
}

fn write_text(text: &str, out: &mut Vec<u8>) {
    if !text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'\\')) {
        return out.extend_from_slice(text.as_bytes());
    }
    for byte in text.bytes() {
        match byte {
            b'\\' => out.extend_from_slice(b"\\\\"),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            other => out.push(other),
        }
    }
}

/// `None` for an array whose bounds are spelt out, as a list has no place for them.
pub(crate) fn read_array<'a>(mut text: &'a str, reading: Reading, arena: &'a Arena) -> Option<Value<'a>> {
    text.starts_with('{').then(|| read_item(&mut text, reading, arena))?
}

fn read_item<'a>(rest: &mut &'a str, reading: Reading, arena: &'a Arena) -> Option<Value<'a>> {
    if let Some(inside) = rest.strip_prefix('{') {
        *rest = inside;
        let mut items = Vec::new();
        while !rest.starts_with('}') {
            items.push(read_item(rest, reading, arena)?);
            *rest = rest.strip_prefix(',').unwrap_or(rest);
        }
        *rest = &rest[1..];
        Some(Value::List(arena.values(&items)))
    } else if let Some(inside) = rest.strip_prefix('"') {
        let (mut text, mut letters) = (String::new(), inside.chars());
        loop {
            match letters.next()? {
                '"' => break,
                '\\' => text.push(letters.next()?),
                other => text.push(other),
            }
        }
        *rest = letters.as_str();
        Some(reading.value(arena.text(&text), arena))
    } else {
        let (text, after) = rest.split_at(rest.find([',', '}'])?);
        *rest = after;
        Some(if text == "NULL" { Value::Null } else { reading.value(text, arena) })
    }
}

pub(crate) fn array_item(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
