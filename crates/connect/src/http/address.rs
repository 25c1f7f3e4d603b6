//! What may follow a base URL.

use pipewright_record::Diagnostic;

/// URL parsers and servers fold these away, whichever way the dots are spelt.
pub fn has_dot_segment(url: &[u8]) -> bool {
    let path = url.split(|byte| *byte == b'?').next().unwrap_or_default();
    let is_dots = |segment| matches!(&*std::borrow::Cow::from(percent_encoding::percent_decode(segment)), b"." | b"..");
    path.split(|byte| matches!(byte, b'/' | b'\\')).any(is_dots)
}

/// As in `/orders/{id}`, the way in which an API's documentation shows where a value goes.
fn has_placeholder(url: &[u8]) -> bool {
    let path = url.split(|byte| *byte == b'?').next().unwrap_or_default();
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    path.split(|byte| *byte == b'{').skip(1).any(|rest| rest.iter().find(|byte| !is_in_name(byte)) == Some(&b'}'))
}

pub fn url_problem(specimen: &[u8]) -> Option<Diagnostic> {
    let (cause, help) = if specimen.starts_with(b"http://") || specimen.starts_with(b"https://") {
        ("this is a whole URL", "Put its start in the connection's `base_url`, and keep the rest here.")
    } else if specimen.contains(&b'#') {
        ("what follows a `#` would never be sent", "Write `%23` for the character.")
    } else if has_dot_segment(specimen) {
        ("a path cannot hold `.` or `..` as a part", "Write the path in full.")
    } else if has_placeholder(specimen) {
        ("a name in single braces would be sent as it is", "Write a field as `{{id}}`, or the brace itself as `%7B`.")
    } else {
        return None;
    };
    Some(Diagnostic::error("bad-url", cause).help(help))
}
