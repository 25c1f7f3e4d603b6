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
mod pipeline;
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
            pipeline::catalogue,
            samples::refresh_preview,
            samples::ask_sample,
            samples::copy_text,
            samples::find_records,
            recorded::origins,
            recorded::forget_answers,
            recorded::pin,
            recorded::unpin,
            recorded::offer_test,
            recorded::save_test,
            recorded::run_tests,
            recorded::compare_with_saved,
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
            export::export,
            export::show_export,
            files::choose_path,
            pipeline::runs,
            pipeline::troubles,
            shares::share_datasets,
            shares::share_rows,
            translate::import_graphchain,
            translate::export_graphchain,
            databases::test_database,
            databases::database_names,
            databases::check_connected,
            pipeline::generate_body,
            editing::follow_renames,
            editing::format_of_path,
            editing::import_curl,
            editing::read_condition,
            editing::send_one,
            editing::show_request,
            editing::spell_fields,
            editing::suggest_matches,
            editing::try_formula,
            editing::write_condition,
            files::suggest_source,
            menu::set_menus,
            menu::enable_menu_items,
            desk::begin,
            desk::recent_files,
            desk::open_recent,
            desk::on_disk,
            desk::reload,
            desk::keep_unsaved,
            desk::left_behind,
            desk::restore_work,
            desk::discard_work,
            desk::reaches,
            desk::agree,
            desk::copy_steps,
            desk::paste_steps,
            keychain::secret_place,
            keychain::store_secret,
            running::traffic,
            running::counted_records,
            running::dry_pass,
            running::needs_dry_pass,
            keychain::secrets,
            keychain::remove_secret,
            running::follow,
        ])
        .run(context)
}
