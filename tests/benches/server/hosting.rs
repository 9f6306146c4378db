//! Shared hosting: edits on PostgreSQL, what a world costs while it is idle, and a takeover.

use std::time::{Duration, Instant};

use anyhow::Result;
use jarvig_protocol::Invite;
use jarvig_protocol::wire::Tool;
use jarvig_tests::report::{heading, table, time, verdict};
use jarvig_tests::{Postgres, Server, Settings, Studio, Writers, connect, wait_until};

use crate::live::Live;
use crate::{floors, latency, throughput};

const IDLE_WORLDS: usize = 200;
const TAKEOVER: Duration = Duration::from_secs(15);

pub fn run() -> Result<()> {
    let studio = Studio::start();
    edits(&studio)?;
    idle_worlds(&studio)?;
    takeover(&studio)
}

fn edits(studio: &Studio) -> Result<()> {
    heading("An edit on PostgreSQL, until it is durable and a second client has it");
    let live = Live::fill(
        Server::with(studio.deployment("edits"), "empty"),
        latency::ENTITIES,
    )?;
    let sql = studio.postgres.sql("edits");
    latency::measure(&live, "PostgreSQL", floors::bare_insert(&sql)?)?;

    heading("Pipelined edits on PostgreSQL");
    // A sync does nothing in a folder in memory, and a server refuses a database with fsync=off.
    let unsynced = Postgres::start_in(tempfile::tempdir_in("/dev/shm")?, &[]);
    let settings = (studio.objects).settings(&unsynced.create("unsynced"), "unsynced");
    let other = Live::fill(Server::with(settings, "empty"), latency::ENTITIES)?;
    throughput::measure([live, other], "PostgreSQL")
}

fn new_world(server: &Server, number: usize, template: &str) -> Result<Invite> {
    let world = format!("level-{number}");
    jarvig_link::create_world(&server.invite, &world, Some(template))?;
    Ok(Invite {
        world,
        ..server.invite.clone()
    })
}

fn idle_worlds(studio: &Studio) -> Result<()> {
    heading("Memory for each of 200 idle courtyards");
    let mut rows = Vec::new();
    for (name, settings) in [
        ("SQLite", Settings::default()),
        ("PostgreSQL", studio.deployment("idle")),
    ] {
        let mut row = [name.into(), String::new(), String::new()];
        for (cell, seconds) in row[1..].iter_mut().zip([3600, 0]) {
            let flags = format!("--metrics 127.0.0.1:0 --unload-after {seconds}");
            let server = Server::with(settings.clone().flags(&flags), "empty");
            let visit = |number: usize| {
                drop(connect(
                    &new_world(&server, seconds + number, "courtyard")?,
                    Tool::Script,
                ));
                let is_settled = || seconds > 0 || server.metric("worlds_loaded") == 0.0;
                wait_until("an unload", || is_settled().then_some(()));
                anyhow::Ok(())
            };
            // The first few also pay for what the process needs once.
            (0..10).try_for_each(visit)?;
            let before = server.process.memory();
            (10..10 + IDLE_WORLDS).try_for_each(visit)?;
            let grown = server.process.memory() as f64 - before as f64;
            *cell = format!("{:.1} kB", grown / 1e3 / IDLE_WORLDS as f64);
        }
        rows.push(row);
    }
    table(["", "Loaded", "After its unload"], &rows);
    Ok(())
}

fn takeover(studio: &Studio) -> Result<()> {
    heading("Three servers with 30 worlds under load");
    let servers = Server::several(3, &studio.deployment("takeover"));
    let invites = (0..30).map(|it| new_world(&servers[it % 3], it, "empty"));
    let writers = Writers::start(&invites.collect::<Result<Vec<_>>>()?);
    for (server, signal, fate) in [
        (&servers[0], "KILL", "is killed"),
        (&servers[1], "STOP", "freezes"),
    ] {
        writers.await_progress();
        let start = Instant::now();
        server.process.signal(signal);
        writers.await_progress();
        let target = format!("when a server {fate}, all of its editors carry on within 15 s");
        verdict(start.elapsed() <= TAKEOVER, &target, &time(start.elapsed()));
    }
    writers.finish();
    Ok(())
}
