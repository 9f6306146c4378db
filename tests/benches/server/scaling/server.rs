//! A real server: a link prepares its world, and `jarvig` does the work that is timed.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use jarvig_link::Link;
use jarvig_protocol::Command;
use jarvig_tests::Process;
use serde_json::Value;

use super::json::command_to_json;
use crate::live::{DISK, next_event, settle};

/// How many requests are under way at once.
const PIPELINED: usize = 256;

pub type Job = Box<dyn FnOnce(&mut Link) -> Result<()>>;

pub struct Server {
    real: jarvig_tests::Server,
    link: Link,
    /// What it held before it had any entity.
    empty_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Cost {
    /// From the start of the client to its end.
    pub time: Duration,
    /// How long the server's threads ran meanwhile.
    pub server_time: Duration,
    /// The server's peak, less what it held with no entities.
    pub server_bytes: u64,
    pub client_bytes: u64,
}

impl Server {
    pub fn start() -> Result<Self> {
        let real = jarvig_tests::Server::start_in(tempfile::tempdir_in(DISK)?, "bootstrap");
        Ok(Self {
            link: real.link(),
            empty_bytes: real.process.peak_memory().unwrap_or(0),
            real,
        })
    }

    pub fn revision(&self) -> u64 {
        self.link.replica().revision()
    }

    /// Carries out commands, so many to a request.
    pub fn run(&mut self, commands: Vec<Command>, to_a_request: usize) -> Result<()> {
        pipeline(&mut self.link, &commands, to_a_request)
    }

    /// Runs `jarvig` in the scratch folder, untimed.
    pub fn jarvig(&self, arguments: &[&str]) {
        let mut jarvig = self.real.jarvig();
        jarvig.current_dir(self.real.scratch()).args(arguments);
        jarvig_tests::run(&mut jarvig, b"").success();
    }

    /// Writes requests for `jarvig do`, and gives the file's name.
    pub fn write_requests(
        &self,
        commands: &[Command],
        to_a_request: usize,
    ) -> Result<&'static str> {
        let name = "requests.jsonl";
        let mut file = BufWriter::new(File::create(self.file(name))?);
        for request in commands.chunks(to_a_request) {
            let request: Value = request.iter().map(command_to_json).collect::<Result<_>>()?;
            writeln!(file, "{request}")?;
        }
        file.flush()?;
        Ok(name)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.real.scratch().join(name)
    }

    /// Times `jarvig --json`. Gives what it printed too.
    pub fn measure_command(self, arguments: &[String], succeeds: bool) -> Result<(Cost, String)> {
        let (output, mut jarvig) = (self.file("output"), self.real.jarvig());
        jarvig.current_dir(self.real.scratch()).arg("--json");
        jarvig.args(arguments).stdin(Stdio::null());
        jarvig.stdout(File::create(&output)?).stderr(Stdio::null());
        self.measure(|_| {
            let (exit, bytes) = Process::spawn(&mut jarvig).wait_for_peak();
            ensure!(exit.success() == succeeds, "jarvig ended with {exit}");
            Ok(bytes)
        })
        .and_then(|(cost, _server)| Ok((cost, std::fs::read_to_string(output)?)))
    }

    /// Times a program that connects as bots do, and does its job. Its memory is not measured.
    pub fn measure_program(self, job: Job) -> Result<Cost> {
        Ok(self
            .measure(|server| job(&mut server.link()).map(|()| 0))?
            .0)
    }

    /// `client` is the server's only one, and gives its peak of memory.
    fn measure(
        self,
        client: impl FnOnce(&jarvig_tests::Server) -> Result<u64>,
    ) -> Result<(Cost, jarvig_tests::Server)> {
        drop(self.link);
        // The snapshot and the index of what was prepared are no part of the work.
        settle(&self.real, Duration::from_millis(30));
        let server = &self.real.process;
        server.reset_peak_memory();
        let (start, ran) = (Instant::now(), server.cpu_time());
        let client_bytes = client(&self.real)?;
        let cost = Cost {
            time: start.elapsed(),
            server_time: server.cpu_time().saturating_sub(ran),
            server_bytes: (server.peak_memory().unwrap_or(0)).saturating_sub(self.empty_bytes),
            client_bytes,
        };
        Ok((cost, self.real))
    }
}

/// Carries out commands, so many to a request.
pub fn pipeline(link: &mut Link, commands: &[Command], to_a_request: usize) -> Result<()> {
    let wait_for_answers = |link: &mut Link, left| {
        while link.pending() > left {
            next_event(link)?;
        }
        Ok(())
    };
    for request in commands.chunks(to_a_request) {
        wait_for_answers(link, PIPELINED)?;
        link.request("", request)?;
    }
    wait_for_answers(link, 0)
}
