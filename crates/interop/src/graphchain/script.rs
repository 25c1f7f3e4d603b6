//! Whether a script leans on something that only Pipewright gives it.

use std::collections::HashSet;
use std::sync::LazyLock;

use pipewright_formula::library;
use pipewright_record::SpecialKey;
use regex::Regex;

/// Comments and quoted texts, which are passed over, then names and marks.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"//.*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w$]+|\.\.\.|=>|\S"#)
        .expect("the pattern is sound")
});

/// The first such thing, as in "it uses *`params`*". This reads words, not scopes: a name that the script declares
/// anywhere is taken to be its own.
pub(super) fn first_borrowed(code: &str, has_library: bool) -> Option<String> {
    let found = TOKEN.find_iter(code).map(|token| token.as_str());
    let tokens: Vec<&str> = found.filter(|token| !token.starts_with("//") && !token.starts_with("/*")).collect();
    let at = |place: Option<usize>| place.and_then(|place| tokens.get(place)).copied().unwrap_or_default();
    let mut declared = HashSet::new();
    for (place, token) in tokens.iter().enumerate() {
        let (before, after) = (at(place.checked_sub(1)), at(Some(place + 1)));
        if matches!(before, "function" | "const" | "let" | "var" | "class") || after == "=>" {
            declared.insert(*token);
        }
        // Parameters, and the name of a method.
        if *token == ")" && matches!(after, "{" | "=>") {
            let open = tokens[..place].iter().rposition(|token| *token == "(").unwrap_or(place);
            let name = at(open.checked_sub(1));
            let is_list = !tokens[open..place].contains(&")") && !matches!(name, "if" | "for" | "while" | "switch");
            declared.extend(tokens[open..place].iter().copied().chain([name]).filter(|_| is_list));
        }
    }
    tokens.iter().enumerate().find_map(|(place, token)| {
        let (is_member, after) = (at(place.checked_sub(1)) == ".", at(Some(place + 1)));
        match *token {
            name if SpecialKey::named(name.trim_matches(['"', '\''])).is_some() => {
                Some(format!("the special key {name}"))
            }
            name if is_member || declared.contains(name) => None,
            "params" if after != ":" => Some("`params`".into()),
            name if has_library && after == "(" => library::find(name).map(|_| format!("our function `{name}`")),
            _ => None,
        }
    })
}
