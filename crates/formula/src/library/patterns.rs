//! Regular expressions. They match in linear time, so none can hang a run.

use std::cell::{RefCell, RefMut};

use pipewright_record::{Fault, Kind, Value, excerpt};
use regex::{Regex, RegexBuilder};

use super::call::{Call, Outcome};
use super::function::Function;
use super::function::parameters::*;

const MOST_COMPILED_BYTES: usize = 10 << 20;
const MOST_KEPT: usize = 32;

/// The patterns that one caller has compiled. A constant pattern is compiled once for each worker.
#[derive(Default)]
pub struct Patterns(RefCell<Vec<Regex>>);

impl Patterns {
    pub(crate) fn get(&self, pattern: &str) -> Result<RefMut<'_, Regex>, Fault> {
        let mut kept = self.0.borrow_mut();
        let index = match kept.iter().position(|regex| regex.as_str() == pattern) {
            Some(index) => index,
            None => {
                let regex = compile(pattern)?;
                kept.truncate(MOST_KEPT - 1);
                kept.insert(0, regex);
                0
            }
        };
        Ok(RefMut::map(kept, |kept| &mut kept[index]))
    }
}

fn compile(pattern: &str) -> Result<Regex, Fault> {
    RegexBuilder::new(pattern).size_limit(MOST_COMPILED_BYTES).build().map_err(|error| {
        let cause = match error {
            regex::Error::Syntax(drawing) => drawing.lines().last().unwrap_or_default().replace("error: ", ""),
            _ => format!("it is over the limit of {} MB when compiled", MOST_COMPILED_BYTES >> 20),
        };
        Fault::new(format!("`{}` is not a regular expression: {cause}", excerpt(pattern)))
            .error("Bad pattern")
            .resolution("Put a backslash before a mark that stands for itself.")
    })
}

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("matches", &[TEXT, PATTERN], Kind::Boolean, |call| {
        Ok(Value::Bool(call.patterns.get(call.text(1))?.is_match(call.text(0))))
    })
    .help(
        "Whether the pattern is found. `^` and `$` tie it to the ends.",
        r#"matches("0150", "^[0-9]{4}$")"#,
        "true",
    ),
    Function::new("regex_extract", &[TEXT, PATTERN, optional(number("group"))], Kind::Text, extract).help(
        "The first match, or null. With brackets in the pattern, what the first or the chosen pair matched.",
        r#"regex_extract("Order 42, rush", "Order ([0-9]+)")"#,
        r#""42""#,
    ),
    Function::new("regex_find_all", &[TEXT, PATTERN], Kind::List, |call| {
        call.new_list(call.patterns.get(call.text(1))?.find_iter(call.text(0)).map(|found| Value::Text(found.as_str())))
    })
    .help("Every match.", r#"regex_find_all("3 by 12", "[0-9]+")"#, r#"["3","12"]"#),
    Function::new("regex_replace", &[TEXT, PATTERN, text("new")], Kind::Text, replace).help(
        "The text with every match replaced. In `new`, `$1` or `${1}` is what the first brackets matched.",
        r#"regex_replace("Oslo, Norway", "(.+), (.+)", "$2: $1")"#,
        r#""Norway: Oslo""#,
    ),
    Function::new("regex_split", &[TEXT, PATTERN], Kind::List, |call| {
        call.new_list(call.patterns.get(call.text(1))?.split(call.text(0)).map(Value::Text))
    })
    .help("The parts between the matches.", r#"regex_split("a, b;c", "[,;] *")"#, r#"["a","b","c"]"#),
];

fn extract<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let regex = call.patterns.get(call.text(1))?;
    let group = usize::try_from(call.whole_or(2, i64::from(regex.captures_len() > 1))?).ok();
    let group = group.filter(|group| *group < regex.captures_len());
    let group = group.ok_or_else(|| call.refuse(2, "the pattern has no such group"))?;
    let found = regex.captures(call.text(0)).and_then(|groups| groups.get(group));
    Ok(found.map_or(Value::Null, |found| Value::Text(found.as_str())))
}

fn replace<'a>(call: &Call<'a, '_>) -> Outcome<'a> {
    let (regex, text, new) = (call.patterns.get(call.text(1))?, call.text(0), call.text(2));
    let references = new.matches('$').count();
    let (mut replaced, mut done) = (String::new(), 0);
    for groups in regex.captures_iter(text) {
        let found = groups.get_match();
        call.expect_size(replaced.len().saturating_add(found.len().saturating_mul(references)))?;
        replaced += &text[done..found.start()];
        groups.expand(new, &mut replaced);
        done = found.end();
    }
    call.new_text(format_args!("{replaced}{}", &text[done..]))
}
