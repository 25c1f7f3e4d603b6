//! The `map_fields` step: its settings and their check.

mod mapper;

use indexmap::IndexMap;
use pipewright_engine::{About, Action, Checker, Example, Family, Step};
use pipewright_record::{Diagnostic, Fields, Kind, Lookup, Path, Segment, Setting};
use schemars::JsonSchema;
use serde::Deserialize;

use self::mapper::{Mapping, Move};

/// Renames, moves and removes fields. Those that are not listed stay as they are.
#[derive(Deserialize, JsonSchema)]
pub struct MapFields {
    /// Each field's old path and its new one, or null to remove it. `a.b` is a field inside another, and `a[].b` one in
    /// each member of a list. All fields are read before any is written, so two can swap.
    #[schemars(extend("x-editor" = "mapping"))]
    map: IndexMap<String, Option<String>>,
}

impl Step for MapFields {
    const ABOUT: About = About {
        type_name: "map_fields",
        title: "Map fields",
        family: Family::Transform,
        icon: "arrow-right-left",
        ports: &[],
        starter: r#"{"map": {}}"#,
        example: Example {
            settings: r#"{"map": {"Part no": "sku", "Town": "depot.city", "Cost": null}}"#,
            input: r#"{"Part no": "K7", "Town": "Oslo", "Cost": 4, "stock": 12}"#,
            output: "{\"sku\":\"K7\",\"depot\":{\"city\":\"Oslo\"},\"stock\":12}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.keeps_other_fields();
        let moves =
            self.map.iter().map(|(from, to)| Move { from: Path::parse(from), to: to.as_deref().map(Path::parse) });
        let moves: Vec<Move> = moves.collect();
        let mut output = checker.input().clone();
        moves.iter().for_each(|one| output.remove(&one.from));
        let staying = output.clone();

        let mut mapping = Mapping::default();
        for (place, one) in moves.iter().enumerate() {
            let setting = Setting::from("map").join(&one.from);
            let field = checker.find(&one.from).unwrap_or_else(|problem| {
                checker.report_key(&setting, *problem);
                Fields::of_kind(Kind::Any)
            });
            if let Some(to) = &one.to {
                let problem = Checker::unwritable(to).or_else(|| clash(one, to, &moves[..place], &staying));
                problem.into_iter().for_each(|problem| checker.report(&setting, problem));
                output.set(to, field);
            }
            if !mapping.add(one.clone()) {
                let problem = Diagnostic::error("bad-path", "a field with `[]` can only move within the same list")
                    .help(
                        "Write both sides as in `lines[].sku` and `lines[].code`. Rename the list in a row of its own.",
                    );
                checker.report(&setting, problem);
            }
        }
        checker.output(output);
        Action::operator(mapping)
    }
}

/// What a target would overwrite: an earlier target, or a field that stays.
fn clash(one: &Move, to: &Path, earlier: &[Move], staying: &Fields) -> Option<Diagnostic> {
    let in_list = |path: &Path| path.segments().iter().filter(|segment| **segment == Segment::Each).count();
    let overlaps = |other: &Path| {
        in_list(other) == in_list(to) && other.segments().iter().zip(to.segments()).all(|(theirs, own)| theirs == own)
    };
    if let Some((other, other_to)) = earlier.iter().find_map(|it| Some((it, it.to.as_ref().filter(|to| overlaps(to))?)))
    {
        let shared = if other_to.segments().len() < to.segments().len() { other_to } else { to };
        let message = format!("`{}` and `{}` would both be written to `{shared}`", other.from, one.from);
        return Some(Diagnostic::error("target-clash", message).help("Give each a target of its own."));
    }
    let is_taken =
        matches!(to.segments().last(), Some(Segment::Key(_))) && matches!(staying.lookup(to), Lookup::Found(_));
    is_taken.then(|| {
        Diagnostic::warning("overwrites-field", format!("this overwrites the field `{to}`"))
            .help(format!("Choose another name, or map `{to}` too: to a new name, or to null if it may go."))
    })
}
