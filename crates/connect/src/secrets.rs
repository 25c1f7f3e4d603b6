//! The secrets that a connection has used, so that none gets into a message or a log.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use pipewright_engine::{Piece, RunContext};
use pipewright_record::Fault;
use pipewright_templates::SecretValues;
use secrecy::{ExposeSecret, SecretString};

use crate::echo::Echo;
use crate::{MASK, Mask};

/// Clones share what they know.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    values: HashMap<String, SecretString>,
    mask: Arc<Mask>,
}

impl SecretValues for Secrets {
    fn lend(&self, name: &str, use_it: &mut dyn FnMut(&str) -> Result<(), &'static str>) -> Result<(), &'static str> {
        self.expose(name, use_it)
    }
}

impl Secrets {
    /// A step that only shows what it would send need not call this, and gets the mask.
    pub fn load(&self, name: &str, run: &RunContext) -> Result<(), Fault> {
        let secret = run.secret(name)?;
        self.hide(secret.expose_secret());
        self.0.write().values.insert(name.into(), secret);
        Ok(())
    }

    /// The value of a loaded secret, or else the mask.
    pub fn expose<T>(&self, name: &str, use_it: impl FnOnce(&str) -> T) -> T {
        use_it(self.0.read().values.get(name).map_or(MASK, ExposeSecret::expose_secret))
    }

    /// A setting's text with its secrets filled in.
    pub fn fill(&self, pieces: &[Piece], run: &RunContext) -> Result<SecretString, Fault> {
        let mut text = String::new();
        for piece in pieces {
            if let Piece::Secret(name) = piece {
                self.load(name, run)?;
                self.expose(name, |secret| text += secret);
            }
            text.extend(piece.text());
        }
        Ok(text.into())
    }

    /// Treats text as a secret from now on.
    pub fn hide(&self, secret: &str) {
        let (mask, secret) = (&mut self.0.write().mask, secret.trim());
        if !secret.is_empty() && !mask.echoes.iter().any(|echo| echo.is_of(secret)) {
            Arc::make_mut(mask).echoes.push(Echo::of(secret).into());
        }
    }

    pub(crate) fn are_sent_as(&self, name: &str) {
        Arc::make_mut(&mut self.0.write().mask).names.push(name.into());
    }

    /// It knows the secrets that were used so far.
    pub fn mask(&self) -> Arc<Mask> {
        self.0.read().mask.clone()
    }

    /// For text that is shown or kept.
    pub fn redact(&self, text: &str) -> String {
        self.mask().shown(text)
    }
}
