//! What a run shows while it is under way.

use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};
use pipewright_workbench::{Cancel, Listener, Note, NoteAt, Problem, Progress};
use serde_json::json;
use tracing::Level;

use crate::file::PipelineFile;
use crate::terminal::{harmless, print};
use crate::{log, preview};

const SECONDS_BETWEEN_LOGGED_PROGRESS: u64 = 10;

pub struct Console<'c> {
    pub file: &'c PipelineFile,
    pub bar: &'c ProgressBar,
    pub cancel: &'c Cancel,
    /// How many times progress was due in the JSON log.
    pub logged_progress: AtomicU64,
}

impl Listener for Console<'_> {
    fn on_warnings(&self, warnings: &[Problem]) {
        self.file.show_problems(warnings);
    }

    /// The bar draws itself only on a terminal.
    fn on_progress(&self, progress: &Progress) {
        let due = progress.seconds as u64 / SECONDS_BETWEEN_LOGGED_PROGRESS;
        if log::is_json() && self.logged_progress.swap(due, Ordering::Relaxed) < due {
            log::entry(Level::INFO, "progress", "The run goes on.", json!(progress));
        }
        let total = progress.bytes_total.filter(|total| *total > 0);
        let template = if total.is_some() { "{bar:30} {percent:>3}%  {msg}" } else { "{spinner} {msg}" };
        self.bar.set_style(ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()));
        self.bar.set_length(total.unwrap_or(u64::MAX));
        self.bar.set_position(progress.bytes_read);
        if self.cancel.is_cancelled() {
            self.bar.set_message("Stopping. Ctrl+C again ends the run without waiting for answers.");
        } else if let Some((id, counts)) = progress.steps.last() {
            let done = HumanCount(counts.outcomes.values().sum());
            self.bar.set_message(format!("{done} through {}, {:.0} s", harmless(id), progress.seconds));
        }
    }

    fn on_note(&self, step: &str, note: NoteAt) {
        match &note.note {
            Note::Request { .. } => {
                let line = format!("[{}] {}", harmless(step), preview::described(&note));
                if self.bar.suspend(|| print(line)).is_err() {
                    self.cancel.cancel();
                }
            }
            _ => note.log(step),
        }
    }
}
