//! Measures other replication libraries on the world that JARVIG's benchmarks hand it.
//!
//! Usage: `jarvig-peers WORK LIBRARY < WORLD`. It prints one line of JSON.

mod loro_peer;
mod replicon_peer;
mod world;
mod yrs_peer;

use std::io::Read;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use world::{Move, Record, Tally};

const USAGE: &str = "usage: jarvig-peers join|memory|moves loro|replicon|yrs < WORLD";
const MOVES: usize = 1_000;
/// Not counted, so that no peer is charged for caches that it fills on its first edits.
const WARM_UP_RUNS: usize = 3;
const RUNS: usize = 15;
/// One more comes first, and is not counted.
const JOINS: usize = 3;
/// As many as are attached to JARVIG's server.
const CLIENTS: usize = 2;

/// The source of one world, in one library.
trait Peer: Sized {
    const NAME: &str;
    type Replica;

    fn build(world: &[Record]) -> Result<Self>;

    /// A replica that has not joined.
    fn newcomer() -> Self::Replica;

    /// Encodes the world and applies it to the replica. Returns the bytes that the source sent.
    fn join(&mut self, replica: &mut Self::Replica) -> Result<usize>;

    /// Reads every field of every entity.
    fn read_all(replica: &mut Self::Replica) -> Option<Tally>;

    /// Lets go of a replica that has joined.
    fn part(&mut self, _replica: &mut Self::Replica) {}

    /// All that a server keeps while this many clients are attached: no replica, and no handles.
    fn serve(self, clients: usize) -> impl Sized;

    /// Makes the moves at the source as one change, encodes it and applies it to the replica.
    /// Returns the bytes that the source sent.
    fn replicate(&mut self, replica: &mut Self::Replica, moves: &[Move]) -> Result<usize>;

    /// Finishes an exchange with work that is not on the way from source to replica.
    fn settle(&mut self, _replica: &mut Self::Replica) {}

    /// Where the replica has the entity at an index.
    fn position(&self, replica: &Self::Replica, world: &[Record], at: usize) -> Option<[f64; 3]>;
}

fn main() -> Result<()> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [work, library] = &words[..] else {
        bail!(USAGE);
    };
    let report = match library.as_str() {
        "loro" => report::<loro_peer::Loro>,
        "replicon" => report::<replicon_peer::Replicon>,
        "yrs" => report::<yrs_peer::Yrs>,
        _ => bail!(USAGE),
    };
    let mut input = Vec::new();
    std::io::stdin().read_to_end(&mut input)?;
    let world = world::read(&input)?;
    ensure!(
        world.len() >= MOVES,
        "the world needs {MOVES} entities or more"
    );
    report(work, &world)
}

fn report<P: Peer>(work: &str, world: &[Record]) -> Result<()> {
    let report = match work {
        "join" => joins::<P>(world),
        "memory" => memory::<P>(world),
        "moves" => moves::<P>(world),
        _ => bail!(USAGE),
    };
    let mut report = report.context(P::NAME)?;
    report["peer"] = P::NAME.into();
    println!("{report}");
    Ok(())
}

fn joins<P: Peer>(world: &[Record]) -> Result<Value> {
    let (mut peer, expected) = (P::build(world)?, Some(Tally::of(world)));
    let (mut bytes, mut times) = (0, Vec::new());
    for _ in 0..=JOINS {
        let (mut replica, start) = (P::newcomer(), Instant::now());
        bytes = peer.join(&mut replica)?;
        let tally = P::read_all(&mut replica);
        times.push(start.elapsed());
        ensure!(tally == expected, "the replica is not the world");
        peer.part(&mut replica);
    }
    let seconds = median(times.split_off(1)).as_secs_f64();
    Ok(json!({ "join_bytes": bytes, "join_seconds": seconds }))
}

fn memory<P: Peer>(world: &[Record]) -> Result<Value> {
    let before = resident()?;
    let _server = P::build(world)?.serve(CLIENTS);
    Ok(json!({ "memory_bytes": resident()?.saturating_sub(before) }))
}

/// The bytes of memory that this process has allocated and touched.
fn resident() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|it| it.strip_prefix("RssAnon:"));
    let kib = line.context("the process's status has no size")?;
    Ok(kib.trim_end_matches("kB").trim().parse::<u64>()? << 10)
}

fn moves<P: Peer>(world: &[Record]) -> Result<Value> {
    let (mut peer, mut replica) = (P::build(world)?, P::newcomer());
    peer.join(&mut replica)?;
    // Loro decodes a snapshot as it is read. An editor has read all of it before the first move.
    P::read_all(&mut replica);
    let mut report = json!({});
    for (work, count) in [("one_move", 1), ("moves", MOVES)] {
        // Every peer gets the same moves.
        let mut random = fastrand::Rng::with_seed(count as u64);
        let (mut sizes, mut times) = (Vec::new(), Vec::new());
        for _ in 0..WARM_UP_RUNS + RUNS {
            let moves = world::moves(&mut random, world.len(), count);
            let start = Instant::now();
            sizes.push(peer.replicate(&mut replica, &moves)?);
            times.push(start.elapsed());
            for &Move { entity, position } in &moves {
                let is_there = peer.position(&replica, world, entity) == Some(position);
                ensure!(is_there, "entity {entity} did not move");
            }
            peer.settle(&mut replica);
        }
        let time = median(times.split_off(WARM_UP_RUNS));
        report[format!("{work}_bytes")] = median(sizes.split_off(WARM_UP_RUNS)).into();
        report[format!("{work}_seconds")] = time.as_secs_f64().into();
    }
    Ok(report)
}

fn median<T: Ord + Copy>(mut values: Vec<T>) -> T {
    values.sort_unstable();
    values[values.len() / 2]
}
