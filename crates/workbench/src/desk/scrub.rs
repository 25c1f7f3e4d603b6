//! Puts the names of secrets in place of the credentials that are written out in a pipeline.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value as Json;

const CREDENTIAL: &str = r"(?:token|secret|passw(?:or)?d|pwd|(?:api|access|private|subscription|functions|auth)[-_]?key|authorization|cookie|credentials?|signature)";

macro_rules! pattern {
    ($name:ident, $($text:tt)*) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new(&format!($($text)*)).expect("it is a valid pattern"));
    };
}

pattern!(NAME, r"(?i){CREDENTIAL}$|(?:^|[-_])(?:auth|key|sig)$");
pattern!(PARAM_NAME, r"(?i){CREDENTIAL}$");
pattern!(SCHEME, r"(?i)^(?:bearer|basic|token) +");
pattern!(SIGN_IN, r"^((?:[\w+]+://)?)([^/?#]*)@");
pattern!(URL_PASSWORD, r"^((?:[\w+]+://)?(?:\$\{{[^}}]*\}}|[^:/?#$])*:)([^/?#]+)(@)");
pattern!(IN_QUERY, r#"(?i)((?:^|[?&])(?:[\w-]*{CREDENTIAL}|key|sig|auth)=)([^&#\s"]+)()"#);
pattern!(IN_JSON, r#"(?i)("[\w-]*{CREDENTIAL}"\s*:\s*")((?:[^"\\]|\\.)+)(")"#);
pattern!(IN_XML, r"(?i)(<[\w:-]*{CREDENTIAL}>)([^<]+)(<)");

/// An address without the user and password before its host.
pub(super) fn without_sign_in(address: &str) -> String {
    SIGN_IN.replace(address, "$1").into()
}

/// Collects the names that it puts in.
#[derive(Default)]
pub(super) struct Scrubber(pub BTreeSet<String>);

impl Scrubber {
    pub fn connection(&mut self, name: &str, settings: &mut Json) {
        self.below(name, "", settings, true);
    }

    /// Elsewhere in a step, a key such as `token` is the name of a field.
    pub fn step(&mut self, step: &mut Json) {
        let id = step["id"].as_str().unwrap_or_default().to_string();
        self.below(&id, "", step, false);
    }

    /// A parameter cannot hold a secret, so one that is named like a credential, or has one in it, goes empty.
    pub fn param(&mut self, name: &str, value: &mut Json) {
        let mut inner = Scrubber::default();
        inner.below(name, "url", &mut value.clone(), value.is_object());
        if (PARAM_NAME.is_match(name) && *value != "") || !inner.0.is_empty() {
            *value = "".into();
            self.0.insert(name.into());
        }
    }

    fn below(&mut self, owner: &str, key: &str, value: &mut Json, keys_tell: bool) {
        match value {
            Json::String(text) if keys_tell && NAME.is_match(key) => {
                let (scheme, rest) = text.split_at(SCHEME.find(text).map_or(0, |found| found.end()));
                *text = format!("{scheme}{}", self.named(owner, key, rest));
            }
            Json::String(text) if key.ends_with("url") || matches!(key, "proxy" | "body" | "payload") => {
                let is_address = !matches!(key, "body" | "payload");
                let patterns = [is_address.then_some(&URL_PASSWORD), Some(&IN_QUERY), Some(&IN_JSON), Some(&IN_XML)];
                for pattern in patterns.into_iter().flatten() {
                    let replace = |found: &Captures| {
                        let word = found[1].rsplit(|it: char| !it.is_alphanumeric()).find(|it| !it.is_empty());
                        let what = word.filter(|_| &found[3] != "@").unwrap_or("password");
                        format!("{}{}{}", &found[1], self.named(owner, what, &found[2]), &found[3])
                    };
                    *text = pattern.replace_all(text, replace).into();
                }
            }
            Json::Array(items) => items.iter_mut().for_each(|item| self.below(owner, key, item, keys_tell)),
            Json::Object(members) if key != "records" => {
                let keys_tell = keys_tell || matches!(key, "headers" | "params" | "query" | "payload");
                members.iter_mut().for_each(|(key, member)| self.below(owner, key, member, keys_tell));
            }
            _ => {}
        }
    }

    /// What comes from a secret or from the record is no written credential. What comes from a parameter is one.
    fn named(&mut self, owner: &str, what: &str, text: &str) -> String {
        if text.is_empty() || text.contains("${secret:") || text.contains("{{") {
            return text.into();
        }
        let name = format!("{owner}_{what}").to_uppercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let marker = format!("${{secret:{name}}}");
        self.0.insert(name);
        marker
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_credentials_give_way_to_names_and_nothing_else_changes() {
        for (key, written, wanted) in [
            ("url", "postgres://ann:p@ss@db/crm", "postgres://ann:${secret:A_PASSWORD}@db/crm"),
            ("url", "mysql://db/crm?user=ann&password=x1", "mysql://db/crm?user=ann&password=${secret:A_PASSWORD}"),
            ("url", "/p?api_key=x1&page_token={{next}}", "/p?api_key=${secret:A_KEY}&page_token={{next}}"),
            ("proxy", "ann:x1@proxy:3128", "ann:${secret:A_PASSWORD}@proxy:3128"),
            ("proxy", "http://${secret:WHO}@proxy", "http://${secret:WHO}@proxy"),
            ("url", "https://ann@host:8443/a", "https://ann@host:8443/a"),
            ("body", r#"{"token": "x\"1", "n": "1"}"#, r#"{"token": "${secret:A_TOKEN}", "n": "1"}"#),
            ("body", "<Password>x1</Password>", "<Password>${secret:A_PASSWORD}</Password>"),
            ("Authorization", "Bearer x1", "Bearer ${secret:A_AUTHORIZATION}"),
            ("token", "${from_param}", "${secret:A_TOKEN}"),
            ("token_url", "https://id.example.com/token", "https://id.example.com/token"),
            ("Idempotency-Key", "{{id}}", "{{id}}"),
        ] {
            let mut settings = serde_json::json!({key: written});
            Scrubber::default().connection("a", &mut settings);
            assert_eq!(settings[key], wanted);
        }
    }
}
