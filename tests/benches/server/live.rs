//! A real server that holds the standard world, and a pair of clients that time edits on it.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use jarvig_link::{Event, Link};
use jarvig_protocol::Command;
use jarvig_tests::Server;
use jarvig_tests::standard::{StandardWorld, move_to, position};

/// Under the target folder, since the system's temporary folder may be in memory.
pub const DISK: &str = env!("CARGO_TARGET_TMPDIR");
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Live {
    pub server: Server,
    pub world: StandardWorld,
}

impl Live {
    /// Keeps its data under `folder`.
    pub fn start(folder: impl AsRef<Path>, entities: usize) -> Result<Self> {
        Self::fill(
            Server::start_in(tempfile::tempdir_in(folder)?, "empty"),
            entities,
        )
    }

    pub fn fill(server: Server, entities: usize) -> Result<Self> {
        let world = StandardWorld::new(entities);
        world.fill(&mut server.link())?;
        let live = Self { server, world };
        live.settle();
        Ok(live)
    }

    /// Waits until the server has stored its snapshot and indexed its history.
    pub fn settle(&self) {
        settle(&self.server, Duration::from_millis(600));
    }

    /// A move of any one entity.
    pub fn any_move(&self, random: &mut Rng) -> Command {
        let entities = &self.world.entities;
        move_to(entities[random.usize(..entities.len())], position(random))
    }
}

/// Waits until the server has been all but idle for this long.
pub fn settle(server: &Server, quiet: Duration) {
    loop {
        let before = server.process.cpu_time();
        std::thread::sleep(quiet);
        if server.process.cpu_time().abs_diff(before) < quiet / 20 {
            return;
        }
    }
}

pub struct Pair {
    pub author: Link,
    pub watcher: Link,
}

impl Pair {
    /// The time until the watcher's replica holds the edit, which the server sends only once it is
    /// on disk.
    pub fn edit(&mut self, commands: &[Command]) -> Result<Duration> {
        while self.watcher.poll().is_some() {}
        let (revision, start) = (self.watcher.replica().revision() + 1, Instant::now());
        self.author.request("", commands)?;
        while self.watcher.replica().revision() < revision {
            next_event(&mut self.watcher)?;
        }
        let elapsed = start.elapsed();
        while self.author.pending() > 0 {
            next_event(&mut self.author)?;
        }
        Ok(elapsed)
    }
}

/// Fails on whatever would make a figure meaningless.
pub fn next_event(link: &mut Link) -> Result<Event> {
    match (link.wait(PATIENCE)).context("the server has stopped answering")? {
        Event::Answered(_, Err(refusal)) => bail!("an edit was refused: {refusal}"),
        Event::Disconnected(cause) => bail!("a link was cut: {cause}"),
        Event::Fault(fault) => bail!(fault),
        event => Ok(event),
    }
}
