//! Finds a secret in what a server says, however it has been escaped on the way.

use std::ops::Range;
use std::sync::OnceLock;

use pipewright_credentials::introduces_credential;
use regex::bytes::{Regex, RegexBuilder};
use secrecy::{ExposeSecret, SecretString};

/// Honest data would hold a shorter secret by chance.
const SHORTEST_TELLING: usize = 8;
/// How far before a secret its name is looked for.
pub const NAME_REACH: usize = 80;

pub struct Echo {
    secret: SecretString,
    /// Made when it is first needed, which in most runs is never.
    pattern: OnceLock<Regex>,
}

impl Echo {
    pub fn of(secret: &str) -> Self {
        Echo { secret: secret.into(), pattern: OnceLock::new() }
    }

    pub fn is_of(&self, secret: &str) -> bool {
        self.secret.expose_secret() == secret
    }

    pub fn places(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let compile = || {
            let pattern: String = self.secret.expose_secret().chars().map(spellings).collect();
            RegexBuilder::new(&pattern).size_limit(usize::MAX).build().expect("each character is escaped")
        };
        self.pattern.get_or_init(compile).find_iter(text).map(|found| found.range())
    }

    /// Whether this place holds the secret, and no data that looks the same. A short one must follow a credential's name.
    pub fn is_meant(&self, text: &[u8], place: &Range<usize>, own_names: &[String]) -> bool {
        let (secret, before) =
            (self.secret.expose_secret(), &text[place.start.saturating_sub(NAME_REACH)..place.start]);
        let mut neighbours = before.last().into_iter().chain(text.get(place.end));
        if secret.len() >= SHORTEST_TELLING {
            let is_in_number = secret.bytes().all(|byte| byte.is_ascii_digit()) && neighbours.any(u8::is_ascii_digit);
            return !is_in_number;
        }
        let before = String::from_utf8_lossy(before);
        let name = before.trim_end_matches(['"', '\'', '\\', ':', '=', '>', '[', ' ']);
        let name = name.rsplit(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter)).next();
        let is_telling =
            |name: &str| introduces_credential(name) || own_names.iter().any(|own| own.eq_ignore_ascii_case(name));
        !neighbours.any(u8::is_ascii_alphanumeric) && name.is_some_and(is_telling)
    }
}

/// A pattern for a character as JSON, URLs, forms and XML may have it. Escapes come first, so that they are taken whole.
fn spellings(letter: char) -> String {
    if letter.is_ascii_alphanumeric() {
        return letter.into();
    }
    let in_url: String = letter.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect();
    let in_json: String = letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect();
    let own = match letter {
        ' ' => r"|\+",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => r#"|&quot;|\\""#,
        '\'' => "|&apos;",
        '/' => r"|\\/",
        '\\' => r"|\\\\",
        '\n' => r"|\\n",
        '\r' => r"|\\r",
        '\t' => r"|\\t",
        _ => "",
    };
    let code = u32::from(letter);
    format!(r"(?:(?i-u:{in_url}|{in_json}|&#0*{code};|&#x0*{code:x};){own}|\x{{{code:x}}})")
}
