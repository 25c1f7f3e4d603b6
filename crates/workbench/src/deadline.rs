//! Stops a run that takes too long, as a cancel would.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use pipewright_engine::{Cancel, Failure, RunReport, Status};
use pipewright_record::Fault;

/// Dropping it lifts the limit.
pub struct Deadline {
    limit: Duration,
    lifted: Sender<()>,
    has_passed: JoinHandle<bool>,
}

impl Deadline {
    pub fn after(limit: Duration, cancel: &Cancel) -> Result<Self, Fault> {
        let ((lifted, waiting), cancel) = (mpsc::channel(), cancel.clone());
        let has_passed = std::thread::Builder::new().name("pipewright-deadline".into()).spawn(move || {
            let has_passed = waiting.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) && !cancel.is_cancelled();
            if has_passed {
                cancel.cancel();
            }
            has_passed
        });
        let has_passed = has_passed.map_err(|error| Fault::new(format!("no thread could be started: {error}")))?;
        Ok(Deadline { limit, lifted, has_passed })
    }

    /// A run that it stopped has failed, as nobody cancelled it.
    pub fn judge(self, report: &mut RunReport) {
        drop(self.lifted);
        if self.has_passed.join().unwrap_or(false) && report.status == Status::Cancelled {
            report.status = Status::Failed;
            report.failure = Some(Failure {
                error: "Timed out".into(),
                reason: format!("the run was stopped at its time limit of {} s", self.limit.as_secs_f64()),
                resolution: Some("Go on with the same `--job` or with `--resume`, or raise `--timeout`.".into()),
                ..Failure::default()
            });
        }
    }
}
