//! `pipewright import` and `pipewright export`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use pipewright_workbench::{Draft, ExportTarget, FileError, NamedText, Translated, Untranslatable, Workbench};

use crate::args::PipelineArgs;
use crate::file::PipelineFile;
use crate::terminal::{Exit, harmless, print, refuse, say};

#[derive(clap::Args)]
pub struct ImportArgs {
    /// JSON files that hold a GraphChain pipeline, its steps and their rules, or Sesam systems, pipes and transforms.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
pub struct ExportArgs {
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// The tool to export to.
    #[arg(long, value_name = "TARGET")]
    to: Target,
    #[command(flatten)]
    output: Output,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Graphchain,
}

#[derive(clap::Args)]
struct Output {
    /// The file to write, or `-` for standard output.
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace that file if it exists.
    #[arg(long)]
    force: bool,
}

pub fn import(workbench: &Workbench, args: &ImportArgs) -> Result<(), Exit> {
    let read = |path: &PathBuf| {
        let file = pipewright_workbench::PipelineFile::open(path).map_err(refuse)?;
        Ok(NamedText { name: path.display().to_string(), text: file.text })
    };
    let files = args.files.iter().map(read).collect::<Result<Vec<_>, Exit>>()?;
    let text = args.output.write(workbench.import(&files))?;

    let file = PipelineFile::of(&args.output.out, Draft { text, ..Draft::default() });
    let report = workbench.check(&file.draft);
    file.show_problems(&report.problems);
    if report.has_errors() {
        say("The pipeline will not run until these errors are corrected.");
        return Err(Exit::Failed);
    }
    Ok(())
}

pub fn export(workbench: &Workbench, args: &ExportArgs) -> Result<(), Exit> {
    let target = match args.to {
        Target::Graphchain => ExportTarget::Graphchain,
    };
    let file = PipelineFile::open(&args.pipeline, false)?;
    args.output.write(workbench.export_to(&file.draft, target)).map(drop)
}

impl Output {
    /// Gives the text that was written.
    fn write(&self, outcome: Result<Translated, Untranslatable>) -> Result<String, Exit> {
        let translated = outcome.map_err(|Untranslatable { reasons }| {
            reasons.iter().for_each(|reason| _ = refuse(harmless(reason)));
            say("Nothing was written.");
            Exit::Refused
        })?;
        if self.out == Path::new("-") {
            print(translated.text.trim_end())?;
        } else {
            translated.save(&self.out, self.force).map_err(|error| match error {
                FileError::Exists(_) => refuse(format_args!("{error} Add `--force` to replace it.")),
                _ => refuse(error),
            })?;
            say(format_args!("Wrote {}.", self.out.display()));
        }
        translated.notes.iter().for_each(|note| say(harmless(note)));
        Ok(translated.text)
    }
}
