//! How many edits a second a client gets answered, if it does not wait for one to send the next.

use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use jarvig_link::Link;
use jarvig_protocol::limits;
use jarvig_tests::report::{heading, median, table, verdict};

use crate::live::{DISK, Live, next_event};

const ENTITIES: usize = 100_000;
/// A folder in memory, where a sync does nothing. The server has no switch that turns syncs off.
const MEMORY: &str = "/dev/shm";
const TURNS: usize = 7;
const EDITS_PER_TURN: usize = 50_000;

const MIN_SHARE: f64 = 0.5;

pub fn run() -> Result<()> {
    heading("Pipelined edits, each a request of its own");
    measure(
        [Live::start(DISK, ENTITIES)?, Live::start(MEMORY, ENTITIES)?],
        "SQLite",
    )
}

/// The second server's syncs do nothing.
pub fn measure(servers: [Live; 2], store: &str) -> Result<()> {
    let mut links = servers.each_ref().map(|live| live.server.link());
    let (mut random, mut times) = (Rng::with_seed(5), [Vec::new(), Vec::new()]);
    for _ in 0..TURNS {
        for ((live, link), times) in servers.iter().zip(&mut links).zip(&mut times) {
            times.push(flood(live, link, &mut random)?);
            live.settle();
        }
    }
    let [durable, unsynced] = times.map(|it| EDITS_PER_TURN as f64 / median(&it).as_secs_f64());
    let rows = [("On disk", durable), ("With no sync", unsynced)];
    let rows = rows.map(|(name, rate)| [name.into(), format!("{rate:.0}")]);
    table(["", "Edits a second"], &rows);
    let (share, least) = (durable / unsynced, MIN_SHARE * 100.0);
    let target =
        format!("pipelined durable edits on {store} reach {least}% of the rate with no sync");
    let figure = format!("{:.0}%", share * 100.0);
    verdict(share >= MIN_SHARE, &target, &figure);
    Ok(())
}

fn flood(live: &Live, link: &mut Link, random: &mut Rng) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..EDITS_PER_TURN {
        while link.pending() >= limits::REQUEST_WINDOW {
            next_event(link)?;
        }
        link.request("", &[live.any_move(random)])?;
    }
    while link.pending() > 0 {
        next_event(link)?;
    }
    Ok(start.elapsed())
}
