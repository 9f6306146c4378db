//! Measures the server and the link against their targets. `scripts/bench` builds and runs this,
//! and `docs/performance.md` explains the figures.

mod commands;
mod crowd;
mod drags;
mod edits;
mod flood;
mod floors;
mod game_data;
mod hosting;
mod idle;
mod in_process;
mod join;
mod latency;
mod live;
mod memory;
mod moves;
mod peers;
mod play;
mod scaling;
mod stalls;
mod throughput;

use anyhow::{Result, bail};

fn main() -> Result<()> {
    if let Ok(invite) = std::env::var(stalls::JOINER) {
        return stalls::join(&invite);
    }
    if let Ok(invite_file) = std::env::var(join::NEWCOMER) {
        return join::newcomer(&invite_file);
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
            "commands" => commands::run()?,
            "crowd" => crowd::run()?,
            "drags" => drags::run()?,
            "edits" => edits::run()?,
            "flood" => flood::run()?,
            "game-data" => game_data::run()?,
            "growth" => join::as_worlds_grow()?,
            "hosting" => hosting::run()?,
            "idle" => idle::run()?,
            "join" => join::beside_peers(peers)?,
            "latency" => latency::run()?,
            "level" => memory::load_and_restart()?,
            "memory" => memory::run(peers)?,
            "moves" => moves::run(peers)?,
            "play" => play::run()?,
            "scaling" => scaling::run()?,
            "stalls" => stalls::run()?,
            "throughput" => throughput::run()?,
            _ => bail!("\"{part}\" is not a benchmark: scripts/bench --help lists them"),
        }
    }
    Ok(())
}
