//! Secrets where there is no keychain.

use pipewright_engine::{Environment, SecretStore};
use secrecy::SecretString;

/// Reads `PIPEWRIGHT_SECRET_NAME` and no other variable, so a pipeline cannot ask for the rest of the environment.
pub struct EnvironmentSecrets;

impl SecretStore for EnvironmentSecrets {
    fn get(&self, name: &str, _environment: Environment) -> Option<SecretString> {
        // Schedulers tend to pass a secret that they lack as an empty one.
        std::env::var(format!("PIPEWRIGHT_SECRET_{name}")).ok().filter(|value| !value.is_empty()).map(Into::into)
    }
}
