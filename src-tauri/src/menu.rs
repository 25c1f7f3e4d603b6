//! The native menus. The window describes them from its table of commands, and is told the id of a chosen item.

use std::collections::HashMap;

use serde::Deserialize;
use tauri::menu::{Menu, MenuItem, PredefinedMenuItem, SubmenuBuilder};
use tauri::{AppHandle, Wry};

#[derive(Deserialize)]
pub struct Item {
    id: String,
    label: String,
    keys: Option<String>,
    enabled: bool,
}

/// A menu's title and its groups of items, which lines separate.
type Described = (String, Vec<Vec<Item>>);

/// Gives the bar its height from the start, so that the page is not resized when the menus arrive.
pub fn placeholder(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    Menu::with_items(app, &[&SubmenuBuilder::new(app, "File").build()?])
}

#[tauri::command]
pub fn set_menus(app: AppHandle, menus: Vec<Described>) -> tauri::Result<()> {
    let bar = Menu::new(&app)?;
    if cfg!(target_os = "macos") {
        bar.append(&SubmenuBuilder::new(&app, "Pipewright").about(None).separator().hide().hide_others().build()?)?;
    }
    for (title, groups) in menus {
        let mut menu = SubmenuBuilder::new(&app, &title);
        // On macOS the clipboard keys work in text only through these. Elsewhere the webview has them.
        if cfg!(target_os = "macos") && title == "Edit" {
            menu = menu.cut().copy().paste().select_all().separator();
        }
        let menu = menu.build()?;
        for (place, group) in groups.into_iter().enumerate() {
            if place > 0 {
                menu.append(&PredefinedMenuItem::separator(&app)?)?;
            }
            for Item { id, label, keys, enabled } in group {
                menu.append(&MenuItem::with_id(&app, id, label, enabled, keys)?)?;
            }
        }
        bar.append(&menu)?;
    }
    app.set_menu(bar).map(drop)
}

#[tauri::command]
pub fn enable_menu_items(app: AppHandle, enabled: HashMap<String, bool>) -> tauri::Result<()> {
    let Some(bar) = app.menu() else { return Ok(()) };
    for menu in bar.items()?.iter().filter_map(|menu| menu.as_submenu()) {
        for item in menu.items()?.iter().filter_map(|item| item.as_menuitem()) {
            if let Some(&wanted) = enabled.get(item.id().as_ref()) {
                item.set_enabled(wanted)?;
            }
        }
    }
    Ok(())
}
