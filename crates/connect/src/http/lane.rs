//! A thread with a runtime of its own, on which requests run.
//!
//! With tokio's runtime for several threads, even with one of them, each request took half as much processor time again.

use std::io;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// Dropping it abandons its tasks.
pub(super) struct Lane {
    pub handle: Handle,
    _stop: oneshot::Sender<()>,
}

impl Lane {
    pub fn start() -> io::Result<Lane> {
        let (runtime, (_stop, stopped)) = (Builder::new_current_thread().enable_all().build()?, oneshot::channel());
        let handle = runtime.handle().clone();
        std::thread::Builder::new().name("pipewright-http".into()).spawn(move || {
            #[cfg(target_os = "linux")]
            wait_for_turn_when_woken();
            let _ = runtime.block_on(stopped);
            // Waiting would hang on a name lookup that cannot be interrupted.
            runtime.shutdown_background();
        })?;
        Ok(Lane { handle, _stop })
    }
}

/// On busy cores a lane would else push aside whatever runs, for each answer. It now finds several waiting.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn wait_for_turn_when_woken() {
    // SAFETY: the parameters are integers, which this policy wants to be zero. A refusal changes nothing.
    unsafe { libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed()) };
}
