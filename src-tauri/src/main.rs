//! The designer's shell: a window, its menus and dialogs, and the keychain. The work is the workbench's.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod databases;
mod desk;
mod dialogs;
mod editing;
mod export;
mod files;
mod keychain;
mod loose_ui;
mod menu;
mod painting;
mod recorded;
mod running;
mod samples;
mod shares;
mod shell;
mod translate;

use tauri::{Emitter, Manager};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> tauri::Result<()> {
    painting::suit_the_machine();
    let mut context = tauri::generate_context!();
    loose_ui::use_if_named(&mut context);
    tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .setup(|app| {
            app.manage(shell::Shell::new(app.path().app_local_data_dir()?));
            Ok(())
        })
        .menu(menu::placeholder)
        .on_menu_event(|app, event| _ = app.emit("menu", event.id().as_ref()))
        .invoke_handler(tauri::generate_handler![
            databases::check_connected,
            databases::database_names,
            databases::test_database,
            desk::agree,
            desk::begin,
            desk::copy_steps,
            desk::discard_work,
            desk::keep_unsaved,
            desk::left_behind,
            desk::on_disk,
            desk::open_recent,
            desk::paste_steps,
            desk::reaches,
            desk::recent_files,
            desk::reload,
            desk::restore_work,
            editing::catalogue,
            editing::follow_renames,
            editing::format_of_path,
            editing::generate_body,
            editing::import_curl,
            editing::read_condition,
            editing::send_one,
            editing::show_request,
            editing::spell_fields,
            editing::suggest_matches,
            editing::try_formula,
            editing::try_iri,
            editing::try_results,
            editing::write_condition,
            export::export,
            export::show_export,
            files::choose_path,
            files::examples,
            files::home_folder,
            files::open,
            files::open_argument,
            files::open_example,
            files::save,
            files::save_as,
            files::suggest_source,
            keychain::remove_secret,
            keychain::secret_place,
            keychain::secrets,
            keychain::store_secret,
            menu::enable_menu_items,
            menu::set_menus,
            recorded::compare_with_saved,
            recorded::forget_answers,
            recorded::offer_test,
            recorded::origins,
            recorded::pin,
            recorded::run_tests,
            recorded::save_test,
            recorded::unpin,
            running::cancel,
            running::counted_records,
            running::dry_pass,
            running::follow,
            running::needs_dry_pass,
            running::run,
            running::runs,
            running::sandbox_requests,
            running::traffic,
            running::troubles,
            samples::ask_sample,
            samples::copy_text,
            samples::find_records,
            samples::refresh_preview,
            shares::share_datasets,
            shares::share_rows,
            translate::export_graphchain,
            translate::import_graphchain,
        ])
        .run(context)
}
