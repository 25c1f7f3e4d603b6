//! Commands that read the share datasets of a draft's state.

use pipewright_workbench::{DatasetSummary, Draft, ShareListing, ShareQuery};
use tauri::Window;

use crate::shell::{Answer, blocking};

#[tauri::command]
pub async fn share_datasets(window: Window, draft: Draft) -> Answer<Vec<DatasetSummary>> {
    blocking(window, move |shell, _| Ok(shell.workbench.share_datasets(&draft)?)).await
}

#[tauri::command]
pub async fn share_rows(window: Window, draft: Draft, query: ShareQuery) -> Answer<Vec<ShareListing>> {
    blocking(window, move |shell, _| Ok(shell.workbench.share_rows(&draft, &query)?)).await
}
