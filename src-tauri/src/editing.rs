//! Commands for the editors of a step's settings.

use pipewright_workbench::editing::{
    self, Comparisons, Followed, GivenRecord, PastedRequest, SentOne, SourceField, TargetField, TriedResults,
};
use pipewright_workbench::{BodyKind, Catalogue, Cell, Draft, Environment, GeneratedBody, Request};
use tauri::Window;

use crate::shell::{Answer, blocking};

#[tauri::command]
pub async fn catalogue(window: Window) -> Answer<Catalogue> {
    blocking(window, |shell, _| Ok(shell.workbench.catalogue())).await
}

#[tauri::command]
pub fn generate_body(kind: BodyKind, fields: Vec<String>) -> Answer<GeneratedBody> {
    pipewright_workbench::generate_body(&kind, &fields)
}

#[tauri::command(async)]
pub fn read_condition(formula: String) -> Option<Comparisons> {
    Comparisons::read(&formula)
}

/// On the main thread, so that answers come in the order of the keystrokes.
#[tauri::command]
pub fn write_condition(comparisons: Comparisons) -> String {
    comparisons.formula()
}

#[tauri::command(async)]
pub fn spell_fields(paths: Vec<String>) -> Vec<String> {
    editing::spell_fields(&paths)
}

#[tauri::command]
pub async fn try_formula(
    window: Window,
    draft: Draft,
    record: GivenRecord,
    earlier: Vec<(String, String)>,
    formula: String,
) -> Answer<Cell> {
    blocking(window, move |_, _| Ok(editing::try_formula(&draft, &record, &earlier, &formula)?)).await
}

#[tauri::command(async)]
pub fn try_results(draft: Draft, answer: String, select: String, formula: String) -> Answer<TriedResults> {
    editing::try_results(&draft, &answer, &select, &formula)
}

#[tauri::command]
pub async fn try_iri(
    window: Window,
    draft: Draft,
    step: String,
    record: GivenRecord,
    iri: String,
) -> Answer<Vec<String>> {
    blocking(window, move |shell, _| Ok(shell.workbench.try_iri(&draft, &step, &record, &iri)?)).await
}

#[tauri::command(async)]
pub fn format_of_path(draft: Draft, path: String) -> Option<String> {
    editing::format_of_path(&draft, &path)
}

#[tauri::command]
pub async fn suggest_matches(window: Window, sample: String, sources: Vec<SourceField>) -> Answer<Vec<TargetField>> {
    blocking(window, move |_, _| Ok(editing::suggest_matches(&sample, &sources)?)).await
}

#[tauri::command]
pub async fn follow_renames(window: Window, draft: Draft, edited: String, step: String) -> Answer<Followed> {
    blocking(window, move |shell, _| Ok(shell.workbench.follow_renames(&draft, &edited, &step)?)).await
}

#[tauri::command]
pub async fn import_curl(
    window: Window,
    command: String,
    fields: Vec<SourceField>,
    is_writer: bool,
    environment: Environment,
) -> Answer<PastedRequest> {
    blocking(window, move |shell, _| Ok(editing::import_curl(&command, &fields, is_writer, &shell.vault, environment)?))
        .await
}

#[tauri::command]
pub async fn show_request(window: Window, draft: Draft, step: String, record: GivenRecord) -> Answer<Request> {
    blocking(window, move |shell, _| Ok(shell.workbench.show_request(&draft, &step, &record)?)).await
}

#[tauri::command]
pub async fn send_one(window: Window, job: u64, draft: Draft, step: String, record: GivenRecord) -> Answer<SentOne> {
    blocking(window, move |shell, _| {
        Ok(shell.as_job(job, |cancel| shell.workbench.send_one(&draft, &step, &record, cancel))?)
    })
    .await
}
