//! What a real server holds for a million entities, and what loading and restarting it cost.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use jarvig_link::Link;
use jarvig_protocol::wire::{Query, Tool};
use jarvig_protocol::{Command, EntityUuid};
use jarvig_tests::connect;
use jarvig_tests::report::{heading, table, time, verdict};

use crate::live::{DISK, Live};
use crate::peers;

const ENTITIES: usize = 1_000_000;
/// Two of the peers would take gigabytes for more. The best is measured again at full size.
const PEER_ENTITIES: usize = 100_000;
/// The same in `tests/peers`.
const CLIENTS: usize = 2;
const CYCLES: usize = 1_000_000;
const CYCLES_PER_REQUEST: usize = 1000;

const MAX_BYTES: f64 = 400.0;
/// What an allocator may make of no growth: less than a leak of one pointer in each cycle.
const MAX_GROWTH: f64 = 4.0;

/// `peers` is the path of the `jarvig-peers` program.
pub fn run(peers: Option<&str>) -> Result<()> {
    heading("A server's memory, with two editors attached");
    let live = Live::start(DISK, ENTITIES)?;
    let mut editors = [(); CLIENTS].map(|()| connect(&live.server.invite, Tool::Editor));
    let held = || {
        live.settle();
        live.server.process.memory() as f64 / ENTITIES as f64
    };
    let before = held();
    cycle(&live, &mut editors)?;
    let after = held();
    drop((editors, live));

    let row = |name: &str, entities: usize, bytes: f64| {
        [name.into(), entities.to_string(), format!("{bytes:.0} B")]
    };
    let mut rows = vec![
        row("JARVIG", ENTITIES, before),
        row("JARVIG, after a million cycles", ENTITIES, after),
    ];
    let (mut libraries, mut best) = (peers::LIBRARIES.to_vec(), None);
    for entities in [PEER_ENTITIES, ENTITIES] {
        for peer in peers::measure(peers, "memory", &libraries, entities)? {
            let bytes = peer.bytes("memory")? as f64 / entities as f64;
            rows.push(row(&peer.name, entities, bytes));
            if best.as_ref().is_none_or(|(least, _)| bytes < *least) {
                (libraries, best) = (vec![peer.library], Some((bytes, peer.name)));
            }
        }
    }
    table(["", "Entities", "For each"], &rows);

    let most = before.max(after);
    let target = format!("the server holds at most {MAX_BYTES} B for each entity");
    verdict(most <= MAX_BYTES, &target, &format!("{most:.0} B"));
    let target = "that is less than the best peer holds";
    match best {
        Some((bytes, name)) => {
            verdict(
                most < bytes,
                target,
                &format!("{:.2}× {name}", most / bytes),
            );
        }
        None => println!("NOT MEASURED whether {target}"),
    }
    let growth = (after - before) * ENTITIES as f64 / CYCLES as f64;
    let target = "it has not grown after a million entities were created and destroyed";
    let figure = format!("{growth:+.1} B for each");
    verdict(growth <= MAX_GROWTH, target, &figure);
    Ok(())
}

/// Creates entities with new uuids, in groups all over the world, and destroys them.
fn cycle(live: &Live, editors: &mut [Link]) -> Result<()> {
    for first in (0..CYCLES).step_by(CYCLES_PER_REQUEST) {
        let (mut creates, mut destroys) = (Vec::new(), Vec::new());
        for index in first..first + CYCLES_PER_REQUEST {
            let (mut create, target) = (live.world.create(index % ENTITIES), EntityUuid::random());
            if let Command::CreateEntity { uuid, .. } = &mut create {
                *uuid = Some(target);
            }
            creates.push(create);
            destroys.push(Command::DestroyEntity { target });
        }
        for commands in [creates, destroys] {
            editors[0].execute("", &commands)??;
            for editor in editors.iter_mut() {
                while editor.poll().is_some() {}
            }
        }
    }
    Ok(())
}

pub fn load_and_restart() -> Result<()> {
    heading("A level of 1,000,000 entities");
    let mut rows = Vec::new();
    let mut note = |what: &str, live: &Live, start: Instant| -> Result<()> {
        let elapsed = time(start.elapsed());
        live.settle();
        let [peak, after] = [take_peak(live)?, live.server.process.memory()];
        let [peak, after] = [peak, after].map(|bytes| format!("{} MB", bytes / 1_000_000));
        rows.push([what.into(), elapsed, peak, after]);
        Ok(())
    };

    let source = Live::start(DISK, ENTITIES)?;
    let mut link = source.server.link();
    take_peak(&source)?;
    let start = Instant::now();
    let level = link.content(Query::World)?;
    note("Read all of it", &source, start)?;
    drop((link, source));

    let mut live = Live::start(DISK, 0)?;
    let (mut link, load) = (live.server.link(), [Command::Load(Box::new(level))]);
    let start = Instant::now();
    link.execute_large("", &load)??;
    note("Load it into a world with no entities", &live, start)?;
    let hash = link.status()?.hash;
    drop((link, load));

    for what in ["Restart", "Restart, with the snapshot deleted"] {
        live.server.process.kill();
        let start = Instant::now();
        live.server.restart();
        note(what, &live, start)?;
        let is_same = live.server.link().status()?.hash == hash;
        ensure!(is_same, "the world is another after a restart");
        std::fs::remove_file(live.server.data().join("worlds/main/snapshot")).ok();
    }
    table(["", "Time", "Peak memory", "Memory afterwards"], &rows);
    Ok(())
}

/// The most that the server has had resident since the last call.
fn take_peak(live: &Live) -> Result<u64> {
    let file = |name| format!("/proc/{}/{name}", live.server.process.0.id());
    let status = std::fs::read_to_string(file("status"))?;
    let line = status.lines().find_map(|it| it.strip_prefix("VmHWM:"));
    let kib = line.context("the server has ended")?.trim_end_matches("kB");
    std::fs::write(file("clear_refs"), "5")?;
    Ok(kib.trim().parse::<u64>()? << 10)
}
