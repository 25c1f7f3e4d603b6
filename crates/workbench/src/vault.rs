//! The designer's secrets: in the system keychain where there is one, and otherwise in memory.

use std::collections::HashMap;

use parking_lot::Mutex;
use pipewright_engine::{Environment, SecretStore};
use secrecy::SecretString;
use serde::Serialize;
use ts_rs::TS;

pub trait Keychain: Send + Sync {
    fn read(&self, account: &str) -> Option<SecretString>;
    /// False if the keychain did not take it.
    fn write(&self, account: &str, secret: &SecretString) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SecretPlace {
    Keychain,
    Memory,
}

type Held = Option<(SecretString, SecretPlace)>;

pub struct Vault {
    keychain: Option<Box<dyn Keychain>>,
    /// Also what the keychain has answered, as it may prompt the user and a preview asks at every keystroke.
    held: Mutex<HashMap<String, Held>>,
}

impl Vault {
    pub fn new(keychain: Option<Box<dyn Keychain>>) -> Self {
        Vault { keychain, held: Mutex::default() }
    }

    pub fn store(&self, name: &str, environment: Environment, secret: SecretString) -> SecretPlace {
        let account = account(name, environment);
        let is_kept = self.keychain.as_ref().is_some_and(|keychain| keychain.write(&account, &secret));
        let place = if is_kept { SecretPlace::Keychain } else { SecretPlace::Memory };
        self.held.lock().insert(account, Some((secret, place)));
        place
    }

    pub fn place(&self, name: &str, environment: Environment) -> Option<SecretPlace> {
        self.find(name, environment).map(|(_, place)| place)
    }

    fn find(&self, name: &str, environment: Environment) -> Held {
        let ask = |account: &String| Some((self.keychain.as_ref()?.read(account)?, SecretPlace::Keychain));
        self.held.lock().entry(account(name, environment)).or_insert_with_key(ask).clone()
    }
}

impl SecretStore for Vault {
    fn get(&self, name: &str, environment: Environment) -> Option<SecretString> {
        self.find(name, environment).map(|(secret, _)| secret)
    }
}

fn account(name: &str, environment: Environment) -> String {
    format!("{}/{name}", environment.name())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use secrecy::ExposeSecret;

    use super::*;

    #[derive(Clone, Default)]
    struct Shared(Arc<Mutex<HashMap<String, SecretString>>>);

    impl Keychain for Shared {
        fn read(&self, account: &str) -> Option<SecretString> {
            self.0.lock().get(account).cloned()
        }

        fn write(&self, account: &str, secret: &SecretString) -> bool {
            self.0.lock().insert(account.into(), secret.clone());
            true
        }
    }

    #[test]
    fn a_secret_outlives_the_window_and_belongs_to_one_environment() {
        let keychain = Shared::default();
        let place = Vault::new(Some(Box::new(keychain.clone()))).store("TOKEN", Environment::Test, "abc".into());
        assert_eq!(place, SecretPlace::Keychain);
        let next_launch = Vault::new(Some(Box::new(keychain)));
        assert_eq!(next_launch.get("TOKEN", Environment::Test).unwrap().expose_secret(), "abc");
        assert_eq!(next_launch.place("TOKEN", Environment::Production), None);
    }

    #[test]
    fn without_a_keychain_a_secret_is_held_in_memory() {
        let vault = Vault::new(None);
        assert_eq!(vault.place("TOKEN", Environment::Test), None);
        assert_eq!(vault.store("TOKEN", Environment::Test, "abc".into()), SecretPlace::Memory);
        assert_eq!(vault.get("TOKEN", Environment::Test).unwrap().expose_secret(), "abc");
    }
}
