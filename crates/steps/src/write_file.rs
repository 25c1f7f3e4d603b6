//! The `write_file` step.

use std::fs::File;
use std::path::Path;

use parking_lot::Mutex;
use pipewright_engine::{
    About, Action, Checker, Ending, Example, Family, Note, Operator, Outlet, RunContext, Sharding, Step, Worker,
};
use pipewright_formats::{
    Encoder, OutputFormat, ReadOptions, Reader, WriteOptions, Writer, check_sheet_name, element_name, is_gzip_name,
};
use pipewright_record::{Certainty, Diagnostic, Fault, Fields, Kind, Row};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::destination::Destination;

const LONGEST_SHEET_NAME: usize = 31;

/// Writes records to a table, a workbook, or a JSON, XML or Parquet file, which is replaced only when the whole run succeeds.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// The file, or `-` for standard output. `{{date}}` stands for the day of the run, and `.gz` compresses text.
    #[schemars(extend("x-editor" = "output-file"))]
    path: String,
    /// Needed only where the file's extension does not say. `excel_csv` is CSV that is safe to open in a spreadsheet.
    format: Option<OutputFormat>,
    /// In a workbook, the name of this step's sheet. Left out, it is the step's id. Other steps may write other sheets.
    #[schemars(extend("x-advanced" = true, "x-formats" = ["xlsx"]))]
    sheet: Option<String>,
    /// In XML, the element around all records. Left out, it is `records`.
    #[schemars(extend("x-advanced" = true, "x-formats" = ["xml"]))]
    root_element: Option<String>,
    /// In XML, the element around each record. Left out, it is `record`.
    #[schemars(extend("x-advanced" = true, "x-formats" = ["xml"]))]
    record_element: Option<String>,
    /// Whether to write `$recordId`, `$environment` and `$fileName` with each record.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    special_keys: bool,
    /// Whether a run whose sources gave no records may replace a file that has some.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    allow_empty: bool,
}

impl Step for WriteFile {
    const ABOUT: About = About {
        type_name: "write_file",
        title: "Write file",
        family: Family::Writer,
        icon: "file-output",
        ports: &[],
        starter: r#"{"path": "output.csv"}"#,
        example: Example {
            settings: r#"{"path": "people.csv"}"#,
            input: "{\"id\":1,\"home\":{\"town\":\"Oslo\"}}\n{\"id\":2,\"note\":\"new, unchecked\"}\n",
            output: "id,home.town,note\n1,Oslo,\n2,,\"new, unchecked\"\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.sharding(Sharding::Anyhow);
        let destination = Destination::check(&self.path, checker)?;
        let options = self.options(&destination, checker)?;
        let mut expected_columns = Vec::new();
        collect_columns(checker.input(), &[], &mut expected_columns);
        Action::operator(Output { settings: self, destination, options, expected_columns, writer: None })
    }
}

impl WriteFile {
    fn options(&self, destination: &Destination, checker: &mut Checker) -> Option<WriteOptions> {
        let name = &destination.name;
        let Some(format) = self.format.or_else(|| OutputFormat::of(name.as_ref())) else {
            let problem =
                Diagnostic::error("unknown-format", format!("the format for {name} cannot be told from its name"));
            checker.report(
                "format",
                problem.help("Set `format` to `csv`, `tsv`, `excel_csv`, `xlsx`, `json`, `jsonl`, `xml` or `parquet`."),
            );
            return None;
        };
        let mut options = WriteOptions { is_packed: is_gzip_name(name.as_ref()), ..format.into() };
        if options.is_packed && !format.read_as().is_text() {
            let problem = Diagnostic::error("bad-file", "this format is compressed already").help("Leave `.gz` out.");
            checker.report("path", problem);
        }
        for (setting, given, element) in [
            ("root_element", &self.root_element, &mut options.root_element),
            ("record_element", &self.record_element, &mut options.record_element),
        ] {
            let Some(given) = given else { continue };
            *element = element_name(given, &[]).into();
            if element != given {
                let problem = Diagnostic::error("bad-name", format!("`{given}` cannot name an element"));
                checker.report(setting, problem.suggest(element.as_str()));
            }
        }
        if format != OutputFormat::Xlsx {
            return destination.claim(checker).map(|()| options);
        }
        self.sheet
            .as_deref()
            .map(check_sheet_name)
            .transpose()
            .map_err(|problem| checker.report("sheet", problem))
            .ok()?;
        Some(WriteOptions { workbook: destination.claim_sheet(self.sheet.as_deref(), checker)?, ..options })
    }
}

/// The columns that records with these fields are sure to have, for the header of a table without records.
fn collect_columns(fields: &Fields, above: &[String], columns: &mut Vec<Vec<String>>) {
    for (name, member) in fields.members.iter().filter(|_| fields.certainty == Certainty::Fixed) {
        let path = [above, std::slice::from_ref(name)].concat();
        if member.kind == Kind::Record && !member.members.is_empty() {
            collect_columns(member, &path, columns);
        } else {
            columns.push(path);
        }
    }
}

struct Output {
    settings: WriteFile,
    destination: Destination,
    options: WriteOptions,
    expected_columns: Vec<Vec<String>>,
    /// Only a real run has one.
    writer: Option<Mutex<Writer>>,
}

impl Output {
    /// A file that cannot be read as records counts as having some.
    fn has_records(&self, path: &Path) -> bool {
        let Ok(file) = File::open(path) else { return true };
        let reader =
            Reader::open_file(&self.destination.name, file, self.options.format.read_as(), &ReadOptions::default());
        !reader.and_then(|mut reader| reader.survey()).is_ok_and(|survey| !survey.has_records)
    }
}

impl Operator for Output {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        let after_step = || run.place().step_id().chars().take(LONGEST_SHEET_NAME).collect();
        self.options.sheet = self.settings.sheet.clone().unwrap_or_else(after_step);
        self.options.is_cancelled = run.cancel().flag();
        let Destination { name, target } = &self.destination;
        let writer = run.write_access().map(|_| Writer::create(name, target, &self.options));
        self.writer = writer.transpose()?.map(Mutex::new);
        Ok(())
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(OutputWorker { output: self, encoder: Encoder::new(&self.options) }))
    }

    fn finish(&mut self, ending: &Ending) -> Result<(), Fault> {
        let Some(writer) = &self.writer else { return Ok(()) };
        let mut writer = writer.lock();
        self.destination
            .guard(ending, |path| writer.is_empty() && !self.settings.allow_empty && self.has_records(path))?;
        writer.finish(&self.expected_columns)
    }

    fn publish(&mut self) -> Result<(), Fault> {
        self.writer.take().map_or(Ok(()), |writer| writer.into_inner().publish())
    }
}

struct OutputWorker<'o> {
    output: &'o Output,
    encoder: Encoder<'o>,
}

impl Worker for OutputWorker<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        out.each(rows, |row, out| {
            let record =
                if self.output.settings.special_keys { row.with_special_keys(out.arena()) } else { row.record };
            if out.is_preview() {
                out.note(
                    &row,
                    Note::Output { target: self.output.destination.name.clone(), text: self.encoder.show(record)? },
                );
            } else {
                self.encoder.push(record)?;
            }
            out.pass(row)
        });
    }

    fn commit(&mut self) -> Result<(), Fault> {
        let Some(writer) = &self.output.writer else {
            self.encoder.discard();
            return Ok(());
        };
        writer.lock().commit(&mut self.encoder)
    }
}
