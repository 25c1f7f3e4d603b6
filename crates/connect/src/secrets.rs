//! The secrets that a connection has used, so that none gets into a message or a log.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::RwLock;
use percent_encoding::utf8_percent_encode;
use pipewright_engine::{Piece, RunContext};
use pipewright_record::{Fault, json};
pub use pipewright_templates::MASK;
use pipewright_templates::SecretValues;
use secrecy::{ExposeSecret, SecretString};

use crate::http::URL_COMPONENT;

/// Clones share what they know.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    values: HashMap<String, SecretString>,
    /// Each way in which a server may echo one, longest first.
    spellings: Vec<SecretString>,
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
        let mut in_json = Vec::new();
        json::write_escaped(secret, &mut in_json);
        let in_json = String::from_utf8_lossy(&in_json);
        let in_url = utf8_percent_encode(secret, URL_COMPONENT).to_string();
        let in_xml = secret.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let spellings = [secret, secret.trim(), &in_json, &in_json.replace('/', "\\/"), &in_url, &in_xml];
        let known = &mut self.0.write().spellings;
        known.extend(spellings.into_iter().filter(|spelling| !spelling.is_empty()).map(SecretString::from));
        known.sort_by(|one, other| {
            let (one, other) = (one.expose_secret(), other.expose_secret());
            other.len().cmp(&one.len()).then(one.cmp(other))
        });
        known.dedup_by(|one, other| one.expose_secret() == other.expose_secret());
    }

    /// For text that becomes records. A short secret is left alone, as honest data would hold it by chance.
    pub fn redact_data(&self, text: String) -> String {
        const SHORTEST: usize = 8;
        let known = self.0.read();
        let long = known.spellings.iter().map(ExposeSecret::expose_secret).filter(|secret| secret.len() >= SHORTEST);
        long.fold(text, |text, secret| if text.contains(secret) { text.replace(secret, MASK) } else { text })
    }

    pub fn redact(&self, text: &str) -> String {
        self.0.read().spellings.iter().fold(text.into(), |text, secret| text.replace(secret.expose_secret(), MASK))
    }
}
