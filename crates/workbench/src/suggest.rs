//! The source for a file that is dropped on the canvas.

use std::path::Path;

use pipewright_engine::literal;
use pipewright_formats::suggest::{Suggestion, record_paths, suggest};
use pipewright_formats::{ColumnType, DateOrder, DecimalMark, Format, ReadOptions};
use serde::Serialize;
use serde_json::{Value as Json, json};
use ts_rs::TS;

use crate::path_setting;

const MOST_OTHER_PATHS: usize = 3;

#[derive(Clone, Debug, Serialize, TS)]
pub struct SuggestedSource {
    /// The settings of a `read_file` step, as a JSON object.
    pub settings: String,
    pub offers: Vec<Offer>,
}

/// Something that only the user can decide.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Offer {
    /// What was noticed, as a sentence.
    pub message: String,
    pub choices: Vec<OfferChoice>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct OfferChoice {
    /// For a button.
    pub label: String,
    /// A JSON merge patch for the step's settings: objects merge, null removes, anything else replaces.
    pub patch: String,
}

/// A file that cannot be read gives just its `path`, and the check then says why.
pub fn suggest_source(path: &Path, folder: Option<&Path>) -> SuggestedSource {
    let setting = folder.map_or_else(|| literal(&path.to_string_lossy()), |folder| path_setting(path, folder));
    let (mut settings, mut offers) = (json!({"path": setting}), Vec::new());
    if let Some(format) = Format::of(path).filter(|_| path.is_file()) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Dropped { name: &name, path, format }.suggest(&mut settings, &mut offers);
    }
    SuggestedSource { settings: settings.to_string(), offers }
}

struct Dropped<'d> {
    name: &'d str,
    path: &'d Path,
    format: Format,
}

impl Dropped<'_> {
    fn sample(&self, options: &ReadOptions) -> Option<Suggestion> {
        suggest(self.name, self.path, self.format, options).ok()
    }

    fn suggest(&self, settings: &mut Json, offers: &mut Vec<Offer>) -> Option<()> {
        let paths = record_paths(self.name, self.path, self.format).ok()?;
        let selecting = |path: &String| ReadOptions {
            select: Some(path.clone()).filter(|it| !it.is_empty()),
            ..Default::default()
        };
        let options = paths.first().map(selecting).unwrap_or_default();
        let found = self.sample(&options)?;
        let own = settings_of(&options, &found);
        settings.as_object_mut()?.extend(own.as_object()?.clone().into_iter().filter(|(_, value)| !value.is_null()));

        offers.extend(found.strays.iter().map(|(setting, rows, message)| Offer {
            message: format!("{message}."),
            choices: vec![choice("Leave out", json!({*setting: rows})), choice("Keep", json!({*setting: 0}))],
        }));
        offers.extend(["date_order", "decimal_mark"].into_iter().filter_map(|it| self.spellings(it, &options, &found)));
        let instead = |label: String, other: ReadOptions| {
            let mut patch = settings_of(&other, &self.sample(&other)?);
            for name in own["columns"].as_object().into_iter().flat_map(|columns| columns.keys()) {
                // Naming it is enough: a column that the other records lack is then null, and so removed.
                let _ = &mut patch["columns"][name];
            }
            Some(choice(&label, patch))
        };
        let other_paths = paths
            .iter()
            .skip(1)
            .take(MOST_OTHER_PATHS)
            .filter_map(|path| instead(format!("Read {path}"), selecting(path)));
        let other_sheets = found.other_sheets.iter().take(MOST_OTHER_PATHS).filter_map(|sheet| {
            instead(format!("Read {sheet}"), ReadOptions { sheets: vec![sheet.clone()], ..Default::default() })
        });
        let message = match self.format.is_workbook() {
            true => format!("{}: sheets with other columns are left out.", self.name),
            false => format!("{} has records in other places too.", self.name),
        };
        offers.extend(
            Some(Offer { message, choices: other_paths.chain(other_sheets).collect() })
                .filter(|it| !it.choices.is_empty()),
        );
        Some(())
    }

    /// Each answer to a doubt, with the types that it gives to the columns which are text until then.
    fn spellings(&self, setting: &str, options: &ReadOptions, found: &Suggestion) -> Option<Offer> {
        let doubts = || found.doubts.iter().filter(|(own, ..)| *own == setting);
        let (_, column, value) = doubts().next()?;
        let order = |order| ReadOptions { date_order: Some(order), ..options.clone() };
        let mark = |mark| ReadOptions { decimal_mark: Some(mark), ..options.clone() };
        let answers = match setting {
            "date_order" => [
                ("Day first", "day_first", order(DateOrder::DayFirst)),
                ("Month first", "month_first", order(DateOrder::MonthFirst)),
            ],
            _ => [("Decimal point", ".", mark(DecimalMark::Point)), ("Decimal comma", ",", mark(DecimalMark::Comma))],
        };
        let choices = answers.into_iter().filter_map(|(label, answer, options)| {
            let settled = self.sample(&options)?.columns;
            // The setting holds for every column, and another may show that it is wrong.
            if settled.iter().any(|(name, kind)| *kind == ColumnType::Text && found.columns.get(name) != Some(kind)) {
                return None;
            }
            let is_changed = |(name, kind): &(&String, &_)| found.columns.get(*name) != Some(*kind);
            let columns: Json =
                settled.iter().filter(is_changed).map(|(name, kind)| (literal(name), json!(kind))).collect();
            Some(choice(label, json!({setting: answer, "columns": columns})))
        });
        let message = format!("{}: `{value}` in `{column}` can be read in two ways, so it stays text.", self.name);
        Some(Offer { message, choices: choices.collect() }).filter(|offer| !offer.choices.is_empty())
    }
}

/// Null for what is not needed.
fn settings_of(options: &ReadOptions, found: &Suggestion) -> Json {
    let list = |names: &[String]| (!names.is_empty()).then(|| names.iter().map(|name| literal(name)).collect::<Json>());
    let columns = found.columns.iter().map(|(name, kind)| (literal(name), json!(kind)));
    json!({
        "sheets": list(&options.sheets).or(list(&found.sheets)),
        "select": options.select.as_deref().map(literal),
        "lists": list(&found.lists),
        "columns": (!found.columns.is_empty()).then(|| columns.collect::<Json>()),
    })
}

fn choice(label: &str, patch: Json) -> OfferChoice {
    OfferChoice { label: label.into(), patch: patch.to_string() }
}
