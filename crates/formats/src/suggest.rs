//! Works out the settings for a file from a sample of it, for a person to look over.

use std::fs::File;
use std::path::Path as FilePath;

use indexmap::{IndexMap, IndexSet};
use pipewright_record::{Fault, Path, Record, Segment, Value};

use crate::piece::unreadable;
use crate::reader::text_input;
use crate::typed::{Guess, guess};
use crate::{ColumnType, Format, ReadOptions, Reader, json, xml};

/// How much of a document shows where its records are.
const SEARCHED_BYTES: usize = 4 << 20;
/// More paths than this are ids that stand as keys.
const MOST_PATHS: usize = 2_000;

/// What a sample suggests, given the options that it was read with.
#[derive(Default)]
pub struct Suggestion {
    pub columns: IndexMap<String, ColumnType>,
    pub lists: Vec<String>,
    /// The sheets with the widest one's columns, where others have different ones, and those others.
    pub sheets: Vec<String>,
    pub other_sheets: Vec<String>,
    /// Columns that are left as text until a setting says how they are spelt: the setting, the column and a value.
    pub doubts: Vec<(&'static str, String, String)>,
    /// Rows that a setting would leave out: the setting, its value and why.
    pub strays: Vec<(&'static str, usize, String)>,
}

/// The paths at which a JSON or XML file has records, the likeliest first. Empty is the top of the file.
pub fn record_paths(name: &str, path: &FilePath, format: Format) -> Result<Vec<String>, Fault> {
    let count = match format {
        Format::Json => json::count_records,
        Format::Xml => xml::count_records,
        _ => return Ok(Vec::new()),
    };
    let file = File::open(path).map_err(|error| unreadable(name, error))?;
    let counts = count(text_input(name, Box::new(file), format, &ReadOptions::default())?.peek(SEARCHED_BYTES)?.0);
    // What stands inside something that is repeated is more likely a part of a record than a record.
    let is_part = |path: &str| {
        let is_above = |above: &str| {
            above.is_empty() && !path.is_empty()
                || path.strip_prefix(above).is_some_and(|rest| rest.starts_with(['.', '[']))
        };
        counts.iter().any(|(above, count)| (*count > 1 || format == Format::Json && *count > 0) && is_above(above))
    };
    let mut paths: Vec<(&String, &usize)> = counts.iter().filter(|(_, count)| **count > 0).collect();
    paths.sort_by_cached_key(|(path, count)| (is_part(path), std::cmp::Reverse(**count), path.matches('.').count()));
    Ok(paths.into_iter().map(|(path, _)| path.clone()).collect())
}

pub fn suggest(name: &str, path: &FilePath, format: Format, options: &ReadOptions) -> Result<Suggestion, Fault> {
    let file = File::open(path).map_err(|error| unreadable(name, error))?;
    let mut reader = Reader::open_file(name, file, format, options)?;
    let mut suggestion = Suggestion::default();
    let names =
        |header: &Option<pipewright_record::Fields>| header.iter().flat_map(|it| it.members.keys().cloned()).collect();
    let headers: Vec<IndexSet<String>> = reader.sections.iter().map(|it| names(&it.header)).collect();
    // A cover sheet often comes first, and is narrower than the table.
    let Some(main) = (0..headers.len()).rev().max_by_key(|sheet| headers[*sheet].len()) else { return Ok(suggestion) };
    if headers.iter().any(|header| *header != headers[main]) {
        for (section, header) in reader.sections.iter().zip(&headers) {
            let kind = if *header == headers[main] { &mut suggestion.sheets } else { &mut suggestion.other_sheets };
            kind.extend(section.sheet.as_deref().map(String::from));
        }
    }
    let section = &mut reader.sections[main];
    section.survey(true)?;
    let strays = section.strays(true);
    let rows = |setting: &str| strays.iter().find(|stray| stray.setting == setting).map_or(0, |stray| stray.rows);
    section.leave_out(rows("skip_first"), rows("skip_last"));
    suggestion.strays = strays.into_iter().map(|stray| (stray.setting, stray.rows, stray.message)).collect();
    let usual_mark = section.usual_mark;
    section.with_deciding(|records, arena| {
        let mut sample = Sample {
            format,
            values: headers[main].iter().map(|name| (name.clone(), Vec::new())).collect(),
            lists: IndexSet::new(),
        };
        records.iter().for_each(|record| sample.collect(*record, &mut Vec::new()));
        suggestion.lists = sample.lists.into_iter().collect();
        for (column, values) in sample.values {
            let guessed = guess(&column, &values, options, usual_mark, arena);
            suggestion.take(column, guessed, &values, format);
        }
    });
    Ok(suggestion)
}

impl Suggestion {
    fn take(&mut self, column: String, guessed: Guess, values: &[Value], format: Format) {
        let kind = match guessed {
            Guess::Sure(kind) => kind,
            Guess::InDoubt { setting, value } => {
                self.doubts.push((setting, column.clone(), value));
                ColumnType::Text
            }
        };
        // JSON and Parquet have types of their own, and a number that they put in quotes is meant as text.
        let is_date_in_text = matches!(kind, ColumnType::Date | ColumnType::Datetime)
            && values.iter().any(|it| matches!(it, Value::Text(_)));
        if format.is_table() || is_date_in_text || format == Format::Xml && kind != ColumnType::Text {
            self.columns.insert(column, kind);
        }
    }
}

/// The values of a sample, by column.
struct Sample<'a> {
    format: Format,
    values: IndexMap<String, Vec<Value<'a>>>,
    lists: IndexSet<String>,
}

impl<'a> Sample<'a> {
    fn collect(&mut self, record: Record<'a>, trail: &mut Vec<&'a str>) {
        for (key, value) in record.entries() {
            if self.format.is_table() {
                self.values.get_mut(key).into_iter().for_each(|values| values.push(value));
            } else if key == "$text" && !trail.is_empty() && record.shape.keys().all(|key| key.starts_with(['@', '$']))
            {
                self.add(value, trail);
            } else {
                trail.push(key);
                self.add(value, trail);
                trail.pop();
            }
        }
    }

    fn add(&mut self, value: Value<'a>, trail: &mut Vec<&'a str>) {
        match value {
            Value::Record(record) => self.collect(*record, trail),
            Value::List(items) => {
                self.lists.extend((self.format == Format::Xml).then(|| trail.join(".")));
                items.iter().for_each(|item| self.add(*item, trail));
            }
            _ => {
                let path = Path::of(trail.iter().map(|key| Segment::Key(key.to_string())).collect()).to_string();
                if self.values.len() < MOST_PATHS || self.values.contains_key(&path) {
                    self.values.entry(path).or_default().push(value);
                }
            }
        }
    }
}
