//! What the targets share: a record full of awkward values, and the properties of every result.

pub mod formula;

use std::ops::Range;
use std::sync::LazyLock;

use pipewright_record::{Arena, Origin, Record, Row, Value, json};
use quick_xml::events::Event;
use serde_json::{Map, Value as Json};

/// The record that every formula and rule is tried on.
pub static SAMPLE: LazyLock<Map<String, Json>> = LazyLock::new(|| {
    let sample = r#"{
        "n": 3, "qty": -11, "price": 249.770, "zero": 0, "none": null, "yes": true, "tiny": 1e-28, "vast": 1e999,
        "top": 9223372036854775807, "bottom": -9223372036854775808, "wide": 79228162514264337593543950335,
        "name": "Ada Ø", "blank": "", "code": "010", "odd": "é%$1\\(ß🙂", "zone": "Europe/Oslo", "format": "%Y-%m-%d %z",
        "day": "2024-02-29", "last": "9999-12-31T23:59:59-23:00", "first": "-009999-01-01", "local": "2026-03-29T02:30:00",
        "tags": ["a", "b", "a"], "empty": [], "mixed": [1, "a", null, [2.0], {"n": 1}], "lines": [{"n": 2}, {"n": 0.5}],
        "home": {"city": "Oslo", "zip": "0150"}, "x": {"y": 1}, "x.y": 2, "_id": "a:1"
    }"#;
    serde_json::from_str(sample).unwrap()
});

pub fn sample(arena: &Arena) -> Row<'_> {
    row(json::record_from_config(&SAMPLE, arena))
}

pub fn row(record: Record) -> Row {
    static ORIGIN: Origin = Origin { source: "source", environment: "Test", file: None, sheet: None };
    Row { record, id: 1, origin: &ORIGIN }
}

/// The designer underlines by this range, so it must be a part of the text.
pub fn assert_within(text: &str, range: &Option<Range<usize>>) {
    assert!(range.clone().is_none_or(|range| text.get(range).is_some()), "{range:?} is not within {text:?}");
}

/// Whatever a rule makes, a writer must be able to write as JSON.
pub fn assert_writable(value: Value) {
    let written = value.to_string();
    if let Err(error) = serde_json::from_str::<Json>(&written) {
        assert!(error.to_string().contains("recursion limit"), "{error} in {written}");
    }
}

/// The text that an event stands for, if it is of a kind that has any: `None` within for an unknown entity.
pub fn xml_text(event: &Event) -> Option<Option<String>> {
    Some(match event {
        Event::Text(text) => Some(text.xml10_content().into()),
        Event::CData(text) => Some(text.xml10_content().into()),
        Event::GeneralRef(name) => quick_xml::escape::unescape(&format!("&{};", &**name)).ok().map(String::from),
        _ => return None,
    })
}
