//! The settings of the `sql` connection, and what it becomes once checked.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use pipewright_connect::{MASK, Secrets};
use pipewright_engine::{Cancel, Checker, Connection, Piece};
use pipewright_record::{Diagnostic, Fault};
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;

use crate::address::{Address, Tls};
use crate::database::Transaction;
use crate::{Database, Dialect};

const EXAMPLES: &str = "Write it as in `postgres://analyst@db.example.com/crm`, `mysql://…` or `sqlite:shop.db`.";

/// A PostgreSQL, AlloyDB, MySQL or MariaDB server, or a SQLite file.
#[derive(Deserialize, JsonSchema)]
pub struct Sql {
    /// Where the database is: `postgres://analyst@db.example.com/crm`, `mysql://analyst@db.example.com/crm` or
    /// `sqlite:shop.db`.
    #[schemars(extend("x-editor" = "sql-url"))]
    url: String,
    /// The password of the user in the URL.
    #[schemars(extend("x-editor" = "secret"))]
    password: Option<String>,
    /// With `auto`, a server that is not on this computer must prove who it is, as with `verified`. `unverified`
    /// encrypts without that proof, and `off` does neither.
    #[serde(default)]
    #[schemars(extend("default" = "auto"))]
    tls: Tls,
    /// A PEM file with the certificate of the authority that signed the server's, if this computer does not know it.
    #[schemars(extend("x-editor" = "input-file", "x-advanced" = true))]
    ca_file: Option<String>,
}

pub struct SqlConnection {
    url: Vec<Piece>,
    password: Option<Vec<Piece>>,
    tls: Tls,
    ca_file: Option<PathBuf>,
    folder: PathBuf,
    /// With the names of secrets in their place. `None` where the whole URL is a secret.
    masked: Option<Address>,
    transaction: Arc<Mutex<Transaction>>,
    /// The recording that answers in its place, outside real runs.
    pub outside: Option<pipewright_engine::Outside>,
}

impl Connection for Sql {
    const TYPE: &'static str = "sql";
    const TITLE: &'static str = "Database";
    type Checked = SqlConnection;

    fn check(self, checker: &mut Checker) -> Option<SqlConnection> {
        let mut pieces = |setting, text: &str| -> Vec<Piece> {
            checker.pieces(setting, text).into_iter().map(|(_, piece)| piece).collect()
        };
        let url = pieces("url", &self.url);
        let password = self.password.filter(|text| !text.is_empty()).map(|text| pieces("password", &text));
        let folder = match &url[..] {
            [Piece::Param { name, .. }, ..] => checker.folder_of_param(name),
            [Piece::Text(start), Piece::Param { name, .. }, ..] if ["sqlite:", "sqlite://"].contains(&&**start) => {
                checker.folder_of_param(name)
            }
            _ => checker.folder_of("url"),
        };
        let masked = match &url[..] {
            [Piece::Secret(_), ..] => None,
            _ => {
                let text = spelt(&url, &|_| Ok(MASK.into())).ok()?;
                let refused = |cause: String| {
                    // What is wrong with one part says so in the words of the form, which has a box for each.
                    let help = cause.contains("URL").then(|| EXAMPLES.into());
                    checker.report("url", Diagnostic { help, ..Diagnostic::error("bad-url", cause) })
                };
                Some(Address::parse(&text, folder).map_err(refused).ok()?)
            }
        };
        let ca_file = self.ca_file.filter(|path| !path.is_empty()).map(|path| checker.folder_of("ca_file").join(path));
        let (tls, folder) = (self.tls, folder.into());
        if let Some(Address::File(path)) = &masked {
            let mut log = path.clone().into_os_string();
            log.push("-wal");
            checker.reads_files([path.clone(), log.into()]);
        }
        let outside = checker.outside();
        Some(SqlConnection { outside, url, password, tls, ca_file, folder, masked, transaction: Arc::default() })
    }
}

type SecretOf<'s> = &'s dyn Fn(&str) -> Result<SecretString, Fault>;

fn text_of(piece: &Piece, secret: SecretOf) -> Result<String, Fault> {
    match piece {
        Piece::Secret(name) => Ok(secret(name)?.expose_secret().into()),
        other => Ok(other.text().unwrap_or_default()),
    }
}

/// A marker at the start is a URL. Any later one is a single part of it, whatever it holds.
fn spelt(url: &[Piece], secret: SecretOf) -> Result<String, Fault> {
    let spell = |(place, piece): (usize, &Piece)| {
        let text = text_of(piece, secret)?;
        let is_part = place > 0 && !matches!(piece, Piece::Text(_));
        Ok(if is_part { utf8_percent_encode(&text, NON_ALPHANUMERIC).to_string() } else { text })
    };
    url.iter().enumerate().map(spell).collect()
}

impl SqlConnection {
    /// As in "this step needs *a database connection*".
    pub const WANTED: &'static str = "a database connection";

    /// Known before a run, unless the whole URL is a secret.
    pub fn dialect(&self) -> Option<Dialect> {
        self.masked.as_ref().map(Address::dialect)
    }

    /// Tells this database from others, and holds no secret.
    pub fn identity(&self) -> String {
        self.masked.as_ref().map_or_else(|| format!("{:?}", self.url.first()), Address::shown)
    }

    /// Fills in the secrets. Unlike an API's, they are needed for a preview too. Nothing is opened yet.
    pub fn database(&self, secret: SecretOf, cancel: &Cancel) -> Result<Database, Fault> {
        let secrets = Secrets::default();
        let secret = &|name: &str| secret(name).inspect(|value| secrets.hide(value.expose_secret()));
        let mut address = Address::parse(&spelt(&self.url, secret)?, &self.folder)
            .map_err(|cause| Fault::new(cause).error("Bad connection").resolution(EXAMPLES))?;
        if let Address::Server(server) = &mut address {
            if let Some(pieces) = &self.password {
                let password: Result<String, Fault> = pieces.iter().map(|piece| text_of(piece, secret)).collect();
                server.password = Some(password?.into());
            }
            server.password.iter().for_each(|password| secrets.hide(password.expose_secret()));
            server.ca_file = self.ca_file.clone().or(server.ca_file.take());
            if self.tls != Tls::Auto {
                server.tls = self.tls;
            }
        }
        Ok(Database { address, secrets, cancel: cancel.clone(), transaction: self.transaction.clone() })
    }
}
