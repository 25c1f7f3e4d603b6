//! The names that credentials go by.

use std::sync::LazyLock;

use regex::Regex;

use crate::looks::is_scheme;
use crate::pattern;

const WORDS: &str = "authorization|token|secret|pass(word|wd|phrase)|cookie|signature|credentials?\
    |(api|access|secret|private|subscription|app|client|auth|licen[cs]e|functions)[-_ ]?key";

/// It ends in a telling word, as `client_secret` does and `token_url` does not.
pub fn is_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i-u)({WORDS}|pwd|jwt|(^|[-_])auth)$")));
    NAME.is_match(name)
}

/// It has a telling word anywhere. This is for where a wrong guess costs little.
pub fn mentions_credential(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i-u){WORDS}")));
    NAME.is_match(name)
}

/// Whether what follows this word may well be a credential.
pub fn introduces_credential(word: &str) -> bool {
    mentions_credential(word) || is_name(word) || is_doubtful_name(word) || is_scheme(word)
}

/// In a header or a query, these are as often a credential as not.
pub(crate) fn is_doubtful_name(name: &str) -> bool {
    let last = name.rsplit(['-', '_']).next().unwrap_or_default();
    ["key", "sig", "appid"].iter().any(|word| last.eq_ignore_ascii_case(word))
}
