//! The `read_file` source.

mod files;
mod settings;
mod stream;

use std::collections::VecDeque;

use pipewright_engine::{About, Action, Cancel, Checker, Example, Family, Reading, RunContext, Sharding, Source, Step};
use pipewright_formats::{ReadOptions, Reader, side_by_side};
use pipewright_record::{Certainty, Chunk, ChunkReader, Diagnostic, Fault, Fields, Setting, Severity};
use schemars::JsonSchema;
use serde::Deserialize;

use files::{Input, Kind};
pub use settings::ReadSettings;

/// How many of the files that a pattern matches are looked at by the check.
const MOST_SURVEYED_FILES: usize = 16;
/// Opening a small file is most of the work on it, so this many are opened side by side, within this size.
const OPENED_AT_ONCE: usize = 32;
const OPENED_BYTES: u64 = 256 << 10;

/// Reads records from CSV, TSV, Excel, OpenDocument, JSON, JSON Lines, XML or Parquet files.
#[derive(Deserialize, JsonSchema)]
pub struct ReadFile {
    /// The file, a pattern such as `exports/*.csv` for several, or `-` for standard input.
    #[schemars(extend("x-editor" = "input-file"))]
    path: String,
    #[serde(flatten)]
    settings: ReadSettings,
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
        checker.sharding(Sharding::Anyhow);
        checker.output(Fields::unknown());
        let inputs = files::find(&self.path, self.settings.format, checker);
        let inputs = match inputs {
            Err((setting, problem)) if checker.has_stand_in() && problem.code == "missing-file" => {
                checker.report(setting, Diagnostic { severity: Severity::Warning, ..*problem });
                Some(Vec::new())
            }
            found => found.map_err(|(setting, problem)| checker.report(setting, *problem)).ok(),
        };
        checker.identify(&self.path);
        checker.reads_files(inputs.iter().flatten().filter_map(Input::path));
        let options = self.settings.options(checker)?;
        let (settings, cancel) = (self.settings, checker.cancel().clone());
        let mut source =
            Inputs { unread: inputs?.into(), current: None, opened: VecDeque::new(), settings, options, cancel };
        let is_stdin = source.unread.front().is_some_and(|input| input.kind == Kind::StandardInput);
        if is_stdin && let Some(other) = checker.claim("standard input") {
            let message = format!("the step `{other}` already reads standard input");
            checker
                .report("path", Diagnostic::error("shared-input", message).help("Connect both branches to that step."));
            return None;
        }
        if checker.has_stand_in() {
            return Action::source(source);
        }
        match checker.survey(|checker| source.survey(checker)) {
            // The run says that it was cancelled, which is no problem of the pipeline.
            Err(_) if source.cancel.is_cancelled() => {}
            surveyed => surveyed.map_err(|fault| report(fault, checker)).ok()?,
        }
        Action::source(source)
    }
}

fn report(fault: Fault, checker: &mut Checker) {
    let setting = if fault.setting.0.is_empty() { Setting::from("path") } else { fault.setting.clone() };
    match setting.0[0].as_str() {
        "columns" => checker.report_key(setting, fault.into_diagnostic("unknown-column")),
        "sheets" | "table" => checker.report(setting, fault.into_diagnostic("unknown-sheet")),
        "select" | "ancestors" => checker.report(setting, fault.into_diagnostic("nothing-selected")),
        "encoding" => checker.report(setting, fault.into_diagnostic("wrong-encoding")),
        "path" => checker.report(setting, fault.into_diagnostic("bad-file")),
        _ => checker.report(setting, fault.into_diagnostic("ambiguous-file")),
    }
}

/// The files of one step, read one after another.
struct Inputs {
    unread: VecDeque<Input>,
    current: Option<Reader>,
    /// Those between the current and the unread ones.
    opened: VecDeque<Result<Reader, Fault>>,
    settings: ReadSettings,
    options: ReadOptions,
    cancel: Cancel,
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
            let warnings = survey.warnings.into_iter().filter(|(setting, _)| !self.settings.answers(setting));
            warnings.for_each(|(setting, warning)| checker.report(setting, warning));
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

    fn next_reader(&mut self) -> Option<Result<Reader, Fault>> {
        if self.opened.is_empty() && !self.unread.is_empty() {
            let mut bytes = 0;
            let small = self.unread.iter().take(OPENED_AT_ONCE).map_while(Input::size).take_while(|size| {
                bytes += size;
                bytes <= OPENED_BYTES
            });
            let (count, options, cancel) = (small.count().max(1), &self.options, &self.cancel);
            let open = |input: Input| input.open(options, cancel).map(Reader::started);
            self.opened = side_by_side(self.unread.drain(..count).collect(), open).into();
        }
        self.opened.pop_front()
    }
}

impl Source for Inputs {
    fn open(mut self: Box<Self>, run: &RunContext) -> Result<Reading, Fault> {
        self.cancel = run.cancel().clone();
        let total_bytes = self.unread.iter().map(Input::size).sum();
        // A preview may have skipped the survey, which opens it.
        if let (None, Some(first @ Input { kind: Kind::File { .. }, .. })) = (&self.current, self.unread.front()) {
            self.current = Some(first.open(&self.options, &self.cancel)?);
        }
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
            let chunk = reader.next_chunk()?;
            for (_, warning) in reader.late_warnings().iter().filter(|(setting, _)| !self.settings.answers(setting)) {
                tracing::warn!("{}. {}", warning.message, warning.help.as_deref().unwrap_or_default());
            }
            if chunk.is_some() {
                return Ok(chunk);
            }
            self.current = self.next_reader().transpose()?;
        }
        Ok(None)
    }
}
