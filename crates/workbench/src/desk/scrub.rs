//! Puts the names of secrets in place of the credentials that are written out in a pipeline.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pipewright_credentials::{Holder, Written, written_in};
use regex::Regex;
use serde_json::Value as Json;

/// An address without the user and password before its host.
pub(super) fn without_sign_in(address: &str) -> String {
    static SIGN_IN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^((?:[\w+]+://)?)([^/?#]*)@").expect("it is a valid pattern"));
    SIGN_IN.replace(address, "$1").into()
}

/// Collects the names that it puts in.
#[derive(Default)]
pub(super) struct Scrubber(pub BTreeSet<String>);

impl Scrubber {
    pub fn connection(&mut self, name: &str, settings: &mut Json) {
        self.replace(name, Holder::Connection, settings);
    }

    pub fn step(&mut self, step: &mut Json) {
        let id = step["id"].as_str().unwrap_or_default().to_string();
        self.replace(&id, Holder::Step, step);
    }

    /// A parameter cannot hold a secret, so one that is named like a credential, or has one in it, goes empty.
    pub fn param(&mut self, name: &str, value: &mut Json) {
        if !written_in(Holder::Parameter(name), value).is_empty() {
            *value = "".into();
            self.0.insert(name.into());
        }
    }

    /// From the last, so that the ranges before it stay true.
    fn replace(&mut self, owner: &str, holder: Holder, settings: &mut Json) {
        for Written { path, range, role } in written_in(holder, settings).into_iter().rev() {
            let pointer = path.iter().fold(String::new(), |pointer, key| crate::files::inside(&pointer, key));
            let Some(setting) = settings.pointer_mut(&pointer) else { continue };
            let name = format!("{owner}_{role}").to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
            let mut text = setting.as_str().map_or_else(|| setting.to_string(), String::from);
            text.replace_range(range, &format!("${{secret:{name}}}"));
            *setting = text.into();
            self.0.insert(name);
        }
    }
}
