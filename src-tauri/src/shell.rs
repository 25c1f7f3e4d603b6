//! What the commands share.

use std::collections::HashMap;
use std::error::Error;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pipewright_workbench::{Cancel, Desk, Fault, Vault, Workbench};
use tauri::{Manager, Window};

use crate::keychain::SystemKeychain;

/// An error reaches the window as a sentence to show.
pub type Answer<T> = Result<T, String>;

pub struct Shell {
    pub workbench: Workbench,
    pub vault: Arc<Vault>,
    pub desk: Arc<Desk>,
    pub clipboard: Mutex<Option<arboard::Clipboard>>,
    jobs: Mutex<HashMap<u64, Cancel>>,
}

impl Shell {
    pub fn new(data_folder: PathBuf) -> Self {
        let vault = Arc::new(Vault::new(Some(Box::new(SystemKeychain))));
        let desk = Arc::new(Desk::new(data_folder));
        let workbench = Workbench::new(vault.clone()).with_reuse().behind(desk.clone());
        Shell { workbench, vault, desk, clipboard: Mutex::default(), jobs: Mutex::default() }
    }

    /// The switch that stops a job. It is made by whoever asks first, as a cancel can overtake its job.
    pub fn cancel_of(&self, job: u64) -> Cancel {
        self.jobs.lock().entry(job).or_default().clone()
    }

    pub fn as_job<T>(&self, job: u64, work: impl FnOnce(&Cancel) -> T) -> T {
        let result = work(&self.cancel_of(job));
        self.jobs.lock().remove(&job);
        result
    }
}

/// Does blocking work on a thread of its own, so that the window and other commands stay responsive.
pub async fn blocking<T: Send + 'static>(
    window: Window,
    work: impl FnOnce(&Shell, &Window) -> Result<T, Box<dyn Error>> + Send + 'static,
) -> Answer<T> {
    let task = move || work(&window.state::<Shell>(), &window).map_err(|error| error.to_string());
    tauri::async_runtime::spawn_blocking(task).await.map_err(|error| format!("Pipewright has a bug: {error}"))?
}

/// A fault with what to do about it.
pub fn told(fault: Fault) -> Box<dyn Error> {
    fault.with_advice().into()
}
