//! Commands of the Export dialog.

use std::path::{Path, PathBuf};

use pipewright_workbench::{Draft, Export, ExportOptions};
use tauri::Window;

use crate::dialogs;
use crate::shell::{Answer, blocking};

#[tauri::command]
pub async fn show_export(window: Window, draft: Draft, options: ExportOptions) -> Answer<Export> {
    blocking(window, move |shell, _| Ok(shell.workbench.export(&draft, &options)?)).await
}

/// The folder that was written, or `None` if no place was chosen.
#[tauri::command]
pub async fn export(window: Window, draft: Draft, options: ExportOptions) -> Answer<Option<PathBuf>> {
    blocking(window, move |shell, window| {
        let export = shell.workbench.export(&draft, &options)?;
        let start = draft.folder.as_deref().unwrap_or(Path::new("."));
        let Some(parent) = dialogs::folder(window, "Choose where to put the export", start) else { return Ok(None) };
        let folder = parent.join(&export.folder);
        export.save(&folder, true)?;
        Ok(Some(folder))
    })
    .await
}
