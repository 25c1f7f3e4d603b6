//! What a step may know and do in one run.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pipewright_record::Fault;
use secrecy::SecretString;

use super::{Budget, Port};
use crate::Environment;

/// Asks a run to stop. Clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// The flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.0.clone()
    }
}

/// Where `${secret:NAME}` comes from.
pub trait SecretStore: Send + Sync {
    fn get(&self, name: &str, environment: Environment) -> Option<SecretString>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Preview,
    DryRun,
    Real,
}

/// Proof that the run is real. Whatever changes a file or an API takes one, and a preview or dry run has none to give.
#[derive(Clone, Copy)]
pub struct WriteAccess(());

/// Where a step stands in its plan.
pub trait Place {
    fn step_id(&self) -> &str;

    /// Whether any step takes the records of this port.
    fn is_used(&self, port: Port) -> bool;

    /// What the steps above resolve to, as each has told [`crate::Checker::identify`].
    fn identities_above(&self) -> Vec<&str>;

    fn identities_below(&self) -> Vec<&str>;

    fn files_above(&self) -> Vec<&Path>;

    /// Text that changes whenever a step below is edited.
    fn settings_below(&self) -> String;
}

#[derive(Clone, Copy)]
pub struct RunContext<'r> {
    pub(crate) place: &'r dyn Place,
    pub(crate) service: &'r Arc<dyn Any + Send + Sync>,
    pub(crate) mode: Mode,
    pub(crate) environment: Environment,
    pub(crate) budget: &'r Budget,
    pub(crate) threads: usize,
    pub(crate) last_record: Option<u64>,
    /// For a source, after how many bytes of its input the run takes no more chunks.
    pub(crate) most_input: u64,
    pub(crate) cancel: &'r Cancel,
    pub(crate) secrets: &'r dyn SecretStore,
}

impl RunContext<'_> {
    pub fn place(&self) -> &dyn Place {
        self.place
    }

    /// What the shell lends to steps that keep state between runs. The engine knows nothing of it.
    pub fn service<T: Send + Sync + 'static>(&self) -> Result<Arc<T>, Fault> {
        self.service.clone().downcast().map_err(|_| Fault::new("this step needs run state, and the run has none"))
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// The memory for records and keys that steps hold, which they all share.
    pub fn budget(&self) -> &Budget {
        self.budget
    }

    /// The most workers that a step has at once.
    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn environment(&self) -> Environment {
        self.environment
    }

    pub fn write_access(&self) -> Option<WriteAccess> {
        (self.mode == Mode::Real).then_some(WriteAccess(()))
    }

    /// For work that takes long on one record. Any fault that follows a cancel is reported as the cancel.
    pub fn cancel(&self) -> &Cancel {
        self.cancel
    }

    pub fn secret(&self, name: &str) -> Result<SecretString, Fault> {
        secret_of(self.secrets, name, self.environment)
    }

    /// For a source, the id of the last record that the run takes from it, unless it takes them all.
    pub fn last_record(&self) -> Option<u64> {
        self.last_record
    }
}

/// The secrets for work outside a run that the user has asked to reach servers.
#[derive(Clone)]
pub struct LiveSecrets {
    pub store: Arc<dyn SecretStore>,
    pub environment: Environment,
}

impl LiveSecrets {
    pub fn get(&self, name: &str) -> Result<SecretString, Fault> {
        secret_of(&*self.store, name, self.environment)
    }
}

fn secret_of(store: &dyn SecretStore, name: &str, environment: Environment) -> Result<SecretString, Fault> {
    store.get(name, environment).ok_or_else(|| {
        Fault::new(format!("the secret `{name}` has no value in {}", environment.name())).resolution(format!(
            "Set the environment variable PIPEWRIGHT_SECRET_{name}, or enter the secret in the designer."
        ))
    })
}
