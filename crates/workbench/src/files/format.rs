//! The layout of a saved file: a setting to a line, so that a diff shows only what was edited.

use serde_json::Value as Json;

const INDENT: &str = "  ";
const LONGEST_ONE_LINER: usize = 80;

pub(crate) fn pretty(pipeline: &Json) -> String {
    let mut text = String::new();
    write(pipeline, 0, false, &mut text);
    text + "\n"
}

fn write(value: &Json, depth: usize, in_list: bool, text: &mut String) {
    let (brackets, members): (_, Vec<(String, &Json)>) = match value {
        Json::Array(items) => (["[", "]"], items.iter().map(|item| (String::new(), item)).collect()),
        Json::Object(fields) => {
            (["{", "}"], fields.iter().map(|(key, value)| (format!("{}: ", Json::from(&**key)), value)).collect())
        }
        plain => return *text += &plain.to_string(),
    };
    text.push_str(brackets[0]);
    // Positions, lists of names and inline records read best on one line. A step never shares a line with its settings.
    let is_small = value.is_array() || (in_list && depth > 2);
    match one_liner(&members).filter(|line| is_small || line.is_empty()) {
        Some(line) => text.push_str(&line),
        None => {
            for (place, (label, member)) in members.iter().enumerate() {
                text.extend([if place == 0 { "\n" } else { ",\n" }, &INDENT.repeat(depth + 1), label]);
                write(member, depth + 1, value.is_array(), text);
            }
            text.extend(["\n", &INDENT.repeat(depth)]);
        }
    }
    text.push_str(brackets[1]);
}

fn one_liner(members: &[(String, &Json)]) -> Option<String> {
    let plain = |(label, member): &(String, &Json)| {
        (!member.is_array() && !member.is_object()).then(|| format!("{label}{member}"))
    };
    let line = members.iter().map(plain).collect::<Option<Vec<_>>>()?.join(", ");
    (line.len() <= LONGEST_ONE_LINER).then_some(line)
}
