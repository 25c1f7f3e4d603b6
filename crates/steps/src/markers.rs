//! Splits text at its `{{markers}}`.

use std::ops::Range;

use pipewright_record::Diagnostic;

pub struct Marker<'t> {
    pub before: &'t str,
    /// Without the spaces around it.
    pub name: &'t str,
    /// Where the name is in the text.
    pub range: Range<usize>,
}

/// The markers, and the text after the last.
pub fn split(text: &str) -> Result<(Vec<Marker<'_>>, &str), Box<Diagnostic>> {
    let (mut markers, mut rest) = (Vec::new(), text);
    while let Some((before, marked)) = rest.split_once("{{") {
        let inside = text.len() - marked.len();
        let Some((name, after)) = marked.split_once("}}") else {
            let problem = Diagnostic::error("bad-marker", "this `{{` is never closed").help("Close it with `}}`.");
            return Err(Box::new(problem.range(inside - 2..inside)));
        };
        markers.push(Marker { before, name: name.trim(), range: inside..inside + name.len() });
        rest = after;
    }
    Ok((markers, rest))
}
