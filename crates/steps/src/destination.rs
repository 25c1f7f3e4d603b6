//! Where a writer's `path` leads, and how that bears on the other steps that have files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use glob::{MatchOptions, Pattern};
use jiff::ZonedDateTime;
use parking_lot::Mutex;
use pipewright_engine::{Checker, Ending, OutsideWrite, Shard, WriteKind};
use pipewright_formats::{Target, Workbook, is_gzip_name};
use pipewright_record::{Diagnostic, Fault};

use crate::markers;

pub const MATCHING: MatchOptions =
    MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: true };

/// What the steps of one pipeline have said of their files so far.
#[derive(Default)]
pub struct Files {
    /// Each with its setting.
    patterns: Mutex<Vec<(Pattern, String)>>,
    outputs: Mutex<Vec<(PathBuf, String)>>,
    workbooks: Mutex<HashMap<String, Arc<Workbook>>>,
    /// One for all paths, so that a run at midnight does not name two days.
    now: OnceLock<ZonedDateTime>,
}

impl Files {
    pub fn add_pattern(&self, pattern: Pattern, setting: &str) -> Result<(), Box<Diagnostic>> {
        let pattern = (pattern, setting.into());
        self.outputs.lock().iter().try_for_each(|output| keep_apart(&pattern, output))?;
        self.patterns.lock().push(pattern);
        Ok(())
    }

    fn add_output(&self, path: &Path, name: &str) -> Result<(), Box<Diagnostic>> {
        let output = (path.into(), name.into());
        self.patterns.lock().iter().try_for_each(|pattern| keep_apart(pattern, &output))?;
        self.outputs.lock().push(output);
        Ok(())
    }

    fn dated(&self, path: &str) -> Result<String, Box<Diagnostic>> {
        let (markers, end) = markers::split(path)?;
        let mut dated = String::new();
        for marker in markers {
            let pattern = match marker.name {
                "date" => Some("%Y-%m-%d"),
                "time" => Some("%H%M%S"),
                other => other.strip_prefix("date:"),
            };
            let spelt =
                pattern.and_then(|it| jiff::fmt::strtime::format(it, self.now.get_or_init(ZonedDateTime::now)).ok());
            let Some(spelt) = spelt else {
                let problem = Diagnostic::error("bad-marker", format!("`{}` cannot stand in a path", marker.name));
                let help = "Use `{{date}}`, `{{time}}`, or a pattern such as `{{date:%Y%m}}`.";
                return Err(Box::new(problem.help(help).range(marker.range)));
            };
            dated.extend([marker.before, &spelt]);
        }
        Ok(dated + end)
    }
}

fn keep_apart((pattern, setting): &(Pattern, String), (path, name): &(PathBuf, String)) -> Result<(), Box<Diagnostic>> {
    if !pattern.matches_path_with(path, MATCHING) {
        return Ok(());
    }
    let message = format!("the output `{name}` matches `{setting}`, so the next run would read it as input");
    Err(Box::new(Diagnostic::error("output-is-input", message).help("Write to another folder, or narrow the pattern.")))
}

/// `out.csv.gz` becomes `out.part-03-of-16.csv.gz`, which keeps its format and sorts by number.
fn part_name(name: &str, Shard { index, count }: Shard) -> String {
    let path = Path::new(name);
    let unpacked = if is_gzip_name(path) { path.with_extension("") } else { path.into() };
    let endings = [unpacked.extension(), path.extension().filter(|_| is_gzip_name(path))];
    let (stem, ending) = name.split_at(name.len() - endings.iter().flatten().map(|it| it.len() + 1).sum::<usize>());
    format!("{stem}.part-{index:0width$}-of-{count}{ending}", width = count.to_string().len())
}

pub struct Destination {
    /// With the date filled in, as messages call it.
    pub name: String,
    pub target: Target,
}

impl Destination {
    pub fn check(path: &str, checker: &mut Checker) -> Option<Destination> {
        checker.identify(path);
        let destination = Destination::of(path, checker).map_err(|problem| checker.report("path", *problem)).ok()?;
        let (place, action) = match &destination.target {
            Target::File(path) if path.exists() => (path.display().to_string(), "replaces the file"),
            Target::File(path) => (path.display().to_string(), "makes the file"),
            _ => (destination.name.clone(), "writes to it"),
        };
        checker.writes(OutsideWrite { kind: WriteKind::File, place, action: action.into(), adds: false });
        Some(destination)
    }

    fn of(path: &str, checker: &Checker) -> Result<Destination, Box<Diagnostic>> {
        let files = checker.shared::<Files>();
        let name = match path {
            "" => Err(Diagnostic::error("missing-setting", "no file is chosen").help("Choose the file to write."))?,
            "-" => return Ok(Destination { name: "standard output".into(), target: Target::StandardOutput }),
            _ => files.dated(path)?,
        };
        let target_of = |name: &str| {
            Target::at(&checker.folder_of("path").join(name)).map_err(|error| {
                Box::new(Diagnostic::error("bad-file", format!("`{name}` cannot be written: {error}")))
            })
        };
        let name = match (checker.shard(), target_of(&name)?) {
            (Some(shard), Target::File(_)) => part_name(&name, shard),
            _ => name,
        };
        let target = target_of(&name)?;
        if let Target::File(path) = &target {
            files.add_output(path, &name)?;
        }
        Ok(Destination { name, target })
    }

    /// Keeps every other writer away.
    pub fn claim(&self, checker: &mut Checker) -> Option<()> {
        let is_shareable = self.target == Target::Stream("/dev/null".into());
        let Some(other) = checker.claim(self.key()).filter(|_| !is_shareable) else { return Some(()) };
        let problem =
            Diagnostic::error("shared-output", format!("the step `{other}` already writes to `{}`", self.name));
        checker.report("path", problem.help("Choose another file, or lead both branches into one writer."));
        None
    }

    /// Keeps every writer away but those of other sheets.
    pub fn claim_sheet(&self, sheet: Option<&str>, checker: &mut Checker) -> Option<Arc<Workbook>> {
        let files = checker.shared::<Files>();
        if !files.workbooks.lock().contains_key(&self.key()) {
            self.claim(checker)?;
        }
        if let Some(sheet) = sheet
            && let Some(other) = checker.claim(format!("{} {}", self.key(), sheet.to_lowercase()))
        {
            let problem =
                Diagnostic::error("shared-output", format!("the step `{other}` already writes the sheet `{sheet}`"));
            checker.report("sheet", problem.help("Choose another name, or lead both branches into one writer."));
            return None;
        }
        Some(files.workbooks.lock().entry(self.key()).or_default().clone())
    }

    fn key(&self) -> String {
        format!("{:?}", self.target)
    }

    /// Refuses to replace a file that has something with the result of no input at all.
    pub fn guard(&self, ending: &Ending, has_records: impl FnOnce(&Path) -> bool) -> Result<(), Fault> {
        if ending.source_records > 0
            || !matches!(&self.target, Target::File(path) if path.exists() && has_records(path))
        {
            return Ok(());
        }
        let fault =
            Fault::new(format!("the sources gave no records, so {}, which has some, was left as it is", self.name));
        let fault =
            fault.error("No records").resolution("See why the input is empty. If it may be, set `allow_empty`.");
        Err(fault.setting("allow_empty"))
    }
}
