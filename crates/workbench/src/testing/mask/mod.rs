//! Puts made-up values in the place of personal ones, the same one for the same value throughout a test.

mod personal;
mod pseudonyms;
mod words;

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexMap;
use pipewright_engine::Exchange;
use pipewright_record::{Cell, Fault, excerpt, nearest};
use serde::Serialize;
use ts_rs::TS;

use self::pseudonyms::{Pseudonyms, is_date};
use self::words::{replaced, words};
use super::case::Case;

/// Beyond these, only fields that seem personal are listed.
const MOST_LISTED_FIELDS: usize = 2_000;
/// A field whose name ends in one of these may hold another field's value, however short.
const KEY_WORDS: [&str; 7] = ["id", "no", "nr", "key", "code", "number", "ref"];
/// Up to this many masked values in a question, it is tried with each choice of them.
const MOST_DOUBTS: u32 = 6;
/// The parts of an answer that hold records, and those of a question that come from records.
const DATA_PARTS: [&str; 2] = ["rows", "json"];
const FILLED_PARTS: [&str; 4] = ["url", "body", "headers", "where"];

/// A field is known by its own name, in whichever input or answer and at whatever depth it stands.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct MaskableField {
    pub name: String,
    pub example: String,
    /// Why it seems personal, if it does.
    pub suspicion: Option<String>,
}

/// Where else a masked value is replaced if it is too short to be told from chance.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Keys,
    Everywhere,
}

/// Those that seem personal come first.
pub fn fields_of(case: &Case) -> Vec<MaskableField> {
    let mut fields = IndexMap::new();
    each_value(case, &mut |names, value| {
        // Beside attributes, an XML element's text belongs to the element.
        let names = names.strip_suffix(&["$text"]).filter(|above| !above.is_empty()).unwrap_or(names);
        let Some((name, above)) = names.split_last() else { return };
        let suspicion = || personal::by_name(name).or_else(|| personal::by_holder(above));
        let has_room = fields.len() < MOST_LISTED_FIELDS || fields.contains_key(*name);
        if !has_room && suspicion().or_else(|| personal::by_look(value)).is_none() {
            return;
        }
        let fresh = || MaskableField { name: name.to_string(), example: excerpt(value), suspicion: suspicion() };
        let field: &mut MaskableField = fields.entry(name.to_string()).or_insert_with(fresh);
        field.suspicion = field.suspicion.take().or_else(|| personal::by_look(value));
    });
    let mut fields: Vec<_> = fields.into_values().collect();
    fields.sort_by_key(|field| field.suspicion.is_none());
    fields
}

/// Its answers are for every question that the masked input might lead to. A run tells which of them to keep.
pub fn masked(case: &Case, names: &[String], reach: Reach) -> Result<Case, Fault> {
    let chosen: HashSet<&str> = names.iter().map(String::as_str).collect();
    let (mut originals, mut seen) = (Vec::new(), BTreeSet::new());
    each_value(case, &mut |above, value| {
        seen.extend(above.iter().copied());
        originals.extend(above.iter().any(|name| chosen.contains(name)).then(|| value.to_owned()));
    });
    if let Some(unknown) = names.iter().find(|name| !seen.contains(name.as_str())) {
        let mut fault = Fault::new(format!("neither the input nor the answers have a value in a field `{unknown}`"));
        fault.resolution = nearest(unknown, seen).map(|near| format!("Did you mean `{near}`?"));
        return Err(fault);
    }
    let mut masker = Masker { pseudonyms: Pseudonyms::new(&originals, &case.text()), names: chosen, reach };
    let mut case = Case { masked: names.into(), ..case.clone() };
    for part in case.input.values_mut().flatten() {
        part.file.iter_mut().chain(&mut part.sheet).for_each(|name| *name = masker.within(name));
        let sound = part.records.iter_mut().filter(|record| record.flaw.is_none());
        sound.for_each(|record| masker.fields(&mut record.fields, false));
    }
    case.params.values_mut().for_each(|value| *value = masker.within(value));
    let mut ranked: Vec<(usize, Exchange)> = Vec::new();
    for Exchange { connection, mut question, mut answer } in std::mem::take(&mut case.answers) {
        masker.answer(&mut answer);
        masker.conditions(&mut question);
        let exchange = |question| Exchange { connection: connection.clone(), question, answer: answer.clone() };
        ranked.extend(masker.questions(&question).into_iter().map(exchange).enumerate());
    }
    // Anything may stand anywhere in a record that could not be read, and its message quotes from it.
    for record in case.input.values_mut().flatten().flat_map(|part| &mut part.records) {
        if let Some(flaw) = &mut record.flaw {
            masker.fields(&mut record.fields, true);
            flaw.reason = masker.wherever(&flaw.reason);
            flaw.resolution.iter_mut().for_each(|text| *text = masker.within(text));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    case.answers = ranked.into_iter().map(|(_, exchange)| exchange).collect();
    Ok(case)
}

/// Shows each text, number and date of the input and the answers, with the names of the fields that lead to it.
fn each_value<'c>(case: &'c Case, visit: &mut dyn FnMut(&[&'c str], &str)) {
    fn walk<'c>(cell: &'c Cell, names: &mut Vec<&'c str>, visit: &mut dyn FnMut(&[&'c str], &str)) {
        match cell {
            Cell::List { list } => list.iter().for_each(|item| walk(item, names, visit)),
            Cell::Record { record } => record.iter().for_each(|field| walk_field(field, names, visit)),
            Cell::Null | Cell::Bool(_) => {}
            Cell::Text(text)
            | Cell::Number { number: text }
            | Cell::Date { date: text }
            | Cell::DateTime { datetime: text } => {
                visit(names, text);
            }
        }
    }
    fn walk_field<'c>(
        (name, cell): &'c (String, Cell),
        names: &mut Vec<&'c str>,
        visit: &mut dyn FnMut(&[&'c str], &str),
    ) {
        names.push(name);
        walk(cell, names, visit);
        names.pop();
    }
    let records = case.input.values().flatten().flat_map(|part| &part.records);
    records.flat_map(|record| &record.fields).for_each(|field| walk_field(field, &mut Vec::new(), visit));
    let answers = case.answers.iter().flat_map(|exchange| DATA_PARTS.map(|part| exchange.answer.get(part)));
    answers.flatten().for_each(|data| walk(data, &mut Vec::new(), visit));
}

/// Changes each text, number and date. Of a number, only the digits before any exponent are shown.
fn each_text(cell: &mut Cell, change: &mut dyn FnMut(&str, bool) -> String) {
    match cell {
        Cell::Null | Cell::Bool(_) => {}
        Cell::List { list } => list.iter_mut().for_each(|item| each_text(item, change)),
        Cell::Record { record } => record.iter_mut().for_each(|(_, cell)| each_text(cell, change)),
        Cell::Text(text) => *text = change(text, true),
        Cell::Date { date: text } | Cell::DateTime { datetime: text } => {
            *text = Some(change(text, false))
                .filter(|changed| pipewright_record::DateTime::parse_iso(changed).is_some())
                .unwrap_or(text.clone());
        }
        Cell::Number { number } => {
            let (digits, exponent) = number.split_at(number.find(['e', 'E']).unwrap_or(number.len()));
            *number = change(digits, false) + exponent;
        }
    }
}

struct Masker<'m> {
    pseudonyms: Pseudonyms,
    names: HashSet<&'m str>,
    reach: Reach,
}

impl Masker<'_> {
    fn fields(&mut self, fields: &mut [(String, Cell)], is_masked: bool) {
        for (name, cell) in fields {
            let is_key = personal::words_of(name).last().is_some_and(|word| KEY_WORDS.contains(&word.as_str()));
            self.value(cell, is_masked || self.names.contains(name.as_str()), is_key);
            // Some JSON has ids or addresses for keys.
            if name.contains(|letter: char| letter == '@' || letter.is_ascii_digit()) && self.pseudonyms.knows(name) {
                *name = self.pseudonyms.mask(name);
            }
        }
    }

    fn value(&mut self, cell: &mut Cell, is_masked: bool, is_key: bool) {
        match cell {
            Cell::Record { record } => self.fields(record, is_masked),
            Cell::List { list } => list.iter_mut().for_each(|item| self.value(item, is_masked, is_key)),
            plain => each_text(plain, &mut |text, is_text| {
                let is_linked = is_key || self.reach == Reach::Everywhere || self.within(text) != text;
                match is_masked || (is_linked && self.pseudonyms.knows(text)) {
                    true => self.pseudonyms.mask(text),
                    false if is_text && !is_date(text) => self.within(text),
                    false => text.into(),
                }
            }),
        }
    }

    fn answer(&mut self, answer: &mut Cell) {
        let Cell::Record { record: parts } = answer else { return };
        for (part, cell) in parts {
            match part.as_str() {
                "status" | "columns" | "base64" => {}
                "refused" | "url" => each_text(cell, &mut |text, _| self.wherever(text)),
                _ => self.value(cell, false, false),
            }
        }
    }

    /// A lookup by a masked column must ask for the masked value, which leaves no doubt to try.
    fn conditions(&mut self, question: &mut Cell) {
        let Cell::Record { record: parts } = question else { return };
        let Some((_, Cell::Record { record })) = parts.iter_mut().find(|(part, _)| part == "where") else { return };
        for (column, cell) in record {
            if self.names.contains(column.as_str()) {
                self.value(cell, false, true);
            }
        }
    }

    /// Other text, with the masked values that are plainly in it replaced.
    fn within(&self, text: &str) -> String {
        self.chosen(text, &mut |is_telling| is_telling)
    }

    fn wherever(&self, text: &str) -> String {
        self.chosen(text, &mut |_| true)
    }

    fn chosen(&self, text: &str, is_chosen: &mut dyn FnMut(bool) -> bool) -> String {
        let words = words(text);
        let sightings = self.pseudonyms.sightings(&words).into_iter().filter(|it| is_chosen(it.is_telling));
        replaced(text, sightings.flat_map(|sighting| sighting.replacements))
    }

    /// What a question may have become, the likeliest first. In `/users/7?page=7`, only one 7 is from a record.
    fn questions(&self, question: &Cell) -> Vec<Cell> {
        let variant = |is_chosen: &mut dyn FnMut(bool) -> bool| {
            let mut question = question.clone();
            if let Cell::Record { record: parts } = &mut question {
                let filled = parts.iter_mut().filter(|(part, _)| FILLED_PARTS.contains(&part.as_str()));
                filled.for_each(|(_, cell)| each_text(cell, &mut |text, _| self.chosen(text, is_chosen)));
            }
            question
        };
        let mut doubts = 0;
        let whole = variant(&mut |_| {
            doubts += 1;
            true
        });
        if doubts > MOST_DOUBTS {
            return vec![whole, variant(&mut |is_telling| is_telling), question.clone()];
        }
        let mut choices: Vec<u32> = (0..1 << doubts).collect();
        choices.sort_by_key(|choice| choice.count_zeros());
        let with = |choice: u32| {
            let mut bits = (0..).map(|place| choice >> place & 1 == 1);
            variant(&mut |_| bits.next().unwrap_or(false))
        };
        choices.into_iter().map(with).collect()
    }
}
