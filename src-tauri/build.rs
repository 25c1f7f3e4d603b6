/// Naming the commands here makes each need a permission in `capabilities/`.
const COMMANDS: &[&str] = &[
    "cancel",
    "catalogue",
    "check_connected",
    "choose_path",
    "database_names",
    "enable_menu_items",
    "examples",
    "export",
    "export_graphchain",
    "generate_body",
    "home_folder",
    "import_graphchain",
    "open",
    "open_argument",
    "open_example",
    "preview",
    "run",
    "runs",
    "sandbox_requests",
    "save",
    "save_as",
    "secret_place",
    "set_menus",
    "store_secret",
    "suggest_source",
    "test_database",
    "troubles",
];

fn main() {
    let manifest = tauri_build::AppManifest::new().commands(COMMANDS);
    if let Err(error) = tauri_build::try_build(tauri_build::Attributes::new().app_manifest(manifest)) {
        panic!("{error:#}");
    }
    // The embedded bundle has new file names after each build of the UI.
    println!("cargo::rerun-if-changed=../ui/dist");
}
