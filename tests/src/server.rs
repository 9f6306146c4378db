//! A real `jarvig-server`, and clients of it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::Invite;
use jarvig_protocol::wire::Tool;
use serde_json::Value;
use tempfile::TempDir;

use crate::{Finished, Process, binary, http, run, wait_until};

/// What a server is started with, beside its folder and its address.
#[derive(Clone, Default)]
pub struct Settings {
    flags: Vec<String>,
    variables: Vec<(String, String)>,
}

impl Settings {
    /// Adds flags, given with spaces between them.
    pub fn flags(mut self, flags: &str) -> Self {
        self.flags.extend(flags.split(' ').map(String::from));
        self
    }

    /// Sets a variable of its environment.
    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Whether its worlds are in a database.
    pub fn is_shared(&self) -> bool {
        self.database().is_some()
    }

    /// The URL of that database.
    pub fn database(&self) -> Option<&str> {
        let variable = self
            .variables
            .iter()
            .rfind(|(name, _)| name == "JARVIG_DATABASE");
        variable.map(|(_, url)| &**url)
    }

    /// `jarvig-server`, with these settings.
    pub fn command(&self, data: &Path) -> Command {
        self.command_under(&[], data)
    }

    fn command_under(&self, wrapper: &[&str], data: &Path) -> Command {
        let mut words = (wrapper.iter().map(PathBuf::from)).chain([binary("jarvig-server")]);
        let mut command = Command::new(words.next().expect("there is a program"));
        command
            .args(words)
            .arg("--data")
            .arg(data)
            .args(&self.flags);
        // Whoever runs the tests may have a deployment of their own.
        for (name, _) in std::env::vars_os() {
            if ["JARVIG_", "AWS_"]
                .iter()
                .any(|it| name.to_string_lossy().starts_with(it))
            {
                command.env_remove(name);
            }
        }
        command.envs(self.variables.iter().cloned());
        command
    }
}

/// A server on a free loopback port, with a new data folder.
pub struct Server {
    /// The present process.
    pub process: Process,
    /// The admin's.
    pub invite: Invite,
    /// They hold across restarts.
    pub settings: Settings,
    /// The line that it printed when it started.
    greeting: String,
    folder: TempDir,
}

impl Server {
    /// Serves the bootstrap scene.
    pub fn start() -> Self {
        Self::with_template("bootstrap")
    }

    /// Serves a new world made from a template.
    pub fn with_template(template: &str) -> Self {
        Self::start_in(tempfile::tempdir().expect("a temporary folder"), template)
    }

    /// Keeps its data in `folder`, whose disk then matters.
    pub fn start_in(folder: TempDir, template: &str) -> Self {
        Self::new(folder, Settings::default(), template)
    }

    /// Starts it with further flags and variables.
    pub fn with(settings: Settings, template: &str) -> Self {
        Self::new(
            tempfile::tempdir().expect("a temporary folder"),
            settings,
            template,
        )
    }

    /// Servers of one deployment, once each has heard of the others.
    pub fn several(count: usize, settings: &Settings) -> Vec<Self> {
        let mut servers: Vec<_> = (0..count)
            .map(|_| Self::with(settings.clone(), "empty"))
            .collect();
        for server in &mut servers {
            server.invite = wait_until("word of the other servers", || {
                Some(read_invite(&server.data())).filter(|it| it.others.len() == count - 1)
            });
        }
        servers
    }

    fn new(folder: TempDir, settings: Settings, template: &str) -> Self {
        let (process, invite, greeting) =
            launch(folder.path(), "127.0.0.1:0", template, &settings, &[]);
        Self {
            process,
            invite,
            settings,
            greeting,
            folder,
        }
    }

    /// Stops it as its operator would, and waits for a clean end.
    pub fn stop(&mut self) {
        self.process.signal("TERM");
        assert!(self.process.0.wait().expect("it ends").success());
    }

    /// Runs a command of `jarvig-server` on its data.
    pub fn upkeep(&self, arguments: &[&str]) -> Finished {
        run(self.settings.command(&self.data()).args(arguments), b"")
    }

    /// Another server's link, with this one's port.
    pub fn redirect(&self, invite: &Invite) -> Invite {
        Invite {
            port: self.invite.port,
            ..invite.clone()
        }
    }

    /// The status and the body of a page on its `--metrics` port.
    pub fn get(&self, path: &str) -> (u16, String) {
        let port = self
            .greeting
            .trim()
            .rsplit(':')
            .next()
            .and_then(|it| it.parse().ok());
        http(port.expect("it was given --metrics"), "GET", path, "").expect("an answer")
    }

    /// The value of `jarvig_NAME`.
    pub fn metric(&self, name: &str) -> f64 {
        let (page, name) = (self.get("/metrics").1, format!("jarvig_{name} "));
        let value = page
            .lines()
            .find_map(|it| it.strip_prefix(&name)?.parse().ok());
        value.unwrap_or_else(|| panic!("no {name}in {page}"))
    }

    /// Kills the server if it runs, and starts another on the same folder and port.
    pub fn restart(&mut self) {
        self.restart_under(&[]);
    }

    /// Restarts it by way of a command that becomes the server, such as `env` or `prlimit`.
    pub fn restart_under(&mut self, wrapper: &[&str]) {
        self.process.kill();
        let address = self.invite.address();
        (self.process, self.invite, self.greeting) = launch(
            self.folder.path(),
            &address,
            "empty",
            &self.settings,
            wrapper,
        );
    }

    /// A folder for a test's own files.
    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// The data folder.
    pub fn data(&self) -> PathBuf {
        self.scratch().join("data")
    }

    /// All that the server has logged.
    pub fn log(&self) -> String {
        fs::read_to_string(self.scratch().join("server.log")).expect("the server has a log")
    }

    /// A connected link with no cache.
    pub fn link(&self) -> Link {
        connect(&self.invite, Tool::Script)
    }

    /// A new user's invite.
    pub fn invite(&self, name: &str, role: &str) -> Invite {
        let finished = self.run(&["invite", name, "--role", role]).success();
        finished.stdout.parse().expect("it prints a link")
    }

    /// `jarvig`, set to reach this server, with a cache that no other test shares.
    pub fn jarvig(&self) -> Command {
        let mut command = Command::new(binary("jarvig"));
        command.env("JARVIG_SERVER", self.data().join("admin.invite"));
        command.env("XDG_CACHE_HOME", self.scratch().join("cache"));
        command.env_remove("RUST_LOG");
        command
    }

    /// Runs `jarvig` to its end.
    pub fn run(&self, arguments: &[&str]) -> Finished {
        run(self.jarvig().args(arguments), b"")
    }

    /// The one line that a successful `jarvig --json` prints.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        let lines = run(self.jarvig().arg("--json").args(arguments), b"")
            .success()
            .json_lines();
        let [line] = lines.try_into().expect("one line of JSON");
        line
    }

    /// The result of one request through `jarvig do`, refused or not.
    pub fn request(&self, request: &Value) -> Value {
        let finished = run(self.jarvig().arg("do"), request.to_string().as_bytes());
        (finished.json_lines().pop()).unwrap_or_else(|| panic!("no result: {finished:?}"))
    }

    /// The uuid of the first entity with this name.
    #[track_caller]
    pub fn uuid(&self, name: &str) -> String {
        let outline = self.json(&["outline"]);
        let row = outline
            .as_array()
            .into_iter()
            .flatten()
            .find(|row| row["name"] == name);
        let uuid = row.and_then(|row| row["uuid"].as_str());
        uuid.unwrap_or_else(|| panic!("no entity is named {name}"))
            .to_owned()
    }
}

/// A connected link with no cache.
#[track_caller]
pub fn connect(invite: &Invite, tool: Tool) -> Link {
    Link::connect(invite, LinkOptions::new(tool).cache(None)).expect("the server takes the invite")
}

fn launch(
    folder: &Path,
    address: &str,
    template: &str,
    settings: &Settings,
    wrapper: &[&str],
) -> (Process, Invite, String) {
    let (data, log) = (folder.join("data"), folder.join("server.log"));
    let log_file = File::options()
        .create(true)
        .append(true)
        .open(&log)
        .expect("a log file");
    let mut command = settings.command_under(wrapper, &data);
    command.args(["--listen", address, "--template", template]);
    command.env("RUST_LOG", "info,jarvig_server=debug");
    let mut process = Process::spawn(command.stdout(Stdio::piped()).stderr(log_file));

    let (mut stdout, mut line) = (
        process.0.stdout.take().expect("it was piped"),
        String::new(),
    );
    BufReader::new(&mut stdout)
        .read_line(&mut line)
        .expect("its output can be read");
    assert!(
        line.starts_with("listening on"),
        "no start: {:?}",
        fs::read_to_string(log)
    );
    (process, read_invite(&data), line)
}

fn read_invite(data: &Path) -> Invite {
    let invite = fs::read_to_string(data.join("admin.invite")).expect("it wrote an invite");
    invite.parse().expect("the invite is a link")
}
