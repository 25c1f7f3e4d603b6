//! Follows the fixed text of a template, to know what kind of place each value is put in.

/// What the text of a template is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Url,
    Header,
    Json,
    Xml,
    Form,
    Plain,
}

impl Syntax {
    pub fn of_content_type(content_type: &str) -> Syntax {
        let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        match essence.rsplit(['/', '+']).next().unwrap_or_default() {
            "x-www-form-urlencoded" => Syntax::Form,
            "xml" => Syntax::Xml,
            subtype if subtype.contains("json") => Syntax::Json,
            _ => Syntax::Plain,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    UrlPath,
    /// In a query or a form.
    UrlQuery,
    Header,
    JsonValue,
    JsonString,
    /// Just after a backslash in a string.
    JsonEscape,
    XmlText,
    /// Inside `<…>`, outside any quotes.
    XmlTag,
    /// Inside this kind of quote.
    XmlAttribute(u8),
    XmlCdata,
    XmlComment,
    Plain,
}

impl Context {
    pub fn at_start(syntax: Syntax) -> Context {
        match syntax {
            Syntax::Url => Context::UrlPath,
            Syntax::Header => Context::Header,
            Syntax::Json => Context::JsonValue,
            Syntax::Xml => Context::XmlText,
            Syntax::Form => Context::UrlQuery,
            Syntax::Plain => Context::Plain,
        }
    }

    pub fn after(self, text: &str) -> Context {
        use Context::*;
        let text = text.as_bytes();
        (0..text.len()).fold(self, |context, at| match (context, text[at]) {
            (UrlPath, b'?') => UrlQuery,
            (JsonValue, b'"') | (JsonEscape, _) => JsonString,
            (JsonString, b'"') => JsonValue,
            (JsonString, b'\\') => JsonEscape,
            (XmlText, b'<') if text[at..].starts_with(b"<![CDATA[") => XmlCdata,
            (XmlText, b'<') if text[at..].starts_with(b"<!--") => XmlComment,
            (XmlText, b'<') => XmlTag,
            (XmlTag, quote @ (b'"' | b'\'')) => XmlAttribute(quote),
            (XmlAttribute(quote), byte) if byte == quote => XmlTag,
            (XmlTag, b'>') => XmlText,
            (XmlCdata, b'>') if text[..at].ends_with(b"]]") => XmlText,
            (XmlComment, b'>') if text[..at].ends_with(b"--") => XmlText,
            _ => context,
        })
    }

    /// Why no escaping can keep a value from changing the meaning of what is around it here, after this fixed text.
    pub fn why_unsafe(self, before: &str) -> Option<&'static str> {
        let is_in_entity = || before.trim_end_matches(|it: char| it.is_alphanumeric() || it == '#').ends_with('&');
        match self {
            Context::UrlPath | Context::UrlQuery => match before.as_bytes() {
                [.., b'%'] | [.., b'%', b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F'] => {
                    Some("after a `%`, which as a character is written `%25`")
                }
                _ => None,
            },
            Context::XmlText | Context::XmlAttribute(_) if is_in_entity() => {
                Some("after a `&`, which as a character is written `&amp;`")
            }
            Context::JsonEscape => Some("after a backslash"),
            Context::XmlTag => Some("inside a tag, outside quotes"),
            Context::XmlComment => Some("inside a comment"),
            _ => None,
        }
    }
}
