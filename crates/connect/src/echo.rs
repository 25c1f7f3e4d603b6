//! Finds a secret in what a server says, however it has been escaped on the way.

use std::ops::Range;
use std::sync::OnceLock;

use pipewright_credentials::introduces_credential;
use regex::{Regex, RegexBuilder};
use secrecy::{ExposeSecret, SecretString};

/// Honest data would hold a shorter secret by chance.
const SHORTEST_TELLING: usize = 8;
/// Where a text has been cut, less of a secret tells.
const SHORTEST_AT_A_CUT: usize = 3;
/// What a message puts around a quotation, and in place of its rest.
const CUT_MARKS: [char; 2] = ['`', '…'];
/// How far before a secret its name is looked for.
const NAME_REACH: usize = 80;

pub struct Echo {
    secret: SecretString,
    /// Whether a reader could have made a number of it.
    pub is_number: bool,
    /// Made when it is first needed, which in most runs is never.
    pattern: OnceLock<Regex>,
}

impl Echo {
    pub fn of(secret: &str) -> Self {
        Echo { secret: secret.into(), is_number: secret.parse::<f64>().is_ok(), pattern: OnceLock::new() }
    }

    pub fn is_of(&self, secret: &str) -> bool {
        self.secret.expose_secret() == secret
    }

    /// No escape makes it shorter.
    pub fn fits_in(&self, text: &str) -> bool {
        self.secret.expose_secret().len() <= text.len()
    }

    pub fn places(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let compile = || {
            let pattern: String = self.secret.expose_secret().chars().map(spellings).collect();
            RegexBuilder::new(&pattern).size_limit(usize::MAX).build().expect("each character is escaped")
        };
        let found = self.fits_in(text).then(|| self.pattern.get_or_init(compile).find_iter(text));
        found.into_iter().flatten().map(|found| found.range())
    }

    /// Where the text has a telling stretch of the secret. These overlap.
    pub fn parts(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let windows = text.char_indices().map(|(start, _)| start..text.ceil_char_boundary(start + SHORTEST_TELLING));
        windows.filter(|at| at.len() >= SHORTEST_TELLING && self.secret.expose_secret().contains(&text[at.clone()]))
    }

    /// Where the text breaks off just after the secret has begun, or sets in just before it ends.
    pub fn stubs(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let secret = self.secret.expose_secret();
        text.split(CUT_MARKS).flat_map(move |stretch| {
            let start = stretch.as_ptr().addr() - text.as_ptr().addr();
            let end = start + stretch.len();
            (SHORTEST_AT_A_CUT..SHORTEST_TELLING.min(secret.len())).flat_map(move |length| {
                let (head, tail) = (secret.get(..length), secret.get(secret.len() - length..));
                let broken_off = head.filter(|head| stretch.ends_with(head)).map(|_| end - length..end);
                broken_off
                    .into_iter()
                    .chain(tail.filter(|tail| stretch.starts_with(tail)).map(|_| start..start + length))
            })
        })
    }

    /// Whether this place holds the secret, and no data that looks the same. A short one must follow a credential's
    /// name, which at the start of the text is that of its `field`.
    pub fn is_meant(&self, text: &str, place: &Range<usize>, field: &str, own_names: &[String]) -> bool {
        let secret = self.secret.expose_secret();
        let before = &text[text.floor_char_boundary(place.start.saturating_sub(NAME_REACH))..place.start];
        let mut neighbours = before.as_bytes().last().into_iter().chain(text.as_bytes().get(place.end));
        if secret.len() >= SHORTEST_TELLING {
            let is_in_number = secret.bytes().all(|byte| byte.is_ascii_digit()) && neighbours.any(u8::is_ascii_digit);
            return !is_in_number;
        }
        let name =
            Some(before.trim_end_matches(['"', '\'', '\\', ':', '=', '>', '[', ' '])).filter(|it| !it.is_empty());
        let name =
            name.unwrap_or(field).rsplit(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter)).next();
        let is_telling =
            |name: &str| introduces_credential(name) || own_names.iter().any(|own| own.eq_ignore_ascii_case(name));
        !neighbours.any(u8::is_ascii_alphanumeric) && name.is_some_and(is_telling)
    }
}

/// A pattern for a character as JSON, URLs, forms and XML may have it, also where one is nested in another of its kind.
/// Escapes come first, so that they are taken whole.
fn spellings(letter: char) -> String {
    if letter.is_ascii_alphanumeric() {
        return letter.into();
    }
    let in_url: String = letter.to_string().bytes().map(|byte| format!("%(?:25)*{byte:02x}")).collect();
    let in_json: String = letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let own = match letter {
        ' ' => r"|\+",
        '&' => "|&(?:amp;)+",
        '<' => "|&(?:amp;)*lt;",
        '>' => "|&(?:amp;)*gt;",
        '"' => r#"|&(?:amp;)*quot;|\\+""#,
        '\'' => "|&(?:amp;)*apos;",
        '/' => r"|\\+/",
        '\\' => r"|\\{2,4}",
        '\n' => r"|\\+n",
        '\r' => r"|\\+r",
        '\t' => r"|\\+t",
        _ => "",
    };
    let code = u32::from(letter);
    format!(r"(?:(?i-u:{in_url}|{in_json}|&(?:amp;)*#(?:0*{code}|x0*{code:x});){own}|\x{{{code:x}}})")
}
