//! Worlds on this machine, each served by a `jarvig-server` that the editor starts.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use jarvig_protocol::Invite;

use crate::start::{ServerHandle, Template};

/// How long a server may take to stop. What it has acknowledged is on disk in any case.
const STOP_TIME: Duration = Duration::from_secs(10);

/// A running server. It stops when this is dropped, or when the editor dies.
pub struct LocalServer(Child);

/// Serves the world in `folder`, unless another editor does, and returns the way in. It blocks.
pub fn open_local_world(
    folder: &Path,
    template: Template,
) -> anyhow::Result<(Invite, Option<ServerHandle>)> {
    let invite = || -> anyhow::Result<Invite> {
        let path = folder.join("data/admin.invite");
        let text = fs::read_to_string(&path);
        Ok((text.with_context(|| format!("cannot read {}", path.display()))?).parse()?)
    };
    // On the port that it had, other editors find it again.
    let started = match invite() {
        Ok(old) => serve(folder, template, old.port).or_else(|_| serve(folder, template, 0)),
        Err(_) => serve(folder, template, 0),
    };
    let server = started.inspect_err(|_| {
        // A new world that never came to be leaves nothing behind.
        if !folder.join("data").exists() {
            fs::remove_file(folder.join("server.log")).ok();
            fs::remove_dir(folder).ok();
        }
    })?;
    let server = server.map(|server| Box::new(server) as ServerHandle);
    Ok((invite()?, server))
}

/// Takes over a world whose server has gone, as it does with the editor that started it. That
/// server may still be stopping, so it tries for a while. It blocks.
pub fn take_over(folder: &Path, port: u16) -> Option<LocalServer> {
    let start = Instant::now();
    while start.elapsed() < STOP_TIME {
        match serve(folder, Template::default(), port) {
            Ok(None) => std::thread::sleep(Duration::from_secs(1)),
            result => {
                return result
                    .inspect_err(|error| tracing::warn!("{error:#}"))
                    .ok()?;
            }
        }
    }
    None
}

/// `None` if the world has a server already.
fn serve(folder: &Path, template: Template, port: u16) -> anyhow::Result<Option<LocalServer>> {
    let path = folder.join("server.log");
    let log = File::options().create(true).append(true).open(&path);
    let log = log.with_context(|| format!("cannot write {}", path.display()))?;
    let logged = log.metadata()?.len() as usize;
    let mut command = Command::new(program());
    command.arg("--data").arg(folder.join("data"));
    command.args(["--listen", &format!("127.0.0.1:{port}")]);
    command.args(["--template", &template.title().to_lowercase()]);
    command.arg("--stop-with-stdin").env("RUST_LOG", "warn");
    let child = (command.stdin(Stdio::piped()).stdout(Stdio::piped()))
        .stderr(log)
        .spawn();
    let child = child.context("cannot run jarvig-server: put it beside jarvig, or on PATH")?;
    let (mut server, mut line) = (LocalServer(child), String::new());
    if let Some(output) = &mut server.0.stdout {
        BufReader::new(output).read_line(&mut line)?;
    }
    if line.starts_with("listening on") {
        return Ok(Some(server));
    }
    drop(server);
    let said = fs::read(&path)?;
    let said = String::from_utf8_lossy(said.get(logged..).unwrap_or_default());
    match said.trim() {
        said if said.contains("in use by another server") => Ok(None),
        "" => bail!("jarvig-server ended without saying why"),
        said => bail!("{said}"),
    }
}

/// The server beside this program, else whichever is on PATH.
fn program() -> PathBuf {
    let name = format!("jarvig-server{}", std::env::consts::EXE_SUFFIX);
    let beside = std::env::current_exe().map(|path| path.with_file_name(&name));
    (beside.ok().filter(|path| path.is_file())).unwrap_or_else(|| name.into())
}

impl Drop for LocalServer {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let start = Instant::now();
        while matches!(self.0.try_wait(), Ok(None)) && start.elapsed() < STOP_TIME {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.0.kill().ok();
        self.0.wait().ok();
    }
}
