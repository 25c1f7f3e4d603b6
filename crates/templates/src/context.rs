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
    /// Inside `<?…?>`, where quotes and entities mean nothing.
    XmlInstruction,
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

    pub fn after(mut self, text: &str) -> Context {
        let mut rest = text.as_bytes();
        while !rest.is_empty() {
            let length;
            (self, length) = self.after_token(rest);
            rest = &rest[length..];
        }
        self
    }

    /// The context after what the text starts with, and the length of that.
    fn after_token(self, text: &[u8]) -> (Context, usize) {
        use Context::*;
        match (self, text) {
            (UrlPath, [b'?', ..]) => (UrlQuery, 1),
            (JsonValue, [b'"', ..]) | (JsonEscape, _) => (JsonString, 1),
            (JsonString, [b'"', ..]) => (JsonValue, 1),
            (JsonString, [b'\\', ..]) => (JsonEscape, 1),
            (XmlText, _) if text.starts_with(b"<![CDATA[") => (XmlCdata, 9),
            (XmlText, _) if text.starts_with(b"<!--") => (XmlComment, 4),
            (XmlText, [b'<', b'?', ..]) => (XmlInstruction, 2),
            (XmlText, [b'<', ..]) => (XmlTag, 1),
            (XmlTag, [quote @ (b'"' | b'\''), ..]) => (XmlAttribute(*quote), 1),
            (XmlAttribute(quote), [byte, ..]) if *byte == quote => (XmlTag, 1),
            (XmlTag, [b'>', ..]) => (XmlText, 1),
            (XmlCdata, [b']', b']', b'>', ..]) | (XmlComment, [b'-', b'-', b'>', ..]) => (XmlText, 3),
            (XmlInstruction, [b'?', b'>', ..]) => (XmlText, 2),
            _ => (self, 1),
        }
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
            Context::XmlInstruction => Some("inside `<?…?>`"),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Context::*;

    #[test]
    fn xml_is_followed_as_a_parser_would() {
        for (text, context) in [
            ("<?note don't > ?><a b='", XmlAttribute(b'\'')),
            (r#"<?style href=""#, XmlInstruction),
            ("<!-->", XmlComment),
            ("<!----><![CDATA[]]]>", XmlText),
        ] {
            assert_eq!(XmlText.after(text), context, "{text}");
        }
    }
}
