//! In MySQL no transaction can undo the making of a table. So a new table is filled under another name, and gets its own
//! when the run commits.

use pipewright_engine::WriteAccess;
use pipewright_record::Fault;
use xxhash_rust::xxh3::xxh3_64;

use crate::cast::Param;
use crate::{Database, Dialect, Session, TableName, Trouble};

const SECONDS_FOR_OTHER_RUN: u32 = 60;
/// The server may still be undoing the load.
const SECONDS_FOR_OWN_SESSION: u32 = 5;

#[derive(Clone)]
pub(crate) struct StandIn {
    /// It follows from the table's name, so that the next run finds what a killed one has left.
    pub name: TableName,
    table: TableName,
    access: WriteAccess,
}

impl StandIn {
    pub fn of(table: &TableName, access: WriteAccess, session: &mut Session) -> Result<StandIn, Trouble> {
        let schema = match &table.schema {
            Some(schema) => schema.clone(),
            None => session.names("SELECT DATABASE()", &[])?.concat(),
        };
        let table = TableName::new(Some(schema), table.table.clone());
        let name = format!("pipewright_new_{:016x}", xxh3_64(table.to_string().as_bytes()));
        Ok(StandIn { name: TableName::new(table.schema.clone(), name), table, access })
    }

    /// Takes the name for as long as `holder` is connected, and frees it of any table.
    pub fn claim(&self, holder: &mut Session, maker: &mut Session) -> Result<(), Trouble> {
        if !self.lock(holder, SECONDS_FOR_OTHER_RUN)? {
            let fault = Fault::new(format!("another run is making the table `{}`", self.table.table));
            return Err(fault.resolution("Run again when it has ended.").setting("create").into());
        }
        self.drop_table(maker)
    }

    /// Renames it and back in one step, so that a lacking privilege or a bad name does not wait until after the commit.
    pub fn rehearse(&self, maker: &mut Session) -> Result<(), Trouble> {
        let [name, table] = [&self.name, &self.table].map(|name| name.quoted(Dialect::MySql));
        maker.execute(&format!("RENAME TABLE {name} TO {table}, {table} TO {name}"))
    }

    pub fn renaming(&self) -> String {
        format!("RENAME TABLE {} TO {}", self.name.quoted(Dialect::MySql), self.table.quoted(Dialect::MySql))
    }

    /// For a run that has failed, and whose session is closed. Another run may have the name by now.
    pub fn remove(&self, database: &Database) -> Result<(), Trouble> {
        let mut session = database.writer(self.access);
        session.uncancellable();
        if self.lock(&mut session, SECONDS_FOR_OWN_SESSION)? { self.drop_table(&mut session) } else { Ok(()) }
    }

    fn lock(&self, session: &mut Session, seconds: u32) -> Result<bool, Trouble> {
        Ok(session.names(&format!("SELECT GET_LOCK(?, {seconds})"), &[Param::Text(&self.name.table)])? == ["1"])
    }

    fn drop_table(&self, session: &mut Session) -> Result<(), Trouble> {
        session.execute(&format!("DROP TABLE IF EXISTS {}", self.name.quoted(Dialect::MySql)))
    }
}
