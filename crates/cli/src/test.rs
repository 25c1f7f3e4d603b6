//! `pipewright test`.

use std::path::PathBuf;

use pipewright_workbench::{Cancel, NewTest, PreviewOptions, TestResult, TestStatus, Workbench, find_tests};

use crate::args::{PipelineArgs, StateArg, Values};
use crate::differences::{Wording, lines};
use crate::file::PipelineFile;
use crate::terminal::{Exit, counted, harmless, print, refuse, refuse_for, say};
use crate::{junit, report};

const WORDING: Wording = Wording { added: "not expected", removed: "missing", old: "expected ", between: ", got " };

#[derive(clap::Args)]
pub struct TestArgs {
    /// Test files, pipeline files, or folders to search.
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Have each test expect what its pipeline gives now.
    #[arg(long)]
    update: bool,
    /// Write the results to this file as JUnit XML.
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    saving: SaveArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Making a test")]
#[command(mut_arg("params", |it| it.requires("save")), mut_arg("environment", |it| it.requires("save")))]
struct SaveArgs {
    /// Make a test of one pipeline from its real input and answers. Fields that seem personal are masked.
    #[arg(long, value_name = "NAME", conflicts_with_all = ["update", "junit"])]
    save: Option<String>,
    /// How many records to take from each source.
    #[arg(long, value_name = "N", requires = "save", default_value_t = PreviewOptions::USUAL_LIMIT as u64)]
    limit: u64,
    /// Mask this field too.
    #[arg(long, value_name = "FIELD", requires = "save")]
    mask: Vec<String>,
    /// Leave this field as it is, although it seems personal.
    #[arg(long, value_name = "FIELD", requires = "save")]
    keep: Vec<String>,
    /// Mask only the fields that `--mask` names.
    #[arg(long, requires = "save")]
    keep_all: bool,
    /// Write over a test of that name.
    #[arg(long, requires = "save")]
    replace: bool,
    #[command(flatten)]
    values: Values,
    #[command(flatten)]
    state: StateArg,
}

pub struct Ran {
    pub pipeline: PathBuf,
    pub result: TestResult,
}

pub fn test(workbench: &Workbench, args: &TestArgs) -> Result<(), Exit> {
    if let Some(name) = &args.saving.save {
        return save(workbench, &args.paths, name, &args.saving);
    }
    args.junit.as_deref().map(report::check_path).transpose()?;
    let mut all = Vec::new();
    let ended = run_all(workbench, args, &mut all);
    // Also after a refusal, so that the report of an earlier run is not taken for this one's.
    if let Some(path) = &args.junit {
        report::write(path, &junit::report(&all).map_err(refuse)?)?;
    }
    ended
}

fn run_all(workbench: &Workbench, args: &TestArgs, all: &mut Vec<Ran>) -> Result<(), Exit> {
    let mut tests = Vec::new();
    for path in &args.paths {
        let found = find_tests(path).map_err(|fault| refuse_for(&fault))?;
        if found.is_empty() {
            let advice = "Make one with `pipewright test FILE --save NAME`, or with Save as test in the designer.";
            return Err(refuse(format_args!("there is no test for {}. {advice}", path.display())));
        }
        tests.extend(found);
    }
    tests.sort();
    tests.dedup();
    for (pipeline, test) in tests {
        let result = workbench.run_test_file(&pipeline, &test, args.update, &Cancel::default());
        let verdict = match result.status {
            TestStatus::Passed => "ok",
            TestStatus::Updated => "updated",
            TestStatus::Failed => "FAILED",
            TestStatus::Refused => "ERROR",
        };
        let details = explained(&result).into_iter().map(|line| format!("\n         {line}"));
        print(harmless(&format!("{verdict:8} {}{}", test.display(), details.collect::<String>())))?;
        all.push(Ran { pipeline, result });
    }
    let count = |status| all.iter().filter(|ran| ran.result.status == status).count();
    let fates = [
        ("passed", TestStatus::Passed),
        ("updated", TestStatus::Updated),
        ("failed", TestStatus::Failed),
        ("could not be run", TestStatus::Refused),
    ];
    let told = fates
        .iter()
        .filter(|(_, status)| count(*status) > 0)
        .map(|(word, status)| format!("{} {word}", count(*status)));
    say(format_args!("{}: {}.", counted(all.len() as u64, "test"), told.collect::<Vec<_>>().join(", ")));
    match (count(TestStatus::Failed), count(TestStatus::Refused)) {
        (0, 0) => Ok(()),
        (_, 0) => Err(Exit::Failed),
        _ => Err(Exit::Refused),
    }
}

pub fn explained(result: &TestResult) -> Vec<String> {
    let differences = result.differences.iter().flat_map(|difference| lines(difference, &WORDING));
    let unlisted = (result.difference_count - result.differences.len()) as u64;
    let more = (unlisted > 0).then(|| format!("and {}", counted(unlisted, "more difference")));
    result.trouble.clone().into_iter().chain(differences).chain(more).collect()
}

fn save(workbench: &Workbench, paths: &[PathBuf], name: &str, args: &SaveArgs) -> Result<(), Exit> {
    let file = match paths {
        [file] if !file.is_dir() => PipelineFile::open(&PipelineArgs::of(file, &args.values, &args.state), false)?,
        _ => return Err(refuse("`--save` takes one pipeline file")),
    };
    let (draft, cancel) = (&file.draft, Cancel::default());
    let check = workbench.check(draft);
    if check.has_errors() {
        file.show_problems(&check.problems);
        return Err(Exit::Refused);
    }
    let offer = workbench.offer_test(draft, args.limit, &cancel).map_err(|fault| refuse_for(&fault))?;
    if !args.replace && offer.taken.iter().any(|taken| taken == name) {
        return Err(refuse(harmless(&format!(
            "there is a test `{name}` already. Choose another name, or add `--replace`."
        ))));
    }
    let is_unknown = |kept: &&String| offer.fields.iter().all(|field| field.name != **kept);
    if let Some(kept) = args.keep.iter().find(is_unknown) {
        say(harmless(&format!("There is no field `{kept}` with plain values, so `--keep` does nothing for it.")));
    }
    let suspects = offer.fields.into_iter().filter(|it| it.suspicion.is_some() && !args.keep_all).map(|it| it.name);
    let mut mask: Vec<String> =
        suspects.filter(|name| !args.keep.contains(name) && !args.mask.contains(name)).collect();
    mask.extend(args.mask.iter().cloned());
    let test = NewTest { name: name.into(), limit: args.limit, mask, may_replace: args.replace };
    let saved = workbench.save_test(draft, &test, &cancel).map_err(|fault| refuse_for(&fault))?;
    let masked = if test.mask.is_empty() { "nothing".into() } else { format!("`{}`", test.mask.join("`, `")) };
    let (records, answers) = (counted(offer.records as u64, "record"), counted(offer.answers as u64, "answer"));
    say(harmless(&format!("Saved {records} and {answers}, and masked {masked}.")));
    saved.notes.iter().for_each(|note| say(harmless(note)));
    print(saved.path.display())
}
