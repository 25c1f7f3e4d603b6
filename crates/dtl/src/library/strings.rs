//! Strings. Values of other types are passed over.

use pipewright_record::Value;

use super::function::{Function, function};
use crate::call::Call;
use crate::machine::Outcome;
use crate::names;
use crate::typed::{self, dict};

pub(super) const FUNCTIONS: &[Function] = &[
    function("concat", "strings*", concat).help(
        "Strings as one. A number needs `string` first.",
        r#"["concat", "_S.name", "-", "_S.id"]"#,
        r#""Ada-""#,
    ),
    function("join", "separator strings", |call| joined(call, &call.texts(1)?, call.text(0)?.unwrap_or_default()))
        .help(
            "Strings as one, with a separator between.",
            r#"["join", ", ", ["list", "tea", null, "jam"]]"#,
            r#""tea, jam""#,
        ),
    function("split", "separator? strings", split).help(
        "The parts between separators, or else between spaces.",
        r#"["split", "/", "3/4"]"#,
        r#"["3","4"]"#,
    ),
    function("upper", "strings", |call| call.each_string(0, |text| Ok(call.shared("to_upper", &[Value::Text(text)])?)))
        .help("In upper case.", r#"["upper", ["list", "tromsø", 4]]"#, r#"["TROMSØ"]"#),
    function("lower", "strings", |call| call.each_string(0, |text| Ok(call.shared("to_lower", &[Value::Text(text)])?)))
        .help("In lower case.", r#"["lower", "_S.name"]"#, r#""ada""#),
    function("length", "strings", |call| call.each_string(0, |text| Ok(Value::Int(text.chars().count() as i64)))).help(
        "The number of characters.",
        r#"["length", "Ålesund"]"#,
        "7",
    ),
    function("strip", "characters? strings", |call| strip(call, &["trim_start", "trim_end"])).help(
        "Without spaces, or these characters, at either end.",
        r#"["strip", " K7 "]"#,
        r#""K7""#,
    ),
    function("lstrip", "characters? strings", |call| strip(call, &["trim_start"])).help(
        "As `strip`, at the start only.",
        r#"["lstrip", "0", "0450"]"#,
        r#""450""#,
    ),
    function("rstrip", "characters? strings", |call| strip(call, &["trim_end"])).help(
        "As `strip`, at the end only.",
        r#"["rstrip", "0.", "0450.0"]"#,
        r#""045""#,
    ),
    function("ljust", "width fill strings", |call| pad(call, "pad_end")).help(
        "Filled at the end up to a width.",
        r#"["ljust", 5, ".", "_S.name"]"#,
        r#""Ada..""#,
    ),
    function("rjust", "width fill strings", |call| pad(call, "pad_start")).help(
        "Filled at the start up to a width.",
        r#"["rjust", 4, "0", "42"]"#,
        r#""0042""#,
    ),
    function("substring", "start end? strings", substring).help(
        "From a place up to another, counted from 0, or from the end if negative.",
        r#"["substring", 0, -4, "Ålesund"]"#,
        r#""Åle""#,
    ),
    function("replace", "old new? strings", replace).help(
        "With each old text replaced by the new. `old` may be a dictionary of both.",
        r#"["replace", {"a": "b", "b": "c"}, "abba"]"#,
        r#""bccb""#,
    ),
    function("matches", "pattern strings", matches).help(
        "Whether there are strings and all fit a pattern with `*` and `?`.",
        r#"["matches", "A?a*", "_S.name"]"#,
        "true",
    ),
];

fn joined<'a>(call: &Call<'a, '_>, parts: &[&str], separator: &str) -> Outcome<'a> {
    call.spend_bytes(parts.len().saturating_mul(separator.len()))?;
    Ok(call.new_string(&parts.join(separator))?)
}

fn concat<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let parts: Vec<_> = (0..call.arguments.len()).map(|index| call.texts(index)).collect::<Result<_, _>>()?;
    joined(call, &parts.concat(), "")
}

fn split<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let separator = call.text(0)?;
    let parts = call.texts(1)?.into_iter().flat_map(|text| -> Box<dyn Iterator<Item = &'a str>> {
        match separator {
            None => Box::new(text.split_whitespace()),
            Some("") => Box::new(text.split_inclusive(|_| true)),
            Some(separator) => Box::new(text.split(separator)),
        }
    });
    Ok(call.list(parts.map(|part| call.string(part)))?)
}

fn strip<'a>(call: &Call<'a, '_>, ends: &[&str]) -> Outcome<'a> {
    let characters = call.text(0)?.map(Value::Text);
    call.each_string(1, |text| {
        Ok(ends.iter().try_fold(Value::Text(text), |text, end| {
            let text = typed::string(text).map_or(text, Value::Text);
            call.shared(end, &[text].into_iter().chain(characters).collect::<Vec<_>>())
        })?)
    })
}

fn pad<'a>(call: &Call<'a, '_>, side: &str) -> Outcome<'a> {
    let (Some(width), Some(fill)) = (call.integer(0)?, call.text(1)?.filter(|fill| fill.chars().count() == 1)) else {
        return Ok(Value::Null);
    };
    let width = Value::Int(width.max(0));
    call.each_string(2, |text| Ok(call.shared(side, &[Value::Text(text), width, Value::Text(fill)])?))
}

fn substring<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (Some(start), end) = (call.integer(0)?, call.integer(1)?) else { return Ok(Value::Null) };
    call.each_string(2, |text| {
        let byte = |place: i64| match usize::try_from(place) {
            Ok(place) => text.char_indices().nth(place).map_or(text.len(), |found| found.0),
            Err(_) => text.char_indices().nth_back(!place as usize).map_or(0, |found| found.0),
        };
        Ok(call.string(text.get(byte(start)..end.map_or(text.len(), byte)).unwrap_or_default()))
    })
}

fn replace<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let old = call.weigh(call.first(0)?)?;
    let Some(table) = dict(old) else {
        let (Some(old), Some(new)) = (typed::string(old), call.text(1)?) else { return Ok(Value::Null) };
        return call.each_string(2, |text| Ok(call.shared("replace", &[text, old, new].map(Value::Text))?));
    };
    let mut pairs: Vec<_> = table.entries().filter_map(|(old, new)| Some((old, typed::string(new)?))).collect();
    pairs.retain(|pair| !pair.0.is_empty());
    pairs.sort_by_key(|pair| std::cmp::Reverse(pair.0.len()));
    call.each_string(2, |mut rest| {
        call.spend_bytes(rest.len().saturating_mul(pairs.len()))?;
        let mut replaced = String::new();
        while let Some(next) = rest.chars().next() {
            let unchanged = &rest[..next.len_utf8()];
            let (old, new) =
                pairs.iter().copied().find(|pair| rest.starts_with(pair.0)).unwrap_or((unchanged, unchanged));
            call.spend_bytes(new.len())?;
            replaced.push_str(new);
            rest = &rest[old.len()..];
        }
        Ok(call.new_string(&replaced)?)
    })
}

fn matches<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (Some(pattern), items) = (call.text(0)?, call.items(1)?) else { return Ok(Value::Bool(false)) };
    for item in items {
        let Some(text) = typed::string(*item) else { return Ok(Value::Bool(false)) };
        // At worst, matching tries the whole pattern at each character.
        call.spend_bytes(text.len().saturating_mul(1 + pattern.len() / 32))?;
        if !names::matches(pattern, text) {
            return Ok(Value::Bool(false));
        }
    }
    Ok(Value::Bool(!items.is_empty()))
}
