//! Measures what moving entities costs in other replication libraries.
//!
//! Usage: `jarvig-peers [ENTITIES]`. It prints one line of JSON for each library.

mod loro_peer;
mod replicon_peer;
mod world;
mod yrs_peer;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use world::{Move, Record};

const DEFAULT_ENTITIES: usize = 100_000;
const MOVES: usize = 1_000;
/// Not counted, so that no peer is charged for caches that it fills on its first edits.
const WARM_UP_RUNS: usize = 3;
const RUNS: usize = 15;

/// A source and a replica of one world, in one library.
trait Peer: Sized {
    const NAME: &str;

    /// Builds the source, and brings a replica up to date with it.
    fn build(world: &[Record]) -> Result<Self>;

    /// Makes the moves at the source as one change, encodes it and applies it to the replica.
    /// Returns the bytes that the source sent.
    fn replicate(&mut self, moves: &[Move]) -> Result<usize>;

    /// Finishes an exchange with work that is not on the way from source to replica.
    fn settle(&mut self) {}

    /// Where the replica has an entity.
    fn replica_position(&self, entity: usize) -> Option<[f64; 3]>;
}

#[derive(Serialize)]
struct Report {
    peer: &'static str,
    one_move_bytes: usize,
    one_move_seconds: f64,
    moves_bytes: usize,
    moves_seconds: f64,
}

fn main() -> Result<()> {
    let entities = match std::env::args().nth(1) {
        Some(text) => text.parse().context("usage: jarvig-peers [ENTITIES]")?,
        None => DEFAULT_ENTITIES,
    };
    ensure!(
        entities >= MOVES,
        "the world needs {MOVES} entities or more"
    );
    let world = world::standard(entities);
    report::<yrs_peer::Yrs>(&world)?;
    report::<loro_peer::Loro>(&world)?;
    report::<replicon_peer::Replicon>(&world)
}

fn report<P: Peer>(world: &[Record]) -> Result<()> {
    let mut peer = P::build(world).context(P::NAME)?;
    let (one_move_bytes, one_move_seconds) = measure(&mut peer, world.len(), 1)?;
    let (moves_bytes, moves_seconds) = measure(&mut peer, world.len(), MOVES)?;
    let report = Report {
        peer: P::NAME,
        one_move_bytes,
        one_move_seconds,
        moves_bytes,
        moves_seconds,
    };
    println!("{}", serde_json::to_string(&report)?);
    Ok(())
}

/// The median bytes and seconds of replicating `count` moves at once.
fn measure<P: Peer>(peer: &mut P, entities: usize, count: usize) -> Result<(usize, f64)> {
    // Every peer gets the same moves.
    let mut random = fastrand::Rng::with_seed(count as u64);
    let (mut sizes, mut times) = (Vec::new(), Vec::new());
    for run in 0..WARM_UP_RUNS + RUNS {
        let moves = world::moves(&mut random, entities, count);
        let start = Instant::now();
        let bytes = peer.replicate(&moves).context(P::NAME)?;
        let time = start.elapsed();
        for &Move { entity, position } in &moves {
            let is_there = peer.replica_position(entity) == Some(position);
            ensure!(is_there, "{}: entity {entity} did not move", P::NAME);
        }
        peer.settle();
        if run >= WARM_UP_RUNS {
            sizes.push(bytes);
            times.push(time);
        }
    }
    Ok((median(sizes), median(times).as_secs_f64()))
}

fn median<T: Ord + Copy>(mut values: Vec<T>) -> T {
    values.sort_unstable();
    values[values.len() / 2]
}
