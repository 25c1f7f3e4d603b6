//! From Java's spelling of a regular expression to that of the `regex` crates.

use std::fmt::Write;

/// Java's classes are ASCII, and any mark after a backslash stands for itself.
pub(super) fn translate(java: &str) -> String {
    let (mut ours, mut rest) = (String::new(), java);
    while let Some((before, escaped)) = rest.split_once('\\') {
        ours.push_str(before);
        let mut letters = escaped.chars();
        let letter = letters.next();
        rest = letters.as_str();
        match letter {
            Some('Q') => {
                let quoted;
                (quoted, rest) = rest.split_once("\\E").unwrap_or((rest, ""));
                quoted.chars().for_each(|letter| push_literal(&mut ours, letter));
            }
            Some('Z') => ours.push_str("(?-m:$)"),
            // Parsed, `\z` would look like `$`. It borrows the look of an anchor that Java lacks.
            Some('z') => ours.push_str("(?m-R:$)"),
            Some(letter) if !letter.is_ascii_alphanumeric() => push_literal(&mut ours, letter),
            Some(letter) => match class(letter.to_ascii_lowercase(), &mut rest) {
                Some(name) => ours.extend(["[[:", if letter.is_uppercase() { "^" } else { "" }, &name, ":]]"]),
                None => ours.extend(['\\', letter]),
            },
            None => ours.push('\\'),
        }
    }
    ours.push_str(rest);
    ours
}

fn push_literal(pattern: &mut String, letter: char) {
    // Writing to a string cannot fail.
    let _ = write!(pattern, "\\x{{{:x}}}", u32::from(letter));
}

/// The POSIX name of `\d` or `\p{Alpha}`, taking the braces from `rest`.
fn class(letter: char, rest: &mut &str) -> Option<String> {
    const POSIX: &str = "Alnum Alpha ASCII Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit";
    match letter {
        'd' => Some("digit".into()),
        's' => Some("space".into()),
        'w' => Some("word".into()),
        'p' => {
            let (name, after) = rest.strip_prefix('{')?.split_once('}')?;
            POSIX.split(' ').find(|known| *known == name)?;
            *rest = after;
            Some(name.to_lowercase())
        }
        _ => None,
    }
}
