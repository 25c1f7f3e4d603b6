//! The secrets that a connection has used, so that none gets into a message or a log.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::RwLock;
use pipewright_engine::{Piece, RunContext};
use pipewright_record::Fault;
pub use pipewright_templates::MASK;
use pipewright_templates::SecretValues;
use secrecy::{ExposeSecret, SecretString};

use crate::echo::{Echo, NAME_REACH};

const BLOCK_BYTES: u64 = 1 << 20;
/// So much of a block waits for the next, in case a secret straddles the two.
const LONGEST_ECHO: usize = 64 << 10;

/// Clones share what they know.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Known>>);

#[derive(Default)]
struct Known {
    values: HashMap<String, SecretString>,
    echoes: Vec<Echo>,
    /// Of the headers and query parameters that carry one.
    names: Vec<String>,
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
        let (echoes, secret) = (&mut self.0.write().echoes, secret.trim());
        if !secret.is_empty() && !echoes.iter().any(|echo| echo.is_of(secret)) {
            echoes.push(Echo::of(secret));
        }
    }

    pub(crate) fn are_sent_as(&self, name: &str) {
        self.0.write().names.push(name.into());
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.read().echoes.is_empty()
    }

    /// For text that is shown or kept.
    pub fn redact(&self, text: &str) -> String {
        self.masked(text, false).unwrap_or_else(|| text.into())
    }

    /// For text that becomes records, where what only looks like a secret must stay as it is.
    pub fn redact_data(&self, text: String) -> String {
        self.masked(&text, true).unwrap_or(text)
    }

    /// As [`Secrets::redact_data`], for any length.
    pub(crate) fn copy_data(&self, mut from: impl Read, mut to: impl Write) -> io::Result<()> {
        let (mut block, mut done, mut out) = (Vec::new(), 0, Vec::new());
        loop {
            let is_last = (from.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? as u64) < BLOCK_BYTES;
            let end = if is_last { block.len() } else { block.len() - LONGEST_ECHO };
            done = write_masked(&block, done..end, &self.places(&block, true), &mut out);
            to.write_all(&std::mem::take(&mut out))?;
            if is_last {
                return Ok(());
            }
            done -= block.drain(..done - NAME_REACH).len();
        }
    }

    fn masked(&self, text: &str, is_data: bool) -> Option<String> {
        let (places, mut out) = (self.places(text.as_bytes(), is_data), Vec::new());
        places.first()?;
        write_masked(text.as_bytes(), 0..text.len(), &places, &mut out);
        Some(String::from_utf8_lossy(&out).into())
    }

    /// In order. They may overlap.
    fn places(&self, text: &[u8], is_data: bool) -> Vec<Range<usize>> {
        let (known, mut places) = (self.0.read(), Vec::new());
        for echo in &known.echoes {
            places.extend(echo.places(text).filter(|place| !is_data || echo.is_meant(text, place, &known.names)));
        }
        places.sort_by_key(|place| (place.start, usize::MAX - place.end));
        places
    }
}

/// Writes a part of the text, and gives how far it came: further than that, if a secret stands across its end.
fn write_masked(text: &[u8], part: Range<usize>, places: &[Range<usize>], out: &mut Vec<u8>) -> usize {
    let mut done = part.start;
    for place in places.iter().filter(|place| place.start < part.end) {
        if let Some(between) = text.get(done..place.start) {
            // A number in JSON, where a bare mask would spoil the whole answer.
            let key = text[..place.start].trim_ascii_end();
            let is_bare = key.ends_with(b"\":") && !key.ends_with(b"\\\":") && text[place.start].is_ascii_digit();
            let quote: &[u8] = if is_bare { b"\"" } else { b"" };
            out.extend([between, quote, MASK.as_bytes(), quote].concat());
        }
        done = done.max(place.end);
    }
    out.extend(text.get(done..part.end).unwrap_or_default());
    done.max(part.end)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(secret: &str) -> Secrets {
        let secrets = Secrets::default();
        secrets.hide(secret);
        secrets
    }

    #[test]
    fn a_secret_is_found_however_it_is_escaped() {
        let secrets = knowing("a+b/c é&\n");
        for echo in [r"a\u002Bb\/c \u00e9\u0026", "a%2bb%2Fc+%C3%A9%26", "a&#43;b&#x2F;c é&amp;", "a+b/c é&"] {
            assert_eq!(secrets.redact(&format!("<{echo}>")), "<********>");
        }
    }

    #[test]
    fn in_data_a_secret_is_told_from_what_looks_like_it() {
        for (secret, text, wanted) in [
            (
                "k9z",
                r#"{"sku":"k9z","X-Api-Key": "k9z","token":"k9z1"}"#,
                r#"{"sku":"k9z","X-Api-Key": "*","token":"k9z1"}"#,
            ),
            ("k9z", "Bearer k9z /a?b=k9z&password=k9z", "Bearer * /a?b=k9z&password=*"),
            ("12345678", r#"{"a": 12345678,"b":9123456780}"#, r#"{"a": "*","b":9123456780}"#),
        ] {
            assert_eq!(knowing(secret).redact_data(text.into()), wanted.replace('*', MASK));
        }
    }

    #[test]
    fn a_secret_across_two_blocks_is_masked() {
        let secrets = knowing("open-sesame");
        for edge in [BLOCK_BYTES as usize, BLOCK_BYTES as usize - LONGEST_ECHO] {
            let (text, mut out) = (["a".repeat(edge - 4), "b".repeat(100_000)].join("open-sesame"), Vec::new());
            secrets.copy_data(text.as_bytes(), &mut out).unwrap();
            assert!(out == text.replace("open-sesame", MASK).as_bytes());
        }
    }
}
