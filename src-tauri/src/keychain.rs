//! The system keychain. The window can store a secret and learn where it is, and can never read one.

use keyring::Entry;
use pipewright_workbench::{Environment, Keychain, SecretPlace};
use secrecy::{ExposeSecret, SecretString};
use tauri::Window;

use crate::shell::{Answer, blocking};

const SERVICE: &str = "Pipewright";

pub struct SystemKeychain;

impl Keychain for SystemKeychain {
    fn read(&self, account: &str) -> Option<SecretString> {
        Entry::new(SERVICE, account).and_then(|entry| entry.get_password()).ok().map(Into::into)
    }

    fn write(&self, account: &str, secret: &SecretString) -> bool {
        Entry::new(SERVICE, account).and_then(|entry| entry.set_password(secret.expose_secret())).is_ok()
    }
}

#[tauri::command]
pub async fn secret_place(window: Window, name: String, environment: Environment) -> Answer<Option<SecretPlace>> {
    blocking(window, move |shell, _| Ok(shell.vault.place(&name, environment))).await
}

#[tauri::command]
pub async fn store_secret(
    window: Window,
    name: String,
    environment: Environment,
    value: String,
) -> Answer<SecretPlace> {
    blocking(window, move |shell, _| Ok(shell.vault.store(&name, environment, value.into()))).await
}
