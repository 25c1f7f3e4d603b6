//! Commands that open and save pipelines. One whose dialog is dismissed answers `None`.

use std::path::PathBuf;

use pipewright_workbench::{BuiltInExample, Draft, OnDisk, Opened, PipelineFile, SuggestedSource, path_setting};
use tauri::{Manager, Window};

use crate::dialogs;
use crate::shell::{Answer, blocking};

/// Where the paths of a pipeline start until it is first saved.
#[tauri::command]
pub fn home_folder(window: Window) -> PathBuf {
    let places = [window.path().document_dir(), window.path().home_dir()];
    places.into_iter().flatten().find(|folder| folder.is_dir()).unwrap_or_else(|| ".".into())
}

#[tauri::command]
pub fn examples() -> Vec<BuiltInExample> {
    BuiltInExample::all()
}

#[tauri::command]
pub async fn open_example(window: Window, name: String) -> Answer<Opened> {
    let parent = home_folder(window.clone()).join("Pipewright");
    blocking(window, move |shell, _| Ok(shell.desk.open(&BuiltInExample::open(&name, &parent)?.path)?)).await
}

/// The file named on the command line.
#[tauri::command]
pub async fn open_argument(window: Window) -> Answer<Option<Opened>> {
    let Some(path) = std::env::args_os().nth(1) else { return Ok(None) };
    blocking(window, move |shell, _| Ok(Some(shell.desk.open(path.as_ref())?))).await
}

#[tauri::command]
pub async fn open(window: Window, folder: PathBuf) -> Answer<Option<Opened>> {
    blocking(window, move |shell, window| {
        let Some(path) = dialogs::pipeline_to_open(window, &folder) else { return Ok(None) };
        Ok(Some(shell.desk.open(&path)?))
    })
    .await
}

/// The window names no path: it can save only to a file that the user opened or chose in a dialog.
#[tauri::command]
pub async fn save(window: Window, draft: Draft, overwrite: bool) -> Answer<OnDisk> {
    blocking(window, move |shell, _| Ok(shell.desk.save(&draft, overwrite)?)).await
}

#[tauri::command]
pub async fn save_as(window: Window, draft: Draft, name: String) -> Answer<Option<PipelineFile>> {
    blocking(window, move |shell, window| {
        let Some(path) = dialogs::place_for(window, "Save the pipeline", &draft, &name) else { return Ok(None) };
        Ok(Some(shell.desk.save_as(&shell.workbench, &draft, &path)?))
    })
    .await
}

/// A file for a step to read or write, as its setting should name it.
#[tauri::command]
pub async fn choose_path(window: Window, folder: PathBuf, existing: bool) -> Answer<Option<String>> {
    blocking(window, move |_, window| {
        Ok(dialogs::data_file(window, &folder, existing).map(|file| path_setting(&file, &folder)))
    })
    .await
}

#[tauri::command]
pub async fn suggest_source(window: Window, path: PathBuf, folder: PathBuf) -> Answer<SuggestedSource> {
    blocking(window, move |_, _| Ok(pipewright_workbench::suggest_source(&folder.join(path), Some(&folder)))).await
}
