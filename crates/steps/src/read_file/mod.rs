//! The `read_file` source.

mod files;
mod stream;

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use pipewright_engine::{About, Action, Cancel, Checker, Example, Family, Reading, RunContext, Source, Step};
use pipewright_formats::{
    ColumnType, DateOrder, DecimalMark, Format, ReadOptions, Reader, delimiter_named, encoding_named,
};
use pipewright_record::{Certainty, Chunk, ChunkReader, Diagnostic, Fault, Fields, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

use files::{Input, Kind};

/// How many of the files that a pattern matches are looked at by the check.
const MOST_SURVEYED_FILES: usize = 16;

/// Reads records from CSV, TSV, JSON, JSON Lines or XML files of any size.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    /// The file, a pattern such as `exports/*.csv` for several, or `-` for standard input.
    #[schemars(extend("x-editor" = "input-file"))]
    path: String,
    /// Needed only where the file's extension does not say.
    format: Option<Format>,
    /// The columns that the pipeline relies on, each with its type. In a table, all others are text.
    #[serde(default)]
    #[schemars(extend("x-editor" = "columns"))]
    columns: IndexMap<String, ColumnType>,
    /// In JSON and XML, the path to the records, such as `data.items`. In XML it starts with the root element.
    select: Option<String>,
    /// In XML, the elements that are a list even where there is only one.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    lists: Vec<String>,
    /// How the file was saved, such as `windows-1252`. Left out, it is UTF-8 unless the file says otherwise.
    #[schemars(extend("x-advanced" = true))]
    encoding: Option<String>,
    /// The character between cells, or `tab`. Commas, semicolons, tabs and pipes are found without it.
    #[schemars(extend("x-advanced" = true))]
    delimiter: Option<String>,
    /// Whether to drop the spaces around a cell that is not in quotes.
    #[serde(default = "trims_by_default")]
    #[schemars(extend("x-advanced" = true))]
    trim: bool,
    /// How to read a date such as 03/04/2026. Needed only where no date in the column shows it.
    #[schemars(extend("x-advanced" = true))]
    date_order: Option<DateOrder>,
    /// The mark before a number's decimals. Needed only where no number in the column shows it.
    #[schemars(extend("x-advanced" = true))]
    decimal_mark: Option<DecimalMark>,
    /// The line that names the columns, counting from 1, or 0 if none does. Titles above it are found without this.
    #[schemars(extend("x-advanced" = true))]
    header_row: Option<u64>,
    /// How many records to leave out at the end of each file, such as a row of totals.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    skip_last: usize,
}

fn trims_by_default() -> bool {
    ReadOptions::default().trim
}

impl Step for ReadFile {
    const ABOUT: About = About {
        type_name: "read_file",
        title: "Read file",
        family: Family::Source,
        icon: "file-input",
        ports: &[],
        starter: r#"{"path": ""}"#,
        example: Example {
            settings: r#"{"path": "stock.csv", "columns": {"price": "decimal", "counted": "date"}}"#,
            input: "Bin;Price;Counted\n007;1.250,50;31.01.2026\n",
            output: "{\"Bin\":\"007\",\"price\":1250.50,\"counted\":\"2026-01-31\"}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.output(Fields::unknown());
        let inputs = files::find(&self.path, checker.folder_of("path"), self.format);
        let inputs = inputs.map_err(|(setting, problem)| checker.report(setting, *problem)).ok();
        checker.identify(&self.path);
        checker.reads_files(inputs.iter().flatten().filter_map(Input::path));
        let options = self.options(checker)?;
        let mut source = Inputs { unread: inputs?.into(), current: None, options, cancel: Arc::default() };
        let is_stdin = source.unread.front().is_some_and(|input| input.kind == Kind::StandardInput);
        if is_stdin && let Some(other) = checker.claim("standard input") {
            let message = format!("the step `{other}` already reads standard input");
            checker
                .report("path", Diagnostic::error("shared-input", message).help("Connect both branches to that step."));
            return None;
        }
        source.survey(checker).map_err(|fault| report(fault, checker)).ok()?;
        Action::source(source)
    }
}

impl ReadFile {
    fn options(self, checker: &mut Checker) -> Option<ReadOptions> {
        let encoding = self.encoding.as_deref().map(encoding_named).transpose();
        let encoding = encoding.map_err(|problem| checker.report("encoding", problem));
        let delimiter = self.delimiter.as_deref().map(delimiter_named).transpose();
        let delimiter = delimiter.map_err(|problem| checker.report("delimiter", problem));
        Some(ReadOptions {
            columns: self.columns,
            encoding: encoding.ok()?,
            delimiter: delimiter.ok()?,
            trim: self.trim,
            date_order: self.date_order,
            decimal_mark: self.decimal_mark,
            header_row: self.header_row,
            skip_last: self.skip_last,
            select: self.select,
            lists: self.lists,
            ..ReadOptions::default()
        })
    }
}

fn report(fault: Fault, checker: &mut Checker) {
    let setting = if fault.setting.0.is_empty() { Setting::from("path") } else { fault.setting.clone() };
    match setting.0[0].as_str() {
        "columns" => checker.report_key(setting, fault.into_diagnostic("unknown-column")),
        "select" => checker.report(setting, fault.into_diagnostic("nothing-selected")),
        "encoding" => checker.report(setting, fault.into_diagnostic("wrong-encoding")),
        "path" => checker.report(setting, fault.into_diagnostic("bad-file")),
        _ => checker.report(setting, fault.into_diagnostic("ambiguous-file")),
    }
}

/// The files of one step, read one after another.
struct Inputs {
    unread: VecDeque<Input>,
    current: Option<Reader>,
    options: ReadOptions,
    /// Empty until the run starts, though the check may have opened a stream before.
    cancel: Arc<OnceLock<Cancel>>,
}

impl Inputs {
    /// Tells the checker what the first files hold. The very first stays open for the run, as a stream must.
    fn survey(&mut self, checker: &mut Checker) -> Result<(), Fault> {
        let mut fields: Option<Fields> = None;
        for (place, input) in self.unread.iter().enumerate().take(MOST_SURVEYED_FILES) {
            if !matches!(input.kind, Kind::File { .. }) && !checker.may_read_stdin() {
                checker.remark("Its fields are known only when the runner reads it.");
                return Ok(());
            }
            let mut reader = input.open(&self.options, &self.cancel)?;
            let survey = reader.survey()?;
            survey.warnings.into_iter().for_each(|(setting, warning)| checker.report(setting, warning));
            if survey.fields.certainty != Certainty::Unknown || survey.has_records {
                fields.get_or_insert_with(|| survey.fields.clone()).merge(&survey.fields);
            }
            if place == 0 {
                self.current = Some(reader);
            }
        }
        let mut fields = fields.unwrap_or_else(Fields::unknown);
        if self.unread.len() > MOST_SURVEYED_FILES {
            fields.certainty = fields.certainty.min(Certainty::Sampled);
        }
        checker.output(fields);
        Ok(())
    }
}

impl Source for Inputs {
    fn open(mut self: Box<Self>, run: &RunContext) -> Result<Reading, Fault> {
        self.cancel.get_or_init(|| run.cancel().clone());
        let total_bytes = self.unread.iter().map(Input::size).sum();
        if self.current.is_none() {
            let fault = Fault::new("standard input and pipes can be read only by the runner");
            return Err(fault
                .resolution("Choose a file to design with, for example through a parameter.")
                .setting("path"));
        }
        self.unread.pop_front();
        Ok(Reading { chunks: self, total_bytes })
    }
}

impl ChunkReader for Inputs {
    fn next_chunk(&mut self) -> Result<Option<Box<dyn Chunk>>, Fault> {
        while let Some(reader) = &mut self.current {
            if let Some(chunk) = reader.next_chunk()? {
                return Ok(Some(chunk));
            }
            self.current = self.unread.pop_front().map(|input| input.open(&self.options, &self.cancel)).transpose()?;
        }
        Ok(None)
    }
}
