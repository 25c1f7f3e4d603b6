//! How bytes are to be read as records, for any source to flatten into its settings.

use indexmap::IndexMap;
use pipewright_engine::Checker;
use pipewright_formats::{
    Area, ColumnType, DateOrder, DecimalMark, Format, ReadOptions, delimiter_named, encoding_named,
};
use pipewright_record::{Diagnostic, Path, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct ReadSettings {
    /// Needed only where neither the extension nor a content type says.
    pub format: Option<Format>,
    /// The columns that the pipeline relies on, each with its type. In CSV, all others are text.
    #[serde(default)]
    #[schemars(extend("x-editor" = "columns"))]
    columns: IndexMap<String, ColumnType>,
    /// In JSON and XML, the path to the records, such as `data.items`. In XML it starts with the root element.
    #[schemars(extend("x-formats" = ["json", "jsonl", "xml"]))]
    select: Option<String>,
    /// In a workbook, the sheets to read. Left out, all that are visible are read.
    #[serde(default)]
    #[schemars(extend("x-formats" = ["xlsx", "xls", "ods"]))]
    sheets: Vec<String>,
    /// In a workbook, the cells to read from each sheet, such as `B3:F20`, or `B3:F` to the last row.
    #[schemars(extend("x-advanced" = true, "x-formats" = ["xlsx", "xls", "ods"]))]
    range: Option<String>,
    /// In a workbook, the name of a table or a range to read instead of whole sheets.
    #[schemars(extend("x-advanced" = true, "x-formats" = ["xlsx", "xls", "ods"]))]
    table: Option<String>,
    /// In JSON and XML, fields to add from above the records, each with its path from the top, such as `invoices.currency`.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true, "x-formats" = ["json", "jsonl", "xml"]))]
    ancestors: IndexMap<String, String>,
    /// In XML, the elements that are a list even where there is only one.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true, "x-formats" = ["xml"]))]
    lists: Vec<String>,
    /// How the file was saved, such as `windows-1252`. Left out, it is UTF-8 unless the file says otherwise.
    #[schemars(extend("x-advanced" = true, "x-formats" = ["csv", "tsv", "json", "jsonl", "xml"]))]
    encoding: Option<String>,
    /// The character between cells, or `tab`. Commas, semicolons, tabs and pipes are found without it.
    #[schemars(extend("x-advanced" = true, "x-formats" = ["csv", "tsv"]))]
    delimiter: Option<String>,
    /// Whether to drop the spaces around a cell that is not in quotes.
    #[serde(default = "trims_by_default")]
    #[schemars(extend("x-advanced" = true, "x-formats" = ["csv", "tsv", "xlsx", "xls", "ods"]))]
    trim: bool,
    /// How to read a date such as 03/04/2026. Needed only where no date in the column shows it.
    #[schemars(extend("x-advanced" = true))]
    date_order: Option<DateOrder>,
    /// The mark before a number's decimals. Needed only where no number in the column shows it.
    #[schemars(extend("x-advanced" = true))]
    decimal_mark: Option<DecimalMark>,
    /// The line or row that names the columns, counting from 1, or 0 if none does. Titles above it are found without this.
    #[schemars(extend("x-advanced" = true, "x-formats" = ["csv", "tsv", "xlsx", "xls", "ods"]))]
    header_row: Option<u64>,
    /// How many records to leave out at the start of each file or sheet, such as a row of units.
    #[schemars(extend("x-advanced" = true))]
    skip_first: Option<usize>,
    /// How many records to leave out at the end of each file or sheet, such as a row of totals.
    #[schemars(extend("x-advanced" = true))]
    skip_last: Option<usize>,
}

fn trims_by_default() -> bool {
    ReadOptions::default().trim
}

impl ReadSettings {
    /// For [`pipewright_formats::Reader::open`].
    pub fn options(&self, checker: &mut Checker) -> Option<ReadOptions> {
        let encoding = self.encoding.as_deref().map(encoding_named).transpose();
        let encoding = encoding.map_err(|problem| checker.report("encoding", problem));
        let delimiter = self.delimiter.as_deref().map(delimiter_named).transpose();
        let delimiter = delimiter.map_err(|problem| checker.report("delimiter", problem));
        let range =
            self.range.as_deref().map(Area::named).transpose().map_err(|problem| checker.report("range", problem));
        if self.table.is_some() && (self.range.is_some() || !self.sheets.is_empty()) {
            let problem = Diagnostic::error("clashing-settings", "a named table has its own sheet and range");
            checker.report("table", problem.help("Leave out `sheets` and `range`."));
        }
        for name in self.ancestors.keys() {
            if let Some(problem) = Checker::unwritable(&Path::parse(name)) {
                checker.report_key(Setting::from("ancestors").join(name), problem);
            }
        }
        Some(ReadOptions {
            columns: self.columns.clone(),
            encoding: encoding.ok()?,
            delimiter: delimiter.ok()?,
            trim: self.trim,
            date_order: self.date_order,
            decimal_mark: self.decimal_mark,
            header_row: self.header_row,
            skip_first: self.skip_first.unwrap_or(0),
            skip_last: self.skip_last.unwrap_or(0),
            refuses_totals: self.skip_last.is_none(),
            select: self.select.clone(),
            lists: self.lists.clone(),
            ancestors: self.ancestors.clone(),
            sheets: self.sheets.clone(),
            range: range.ok()?,
            table: self.table.clone(),
            ..ReadOptions::default()
        })
    }

    /// Whether a reader's warning about a setting has been answered, by a 0 that says every row is a record.
    pub fn answers(&self, setting: &str) -> bool {
        matches!((setting, self.skip_first, self.skip_last), ("skip_first", Some(0), _) | ("skip_last", _, Some(0)))
    }
}
