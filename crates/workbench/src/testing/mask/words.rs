//! Finds the words of a text, also where it is part of a URL or of JSON.

use std::ops::Range;

use percent_encoding::percent_decode_str;

pub struct Word {
    pub range: Range<usize>,
    pub text: String,
}

impl Word {
    /// By which it is known however it is written: `Anna` and `ANNA`, `7` and `007`.
    pub fn key(&self) -> String {
        let is_number = self.text.bytes().all(|byte| byte.is_ascii_digit());
        if is_number { self.text.trim_start_matches('0').into() } else { self.text.to_lowercase() }
    }

    /// A key, written the way this word is.
    pub fn styled(&self, key: &str) -> String {
        if self.text.bytes().all(|byte| byte.is_ascii_digit()) {
            let zeros = self.text.len() - self.text.trim_start_matches('0').len();
            return format!("{}{key}", &self.text[..zeros]);
        }
        let letters = || self.text.chars().filter(|letter| letter.is_alphabetic());
        let is_loud = letters().all(char::is_uppercase);
        let cases = self.text.chars().map(char::is_uppercase).chain(std::iter::repeat(is_loud));
        let cased =
            |(letter, is_upper): (char, bool)| if is_upper || is_loud { letter.to_ascii_uppercase() } else { letter };
        key.chars().zip(cases).map(cased).collect()
    }
}

pub fn words(text: &str) -> Vec<Word> {
    let (mut words, mut at): (Vec<Word>, _) = (Vec::new(), 0);
    while let Some((letter, length)) = first_letter(&text[at..]) {
        match words.last_mut().filter(|last| last.range.end == at) {
            _ if !letter.is_alphanumeric() => {}
            Some(last) => {
                last.text.push(letter);
                last.range.end += length;
            }
            None => words.push(Word { range: at..at + length, text: letter.into() }),
        }
        at += length;
    }
    words
}

/// With how many bytes spell it.
fn first_letter(text: &str) -> Option<(char, usize)> {
    let first = text.chars().next()?;
    let escaped = |length: usize| {
        let decoded = percent_decode_str(text.get(..length)?).decode_utf8().ok()?;
        decoded.parse::<char>().ok().map(|letter| (letter, length))
    };
    match first {
        '%' => [3, 6, 9, 12].into_iter().find_map(escaped),
        '\\' if text[1..].starts_with(['n', 'r', 't']) => Some((' ', 2)),
        _ => None,
    }
    .or(Some((first, first.len_utf8())))
}

/// The text with some of its words, in their order, replaced.
pub fn replaced<'w>(text: &str, replacements: impl IntoIterator<Item = (&'w Word, String)>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (word, replacement) in replacements {
        result.extend([&text[done..word.range.start], &replacement]);
        done = word.range.end;
    }
    result + &text[done..]
}
