//! `pipewright`, the runner. Data goes to standard output, and everything else to standard error.

mod args;
mod check;
mod file;
mod preview;
mod run;
mod runs;
mod table;
mod terminal;
mod translate;

use std::process::ExitCode;
use std::sync::Arc;

use clap::Parser;
use pipewright_workbench::{EnvironmentSecrets, Workbench};

use self::args::{Args, Command};
use self::terminal::Exit;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let args = Args::parse();
    let workbench = Workbench::new(Arc::new(EnvironmentSecrets));
    let ended = match args.command {
        Command::Run(args) => run::run(&workbench, &args, args.recovery()),
        Command::Runs(command) => runs::runs(&workbench, &command),
        Command::Check(args) => check::check(&workbench, &args),
        Command::Preview(args) => preview::preview(&workbench, &args),
        Command::Import(args) => translate::import(&workbench, &args),
        Command::Export(args) => translate::export(&workbench, &args),
        Command::Schema => terminal::print_json(&workbench.schema()),
    };
    ended.map_or_else(|exit: Exit| ExitCode::from(exit as u8), |()| ExitCode::SUCCESS)
}
