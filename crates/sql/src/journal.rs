//! A log table and a user's script, each of which gets values after every piece of work.

use pipewright_engine::{Cancel, Spill, WriteAccess};
use pipewright_record::{Arena, Fault, Value, json};

use crate::dialect::joined;
use crate::script::Statement;
use crate::{Database, Dialect, Hole, Script, Session, TableName, Trouble};

pub struct LogColumn {
    pub name: &'static str,
    pub is_number: bool,
}

pub struct Journal {
    database: Database,
    session: Session,
    statements: Vec<Statement>,
    /// The values that went into the transaction of a SQLite file's writers, as JSON.
    unsettled: Spill,
}

impl Journal {
    /// Makes the table if it is missing. The script's holes are filled from the values of a row of it.
    pub fn open(
        database: Database,
        access: WriteAccess,
        table: Option<&TableName>,
        columns: &[LogColumn],
        script: &Script,
    ) -> Result<Journal, Fault> {
        // What was done must be logged, even when the run is cancelled.
        let database = Database { cancel: Cancel::default(), ..database };
        let (dialect, mut session) = (database.dialect(), database.writer(access));
        session.version()?;
        let mut statements = Vec::new();
        if let Some(name) = table {
            ensure_table(&mut session, name, columns)?;
            let names = dialect.quote_all(columns.iter().map(|column| column.name));
            let mut insert = Script::default();
            insert.push_text(&format!("INSERT INTO {} ({names}) VALUES (", name.quoted(dialect)));
            for value in 0..columns.len() {
                insert.push_hole(Hole { value, in_name: String::new() });
                insert.push_text(if value + 1 < columns.len() { "," } else { ")" });
            }
            statements = insert.statements(dialect)?;
        }
        statements.extend(script.statements(dialect)?);
        Ok(Journal { database, session, statements, unsettled: Spill::default() })
    }

    pub fn record(&mut self, values: &[Value]) -> Result<(), Fault> {
        let (dialect, arena) = (self.database.dialect(), Arena::default());
        let recorded = self.database.through(&mut self.session, |session| {
            session.revive();
            if session.is_in_transaction() {
                self.unsettled.push(Value::List(values).to_string().as_bytes())?;
            }
            self.statements.iter_mut().try_for_each(|statement| {
                let params = statement.params(values, dialect, &arena);
                if params.is_empty() {
                    return session.execute(&statement.bound(dialect));
                }
                statement.learn_types(session, values, "")?;
                session.run(&statement.bound(dialect), &params)
            })
        });
        // The script may have begun a transaction.
        Ok(recorded.inspect_err(|_| self.session.close())?)
    }

    /// Whether rows have gone into the transaction of a load, which a kill would undo.
    pub fn is_unsettled(&self) -> bool {
        !self.unsettled.is_empty()
    }

    /// For the end of the run. What a failed load has taken with it is recorded again, as that work was done all the same.
    pub fn close(mut self) -> Result<(), Fault> {
        if self.unsettled.is_empty() || self.database.transaction.lock().was_committed {
            return Ok(());
        }
        self.database.roll_back();
        let mut rows = std::mem::take(&mut self.unsettled).into_blocks()?;
        while let Some(row) = rows.next_block()? {
            if let Ok(Value::List(values)) = json::parse(&String::from_utf8_lossy(&row), &Arena::default()) {
                self.record(values)?;
            }
        }
        Ok(())
    }
}

fn ensure_table(session: &mut Session, name: &TableName, columns: &[LogColumn]) -> Result<(), Trouble> {
    let dialect = session.dialect();
    let text = if dialect == Dialect::MySql { "LONGTEXT CHARACTER SET utf8mb4" } else { "TEXT" };
    let define = |column: &LogColumn| {
        format!("{} {}", dialect.quote(column.name), if column.is_number { "BIGINT" } else { text })
    };
    let sql = format!("CREATE TABLE {} ({})", name.quoted(dialect), joined(columns.iter().map(define), ", "));
    let made = if session.table(name)?.is_none() { session.execute(&sql) } else { Ok(()) };
    // Another job may have made it at the same moment.
    let Some(table) = session.table(name)? else { return made };
    columns.iter().try_for_each(|column| table.find(column.name, "log_table".into()).map(drop))?;
    Ok(())
}
