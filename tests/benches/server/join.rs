//! What it costs to join a world: beside other libraries, and as the world grows and ages.

use std::hint::black_box;
use std::process::Command as Program;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use jarvig_link::Replica;
use jarvig_protocol::Command;
use jarvig_protocol::wire::Tool;
use jarvig_tests::connect;
use jarvig_tests::report::{heading, median, point, table, time, verdict};
use jarvig_tests::standard::{is_parent, move_to, parent_of, position};

use crate::in_process::InProcess;
use crate::live::{DISK, Live};
use crate::peers;

/// Names an invite file, for the process that is to join once and print how long that took.
pub const NEWCOMER: &str = "JARVIG_BENCH_NEWCOMER";

const ENTITIES: usize = 100_000;
const SIZES: [usize; 4] = [1000, 10_000, ENTITIES, 1_000_000];
const EDITS: usize = 1_000_000;
/// One more comes first, and is not counted.
const RUNS: usize = 11;

const MIN_SPEED_UP: f64 = 3.0;
const MAX_SHARE_OF_BYTES: f64 = 0.8;
const MAX_AFTER_EDITS: f64 = 1.2;
const MAX_FOR_TEN_TIMES: f64 = 11.0;

/// `peers` is the path of the `jarvig-peers` program.
pub fn beside_peers(peers: Option<&str>) -> Result<()> {
    heading("Joining 100,000 entities: encoded, applied and read");
    let mut server = InProcess::start(ENTITIES)?;
    let (mut bytes, mut times) = (0, Vec::new());
    for _ in 0..=RUNS {
        let start = Instant::now();
        let client = server.join()?;
        let count = read_all(client.replica());
        times.push(start.elapsed());
        ensure!(count == ENTITIES + 1, "the replica has {count} entities");
        bytes = client.baseline_bytes;
    }
    drop(server);

    let mut costs = vec![("JARVIG".to_owned(), bytes, median(&times[1..]))];
    for peer in peers::measure(peers, "join", &peers::LIBRARIES, ENTITIES)? {
        costs.push((peer.name.clone(), peer.bytes("join")?, peer.time("join")?));
    }
    let row = |(name, bytes, cost): &(String, usize, Duration)| {
        let megabytes = format!("{:.2} MB", *bytes as f64 / 1e6);
        [name.clone(), megabytes, time(*cost)]
    };
    table(["", "Size", "Time"], &Vec::from_iter(costs.iter().map(row)));

    let (ours, others) = (&costs[0], costs[1..].iter());
    let faster = format!("a join is at least {MIN_SPEED_UP}× as fast as in the best peer");
    let smaller = format!("it takes at most {MAX_SHARE_OF_BYTES}× the bytes of the best peer");
    let fastest = others.clone().min_by_key(|it| it.2);
    let Some((fastest, smallest)) = fastest.zip(others.min_by_key(|it| it.1)) else {
        println!("NOT MEASURED whether {faster}\nNOT MEASURED whether {smaller}");
        return Ok(());
    };
    let speed_up = fastest.2.div_duration_f64(ours.2);
    let figure = format!("{speed_up:.1}× {}", fastest.0);
    verdict(speed_up >= MIN_SPEED_UP, &faster, &figure);
    let share = ours.1 as f64 / smallest.1 as f64;
    let figure = format!("{share:.2}× {}", smallest.0);
    verdict(share <= MAX_SHARE_OF_BYTES, &smaller, &figure);
    Ok(())
}

pub fn as_worlds_grow() -> Result<()> {
    heading("A new process joins a real server, and reads all of the world");
    let mut worlds = Vec::new();
    for entities in SIZES.into_iter().chain([ENTITIES]) {
        worlds.push(Live::start(DISK, entities)?);
    }
    age(&worlds[SIZES.len()])?;

    // The worlds take turns, so that a noisy moment falls on all of them.
    let mut times = vec![Vec::new(); worlds.len()];
    for _ in 0..=RUNS {
        for (live, times) in worlds.iter().zip(&mut times) {
            times.push(join_from_outside(live)?);
        }
    }
    let times: Vec<_> = times.iter().map(|it| median(&it[1..])).collect();
    let names = SIZES.map(|it| it.to_string()).into_iter();
    let names = names.chain([format!("{ENTITIES}, after a million edits")]);
    let rows = names.zip(&times).map(|(name, cost)| [name, time(*cost)]);
    table(["Entities", "Time"], &Vec::from_iter(rows));
    for (entities, cost) in SIZES.into_iter().zip(&times) {
        point("Joining", entities, *cost);
    }

    let aged = times[4].div_duration_f64(times[2]);
    let target = format!("a join after a million edits takes at most {MAX_AFTER_EDITS}× as long");
    verdict(aged <= MAX_AFTER_EDITS, &target, &format!("{aged:.2}×"));
    let steps = times[..SIZES.len()].windows(2);
    let grown = steps.fold(0.0, |worst, it| it[1].div_duration_f64(it[0]).max(worst));
    let target = format!("ten times the entities take at most {MAX_FOR_TEN_TIMES}× as long");
    let figure = format!("{grown:.1}× at worst");
    verdict(grown <= MAX_FOR_TEN_TIMES, &target, &figure);
    Ok(())
}

/// Moves, reparents, destroys and makes again entities from all over the world, until hardly any
/// is stored beside its siblings or in its first slot.
fn age(live: &Live) -> Result<()> {
    let (world, mut link, mut random) = (&live.world, live.server.link(), Rng::with_seed(4));
    for _ in 0..EDITS / 1000 {
        let chosen = world.sample(&mut random, 800, |index| !is_parent(index));
        let (renewed, rest) = chosen.split_at(200);
        let (reparented, moved) = rest.split_at(200);
        let uuid = |index: &usize| world.entities[*index];
        let mut commands = Vec::new();
        commands.extend((renewed.iter().map(uuid)).map(|target| Command::DestroyEntity { target }));
        commands.extend(renewed.iter().map(|index| world.create(*index)));
        commands.extend(reparented.iter().map(|index| Command::Reparent {
            target: uuid(index),
            parent: Some(uuid(&parent_of(random.usize(..ENTITIES)))),
            before: None,
        }));
        commands.extend((moved.iter()).map(|index| move_to(uuid(index), position(&mut random))));
        link.execute("", &commands)??;
        while link.poll().is_some() {}
    }
    live.settle();
    Ok(())
}

/// A process of its own starts with no memory to spare, as an editor does.
fn join_from_outside(live: &Live) -> Result<Duration> {
    let mut program = Program::new(std::env::current_exe()?);
    program.env(NEWCOMER, live.server.data().join("admin.invite"));
    let finished = jarvig_tests::run(&mut program, b"").success();
    let (count, seconds): (usize, f64) = serde_json::from_str(&finished.stdout)?;
    ensure!(
        count == live.world.entities.len() + 1,
        "the replica has {count} entities"
    );
    Ok(Duration::try_from_secs_f64(seconds)?)
}

pub fn newcomer(invite_file: &str) -> Result<()> {
    let (invite, start) = (
        std::fs::read_to_string(invite_file)?.parse()?,
        Instant::now(),
    );
    let link = connect(&invite, Tool::Script);
    let count = read_all(link.replica());
    println!("[{count}, {:e}]", start.elapsed().as_secs_f64());
    Ok(())
}

/// Reads each entity's row, local pose, world pose and mesh, and says how many there are.
fn read_all(replica: &Replica) -> usize {
    let (scene, mut count) = (replica.snapshot(), 0);
    for row in replica.rows() {
        let local = scene.frame(row.frame).map(|it| it.local.clone());
        count += usize::from(local.is_some());
        black_box((row.uuid, row.name.bytes().next(), row.parent, local));
    }
    for instance in scene.instances() {
        black_box((instance.record.mesh, instance.world));
    }
    black_box(scene.lights().count());
    count
}
