//! The options of `run` and `runs resend`.

use std::path::PathBuf;
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use pipewright_workbench::{Allowance, InDoubt, Limits, Recovery, RunOptions, Unattended};

use crate::args::{PipelineArgs, parse_record_id};

const LONGEST_DURATION: Duration = Duration::from_secs(366 * 24 * 3_600);
const LEAST_MEGABYTES: u32 = 16;

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub pipeline: PipelineArgs,
    /// Start at the record with this id. No record is renumbered.
    #[arg(long, value_name = "N", value_parser = parse_record_id)]
    pub from_record_id: Option<u64>,
    /// Take at most this many records from each source.
    #[arg(long, value_name = "N", alias = "limit")]
    pub head: Option<u64>,
    /// Print each request instead of sending it, and write no file.
    #[arg(long)]
    pub dry_run: bool,
    /// Go on with the last run, and send nothing that it delivered.
    #[arg(long)]
    pub resume: bool,
    /// Start again from nothing, although the last run is unfinished.
    #[arg(long, conflicts_with = "resume")]
    pub fresh: bool,
    /// What to do with records whose request may have been applied: resend or skip.
    #[arg(long, value_name = "CHOICE", value_parser = parse_in_doubt)]
    pub in_doubt: Option<InDoubt>,
    /// Make `detect_changes` pass every record.
    #[arg(long)]
    pub resync: bool,
    /// Let `detect_changes` delete more than half of the records that it knows.
    #[arg(long)]
    pub allow_mass_delete: bool,
    /// How many megabytes steps such as `sort` may hold between them before they use temporary files.
    #[arg(long, value_name = "MB", default_value_t = (Limits::default().memory >> 20) as u32)]
    #[arg(value_parser = parse_megabytes)]
    pub memory: u32,
    /// A scheduler's name for this run. A new one starts afresh, and the same one again resumes, or does nothing if the
    /// run has succeeded.
    #[arg(long, value_name = "ID", env = "PIPEWRIGHT_JOB", value_parser = parse_job)]
    pub job: Option<String>,
    /// Stop and fail after this long, as in 90s, 30m or 2h. The run can be resumed.
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// How long a run that is stopped waits for the answers to requests in flight.
    #[arg(long, value_name = "TIME", default_value = "25s", value_parser = parse_duration)]
    pub grace: Duration,
    /// Fail, and replace no file, if more records than this fail or are rejected: a count, or a share such as 2%.
    #[arg(long, value_name = "N_OR_PERCENT")]
    pub max_rejected: Option<Allowance>,
    /// Write the status, counts, timings and any failure to this file as JSON, however the run ends.
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// How much to log: off, error, warn, info, debug or trace.
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log: tracing::level_filters::LevelFilter,
}

impl RunArgs {
    pub fn options(&self, recovery: Recovery) -> RunOptions {
        let RunArgs { dry_run, from_record_id, head, timeout, grace, max_rejected, .. } = *self;
        let limits = Limits { memory: (self.memory as usize).saturating_mul(1 << 20), ..Limits::default() };
        let unattended = Unattended { job: self.job.clone(), timeout, grace: Some(grace), max_rejected };
        RunOptions { dry_run, from_record_id, head, limits, recovery, unattended }
    }

    pub fn recovery(&self) -> Recovery {
        let RunArgs { resume, fresh, in_doubt, resync, allow_mass_delete, .. } = *self;
        Recovery { resume, resend: None, fresh, in_doubt, resync, allow_mass_delete }
    }
}

/// A variable that a scheduler left empty would make every night the same job.
fn parse_job(text: &str) -> Result<String, &'static str> {
    let is_sound = !text.trim().is_empty() && text.len() <= 200 && !text.contains(char::is_control);
    is_sound.then(|| text.into()).ok_or("give a name of 1 to 200 characters")
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let unit = if text.ends_with(|last: char| last.is_ascii_digit()) { "s" } else { "" };
    let span = format!("{text}{unit}").parse::<Span>();
    let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let duration = duration.and_then(Duration::try_from).ok();
    duration.filter(|it| *it <= LONGEST_DURATION).ok_or("write it as in 90s, 1h30m or 2d, up to a year")
}

fn parse_in_doubt(text: &str) -> Result<InDoubt, &'static str> {
    serde_json::from_value(text.into()).map_err(|_| "choose resend or skip")
}

fn parse_megabytes(text: &str) -> Result<u32, String> {
    let megabytes = text.parse().ok().filter(|megabytes| *megabytes >= LEAST_MEGABYTES);
    megabytes.ok_or_else(|| format!("give a plain number of megabytes, as in 1024, and at least {LEAST_MEGABYTES}"))
}
