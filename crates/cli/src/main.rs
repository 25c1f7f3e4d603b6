//! `pipewright`, the runner. Data goes to standard output, and everything else to standard error.

mod allocator;
mod args;
mod check;
mod diff;
mod differences;
mod export;
mod file;
mod junit;
mod log;
mod preview;
mod report;
mod run;
mod runs;
mod signals;
mod table;
mod terminal;
mod test;
mod translate;

use std::process::ExitCode;
use std::sync::Arc;

use pipewright_workbench::{EnvironmentSecrets, Workbench};

use self::args::{Args, Command};
use self::terminal::Exit;

fn main() -> ExitCode {
    allocator::give_memory_back_soon();
    let args = Args::read();
    let workbench = Workbench::new(Arc::new(EnvironmentSecrets));
    let ended = match args.command {
        Command::Run(args) => run::run(&workbench, &args, args.recovery()),
        Command::Runs(command) => runs::runs(&workbench, &command),
        Command::Check(args) => check::check(&workbench, &args),
        Command::Preview(args) => preview::preview(&workbench, &args),
        Command::Test(args) => test::test(&workbench, &args),
        Command::Diff(args) => diff::diff(&workbench, &args),
        Command::Import(args) => translate::import(&workbench, &args),
        Command::Export(args) => export::export(&workbench, &args),
        Command::Completions { shell } => terminal::print(Args::completions(shell)),
        Command::Schema => terminal::print_json(&workbench.schema()),
    };
    ended.map_or_else(|exit: Exit| ExitCode::from(exit as u8), |()| ExitCode::SUCCESS)
}
