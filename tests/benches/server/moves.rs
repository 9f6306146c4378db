//! What moving entities costs in bytes and in time, beside other replication libraries.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use jarvig_protocol::components::{Described, Transform};
use jarvig_protocol::{Command, EntityUuid};

use crate::in_process::{Client, InProcess};
use crate::peers::{self, Report};
use jarvig_tests::report::{heading, median, table, time, verdict};
use jarvig_tests::standard::{GROUP, move_to, position};

const ENTITIES: usize = 100_000;
/// These two are the same in `tests/peers`.
const MOVES: usize = 1_000;
const WARM_UP_RUNS: usize = 3;

/// More than the peers get, so that these short runs span as much of the machine's noise as theirs.
const RUNS: usize = 101;
const LARGE_GROUP: usize = 10_000;

const MAX_BYTES: usize = 64;
const MAX_BYTES_EACH: f64 = 29.0;
const MIN_SPEED_UP: f64 = 5.0;

#[derive(Clone, Copy)]
struct Cost {
    bytes: usize,
    time: Duration,
}

struct Contender {
    name: String,
    one: Cost,
    many: Cost,
}

/// A server, and its client's replica.
struct Pair {
    server: InProcess,
    client: Client,
    random: Rng,
}

/// `peers` is the path of the `jarvig-peers` program.
pub fn run(peers: Option<&str>) -> Result<()> {
    heading("Moves among 100,000 entities: produced, encoded, decoded and applied");
    let (mut pair, group) = Pair::start()?;
    let anywhere = |count| {
        move |pair: &mut Pair| {
            let world = &pair.server.world;
            let indexes = world.sample(&mut pair.random, count, |_| true);
            indexes
                .into_iter()
                .map(|index| world.entities[index])
                .collect()
        }
    };
    let (one, many) = (pair.measure(anywhere(1))?, pair.measure(anywhere(MOVES))?);
    let group = pair.measure(|_| vec![group])?;
    drop(pair);
    let peers = peers::measure(peers, "moves", &peers::LIBRARIES, ENTITIES)?;
    let peers: Vec<_> = peers.iter().map(contender).collect::<Result<_>>()?;

    let ours = Contender {
        name: "JARVIG".into(),
        one,
        many,
    };
    let cell = |cost: Cost| format!("{} B, {}", cost.bytes, time(cost.time));
    let row = |it: &Contender| [it.name.clone(), cell(it.one), cell(it.many)];
    let rows: Vec<_> = [&ours].into_iter().chain(&peers).map(row).collect();
    table(["", "One move", "1,000 separate moves"], &rows);

    let target = |what| format!("moving {what} sends each client at most {MAX_BYTES} B");
    verdict(
        one.bytes <= MAX_BYTES,
        &target("an entity"),
        &format!("{} B", one.bytes),
    );
    verdict(
        group.bytes <= MAX_BYTES,
        &target("a group of 10,000"),
        &cell(group),
    );
    let each = many.bytes as f64 / MOVES as f64;
    let target = format!("1,000 separate moves take at most {MAX_BYTES_EACH} B each");
    verdict(each <= MAX_BYTES_EACH, &target, &format!("{each:.2} B"));

    let target = format!("they are at least {MIN_SPEED_UP}× as fast as in the best peer");
    match peers.iter().min_by_key(|peer| peer.many.time) {
        Some(best) => {
            let speed_up = best.many.time.div_duration_f64(many.time);
            verdict(
                speed_up >= MIN_SPEED_UP,
                &target,
                &format!("{speed_up:.1}× {}", best.name),
            );
        }
        None => println!("NOT MEASURED whether {target}"),
    }
    Ok(())
}

impl Pair {
    /// Also gives an entity that has a hundred of the world's groups under it.
    fn start() -> Result<(Self, EntityUuid)> {
        let mut server = InProcess::start(ENTITIES)?;
        let group = EntityUuid::random();
        let components = vec![Transform::default().to_data()];
        let create = Command::CreateEntity {
            uuid: Some(group),
            name: "Group".into(),
            parent: None,
            components,
        };
        let parents = server.world.entities[..LARGE_GROUP].iter().step_by(GROUP);
        let gather = parents.map(|&target| Command::Reparent {
            target,
            parent: Some(group),
            before: None,
        });
        server.execute(&[create].into_iter().chain(gather).collect::<Vec<_>>())?;

        let pair = Self {
            client: server.join()?,
            server,
            random: Rng::with_seed(2),
        };
        Ok((pair, group))
    }

    /// The median cost of one request that moves the chosen entities, from building its commands
    /// until the replica has their world poses.
    fn measure(&mut self, choose: impl Fn(&mut Self) -> Vec<EntityUuid>) -> Result<Cost> {
        let (mut sizes, mut times) = (Vec::new(), Vec::new());
        for _ in 0..WARM_UP_RUNS + RUNS {
            let targets = choose(self);
            let moves: Vec<_> = targets
                .iter()
                .map(|&target| (target, position(&mut self.random)))
                .collect();
            let start = Instant::now();
            let commands: Vec<_> = moves
                .into_iter()
                .map(|(target, position)| move_to(target, position))
                .collect();
            let (update, _) = self.server.execute(&commands)?;
            ensure!(
                update.snapshot.len() == targets.len(),
                "the update is not the moves"
            );
            sizes.push(update.bytes);
            self.client.apply(update)?;
            times.push(start.elapsed());
        }
        Ok(Cost {
            bytes: median(&sizes[WARM_UP_RUNS..]),
            time: median(&times[WARM_UP_RUNS..]),
        })
    }
}

fn contender(report: &Report) -> Result<Contender> {
    let cost = |work| -> Result<Cost> {
        Ok(Cost {
            bytes: report.bytes(work)?,
            time: report.time(work)?,
        })
    };
    Ok(Contender {
        name: report.name.clone(),
        one: cost("one_move")?,
        many: cost("moves")?,
    })
}
