//! What one edit costs the world's thread, in a small world and in a huge one.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use fastrand::Rng;
use jarvig_protocol::{Command, EntityUuid};

use crate::in_process::InProcess;
use jarvig_tests::report::{heading, median, point, table, time, verdict};
use jarvig_tests::standard::{GROUP, is_parent, move_to, parent_of, position};

const SIZES: [usize; 4] = [1_000, 10_000, 100_000, 1_000_000];
/// The worlds take turns, so that a noisy moment falls on all of them.
const TURNS: usize = 40;
/// Each turn starts with a batch that is not counted: the other worlds have emptied the caches.
const BATCHES_PER_TURN: usize = 8;
/// Requests timed together. Few, so that the small world stays about its size.
const BATCH: usize = 50;

const MANY: usize = 10_000;
const MANY_RUNS: usize = 9;

const MAX_RATIO: f64 = 2.0;
const MAX_EXTRA_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Move,
    /// Of those moves, newest first.
    Undo,
    Duplicate,
    Destroy,
    Reparent,
}

#[derive(Default)]
struct Samples {
    /// The mean of each batch.
    times: Vec<Duration>,
    bytes: Vec<usize>,
}

pub fn run() -> Result<()> {
    heading("One edit on the world's thread: 1,000,000 entities against 1,000");
    let servers = SIZES.into_iter().map(InProcess::start);
    let mut servers: Vec<_> = servers.collect::<Result<_>>()?;
    let mut random = Rng::with_seed(1);
    let (mut rows, mut worst_ratio, mut worst_extra) = (Vec::new(), 0.0, 0);
    for kind in [
        Kind::Move,
        Kind::Undo,
        Kind::Duplicate,
        Kind::Destroy,
        Kind::Reparent,
    ] {
        let mut samples = SIZES.map(|_| Samples::default());
        for _ in 0..TURNS {
            for (server, samples) in servers.iter_mut().zip(&mut samples) {
                batch(server, kind, &mut random, &mut Samples::default())?;
                for _ in 0..BATCHES_PER_TURN {
                    batch(server, kind, &mut random, samples)?;
                }
            }
        }
        let times = samples.each_ref().map(|samples| median(&samples.times));
        if kind == Kind::Move {
            for (entities, cost) in SIZES.into_iter().zip(times) {
                point("A move, on the world's thread", entities, cost);
            }
        }
        let ([small, .., large], [few, .., many]) = (times, samples);
        let bytes = [few, many].map(|samples| median(&samples.bytes));
        let ratio = large.div_duration_f64(small);
        worst_ratio = ratio.max(worst_ratio);
        worst_extra = bytes[0].abs_diff(bytes[1]).max(worst_extra);
        let [few, many] = bytes.map(|bytes| format!("{bytes} B"));
        rows.push([
            format!("{kind:?}"),
            time(small),
            time(large),
            format!("{ratio:.2}×"),
            few,
            many,
        ]);
    }
    table(
        [
            "Edit",
            "At 1,000",
            "At 1,000,000",
            "Ratio",
            "Update at 1,000",
            "Update at 1,000,000",
        ],
        &rows,
    );
    verdict(
        worst_ratio <= MAX_RATIO,
        &format!("an edit takes at most {MAX_RATIO}× as long in the large world"),
        &format!("{worst_ratio:.2}× at worst"),
    );
    verdict(
        worst_extra <= MAX_EXTRA_BYTES,
        &format!("its update is within {MAX_EXTRA_BYTES} B of the same size"),
        &format!("{worst_extra} B at worst"),
    );
    delete_many(&mut servers[SIZES.len() - 1], &mut random)
}

/// Deletes entities from all over the world as one step, and takes that back.
fn delete_many(server: &mut InProcess, random: &mut Rng) -> Result<()> {
    heading("Deleting 10,000 scattered entities among 1,000,000");
    let (mut client, mut times) = (server.join()?, [(); 2].map(|()| [Vec::new(), Vec::new()]));
    for _ in 0..MANY_RUNS {
        let targets = server.world.sample(random, MANY, |it| !is_parent(it));
        let targets = targets.into_iter().map(|it| server.world.entities[it]);
        let delete = targets.map(|target| Command::DestroyEntity { target });
        let steps = [delete.collect(), vec![Command::Undo]];
        for (commands, [serving, applying]) in steps.iter().zip(&mut times) {
            let (request, start) = (server.request(commands)?, Instant::now());
            server.serve(request);
            serving.push(start.elapsed());
            let start = Instant::now();
            let (update, _) = server.receive()?;
            ensure!(update.outline.len() == MANY, "the update is not the step");
            client.apply(update)?;
            applying.push(start.elapsed());
        }
    }
    let [delete, undo] = times.map(|step| step.map(|times| time(median(&times))));
    let rows = [("Delete", delete), ("Undo", undo)].map(|(name, [a, b])| [name.into(), a, b]);
    table(["", "The world's thread", "A client"], &rows);
    server.check_size()
}

/// Times edits to random entities, a request and a commit for each, then restores the world's shape.
fn batch(
    server: &mut InProcess,
    kind: Kind,
    random: &mut Rng,
    samples: &mut Samples,
) -> Result<()> {
    let world = &server.world;
    let targets = match kind {
        Kind::Move | Kind::Undo | Kind::Duplicate => world.sample(random, BATCH, |_| true),
        // A group's parent would take 99 others with it, and that is not one edit's work.
        Kind::Destroy | Kind::Reparent => world.sample(random, BATCH, |index| !is_parent(index)),
    };
    let (mut commands, mut repairs) = (Vec::new(), Vec::new());
    for index in targets {
        let target = world.entities[index];
        commands.push(match kind {
            Kind::Move => move_to(target, position(random)),
            Kind::Undo => Command::Undo,
            Kind::Duplicate => Command::DuplicateEntity { target },
            Kind::Destroy => {
                repairs.push(world.create(index));
                Command::DestroyEntity { target }
            }
            Kind::Reparent => {
                let (home, count) = (parent_of(index), world.entities.len());
                let other = (home + GROUP * random.usize(1..count / GROUP)) % count;
                repairs.push(reparent(target, world.entities[home]));
                reparent(target, world.entities[other])
            }
        });
    }
    let requests = commands.chunks(1).map(|command| server.request(command));
    let requests: Vec<_> = requests.collect::<Result<_>>()?;

    let start = Instant::now();
    for request in requests {
        server.serve(request);
    }
    samples.times.push(start.elapsed() / BATCH as u32);

    for _ in 0..BATCH {
        let (update, outcome) = server.receive()?;
        samples.bytes.push(update.bytes);
        repairs.extend(
            outcome
                .created
                .into_iter()
                .map(|target| Command::DestroyEntity { target }),
        );
    }
    if !repairs.is_empty() {
        server.execute(&repairs)?;
    }
    server.check_size()
}

fn reparent(target: EntityUuid, parent: EntityUuid) -> Command {
    Command::Reparent {
        target,
        parent: Some(parent),
        before: None,
    }
}
