//! A PostgreSQL server with a folder of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

use super::free_port;
use crate::{Process, run, wait_until};

/// It listens on loopback, asks for a password, and offers TLS under the name `localhost`.
pub struct Postgres {
    process: Option<Process>,
    port: u16,
    settings: Vec<String>,
    folder: TempDir,
}

impl Postgres {
    /// The password of the user `jarvig`.
    pub const PASSWORD: &str = "password-for-tests";

    /// Each of `settings` is `NAME=VALUE`.
    pub fn start(settings: &[&str]) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let path = folder.path();
        fs::write(path.join("password"), Self::PASSWORD).expect("a file");
        make_certificate(path, "server");
        if is_root() {
            run(Command::new("chown").args(["-R", "nobody"]).arg(path), b"").success();
        }
        let flags = "-D data -U jarvig -A scram-sha-256 --pwfile password --no-sync --no-locale";
        run(program("initdb", path).args(flags.split(' ')), b"").success();
        let mut server = Self {
            process: None,
            port: free_port(),
            settings: settings.iter().map(|it| format!("--{it}")).collect(),
            folder,
        };
        server.resume();
        server
    }

    /// Ends it with no checkpoint, as a crash would.
    pub fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.signal("QUIT");
            process.0.wait().ok();
        }
    }

    /// Starts it again, and waits until it answers.
    pub fn resume(&mut self) {
        let path = self.folder.path();
        let mut command = program("postgres", path);
        let flags = "-D data -h 127.0.0.1 --unix_socket_directories= --ssl=on \
                     --ssl_cert_file=../server.crt --ssl_key_file=../server.key";
        command.args(flags.split(' ')).args(&self.settings);
        command.args(["-p", &self.port.to_string()]);
        command.stderr(File::create(path.join("log")).expect("a log file"));
        let mut process = Process::spawn(&mut command);
        wait_until("PostgreSQL", || {
            let ended = process.0.try_wait().expect("a child can be polled");
            assert!(
                ended.is_none(),
                "{:?}",
                fs::read_to_string(path.join("log"))
            );
            Sql::connect(&self.url("postgres")).ok()
        });
        self.process = Some(process);
    }

    /// Makes a database, and gives its URL.
    pub fn create(&self, database: &str) -> String {
        self.sql("postgres")
            .run(&format!("CREATE DATABASE {database}"));
        self.url(database)
    }

    /// A connection.
    pub fn sql(&self, database: &str) -> Sql {
        Sql::connect(&self.url(database)).expect("PostgreSQL answers")
    }

    /// Statements that make a database's tables again, in any version of PostgreSQL.
    pub fn dump(&self, database: &str) -> String {
        let mut command = program("pg_dump", self.folder.path());
        command.args([
            "--inserts",
            "--no-owner",
            "--exclude-table-data=jarvig_servers",
        ]);
        let dump = run(command.arg(self.url(database)), b"").success().stdout;
        let asides = ["--", "\\", "SET ", "SELECT pg_catalog."];
        let is_kept = |line: &&str| *line != "\n" && !asides.iter().any(|it| line.starts_with(it));
        dump.split_inclusive('\n').filter(is_kept).collect()
    }

    /// The certificate that it presents.
    pub fn certificate(&self) -> PathBuf {
        self.folder.path().join("server.crt")
    }

    /// One for the same name, that it does not present.
    pub fn other_certificate(&self) -> PathBuf {
        make_certificate(self.folder.path(), "other");
        self.folder.path().join("other.crt")
    }

    fn url(&self, database: &str) -> String {
        let (password, port) = (Self::PASSWORD, self.port);
        format!("postgres://jarvig:{password}@127.0.0.1:{port}/{database}")
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn make_certificate(folder: &Path, name: &str) {
    let flags = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
         -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE \
         -keyout {name}.key -out {name}.crt"
    );
    let mut openssl = Command::new("openssl");
    run(openssl.current_dir(folder).args(flags.split(' ')), b"").success();
}

fn is_root() -> bool {
    run(Command::new("id").arg("-u"), b"").stdout.trim() == "0"
}

/// Debian keeps these off the `PATH`, and PostgreSQL refuses to run as root.
fn program(name: &str, folder: &Path) -> Command {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
    let found = versions
        .flatten()
        .map(|it| it.path().join("bin").join(name));
    let path = found.filter(|it| it.exists()).max().unwrap_or(name.into());
    let mut command = Command::new("setpriv");
    if is_root() {
        command.args(["--reuid=nobody", "--regid=nogroup", "--clear-groups"]);
    }
    command.arg(path).current_dir(folder);
    command
}

/// One connection, whose work is all done on the caller's thread.
pub struct Sql {
    /// For what [`Self::run`] cannot do.
    pub client: Client,
    /// What the client's calls are to be awaited on.
    pub runtime: Runtime,
}

impl Sql {
    fn connect(url: &str) -> anyhow::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (client, connection) = runtime.block_on(tokio_postgres::connect(url, NoTls))?;
        runtime.spawn(connection);
        Ok(Self { client, runtime })
    }

    /// The first column of each row that the statements give.
    #[track_caller]
    pub fn run(&self, sql: &str) -> Vec<String> {
        let messages = self.runtime.block_on(self.client.simple_query(sql));
        let first = |message| match message {
            SimpleQueryMessage::Row(row) => Some(row.get(0).unwrap_or_default().to_owned()),
            _ => None,
        };
        let messages = messages.expect("the statements work");
        messages.into_iter().filter_map(first).collect()
    }
}
