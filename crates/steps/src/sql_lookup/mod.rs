//! The `sql_lookup` step.

mod layout;

use std::sync::Arc;
use std::time::Duration;

use pipewright_engine::{
    About, Action, Checker, Example, Family, Mode, Operator, Outcome, Outlet, Port, RunContext, Step, Worker,
};
use pipewright_record::{
    Certainty, DELETED, Diagnostic, Fault, Fields, Kind, Row, Setting, ShapeCache, Value, excerpt,
};
use pipewright_sql::{Answer, Dialect, LookupOptions, Lookups, SqlConnection, shown_query};
use schemars::JsonSchema;
use serde::Deserialize;

use self::layout::{Layouts, ORIGINAL};
use crate::formula_setting::{CompiledFormula, FormulaSetting, FormulaText};
use crate::sql_setting::{ColumnName, PlaceSettings, report, verify};

const TALLIES: [&str; 2] = ["queries", "cache hits"];

/// Looks each record up in a table, with one query for many records, and gives a record for each matching row.
#[derive(Deserialize, JsonSchema)]
pub struct SqlLookup {
    #[serde(flatten)]
    place: PlaceSettings,
    /// The table or view to look in.
    #[schemars(extend("x-editor" = "sql-table"))]
    table: String,
    /// The columns to fetch. With none, all are.
    #[serde(default)]
    output_fields: Vec<ColumnName>,
    /// A row matches if it meets all of these.
    conditions: Vec<Condition>,
    /// Whether a record without a match goes on, with null in each column. Otherwise it fails.
    #[serde(default)]
    pass_through: bool,
    /// Whether to put the columns into the record itself. Otherwise the record goes under `original`.
    #[serde(default)]
    merge: bool,
    /// How often to try again when the database fails or cannot be reached.
    #[serde(default)]
    #[schemars(range(max = 1_000), extend("x-advanced" = true))]
    retries: u32,
    /// How many seconds to wait before each new try.
    #[serde(default = "usual_interval")]
    #[schemars(range(min = 0, max = 3_600), extend("x-advanced" = true))]
    retry_interval: f64,
    /// How many megabytes of answers to remember, so that a repeated key is asked once.
    #[serde(default = "usual_cache")]
    #[schemars(range(max = 8_000), extend("x-advanced" = true))]
    cache_megabytes: u32,
}

fn usual_interval() -> f64 {
    1.0
}

fn usual_cache() -> u32 {
    16
}

#[derive(Deserialize, JsonSchema)]
struct Condition {
    /// The table's column.
    #[schemars(extend("x-editor" = "sql-column"))]
    column: String,
    /// A formula for what the column must equal, such as `customer_id`.
    value: FormulaText,
}

impl Step for SqlLookup {
    const ABOUT: About = About {
        type_name: "sql_lookup",
        title: "Database lookup",
        family: Family::Transform,
        icon: "database-search",
        ports: &[],
        starter: r#"{"connection": "", "table": "", "conditions": [{"column": "", "value": ""}], "merge": true}"#,
        example: Example {
            settings: r#"{"connection": "shop", "table": "parts", "output_fields": ["name"], "conditions": [{"column": "sku", "value": "part"}]}"#,
            input: r#"{"part": "A-1", "qty": 3}"#,
            output: "{\"name\":\"Hinge\",\"original\":{\"part\":\"A-1\",\"qty\":3}}\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        if self.merge {
            checker.keeps_other_fields();
        }
        let place = self.place.check(&self.table, checker);
        let values = self.check_conditions(checker);
        let output_fields: Vec<String> = self.output_fields.into_iter().map(|name| name.0).collect();
        checker.output(output(&output_fields, self.merge, checker.input()));
        let (connection, table) = place?;
        let options = LookupOptions {
            table,
            output_fields,
            key_columns: self.conditions.into_iter().map(|condition| condition.column).collect(),
            retries: self.retries,
            retry_interval: Duration::from_secs_f64(self.retry_interval.clamp(0.0, 3_600.0)),
            cache_bytes: (self.cache_megabytes as usize) << 20,
        };
        checker.remark(shown_query(&options, connection.dialect().unwrap_or(Dialect::Postgres)));
        let table = verify(&connection, checker, |database| Ok(database.reader().existing_table(&options.table)?));
        match table.as_ref().map(|table| (table, options.places(table))) {
            Some((_, Err(faults))) => faults.into_iter().for_each(|fault| report(fault, checker)),
            Some((table, Ok(_))) if options.output_fields.is_empty() => {
                let names: Vec<String> = table.columns.iter().map(|column| column.name.clone()).collect();
                checker.output(output(&names, self.merge, checker.input()));
            }
            _ => {}
        }
        let (pass_through, merge) = (self.pass_through, self.merge);
        let opened = Err(Fault::new("the lookup was never started"));
        Action::operator(Finder { connection, options, values: values?, pass_through, merge, opened })
    }
}

impl SqlLookup {
    fn check_conditions(&self, checker: &mut Checker) -> Option<Vec<FormulaSetting>> {
        if self.conditions.is_empty() {
            checker.report("conditions", Diagnostic::error("missing-setting", "the lookup has no condition"));
        }
        let check = |(place, condition): (usize, &Condition)| {
            let at = Setting::from("conditions").join(place);
            if condition.column.is_empty() {
                checker.report(at.join("column"), Diagnostic::error("missing-setting", "no column is chosen"));
            }
            condition.value.value(at.join("value"), checker.input(), checker)
        };
        self.conditions.iter().enumerate().map(check).collect::<Vec<_>>().into_iter().collect()
    }
}

/// Without names, any column may come.
fn output(names: &[String], merge: bool, input: &Fields) -> Fields {
    let mut fields = if merge { input.clone() } else { Fields::new(Kind::Record, Certainty::Fixed) };
    fields.members.extend(names.iter().map(|name| (name.clone(), Fields::of_kind(Kind::Any))));
    if !merge {
        fields.members.insert(ORIGINAL.into(), input.clone());
        fields.members.extend(input.members.get(DELETED).map(|mark| (DELETED.into(), mark.clone())));
    }
    if names.is_empty() {
        fields.certainty = Certainty::Unknown;
    }
    fields
}

struct Finder {
    connection: Arc<SqlConnection>,
    options: LookupOptions,
    values: Vec<FormulaSetting>,
    pass_through: bool,
    merge: bool,
    /// With the names of the fields that it gives.
    opened: Result<(Lookups, Vec<String>), Fault>,
}

impl Finder {
    fn open(&self, run: &RunContext) -> Result<(Lookups, Vec<String>), Fault> {
        let database = self.connection.database(&|name| run.secret(name), run.cancel());
        let retries = if run.mode() == Mode::Preview { 0 } else { self.options.retries };
        let options = LookupOptions { retries, ..self.options.clone() };
        let (lookup, names) = Lookups::open(database, options, self.connection.outside.clone(), run.cancel())?;
        if !self.merge && names.iter().any(|name| name == ORIGINAL) {
            return Err(Fault::new("the table's column `original` would take the place of the record")
                .resolution("Leave it out of `output_fields`, or set `merge`.")
                .setting("output_fields"));
        }
        Ok((lookup, names))
    }

    fn miss(&self, key: &[Value]) -> Fault {
        let equal = |(column, value): (&String, &Value)| format!("`{column}` is {}", excerpt(&value.to_string()));
        let conditions: Vec<String> = self.options.key_columns.iter().zip(key).map(equal).collect();
        Fault::new(format!("`{}` has no row where {}", self.options.table, conditions.join(" and ")))
            .error("No match")
            .resolution("To let such records go on with null columns, set `pass_through`.")
            .setting("conditions")
    }
}

impl Operator for Finder {
    fn start(&mut self, run: &RunContext) -> Result<(), Fault> {
        self.opened = self.open(run);
        // A preview still shows the steps above.
        self.opened.as_ref().err().filter(|_| run.mode() != Mode::Preview).cloned().map_or(Ok(()), Err)
    }

    fn worker(&self) -> Result<Box<dyn Worker + '_>, Fault> {
        let (lookup, names) = self.opened.as_ref().map_err(Fault::clone)?;
        let values = self.values.iter().map(FormulaSetting::compile).collect();
        let layouts = if self.merge { Layouts::Merged(ShapeCache::default()) } else { Layouts::nested(names) };
        Ok(Box::new(Seeker { finder: self, lookup, names, values, layouts }))
    }

    fn wanted_batch(&self) -> u64 {
        self.opened.as_ref().map_or(0, |(lookup, _)| lookup.wanted_batch())
    }

    fn tallies(&self) -> Vec<String> {
        TALLIES.map(String::from).into()
    }
}

struct Seeker<'f> {
    finder: &'f Finder,
    lookup: &'f Lookups,
    names: &'f [String],
    values: Vec<CompiledFormula<'f>>,
    layouts: Layouts,
}

impl Worker for Seeker<'_> {
    fn process<'a>(&'a mut self, rows: &[Row<'a>], out: &mut Outlet<'a>) {
        let Seeker { finder, lookup, names, values, layouts } = self;
        let (arena, values, width) = (out.arena(), &*values, finder.values.len());
        let (mut keys, mut faults) = (vec![Value::Null; rows.len() * width], vec![None; rows.len()]);
        for ((row, key), fault) in rows.iter().zip(keys.chunks_mut(width)).zip(&mut faults) {
            let mut parts = key.iter_mut().zip(values);
            *fault = parts.try_for_each(|(part, value)| value.eval(row, arena).map(|value| *part = value)).err();
        }
        let found = match lookup.answer(&keys, arena) {
            Ok(found) => found,
            Err(fault) => return out.each(rows, |_, _| Err(fault.clone())),
        };
        out.tally_many(0, found.queries);
        out.tally_many(1, found.cache_hits);
        let mut results = found.answers.iter().zip(faults).zip(keys.chunks(width));
        out.each(rows, |row, out| {
            let ((answer, fault), key) = results.next().ok_or_else(|| Fault::new("the lookup gave no answer"))?;
            fault.map_or(Ok(()), Err)?;
            let layout = layouts.of(row.record.shape, names);
            match answer {
                Answer::Refused(cause) => return Err(Fault::new(*cause).error("Bad key").setting("conditions")),
                Answer::Rows([]) if !finder.pass_through => return Err(finder.miss(key)),
                Answer::Rows([]) => out.send(Port::MAIN, row.with(layout.record(row.record, &[], arena))),
                Answer::Rows(found) => found
                    .chunks(names.len())
                    .for_each(|columns| out.send(Port::MAIN, row.with(layout.record(row.record, columns, arena)))),
            }
            Ok(Outcome::Handled)
        });
    }
}
