//! The `script` step.

use std::time::Duration;

use pipewright_engine::{About, Action, Cancel, Checker, Example, Family, Note, Operator, Outcome, Outlet};
use pipewright_engine::{RunContext, Schedule, Step, Worker};
use pipewright_record::{Diagnostic, Fault, Fields, Row};
use pipewright_script::{Language, Limits, OVER_LIMIT, Runner, Source};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::code_file;
use crate::deletion::DeletionMark;

/// Changes each record with a function in JavaScript or Rhai.
#[derive(Deserialize, JsonSchema)]
pub struct Script {
    /// The language of the script. Left out, it is Rhai for a `.rhai` file and otherwise JavaScript.
    language: Option<Language>,
    /// A function that takes a record and returns a record, a list of records, or an empty list to drop it.
    #[schemars(extend("x-editor" = "script"))]
    code: Option<String>,
    /// A file that holds the script, in place of `code`.
    #[schemars(extend("x-editor" = "input-file", "x-advanced" = true))]
    file: Option<String>,
    /// The function to call with each record.
    #[serde(default = "usual_function")]
    #[schemars(extend("x-advanced" = true))]
    function: String,
    /// Runs JavaScript that was written for another tool as it ran there: not in strict mode, with nothing frozen,
    /// without the function library, and in order on one core.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    classic: bool,
    /// How many seconds the script may take over one record.
    #[serde(default = "usual_seconds")]
    #[schemars(range(min = 1, max = 86_400), extend("x-advanced" = true))]
    time_limit: u64,
    /// How many megabytes the script may use on each core.
    #[serde(default = "usual_megabytes")]
    #[schemars(range(min = 8, max = 65_536), extend("x-advanced" = true))]
    memory_limit: usize,
}

fn usual_function() -> String {
    "xform".into()
}

fn usual_seconds() -> u64 {
    Limits::default().time.as_secs()
}

fn usual_megabytes() -> usize {
    Limits::default().memory_bytes >> 20
}

impl Step for Script {
    const ABOUT: About = About {
        type_name: "script",
        title: "Script",
        family: Family::Logic,
        icon: "code",
        ports: &[],
        starter: r#"{"language": "js", "code": "function xform(record) {\n  return record;\n}\n"}"#,
        example: Example {
            settings: r#"{"language": "js", "code": "const xform = (r) => r.sizes.split('/').map((size) => ({sku: r.sku, size}))"}"#,
            input: r#"{"sku": "K7", "sizes": "S/M"}"#,
            output: "{\"sku\":\"K7\",\"size\":\"S\"}\n{\"sku\":\"K7\",\"size\":\"M\"}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        // The script may return anything. The fields that came in are only the likeliest, and serve as suggestions.
        let mut output = Fields::unknown();
        output.members.extend(checker.input().members.iter().map(|(name, field)| (name.clone(), doubted(field))));
        checker.output(output);

        let home = Home { file: self.file.filter(|file| !file.is_empty()) };
        let code = home.read(self.code, checker).map_err(|problem| checker.report(home.setting(), problem)).ok()?;
        let is_rhai_file = home.file.as_ref().is_some_and(|file| file.to_lowercase().ends_with(".rhai"));
        let source = Source {
            language: self.language.unwrap_or(if is_rhai_file { Language::Rhai } else { Language::Js }),
            code,
            function: self.function,
            is_classic: self.classic,
            params: checker.params().clone(),
            limits: Limits { time: Duration::from_secs(self.time_limit), memory_bytes: self.memory_limit << 20 },
        };
        if source.is_classic && source.language == Language::Rhai {
            checker.report("classic", Diagnostic::error("not-javascript", "`classic` is for JavaScript only"));
        }
        let script = pipewright_script::Script::check(source)
            .map_err(|fault| checker.report(home.setting(), home.place(fault).into_diagnostic("script")))
            .ok()?;
        checker.remark(match script.state() {
            Some(why) => format!("Runs in order on one core, because {why}."),
            None => "Runs on all cores: it keeps nothing between records.".into(),
        });
        Action::operator(Scripted { script, home, cancel: Cancel::default() })
    }
}

fn doubted(field: &Fields) -> Fields {
    let members = field.members.iter().map(|(name, member)| (name.clone(), doubted(member))).collect();
    Fields { kind: field.kind, members, ..Fields::unknown() }
}

/// Where the code is kept: in a file, or in the pipeline.
struct Home {
    file: Option<String>,
}

impl Home {
    fn setting(&self) -> &'static str {
        if self.file.is_some() { "file" } else { "code" }
    }

    fn read(&self, code: Option<String>, checker: &Checker) -> Result<String, Diagnostic> {
        match (code.filter(|code| !code.trim().is_empty()), &self.file) {
            (Some(code), None) => Ok(code),
            (None, Some(file)) => code_file::read(file, checker),
            (None, None) => Err(Diagnostic::error("missing-setting", "the step has no script")
                .help("Write one in `code`, or name a `file`.")),
            (Some(_), Some(_)) => {
                Err(Diagnostic::error("two-scripts", "the step has both `code` and a `file`")
                    .help("Clear one of them."))
            }
        }
    }

    fn place(&self, mut fault: Fault) -> Fault {
        if let Some(file) = &self.file {
            let mark = if fault.range.take().is_some() { ',' } else { ':' };
            fault.reason = format!("{file}{mark} {}", fault.reason);
        }
        fault.setting(self.setting())
    }
}

struct Scripted {
    script: pipewright_script::Script,
    home: Home,
    cancel: Cancel,
}

impl Operator for Scripted {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.cancel = run.cancel().clone();
        Ok(())
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let runner = self.script.runner(self.cancel.flag()).map_err(|fault| self.home.place(fault))?;
        Ok(Box::new(ScriptWorker { runner, home: &self.home }))
    }

    fn schedule(&self) -> Schedule {
        if self.script.state().is_some() { Schedule::OneWorker } else { Schedule::Parallel }
    }
}

struct ScriptWorker<'s> {
    runner: Box<dyn Runner + 's>,
    home: &'s Home,
}

impl Worker for ScriptWorker<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let mark = DeletionMark::default();
        self.runner.run(rows, out.arena(), &mut |pipewright_script::Outcome { row, records, logs }| {
            logs.into_iter().for_each(|text| out.note(&row, Note::Log { text }));
            let result = match records {
                Ok([]) => Ok(Outcome::Filtered),
                Ok(records) => records.iter().try_fold(Outcome::Handled, |_, record| {
                    out.pass(row.with(mark.carry(row.record, *record, out.arena())?))
                }),
                // A preview goes on after a fault, and would wait out the limit again for each record.
                Err(fault) if out.is_preview() && fault.error.as_deref() == Some(OVER_LIMIT) => Err(fault.fatal()),
                Err(fault) => Err(fault),
            };
            out.settle(row, result.map_err(|fault| self.home.place(fault)));
            !out.is_halted()
        });
    }
}
