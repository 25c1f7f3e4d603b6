//! The `select_fields` step.

use std::collections::HashSet;

use pipewright_engine::{About, Action, Checker, Example, Family, Operator, Outlet, Step, Worker};
use pipewright_record::{
    Accessor, Arena, DELETED, Diagnostic, Fault, Fields, Path, Record, Row, Segment, Setting, Value,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::rearrange::{Edit, Rearranger};

/// Keeps only the listed fields, in the order listed, and `_deleted`.
#[derive(Deserialize, JsonSchema)]
pub struct SelectFields {
    /// The fields to keep. One that a record lacks comes out as null.
    #[schemars(extend("items" = {"type": "string", "x-editor": "field"}))]
    fields: Vec<String>,
}

impl Step for SelectFields {
    const ABOUT: About = About {
        type_name: "select_fields",
        title: "Select fields",
        family: Family::Transform,
        icon: "columns-3",
        ports: &[],
        starter: r#"{"fields": []}"#,
        example: Example {
            settings: r#"{"fields": ["depot.city", "sku"]}"#,
            input: r#"{"sku": "K7", "cost": 4, "depot": {"city": "Oslo", "code": 12}}"#,
            output: "{\"depot\":{\"city\":\"Oslo\"},\"sku\":\"K7\"}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        if self.fields.is_empty() {
            checker.report("fields", Diagnostic::error("no-fields", "no field is chosen").help("List those to keep."));
        }
        let paths: Vec<Path> = self.fields.iter().map(|field| Path::parse(field)).collect();
        let mut output = Fields::table::<String>([]);
        let mut seen = HashSet::new();
        for (place, path) in paths.iter().enumerate() {
            let setting = Setting::from("fields").join(place);
            if path.around_each().is_some() {
                let problem = Diagnostic::error("bad-path", "fields cannot be selected inside a list");
                checker.report(&setting, problem.help("Select the list, and remove the others with a mapping."));
            } else if !seen.insert(path.segments()) {
                checker.report(&setting, Diagnostic::warning("repeated-field", format!("`{path}` is listed twice")));
            }
            let is_literal = checker.input().members.contains_key(path.as_str());
            let field = checker.field(setting, path);
            output.set(&if is_literal || has_index(path) { Path::key(path.as_str()) } else { path.clone() }, field);
        }
        output.members.extend(checker.input().members.get(DELETED).map(|mark| (DELETED.into(), mark.clone())));
        checker.output(output);
        Action::operator(Selection(paths))
    }
}

/// A member of a list has no place of its own to keep, so it comes out under its path as a name.
fn has_index(path: &Path) -> bool {
    path.segments().iter().any(|segment| matches!(segment, Segment::Index(_)))
}

struct Selection(Vec<Path>);

impl Operator for Selection {
    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let field = |path: &Path| (Accessor::new(path.clone()), Accessor::new(Path::key(path.as_str())));
        let mark = Path::key(DELETED);
        let rearranger = Rearranger::new(Pick(self.0.iter().map(field).collect()), self.0.iter().chain([&mark]));
        let unasked_mark = self.0.iter().all(|path| path.as_str() != DELETED).then(|| Accessor::new(mark));
        Ok(Box::new(Picker { rearranger, unasked_mark }))
    }
}

/// Each path, and the one key that is spelt like it.
struct Pick(Vec<(Accessor, Accessor)>);

impl Edit for Pick {
    fn apply<'a>(&mut self, record: Record<'a>, arena: &'a Arena) -> Result<Record<'a>, Fault> {
        // Without its mark, a deletion would be sent as an update.
        let mark = record.get(DELETED).map(|_| (Accessor::new(Path::key(DELETED)), Accessor::new(Path::key(DELETED))));
        self.0.iter().chain(&mark).try_fold(Record::empty(), |picked, (field, literal)| {
            let is_literal = literal.get(record).is_some() || has_index(field.path());
            let target = if is_literal { literal } else { field };
            target.set(picked, field.get(record).unwrap_or(Value::Null), arena)
        })
    }
}

struct Picker {
    rearranger: Rearranger<Pick>,
    /// Unless it is among the chosen fields. Then it is not kept where it says that the record is no deletion.
    unasked_mark: Option<Accessor>,
}

impl Worker for Picker {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let mut holders = Vec::new();
        out.each(rows, |row, out| {
            let picked = self.rearranger.apply(row, &mut holders, out.arena())?;
            let idle_mark =
                self.unasked_mark.as_ref().filter(|mark| matches!(mark.get(picked), Some(Value::Bool(false))));
            out.pass(row.with(idle_mark.map_or(picked, |mark| mark.remove(picked, out.arena()))))
        });
    }
}
