//! Commands that connect to a draft's databases, and only read from them.

use std::error::Error;

use pipewright_workbench::{CheckReport, DatabaseError, Draft};
use tauri::Window;

use crate::shell::{Answer, blocking};

fn told(DatabaseError { message, help }: DatabaseError) -> Box<dyn Error> {
    format!("{message}. {}", help.unwrap_or_default()).trim_end().into()
}

/// The server's name and version.
#[tauri::command]
pub async fn test_database(window: Window, draft: Draft, connection: String) -> Answer<String> {
    blocking(window, move |shell, _| Ok(shell.workbench.test_database(&draft, &connection).map_err(told)?.version))
        .await
}

/// The names below `within`, which is nothing, a schema, or a schema and a table. A column comes with its type.
#[tauri::command]
pub async fn database_names(
    window: Window,
    draft: Draft,
    connection: String,
    within: Vec<String>,
) -> Answer<Vec<(String, String)>> {
    let untyped = |names: Vec<String>| names.into_iter().map(|name| (name, String::new())).collect();
    blocking(window, move |shell, _| {
        let names = match &within[..] {
            [] => shell.workbench.database_schemas(&draft, &connection).map(untyped),
            [schema] => shell.workbench.database_tables(&draft, &connection, Some(schema)).map(untyped),
            [schema, table, ..] => {
                let columns = shell.workbench.database_columns(&draft, &connection, Some(schema), table);
                columns.map(|columns| columns.into_iter().map(|column| (column.name, column.declared)).collect())
            }
        };
        names.map_err(told)
    })
    .await
}

#[tauri::command]
pub async fn check_connected(window: Window, draft: Draft) -> Answer<CheckReport> {
    blocking(window, move |shell, _| Ok(shell.workbench.check_connected(&draft))).await
}
