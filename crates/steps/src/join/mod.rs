//! The `join` step.

mod combine;
mod joiner;
mod side;

use indexmap::IndexMap;
use pipewright_engine::{About, Action, Checker, Example, Family, Port, Sharding, Step};
use pipewright_record::{Certainty, Diagnostic, Fault, Fields, Kind, Lookup, Path, Setting, Shape};
use schemars::JsonSchema;
use serde::Deserialize;

use self::combine::Naming;
use self::joiner::Joining;
use crate::holding::key;

/// Adds the fields of the matching record from another step. Records without a match leave by the port `unmatched`.
#[derive(Deserialize, JsonSchema)]
pub struct Join {
    /// The step whose records are looked up.
    #[schemars(extend("x-editor" = "step"))]
    with: String,
    /// Each field of these records, and the field of the other step's that must equal it. Null matches nothing.
    #[schemars(title = "Matching fields", extend("x-editor" = "field-pairs"))]
    on: IndexMap<String, String>,
    /// What becomes of a record without a match, besides leaving by `unmatched`.
    #[serde(default)]
    #[schemars(extend("default" = "left"))]
    kind: JoinKind,
    /// Allow several matches, and make a record of each. Otherwise a key that the other step repeats is an error.
    #[serde(default)]
    many: bool,
    /// Put this before the name of each added field. A name that is taken gets the other step's id before it anyway.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    prefix: String,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum JoinKind {
    /// It goes on, with null in the added fields.
    #[default]
    Left,
    /// It goes no further.
    Inner,
}

struct Plan {
    with: String,
    /// The keys of `on`, as they were written.
    settings: Vec<Setting>,
    own_key: Vec<Path>,
    side_key: Vec<Path>,
    kind: JoinKind,
    many: bool,
    naming: Naming,
    /// The other side's fields, if they are sure even when it has no records.
    side_columns: Vec<String>,
    unmatched: Port,
}

impl Step for Join {
    const ABOUT: About = About {
        type_name: "join",
        title: "Join",
        family: Family::Transform,
        icon: "merge",
        ports: &["unmatched"],
        starter: r#"{"with": "", "on": {}}"#,
        example: Example {
            settings: r#"{"with": "input", "on": {"boss": "id"}, "prefix": "boss_"}"#,
            input: "{\"id\": 1, \"name\": \"Ines\", \"boss\": null}\n{\"id\": 2, \"name\": \"Omar\", \"boss\": 1}",
            output: "{\"id\":1,\"name\":\"Ines\",\"boss\":null,\"boss_name\":null,\"boss_boss\":null}\n\
                     {\"id\":2,\"name\":\"Omar\",\"boss\":1,\"boss_name\":\"Ines\",\"boss_boss\":null}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.sharding(Sharding::Anyhow);
        checker.keeps_other_fields();
        let Join { with, on, kind, many, prefix } = self;
        let (input, side) = (checker.input(), checker.side_input());
        if on.is_empty() {
            let problem = Diagnostic::error("no-fields", "no fields are chosen to match on");
            checker.report("on", problem.help("Name a field of these records, and its counterpart."));
        }
        let settings: Vec<Setting> = on.keys().map(|name| Setting::from("on").join(name)).collect();
        let pairs =
            on.iter().zip(&settings).map(|((own, theirs), setting)| check_pair(own, theirs, &with, setting, checker));
        let (own_key, side_key): (Vec<Path>, Vec<Path>) = pairs.unzip();

        let naming = Naming::new(&with, prefix, &side_key, input);
        let mut output = Fields { certainty: input.certainty.min(side.certainty), lineage: 0, ..input.clone() };
        for (slot, name) in naming.added(Shape::empty(), side.members.keys().map(|key| &**key)) {
            output.members.insert(name, side.members[slot].clone());
        }
        checker.output(output);
        let renamed: Vec<String> = naming.renamed(side.members.keys().map(|key| &**key));
        if !renamed.is_empty() {
            checker.remark(format!("Some names are taken, so {}.", renamed.join(", ")));
        }
        let side_columns = side.members.keys().filter(|_| side.certainty == Certainty::Fixed).cloned().collect();
        let unmatched = checker.port("unmatched", input.clone());
        let plan = Plan { with, settings, own_key, side_key, kind, many, naming, side_columns, unmatched };
        Action::operator(Joining::new(plan))
    }
}

fn check_pair(own: &str, theirs: &str, with: &str, setting: &Setting, checker: &mut Checker) -> (Path, Path) {
    let (own, side) = (Path::parse(own), Path::parse(theirs));
    let own_kind = match key::misnamed(&own).map_or_else(|| checker.find(&own), |problem| Err(problem.into())) {
        Ok(field) => field.sure_kind(),
        Err(problem) => {
            checker.report_key(setting, *problem);
            Kind::Any
        }
    };
    match key::misnamed(&side).map_or_else(|| checker.side_input().lookup(&side), Lookup::Missing) {
        Lookup::Missing(mut problem) => {
            problem.message += format!(" in `{with}`").as_str();
            checker.report(setting, problem);
        }
        Lookup::Found(field) => {
            let kinds = [own_kind, field.sure_kind()];
            if kinds[0] != kinds[1] && !kinds.iter().any(|kind| matches!(kind, Kind::Any | Kind::Null)) {
                let fault = mismatch(&own, kinds[0].described(), &side, kinds[1].described(), with);
                checker.report(setting, fault.into_diagnostic("wrong-type"));
            }
        }
        Lookup::Unknown => {}
    }
    (own, side)
}

const CONVERT: &str = "Give both one type in their sources' `columns`, or convert one with `to_number` or `to_text`.";

fn mismatch(own: &Path, own_is: &str, side: &Path, side_is: &str, with: &str) -> Fault {
    Fault::new(format!("`{own}` is {own_is} and `{side}` of `{with}` is {side_is}, so they can never match"))
        .error("Wrong type")
        .resolution(CONVERT)
}
