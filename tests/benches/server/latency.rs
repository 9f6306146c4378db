//! How long an edit takes to be on disk and at a second client, beside the least that it could.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fastrand::Rng;
use jarvig_link::{Event, Link};
use jarvig_protocol::Command;
use jarvig_tests::Server;

use crate::floors::{BareCommit, BareRoundTrip};
use jarvig_tests::report::{heading, median, percentile, table, time, verdict};
use jarvig_tests::standard::{StandardWorld, move_to, position};

const ENTITIES: usize = 100_000;
/// The three measurements take turns, so that a noisy moment falls on all of them.
const TURNS: usize = 60;
/// Not counted. By then both databases write over their logs instead of growing them, which makes
/// a sync cheaper.
const WARM_UP_TURNS: usize = 25;
const SAMPLES_PER_TURN: usize = 50;
const PATIENCE: Duration = Duration::from_secs(30);

const MAX_RATIO: f64 = 1.5;

pub fn run() -> Result<()> {
    heading("From sending an edit until it is on disk and a second client has it");
    // Under the target folder, since the system's temporary folder may be in memory.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let server = Server::start_in(folder, "empty");
    let (world, mut author) = (StandardWorld::new(ENTITIES), server.link());
    world.fill(&mut author)?;
    let mut watcher = server.link();
    for link in [&mut author, &mut watcher] {
        while link.poll().is_some() {}
    }

    let commit = BareCommit::open(&server.scratch().join("bare.sqlite"))?;
    let mut round_trip = BareRoundTrip::open()?;
    let mut random = Rng::with_seed(3);
    let [mut edits, mut round_trips, mut commits] = [(); 3].map(|()| Vec::new());
    for _ in 0..WARM_UP_TURNS + TURNS {
        for index in world.sample(&mut random, SAMPLES_PER_TURN, |_| true) {
            let command = move_to(world.entities[index], position(&mut random));
            edits.push(edit(&mut author, &mut watcher, command)?);
        }
        for _ in 0..SAMPLES_PER_TURN {
            round_trips.push(timed(|| round_trip.once())?);
        }
        for _ in 0..SAMPLES_PER_TURN {
            commits.push(timed(|| commit.once())?);
        }
    }

    let [edits, round_trips, commits] =
        [&edits, &round_trips, &commits].map(|all| &all[WARM_UP_TURNS * SAMPLES_PER_TURN..]);
    let row = |name: &str, samples| {
        [
            name.into(),
            time(median(samples)),
            time(percentile(samples, 99)),
        ]
    };
    let rows = [
        row("A move, from one client to another", edits),
        row("Bare quinn round trip", round_trips),
        row("Bare SQLite commit", commits),
    ];
    table(["", "Median", "99th percentile"], &rows);
    let ratio = median(edits).div_duration_f64(median(round_trips) + median(commits));
    let target = format!("the edit takes at most {MAX_RATIO}× a bare round trip and a bare commit");
    verdict(ratio <= MAX_RATIO, &target, &format!("{ratio:.2}×"));
    Ok(())
}

/// The time until the watcher's replica holds the edit, which the server sends only once it is on disk.
fn edit(author: &mut Link, watcher: &mut Link, command: Command) -> Result<Duration> {
    let revision = watcher.replica().revision() + 1;
    let elapsed = timed(|| {
        author.request("", &[command])?;
        match next_event(watcher)? {
            Event::Updated(update) if update.revision == revision => Ok(()),
            other => bail!("the second client got {other:?} instead of the edit"),
        }
    })?;
    while author.pending() > 0 {
        next_event(author)?;
    }
    Ok(elapsed)
}

fn next_event(link: &mut Link) -> Result<Event> {
    link.wait(PATIENCE)
        .context("the server has stopped answering")
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}
