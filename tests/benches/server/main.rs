//! Measures the server and the link against their targets. `scripts/bench` builds and runs this,
//! and `docs/performance.md` explains the figures.

mod crowd;
mod drags;
mod edits;
mod floors;
mod idle;
mod in_process;
mod latency;
mod live;
mod moves;
mod stalls;
mod throughput;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    if let Ok(invite) = std::env::var(stalls::JOINER) {
        return stalls::join(&invite);
    }
    // `cargo test --benches` runs this too, without the flag that `cargo bench` adds.
    let (flags, parts): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with("--"));
    if !flags.iter().any(|flag| flag == "--bench") {
        return Ok(());
    }
    let peers = flags.iter().find_map(|flag| flag.strip_prefix("--peers="));
    for part in parts {
        match part.as_str() {
            "crowd" => crowd::run()?,
            "drags" => drags::run()?,
            "edits" => edits::run()?,
            "idle" => idle::run()?,
            "latency" => latency::run()?,
            "moves" => moves::run(peers)?,
            "stalls" => stalls::run()?,
            "throughput" => throughput::run()?,
            _ => bail!("\"{part}\" is not a benchmark: scripts/bench --help lists them"),
        }
    }
    Ok(())
}
