//! Takes secrets out of text, values and faults.

use std::ops::Range;
use std::sync::Arc;

use pipewright_record::{Arena, Fault, Record, Value, json};
pub use pipewright_templates::MASK;

use crate::echo::Echo;

/// The secrets that a connection knew at one moment.
#[derive(Clone, Default)]
pub struct Mask {
    pub(crate) echoes: Vec<Arc<Echo>>,
    /// Of the headers and query parameters that carry one.
    pub(crate) names: Vec<String>,
}

/// What is to be masked, which says how readily something counts as a secret.
#[derive(Clone, Copy)]
enum Matter<'f> {
    /// The value of this field, where what only looks like a secret must stay as it is.
    Data(&'f str),
    /// Text that is shown or kept.
    Shown,
    /// What is left of something that could not be read, which may be cut in the middle of a secret.
    Remains(&'f str),
}

impl Mask {
    pub fn is_empty(&self) -> bool {
        self.echoes.is_empty()
    }

    pub fn record<'a>(&self, record: Record<'a>, arena: &'a Arena) -> Record<'a> {
        self.fields(record, Matter::Data(""), arena).unwrap_or(record)
    }

    /// For as much of a record as could be read.
    pub fn remains<'a>(&self, record: Record<'a>, arena: &'a Arena) -> Record<'a> {
        self.fields(record, Matter::Remains(""), arena).unwrap_or(record)
    }

    /// For one that quotes what could not be read.
    pub fn fault(&self, mut fault: Fault) -> Fault {
        let details = &mut *fault;
        for text in std::iter::once(&mut details.reason).chain(&mut details.resolution) {
            if let Some(masked) = self.text(text, Matter::Remains("")) {
                *text = masked;
            }
        }
        fault
    }

    /// For text that is shown or kept.
    pub fn shown(&self, text: &str) -> String {
        self.text(text, Matter::Shown).unwrap_or_else(|| text.into())
    }

    /// For text that becomes a value. JSON is masked value by value, as it can escape any letter and must stay JSON.
    pub fn data(&self, text: String) -> String {
        let masked = self.text(&text, Matter::Data(""));
        if masked.is_none() && (self.is_empty() || !text.contains('\\')) {
            return text;
        }
        let arena = Arena::default();
        let masked = match json::parse(&text, &arena) {
            // If only the text has one, it may be under a repeated key, which parsing has dropped.
            Ok(value) => {
                self.value(value, Matter::Data(""), &arena).or(masked.and(Some(value))).map(|it| it.to_string())
            }
            Err(_) => masked,
        };
        masked.unwrap_or(text)
    }

    /// `None` if there is nothing to mask, as in all that follow.
    fn value<'a>(&self, value: Value<'a>, matter: Matter, arena: &'a Arena) -> Option<Value<'a>> {
        match value {
            Value::Text(text) => self.text(text, matter).map(|masked| Value::Text(arena.text(&masked))),
            Value::Int(_) | Value::Decimal(_) | Value::Digits(_) if self.echoes.iter().any(|it| it.is_number) => {
                self.text(value.to_plain(arena), matter).filter(|masked| masked == MASK).map(|_| Value::Text(MASK))
            }
            Value::List(items) => {
                let items = changed(items.iter().copied(), |item| self.value(item, matter, arena))?;
                Some(Value::List(arena.values(&items)))
            }
            Value::Record(record) => self.fields(*record, matter, arena).map(|record| record.into_value(arena)),
            _ => None,
        }
    }

    fn fields<'a>(&self, record: Record<'a>, matter: Matter, arena: &'a Arena) -> Option<Record<'a>> {
        let entry = |(key, value): (&'a str, Value<'a>)| {
            let (of_key, of_value) = match matter {
                Matter::Remains(_) => (Matter::Remains(""), Matter::Remains(key)),
                // The text of an XML element with attributes goes by the element's name.
                Matter::Data(_) if key != "$text" => (Matter::Data(""), Matter::Data(key)),
                _ => (matter, matter),
            };
            match (self.text(key, of_key), self.value(value, of_value, arena)) {
                (None, None) => None,
                (new_key, new_value) => Some((new_key.map_or(key, |it| arena.text(&it)), new_value.unwrap_or(value))),
            }
        };
        changed(record.shape.keys().zip(record.values.iter().copied()), entry).map(|entries| arena.record(entries))
    }

    fn text(&self, text: &str, matter: Matter) -> Option<String> {
        let mut places: Vec<Range<usize>> = Vec::new();
        for echo in &self.echoes {
            let is_meant = |place: &Range<usize>| match matter {
                Matter::Data(field) | Matter::Remains(field) => echo.is_meant(text, place, field, &self.names),
                Matter::Shown => true,
            };
            places.extend(echo.places(text).filter(is_meant));
            if matches!(matter, Matter::Remains(_)) {
                places.extend(echo.parts(text).chain(echo.stubs(text)));
            }
        }
        if places.is_empty() {
            // UTF-16 that nothing has declared passes for UTF-8 with a NUL between the letters.
            let may_hide_one = self.echoes.iter().any(|echo| echo.fits_in(text)) && text.contains('\0');
            return may_hide_one.then(|| self.text(&text.replace('\0', ""), matter)).flatten();
        }
        places.sort_by_key(|place| place.start);
        let (mut masked, mut done) = (String::new(), 0);
        for place in places {
            masked.extend(text.get(done..place.start).into_iter().flat_map(|between| [between, MASK]));
            done = done.max(place.end);
        }
        masked.push_str(&text[done..]);
        Some(masked)
    }
}

/// All the items, if `change` gives another for any of them.
fn changed<T: Copy>(
    items: impl IntoIterator<Item = T, IntoIter: Clone>,
    change: impl Fn(T) -> Option<T>,
) -> Option<Vec<T>> {
    let (items, mut all) = (items.into_iter(), None::<Vec<T>>);
    for (place, item) in items.clone().enumerate() {
        if let Some(other) = change(item) {
            all.get_or_insert_with(|| items.clone().collect())[place] = other;
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(secret: &str) -> Mask {
        Mask { echoes: vec![Echo::of(secret).into()], names: Vec::new() }
    }

    #[test]
    fn a_secret_is_found_however_it_is_escaped() {
        let mask = knowing("a+b/c é&");
        for echo in [
            r"a\u002Bb\/c \u00e9\u0026",
            r"a\\u002Bb\\\/c \\u00e9&",
            "a%2bb%2Fc+%C3%A9%26",
            "a%252bb%252Fc+%25C3%25A9%2526",
            "a&#43;b&amp;#x2F;c é&amp;amp;",
            "a+b/c é&",
            "a\0+\0b\0/\0c\0 \0é\0&\0",
        ] {
            assert_eq!(mask.shown(&format!("<{echo}>")), "<********>");
        }
    }

    #[test]
    fn in_data_a_secret_is_told_from_what_looks_like_it() {
        for (secret, text, wanted) in [
            (
                "k9z",
                r#"{"sku":"k9z","X-Api-Key": ["k9z"],"token":"k9z1"}"#,
                r#"{"sku":"k9z","X-Api-Key":["*"],"token":"k9z1"}"#,
            ),
            ("k9z", "Bearer k9z /a?b=k9z&password=k9z", "Bearer * /a?b=k9z&password=*"),
            ("12345678", "[12345678, 9123456780, 0.12345678]", r#"["*",9123456780,0.12345678]"#),
            ("open-sesame", r#"{"\u006fpen-sesame": 1.50, "b": "\u006fpen-sesame!"}"#, r#"{"*":1.50,"b":"*!"}"#),
            ("open-sesame", r#"{"a": "\u006fpen"}"#, r#"{"a": "\u006fpen"}"#),
        ] {
            assert_eq!(knowing(secret).data(text.into()), wanted.replace('*', MASK));
        }
    }

    #[test]
    fn a_fault_does_not_quote_a_part_of_a_secret() {
        for (reason, wanted) in [
            ("not valid at `{open-sesame-4…`, to open it", "not valid at `{*…`, to open it"),
            ("not valid at `{open-se…`", "not valid at `{*…`"),
            ("not valid at `e-4417}`, near `é ope`", "not valid at `*}`, near `é *`"),
            ("it ends in open", "it ends in *"),
            ("`17` is near `stop`", "`17` is near `stop`"),
        ] {
            assert_eq!(knowing("open-sesame-4417").fault(Fault::new(reason)).reason, wanted.replace('*', MASK));
        }
    }
}
