//! Starting programs, and waiting for what they do.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Far longer than anything takes: it only turns a hang into a failure.
const HANG: Duration = Duration::from_secs(120);

/// A binary of this workspace, built with the same profile as the running test or benchmark.
pub fn binary(name: &str) -> PathBuf {
    let test = std::env::current_exe().expect("a test knows its own path");
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let mut candidates = test.ancestors().skip(1).map(|folder| folder.join(&name));
    (candidates.find(|path| path.is_file()))
        .unwrap_or_else(|| panic!("{name} is not built: run the tests with --workspace"))
}

/// Polls until `found` gives something.
#[track_caller]
pub fn wait_until<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(start.elapsed() < HANG, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The status and body of one request to a port on loopback, if anything answers there.
pub fn http(port: u16, method: &str, path: &str, body: &str) -> Option<(u16, String)> {
    let (status, body) = http_bytes(port, method, path, body.as_bytes())?;
    Some((status, String::from_utf8(body).ok()?))
}

pub(crate) fn http_bytes(
    port: u16,
    method: &str,
    path: &str,
    body: &[u8],
) -> Option<(u16, Vec<u8>)> {
    let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).ok()?;
    stream.set_read_timeout(Some(HANG)).ok()?;
    let length = body.len();
    let head = format!(
        "{method} {path} HTTP/1.0\r\nAccept: application/json\r\nContent-Length: {length}\r\n\r\n"
    );
    stream.write_all(&[head.as_bytes(), body].concat()).ok()?;

    let (mut reply, mut body) = (BufReader::new(stream), Vec::new());
    let lines = (&mut reply).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|it| !it.is_empty()).collect();
    let size = |line: &String| {
        line.to_lowercase()
            .strip_prefix("content-length: ")?
            .parse()
            .ok()
    };
    (reply
        .take(head.iter().find_map(size).unwrap_or(u64::MAX))
        .read_to_end(&mut body))
    .ok()?;
    Some((head.first()?.split(' ').nth(1)?.parse().ok()?, body))
}

/// A child that is killed when it is dropped.
pub struct Process(pub Child);

impl Process {
    /// Starts a program.
    pub fn spawn(command: &mut Command) -> Self {
        let program = command.get_program().to_owned();
        Self(
            command
                .spawn()
                .unwrap_or_else(|error| panic!("cannot start {program:?}: {error}")),
        )
    }

    /// Sends a signal, named as `kill` names it.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.0.id());
        run(Command::new("sh").args(["-c", &kill]), b"").success();
    }

    /// The bytes of memory that it has allocated and touched. Linux only.
    pub fn memory(&self) -> u64 {
        self.status_bytes("RssAnon:").expect("it is running")
    }

    /// The most that [`Self::memory`] has been, unless it has ended. Linux only.
    pub fn peak_memory(&self) -> Option<u64> {
        Some((self.status_bytes("VmHWM:")?).saturating_sub(self.status_bytes("RssFile:")?))
    }

    /// Sets that back to what it holds now.
    pub fn reset_peak_memory(&self) {
        std::fs::write(format!("/proc/{}/clear_refs", self.0.id()), "5").expect("it is running");
    }

    /// Waits for its end. Gives the last [peak](Self::peak_memory) that was seen too.
    pub fn wait_for_peak(mut self) -> (ExitStatus, u64) {
        let mut peak = 0;
        loop {
            peak = self.peak_memory().unwrap_or(0).max(peak);
            if let Some(exit) = self.0.try_wait().expect("it is a child") {
                return (exit, peak);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn status_bytes(&self, name: &str) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).ok()?;
        let line = status.lines().find_map(|it| it.strip_prefix(name))?;
        Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)
    }

    /// How long its present threads have run. Linux only.
    pub fn cpu_time(&self) -> Duration {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.0.id()));
        let nanoseconds = threads.expect("it is running").filter_map(|thread| {
            let figures = std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok()?;
            figures.split(' ').next()?.parse::<u64>().ok()
        });
        Duration::from_nanos(nanoseconds.sum())
    }

    /// Ends it with no warning, as `kill -9` does.
    pub fn kill(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// What a program left behind.
#[derive(Debug)]
pub struct Finished {
    /// Its exit status, unless a signal ended it.
    pub code: Option<i32>,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

/// Runs a program to its end, with `input` on its standard input.
pub fn run(command: &mut Command, input: &[u8]) -> Finished {
    let command = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let program = command.get_program().to_owned();
    let mut child = (command.spawn()).unwrap_or_else(|it| panic!("cannot start {program:?}: {it}"));
    let mut stdin = child.stdin.take().expect("it was piped");
    let output = std::thread::scope(|scope| {
        // A program may end without reading all of it.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().expect("a child can be waited for")
    });
    Finished {
        code: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into(),
        stderr: String::from_utf8_lossy(&output.stderr).into(),
    }
}

impl Finished {
    /// Asserts an exit status of 0.
    #[track_caller]
    pub fn success(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:?}");
        self
    }

    /// Asserts an exit status, and that standard error names the cause.
    #[track_caller]
    pub fn failure(self, code: i32, cause: &str) -> Self {
        assert!(
            self.code == Some(code) && self.stderr.contains(cause),
            "{cause:?} in {self:?}"
        );
        self
    }

    /// Each line of standard output, as JSON.
    pub fn json_lines(&self) -> Vec<Value> {
        let parse = |line: &str| {
            line.parse()
                .unwrap_or_else(|_| panic!("not JSON: {self:?}"))
        };
        self.stdout.lines().map(parse).collect()
    }
}
