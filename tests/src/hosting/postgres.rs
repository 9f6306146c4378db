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
        Self::start_in(tempfile::tempdir().expect("a temporary folder"), settings)
    }

    /// Keeps its data in `folder`, whose disk then matters.
    pub fn start_in(folder: TempDir, settings: &[&str]) -> Self {
        let mut server = Self::prepare(folder);
        fs::write(server.folder().join("password"), Self::PASSWORD).expect("a file");
        let flags = "-D data -U jarvig -A scram-sha-256 --pwfile password --no-sync --no-locale";
        run(server.program("initdb").args(flags.split(' ')), b"").success();
        server.restart_with(settings);
        server
    }

    /// Starts a copy that follows this server by streaming replication.
    pub fn standby(&self) -> Self {
        let mut standby = Self::prepare(tempfile::tempdir().expect("a temporary folder"));
        let flags = "-D data --write-recovery-conf --checkpoint=fast --no-sync --no-manifest -d";
        let mut copy = standby.program("pg_basebackup");
        run(copy.args(flags.split(' ')).arg(self.url("postgres")), b"").success();
        standby.resume();
        standby
    }

    fn prepare(folder: TempDir) -> Self {
        if is_root() {
            run(Command::new("chown").arg("nobody").arg(folder.path()), b"").success();
        }
        make_certificate(folder.path(), "server");
        Self {
            process: None,
            port: free_port(),
            settings: Vec::new(),
            folder,
        }
    }

    /// Waits until this standby has all that `primary` has committed.
    pub fn catch_up(&self, primary: &Self) {
        let end = (primary.sql("postgres")).run("SELECT pg_current_wal_flush_lsn()");
        let has_it = format!("SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{}'", end[0]);
        self.sql("postgres").await_row(&has_it);
    }

    /// Makes this standby a primary, with what it has by now.
    pub fn promote(&self) {
        let promoted = self.sql("postgres").run("SELECT pg_promote()");
        assert_eq!(promoted, ["t"]);
    }

    /// Changes a setting while it runs, and waits until new sessions have it.
    pub fn set(&self, name: &str, value: &str) {
        let sql = self.sql("postgres");
        sql.run(&format!("ALTER SYSTEM SET {name} = '{value}'"));
        sql.run("SELECT pg_reload_conf()");
        wait_until("the setting", || {
            (self.sql("postgres").run(&format!("SHOW {name}")) == [value]).then_some(())
        });
    }

    /// Starts it again with these settings in place of its last.
    pub fn restart_with(&mut self, settings: &[&str]) {
        self.stop();
        self.settings = settings.iter().map(|it| format!("--{it}")).collect();
        self.resume();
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

    /// It holds `data`, and the `server.crt` and `server.key` that it presents.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// One of PostgreSQL's programs or of the system's, to run in its folder as its user.
    pub fn program(&self, name: &str) -> Command {
        program(name, self.folder())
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

    /// Its host and port.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    /// With the user and the password.
    pub fn url(&self, database: &str) -> String {
        let (password, address) = (Self::PASSWORD, self.address());
        format!("postgres://jarvig:{password}@{address}/{database}")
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
    run(program("openssl", folder).args(flags.split(' ')), b"").success();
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
    /// Without TLS.
    pub fn connect(url: &str) -> anyhow::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let (client, connection) = runtime.block_on(tokio_postgres::connect(url, NoTls))?;
        runtime.spawn(connection);
        Ok(Self { client, runtime })
    }

    /// Waits until the statement gives a row.
    #[track_caller]
    pub fn await_row(&self, sql: &str) {
        wait_until(sql, || self.run(sql).pop());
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
