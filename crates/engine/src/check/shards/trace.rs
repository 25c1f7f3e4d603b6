//! Follows a field up the wires, to where the records are divided.

use std::collections::HashSet;

use pipewright_record::{Fields, Lookup, Path, Segment, SpecialKey};

use crate::Port;
use crate::check::{Input, Node};
use crate::step::Guess;

/// A port whose records are divided, and the field there.
pub(super) type Root = (Input, Path);

/// Where an input field of a step comes from, along every wire. Or else the step that makes or changes it.
pub(super) fn roots(nodes: &[Node], guesses: &[Guess], step: usize, path: &Path) -> Result<Vec<Root>, usize> {
    let (mut roots, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(step, path.clone())];
    while let Some((step, path)) = pending.pop() {
        for &input in nodes[step].main_inputs() {
            let above = &nodes[input.node];
            if !seen.insert((input.node, input.port, path.to_string())) {
                continue;
            } else if above.share.is_whole || (above.inputs.is_empty() && Port(input.port) == Port::MAIN) {
                roots.push((input, path.clone()));
            } else {
                let before = before(above, &above.outputs[input.port], guesses, &path);
                pending.push((input.node, before.filter(|_| !above.inputs.is_empty()).ok_or(input.node)?));
            }
        }
    }
    Ok(roots)
}

/// The input field of a step that holds the value which leaves it at this path.
fn before(node: &Node, output: &Fields, guesses: &[Guess], path: &Path) -> Option<Path> {
    let [Segment::Key(first), rest @ ..] = path.segments() else { return None };
    if *output == node.fields || SpecialKey::named(first).is_some() {
        return Some(path.clone());
    }
    let place_of = |field: &Fields| {
        let guess = guesses.iter().find(|guess| guess.lineage == field.lineage && guess.step == node.id);
        node.fields.path_of(field.lineage).or(guess.map(|guess| guess.path.clone()))
    };
    let has_index = rest.iter().any(|segment| !matches!(segment, Segment::Key(_)));
    match (output.lookup(path), output.members.get(first)) {
        (Lookup::Found(field), _) if !has_index => place_of(&field),
        (_, Some(holder)) => Some(Path::of([place_of(holder)?.segments(), rest].concat())),
        (_, None) => (node.share.keeps_other_fields && !node.fields.members.contains_key(first)).then(|| path.clone()),
    }
}
