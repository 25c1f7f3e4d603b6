//! A throwaway PostgreSQL or MariaDB on loopback, in a temporary folder.

use std::fs::{self, File};
use std::net::TcpListener;
#[cfg(unix)]
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
#[cfg(unix)]
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::{Engine, try_sql};
use crate::harness::TOKEN;

/// Neither server runs as root.
const NOBODY: u32 = 65_534;

pub struct Server {
    engine: Engine,
    pub port: u16,
    folder: TempDir,
    is_root: bool,
    process: Option<Child>,
}

/// Debian and Homebrew keep these programs off the search path.
fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().map(|it| it.unwrap().path().join("bin"));
    let usual = ["/usr/sbin", "/opt/homebrew/opt/postgresql@17/bin", "/usr/local/opt/postgresql@17/bin"];
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = versions.max().into_iter().chain(std::env::split_paths(&path)).chain(usual.map(PathBuf::from));
    let found = folders.map(|folder| folder.join(name)).find(|program| program.exists());
    found.unwrap_or_else(|| panic!("{name} is missing: run `scripts/setup.sh databases`"))
}

impl Server {
    /// Has a database `shop`, and a user `analyst` whose password is [`TOKEN`].
    pub fn create(engine: Engine) -> Server {
        let folder = TempDir::new_in("/tmp").unwrap();
        #[cfg(not(unix))]
        let is_root = false;
        #[cfg(unix)]
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        #[cfg(unix)]
        if is_root {
            chown(folder.path(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut server = Server { engine, port, folder, is_root, process: None };
        server.make_certificates();
        if engine == Engine::Postgres {
            fs::write(server.path("password"), TOKEN).unwrap();
            server.finish("initdb", "-D data -U analyst --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N");
            server.launch("postgres");
            try_sql(&server.url("postgres"), "CREATE DATABASE shop").unwrap();
        } else {
            let setup = format!(
                "CREATE DATABASE IF NOT EXISTS shop CHARACTER SET utf8mb4;\n\
                CREATE USER IF NOT EXISTS analyst IDENTIFIED BY '{TOKEN}';\nGRANT ALL ON *.* TO analyst;\n"
            );
            fs::write(server.path("setup.sql"), setup).unwrap();
            let data = server.path("data");
            let options =
                format!("--no-defaults --datadir={} --skip-test-db --innodb-log-file-size=8M", data.display());
            server.finish("mariadb-install-db", &options);
            server.start();
        }
        server
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// With its password.
    pub fn url(&self, database: &str) -> String {
        let password = TOKEN.replace('/', "%2F");
        format!("{}://analyst:{password}@127.0.0.1:{}/{database}", self.engine.scheme(), self.port)
    }

    /// An authority of its own, and a certificate for `localhost` alone.
    fn make_certificates(&self) {
        fs::write(self.path("names"), "subjectAltName=DNS:localhost").unwrap();
        let key = "-newkey rsa:2048 -nodes -sha256";
        self.finish("openssl", &format!("req -x509 {key} -keyout ca.key -out ca.pem -subj /CN=authority"));
        self.finish("openssl", &format!("req {key} -keyout key.pem -out request -subj /CN=localhost"));
        self.finish(
            "openssl",
            "x509 -req -sha256 -in request -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out cert.pem",
        );
        #[cfg(unix)]
        fs::set_permissions(self.path("key.pem"), fs::Permissions::from_mode(0o600)).unwrap();
    }

    fn spawn(&self, name: &str, arguments: &str) -> Child {
        let log = File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut command = Command::new(program(name));
        command.args(arguments.split_whitespace()).current_dir(self.folder.path());
        #[cfg(unix)]
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command.env("LC_ALL", "C").stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap()
    }

    fn finish(&self, name: &str, arguments: &str) {
        assert!(self.spawn(name, arguments).wait().unwrap().success(), "{}", self.log());
    }

    pub fn start(&mut self) {
        self.launch("shop");
    }

    /// The server's own zone and other defaults are odd ones, which must make no difference.
    fn launch(&mut self, database: &str) {
        let (port, folder) = (self.port, self.folder.path().display());
        self.process = Some(match self.engine {
            Engine::Postgres => self.spawn(
                "postgres",
                &format!(
                    "-D data -h 127.0.0.1 -p {port} -k {folder} -F -c timezone=Asia/Kathmandu -c datestyle=German \
                    -c bytea_output=escape -c ssl=on -c ssl_cert_file={folder}/cert.pem -c ssl_key_file={folder}/key.pem"
                ),
            ),
            _ => self.spawn(
                "mariadbd",
                &format!(
                    "--no-defaults --datadir={folder}/data --bind-address=127.0.0.1 --port={port} --skip-name-resolve \
                    --socket={folder}/socket --init-file={folder}/setup.sql --innodb-log-file-size=8M --sql-mode= \
                    --default-time-zone=+05:45 --ssl-cert={folder}/cert.pem --ssl-key={folder}/key.pem"
                ),
            ),
        });
        wait_until("the server answers", || {
            assert!(self.process.as_mut().unwrap().try_wait().unwrap().is_none(), "{}", self.log());
            try_sql(&self.url(database), "SELECT 1").is_ok()
        });
    }

    /// Cuts off every client, without waiting for its work.
    pub fn stop(&mut self) {
        self.end_with(if self.engine == Engine::Postgres { "INT" } else { "TERM" });
    }

    /// As in a crash: no client is told why.
    pub fn stop_at_once(&mut self) {
        self.end_with(if self.engine == Engine::Postgres { "QUIT" } else { "KILL" });
    }

    fn end_with(&mut self, signal: &str) {
        if let Some(mut process) = self.process.take() {
            let kill = format!("kill -s {signal} {}", process.id());
            Command::new(Path::new("/bin/sh")).args(["-c", &kill]).status().unwrap();
            process.wait().unwrap();
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}
