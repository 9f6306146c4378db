//! How long an edit takes to be on disk and at a second client, beside the least that it could.

use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use jarvig_link::{Link, LinkOptions};
use jarvig_protocol::wire::Tool;
use jarvig_tests::report::{heading, median, percentile, table, time, verdict};

use crate::floors::{BareCommit, BareRoundTrip};
use crate::live::{DISK, Live, Pair};

pub const ENTITIES: usize = 100_000;
/// The measurements take turns, so that a noisy moment falls on all of them.
const TURNS: usize = 60;
/// Not counted. By then both databases write over their logs instead of growing them, which makes
/// a sync cheaper.
const WARM_UP_TURNS: usize = 25;
const SAMPLES_PER_TURN: usize = 50;

const MAX_RATIO: f64 = 1.5;

pub fn run() -> Result<()> {
    heading("From sending an edit until it is on disk and a second client has it");
    let live = Live::start(DISK, ENTITIES)?;
    let commit = BareCommit::open(&live.server.scratch().join("bare.sqlite"))?;
    measure(&live, "SQLite", || commit.once())
}

/// `commit` is the least that `store` can be asked to make durable.
pub fn measure(live: &Live, store: &str, commit: impl Fn() -> Result<()>) -> Result<()> {
    let mut pair = Pair {
        author: live.server.link(),
        watcher: live.server.link(),
    };
    let mut round_trip = BareRoundTrip::open()?;
    let mut random = Rng::with_seed(3);
    let [mut edits, mut round_trips, mut commits] = [(); 3].map(|()| Vec::new());
    for _ in 0..WARM_UP_TURNS + TURNS {
        for _ in 0..SAMPLES_PER_TURN {
            edits.push(pair.edit(&[live.any_move(&mut random)])?);
        }
        for _ in 0..SAMPLES_PER_TURN {
            round_trips.push(timed(|| round_trip.once())?);
        }
        for _ in 0..SAMPLES_PER_TURN {
            commits.push(timed(&commit)?);
        }
    }

    let options = LinkOptions::new(Tool::Editor).cache(None);
    let options = options.queue(Some(live.server.scratch().join("queue")));
    pair.author = Link::connect(&live.server.invite, options)?;
    let queued = (0..TURNS * SAMPLES_PER_TURN).map(|_| pair.edit(&[live.any_move(&mut random)]));
    let queued = queued.collect::<Result<Vec<_>>>()?;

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
        row(&format!("Bare {store} commit"), commits),
        row("The move, first synced to its author's own disk", &queued),
    ];
    table(["", "Median", "99th percentile"], &rows);
    let ratio = median(edits).div_duration_f64(median(round_trips) + median(commits));
    let target =
        format!("the edit takes at most {MAX_RATIO}× a bare round trip and a bare {store} commit");
    verdict(ratio <= MAX_RATIO, &target, &format!("{ratio:.2}×"));
    Ok(())
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed())
}
