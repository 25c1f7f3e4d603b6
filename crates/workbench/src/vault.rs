//! The designer's secrets: in the system keychain where there is one, and otherwise in memory.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use pipewright_engine::{Draft, Environment, SecretStore, secrets_of};
use secrecy::SecretString;
use serde::Serialize;
use ts_rs::TS;

/// Asking a locked keychain prompts the user, and a preview would do so at every keystroke.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(30);

/// The keychain is there, but stays shut.
#[derive(Debug, PartialEq)]
pub struct Locked;

pub trait Keychain: Send + Sync {
    fn read(&self, account: &str) -> Result<Option<SecretString>, Locked>;
    /// False if the keychain did not take it.
    fn write(&self, account: &str, secret: &SecretString) -> bool;
    /// False if the keychain may still have it.
    fn delete(&self, account: &str) -> bool;
    fn answers(&self) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum SecretPlace {
    Keychain,
    Memory,
}

/// The secrets that a pipeline names in any environment.
#[derive(Debug, Serialize, TS)]
pub struct SecretList {
    pub has_keychain: bool,
    pub secrets: Vec<ListedSecret>,
}

#[derive(Debug, Serialize, TS)]
pub struct ListedSecret {
    pub name: String,
    /// The connections and steps that name it.
    pub used_by: Vec<String>,
    pub standings: Vec<SecretStanding>,
}

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct SecretStanding {
    pub environment: Environment,
    pub is_needed: bool,
    /// `None` if it has no value there.
    pub place: Option<SecretPlace>,
}

type Held = Option<(SecretString, SecretPlace)>;

pub struct Vault {
    keychain: Option<Box<dyn Keychain>>,
    /// Also what the keychain has answered, as it may prompt the user and a preview asks at every keystroke.
    held: Mutex<HashMap<String, Held>>,
    refused: Mutex<Option<Instant>>,
}

impl Vault {
    pub fn new(keychain: Option<Box<dyn Keychain>>) -> Self {
        Vault { keychain, held: Mutex::default(), refused: Mutex::default() }
    }

    pub fn store(&self, name: &str, environment: Environment, secret: SecretString) -> SecretPlace {
        let account = account(name, environment);
        let is_kept = self.keychain.as_ref().is_some_and(|keychain| keychain.write(&account, &secret));
        let place = if is_kept { SecretPlace::Keychain } else { SecretPlace::Memory };
        self.held.lock().insert(account, Some((secret, place)));
        place
    }

    /// Where an earlier value is in the keychain and will not go, nothing is changed.
    pub fn remove(&self, name: &str, environment: Environment) -> Result<(), String> {
        let account = account(name, environment);
        if self.keychain.as_ref().is_some_and(|keychain| !keychain.delete(&account)) {
            return Err(format!("the keychain did not let go of `{name}`. Unlock it, and try again"));
        }
        self.held.lock().insert(account, None);
        Ok(())
    }

    pub fn list(&self, draft: &Draft) -> SecretList {
        let needs =
            Environment::ALL.map(|environment| (environment, secrets_of(&Draft { environment, ..draft.clone() })));
        let mut users: IndexMap<&String, IndexSet<String>> = IndexMap::new();
        for (name, own) in needs.iter().flat_map(|(_, named)| named) {
            users.entry(name).or_default().extend(own.iter().cloned());
        }
        let listed = |(name, users): (&String, IndexSet<String>)| {
            let standings = needs.iter().map(|(environment, named)| SecretStanding {
                environment: *environment,
                is_needed: named.contains_key(name),
                place: self.place(name, *environment),
            });
            ListedSecret { name: name.clone(), used_by: users.into_iter().collect(), standings: standings.collect() }
        };
        let has_keychain = self.keychain.as_ref().is_some_and(|keychain| keychain.answers());
        SecretList { has_keychain, secrets: users.into_iter().map(listed).collect() }
    }

    pub fn place(&self, name: &str, environment: Environment) -> Option<SecretPlace> {
        self.find(name, environment).map(|(_, place)| place)
    }

    fn find(&self, name: &str, environment: Environment) -> Held {
        let (mut held, account) = (self.held.lock(), account(name, environment));
        if let Some(known) = held.get(&account) {
            return known.clone();
        }
        let mut refused = self.refused.lock();
        let keychain =
            self.keychain.as_ref().filter(|_| refused.is_none_or(|at| at.elapsed() > PAUSE_AFTER_REFUSAL))?;
        let found = keychain.read(&account).map_err(|Locked| *refused = Some(Instant::now())).ok()?;
        held.entry(account).or_insert(found.map(|secret| (secret, SecretPlace::Keychain))).clone()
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
        fn read(&self, account: &str) -> Result<Option<SecretString>, Locked> {
            let secrets = self.0.lock();
            if secrets.contains_key("locked") { Err(Locked) } else { Ok(secrets.get(account).cloned()) }
        }

        fn write(&self, account: &str, secret: &SecretString) -> bool {
            self.0.lock().insert(account.into(), secret.clone());
            true
        }

        fn delete(&self, account: &str) -> bool {
            self.read(account).inspect(|_| _ = self.0.lock().remove(account)).is_ok()
        }

        fn answers(&self) -> bool {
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
    fn the_list_has_what_each_environment_needs_and_a_removed_value_stays_gone() {
        let text = r#"{"version": 1, "steps": [{"id": "send", "url": "${secret:KEY} $${secret:TEXT}"}],
            "connections": {"api": {"type": "http", "auth": {"token": "${secret:TOKEN}"}}},
            "environments": {"Test": {"connections": {"api": {"type": "sandbox"}}}}}"#;
        let (draft, keychain) = (Draft { text: text.into(), ..Draft::default() }, Shared::default());
        let vault = Vault::new(Some(Box::new(keychain.clone())));
        vault.store("TOKEN", Environment::Production, "abc".into());
        let list = vault.list(&draft).secrets;
        assert_eq!(
            Vec::from_iter(list.iter().map(|it| (&*it.name, &*it.used_by[0]))),
            [("TOKEN", "api"), ("KEY", "send")]
        );
        let standings = Vec::from_iter(list[0].standings.iter().map(|it| (it.is_needed, it.place.is_some())));
        assert_eq!(standings, [(true, false), (false, false), (true, false), (true, true)]);

        vault.remove("TOKEN", Environment::Production).unwrap();
        assert_eq!(vault.place("TOKEN", Environment::Production), None);
        assert!(keychain.0.lock().is_empty());
    }

    #[test]
    fn a_locked_keychain_is_asked_again_later() {
        let keychain = Shared::default();
        keychain.0.lock().extend([("Test/TOKEN".into(), "abc".into()), ("locked".into(), "".into())]);
        let vault = Vault::new(Some(Box::new(keychain.clone())));
        assert!(vault.place("TOKEN", Environment::Test).is_none() && vault.remove("TOKEN", Environment::Test).is_err());
        keychain.0.lock().remove("locked");
        vault.refused.lock().take();
        assert_eq!(vault.place("TOKEN", Environment::Test), Some(SecretPlace::Keychain));
    }

    #[test]
    fn without_a_keychain_a_secret_is_held_in_memory() {
        let vault = Vault::new(None);
        assert_eq!(vault.place("TOKEN", Environment::Test), None);
        assert_eq!(vault.store("TOKEN", Environment::Test, "abc".into()), SecretPlace::Memory);
        assert_eq!(vault.get("TOKEN", Environment::Test).unwrap().expose_secret(), "abc");
    }
}
