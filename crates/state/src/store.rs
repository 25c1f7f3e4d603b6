//! Where one environment's state is kept, and which shard asks for it.

use std::fmt::Display;
use std::path::Path;

use pipewright_engine::{Cancel, Environment, Shard};
use pipewright_record::Fault;
use sqlx::postgres::PgConnectOptions;

use crate::database::{Folder, Server};

/// Nothing is made until something is to be kept.
#[derive(Clone)]
pub struct Store {
    pub(crate) home: Home,
    pub(crate) shard: Shard,
}

#[derive(Clone)]
pub(crate) enum Home {
    Folder(Folder),
    Server(Server),
}

impl Store {
    /// A SQLite file for each environment.
    pub fn in_folder(root: &Path, environment: Environment) -> Self {
        Store { home: Home::Folder(Folder::new(root, environment)), shard: Shard::WHOLE }
    }

    /// A PostgreSQL schema for each environment. Messages call the database `shown`.
    pub fn on_server(options: PgConnectOptions, shown: String, environment: Environment) -> Self {
        Store { home: Home::Server(Server::new(options, shown, environment)), shard: Shard::WHOLE }
    }

    /// A shard has its own history, ledger and lock. All shards share the rest.
    pub fn for_shard(self, shard: Shard) -> Self {
        Store { shard, ..self }
    }

    /// For what must be stored even by a run that has lost its lock.
    pub(crate) fn never_cut_off(&self) -> Self {
        let mut store = self.clone();
        if let Home::Server(server) = &mut store.home {
            server.cut_off = Cancel::default();
        }
        store
    }

    pub(crate) fn is_on_server(&self) -> bool {
        matches!(self.home, Home::Server(_))
    }

    pub(crate) fn trouble(&self, error: impl Display) -> Fault {
        match &self.home {
            Home::Folder(folder) => folder.trouble(error),
            Home::Server(server) => server.trouble(error),
        }
    }
}
