//! The splitter against every text of up to six parts, which are all that it tells apart.

use super::*;

const PARTS: [&str; 6] = ["$", "{", "}", "a", "é", "secret:"];

#[test]
fn pieces_account_for_any_text_and_any_text_can_be_escaped() {
    // A value that looks like a marker must stay a value.
    let params = Params { values: Map::from_iter([("a".into(), "${secret:a}".into())]), ..Params::default() };
    for length in 0..=6 {
        for number in 0..PARTS.len().pow(length) {
            let text: String = (0..length).map(|place| PARTS[number / PARTS.len().pow(place) % PARTS.len()]).collect();
            accounts_for(&text, &params);
            let escaped = text.replace("${", "$${");
            let found = pieces(&escaped, &params, &mut |problem| panic!("{escaped}: {}", problem.message));
            assert!(found.iter().all(|(_, piece)| matches!(piece, Piece::Text(_))), "{escaped}");
            assert_eq!(params.fill(&escaped), text);
        }
    }
}

/// Each piece is what its range spells, and nothing is left out without a problem, but the first `$` of `$${`.
fn accounts_for(text: &str, params: &Params) {
    let mut problems = Vec::new();
    let found = pieces(text, params, &mut |problem| problems.push(problem));
    assert!(problems.iter().all(|problem| problem.range.clone().and_then(|it| text.get(it)).is_some()), "{text}");
    let is_excused = |gap: Range<usize>| {
        gap.is_empty() || !problems.is_empty() || gap.len() == 1 && text[gap.start..].starts_with("$${")
    };
    let mut done = 0;
    for (range, piece) in found {
        let spelt = match piece {
            Piece::Text(text) => text,
            Piece::Param { name, .. } => format!("${{{name}}}"),
            Piece::Secret(name) => format!("${{secret:{name}}}"),
        };
        assert!(done <= range.start && is_excused(done..range.start) && text[range.clone()] == spelt, "{text}");
        done = range.end;
    }
    assert!(is_excused(done..text.len()), "{text}");
}
