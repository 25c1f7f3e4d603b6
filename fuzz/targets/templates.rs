//! A value that is put in a template comes back unchanged when the result is parsed, and changes nothing around it.
//!
//! The input is a digit for the syntax, the template, and after a `§` the value.
#![no_main]

use libfuzzer_sys::fuzz_target;
use percent_encoding::percent_decode_str;
use pipewright_fuzz::{assert_within, row};
use pipewright_record::{Accessor, Arena, Fields, Value, clock};
use pipewright_templates::{Filling, MASK, Parser, SecretValues, SqlDialect, Syntax, Template};
use quick_xml::events::Event;
use quick_xml::name::QName;

const SYNTAXES: [(Syntax, Option<SqlDialect>); 8] = [
    (Syntax::Json, None),
    (Syntax::Xml, None),
    (Syntax::Url, None),
    (Syntax::Form, None),
    (Syntax::Header, None),
    (Syntax::Json, Some(SqlDialect::Ansi)),
    (Syntax::Plain, Some(SqlDialect::Mysql)),
    (Syntax::Plain, Some(SqlDialect::Databricks)),
];

/// A value that needs no escaping anywhere, and so shows where values land.
const HARMLESS: &str = "QzX";

struct Masked;

impl SecretValues for Masked {
    fn lend(&self, _: &str, use_it: &mut dyn FnMut(&str) -> Result<(), &'static str>) -> Result<(), &'static str> {
        use_it(MASK)
    }
}

fuzz_target!(|input: &str| {
    let Some((choice, rest)) = input.split_at_checked(1).filter(|_| !input.is_empty()) else { return };
    let (syntax, dialect) = SYNTAXES[usize::from(choice.as_bytes()[0]) % SYNTAXES.len()];
    let (text, value) = rest.split_once('§').unwrap_or((rest, "\"'<&]]>\\%/?\t\r\né"));
    let (known, mut fields) = (Fields::unknown(), Vec::new());
    let mut parser = Parser::new(syntax, dialect, "body".into(), &known, &mut fields);
    parser.text(text, 0);
    let (template, problems) = parser.end();
    problems.iter().for_each(|problem| assert_within(text, &problem.range));
    if !problems.is_empty() {
        return;
    }
    let (Some(harmless), Some(real)) = (fill(&template, fields.len(), HARMLESS), fill(&template, fields.len(), value))
    else {
        return;
    };
    // These change a value on purpose.
    if dialect.is_some() || ["raw", "singleline"].iter().any(|word| text.contains(word)) {
        return;
    }
    let Some(expected) = tokens(syntax, &harmless) else { return };
    let other = fill(&template, fields.len(), "w").and_then(|body| tokens(syntax, &body));
    if other.is_none_or(|other| other.concat().contains(['Q', 'z', 'X'])) {
        return;
    }
    let expected: Vec<String> = expected.iter().map(|token| token.replace(HARMLESS, value)).collect();
    assert_eq!(tokens(syntax, &real), Some(expected), "{text:?} gave {real:?}");
});

/// The text for two records in which every field has this value.
fn fill(template: &Template, fields: usize, value: &str) -> Option<String> {
    let arena = Arena::default();
    let fields: Vec<_> = (0..fields).map(|_| Accessor::new(pipewright_record::Path::key("v"))).collect();
    let (row, now) = (row(arena.record([("v", Value::Text(value))])), clock::Timestamp::UNIX_EPOCH);
    let from = Filling { row: &row, fields: &fields, secrets: &Masked, now, arena: &arena };
    let (frame, item) = (template.frame(&from).ok()?, template.item(&from).ok()?);
    let count = if frame.between == "\n" && frame.before.is_empty() { 1 } else { 2 };
    Some(String::from_utf8(frame.around(vec![&item[..]; count])).unwrap())
}

/// What a receiver reads, with escapes undone.
fn tokens(syntax: Syntax, text: &str) -> Option<Vec<String>> {
    match syntax {
        Syntax::Json => json_tokens(text),
        Syntax::Xml => xml_tokens(text),
        Syntax::Url | Syntax::Form => {
            let decoded = |part| Some(percent_decode_str(part).decode_utf8().ok()?.into());
            text.split(['/', '?', '&', '=', '#', '+']).map(decoded).collect()
        }
        _ => Some(text.split(['\r', '\n']).map(String::from).collect()),
    }
}

fn json_tokens(mut text: &str) -> Option<Vec<String>> {
    serde_json::from_str::<serde_json::Value>(text).ok()?;
    let mut tokens = Vec::new();
    while let Some(quote) = text.find('"') {
        let mut strings = serde_json::Deserializer::from_str(&text[quote..]).into_iter::<String>();
        tokens.extend([text[..quote].into(), strings.next()?.ok()?]);
        text = &text[quote + strings.byte_offset()..];
    }
    tokens.push(text.into());
    Some(tokens)
}

fn xml_tokens(text: &str) -> Option<Vec<String>> {
    let (mut reader, mut tokens) = (quick_xml::Reader::from_str(text), vec![String::new()]);
    reader.config_mut().enable_all_checks(true);
    loop {
        let event = reader.read_event().ok()?;
        if let Some(text) = pipewright_fuzz::xml_text(&event) {
            *tokens.last_mut()? += &text?;
            continue;
        }
        match event {
            Event::Start(tag) | Event::Empty(tag) => {
                tokens.push(name(tag.name())?);
                for attribute in tag.attributes() {
                    let attribute = attribute.ok()?;
                    let value = attribute.normalized_value(quick_xml::XmlVersion::Implicit1_0).ok()?;
                    tokens.extend([name(attribute.key)?, value.into()]);
                }
            }
            Event::Eof => return Some(tokens),
            Event::DocType(_) => return None,
            other => tokens.push(String::from(&*other)),
        }
        tokens.push(String::new());
    }
}

/// quick-xml takes anything for a name.
fn name(name: QName) -> Option<String> {
    let name: &str = name.as_ref();
    name.chars().all(char::is_alphanumeric).then(|| name.into())
}
