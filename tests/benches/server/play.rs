//! What Play costs those who go on editing, and what a tick costs the server.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;
use jarvig_protocol::components::registry;
use jarvig_protocol::json::request_from_json;
use jarvig_protocol::play::{
    Control, Heading, InputBatch, Pawn, PawnId, PawnInput, PawnPose, TICK,
};
use jarvig_protocol::{EntityUuid, limits, wire};
use jarvig_server::play::Simulation;
use jarvig_tests::report::{heading, median, percentile, table, time, verdict};
use jarvig_tests::standard::StandardWorld;
use jarvig_world::{EngineSession, Template};
use serde_json::json;

use crate::live::{DISK, Live, Pair};

const ENTITIES: usize = 100_000;
const TURNS: usize = 5;
const IDLE_EDITS: usize = 600;
/// Between edits. A stall longer than this meets one.
const PAUSE: Duration = Duration::from_millis(1);
const TICKS: u64 = 600;
/// As for a join.
const MAX_RATIO: f64 = 10.0;

pub fn run() -> Result<()> {
    starts()?;
    ticks()
}

fn starts() -> Result<()> {
    heading("Starting Play among 100,000 entities");
    let (live, mut random) = (Live::start(DISK, ENTITIES)?, Rng::with_seed(9));
    let [author, watcher, mut player] = [(); 3].map(|()| live.server.link());
    let mut pair = Pair { author, watcher };
    let mut edit = || {
        std::thread::sleep(PAUSE);
        pair.edit(&[live.any_move(&mut random)])
    };
    let [mut idle, mut during, mut longest, mut waits] = [const { Vec::new() }; 4];
    for _ in 0..TURNS {
        for _ in 0..IDLE_EDITS {
            idle.push(edit()?);
        }
        player.status()?;
        let first = during.len();
        waits.push(std::thread::scope(|scope| {
            let start = Instant::now();
            let play = Control::Play(PawnPose::default());
            let player = &mut player;
            let starting = scope.spawn(move || player.play(play).map(|()| start.elapsed()));
            while !starting.is_finished() {
                during.push(edit()?);
            }
            anyhow::Ok(
                starting
                    .join()
                    .map_err(|_| anyhow!("the player panicked"))??,
            )
        })?);
        longest.extend(during[first..].iter().max());
        player.play(Control::Stop)?;
    }
    let row = |name: &str, all: &[Duration]| {
        [
            name.into(),
            all.len().to_string(),
            time(median(all)),
            time(percentile(all, 99)),
        ]
    };
    let rows = [row("Idle", &idle), row("While Play starts", &during)];
    table(
        ["An edit, to another client", "Edits", "Median", "99th"],
        &rows,
    );
    println!("The player has a pawn after {}.\n", time(median(&waits)));
    let pause = median(&longest);
    let ratio = pause.div_duration_f64(percentile(&idle, 99));
    let target = format!(
        "the longest edit while Play starts takes at most {MAX_RATIO}× the idle 99th percentile"
    );
    verdict(
        ratio <= MAX_RATIO,
        &target,
        &format!("{}, {ratio:.1}×", time(pause)),
    );
    Ok(())
}

/// The pawns run and jump through the standard world's props, on a terrain under them.
fn ticks() -> Result<()> {
    heading("A tick among 100,000 entities");
    let (world, mut session) = (StandardWorld::new(ENTITIES), EngineSession::new([0; 32]));
    session.create(Template::Empty)?;
    let uuid = EntityUuid::random().to_string();
    let ground = json!([
        {"op": "CreateEntity", "uuid": uuid, "components": {"Transform": {"position": [640, 0, 640]}, "Terrain": {"size": 2048}}},
        {"op": "Sculpt", "target": uuid, "brush": "raise", "radius": 1000, "strength": 3, "dabs": [[0, 0]]},
    ]);
    let ground = request_from_json(registry(), &ground)?;
    for commands in world.requests().chain([ground]) {
        session.execute_authoring(commands, &world.blobs)?;
        session.publish(drop);
    }
    let (mut rows, mut worst) = (Vec::new(), Duration::ZERO);
    for players in [1, 8, limits::PLAYERS as u64] {
        let mut simulation =
            Simulation::new(&session.view(), &world.blobs).map_err(|it| anyhow!(it))?;
        let (mut random, mut times) = (Rng::with_seed(3), Vec::new());
        for id in 0..players {
            let [x, z] = [(); 2].map(|()| 200.0 + random.f64() * 800.0);
            let (position, heading) = ([x, 4.0, z], Heading(0));
            simulation.join(PawnId(id), PawnPose { position, heading });
        }
        for first in 0..TICKS {
            let start = Instant::now();
            for id in 0..players {
                let input = PawnInput {
                    heading: Heading((id * 9000 + first * 40) as u16),
                    forward: i8::MAX,
                    right: 0,
                    jump: (first + id * 7) % 120 == 0,
                    run: true,
                };
                let (pawn, inputs) = (PawnId(id), vec![input]);
                simulation.steer(&InputBatch {
                    pawn,
                    first,
                    inputs,
                });
            }
            simulation.tick();
            std::hint::black_box(wire::encode_pawns(first, &simulation.pawns()));
            times.push(start.elapsed());
        }
        let is_afoot = |(_, pawn): &(_, Pawn)| pawn.inputs == TICKS && pawn.pose.position[1] > 0.0;
        ensure!(
            simulation.pawns().iter().all(is_afoot),
            "a pawn is idle, or under the ground"
        );
        worst = percentile(&times, 99);
        rows.push([players.to_string(), time(median(&times)), time(worst)]);
    }
    table(["Pawns", "Median", "99th"], &rows);
    let target = "99 ticks in 100 of a full run take less than 1/60 s";
    verdict(worst < TICK, target, &time(worst));
    Ok(())
}
