//! Commands for the preview, whose rows stay in the workbench.

use pipewright_workbench::{Draft, Found, Overview, PortRef, Progress, Question, Refresh, Reply};
use tauri::Window;
use tauri::ipc::Channel;

use crate::shell::{Answer, blocking};

#[tauri::command]
pub async fn refresh_preview(window: Window, job: u64, draft: Draft, refresh: Refresh) -> Answer<Overview> {
    blocking(window, move |shell, _| Ok(shell.as_job(job, |cancel| shell.workbench.refresh(&draft, &refresh, cancel))))
        .await
}

#[tauri::command]
pub async fn ask_sample(window: Window, serial: u64, questions: Vec<Question>) -> Answer<Vec<Option<Reply>>> {
    blocking(window, move |shell, _| Ok(shell.workbench.ask_sample(serial, &questions))).await
}

#[tauri::command]
pub async fn find_records(
    window: Window,
    job: u64,
    draft: Draft,
    serial: u64,
    ports: Vec<PortRef>,
    progress: Channel<Progress>,
) -> Answer<Found> {
    let report = move |now: &Progress| _ = progress.send(now.clone());
    blocking(window, move |shell, _| {
        Ok(shell.as_job(job, |cancel| shell.workbench.find_records(&draft, serial, &ports, cancel, &report)))
    })
    .await
}

#[tauri::command]
pub async fn copy_text(window: Window, text: String) -> Answer<()> {
    blocking(window, move |shell, _| shell.with_clipboard(|clipboard| clipboard.set_text(text))).await
}
