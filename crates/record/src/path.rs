//! Field paths: `a.b`, `a[0]`, `["x.y"]` and, in mappings, `a[].b`.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Key(String),
    Index(usize),
    /// Each member of a list.
    Each,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    text: String,
    segments: Vec<Segment>,
    /// Where in `text` each bare key starts.
    starts: Vec<Option<usize>>,
}

impl Path {
    /// Text that is not a well-formed path, such as the heading `Price [EUR]` or `No.`, is one key.
    pub fn parse(text: &str) -> Path {
        let (segments, starts) = split(text).unwrap_or_else(|| (vec![Segment::Key(text.into())], vec![None]));
        Path { text: text.into(), segments, starts }
    }

    /// The path of exactly these segments, spelt so that it parses back to them.
    pub fn of(segments: Vec<Segment>) -> Path {
        let mut text = String::new();
        for segment in &segments {
            match segment {
                Segment::Key(key) if key.is_empty() || key.contains(['.', '[']) => {
                    text += &format!("[{}]", serde_json::Value::from(key.as_str()));
                }
                Segment::Key(key) if text.is_empty() => text += key,
                Segment::Key(key) => text += &format!(".{key}"),
                Segment::Index(index) => text += &format!("[{index}]"),
                Segment::Each => text += "[]",
            }
        }
        Path { text, starts: vec![None; segments.len()], segments }
    }

    pub fn key(key: &str) -> Path {
        Path::of(vec![Segment::Key(key.into())])
    }

    pub fn segments(&self) -> &[Segment] {
        &self.segments
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The rest of the path from a segment on, as the one key that wins over nesting when a record has it.
    pub fn literal_from(&self, level: usize) -> Option<&str> {
        self.starts[level].filter(|_| level + 1 < self.segments.len()).map(|start| &self.text[start..])
    }

    /// For `a[].b`, the paths `a` and `b`.
    pub fn around_each(&self) -> Option<(Path, Path)> {
        let each = self.segments.iter().position(|segment| *segment == Segment::Each)?;
        Some((Path::of(self.segments[..each].to_vec()), Path::of(self.segments[each + 1..].to_vec())))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

fn split(text: &str) -> Option<(Vec<Segment>, Vec<Option<usize>>)> {
    let (mut segments, mut starts) = (Vec::new(), Vec::new());
    let mut rest = text;
    while !rest.is_empty() {
        let after_dot = if segments.is_empty() { Some(rest) } else { rest.strip_prefix('.') };
        rest = after_dot.unwrap_or(rest);
        if let Some(inside) = rest.strip_prefix('[') {
            let (segment, length) = bracketed(inside)?;
            rest = inside[length..].strip_prefix(']')?;
            segments.push(segment);
            starts.push(None);
        } else {
            let length = after_dot?.find(['.', '[']).unwrap_or(rest.len());
            if length == 0 {
                return None;
            }
            segments.push(Segment::Key(rest[..length].into()));
            starts.push(Some(text.len() - rest.len()));
            rest = &rest[length..];
        }
    }
    let starts_with_key = matches!(segments.first(), Some(Segment::Key(_)));
    (starts_with_key && segments.len() <= crate::MAX_DEPTH).then_some((segments, starts))
}

/// What stands after `[`, and its length.
fn bracketed(inside: &str) -> Option<(Segment, usize)> {
    if inside.starts_with('"') {
        let mut strings = serde_json::Deserializer::from_str(inside).into_iter::<String>();
        return Some((Segment::Key(strings.next()?.ok()?), strings.byte_offset()));
    }
    match inside.find(|character: char| !character.is_ascii_digit())? {
        0 => Some((Segment::Each, 0)),
        length => Some((Segment::Index(inside[..length].parse().ok()?), length)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(name: &str) -> Segment {
        Segment::Key(name.into())
    }

    #[test]
    fn paths_split_into_segments() {
        for (text, segments) in [
            ("First name", vec![key("First name")]),
            ("a.b[2]", vec![key("a"), key("b"), Segment::Index(2)]),
            (r#"["x.y"].z"#, vec![key("x.y"), key("z")]),
            (r#"a.["b\"]"]"#, vec![key("a"), key("b\"]")]),
            ("a[].b", vec![key("a"), Segment::Each, key("b")]),
            ("Price [EUR]", vec![key("Price [EUR]")]),
            ("No.", vec![key("No.")]),
            ("[0]", vec![key("[0]")]),
            ("a[0]b", vec![key("a[0]b")]),
            ("", vec![key("")]),
        ] {
            assert_eq!(Path::parse(text).segments(), segments, "{text}");
            assert_eq!(Path::parse(Path::of(segments.clone()).as_str()).segments(), segments, "{text} respelt");
        }
    }
}
