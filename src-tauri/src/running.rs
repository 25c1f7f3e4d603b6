//! Commands that run a pipeline, and that look ahead of a run, back at one, and along the way of one record.

use pipewright_workbench::{
    Count, Draft, DryPass, FollowOptions, Progress, RunOptions, RunReport, RunSummary, SandboxLog, Traffic, Trail,
    Trouble,
};
use tauri::ipc::Channel;
use tauri::{State, Window};

use crate::shell::{Answer, Shell, blocking, told};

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
pub async fn follow(window: Window, job: u64, draft: Draft, options: FollowOptions) -> Answer<Trail> {
    blocking(window, move |shell, _| Ok(shell.as_job(job, |cancel| shell.workbench.follow(&draft, &options, cancel))))
        .await
}

#[tauri::command]
pub async fn needs_dry_pass(window: Window, draft: Draft, options: RunOptions) -> Answer<bool> {
    blocking(window, move |shell, _| Ok(shell.workbench.needs_dry_pass(&draft, &options))).await
}

#[tauri::command]
pub async fn dry_pass(
    window: Window,
    job: u64,
    draft: Draft,
    options: RunOptions,
    progress: Channel<Progress>,
) -> Answer<DryPass> {
    let report = move |now: &Progress| _ = progress.send(now.clone());
    blocking(window, move |shell, _| {
        Ok(shell.as_job(job, |cancel| shell.workbench.dry_pass(&draft, &options, cancel, &report)))
    })
    .await
}

#[tauri::command]
pub async fn counted_records(
    window: Window,
    draft: Draft,
    run: i64,
    count: Count,
    skip: usize,
    most: usize,
) -> Answer<Vec<Trouble>> {
    blocking(window, move |shell, _| shell.workbench.counted_records(&draft, run, &count, skip, most).map_err(told))
        .await
}

#[tauri::command]
pub async fn traffic(window: Window, draft: Draft, run: i64) -> Answer<Option<Traffic>> {
    blocking(window, move |shell, _| shell.workbench.traffic(&draft, run).map_err(told)).await
}
