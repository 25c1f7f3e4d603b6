//! The `explode` step.

use pipewright_engine::{About, Action, Checker, Example, Family, Operator, Outcome, Outlet, Port, Step, Worker};
use pipewright_record::{Accessor, Diagnostic, Fault, Fields, Kind, Path, Row, Value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::formula_setting::unchangeable;

/// Makes a record of each member of a list, with the other fields repeated.
#[derive(Deserialize, JsonSchema)]
pub struct Explode {
    /// The list. In each new record, this field holds one member. A single value counts as a list of one.
    #[schemars(extend("x-editor" = "field"))]
    field: String,
    /// Leave out a record whose list is empty or missing. Otherwise it goes on, with null for the member.
    #[serde(default)]
    drop_empty: bool,
    /// A new field for the member's place in its list, from 0.
    #[schemars(extend("x-advanced" = true))]
    index_into: Option<String>,
}

impl Step for Explode {
    const ABOUT: About = About {
        type_name: "explode",
        title: "Explode list",
        family: Family::Transform,
        icon: "list-tree",
        ports: &[],
        starter: r#"{"field": ""}"#,
        example: Example {
            settings: r#"{"field": "sizes"}"#,
            input: r#"{"sku": "K7", "sizes": ["S", "M"]}"#,
            output: "{\"sku\":\"K7\",\"sizes\":\"S\"}\n{\"sku\":\"K7\",\"sizes\":\"M\"}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.keeps_other_fields();
        let (field, index) = (Path::parse(&self.field), self.index_into.as_deref().map(Path::parse));
        let mut output = checker.input().clone();
        if let Some(problem) = unchangeable(&field) {
            checker.report("field", problem);
        } else {
            let list = checker.field("field", &field);
            if !matches!(list.sure_kind(), Kind::List | Kind::Any | Kind::Null) {
                let message = format!("`{field}` is {}, and never a list", list.kind.described());
                let help = "Make a list of it first, with a formula such as `split(tags, \",\")`.";
                checker.report("field", Diagnostic::warning("not-a-list", message).help(help));
            }
            let kind = if list.members.is_empty() { Kind::Any } else { Kind::Record };
            output.set(&field, Fields { kind, lineage: 0, ..list });
        }
        if let Some(index) = &index {
            let is_same = (*index == field).then(|| Diagnostic::error("repeated-field", "the member goes there"));
            unchangeable(index).or(is_same).into_iter().for_each(|problem| checker.report("index_into", problem));
            output.set(index, Fields::of_kind(Kind::Number));
        }
        checker.output(output);
        Action::operator(Explosion { field, index, drop_empty: self.drop_empty })
    }
}

struct Explosion<Field> {
    field: Field,
    index: Option<Field>,
    drop_empty: bool,
}

impl Operator for Explosion<Path> {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let (field, index) = (Accessor::new(self.field.clone()), self.index.clone().map(Accessor::new));
        Ok(Box::new(Explosion { field, index, drop_empty: self.drop_empty }))
    }
}

impl Worker for Explosion<Accessor> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let (arena, mut made) = (out.arena(), Vec::new());
        out.each(rows, |row, out| {
            let found = self.field.get(row.record);
            let (members, is_empty) = match &found {
                None | Some(Value::Null | Value::List([])) => (&[Value::Null][..], true),
                Some(Value::List(members)) => (*members, false),
                Some(single) => (std::slice::from_ref(single), false),
            };
            if is_empty && self.drop_empty {
                return Ok(Outcome::Filtered);
            }
            made.clear();
            for (place, member) in (0..).zip(members) {
                let record = self.field.set(row.record, *member, arena).map_err(|fault| fault.setting("field"))?;
                let place = if is_empty { Value::Null } else { Value::Int(place) };
                let numbered = self.index.as_ref().map_or(Ok(record), |index| index.set(record, place, arena));
                made.push(numbered.map_err(|fault| fault.setting("index_into"))?);
            }
            made.iter().for_each(|record| out.send(Port::MAIN, row.with(*record)));
            Ok(Outcome::Handled)
        });
    }
}
