//! The `write_sql` step.

mod loading;
mod writer;

use pipewright_engine::{About, Action, Checker, Example, Family, OutsideWrite, Sharding, Step, WriteKind};
use pipewright_record::{Certainty, Diagnostic, Path};
use pipewright_sql::{LoadOptions, Survey, WriteMode};
use schemars::JsonSchema;
use serde::Deserialize;

use self::writer::TableWriter;
use crate::sql_setting::{ColumnName, PlaceSettings, report, verify};

/// Writes each record as a row of a table. The table changes only when the whole run succeeds.
#[derive(Deserialize, JsonSchema)]
pub struct WriteSql {
    #[serde(flatten)]
    place: PlaceSettings,
    /// Each field goes to this table's column of the same name.
    #[schemars(extend("x-editor" = "sql-table"))]
    table: String,
    /// `append` adds rows. `upsert` updates the row with the record's key, or else adds one. `replace` deletes all rows
    /// first.
    #[serde(default)]
    #[schemars(extend("default" = "append"))]
    mode: WriteMode,
    /// The columns by which an upsert finds a row, if not the primary key. A new table gets them as its primary key.
    #[serde(default)]
    key: Vec<ColumnName>,
    /// Whether to make the table if it is missing, with types that hold all of the values.
    #[serde(default)]
    create: bool,
    /// Whether `replace` may empty a table when the sources gave no records, or all of them were refused.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    allow_empty: bool,
}

impl WriteSql {
    fn sharding(&self) -> Sharding {
        let never = |why: &str| Sharding::Never(why.into());
        match self.mode {
            WriteMode::Replace => never("each shard would delete the rows of the others"),
            _ if self.create => never("with `create`, the first shard would choose the types for all records"),
            WriteMode::Append => Sharding::Anyhow,
            WriteMode::Upsert if self.key.is_empty() => {
                never("an upsert needs `key` to keep a row's versions in order")
            }
            WriteMode::Upsert => Sharding::ByKey(self.key.iter().map(|column| Path::key(&column.0)).collect()),
        }
    }
}

impl Step for WriteSql {
    const ABOUT: About = About {
        type_name: "write_sql",
        title: "Write database",
        family: Family::Writer,
        icon: "database-zap",
        ports: &[],
        starter: r#"{"connection": "", "table": ""}"#,
        example: Example {
            settings: r#"{"connection": "shop", "table": "parts", "mode": "upsert", "key": ["sku"]}"#,
            input: "{\"sku\":\"B-2\",\"stock\":40}\n{\"sku\":\"C-3\",\"name\":\"Latch\",\"stock\":15}\n",
            output: "A-1|Hinge|12\nB-2|Bolt|40\nC-3|Latch|15\n",
        },
    };

    fn check(self, checker: &mut Checker) -> Option<Action> {
        checker.sharding(self.sharding());
        let (connection, table) = self.place.check(&self.table, checker)?;
        let identity = format!("{} {table}", connection.identity());
        if let Some(other) = checker.claim(&identity).filter(|_| self.mode == WriteMode::Replace) {
            let problem =
                Diagnostic::error("shared-output", format!("this would delete what the step `{other}` writes"));
            checker.report("mode", problem.help("Lead both branches into one writer."));
        }
        checker.identify(identity);
        let action = match self.mode {
            WriteMode::Append => format!("adds rows to `{table}`"),
            WriteMode::Upsert => format!("adds or updates rows of `{table}`"),
            WriteMode::Replace => format!("deletes all rows of `{table}`, and writes new ones"),
        };
        let adds = self.mode == WriteMode::Append;
        checker.writes(OutsideWrite { kind: WriteKind::Database, place: connection.identity(), action, adds });
        let key = self.key.into_iter().map(|name| name.0).collect();
        let (options, input) = (LoadOptions { table, mode: self.mode, key, create: self.create }, checker.input());
        if let Some(target) = verify(&connection, checker, |database| options.inspect(database)).flatten()
            && input.certainty != Certainty::Unknown
        {
            input.members.keys().filter_map(|name| target.misfit_field(name)).for_each(|fault| report(fault, checker));
        }
        Action::operator(TableWriter::new(connection, options, self.allow_empty, Survey::expecting(input)))
    }
}
