//! JSON, bytes and hashes.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pipewright_record::{Fault, Value, json, number};

use super::casts::cast;
use super::function::{Function, function};
use crate::call::Call;
use crate::machine::Outcome;
use crate::order::by_key;
use crate::typed::{self, Typed, typed, with_texts};

pub(super) const FUNCTIONS: &[Function] = &[
    function("json", "values", |call| call.each(0, |value| json_text(call, value, false).map(Some))).help(
        "As JSON with sorted keys and without transit tags.",
        r#"["json", {"b": "~f1.50", "a": [1, 2]}]"#,
        r#""{\"a\": [1, 2], \"b\": 1.50}""#,
    ),
    function("json-transit", "values", |call| call.each(0, |value| json_text(call, value, true).map(Some))).help(
        "As JSON with transit tags.",
        r#"["json-transit", ["datetime", 0]]"#,
        r#""\"~t1970-01-01T00:00:00Z\"""#,
    ),
    function("json-parse", "otherwise:each? strings", |call| {
        parse(call, |value| with_texts(value, call.arena, &|text| call.string(text)))
    })
    .help(
        "The value that JSON stands for. Its strings stay strings.",
        r#"["is-string", ["json-parse", "\"~f0.5\""]]"#,
        "true",
    ),
    function("json-transit-parse", "otherwise:each? strings", |call| parse(call, |value| value)).help(
        "The value that JSON with transit tags stands for.",
        r#"["+", 1, ["json-transit-parse", "\"~f0.5\""]]"#,
        "1.5",
    ),
    function("bytes", "strings", |call| call.each_string(0, |text| Ok(call.new_tagged('b', &STANDARD.encode(text))?)))
        .help("The bytes of a string in UTF-8.", r#"["bytes", "_S.name"]"#, r#""~bQWRh""#),
    function("base64-encode", "bytes", |call| {
        call.each(0, |it| Ok(if let Typed::Bytes(encoded) = typed(it) { Some(Value::Text(encoded)) } else { None }))
    })
    .help("Bytes as a string in base64.", r#"["base64-encode", "~bQWRh"]"#, r#""QWRh""#),
    function("base64-decode", "strings", |call| {
        call.each(0, |it| {
            Ok(typed::string(it).filter(|it| decoded(it).is_some()).map(|it| call.new_tagged('b', it)).transpose()?)
        })
    })
    .help("The bytes that base64 stands for.", r#"["string", ["base64-decode", "QWRh"]]"#, r#""Ada""#),
    function("hash128", "algorithm values", hash).help(
        "The 128-bit hash of a string or bytes. The algorithm is `murmur3`.",
        r#"["hash128", "murmur3", "foo"]"#,
        "168394135621993849475852668931176482145",
    ),
];

pub(super) fn decoded(base64: &str) -> Option<Vec<u8>> {
    STANDARD.decode(base64).ok()
}

/// JSON as Sesam spells it, since such text ends up in ids and keys.
pub(super) fn json_text<'a>(call: &Call<'a, '_>, value: Value<'a>, has_tags: bool) -> Outcome<'a> {
    let mut out = Vec::new();
    write(call.weigh(value)?, has_tags, &mut out);
    Ok(call.new_string(&String::from_utf8_lossy(&out))?)
}

fn write(value: Value, has_tags: bool, out: &mut Vec<u8>) {
    let gap = |place, out: &mut Vec<u8>| out.extend(if place > 0 { &b", "[..] } else { b"" });
    match (typed(value), value) {
        (Typed::List(items), _) => {
            out.push(b'[');
            for (place, item) in items.iter().enumerate() {
                gap(place, out);
                write(*item, has_tags, out);
            }
            out.push(b']');
        }
        (Typed::Dict(record), _) => {
            out.push(b'{');
            for (place, (key, item)) in by_key(record).into_iter().enumerate() {
                gap(place, out);
                json::write_text(key, out);
                out.extend(b": ");
                write(item.0, has_tags, out);
            }
            out.push(b'}');
        }
        (Typed::String(text), _) => json::write_text(text, out),
        (Typed::Time(time), _) if has_tags => json::write_text(&format!("~t{time}Z"), out),
        (_, Value::Decimal(_)) if has_tags => json::write_text(&format!("~f{value}"), out),
        (Typed::Number(number), _) if !has_tags => json::write(number, out),
        (_, Value::Text(tagged)) if !has_tags => json::write_text(&tagged[2..], out),
        _ => json::write(value, out),
    }
}

fn parse<'a>(call: &Call<'a, '_>, finish: impl Fn(Value<'a>) -> Value<'a>) -> Outcome<'a> {
    cast(call, |value| {
        let parsed = typed::string(value).and_then(|text| json::parse(text, call.arena).ok());
        Ok(parsed.map(|parsed| call.weigh(parsed)).transpose()?.map(&finish))
    })
}

fn hash<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    if call.text(0)? != Some("murmur3") {
        return Err(Fault::new("`hash128` knows only the algorithm `murmur3`").error("Bad value").into());
    }
    call.each(1, |value| {
        let bytes = match typed(value) {
            Typed::String(text) => Some(text.into()),
            Typed::Bytes(encoded) => decoded(encoded),
            _ => None,
        };
        let hash = bytes.map(|bytes: Vec<u8>| murmur3::murmur3_x64_128_of_slice(&bytes, 0));
        Ok(hash.map(|hash| number::from_digits(call.arena.text(&hash.to_string()))))
    })
}
