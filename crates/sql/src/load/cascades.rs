//! Keeps the replacing of a table from taking rows out of others, by way of `ON DELETE CASCADE` or `SET NULL`.

use indexmap::{IndexMap, IndexSet};
use pipewright_record::Fault;

use crate::{Session, TableName, Trouble};

/// The tables that have lost rows or references and were not replaced afterwards, each with the one to blame.
#[derive(Default)]
pub(crate) struct Cascades(IndexMap<TableName, TableName>);

impl Cascades {
    /// To be called before the table's rows are deleted.
    pub fn before_emptying(&mut self, table: &TableName, session: &mut Session) -> Result<(), Trouble> {
        let own = session.full_name(table)?;
        self.0.shift_remove(&own);
        if !session.has_rows(&own)? {
            return Ok(());
        }
        let (mut reached, mut next) = (IndexSet::from([own]), 0);
        while let Some(parent) = reached.get_index(next) {
            for child in session.dependants(parent)? {
                if session.has_rows(&child)? {
                    reached.insert(child);
                }
            }
            next += 1;
        }
        self.0.extend(reached.into_iter().skip(1).map(|child| (child, table.clone())));
        Ok(())
    }

    /// To be called once all writers have loaded.
    pub fn check(&self) -> Result<(), Fault> {
        let Some((child, parent)) = self.0.first() else { return Ok(()) };
        let child = &child.table;
        Err(Fault::new(format!("replacing `{parent}` would delete or change the rows of `{child}` that refer to it"))
            .error("Rows depend on it")
            .resolution(format!("Use `upsert`, or replace `{child}` too, in a step below. Nothing was changed."))
            .setting("mode"))
    }
}
