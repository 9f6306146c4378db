//! Measures the server and the link against their targets. `scripts/bench` builds and runs this,
//! and `docs/performance.md` explains the figures.

mod drags;
mod edits;
mod floors;
mod in_process;
mod latency;
mod moves;

use anyhow::{Result, bail};

fn main() -> Result<()> {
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
            "drags" => drags::run()?,
            "edits" => edits::run()?,
            "latency" => latency::run()?,
            "moves" => moves::run(peers)?,
            _ => bail!("\"{part}\" is not a benchmark: those are drags, edits, latency and moves"),
        }
    }
    Ok(())
}
