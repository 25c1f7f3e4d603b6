//! Cuts the text into words, numbers, texts and marks.

use std::ops::Range;

use pipewright_record::{Diagnostic, excerpt};

use super::{Parsed, syntax};

/// Where one starts like another, the longer comes first.
const MARKS: &str = "== != <= >= && || !. ++ -- += -= *= /= ( ) [ ] { } , ; : . ? ! < > = + - * / % @";

#[derive(Clone, PartialEq)]
pub(super) enum Token {
    Word,
    Number,
    Text(String),
    Mark,
    End,
}

/// The last token is always [`Token::End`].
pub(super) fn cut(text: &str) -> Parsed<Vec<(Token, Range<usize>)>> {
    let is_word = |letter: char| letter.is_alphanumeric() || matches!(letter, '_' | '$');
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let unclosed = |what: &str| syntax(format!("this {what} is never closed"), at..at + 1);
        let (token, length) = match first {
            _ if first.is_whitespace() => (None, first.len_utf8()),
            _ if rest.starts_with("//") => (None, rest.find('\n').unwrap_or(rest.len())),
            _ if rest.starts_with("/*") => (None, rest[2..].find("*/").ok_or_else(|| unclosed("comment"))? + 4),
            '"' | '\'' => {
                let length = quoted_length(rest, first).ok_or_else(|| unclosed("text"))?;
                (Some(Token::Text(unescape(&rest[1..length - 1], at..at + length)?)), length)
            }
            '0'..='9' => (Some(Token::Number), number_length(rest)),
            _ if is_word(first) => (Some(Token::Word), rest.find(|letter| !is_word(letter)).unwrap_or(rest.len())),
            _ => match MARKS.split(' ').find(|mark| rest.starts_with(mark)) {
                Some(mark) => (Some(Token::Mark), mark.len()),
                None => {
                    let message = format!("`{}` is not supported", excerpt(&first.to_string()));
                    return Err(syntax(message, at..at + first.len_utf8()));
                }
            },
        };
        tokens.extend(token.map(|token| (token, at..at + length)));
        at += length;
    }
    tokens.push((Token::End, at..at));
    Ok(tokens)
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let goes_on = |at: &usize| match bytes[*at] {
        b'.' => bytes.get(at + 1).is_some_and(u8::is_ascii_digit),
        b'+' | b'-' => matches!(bytes[at - 1], b'e' | b'E'),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    (1..bytes.len()).find(|at| !goes_on(at)).unwrap_or(bytes.len())
}

fn quoted_length(text: &str, quote: char) -> Option<usize> {
    let mut letters = text.char_indices().skip(1);
    loop {
        match letters.next()? {
            (_, '\n') => return None,
            (_, '\\') => _ = letters.next(),
            (at, letter) if letter == quote => return Some(at + 1),
            _ => {}
        }
    }
}

/// Java's escapes, in which a character beyond the first plane is two `\u` units.
fn unescape(written: &str, range: Range<usize>) -> Parsed<String> {
    let bad = || -> Box<Diagnostic> {
        let problem = syntax("this text has a backslash that is not an escape".into(), range.clone());
        Box::new(problem.help("Write a backslash twice, as in `\"\\\\d+\"`."))
    };
    let (mut units, mut letters) = (Vec::new(), written.chars());
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
            continue;
        }
        units.push(match letters.next() {
            Some('u') => u16::from_str_radix(&letters.by_ref().take(4).collect::<String>(), 16).map_err(|_| bad())?,
            Some(mark @ ('\\' | '"' | '\'')) => mark as u16,
            Some('b') => 8,
            Some('t') => 9,
            Some('n') => 10,
            Some('f') => 12,
            Some('r') => 13,
            _ => return Err(bad()),
        });
    }
    String::from_utf16(&units).map_err(|_| bad())
}
