//! Native file dialogs. Each blocks until it is closed, so none may be called on the main thread.

use std::path::{Path, PathBuf};

use pipewright_workbench::Draft;
use tauri::{Window, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder};

fn dialog(window: &Window, title: &str, folder: &Path) -> FileDialogBuilder<Wry> {
    window.dialog().file().set_parent(window).set_title(title).set_directory(folder)
}

pub fn pipeline_to_open(window: &Window, folder: &Path) -> Option<PathBuf> {
    dialog(window, "Open a pipeline", folder).add_filter("Pipelines", &["json"]).blocking_pick_file()?.into_path().ok()
}

pub fn files_to_import(window: &Window, folder: &Path) -> Vec<PathBuf> {
    let chosen =
        dialog(window, "Import from GraphChain or Sesam", folder).add_filter("JSON", &["json"]).blocking_pick_files();
    chosen.into_iter().flatten().filter_map(|file| file.into_path().ok()).collect()
}

pub fn place_for(window: &Window, title: &str, draft: &Draft, name: &str) -> Option<PathBuf> {
    let folder = draft.folder.as_deref().unwrap_or(Path::new("."));
    let chosen = dialog(window, title, folder).set_file_name(name).blocking_save_file()?.into_path().ok()?;
    // The dialog asked about replacing the name as it was typed, not the completed one.
    let completed =
        chosen.with_added_extension(if name.ends_with(".graphchain.json") { "json" } else { "pipeline.json" });
    Some(if chosen.extension().is_none() && !completed.exists() { completed } else { chosen })
}

pub fn folder(window: &Window, title: &str, start: &Path) -> Option<PathBuf> {
    dialog(window, title, start).blocking_pick_folder()?.into_path().ok()
}

pub fn data_file(window: &Window, folder: &Path, existing: bool) -> Option<PathBuf> {
    let chosen = match existing {
        true => dialog(window, "Choose a file to read", folder).blocking_pick_file(),
        false => dialog(window, "Choose a file to write", folder).blocking_save_file(),
    };
    chosen?.into_path().ok()
}
