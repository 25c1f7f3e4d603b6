//! Excel spells a character that XML cannot hold as `_x0007_`, and so must escape text that looks like that.

const ESCAPE_BYTES: usize = "_x0000_".len();

/// The UTF-16 unit that the start of some text stands for.
fn unit_at(text: &str) -> Option<u16> {
    let digits = text.get(..ESCAPE_BYTES)?.strip_prefix("_x")?.strip_suffix('_')?;
    u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

pub(super) fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for (at, letter) in text.char_indices() {
        match letter {
            '\t' | '\n' | '\r' => escaped.push(letter),
            // What follows four digits may yet become an escape, and so start with `_`.
            '_' if !text[at + 1..].starts_with('x') || !text.get(at + 2..at + 6).is_some_and(is_hex) => {
                escaped.push(letter)
            }
            ..' ' | '_' | '\u{fffe}' | '\u{ffff}' => escaped.push_str(&format!("_x{:04X}_", u32::from(letter))),
            _ => escaped.push(letter),
        }
    }
    escaped
}

fn is_hex(digits: &str) -> bool {
    digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn unescaped(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some(at) = text.find("_x") {
        plain.push_str(&text[..at]);
        text = &text[at..];
        let units: Vec<u16> = (0..).map_while(|count| unit_at(&text[count * ESCAPE_BYTES..])).collect();
        plain.push_str(&if units.is_empty() { "_".into() } else { String::from_utf16_lossy(&units) });
        text = &text[(units.len() * ESCAPE_BYTES).max(1)..];
    }
    plain + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_come_back_as_the_text_that_they_stand_for() {
        for text in ["a\u{7}b", "_x0041_", "_x0041\u{1}", "_x0041_x0042_", "max_x", "_xé000_", "\u{ffff}\r"] {
            assert_eq!(unescaped(&escaped(text)), text);
        }
        assert_eq!(escaped("_x0041_\u{7}"), "_x005F_x0041__x0007_");
        assert_eq!(unescaped("a_xD83D__xDE00__x+041_"), "a😀_x+041_");
    }
}
