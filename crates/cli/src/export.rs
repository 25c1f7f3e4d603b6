//! `pipewright export`.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use pipewright_workbench::{Export, ExportOptions, ExportTarget, NotExported, Platform, Workbench};

use crate::args::{PipelineArgs, StateArg, Values};
use crate::file::PipelineFile;
use crate::terminal::{Exit, counted, harmless, refuse, say};
use crate::translate::{Output, refuse_to_write};

#[derive(clap::Args)]
#[command(mut_arg("params", |param| param.help("The value that a parameter has where the pipeline runs")))]
pub struct ExportArgs {
    /// The pipeline file.
    file: PathBuf,
    /// Where it is to run.
    #[arg(long, value_name = "TARGET")]
    to: Target,
    /// The folder to write. For GraphChain it is a file, or `-` for standard output.
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Replace the files of an earlier export, unless they were edited. For GraphChain, replace the file.
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    values: Values,
    /// When to run, as in a crontab: "0 2 * * *" unless there are shards. For Docker, systemd and Kubernetes.
    #[arg(long, value_name = "CRON")]
    schedule: Option<String>,
    /// Divide the records among this many runs. For a bundle, Kubernetes and Spark.
    #[arg(long, value_name = "N")]
    shards: Option<u32>,
    /// The name of the image to build and run. For Docker and Kubernetes.
    #[arg(long, value_name = "NAME")]
    image: Option<String>,
    /// Take the pipeline's tests along, with the records that they hold.
    #[arg(long)]
    with_tests: bool,
    /// Leave out the small data files in the pipeline's folder too.
    #[arg(long)]
    without_data: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Bundle,
    Docker,
    Systemd,
    #[value(alias = "k8s")]
    Kubernetes,
    Spark,
    Graphchain,
}

pub fn export(workbench: &Workbench, args: &ExportArgs) -> Result<(), Exit> {
    let file = PipelineFile::open(&PipelineArgs::of(&args.file, &args.values, &StateArg::default()), false)?;
    let platform = match args.to {
        Target::Bundle => Platform::Bundle,
        Target::Docker => Platform::Docker,
        Target::Systemd => Platform::Systemd,
        Target::Kubernetes => Platform::Kubernetes,
        Target::Spark => Platform::Spark,
        Target::Graphchain => return to_graphchain(workbench, &file, args),
    };
    if args.out == Path::new("-") {
        return Err(refuse("this export is a folder, so `--out` must name one"));
    }
    let ExportArgs { shards, with_tests, without_data, .. } = *args;
    let (schedule, image) = (args.schedule.clone(), args.image.clone());
    let options = ExportOptions { platform, schedule, shards, image, with_tests, without_data };
    let export = workbench.export(&file.draft, &options).map_err(|refusal| {
        match refusal {
            NotExported::Problems(problems) => file.show_problems(&problems),
            NotExported::Refused(reason) => _ = refuse(harmless(&reason)),
        }
        say("Nothing was written.");
        Exit::Refused
    })?;
    export.save(&args.out, args.force).map_err(refuse_to_write)?;
    sum_up(&export, args);
    Ok(())
}

fn to_graphchain(workbench: &Workbench, file: &PipelineFile, args: &ExportArgs) -> Result<(), Exit> {
    if args.schedule.is_some() || args.shards.is_some() || args.image.is_some() || args.with_tests {
        return Err(refuse("GraphChain takes no schedule, shards, image or tests"));
    }
    let output = Output { out: args.out.clone(), force: args.force };
    output.write(workbench.export_to(&file.draft, ExportTarget::Graphchain)).map(drop)
}

fn sum_up(export: &Export, args: &ExportArgs) {
    let (files, environment) = (counted(export.files.len() as u64, "file"), args.values.environment.name());
    say(format_args!("Wrote {files} for {environment} to {}. README.md says how to run it.", args.out.display()));
    export.notes.iter().for_each(|note| say(harmless(note)));
    for param in export.params.iter().filter(|param| param.value.is_none()) {
        let purpose = param.purpose.as_ref().map(|purpose| format!(" {purpose}.")).unwrap_or_default();
        say(harmless(&format!("It needs the parameter `{}`.{purpose}", param.name)));
    }
    export.secrets.iter().for_each(|secret| say(format_args!("It needs the secret {secret}.")));
}
