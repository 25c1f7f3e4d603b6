//! Telling a credential from other text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// A shorter number under a name such as `token` is a count or an id.
pub(super) const FEWEST_DIGITS: usize = 4;
const SHORTEST_RANDOM: usize = 20;

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is constant")
}

pub(super) fn is_name(name: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) ( authorization | token | secret | pass(word|wd|phrase) | pwd | cookie | signature | credentials? | jwt
                    | (api|access|secret|private|subscription|app|client|auth|licen[cs]e|functions)[-_\ ]?key
                    | (^|[-_])auth ) $",
        )
    });
    NAME.is_match(name)
}

/// The start of an `Authorization` header, which is no secret, and the rest.
pub(super) fn split_scheme(text: &str) -> (&str, &str) {
    let is_scheme = |word: &str| ["bearer", "basic", "token", "apikey"].iter().any(|it| word.eq_ignore_ascii_case(it));
    text.split_at(text.split_once(' ').filter(|(word, _)| is_scheme(word)).map_or(0, |(word, _)| word.len() + 1))
}

pub(super) fn has_scheme(text: &str) -> bool {
    let (scheme, rest) = split_scheme(text);
    !scheme.is_empty() && looks_random(rest)
}

/// A long run of letters and digits, as keys are.
pub(super) fn looks_random(text: &str) -> bool {
    let has = |test: fn(&u8) -> bool| text.as_bytes().iter().any(test);
    let is_one_word = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.=+/".contains(&byte));
    let is_media_type = text.starts_with("application/");
    text.len() >= SHORTEST_RANDOM
        && is_one_word
        && !is_media_type
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic)
}

/// The credentials in a longer text, each with its name: `name=value`, `"name": "value"` and a URL's password.
pub(super) fn inside(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?x) (?: ^ | [?&;] ) ([\w-]+) = ( (?: \{\{.*?\}\} | [^&;?\s"] )+ )
                  | " ([\w-]+) " \s* : \s* " ( (?: [^"\\] | \\. )+ ) "
                  | () :// [^/:@\s]* : ([^/\s]+) @"#,
        )
    });
    PAIR.captures_iter(text).filter_map(|found| {
        let mut groups = found.iter().skip(1).flatten();
        let (name, value) = (groups.next()?.as_str(), groups.next()?);
        let name = if name.is_empty() { "password" } else { name };
        (is_name(name) || looks_random(value.as_str())).then(|| (name, value.range()))
    })
}
