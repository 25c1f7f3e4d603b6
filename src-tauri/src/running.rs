//! Commands that look ahead of a run, back at one, and along the way of one record.

use pipewright_workbench::{Count, Draft, DryPass, FollowOptions, Progress, RunOptions, Traffic, Trail, Trouble};
use tauri::Window;
use tauri::ipc::Channel;

use crate::shell::{Answer, blocking, told};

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
