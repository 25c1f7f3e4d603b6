//! The native menus. An item's id is the name of a command in `ui/src/app/commands.ts`.

use tauri::menu::{Menu, MenuItem, SubmenuBuilder};
use tauri::{AppHandle, Wry};

pub fn build(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    let item =
        |id: &str, text: &str, keys: &str| MenuItem::with_id(app, id, text, true, Some(format!("CmdOrCtrl+{keys}")));
    // Not the stock item, which would quit without asking about unsaved work.
    let quit = item("quit", "Quit Pipewright", "Q")?;
    let menu = Menu::new(app)?;

    let mut file = SubmenuBuilder::new(app, "File")
        .items(&[&item("new", "New", "N")?, &item("open", "Open…", "O")?])
        .separator()
        .items(&[&item("save", "Save", "S")?, &item("save-as", "Save As…", "Shift+S")?])
        .item(&item("export", "Export for the Runner…", "Shift+E")?)
        .separator()
        .item(&item("import-graphchain", "Import from GraphChain…", "I")?)
        .item(&item("export-graphchain", "Export to GraphChain…", "Shift+G")?);
    if cfg!(target_os = "macos") {
        let about = SubmenuBuilder::new(app, "Pipewright").about(None).separator().hide().hide_others().separator();
        menu.append(&about.item(&quit).build()?)?;
    } else {
        file = file.separator().item(&quit);
    }

    let mut edit =
        SubmenuBuilder::new(app, "Edit").items(&[&item("undo", "Undo", "Z")?, &item("redo", "Redo", "Shift+Z")?]);
    // On macOS the clipboard keys work only through these. Elsewhere the webview has them.
    if cfg!(target_os = "macos") {
        edit = edit.separator().cut().copy().paste().select_all();
    }

    let run = SubmenuBuilder::new(app, "Run")
        .items(&[&item("run", "Run", "R")?, &item("dry-run", "Dry Run", "Shift+R")?])
        .item(&item("cancel-run", "Cancel the Run", "Period")?)
        .separator()
        .item(&item("history", "History", "Shift+H")?);
    let view = SubmenuBuilder::new(app, "View").text("theme", "Switch Between Light and Dark");
    menu.append_items(&[&file.build()?, &edit.build()?, &view.build()?, &run.build()?])?;
    Ok(menu)
}
