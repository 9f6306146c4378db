//! What one edit costs the world's thread, in a small world and in a huge one.

use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;
use jarvig_protocol::{Command, EntityUuid};

use crate::in_process::InProcess;
use jarvig_tests::report::{heading, median, table, time, verdict};
use jarvig_tests::standard::{GROUP, is_parent, move_to, parent_of, position};

const SIZES: [usize; 2] = [1_000, 1_000_000];
/// The two worlds take turns, so that a noisy moment falls on both.
const TURNS: usize = 40;
/// Each turn starts with a batch that is not counted: the other world has emptied the caches.
const BATCHES_PER_TURN: usize = 8;
/// Requests timed together. Few, so that the small world stays about its size.
const BATCH: usize = 50;

const MAX_RATIO: f64 = 2.0;
const MAX_EXTRA_BYTES: usize = 16;

#[derive(Clone, Copy, Debug)]
enum Kind {
    Move,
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
    let mut servers = [InProcess::start(SIZES[0])?, InProcess::start(SIZES[1])?];
    let mut random = Rng::with_seed(1);
    let (mut rows, mut worst_ratio, mut worst_extra) = (Vec::new(), 0.0, 0);
    for kind in [Kind::Move, Kind::Duplicate, Kind::Destroy, Kind::Reparent] {
        let mut samples = [Samples::default(), Samples::default()];
        for _ in 0..TURNS {
            for (server, samples) in servers.iter_mut().zip(&mut samples) {
                batch(server, kind, &mut random, &mut Samples::default())?;
                for _ in 0..BATCHES_PER_TURN {
                    batch(server, kind, &mut random, samples)?;
                }
            }
        }
        let [small, large] = samples.each_ref().map(|samples| median(&samples.times));
        let bytes = samples.each_ref().map(|samples| median(&samples.bytes));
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
    Ok(())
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
        Kind::Move | Kind::Duplicate => world.sample(random, BATCH, |_| true),
        // A group's parent would take 99 others with it, and that is not one edit's work.
        Kind::Destroy | Kind::Reparent => world.sample(random, BATCH, |index| !is_parent(index)),
    };
    let (mut commands, mut repairs) = (Vec::new(), Vec::new());
    for index in targets {
        let target = world.entities[index];
        commands.push(match kind {
            Kind::Move => move_to(target, position(random)),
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
