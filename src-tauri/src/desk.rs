//! Commands for what surrounds an open pipeline: its file on disk, its unsaved work, its hosts and the clipboard.

use std::error::Error;
use std::path::PathBuf;

use arboard::Clipboard;
use pipewright_workbench::{Draft, FileError, KeptWork, OnDisk, Opened, Reach, Restored};
use tauri::Window;

use crate::shell::{Answer, Shell, blocking};

impl Shell {
    /// On X11 the text goes with the last handle to the clipboard, so one is held until the window closes.
    pub fn with_clipboard<T>(
        &self,
        work: impl FnOnce(&mut Clipboard) -> Result<T, arboard::Error>,
    ) -> Result<T, Box<dyn Error>> {
        let mut held = self.clipboard.lock();
        let clipboard = match held.take() {
            Some(clipboard) => clipboard,
            None => Clipboard::new()?,
        };
        work(held.insert(clipboard)).map_err(|error| match error {
            arboard::Error::ContentNotAvailable => FileError::NoSteps.into(),
            other => other.into(),
        })
    }
}

#[tauri::command]
pub async fn begin(window: Window) -> Answer<String> {
    blocking(window, |shell, _| Ok(shell.desk.begin())).await
}

#[tauri::command]
pub async fn recent_files(window: Window) -> Answer<Vec<PathBuf>> {
    blocking(window, |shell, _| Ok(shell.desk.recent())).await
}

#[tauri::command]
pub async fn open_recent(window: Window, path: PathBuf) -> Answer<Opened> {
    blocking(window, move |shell, _| Ok(shell.desk.open_recent(&path)?)).await
}

#[tauri::command]
pub async fn on_disk(window: Window, ticket: String) -> Answer<OnDisk> {
    blocking(window, move |shell, _| Ok(shell.desk.on_disk(&ticket))).await
}

#[tauri::command]
pub async fn reload(window: Window, ticket: String) -> Answer<Opened> {
    blocking(window, move |shell, _| Ok(shell.desk.reload(&ticket)?)).await
}

#[tauri::command]
pub async fn keep_unsaved(window: Window, draft: Option<Draft>) -> Answer<()> {
    blocking(window, move |shell, _| Ok(shell.desk.keep_unsaved(draft.as_ref())?)).await
}

#[tauri::command]
pub async fn left_behind(window: Window) -> Answer<Vec<KeptWork>> {
    blocking(window, |shell, _| Ok(shell.desk.left_behind())).await
}

#[tauri::command]
pub async fn restore_work(window: Window, id: String) -> Answer<Restored> {
    blocking(window, move |shell, _| Ok(shell.desk.restore(&id)?)).await
}

#[tauri::command]
pub async fn discard_work(window: Window, id: String) -> Answer<()> {
    blocking(window, move |shell, _| Ok(shell.desk.discard(&id)?)).await
}

#[tauri::command]
pub async fn reaches(window: Window, draft: Draft) -> Answer<Vec<Reach>> {
    blocking(window, move |shell, _| Ok(shell.desk.reaches(&draft))).await
}

#[tauri::command]
pub async fn agree(window: Window, draft: Draft) -> Answer<()> {
    blocking(window, move |shell, _| Ok(shell.desk.agree(&draft)?)).await
}

/// Answers with the names of the credentials that were left out.
#[tauri::command]
pub async fn copy_steps(window: Window, draft: Draft) -> Answer<Vec<String>> {
    blocking(window, move |shell, _| {
        let copied = shell.desk.copy(&draft)?;
        shell.with_clipboard(|clipboard| clipboard.set_text(copied.text))?;
        Ok(copied.left_out)
    })
    .await
}

/// The page gets the clipboard's text only if that is a pipeline.
#[tauri::command]
pub async fn paste_steps(window: Window, draft: Draft) -> Answer<String> {
    blocking(window, move |shell, _| Ok(shell.desk.paste(&draft, &shell.with_clipboard(Clipboard::get_text)?)?)).await
}
