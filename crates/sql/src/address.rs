//! From a connection's URL to what a driver needs. No message here repeats the URL, which may hold a password.

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use sqlx::ConnectOptions;
use sqlx::mysql::{MySqlConnectOptions, MySqlSslMode};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use url::Url;

use crate::Dialect;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tls {
    #[default]
    Auto,
    Verified,
    Unverified,
    Off,
}

#[derive(Clone)]
pub(crate) enum Address {
    File(PathBuf),
    Server(Box<Server>),
}

#[derive(Clone)]
pub(crate) struct Server {
    pub dialect: Dialect,
    /// A name, an IP address, or the path of a socket.
    host: String,
    port: u16,
    database: String,
    user: String,
    pub password: Option<SecretString>,
    pub tls: Tls,
    /// Whether a certificate may be for another name, as `sslmode=verify-ca` allows.
    any_name: bool,
    pub ca_file: Option<PathBuf>,
    client_cert: Option<PathBuf>,
    client_key: Option<PathBuf>,
}

const NO_HOST: &str = "no host is given";

impl Address {
    pub fn parse(text: &str, folder: &Path) -> Result<Address, String> {
        let (scheme, rest) = text.trim().split_once(':').unwrap_or_default();
        let dialect = match scheme {
            "postgres" | "postgresql" => Dialect::Postgres,
            "mysql" | "mariadb" => Dialect::MySql,
            "sqlite" => return file(rest.strip_prefix("//").unwrap_or(rest), folder),
            _ if text.trim().is_empty() => return Err(NO_HOST.into()),
            _ => return Err("the URL must start with `postgres://`, `mysql://`, `mariadb://` or `sqlite:`".into()),
        };
        let url = Url::parse(text).map_err(|error| match error {
            url::ParseError::EmptyHost => NO_HOST.into(),
            url::ParseError::InvalidPort => "the port must be a number up to 65535".into(),
            other => format!("the host cannot be read: {other}"),
        })?;
        if url.fragment().is_some() || url.path().contains('@') {
            return Err("the URL has a stray `#`, `/` or `@`, which in a password must be escaped".into());
        }
        let mut server = Server {
            dialect,
            host: decoded(url.host_str().unwrap_or_default().trim_matches(['[', ']'])),
            port: url.port().unwrap_or(if dialect == Dialect::Postgres { 5432 } else { 3306 }),
            database: decoded(url.path().strip_prefix('/').unwrap_or(url.path())),
            user: decoded(url.username()),
            password: url.password().map(|password| decoded(password).into()),
            tls: Tls::Auto,
            any_name: false,
            ca_file: None,
            client_cert: None,
            client_key: None,
        };
        url.query_pairs().try_for_each(|(key, value)| server.set(&key, &value, folder))?;
        if server.host.is_empty() {
            return Err(NO_HOST.into());
        }
        // The driver would go there with the password, whatever the URL says, and cannot be told not to.
        if dialect == Dialect::Postgres && std::env::var("PGHOSTADDR").is_ok_and(|it| it.parse::<IpAddr>().is_ok()) {
            return Err("the variable PGHOSTADDR would lead to another server than the URL names: unset it".into());
        }
        Ok(Address::Server(server.into()))
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Address::File(_) => Dialect::Sqlite,
            Address::Server(server) => server.dialect,
        }
    }

    /// The database, without who signs in to it.
    pub fn shown(&self) -> String {
        match self {
            Address::File(path) => path.display().to_string(),
            Address::Server(server) => format!("{}:{}/{}", server.host, server.port, server.database),
        }
    }
}

/// For a PostgreSQL database that is no pipeline's connection: the driver's options, and what messages may call it.
pub fn postgres_address(url: &str, password: Option<SecretString>) -> Result<(PgConnectOptions, String), String> {
    let is_postgres = ["postgres://", "postgresql://"].iter().any(|start| url.trim().starts_with(start));
    let address = is_postgres.then(|| Address::parse(url, Path::new(""))).transpose()?;
    let Some(address @ Address::Server(server)) = &address else {
        return Err("the URL must start with `postgres://`".into());
    };
    let password = server.password.clone().or(password);
    Ok((Server { password, ..*server.clone() }.postgres(), address.shown()))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

fn file(path: &str, folder: &Path) -> Result<Address, String> {
    if path.is_empty() || path == ":memory:" {
        return Err("no database file is given".into());
    }
    if path.contains('?') {
        return Err("a SQLite URL takes no options after `?`".into());
    }
    let path = std::path::absolute(folder.join(decoded(path)));
    path.map(Address::File).map_err(|error| format!("the file cannot be found: {error}"))
}

impl Server {
    fn set(&mut self, key: &str, value: &str, folder: &Path) -> Result<(), String> {
        match key.replace(['-', '_'], "").as_str() {
            "host" | "socket" => self.host = value.into(),
            "user" => self.user = value.into(),
            "password" => self.password = Some(value.into()),
            "sslrootcert" | "sslca" => self.ca_file = Some(folder.join(value)),
            "sslcert" => self.client_cert = Some(folder.join(value)),
            "sslkey" => self.client_key = Some(folder.join(value)),
            "sslmode" => {
                (self.tls, self.any_name) = match value.to_lowercase().replace('_', "-").as_str() {
                    "disable" | "disabled" => (Tls::Off, false),
                    "allow" | "prefer" | "preferred" => (Tls::Auto, false),
                    "require" | "required" => (Tls::Unverified, false),
                    "verify-ca" => (Tls::Verified, true),
                    "verify-full" | "verify-identity" => (Tls::Verified, false),
                    _ => return Err("`sslmode` is `verify-full`, `verify-ca`, `require` or `disable`".into()),
                }
            }
            _ => {
                let known = "`sslmode`, `sslrootcert`, `sslcert`, `sslkey`, `host`, `user` and `password`";
                return Err(format!("the URL has an unknown option after `?`: there are {known}"));
            }
        }
        Ok(())
    }

    fn is_socket(&self) -> bool {
        self.host.starts_with('/')
    }

    /// [`Tls::Auto`] is left only where nothing leaves this computer.
    fn needed_tls(&self) -> Tls {
        let is_loopback = self.host == "localhost" || self.host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback());
        match self.tls {
            // MySQL's usual sign-in has the driver send the password through TLS, even over a socket.
            Tls::Auto if self.is_socket() && self.dialect == Dialect::MySql => Tls::Auto,
            Tls::Auto if self.is_socket() => Tls::Off,
            Tls::Auto if !is_loopback || self.ca_file.is_some() => Tls::Verified,
            other => other,
        }
    }

    /// The password is always set, or the driver would send `PGPASSWORD` to any server that a pipeline names.
    pub fn postgres(&self) -> PgConnectOptions {
        let mode = match self.needed_tls() {
            Tls::Auto => PgSslMode::Prefer,
            Tls::Verified if self.any_name => PgSslMode::VerifyCa,
            Tls::Verified => PgSslMode::VerifyFull,
            Tls::Unverified => PgSslMode::Require,
            Tls::Off => PgSslMode::Disable,
        };
        let password = self.password.as_ref().map_or("", ExposeSecret::expose_secret);
        let mut options =
            PgConnectOptions::new_without_pgpass().host(&self.host).port(self.port).password(password).ssl_mode(mode);
        options = with(options, filled(&self.user), PgConnectOptions::username);
        options = with(options, filled(&self.database), PgConnectOptions::database);
        options = with(options, self.ca_file.as_ref(), PgConnectOptions::ssl_root_cert);
        options = with(options, self.client_cert.as_ref(), PgConnectOptions::ssl_client_cert);
        with(options, self.client_key.as_ref(), PgConnectOptions::ssl_client_key).disable_statement_logging()
    }

    pub fn mysql(&self) -> MySqlConnectOptions {
        let mode = match self.needed_tls() {
            Tls::Auto => MySqlSslMode::Preferred,
            Tls::Verified if self.any_name => MySqlSslMode::VerifyCa,
            Tls::Verified => MySqlSslMode::VerifyIdentity,
            Tls::Unverified => MySqlSslMode::Required,
            Tls::Off => MySqlSslMode::Disabled,
        };
        let password = self.password.as_ref().map(ExposeSecret::expose_secret);
        let mut options = MySqlConnectOptions::new().port(self.port).ssl_mode(mode).pipes_as_concat(false);
        options = if self.is_socket() { options.socket(&self.host) } else { options.host(&self.host) };
        options = with(options, password, MySqlConnectOptions::password);
        options = with(options, filled(&self.user), MySqlConnectOptions::username);
        options = with(options, filled(&self.database), MySqlConnectOptions::database);
        options = with(options, self.ca_file.as_ref(), MySqlConnectOptions::ssl_ca);
        options = with(options, self.client_cert.as_ref(), MySqlConnectOptions::ssl_client_cert);
        with(options, self.client_key.as_ref(), MySqlConnectOptions::ssl_client_key).disable_statement_logging()
    }
}

fn filled(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}

fn with<O, V>(options: O, value: Option<V>, set: impl FnOnce(O, V) -> O) -> O {
    match value {
        Some(value) => set(options, value),
        None => options,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_elsewhere_needs_verified_tls_unless_the_url_says_otherwise() {
        for (rest, postgres, mysql) in [
            ("db.example.com/a", "VerifyFull", "VerifyIdentity"),
            ("localhost.example.com/a?sslmode=prefer", "VerifyFull", "VerifyIdentity"),
            ("localhost/a?host=192.0.2.1", "VerifyFull", "VerifyIdentity"),
            ("db.example.com/a?sslmode=require", "Require", "Required"),
            ("db.example.com/a?ssl-mode=DISABLED", "Disable", "Disabled"),
            ("127.0.0.1/a", "Prefer", "Preferred"),
            ("[::1]:7/a", "Prefer", "Preferred"),
        ] {
            let Ok(Address::Server(server)) = Address::parse(&format!("postgres://{rest}"), Path::new("")) else {
                panic!("{rest}")
            };
            assert_eq!(format!("{:?}", server.postgres().get_ssl_mode()), postgres, "{rest}");
            assert_eq!(format!("{:?}", server.mysql().get_ssl_mode()), mysql, "{rest}");
        }
    }
}
