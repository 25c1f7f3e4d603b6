//! Commands that bring other tools' pipelines in and out. One whose dialog is dismissed answers `None`.

use std::path::PathBuf;

use pipewright_workbench::{Draft, ExportTarget, NamedText, PipelineFile, Translated};
use tauri::Window;

use crate::dialogs;
use crate::shell::{Answer, blocking};

/// The pipeline, which has no file yet, and the folder that it came from.
#[tauri::command]
pub async fn import_graphchain(window: Window, folder: PathBuf) -> Answer<Option<(Translated, PathBuf)>> {
    blocking(window, move |shell, window| {
        let paths = dialogs::files_to_import(window, &folder);
        let files = paths.iter().map(|path| PipelineFile::open(path)).collect::<Result<Vec<_>, _>>()?;
        let Some(folder) = files.first().map(|file| file.folder.clone()) else { return Ok(None) };
        let named = |file: PipelineFile| NamedText { name: file.path.display().to_string(), text: file.text };
        let texts: Vec<_> = files.into_iter().map(named).collect();
        Ok(Some((shell.workbench.import(&texts)?, folder)))
    })
    .await
}

/// What was written, and where. A pipeline that cannot be translated is refused before a place is asked for.
#[tauri::command]
pub async fn export_graphchain(window: Window, draft: Draft, name: String) -> Answer<Option<(Translated, PathBuf)>> {
    blocking(window, move |shell, window| {
        let translated = shell.workbench.export_to(&draft, ExportTarget::Graphchain)?;
        let Some(path) = dialogs::place_for(window, "Export to GraphChain", &draft, &name) else { return Ok(None) };
        translated.save(&path, true)?;
        Ok(Some((translated, path)))
    })
    .await
}
