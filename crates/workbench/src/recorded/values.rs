//! Values as JSON that a person can edit, with every digit and type kept.
//!
//! A date is `{"$date": "2026-01-31"}` and a datetime `{"$datetime": …}`. A record that looks like one of these is
//! wrapped in `{"$record": …}`.

use pipewright_record::{Arena, Cell, Date, DateTime, Fault, Record, Value, excerpt, json};

const DATE: &str = "$date";
const DATETIME: &str = "$datetime";
const RECORD: &str = "$record";
const LONGEST_LINE: usize = 200;

pub fn parse(text: &str) -> Result<Cell, Fault> {
    untagged(json::parse(text, &Arena::default())?)
}

fn untagged(value: Value) -> Result<Cell, Fault> {
    let fields = |record: &Record| {
        let fields = record.entries().map(|(key, value)| Ok((key.into(), untagged(value)?)));
        Ok(Cell::Record { record: fields.collect::<Result<_, Fault>>()? })
    };
    let record = match value {
        Value::List(items) => {
            return Ok(Cell::List { list: items.iter().map(|item| untagged(*item)).collect::<Result<_, _>>()? });
        }
        Value::Record(record) => record,
        plain => return Ok(plain.into()),
    };
    let Some(tag) = tag_of(record) else { return fields(record) };
    let tagged = match (tag, record.values[0]) {
        (RECORD, Value::Record(wrapped)) => return fields(wrapped),
        (DATE, Value::Text(text)) if text.len() <= 13 => text.parse::<Date>().ok().map(Value::Date),
        (DATETIME, Value::Text(text)) => DateTime::parse_iso(text).map(Value::DateTime),
        _ => None,
    };
    tagged.map(Cell::from).ok_or_else(|| Fault::new(format!("{} is no {}", excerpt(&value.to_string()), &tag[1..])))
}

fn tag_of<'a>(record: &Record<'a>) -> Option<&'a str> {
    record.shape.keys().next().filter(|key| record.values.len() == 1 && [DATE, DATETIME, RECORD].contains(key))
}

pub fn line(cell: &Cell) -> String {
    let mut bytes = Vec::new();
    write(cell.value(&Arena::default()), &mut bytes);
    String::from_utf8_lossy(&bytes).into()
}

/// On one line.
pub fn write(value: Value, out: &mut Vec<u8>) {
    write_at(value, None, out);
}

/// A list has an item to a line, and a record is broken up where it is long or has a list of records.
pub fn pretty(cell: &Cell) -> String {
    let mut bytes = Vec::new();
    write_at(cell.value(&Arena::default()), Some(0), &mut bytes);
    String::from_utf8_lossy(&bytes).into_owned() + "\n"
}

/// Without a depth, on one line.
fn write_at(value: Value, depth: Option<usize>, out: &mut Vec<u8>) {
    if depth.is_some_and(|depth| depth > 1) && !has_listed_records(value) {
        let start = out.len();
        write_at(value, None, out);
        if out.len() - start <= LONGEST_LINE {
            return;
        }
        out.truncate(start);
    }
    let mut tagged = |tag: &str, inside: &dyn Fn(&mut Vec<u8>)| {
        out.extend(format!("{{\"{tag}\": ").bytes());
        inside(out);
        out.push(b'}');
    };
    let fields = |record: &Record, out: &mut Vec<u8>| {
        members(*b"{}", record.entries().map(|(key, value)| (Some(key), value)), depth, out);
    };
    match value {
        Value::Date(_) => tagged(DATE, &|out| json::write(value, out)),
        Value::DateTime(_) => tagged(DATETIME, &|out| json::write(value, out)),
        Value::Record(record) if tag_of(record).is_some() => tagged(RECORD, &|out| fields(record, out)),
        Value::Record(record) => fields(record, out),
        Value::List(items) => members(*b"[]", items.iter().map(|item| (None, *item)), depth, out),
        plain => json::write(plain, out),
    }
}

fn has_listed_records(value: Value) -> bool {
    match value {
        Value::List(items) => items.len() > 1 && items.iter().any(|item| matches!(item, Value::Record(_))),
        Value::Record(record) => record.values.iter().any(|value| has_listed_records(*value)),
        _ => false,
    }
}

fn members<'a>(
    [open, close]: [u8; 2],
    members: impl Iterator<Item = (Option<&'a str>, Value<'a>)>,
    depth: Option<usize>,
    out: &mut Vec<u8>,
) {
    let new_line = |depth: usize, out: &mut Vec<u8>| out.extend([b'\n'].into_iter().chain(b"  ".repeat(depth)));
    let (inner, mut is_empty) = (depth.map(|depth| depth + 1), true);
    out.push(open);
    for (key, value) in members {
        match (std::mem::take(&mut is_empty), inner) {
            (true, _) => {}
            (false, Some(_)) => out.push(b','),
            (false, None) => out.extend(b", "),
        }
        inner.into_iter().for_each(|depth| new_line(depth, out));
        if let Some(key) = key {
            json::write_text(key, out);
            out.extend(b": ");
        }
        write_at(value, inner, out);
    }
    depth.filter(|_| !is_empty).into_iter().for_each(|depth| new_line(depth, out));
    out.push(close);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_with_their_digits_and_types() {
        let text = r#"{"id": 12345678901234567890123, "price": 1.50, "big": 1E5, "code": "007", "on": {"$date": "2026-01-31"}, "at": {"$datetime": "2026-01-31T08:00:00+01:00"}, "like": {"$record": {"$date": "soon"}}, "none": [null, {}]}"#;
        let cell = parse(text).unwrap();
        assert_eq!(cell.get("on"), Some(&Cell::Date { date: "2026-01-31".into() }));
        assert_eq!(cell.get("like").unwrap().get("$date"), Some(&Cell::Text("soon".into())));
        assert_eq!((line(&cell), parse(&pretty(&cell))), (text.into(), Ok(cell)));
        assert_eq!(parse(r#"{"$date": "2026-02-30"}"#).unwrap_err().reason, r#"{"$date":"2026-02-30"} is no date"#);
    }
}
