//! `pipewright import`, and writing what is translated either way.

use std::path::{Path, PathBuf};

use pipewright_workbench::{Draft, FileError, NamedText, Translated, Untranslatable, Workbench};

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
pub struct Output {
    /// The file to write, or `-` for standard output.
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Replace that file if it exists.
    #[arg(long)]
    pub force: bool,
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

pub fn refuse_to_write(error: FileError) -> Exit {
    match error {
        FileError::Exists(_) => refuse(format_args!("{error} Add `--force` to replace it.")),
        _ => refuse(error),
    }
}

impl Output {
    /// Gives the text that was written.
    pub fn write(&self, outcome: Result<Translated, Untranslatable>) -> Result<String, Exit> {
        let translated = outcome.map_err(|Untranslatable { reasons }| {
            reasons.iter().for_each(|reason| _ = refuse(harmless(reason)));
            say("Nothing was written.");
            Exit::Refused
        })?;
        if self.out == Path::new("-") {
            print(translated.text.trim_end())?;
        } else {
            translated.save(&self.out, self.force).map_err(refuse_to_write)?;
            say(format_args!("Wrote {}.", self.out.display()));
        }
        translated.notes.iter().for_each(|note| say(harmless(note)));
        Ok(translated.text)
    }
}
