//! Commands for what is recorded: the answers and pins of previews, pipeline tests, and comparisons.

use pipewright_workbench::{Draft, Impact, NewTest, Origins, Progress, SavedTest, TestOffer, TestResult};
use tauri::Window;
use tauri::ipc::Channel;

use crate::shell::{Answer, blocking, told};

#[tauri::command]
pub async fn origins(window: Window, draft: Draft) -> Answer<Origins> {
    blocking(window, move |shell, _| Ok(shell.workbench.origins(&draft))).await
}

#[tauri::command]
pub async fn forget_answers(window: Window) -> Answer<()> {
    blocking(window, |shell, _| {
        shell.workbench.forget_answers();
        Ok(())
    })
    .await
}

#[tauri::command]
pub async fn pin(window: Window, draft: Draft, step: String) -> Answer<()> {
    blocking(window, move |shell, _| shell.workbench.pin(&draft, &step).map_err(told)).await
}

#[tauri::command]
pub async fn unpin(window: Window, draft: Draft, step: Option<String>) -> Answer<()> {
    blocking(window, move |shell, _| shell.workbench.unpin(&draft, step.as_deref()).map_err(told)).await
}

#[tauri::command]
pub async fn offer_test(window: Window, job: u64, draft: Draft, limit: u64) -> Answer<TestOffer> {
    blocking(window, move |shell, _| {
        shell.as_job(job, |cancel| shell.workbench.offer_test(&draft, limit, cancel)).map_err(told)
    })
    .await
}

#[tauri::command]
pub async fn save_test(window: Window, job: u64, draft: Draft, test: NewTest) -> Answer<SavedTest> {
    blocking(window, move |shell, _| {
        shell.as_job(job, |cancel| shell.workbench.save_test(&draft, &test, cancel)).map_err(told)
    })
    .await
}

#[tauri::command]
pub async fn run_tests(window: Window, job: u64, draft: Draft, update: Option<String>) -> Answer<Vec<TestResult>> {
    blocking(window, move |shell, _| {
        shell.as_job(job, |cancel| shell.workbench.run_tests(&draft, update.as_deref(), cancel)).map_err(told)
    })
    .await
}

/// The progress says whether it is the draft that runs, after the saved file.
#[tauri::command]
pub async fn compare_with_saved(
    window: Window,
    job: u64,
    draft: Draft,
    progress: Channel<(bool, Progress)>,
) -> Answer<Impact> {
    let report = move |is_new, now: &Progress| _ = progress.send((is_new, now.clone()));
    blocking(window, move |shell, _| {
        shell.desk.require_unchanged(&draft)?;
        shell.as_job(job, |cancel| shell.workbench.compare_with_saved(&draft, cancel, &report)).map_err(told)
    })
    .await
}
