//! The system keychain. The window can store or remove a secret and learn where it is, and can never read one.

#[cfg(all(test, target_os = "linux"))]
mod tests;

use keyring::{Entry, Error};
use pipewright_workbench::{Draft, Environment, Keychain, Locked, SecretList, SecretPlace};
use secrecy::{ExposeSecret, SecretString};
use tauri::Window;

use crate::shell::{Answer, blocking};

const SERVICE: &str = "Pipewright";

pub struct SystemKeychain;

impl Keychain for SystemKeychain {
    fn read(&self, account: &str) -> Result<Option<SecretString>, Locked> {
        if_there(account, |entry| entry.get_password().map(Into::into))
    }

    fn write(&self, account: &str, secret: &SecretString) -> bool {
        Entry::new(SERVICE, account).and_then(|entry| entry.set_password(secret.expose_secret())).is_ok()
    }

    fn delete(&self, account: &str) -> bool {
        if_there(account, Entry::delete_credential).is_ok()
    }

    /// No secret has an account without a slash, so asking for this one prompts for none.
    fn answers(&self) -> bool {
        matches!(Entry::new(SERVICE, "none").and_then(|entry| entry.get_password()), Ok(_) | Err(Error::NoEntry))
    }
}

/// `None` if there is no such secret, or no keychain at all.
fn if_there<T>(account: &str, work: impl FnOnce(&Entry) -> keyring::Result<T>) -> Result<Option<T>, Locked> {
    match Entry::new(SERVICE, account).and_then(|entry| work(&entry)) {
        Ok(result) => Ok(Some(result)),
        Err(Error::NoEntry | Error::NoDefaultStore) => Ok(None),
        Err(_) => Err(Locked),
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

#[tauri::command]
pub async fn remove_secret(window: Window, name: String, environment: Environment) -> Answer<()> {
    blocking(window, move |shell, _| Ok(shell.vault.remove(&name, environment)?)).await
}

#[tauri::command]
pub async fn secrets(window: Window, draft: Draft) -> Answer<SecretList> {
    blocking(window, move |shell, _| Ok(shell.vault.list(&draft))).await
}
