//! The designer's shell: a window, its menus and dialogs, and the keychain. The work is the workbench's.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod databases;
mod dialogs;
mod files;
mod keychain;
mod loose_ui;
mod menu;
mod pipeline;
mod shell;
mod translate;

use tauri::Emitter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> tauri::Result<()> {
    let mut context = tauri::generate_context!();
    loose_ui::use_if_named(&mut context);
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .manage(shell::Shell::new())
        .menu(menu::placeholder)
        .on_menu_event(|app, event| _ = app.emit("menu", event.id().as_ref()))
        .invoke_handler(tauri::generate_handler![
            pipeline::catalogue,
            pipeline::preview,
            pipeline::run,
            pipeline::cancel,
            pipeline::sandbox_requests,
            files::home_folder,
            files::examples,
            files::open_example,
            files::open_argument,
            files::open,
            files::save,
            files::save_as,
            files::export,
            files::choose_path,
            pipeline::runs,
            pipeline::troubles,
            translate::import_graphchain,
            translate::export_graphchain,
            databases::test_database,
            databases::database_names,
            databases::check_connected,
            pipeline::generate_body,
            files::suggest_source,
            menu::set_menus,
            menu::enable_menu_items,
            keychain::secret_place,
            keychain::store_secret,
        ])
        .run(context)
}
