/// Naming the commands here makes each need a permission in `capabilities/`.
const COMMANDS: &[&str] = &[
    "cancel",
    "catalogue",
    "choose_path",
    "examples",
    "export",
    "home_folder",
    "open",
    "open_argument",
    "open_example",
    "preview",
    "run",
    "sandbox_requests",
    "save",
    "save_as",
    "secret_place",
    "store_secret",
];

fn main() {
    let manifest = tauri_build::AppManifest::new().commands(COMMANDS);
    if let Err(error) = tauri_build::try_build(tauri_build::Attributes::new().app_manifest(manifest)) {
        panic!("{error:#}");
    }
    // The embedded bundle has new file names after each build of the UI.
    println!("cargo::rerun-if-changed=../ui/dist");
}
