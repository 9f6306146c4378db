//! The real authority, store and link under faults that one seed decides, with no sockets, files or
//! clocks. `docs/contributing/architecture/link.md` says what is checked.
//!
//! `JARVIG_SEED=17` runs one seed and prints what happens; `JARVIG_SEEDS=0..10000` runs others.
#![expect(
    clippy::unwrap_used,
    reason = "all of it is a test, and a panic fails the seed"
)]

mod client;
mod client_disk;
mod game_data;
mod history;
mod network;
mod oracle;
mod run;
mod server;
mod trace;
mod workload;

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU64, Ordering};

const SEEDS: Range<u64> = 0..200;
/// Each worker stops after so many failures.
const FAILURES: usize = 3;

/// Should a change make one of these impossible, the checks would pass and mean less.
const MUST_HAPPEN: [&str; 26] = [
    "answer repeated",
    "asset removed",
    "backup restored",
    "client behind",
    "client crash",
    "connection cut",
    "crash after append",
    "crash before append",
    "entities restored",
    "held: expired",
    "held: other timeline",
    "held: restored",
    "hold discarded",
    "hold sent",
    "load from snapshot",
    "power cut",
    "queues recovered together",
    "redo",
    "refused: Storage",
    "revert",
    "rewound",
    "torn write",
    "undo",
    "undo left work standing",
    "unwound by undo",
    "world restored",
];

/// Likewise, the commands that must be part of [`OFTEN`] steps, and what such steps must do.
const MUST_HAPPEN_OFTEN: [&str; 18] = [
    "ApplyOverrides",
    "CreatePrefab",
    "DefineLayer",
    "DefineType",
    "EditPrefab",
    "PlacePrefab",
    "RemoveLayer",
    "RemoveType",
    "RevertOverrides",
    "SetLayer",
    "SwapPrefab",
    "UnpackPrefab",
    "nesting prefab changed",
    "override changed",
    "prefab changed",
    "reference set",
    "refused: locked layer",
    "values dropped",
];
const OFTEN: u64 = 20;

fn seeds() -> Range<u64> {
    let number = |text: &str| text.parse::<u64>().expect("a seed is a number");
    match [trace::ONE_SEED, "JARVIG_SEEDS"].map(std::env::var) {
        [Ok(seed), _] => number(&seed)..number(&seed) + 1,
        [_, Ok(range)] => {
            let (first, end) = range.split_once("..").expect("a range, such as 0..1000");
            number(first)..number(end)
        }
        _ => SEEDS,
    }
}

#[test]
fn no_seed_loses_or_repeats_an_edit() {
    let seeds = seeds();
    let next = AtomicU64::new(seeds.start);
    let work = || {
        let (mut traces, mut failed) = (Vec::new(), Vec::new());
        while let seed = next.fetch_add(1, Ordering::Relaxed)
            && seed < seeds.end
            && failed.len() < FAILURES
        {
            match catch_unwind(|| run::run(seed)) {
                Ok(trace) => traces.push(trace),
                Err(_) => {
                    eprintln!("that was seed {seed}");
                    failed.push(seed);
                }
            }
        }
        (traces, failed)
    };
    let (mut counts, mut failed) = (BTreeMap::<String, u64>::new(), Vec::new());
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        for worker in workers {
            let (traces, failures) = worker.join().unwrap();
            failed.extend(failures);
            for (what, count) in traces.into_iter().flat_map(|trace| trace.counts) {
                *counts.entry(what).or_default() += count;
            }
        }
    });
    failed.sort_unstable();
    if let Some(first) = failed.first() {
        panic!(
            "seeds {failed:?} failed; replay one with\n\
             JARVIG_SEED={first} cargo test --workspace --test simulation no_seed"
        );
    }
    println!("seeds {seeds:?}: {counts:#?}");
    if seeds == SEEDS {
        let missing = MUST_HAPPEN.iter().filter(|it| !counts.contains_key(**it));
        assert_eq!(missing.collect::<Vec<_>>(), [] as [&&str; 0]);
        let is_rare = |it: &&str| counts.get(*it).is_none_or(|count| *count < OFTEN);
        assert_eq!(
            Vec::from_iter(MUST_HAPPEN_OFTEN.into_iter().filter(is_rare)),
            [""; 0]
        );
    }
}

#[test]
fn the_same_seed_gives_the_same_run() {
    let digests = || (0..4).map(|seed| run::run(seed).digest).collect::<Vec<_>>();
    let first = digests();
    assert_eq!(first, digests());
    assert_ne!(first[0], first[1]);
}
