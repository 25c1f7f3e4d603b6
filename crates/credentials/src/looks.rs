//! What credentials look like.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

const SHORTEST_WORD: usize = 20;

/// The start of an `Authorization` header, which is no secret, and the rest.
pub fn split_scheme(text: &str) -> (&str, &str) {
    text.split_at(text.split_once(' ').filter(|(word, _)| is_scheme(word)).map_or(0, |(word, _)| word.len() + 1))
}

pub(crate) fn is_scheme(word: &str) -> bool {
    ["bearer", "basic", "token", "apikey"].iter().any(|it| word.eq_ignore_ascii_case(it))
}

pub fn has_scheme(text: &str) -> bool {
    let (scheme, rest) = split_scheme(text);
    !scheme.is_empty() && is_one_long_word(rest)
}

/// Letters and digits without a break, as keys are, and as many ids are too.
pub fn is_one_long_word(text: &str) -> bool {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    let is_one_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.=+/".contains(&byte));
    let is_media_type = text.starts_with("application/");
    text.len() >= SHORTEST_WORD
        && is_one_word
        && !is_media_type
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic)
}

/// A long run of small letters, capitals and digits, as in a web token or the address of a webhook.
pub fn has_random_run(text: &str) -> bool {
    mixed_runs(text).next().is_some()
}

fn mixed_runs(text: &str) -> impl Iterator<Item = regex::Match<'_>> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Za-z0-9_-]{24,}"));
    let kinds = [u8::is_ascii_lowercase, u8::is_ascii_uppercase, u8::is_ascii_digit];
    RUN.find_iter(text).filter(move |run| kinds.iter().all(|is| run.as_str().as_bytes().iter().any(is)))
}

/// The random runs that are not made of words, as `SalesOrderItemPartnerSet_V2` is.
pub(crate) fn jumbles(text: &str) -> impl Iterator<Item = Range<usize>> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| pattern("[A-Z]?[a-z]{3,}|[A-Z]{3,}[_-]|[_-]"));
    let is_jumble = |run: &str| WORD.find_iter(run).map(|word| word.len()).sum::<usize>() * 3 < run.len() * 2;
    mixed_runs(text).filter(move |run| is_jumble(run.as_str())).map(|run| run.range())
}

/// Tokens whose issuers mark them, which are credentials wherever they stand.
pub fn issued_tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x-u) \b (?: eyJ [\w-]{8,} \. eyJ [\w-]{8,} \. [\w-]{8,}
                        | (?: [sr]k_(?:live|test)_ | gh[pousr]_ | github_pat_ | glpat- | xox[abps]- ) [\w-]{16,} )
                   | -----BEGIN [\ A-Z]* PRIVATE \  KEY-----",
        )
    });
    TOKEN.find_iter(text).map(|token| token.range())
}
