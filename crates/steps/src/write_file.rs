//! The `write_file` step.

use std::fs::File;
use std::path::Path;

use parking_lot::Mutex;
use pipewright_engine::{
    About, Action, Checker, Ending, Example, Family, Note, Operator, Outlet, RunContext, Step, Worker,
};
use pipewright_formats::{Encoder, OutputFormat, ReadOptions, Reader, Target, Writer};
use pipewright_record::{Certainty, Diagnostic, Fault, Fields, Kind, Row};
use schemars::JsonSchema;
use serde::Deserialize;

/// Writes records to a CSV, TSV, JSON or JSON Lines file, which is replaced only when the whole run succeeds.
#[derive(Deserialize, JsonSchema)]
pub struct WriteFile {
    /// The file, or `-` for standard output. Folders that are missing are made.
    #[schemars(extend("x-editor" = "output-file"))]
    path: String,
    /// Needed only where the file's extension does not say.
    format: Option<OutputFormat>,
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
        checker.identify(&self.path);
        let target = self.target(checker).map_err(|problem| checker.report("path", *problem)).ok()?;
        let name = if target == Target::StandardOutput { "standard output".into() } else { self.path.clone() };
        let Some(format) = self.format.or_else(|| OutputFormat::of(Path::new(&self.path))) else {
            let problem =
                Diagnostic::error("unknown-format", format!("the format for {name} cannot be told from its name"));
            checker.report("format", problem.help("Set `format` to `csv`, `tsv`, `json` or `jsonl`."));
            return None;
        };
        let mut expected_columns = Vec::new();
        collect_columns(checker.input(), &[], &mut expected_columns);
        Action::operator(Output { settings: self, name, target, format, expected_columns, writer: None })
    }
}

impl WriteFile {
    fn target(&self, checker: &mut Checker) -> Result<Target, Box<Diagnostic>> {
        let path = &self.path;
        let target = match path.as_str() {
            "" => Err(Diagnostic::error("missing-setting", "no file is chosen").help("Choose the file to write."))?,
            "-" => Target::StandardOutput,
            _ => Target::at(&checker.folder_of("path").join(path))
                .map_err(|error| Diagnostic::error("bad-file", format!("`{path}` cannot be written: {error}")))?,
        };
        let is_shareable = target == Target::Stream("/dev/null".into());
        match checker.claim(format!("{target:?}")) {
            Some(other) if !is_shareable => Err(Box::new(
                Diagnostic::error("shared-output", format!("the step `{other}` already writes to `{path}`"))
                    .help("Choose another file, or lead both branches into one writer."),
            )),
            _ => Ok(target),
        }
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
    name: String,
    target: Target,
    format: OutputFormat,
    expected_columns: Vec<Vec<String>>,
    /// Only a real run has one.
    writer: Option<Mutex<Writer>>,
}

impl Output {
    /// A file that cannot be read as records counts as having some.
    fn target_has_records(&self) -> bool {
        let Target::File(path) = &self.target else { return false };
        let Ok(file) = File::open(path) else { return path.exists() };
        let reader = Reader::open(&self.name, Box::new(file), self.format.read_as(), &ReadOptions::default());
        !reader.and_then(|mut reader| reader.survey()).is_ok_and(|survey| !survey.has_records)
    }
}

impl Operator for Output {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        let writer = run.write_access().map(|_| Writer::create(&self.name, &self.target, self.format));
        self.writer = writer.transpose()?.map(Mutex::new);
        Ok(())
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        Ok(Box::new(OutputWorker { output: self, encoder: Encoder::new(self.format) }))
    }

    fn finish(&mut self, ending: &Ending) -> Result<(), Fault> {
        let Some(writer) = &self.writer else { return Ok(()) };
        let mut writer = writer.lock();
        if ending.source_records == 0 && writer.is_empty() && !self.settings.allow_empty && self.target_has_records() {
            return Err(Fault::new(format!(
                "the sources gave no records, so {}, which has some, was left as it is",
                self.name
            ))
            .error("No records")
            .resolution("See why the input is empty. If it may be, set `allow_empty`.")
            .setting("allow_empty"));
        }
        writer.finish(&self.expected_columns)
    }

    fn publish(&mut self) -> Result<(), Fault> {
        self.writer.take().map_or(Ok(()), |writer| writer.into_inner().publish())
    }
}

struct OutputWorker<'o> {
    output: &'o Output,
    encoder: Encoder,
}

impl Worker for OutputWorker<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        out.each(rows, |row, out| {
            let record =
                if self.output.settings.special_keys { row.with_special_keys(out.arena()) } else { row.record };
            if out.is_preview() {
                out.note(&row, Note::Output { target: self.output.name.clone(), text: self.encoder.show(record)? });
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
