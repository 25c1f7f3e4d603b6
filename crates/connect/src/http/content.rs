//! What an answer's headers say of its body: how it is encoded, and whether more follows.

use std::io;
use std::sync::LazyLock;

use encoding_rs::Encoding;
use pipewright_record::Fault;
use regex::Regex;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderName, LINK};

use super::Answer;
use crate::Secrets;

const LONGEST_SECRET: usize = 16 << 10;
/// A name, and perhaps a token or a quoted string (RFC 9110, section 5.6.6).
const PARAMETER: &str = r#"\s*;\s*([^\s=;,]*)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^;,]*)))?"#;

impl Answer {
    fn header_texts(&self, name: HeaderName) -> impl Iterator<Item = String> {
        self.headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()).into())
    }

    /// The `charset` of a body that starts so, unless it is UTF-8. Many servers call that something else, and little
    /// else passes for it.
    pub fn encoding(&self, start: &[u8]) -> Result<Option<&'static Encoding>, Fault> {
        if let Some(coding) = self.header_texts(CONTENT_ENCODING).find(|it| ["br", "zstd"].contains(&it.as_str())) {
            let fault = Fault::new(format!("the answer is compressed with `{coding}`, which cannot be read"));
            return Err(fault.resolution("Leave out the header `Accept-Encoding`."));
        }
        let is_utf8 = !start.is_ascii() && str::from_utf8(start).err().is_none_or(|error| error.error_len().is_none());
        let charset = self.header_texts(CONTENT_TYPE).find_map(|header| parameter(&header, "charset"));
        let named = charset.and_then(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        Ok(named.filter(|named| !is_utf8 && *named != encoding_rs::UTF_8))
    }

    /// That of a body which starts so, and the length of its byte-order mark.
    fn text_encoding(&self, start: &[u8]) -> Result<(&'static Encoding, usize), Fault> {
        let is_plain = start.is_ascii() && !start.contains(&0);
        let named = if is_plain { None } else { self.encoding(start)? };
        Ok(Encoding::for_bom(start).unwrap_or((named.unwrap_or(encoding_rs::UTF_8), 0)))
    }

    /// For a body that cannot be read back from where it was kept.
    pub fn lost(error: io::Error) -> Fault {
        Fault::new(format!("the answer was lost: {error}"))
    }

    /// The body as text that is to become a value.
    pub fn whole_text(&mut self, secrets: &Secrets) -> Result<String, Fault> {
        let bytes = self.bytes(usize::MAX).map_err(Answer::lost)?;
        let (encoding, mark) = self.text_encoding(&bytes)?;
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
        let text = text.ok_or_else(|| Fault::new(format!("the answer is not {} text", encoding.name())))?;
        Ok(secrets.mask().data(text.into()))
    }

    /// The start of the body as text that is to be shown, without secrets.
    pub fn text(&mut self, most: usize, secrets: &Secrets) -> String {
        // Reading further lets a secret that straddles the end be found whole, also at two bytes a letter.
        let bytes = self.bytes(most.saturating_add(LONGEST_SECRET).saturating_mul(2)).unwrap_or_default();
        let (encoding, mark) = self.text_encoding(&bytes).unwrap_or((encoding_rs::UTF_8, 0));
        let text = encoding.decode_without_bom_handling(&bytes[mark..]).0;
        let mut text = secrets.redact(&text);
        text.truncate(text.floor_char_boundary(most));
        text
    }

    /// From the `Link` headers (RFC 8288), as it is written there.
    pub fn next_link(&self) -> Option<String> {
        self.header_texts(LINK).find_map(|header| next_link(&header))
    }
}

fn next_link(header: &str) -> Option<String> {
    static LINKS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("<([^>]*)>((?:{PARAMETER})*)")));
    let is_next = |relations: String| relations.split_whitespace().any(|it| it.eq_ignore_ascii_case("next"));
    let mut links = LINKS.captures_iter(header);
    links.find(|link| parameter(&link[2], "rel").is_some_and(is_next)).map(|link| link[1].into())
}

fn parameter(text: &str, name: &str) -> Option<String> {
    static PARAMETERS: LazyLock<Regex> = LazyLock::new(|| pattern(PARAMETER));
    let found = PARAMETERS.captures_iter(text).find(|found| found[1].eq_ignore_ascii_case(name))?;
    Some(found.get(2).or(found.get(3))?.as_str().into())
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is constant")
}

#[cfg(test)]
mod tests {
    #[test]
    fn quoted_text_in_a_link_header_is_only_text() {
        for (header, wanted) in [
            (
                r#"</1>; title="a; rel=next, <b>"; rel=prev, </2?a=1,2>; title="<\">" ; REL = "last Next""#,
                Some("/2?a=1,2"),
            ),
            ("</1>; rel=prev; rel=next, </2>; hidden; rel=next", Some("/2")),
            ("</1>; rel=next-archive", None),
        ] {
            assert_eq!(super::next_link(header).as_deref(), wanted, "{header}");
        }
    }
}
