//! Commands that describe and run pipelines, and that read their history.

use pipewright_workbench::{
    BodyKind, Catalogue, Draft, GeneratedBody, Progress, RunOptions, RunReport, RunSummary, SandboxLog, Trouble,
};
use tauri::ipc::Channel;
use tauri::{State, Window};

use crate::shell::{Answer, Shell, blocking, told};

#[tauri::command]
pub async fn catalogue(window: Window) -> Answer<Catalogue> {
    blocking(window, |shell, _| Ok(shell.workbench.catalogue())).await
}

#[tauri::command]
pub async fn run(
    window: Window,
    job: u64,
    draft: Draft,
    options: RunOptions,
    progress: Channel<Progress>,
) -> Answer<RunReport> {
    let report = move |now: &Progress| _ = progress.send(now.clone());
    blocking(window, move |shell, _| {
        Ok(shell.as_job(job, |cancel| shell.workbench.run(&draft, &options, cancel, &report)))
    })
    .await
}

#[tauri::command]
pub fn cancel(shell: State<Shell>, job: u64) {
    shell.cancel_of(job).cancel();
}

#[tauri::command]
pub async fn sandbox_requests(window: Window) -> Answer<SandboxLog> {
    blocking(window, |shell, _| Ok(shell.workbench.sandbox_requests())).await
}

#[tauri::command]
pub async fn runs(window: Window, draft: Draft) -> Answer<Vec<RunSummary>> {
    blocking(window, move |shell, _| shell.workbench.history(&draft).and_then(|mut it| it.runs()).map_err(told)).await
}

#[tauri::command]
pub async fn troubles(window: Window, draft: Draft, run: i64, skip: usize, most: usize) -> Answer<Vec<Trouble>> {
    blocking(window, move |shell, _| shell.workbench.troubles(&draft, run, skip, most).map_err(told)).await
}

#[tauri::command]
pub fn generate_body(kind: BodyKind, fields: Vec<String>) -> Answer<GeneratedBody> {
    pipewright_workbench::generate_body(&kind, &fields)
}
